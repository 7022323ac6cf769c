"""The steps from a table's rows to articles or clicks. `records.py` runs them in order."""
