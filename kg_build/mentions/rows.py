"""A parsed Doc's names as rows, with the evidence that alignment needs."""

from bisect import bisect_right
from typing import TYPE_CHECKING, Any

import polars as pl

from kg_build.mentions.labels import entity_type
from kg_build.mentions.steps import ANNOTATIONS

if TYPE_CHECKING:
    from spacy.tokens import Doc

EXTRA_COLUMNS: dict[str, pl.DataType] = {
    "name": pl.String(),
}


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
        }
        for span in doc.ents
        if (kind := entity_type(span.label_))
    ]
