"""The kinds of entity and relation that every graph has."""

from dataclasses import dataclass

ENTITY_TYPES = ("Person", "Organization", "Place", "Group", "Event", "Work", "Product", "Concept")

# A verb or an imported property that fits no typed relation; its `predicate` says which.
OPEN_RELATION = "RELATED_TO"
# Joins two entities that a sentence names, whatever it says of them.
CO_OCCURS = "CO_OCCURS"
# The graph's own types of edge, which no relation may be named after.
STRUCTURAL_EDGES = ("IN_CATEGORY", "MENTIONS", "STATES", "SUBJECT", "OBJECT", CO_OCCURS)


@dataclass(frozen=True)
class RelationType:
    """A typed relation, read from subject to object."""

    phrase: str
    """How it reads in a sentence."""
    wikidata: str | None = None
    """The Wikidata property that says the same."""
    reversed_in_wikidata: bool = False
    """Whether that property runs from our object to our subject."""
    of_people: bool | None = None
    """Whether the subject must be a person, or cannot be one. None if either will do."""
    damaging: bool = False
    """Whether a wrong fact could harm someone. Such a fact is never a recommendation's reason."""


RELATION_TYPES = {
    "WORKS_FOR": RelationType("works for", "P108", of_people=True),
    "LEADS": RelationType("leads", "P1037", reversed_in_wikidata=True, of_people=True),
    "MEMBER_OF": RelationType("is a member of", "P463"),
    "FOUNDED": RelationType("founded", "P112", reversed_in_wikidata=True),
    "OWNS": RelationType("owns", "P1830"),
    "SUBSIDIARY_OF": RelationType("is a subsidiary of", "P749", of_people=False),
    "BASED_IN": RelationType("is based in", "P159", of_people=False),
    "LOCATED_IN": RelationType("is in", "P131", of_people=False),
    "LIVES_IN": RelationType("lives in", "P551", of_people=True),
    "BORN_IN": RelationType("was born in", "P19", of_people=True),
    "CITIZEN_OF": RelationType("is a citizen of", "P27", of_people=True),
    "EDUCATED_AT": RelationType("studied at", "P69", of_people=True),
    "SPOUSE_OF": RelationType("is married to", "P26", of_people=True),
    "CHILD_OF": RelationType("is a child of", "P40", reversed_in_wikidata=True, of_people=True),
    "KILLED": RelationType(
        "killed", "P157", reversed_in_wikidata=True, damaging=True, of_people=True
    ),
}
DAMAGING = tuple(name for name, kind in RELATION_TYPES.items() if kind.damaging)
# A relation that is in neither, whether open or a user's own, may say anything about a person.
HARMLESS = tuple(name for name in RELATION_TYPES if name not in DAMAGING)


def relation_phrase(relation: str, predicate: str | None = None) -> str:
    """How a relation reads between its subject and its object."""
    if relation in RELATION_TYPES:
        return RELATION_TYPES[relation].phrase
    if relation == CO_OCCURS:
        return "is named with"
    return predicate or relation.lower().replace("_", " ")
