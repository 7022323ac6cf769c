"""Fetching over HTTP, within limits, from servers that are not trusted."""
