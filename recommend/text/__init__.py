"""Articles' text as vectors."""
