"""The REST API, under /api/v1. The docstrings of its endpoints appear in OpenAPI."""
