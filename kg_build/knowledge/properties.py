"""Maps the properties of Wikidata, schema.org and other vocabularies to newskg's relations."""

from dataclasses import dataclass
from urllib.parse import unquote

from kg_build.knowledge.vocabulary import (
    DCTERMS,
    FOAF,
    OPEN_RELATIONS,
    ORG,
    OWL,
    PROV,
    RDF,
    RDFS,
    SCHEMA,
    SKOS,
    TERMS,
    TYPED_RELATIONS,
    WDT,
    local_words,
)
from newsdata.ontology import OPEN_RELATION, RELATION_TYPES


@dataclass(frozen=True)
class RelationMapping:
    """The relation that a property states."""

    relation: str
    reverse: bool = False
    """Whether the property's object is the relation's subject."""
    predicate: str | None = None
    """The wording of an open relation. None for a typed relation."""


# Each typed relation's schema.org property, and whether that property has the opposite direction.
SCHEMA_PROPERTIES = {
    "WORKS_FOR": ("worksFor", False),
    "MEMBER_OF": ("memberOf", False),
    "FOUNDED": ("founder", True),
    "OWNS": ("owns", False),
    "SUBSIDIARY_OF": ("parentOrganization", False),
    "LOCATED_IN": ("containedInPlace", False),
    "LIVES_IN": ("homeLocation", False),
    "BORN_IN": ("birthPlace", False),
    "CITIZEN_OF": ("nationality", False),
    "EDUCATED_AT": ("alumniOf", False),
    "SPOUSE_OF": ("spouse", False),
    "CHILD_OF": ("parent", False),
    "CREATED": ("creator", True),
    "APPEARS_IN": ("actor", True),
}

# More properties for each typed relation: with the same direction, and with the opposite one.
_FORWARDS = {
    "MEMBER_OF": (WDT + "P102", WDT + "P54", ORG + "memberOf"),
    "LEADS": (ORG + "headOf",),
    "SUBSIDIARY_OF": (ORG + "subOrganizationOf", SCHEMA + "branchOf"),
    "LOCATED_IN": (SCHEMA + "containedIn",),
    "CHILD_OF": (WDT + "P22", WDT + "P25", WDT + "P8810"),
}
_BACKWARDS = {
    "WORKS_FOR": (SCHEMA + "employee", SCHEMA + "employees"),
    "LEADS": (WDT + "P169", WDT + "P488", WDT + "P6", WDT + "P35"),
    "MEMBER_OF": (SCHEMA + "member", SCHEMA + "athlete", FOAF + "member", ORG + "hasMember"),
    "FOUNDED": (SCHEMA + "founders",),
    "OWNS": (WDT + "P127",),
    "SUBSIDIARY_OF": (WDT + "P355", SCHEMA + "subOrganization", ORG + "hasSubOrganization"),
    "LOCATED_IN": (WDT + "P150", SCHEMA + "containsPlace"),
    "EDUCATED_AT": (SCHEMA + "alumni",),
    "CHILD_OF": (SCHEMA + "children",),
}
TYPED_PROPERTIES = {
    **{iri: RelationMapping(name) for name, iris in _FORWARDS.items() for iri in iris},
    **{iri: RelationMapping(name, True) for name, iris in _BACKWARDS.items() for iri in iris},
    **{
        SCHEMA + term: RelationMapping(name, reverse)
        for name, (term, reverse) in SCHEMA_PROPERTIES.items()
    },
    **{
        WDT + kind.wikidata: RelationMapping(name, kind.reversed_in_wikidata)
        for name, kind in RELATION_TYPES.items()
        if kind.wikidata
    },
}

# Properties whose relation depends on the type of their subject. With P17 (country), a town is
# LOCATED_IN the country and a company is BASED_IN it. A language or a war gets an open relation.
_LOCATION = {"Place": RelationMapping("LOCATED_IN"), "Organization": RelationMapping("BASED_IN")}
BY_SUBJECT_TYPE = {
    WDT + "P17": _LOCATION,
    WDT + "P276": _LOCATION,
    SCHEMA + "location": _LOCATION,
    FOAF + "based_near": _LOCATION | {"Person": RelationMapping("LIVES_IN")},
}

# A newsroom's own property becomes a typed relation if its label or IRI reads as one of these.
BY_WORDS = {
    **{name.lower().replace("_", " "): RelationMapping(name) for name in RELATION_TYPES},
    **{kind.phrase: RelationMapping(name) for name, kind in RELATION_TYPES.items()},
    **{
        local_words(term): RelationMapping(name, reverse)
        for name, (term, reverse) in SCHEMA_PROPERTIES.items()
    },
    **dict.fromkeys(("employer", "employed by", "works at"), RelationMapping("WORKS_FOR")),
    **dict.fromkeys(
        ("head of", "ceo of", "chief executive of", "leader of"), RelationMapping("LEADS")
    ),
    **dict.fromkeys(("ceo", "chief executive", "leader", "led by"), RelationMapping("LEADS", True)),
    **dict.fromkeys(("headquarters", "headquartered in"), RelationMapping("BASED_IN")),
    **dict.fromkeys(("owner", "owned by"), RelationMapping("OWNS", True)),
    "founded by": RelationMapping("FOUNDED", True),
    "founder of": RelationMapping("FOUNDED"),
    "owner of": RelationMapping("OWNS"),
    "married to": RelationMapping("SPOUSE_OF"),
    "parent company": RelationMapping("SUBSIDIARY_OF"),
    "subsidiary": RelationMapping("SUBSIDIARY_OF", True),
}
# Outside schema.org, a `parent` may be a parent company or a broader topic.
del BY_WORDS["parent"]

# Wikidata's own bookkeeping, facts of grammar, and diplomatic relations. Diplomatic relations join
# nearly every pair of countries, so they would be the shortest path between any two stories.
_UNINFORMATIVE_IN_WIKIDATA = (
    *(21, 279, 301, 360, 421, 460, 530, 734, 735, 793, 910, 971, 1151, 1343, 1423, 1424, 1464),
    *(1465, 1740, 1754, 1791, 1792, 1889, 2354, 2633, 2959, 5008, 5125, 6104, 6216, 7084, 7867),
    *(8744, 8989, 9241, 10280),
)
UNINFORMATIVE_PROPERTIES = frozenset(
    {
        *(f"{WDT}P{number}" for number in _UNINFORMATIVE_IN_WIKIDATA),
        *(SCHEMA + term for term in ("mentions", "sameAs", "url", "image", "logo", "gender")),
        SCHEMA + "mainEntityOfPage",
        *(SKOS + term for term in ("inScheme", "topConceptOf", "hasTopConcept")),
        DCTERMS + "license",
    }
)
STRUCTURAL_NAMESPACES = (RDF, RDFS, OWL, PROV, TERMS, "http://wikiba.se/")

# The wording of Wikidata's common properties, because a partial dump often lacks their labels.
WIKIDATA_LABELS = {
    17: "country", 20: "place of death", 30: "continent", 36: "capital",
    37: "official language", 38: "currency",
    39: "position held", 47: "shares border with", 50: "author", 57: "director",
    58: "screenwriter", 86: "composer", 101: "field of work", 103: "native language",
    106: "occupation", 113: "airline hub", 115: "home venue", 118: "league",
    119: "place of burial", 121: "item operated", 122: "form of government", 123: "publisher",
    135: "movement", 136: "genre", 137: "operator", 138: "named after", 140: "religion",
    155: "follows", 156: "followed by", 161: "cast member", 162: "producer",
    166: "award received", 170: "creator", 172: "ethnic group", 175: "performer",
    176: "manufacturer", 178: "developer", 179: "part of the series", 190: "twinned with",
    194: "legislative body", 206: "next to body of water", 241: "military branch",
    264: "record label", 272: "production company", 276: "location", 286: "head coach",
    361: "part of", 364: "original language", 400: "platform", 407: "language",
    413: "position played", 414: "stock exchange", 449: "original broadcaster", 451: "partner",
    452: "industry", 495: "country of origin", 509: "cause of death", 527: "has part",
    607: "conflict", 641: "sport", 664: "organizer", 706: "on physical feature",
    710: "participant", 737: "influenced by", 740: "location of formation", 750: "distributed by",
    780: "symptom", 800: "notable work", 840: "narrative location", 859: "sponsor",
    915: "filming location", 921: "main subject", 937: "work location", 1001: "jurisdiction",
    1038: "relative", 1050: "medical condition", 1056: "produces", 1142: "political ideology",
    1303: "instrument", 1308: "officeholder", 1344: "participant in", 1346: "winner",
    1365: "replaces", 1366: "replaced by", 1376: "capital of", 1411: "nominated for",
    1412: "speaks", 1416: "affiliation", 1454: "legal form", 2283: "uses", 2348: "time period",
    3095: "practiced by", 3320: "board member", 3373: "sibling",
}  # fmt: skip


def is_statement(iri: str) -> bool:
    """Whether a property says something about the world, and not only about the data."""
    if "wikidata.org/prop/" in iri and not iri.startswith(WDT):
        return False
    return iri not in UNINFORMATIVE_PROPERTIES and not iri.startswith(STRUCTURAL_NAMESPACES)


def map_property(iri: str, label: str | None, subject_type: str | None) -> RelationMapping:
    """The relation that a property states, given its label in the base if it has one."""
    if found := TYPED_PROPERTIES.get(iri) or BY_SUBJECT_TYPE.get(iri, {}).get(subject_type or ""):
        return found
    if iri.startswith(TYPED_RELATIONS):
        return RelationMapping(unquote(iri.removeprefix(TYPED_RELATIONS)))
    if iri.startswith(OPEN_RELATIONS):
        return RelationMapping(OPEN_RELATION, predicate=unquote(iri.removeprefix(OPEN_RELATIONS)))
    if iri.startswith(WDT):
        number = iri.removeprefix(WDT + "P")
        built_in = WIKIDATA_LABELS.get(int(number)) if number.isdecimal() else None
        return RelationMapping(OPEN_RELATION, predicate=built_in or label or f"P{number}")
    words = label or local_words(iri) or iri
    without_verb = words.lower().removeprefix("has ").removeprefix("is ")
    found = BY_WORDS.get(words.lower()) or BY_WORDS.get(without_verb)
    # "is owner" probably has the opposite direction to "has owner". As that is unsure, it stays an
    # open relation.
    if found and not (found.reverse and words.lower().startswith("is ")):
        return found
    return RelationMapping(OPEN_RELATION, predicate=words)
