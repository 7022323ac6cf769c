"""Knowledge bases, such as Wikidata or a newsroom's own RDF.

`importing` stores a file's triples, and `index` looks them up. A build then does entity linking
(`linking`), and adds the relations that the bases state about the linked entities (`statements`).
"""

from kg_build.knowledge.importing.importer import Imported, import_kb
from kg_build.knowledge.index import KnowledgeBaseIndex, fingerprint, list_bases, open_knowledge
from kg_build.knowledge.linking.linker import link_entities
from kg_build.knowledge.statements import statements_about

__all__ = [
    "Imported",
    "KnowledgeBaseIndex",
    "fingerprint",
    "import_kb",
    "link_entities",
    "list_bases",
    "open_knowledge",
    "statements_about",
]
