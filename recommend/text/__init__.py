"""Articles' text as words and as vectors."""
