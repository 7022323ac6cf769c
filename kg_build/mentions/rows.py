"""A parsed Doc's names as rows, with the evidence that alignment needs."""

from bisect import bisect_right
from typing import TYPE_CHECKING, Any

import polars as pl

from kg_build.mentions import english
from kg_build.mentions.labels import entity_type
from kg_build.mentions.steps import ANNOTATIONS, GIVEN

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span

EXTRA_COLUMNS: dict[str, pl.DataType] = {
    # The name as running text would write it: recased, on one line.
    "name": pl.String(),
    "language": pl.String(),
    # The title or role just before it, in lower case: `mrs`, `senator`, `striker`.
    "title": pl.String(),
    # The entity type that the words around it point to.
    "cue": pl.String(),
    # Whether `the` comes before it, `'s` after it, or brackets around it.
    "definite": pl.Boolean(),
    "possessive": pl.Boolean(),
    "bracketed": pl.Boolean(),
    # Whether the user or the publisher gave its type.
    "given": pl.Boolean(),
}

_QUOTES = "\"'“”‘’"


def mention_rows(doc: "Doc") -> list[dict[str, Any]]:
    """One row for each name in `doc.ents`. Offsets count characters in the Doc."""
    starts = [sentence.start for sentence in doc.sents]
    labels = {note["qid"]: note["label"] for note in doc.user_data.get(ANNOTATIONS, ())}
    return [
        {
            "start": span.start_char,
            "end": span.end_char,
            "type": kind,
            "sentence": bisect_right(starts, span.start) - 1,
            "qid": span.kb_id_ or None,
            "label": labels.get(span.kb_id_),
            "name": " ".join(span.text.split()),
            "language": doc.lang_,
            "given": span.id_ == GIVEN,
            **_surroundings(span),
        }
        for span in doc.ents
        if (kind := entity_type(span.label_))
    ]


def _surroundings(span: "Span") -> dict[str, Any]:
    doc = span.doc
    near = (doc[max(span.start - 3, 0) : span.start], doc[span.end : span.end + 3])
    before, after = ([t.lower_ for t in side if t.text not in _QUOTES] for side in near)
    before, after = ["", "", *before], [*after, "", "", ""]
    bracketed = before[-1] in ("(", "（") and after[0] in (")", "）")
    if doc.lang_ != "en":
        return {
            "title": None,
            "cue": None,
            "definite": False,
            "possessive": False,
            "bracketed": bracketed,
        }
    title = _title(span, before)
    return {
        "title": title,
        "cue": _cue(span, title, before, after),
        "definite": before[-1] == "the" and span.root.dep_ not in ("compound", "nmod", "amod"),
        "possessive": after[0] in ("'s", "’s"),
        "bracketed": bracketed,
    }


def _title(span: "Span", before: list[str]) -> str | None:
    # The tokenizer leaves the full stop on `Mr.` but takes it off `Sgt.`
    abbreviated = before[-1] == "." and before[-2] in english.OFFICES and len(before[-2]) <= 4
    title = english.bare(before[-2] if abbreviated else before[-1])
    # In "will miss Norvik" the word is a verb.
    if title in english.ROLES and span.doc[span.start - 1].pos_ != "VERB":
        return title
    return None


def _cue(span: "Span", title: str | None, before: list[str], after: list[str]) -> str | None:
    aged = after[0] == after[2] == "," and after[1].isdigit() and len(after[1]) <= 2
    if title in english.OFFICES or (title and span.label_ == "PERSON"):
        return "Person"
    if span.label_ not in ("GPE", "LOC", "NORP", "ORG") and (aged or "who" in after[:2]):
        return "Person"
    if before[-1] in english.BEFORE_ORGANIZATION or after[0] in english.AFTER_ORGANIZATION:
        return "Organization"
    root = span.root
    if root.dep_ in ("pobj", "dobj") and span.label_ in ("GPE", "LOC", "PERSON"):
        verb = root.head.head if root.head.lower_ in ("to", "from") else root.head
        travelled = verb.lemma_ in english.TRAVEL and span.label_ != "PERSON"
        if travelled or before[-1] in english.BEFORE_PLACE:
            return "Place"
    return None
