"""Accounts of readers and staff, API keys and the audit log. Django's own tables are all here."""
