"""What each article shows of its own mentions, as columns that the parse cache can keep."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from operator import attrgetter
from sys import intern
from typing import Any

import numpy as np
import polars as pl

from kg_build.alignment.memory import in_bulk, remembered
from kg_build.alignment.mention import Mention
from kg_build.alignment.names import core_words
from kg_build.alignment.persons import PersonName, person_name
from kg_build.alignment.referents import Draft, Referent
from kg_build.alignment.within import referents_of
from kg_build.mentions.places import Place

# A headline uses short names before the text introduces them, so it is read last.
_READING_ORDER = {"body": 0, "abstract": 1, "title": 2}

# One row for each mention. A referent is described in the row of its first mention, and the
# others have only `referent`. That and `short_for` count rows from here to such a first mention,
# so an article's rows may move, as long as they stay together and in order.
NOTES = pl.Schema(
    {
        "referent": pl.Int32(),
        "short_for": pl.Int32(),
        "turn": pl.Int32(),
        "block": pl.String(),
        "fullest": pl.String(),
        "evidence": pl.String(),
    }
)
# The fields of a Referent from `firm` on, in their order.
_EVIDENCE = attrgetter(
    "firm",
    "qid",
    "label",
    "gender",
    "definite",
    "team",
    "in_body",
    "shortened",
    "possessive",
    "sense",
    "place",
    "state",
)


@in_bulk()
def take_notes(mentions: pl.DataFrame) -> pl.DataFrame:
    """NOTES for the mentions of some articles. Those of one article depend on it alone."""
    columns: list[list[Any]] = [[None] * mentions.height for _ in NOTES]
    owners, shorts, turns, blocks, names, evidence = columns
    for article in _articles(mentions):
        for turn, draft in enumerate(referents_of(article)):
            first = draft.first_row
            for row in draft.rows:
                owners[row] = first - row
            if isinstance(draft.short_for, Draft):
                shorts[first] = draft.short_for.first_row - first
            turns[first], blocks[first], names[first] = turn, draft.key, draft.name
            evidence[first] = _encoded(
                draft.language, draft.size, tuple(draft.votes.items()), draft.type, _EVIDENCE(draft)
            )
    return pl.DataFrame(columns, schema=NOTES, orient="col")


def _articles(mentions: pl.DataFrame) -> Iterator[list[Mention]]:
    ordered = (
        mentions.with_row_index("row")
        .select(Mention._fields)
        .sort("article_id", pl.col("field").replace_strict(_READING_ORDER), "start", "end")
    )
    rows = map(Mention._make, ordered.iter_rows())
    return (list(article) for _, article in groupby(rows, attrgetter("article_id")))


@remembered
def _encoded(*evidence: object) -> str:
    return json.dumps(evidence, default=lambda place: (place.name, place.country))


def _decoded(evidence: str) -> tuple[Any, ...]:
    language, size, votes, kind, (firm, *marks, place, state) = json.loads(evidence)
    places = (each and Place(*each) for each in (place, state))
    return intern(language), size, dict(votes), intern(kind), tuple(firm), *marks, *places


def _spelling(name: str) -> tuple[str, tuple[str, ...], PersonName]:
    return name, core_words(name), person_name(name)


class Reader:
    """Reads referents back from notes. Those that it reads share their equal values."""

    def __init__(self) -> None:
        self._spelling, self._decoded = cache(_spelling), cache(_decoded)

    def read(self, noted: pl.DataFrame) -> tuple[list[Referent], pl.Series]:
        """The referents by article and turn, and the index among them of each mention's."""
        row = pl.int_range(pl.len())
        noted = noted.with_columns(pl.col("referent", "short_for") + row, row=row)
        firsts = noted.drop_nulls("turn").sort("article_id", "turn")
        columns = firsts.select("article_id", "block", "fullest", "evidence")
        spelling, decoded = self._spelling, self._decoded
        drafts = [
            Referent(intern(article), intern(key), *spelling(name), *decoded(evidence))
            for article, key, name, evidence in zip(*(c.to_list() for c in columns), strict=True)
        ]
        rows, index = firsts["row"].to_numpy(), np.zeros(noted.height, np.uint32)
        index[rows] = np.arange(len(drafts))
        links = firsts.drop_nulls("short_for").select("row", "short_for").to_numpy()
        for short, long in index[links].tolist():
            drafts[short].short_for = drafts[long]
        kept = np.array([draft.size > 0 for draft in drafts], dtype=bool)
        index[rows] = kept.cumsum() - kept
        of_mentions = pl.Series(index[noted["referent"].to_numpy()])
        return [draft for draft in drafts if draft.size], of_mentions
