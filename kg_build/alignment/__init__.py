"""Which mentions name the same entity. See docs/entities.md for the rules and their limits.

1. `take_notes` groups each article's mentions into referents. The parse cache keeps the result.
2. `group_parts` groups the referents of all articles.
3. `resolve` applies links and curation to the groups, and gives each entity its id.
"""

from kg_build.alignment.grouping import GROUPS, described, group_mentions, group_parts
from kg_build.alignment.notes import NOTES, take_notes
from kg_build.alignment.resolving import Resolved, resolve

__all__ = [
    "GROUPS",
    "NOTES",
    "Resolved",
    "described",
    "group_mentions",
    "group_parts",
    "resolve",
    "take_notes",
]
