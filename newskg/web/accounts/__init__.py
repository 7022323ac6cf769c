"""Readers and staff, API keys, drafts and the audit log: all that Django's own database holds."""
