"""The SQL behind `newsdata.catalogue`: the database, its tables, and their reads and writes."""
