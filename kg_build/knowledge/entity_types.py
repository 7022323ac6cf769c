"""Entity typing for a knowledge base's subjects: from their classes, properties or description."""

import re
from collections.abc import Iterable, Iterator

from kg_build.knowledge.index import Subject
from kg_build.knowledge.properties import BY_WORDS, TYPED_PROPERTIES
from kg_build.knowledge.vocabulary import OWL, RDF, RDFS, SCHEMA, SKOS, TERMS, WD, WDT, local_words
from kg_build.resolution.names import has_legal_form
from newsdata.ontology import ENTITY_TYPES


def _types_by_iri(prefix: str, numbers_by_type: dict[str, Iterable[int]]) -> dict[str, str]:
    return {
        f"{prefix}{number}": kind for kind, numbers in numbers_by_type.items() for number in numbers
    }


CLASS_TYPES = {TERMS + kind: kind for kind in ENTITY_TYPES} | _types_by_iri(
    WD + "Q",
    {
        "Person": (5,),
        "Organization": (43229, 4830453, 783794, 891723, 6881511, 7278, 3918, 476028, 215380),
        "Place": (6256, 3624078, 515, 3957, 532, 486972, 1549591, 5119, 35657, 5107, 23442, 4022),
        "Group": (41710,),
        "Event": (1656682, 198, 40231, 178561),
        "Work": (11424, 5398426, 482994, 571, 7725634, 7366, 134556, 7889),
    },
)

# Vocabulary terms, web pages and Wikimedia's own pages have labels too, but are not entities.
NON_ENTITY_CLASSES = frozenset(
    {
        *(RDF + "Property", RDFS + "Class", SKOS + "ConceptScheme", OWL + "Class"),
        *(OWL + term for term in ("Ontology", "ObjectProperty", "DatatypeProperty")),
        *(SCHEMA + term for term in ("Article", "NewsArticle", "WebPage", "ListItem")),
        *(SCHEMA + term for term in ("ImageObject", "VideoObject", "BreadcrumbList")),
        *(f"{WD}Q{n}" for n in (4167410, 4167836, 11266439, 13406463, 13442814)),
        *(f"{WD}Q{n}" for n in (101352, 202444, 12308941, 11879590, 3409032)),
    }
)
NON_ENTITY_DESCRIPTION = re.compile(r"Wiki[mp]edia |(?:family|(?:\w+ )?given) name\b|surname\b")

# A property's domain is the type of its subjects. The first table always holds, the second mostly.
SURE_DOMAINS = _types_by_iri(
    WDT + "P",
    {
        "Person": (19, 20, 22, 25, 26, 27, 39, 40, 54, 69, 102, 106, 108, 509, 551, 1412, 3373),
        "Work": (50, 57, 58, 161, 449, 840),
        "Place": (36, 47, 190, 530, 1376),
    },
)
LIKELY_DOMAINS = _types_by_iri(
    WDT + "P",
    {
        "Organization": (112, 113, 118, 159, 169, 264, 355, 452, 488, 740, 749),
        "Product": (176, 178),
        "Work": (136, 175, 364),
        "Place": (30, 131),
    },
)
# A property's range is the type of its objects.
RANGES = _types_by_iri(
    WDT + "P",
    {
        "Concept": (37, 39, 101, 106, 135, 136, 140, 166, 407, 452, 509, 641, 1050, 1303, 1412),
        "Group": (172,),
        "Person": (50, 57, 58, 161, 451, 3373),
        "Organization": (264, 272, 449),
        "Place": (17, 20, 36, 47, 113, 119, 190, 276, 495, 740, 840, 937, 1001, 1376),
    },
)
# The usual types of a typed relation's subject and object.
RELATION_ENDS = {
    "WORKS_FOR": ("Person", "Organization"),
    "LEADS": ("Person", None),
    "MEMBER_OF": (None, "Organization"),
    "FOUNDED": (None, "Organization"),
    "SUBSIDIARY_OF": ("Organization", "Organization"),
    "BASED_IN": ("Organization", "Place"),
    "LOCATED_IN": ("Place", "Place"),
    "LIVES_IN": ("Person", "Place"),
    "BORN_IN": ("Person", "Place"),
    "CITIZEN_OF": ("Person", "Place"),
    "EDUCATED_AT": ("Person", "Organization"),
    "SPOUSE_OF": ("Person", "Person"),
    "CHILD_OF": ("Person", "Person"),
}

# English nouns that show a type when they are the head of a class's name or of a description.
_NOUNS = {
    "Person": """
        person human man woman politician president senator representative governor mayor minister
        chancellor secretary congressman congresswoman legislator statesman diplomat leader king
        queen monarch emperor prince princess pope bishop priest activist lawyer attorney judge
        jurist businessman businesswoman businessperson entrepreneur executive investor banker
        founder economist scientist physicist chemist biologist mathematician engineer inventor
        philosopher historian professor academic researcher physician astronaut writer author
        novelist poet playwright screenwriter journalist reporter editor columnist presenter host
        personality actor actress comedian director producer filmmaker singer songwriter musician
        rapper composer guitarist pianist drummer artist painter sculptor architect designer
        photographer dancer athlete player footballer cricketer golfer boxer swimmer cyclist driver
        wrestler coach manager officer general soldier character employee""",
    "Organization": """
        organization organisation company corporation business enterprise firm conglomerate
        manufacturer maker automaker retailer supplier provider operator carrier developer
        publisher distributor subsidiary chain multinational startup cooperative bank insurer fund
        exchange airline studio label broadcaster channel network newspaper tabloid magazine agency
        ministry department government administration authority commission committee council board
        bureau office court parliament legislature senate assembly chamber body institution
        institute university college school academy hospital foundation charity ngo nonprofit
        society association federation confederation union alliance coalition party club team
        franchise league band duo trio orchestra group army navy force police
        television_station radio_station think_tank upper_house lower_house sports_team""",
    "Place": """
        place location country nation state republic monarchy kingdom empire colony territory
        province region county district borough municipality commune comune prefecture canton oblast
        governorate voivodeship emirate parish ward township city town village hamlet capital seat
        settlement suburb neighborhood neighbourhood locality community metropolis area continent
        island islands archipelago peninsula mountain range volcano valley desert forest river lake
        sea ocean bay gulf strait canal park street road avenue square bridge airport port station
        building skyscraper tower castle palace cathedral stadium arena venue museum cemetery
        residence subdivision federal_subject administrative_division""",
    "Group": "people peoples tribe nationality citizens ethnic_group dynasty family",
    "Event": """
        event war battle conflict revolution attack election referendum summit conference festival
        ceremony tournament championship competition cup race season edition games hurricane
        earthquake disaster scandal crisis holiday""",
    "Work": """
        work film movie documentary series miniseries sitcom show drama comedy programme anime
        manga novel book poem play musical opera album song single painting episode treaty act law
        video_game television_program tv_program media_franchise film_franchise""",
    "Product": """
        product software application app browser console smartphone computer device aircraft
        airliner car automobile vehicle ship spacecraft drug brand operating_system car_model
        media_player website service platform""",
    "Concept": """
        language religion denomination genre style sport profession occupation instrument disease
        dialect fruit disorder currency award prize ideology discipline science industry topic""",
}
NOUN_TYPES = {
    noun.replace("_", " "): kind for kind, nouns in _NOUNS.items() for noun in nouns.split()
}

# Where the part of a phrase that holds its head noun ends.
_AFTER_THE_HEAD = re.compile(
    r"\s(?:in|of|from|by|for|on|at|to|with|that|which|who|between|near|during|about|under|within)\s"
    r"|\s(?:based|located|founded|headquartered|situated|owned|formed|known|used|serving)\b"
    r"|[;:.]\s"
)


def is_entity(subject: Subject) -> bool:
    """Whether a name in the news could refer to this subject."""
    if subject.classes & NON_ENTITY_CLASSES or subject.iri.startswith(WD + "P"):
        return False
    return bool(subject.label) and not NON_ENTITY_DESCRIPTION.match(subject.description or "")


def type_of(subject: Subject) -> str | None:
    """The subject's entity type, or None. The most reliable kind of evidence is tried first."""
    classes = sorted(subject.classes - {SKOS + "Concept"})
    class_words = [*sorted(subject.class_labels), *map(local_words, classes)]
    return (
        _most_common(map(CLASS_TYPES.get, classes))
        or _most_common(map(type_in_words, class_words))
        or _most_common(map(SURE_DOMAINS.get, subject.outgoing))
        or _described_type(subject)
        or _most_common(
            [
                *(_end_type(iri, is_object=False) for iri in subject.outgoing),
                *(RANGES.get(iri) or _end_type(iri, is_object=True) for iri in subject.incoming),
            ]
        )
    )


def type_in_words(phrase: str) -> str | None:
    """The type that a phrase's head noun gives: `football club in Leeds` is an Organization."""
    return next((NOUN_TYPES[noun] for noun in head_words(phrase) if noun in NOUN_TYPES), None)


def head_words(phrase: str) -> Iterator[str]:
    """The nouns, of one word or two, that may be a phrase's head. The likeliest comes first."""
    head = _AFTER_THE_HEAD.split(re.sub(r"\(.*?\)", "", phrase), maxsplit=1)[0].lower()
    for clause in head.split(","):
        # In `film and stage actor`, the last noun is the head.
        for part in reversed(clause.split(" and ")):
            words = re.findall(r"[^\W\d]+", part)
            yield from (" ".join(words[-2:]), *words[-1:])


def _described_type(subject: Subject) -> str | None:
    """The type that the description or the label shows, helped by `LIKELY_DOMAINS`."""
    label = subject.label or ""
    qualifier = label.rpartition("(")[2] if label.endswith(")") else ""
    described = type_in_words(subject.description or "") or type_in_words(qualifier)
    likely = _most_common(map(LIKELY_DOMAINS.get, subject.outgoing))
    # A `producer` with a headquarters is a company.
    if described in ("Person", None) and (likely == "Organization" or has_legal_form(label)):
        return "Organization"
    if described or likely:
        return described or likely
    named = type_in_words(label) if " " in label else None
    return named if named in ("Organization", "Place", "Event") else None


def _end_type(iri: str, is_object: bool) -> str | None:
    """The usual type of a property's subject or object, if the property is a typed relation."""
    mapping = TYPED_PROPERTIES.get(iri) or BY_WORDS.get(local_words(iri))
    if mapping is None or mapping.relation not in RELATION_ENDS:
        return None
    return RELATION_ENDS[mapping.relation][is_object != mapping.reverse]


def _most_common(types: Iterable[str | None]) -> str | None:
    found = [kind for kind in types if kind]
    return max(ENTITY_TYPES, key=found.count) if found else None
