"""MERGED: write one docstring.

What an article refers to, before we know which articles refer to the same thing.

What each article shows of its own mentions, as columns that the parse cache can keep.
"""

import json
from collections import Counter
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from sys import intern
from typing import Any

import numpy as np
import polars as pl

from kg_build.mentions.gazetteers import Place
from kg_build.resolution.memory import name_cache
from kg_build.resolution.names import PersonName, core_words, person_name, title_gender
from kg_build.resolution.type_votes import FIRM, Mention


@dataclass(slots=True, eq=False)
class MentionCluster:
    """The mentions in one article that name one thing.

    An archive has millions of referents and few different values, so they share their values.
    Replace one; never change it.
    """

    article: str
    key: str
    """What it shares with referents of the same name. See `key_of`."""
    name: str
    """The fullest spelling."""
    words: tuple[str, ...]
    person: PersonName
    language: str
    size: int
    """Its mentions. One that was absorbed has none, and may still be another's `short_for`."""
    votes: dict[str, int]
    """The weight of the evidence for each type."""
    type: str
    firm: tuple[str, ...] = ()
    """The types that more than the recogniser speaks for."""
    qid: str | None = None
    label: str | None = None
    gender: str | None = None
    definite: bool = False
    team: bool = False
    in_body: bool = False
    """Whether it is named in the body, where a writer has room to say who is meant."""
    shortened: bool = False
    """Whether the article also calls this person by one name alone."""
    possessive: bool = False
    """Whether `'s` follows every mention, so that it may be part of the name."""
    sense: str | None = None
    """What the article says that it is. See `kg_build.mentions.senses`."""
    place: Place | None = None
    """The country or state that it is."""
    state: Place | None = None
    """The state that follows it, as in `Portland, Maine`."""
    short_for: "MentionCluster | None" = None
    """The longer name in the article that it seems to stand for. Other articles may disagree."""
    group: str = ""
    """Empty until alignment across articles has decided."""

    def rename(self, name: str) -> None:
        self.name, self.words, self.person = name, core_words(name), person_name(name)

    def weigh(self, votes: dict[str, int], firm: tuple[str, ...]) -> None:
        """Replace the evidence, and the type that follows from it."""
        self.votes, self.firm = votes, firm
        if firm == ("Organization",):
            self.type = "Organization"
        elif len(votes) == 1:
            (self.type,) = votes
        else:
            self.type = max(sorted(votes), key=votes.__getitem__)

    def may_join(self, other: "MentionCluster") -> bool:
        """Whether neither the publisher nor a title tells the two apart."""
        return all(
            None in pair or pair[0] == pair[1]
            for pair in ((self.qid, other.qid), (self.gender, other.gender))
        )


class ClusterBuilder(MentionCluster):
    """A referent while its article is being read."""

    __slots__ = "first_row", "position", "rows"

    def __init__(self, first: Mention, position: int, name: str, key: str) -> None:
        """`position` counts the article's mentions before its first. A headline's come last."""
        words, person = core_words(name), person_name(name)
        super().__init__(first.article_id, key, name, words, person, first.language, 0, {}, "")
        self.first_row, self.position = first.row, position
        self.rows: list[int] = []

    def add(self, mention: Mention, kind: str, weight: int) -> None:
        """Take in a mention, and its vote."""
        self.rows.append(mention.row)
        self.possessive = mention.possessive and (self.possessive or not self.size)
        self.sense = self.sense or mention.sense
        self.size += 1
        self.count(kind, weight)
        if mention.title:
            self.gender = self.gender or title_gender(mention.title)
        self.label = self.label or mention.label
        self.definite |= mention.definite
        self.in_body |= mention.field == "body"

    def count(self, kind: str, weight: int) -> None:
        firm = (*self.firm, kind) if weight >= FIRM and kind not in self.firm else self.firm
        self.weigh(self.votes | {kind: self.votes.get(kind, 0) + weight}, firm)

    def absorb(self, other: "ClusterBuilder") -> None:
        """Take over another's mentions and evidence, which leaves it empty."""
        self.rows, self.size = self.rows + other.rows, self.size + other.size
        other.rows, other.size = [], 0
        votes = Counter(self.votes)
        votes.update(other.votes)
        self.weigh(dict(votes), tuple(sorted({*self.firm, *other.firm})))
        self.position = min(self.position, other.position)
        self.gender = self.gender or other.gender
        self.in_body |= other.in_body
        self.possessive &= other.possessive
        if other.qid:
            self.qid, self.label = other.qid, other.label


# A headline uses short names before the text introduces them, so it is read last.
_READING_ORDER = {"body": 0, "abstract": 1, "title": 2}

# One row for each mention. A referent is described in the row of its first mention, and the
# others have only `referent`. That and `short_for` count rows from here to such a first mention,
# so an article's rows may move, as long as they stay together and in order.
CLUSTER_COLUMNS = pl.Schema(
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


@name_cache
def _encoded(*evidence: object) -> str:
    return json.dumps(evidence, default=lambda place: (place.name, place.country))


def _decoded(evidence: str) -> tuple[Any, ...]:
    language, size, votes, kind, (firm, *marks, place, state) = json.loads(evidence)
    places = (each and Place(*each) for each in (place, state))
    return intern(language), size, dict(votes), intern(kind), tuple(firm), *marks, *places


def _spelling(name: str) -> tuple[str, tuple[str, ...], PersonName]:
    return name, core_words(name), person_name(name)


class ClusterReader:
    """Reads referents back from notes. Those that it reads share their equal values."""

    def __init__(self) -> None:
        self._spelling, self._decoded = cache(_spelling), cache(_decoded)

    def read(self, noted: pl.DataFrame) -> tuple[list[MentionCluster], pl.Series]:
        """The referents by article and turn, and the index among them of each mention's."""
        row = pl.int_range(pl.len())
        noted = noted.with_columns(pl.col("referent", "short_for") + row, row=row)
        firsts = noted.drop_nulls("turn").sort("article_id", "turn")
        columns = firsts.select("article_id", "block", "fullest", "evidence")
        spelling, decoded = self._spelling, self._decoded
        drafts = [
            MentionCluster(intern(article), intern(key), *spelling(name), *decoded(evidence))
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
