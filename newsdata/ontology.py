"""The ontology: the types of entities, relations and events that every graph has."""

from dataclasses import dataclass

ENTITY_TYPES = ("Person", "Organization", "Place", "Group", "Event", "Work", "Product", "Concept")

# For a verb or an imported property that fits no typed relation. The edge's `predicate` names it.
OPEN_RELATION = "RELATED_TO"
# Joins two entities that are named in one sentence, whatever the sentence says about them.
CO_OCCURS = "CO_OCCURS"
# Joins a person to an office. It is not in RELATION_TYPES, whose relations join two entities.
HOLDS = "HOLDS"

# The order of these two is that of the extraction model's outputs, so a change needs new weights.
EVENT_KINDS = (
    *("acquisition", "deal", "appointment", "departure", "lawsuit", "charge", "penalty"),
    *("acquittal", "criticism", "meeting", "victory", "award", "release", "attack", "death"),
    *("results", "job_cuts", "bankruptcy"),
)
EVENT_STATUSES = ("happened", "planned", "alleged", "denied")
# A wrong event of these kinds could harm a person who is named in it. Visitors see it only as its
# sentence, and it is never a recommendation's reason.
DAMAGING_EVENT_KINDS = ("charge", "penalty", "attack")


@dataclass(frozen=True)
class RelationType:
    """A typed relation, read from subject to object."""

    phrase: str
    """How it reads in a sentence."""
    subjects: tuple[str, ...]
    objects: tuple[str, ...]
    """The entity types that each end may have."""
    wikidata: str | None = None
    """The Wikidata property that says the same."""
    reversed_in_wikidata: bool = False
    """Whether that property runs from our object to our subject."""
    damaging: bool = False
    """Whether a wrong fact could harm someone. Such a fact is never a recommendation's reason."""


_PERSON, _PLACE = ("Person",), ("Place",)
# Types that can act as an organisation. NER often types a political party as a Group, and a
# newspaper, a website or a festival as a Work, Product or Event.
_BODY = ("Organization", "Group", "Event", "Work", "Product")
_ACTOR = (*_PERSON, *_BODY)
# A government or a team is often called by the name of its country or town.
_BODY_OR_PLACE = (*_BODY, *_PLACE)

RELATION_TYPES = {
    "WORKS_FOR": RelationType("works for", _PERSON, (*_ACTOR, *_PLACE), "P108"),
    "LEADS": RelationType("leads", _PERSON, _BODY_OR_PLACE, "P1037", reversed_in_wikidata=True),
    "MEMBER_OF": RelationType("is a member of", (*_ACTOR, *_PLACE), _BODY_OR_PLACE, "P463"),
    "FOUNDED": RelationType("founded", _ACTOR, _BODY_OR_PLACE, "P112", reversed_in_wikidata=True),
    "OWNS": RelationType("owns", (*_ACTOR, *_PLACE), _BODY_OR_PLACE, "P1830"),
    "SUBSIDIARY_OF": RelationType("is a subsidiary of", _BODY, _BODY, "P749"),
    "BASED_IN": RelationType("is based in", _BODY_OR_PLACE, _PLACE, "P159"),
    "LOCATED_IN": RelationType("is in", _BODY_OR_PLACE, _PLACE, "P131"),
    "LIVES_IN": RelationType("lives in", _PERSON, _PLACE, "P551"),
    "BORN_IN": RelationType("was born in", _PERSON, _PLACE, "P19"),
    "CITIZEN_OF": RelationType("is a citizen of", _PERSON, (*_PLACE, "Group"), "P27"),
    "EDUCATED_AT": RelationType("studied at", _PERSON, ("Organization", *_PLACE), "P69"),
    "SPOUSE_OF": RelationType("is married to", _PERSON, _PERSON, "P26"),
    "CHILD_OF": RelationType("is a child of", _PERSON, _PERSON, "P40", reversed_in_wikidata=True),
    "KILLED": RelationType(
        "killed", _PERSON, _PERSON, "P157", reversed_in_wikidata=True, damaging=True
    ),
    "CREATED": RelationType("created", _ACTOR, _BODY, "P170", reversed_in_wikidata=True),
    "APPEARS_IN": RelationType("appears in", _ACTOR, _BODY, "P161", reversed_in_wikidata=True),
}
# A user's rule with one of these names may mean something wider, so it takes any type by default.
LOOSELY_TYPED = ("CREATED", "APPEARS_IN")
DAMAGING = tuple(name for name, kind in RELATION_TYPES.items() if kind.damaging)
# Open relations and users' own relations are in neither list, because they may say anything.
HARMLESS = tuple(name for name in RELATION_TYPES if name not in DAMAGING)


def relation_phrase(relation: str, predicate: str | None = None) -> str:
    """How a relation reads between its subject and its object."""
    if relation in RELATION_TYPES:
        return RELATION_TYPES[relation].phrase
    if relation == CO_OCCURS:
        return "is named with"
    return predicate or relation.lower().replace("_", " ")
