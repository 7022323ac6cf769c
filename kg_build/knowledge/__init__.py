"""Knowledge bases: importing them, linking names to them, and what they say about the news."""

from kg_build.knowledge.bases import Base, fingerprint, list_bases
from kg_build.knowledge.importing import Imported, import_kb
from kg_build.knowledge.linking import link
from kg_build.knowledge.lookup import Knowledge, open_knowledge
from kg_build.knowledge.statements import statements_about

__all__ = [
    "Base",
    "Imported",
    "Knowledge",
    "fingerprint",
    "import_kb",
    "link",
    "list_bases",
    "open_knowledge",
    "statements_about",
]
