"""The kinds of entity and relation that every graph has."""

from dataclasses import dataclass

ENTITY_TYPES = ("Person", "Organization", "Place", "Group", "Event", "Work", "Product", "Concept")

# A verb or an imported property that fits no typed relation; its `predicate` says which.
OPEN_RELATION = "RELATED_TO"


@dataclass(frozen=True)
class RelationType:
    """A typed relation, read from subject to object."""

    phrase: str
    """How it reads in a sentence."""
    wikidata: str | None = None
    """The Wikidata property that says the same."""
    reversed_in_wikidata: bool = False
    """Whether that property runs from our object to our subject."""
    damaging: bool = False
    """Whether a wrong fact could harm someone. Such a fact is never a recommendation's reason."""


RELATION_TYPES = {
    "WORKS_FOR": RelationType("works for", "P108"),
    "LEADS": RelationType("leads", "P1037", reversed_in_wikidata=True),
    "MEMBER_OF": RelationType("is a member of", "P463"),
    "FOUNDED": RelationType("founded", "P112", reversed_in_wikidata=True),
    "OWNS": RelationType("owns", "P1830"),
    "SUBSIDIARY_OF": RelationType("is a subsidiary of", "P749"),
    "BASED_IN": RelationType("is based in", "P159"),
    "LOCATED_IN": RelationType("is in", "P131"),
    "LIVES_IN": RelationType("lives in", "P551"),
    "BORN_IN": RelationType("was born in", "P19"),
    "CITIZEN_OF": RelationType("is a citizen of", "P27"),
    "EDUCATED_AT": RelationType("studied at", "P69"),
    "SPOUSE_OF": RelationType("is married to", "P26"),
    "CHILD_OF": RelationType("is a child of", "P40", reversed_in_wikidata=True),
    "KILLED": RelationType("killed", "P157", reversed_in_wikidata=True, damaging=True),
}
