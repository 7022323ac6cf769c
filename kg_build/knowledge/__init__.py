"""Knowledge bases: importing them, linking names to them, and what they say about the news."""

from kg_build.knowledge.importing import Imported, import_kb
from kg_build.knowledge.index import (
    KnowledgeBase,
    KnowledgeBaseIndex,
    fingerprint,
    list_bases,
    open_knowledge,
)
from kg_build.knowledge.linking import link_entities
from kg_build.knowledge.statements import statements_about

__all__ = [
    "Imported",
    "KnowledgeBase",
    "KnowledgeBaseIndex",
    "fingerprint",
    "import_kb",
    "link_entities",
    "list_bases",
    "open_knowledge",
    "statements_about",
]
