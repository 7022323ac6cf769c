"""A parsed Doc's names as rows, with the evidence that alignment needs."""

from bisect import bisect_right
from typing import TYPE_CHECKING, Any

import polars as pl

from kg_build.mentions.labels import PLACE, TEAM, entity_type
from kg_build.mentions.senses import sense_of
from kg_build.mentions.steps import ANNOTATIONS, GIVEN, SETTLED

if TYPE_CHECKING:
    from spacy.tokens import Doc

EXTRA_COLUMNS: dict[str, pl.DataType] = {
    # The name as running text would write it: recased, on one line.
    "name": pl.String(),
    "language": pl.String(),
    # The title or role just before it, in lower case: `mrs`, `senator`, `striker`.
    "title": pl.String(),
    # The entity type that the words around it point to, or `Team`.
    "cue": pl.String(),
    # Whether `the` comes before it, `'s` after it, brackets around it, and whether it is a plural.
    "definite": pl.Boolean(),
    "possessive": pl.Boolean(),
    "bracketed": pl.Boolean(),
    "plural": pl.Boolean(),
    # Whether that `'s` is part of the name, as in McDonald's.
    "own_s": pl.Boolean(),
    # What the noun beside it says that it is: `media`, `police`, `people`.
    "sense": pl.String(),
    # Whether the user or the publisher gave its type.
    "given": pl.Boolean(),
}
# A fact of one of these shows that its object is a place and no team, if its rule is this sure.
PLACING, SURE = ("BORN_IN", "LIVES_IN", "BASED_IN", "LOCATED_IN"), 0.75


def mention_rows(doc: "Doc") -> list[dict[str, Any]]:
    """One row for each name in `doc.ents`. Offsets count characters in the Doc."""
    from kg_build.mentions.cues import Surroundings, is_about_team_sport
    from kg_build.mentions.possessives import has_own_s

    starts = [sentence.start for sentence in doc.sents]
    labels = {note["qid"]: note["label"] for note in doc.user_data.get(ANNOTATIONS, ())}
    english, sport = doc.lang_ == "en", is_about_team_sport(doc)
    placed = _placed(doc)
    rows = []
    for span in doc.ents:
        if kind := entity_type(span.label_):
            around = Surroundings(span)
            cue = around.cue(sport) if english else None
            if not cue and kind == PLACE and span.start_char in placed:
                cue = PLACE
            rows.append(
                {
                    "start": span.start_char,
                    "end": span.end_char,
                    "type": kind,
                    "sentence": bisect_right(starts, span.start) - 1,
                    "qid": span.kb_id_ or None,
                    "label": labels.get(span.kb_id_),
                    "name": " ".join(span.text.split()),
                    "language": doc.lang_,
                    "title": around.title if english else None,
                    "cue": kind if span.id_ == SETTLED and cue != TEAM else cue,
                    "definite": english and around.definite,
                    "possessive": english and around.possessive,
                    "own_s": english and around.possessive and has_own_s(span),
                    "sense": sense_of(span) if english else None,
                    "bracketed": around.bracketed,
                    "plural": english and span[-1].tag_ in ("NNPS", "NNS"),
                    "given": span.id_ == GIVEN,
                }
            )
    return rows


def _placed(doc: "Doc") -> set[int]:
    """The starts of the names that a fact gives as a place: "Ada Quill, 54, of Leeds"."""
    facts = doc._.facts if doc.has_extension("facts") else ()
    return {
        fact.object[0] for fact in facts if fact.relation in PLACING and fact.confidence >= SURE
    }
