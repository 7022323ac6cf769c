"""Feeds and pages: articles as publishers serve them."""
