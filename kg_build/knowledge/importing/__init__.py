"""Importing a knowledge base: `importer` stores the triples that the reader of a format gives."""
