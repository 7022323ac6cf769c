"""Finding the names in an article. Importing this package does not import spaCy."""

from kg_build.mentions.labels import entity_type
from kg_build.mentions.rows import EXTRA_COLUMNS, mention_rows
from kg_build.mentions.steps import add_mention_steps, make_doc

__all__ = ["EXTRA_COLUMNS", "add_mention_steps", "entity_type", "make_doc", "mention_rows"]
