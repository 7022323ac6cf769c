"""The entity labels of spaCy's pipelines, and the entity types that they stand for."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Span

PERSON, ORGANIZATION, PLACE, GROUP = "Person", "Organization", "Place", "Group"
# The type and the label of a name of no known kind.
CONCEPT = "Concept"
UNTYPED = "MISC"

# The key in `Doc.user_data` of the publisher's annotations.
ANNOTATIONS = "newskg_annotations"
# The `Span.id_` of a name whose type the user or the publisher gave.
GIVEN = "given"

# The OntoNotes labels of each entity type. `label_of` gives the first.
_LABELS = {
    "Person": ("PERSON",),
    "Organization": ("ORG",),
    "Place": ("GPE", "LOC", "FAC"),
    "Group": ("NORP",),
    "Event": ("EVENT",),
    "Work": ("WORK_OF_ART", "LAW"),
    "Product": ("PRODUCT",),
    "Concept": (UNTYPED,),
}

# What the pipelines of other languages call them.
_OTHER_SCHEMES = {
    "PERSON": ("PER", "PRS", "PS", "persName", "DERIV_PER"),
    "ORG": ("OG", "orgName", "ORGANIZATION"),
    "GPE": ("GPE_LOC", "GPE_ORG", "placeName"),
    "LOC": ("LC", "geogName"),
    "FAC": ("FACILITY",),
    "NORP": ("DRV", "NAT_REL_POL"),
    "EVENT": ("EVT", "EVN"),
    "WORK_OF_ART": ("WRK",),
    "PRODUCT": ("PROD", "OBJ"),
}

_TYPES = {label: kind for kind, labels in _LABELS.items() for label in labels}
_ONTONOTES = {label: label for label in _TYPES}
_ONTONOTES |= {other: label for label, others in _OTHER_SCHEMES.items() for other in others}


def ontonotes_label(label: str) -> str | None:
    """Map any pipeline's label to OntoNotes. None for a date, an amount or the like."""
    return _ONTONOTES.get(label)


def entity_type(label: str) -> str | None:
    """The entity type of a spaCy label, or None for a date, an amount or the like."""
    return _TYPES.get(_ONTONOTES.get(label, label))


def is_given(span: "Span") -> bool:
    """Whether the user or the publisher marked a name."""
    return span.id_ == GIVEN or bool(span.kb_id_)


def label_of(kind: str) -> str:
    """The OntoNotes label of an entity type."""
    return _LABELS[kind][0]
