"""The three ways in for articles: files, followed feeds, and one at a time."""
