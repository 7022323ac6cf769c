"""What the model predicts. `kg_build/training/sentences/README.md` defines each label.

The order of each tuple is the order of a head's outputs, so a change needs new weights.
"""

NAMES = ("per", "org", "team", "loc", "nat", "grp", "evt", "work", "prod", "misc")
REFERENCE = "ref"
PARTIES = (*NAMES, REFERENCE)
POSTS = ("office", "role")
VALUES = ("date", "amount", "share", "detail")
SPAN_TYPES = (*PARTIES, *POSTS, *VALUES)

# The OntoNotes label of each type of name, and the other way round.
LABEL_OF_TYPE = {
    "per": "PERSON", "team": "ORG", "org": "ORG", "loc": "GPE", "grp": "NORP", "nat": "NORP",
    "evt": "EVENT", "work": "WORK_OF_ART", "prod": "PRODUCT", "misc": "MISC",
}  # fmt: skip
TYPE_OF_LABEL = {label: name for name, label in LABEL_OF_TYPE.items()}
TYPE_OF_LABEL |= {"LOC": "loc", "FAC": "loc", "LAW": "work"}

_PERSON = ("per", "ref")
_BODY = ("org", "team", "grp", "evt", "work", "prod", "misc", "ref")
_PLACE = ("loc", "nat", "ref")
# The span types that each relation's subject and object may have.
SIGNATURES: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "LEADS": (_PERSON, (*_BODY, *_PLACE)),
    "WORKS_FOR": (_PERSON, (*_BODY, "per", "loc")),
    "MEMBER_OF": (("per", "org", "team", "loc", "ref"), _BODY),
    "HOLDS": (_PERSON, POSTS),
    "FOUNDED": (("per", "org", "ref"), (*_BODY, "loc")),
    "OWNS": (("per", "org", "team", *_PLACE), (*_BODY, "loc")),
    "SUBSIDIARY_OF": (("org", "team", "prod", "ref"), ("org", "team", "ref")),
    "BASED_IN": (("org", "team", "ref"), _PLACE),
    "LOCATED_IN": (("loc", "ref"), _PLACE),
    "LIVES_IN": (_PERSON, _PLACE),
    "BORN_IN": (_PERSON, _PLACE),
    "CITIZEN_OF": (_PERSON, (*_PLACE, "grp")),
    "EDUCATED_AT": (_PERSON, ("org", "ref")),
    "SPOUSE_OF": (_PERSON, _PERSON),
    "CHILD_OF": (_PERSON, _PERSON),
    "KILLED": (_PERSON, _PERSON),
    "CREATED": (("per", "org", "ref"), ("work", "prod", "misc", "ref")),
    "APPEARS_IN": (("per", "org", "ref"), ("work", "prod", "ref")),
}
RELATIONS = tuple(SIGNATURES)
FACT_STATUSES = ("asserted", "ended", "supposed", "alleged", "denied")

EVENT_KINDS = (
    *("acquisition", "deal", "appointment", "departure", "lawsuit", "charge", "penalty"),
    *("acquittal", "criticism", "meeting", "victory", "award", "release", "attack", "death"),
    *("results", "job_cuts", "bankruptcy"),
)
EVENT_STATUSES = ("happened", "planned", "alleged", "denied")
_PARTY = tuple(kind for kind in PARTIES if kind != "nat")
# The span types that each argument of an event may have.
ARGUMENTS: dict[str, tuple[str, ...]] = {
    "actor": _PARTY,
    "target": _PARTY,
    "place": ("loc", "ref"),
    "date": ("date",),
    "amount": ("amount",),
    "share": ("share",),
    "detail": ("detail", *POSTS),
}
WITHOUT_ACTOR = ("death",)
WITHOUT_TARGET = ("results", "job_cuts", "bankruptcy")

# A word's tag is outside (0), or begins (1, 3, ...) or continues (2, 4, ...) a span of one type.
TAGS = 1 + 2 * len(SPAN_TYPES)
# A node is a span, or the trigger of one kind of event.
NODE_TYPES = (*SPAN_TYPES, *EVENT_KINDS)
NODE_TYPE = {name: number for number, name in enumerate(NODE_TYPES)}

# The model scores directed links between nodes: the node types that each may go from and to. A
# fact's date or share is linked to both of its ends, and its post by `HOLDS` and `of`.
LINKS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    **SIGNATURES,
    "same": (PARTIES, PARTIES),
    "of": (POSTS, PARTIES),
    "since": (("date",), (*PARTIES, *POSTS)),
    "until": (("date",), (*PARTIES, *POSTS)),
    "stake": (("share",), PARTIES),
    **{name: (EVENT_KINDS, types) for name, types in ARGUMENTS.items()},
    "actor": (tuple(kind for kind in EVENT_KINDS if kind not in WITHOUT_ACTOR), _PARTY),
    "target": (tuple(kind for kind in EVENT_KINDS if kind not in WITHOUT_TARGET), _PARTY),
}
LINK = {name: number for number, name in enumerate(LINKS)}
# One pair has at most one of these. They are listed from the least exact to the most.
AFFILIATIONS = ("WORKS_FOR", "MEMBER_OF", "LEADS")
