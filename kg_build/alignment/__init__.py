"""Which mentions name the same entity. See docs/entities.md for the rules and their limits."""

from kg_build.alignment.grouping import group_mentions
from kg_build.alignment.resolving import Resolved, resolve

__all__ = ["Resolved", "group_mentions", "resolve"]
