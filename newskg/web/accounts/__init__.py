"""Readers and staff, API keys and the audit log: all that Django's own database holds."""
