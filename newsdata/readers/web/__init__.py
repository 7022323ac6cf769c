"""Feeds, pages and web archives. Each becomes items, which `items.py` turns into articles."""
