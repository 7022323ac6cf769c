"""The desk's pages. `urls.py` closes them all to anyone but staff."""

PAGE_LENGTH = 25
