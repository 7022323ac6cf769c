"""The HTTP client, for servers that are not trusted. Start at `client.py`."""
