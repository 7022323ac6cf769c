"""The SQL under the catalogue: its database and tables, and what reads and writes each."""
