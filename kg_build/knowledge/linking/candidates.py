"""Candidate generation: the subjects whose names match the names of a group of mentions.

Entity resolution has already grouped the mentions of one entity, and a group is linked as a whole.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import polars as pl

from kg_build.knowledge.entity_types import is_entity
from kg_build.knowledge.index import KnowledgeBaseIndex, Subject, lookup_key
from kg_build.mentions.gazetteers import Place, known_place
from kg_build.resolution.names import is_acronym, name_key
from newsdata.tables import TEXT_FIELDS

# A group's context is the text on each side of a sample of its mentions. The limits keep the cost
# linear in the number of groups.
CONTEXT_MENTIONS = 30
CONTEXT_CHARACTERS = 80

# A shortened name that matches more labels than this is too ambiguous to use.
MAX_PARTIAL_MATCHES = 25
# The most words at the start or the end of a stored name that can match a name in the news.
MAX_PART_WORDS = 5
# British papers use British spelling even in the names of American and international bodies.
AMERICAN_SPELLINGS = {
    "isation": "ization",
    "centre": "center",
    "defence": "defense",
    "labour": "labor",
}

# The most words in the name of a country or a state.
MAX_PLACE_WORDS = 4

CAPITALISED_PHRASE = re.compile(r"[A-Z][\w.'’]*(?: [A-Z][\w.'’]*)*")


class Passage(NamedTuple):
    """A mention, with the text on either side of it."""

    article: str
    sentence: int
    name: str
    before: str
    after: str


@dataclass(frozen=True, eq=False)
class MentionGroup:
    """The mentions that entity resolution took for one entity."""

    id: str
    name: str
    type: str
    keys: dict[str, str]
    """The `lookup_key` of each of its names."""
    types: Counter[str]
    """How often each type was given to its mentions."""
    is_team: bool
    """Whether the name of a town or a country here means its sports team."""
    articles: list[str]
    passages: list[Passage]
    """An evenly spaced sample of its mentions."""
    qid: str | None
    """The Wikidata id that the publisher annotated its mentions with."""

    @property
    def key(self) -> str:
        return self.keys[self.name]


class MatchKind(Enum):
    """Which part of a name in a base the name in the news matches."""

    WHOLE = auto()
    START = auto()
    """`Federal Reserve` for `Federal Reserve System`."""
    END = auto()
    """`Lincoln` for `Abraham Lincoln`."""
    INITIALS = auto()


class LinkCandidate(NamedTuple):
    """A subject that a group may refer to, and the pair of names that matched."""

    subject: Subject
    kind: MatchKind
    name: str
    """The name in the news."""
    base_name: str
    """The name in the base."""
    role: str
    """Whether the name in the base is a label, an alias or a demonym."""


def read_groups(grouped: pl.DataFrame, articles: pl.DataFrame) -> list[MentionGroup]:
    """Gather the rows of mentions into groups. The order of the rows does not affect the result."""
    rows = grouped.group_by("group").agg(
        pl.col("group_name", "group_type").min(),
        pl.col("name", "article_id").unique().sort(),
        pl.col("type").value_counts(),
        pl.col("qid").drop_nulls().mode().min(),
        team=pl.col("fine_type").eq_missing("team").mean() >= 0.5,
    )
    rows = rows.join(_passages(grouped, articles), on="group").sort("group")
    return [
        MentionGroup(
            id=row["group"],
            name=row["group_name"],
            type=row["group_type"],
            keys={name: lookup_key(name) for name in (row["group_name"], *row["name"])},
            types=Counter({vote["type"]: vote["count"] for vote in row["type"]}),
            is_team=row["group_type"] == "Organization" and row["team"],
            articles=row["article_id"],
            passages=[Passage(**passage) for passage in row["passages"]],
            qid=row["qid"],
        )
        for row in rows.iter_rows(named=True)
    ]


def generate_candidates(
    groups: list[MentionGroup], knowledge: KnowledgeBaseIndex
) -> dict[MentionGroup, list[LinkCandidate]]:
    """Each group's candidates. A subject appears once for each pair of names that match."""
    wanted = {group: list(_lookups(group)) for group in groups}
    keys: dict[MatchKind, set[str]] = {kind: set() for kind in MatchKind}
    for lookups in wanted.values():
        for kind, key, _ in lookups:
            keys[kind].add(key)
    found = {
        kind: knowledge.find_names(
            keys[kind], variants, None if kind is MatchKind.WHOLE else MAX_PARTIAL_MATCHES
        )
        for kind, variants in _key_variants().items()
    }
    subjects = knowledge.subjects({node for rows in found.values() for node in rows["subject"]})
    entities = set(filter(is_entity, set(subjects.values())))
    by_key = defaultdict(list)
    for kind, rows in found.items():
        for key, node, role, base_name in rows.iter_rows():
            if subjects[node] in entities:
                by_key[kind, key].append((subjects[node], base_name, role))
    candidates = {
        group: [
            LinkCandidate(subject, kind, name, base_name, role)
            for kind, key, name in lookups
            for subject, base_name, role in by_key.get((kind, key), ())
        ]
        for group, lookups in wanted.items()
    }
    return {group: found for group, found in candidates.items() if found}


def places_in(text: str) -> Iterator[Place]:
    """The countries, states and demonyms in a description or a name."""
    for phrase in CAPITALISED_PHRASE.findall(text):
        words = phrase.split()
        while words:
            place, length = leading_place(words)
            if place:
                yield place
            del words[: max(length, 1)]


def without_country(name: str) -> tuple[str, str | None]:
    """`U.S. Coast Guard` gives `Coast Guard` and the country."""
    words = name.split()
    place, length = leading_place(words)
    if place and place.country == place.name and len(words) - length > 1:
        return " ".join(words[length:]), place.country
    return name, None


def leading_place(words: list[str]) -> tuple[Place | None, int]:
    """The known place that the words start with, if any, and its number of words."""
    for length in range(min(MAX_PLACE_WORDS, len(words)), 0, -1):
        if place := known_place(" ".join(words[:length])):
            return place, length
    return None, 0


def _passages(grouped: pl.DataFrame, articles: pl.DataFrame) -> pl.DataFrame:
    """The sampled mentions of each group, with the text around them."""
    step = (pl.len() + CONTEXT_MENTIONS - 1) // CONTEXT_MENTIONS
    sample = grouped.sort("article_id", "field", "start").filter(
        (pl.int_range(pl.len()) % step == 0).over("group")
    )
    texts = articles.unpivot(TEXT_FIELDS, index="id", variable_name="field", value_name="whole")
    texts = texts.rename({"id": "article_id"})
    whole = pl.col("whole").fill_null("")
    context_start = (pl.col("start") - CONTEXT_CHARACTERS).clip(0)
    sample = sample.join(texts, ["article_id", "field"], "left", maintain_order="left")
    sample = sample.with_columns(
        before=whole.str.slice(context_start, pl.col("start") - context_start),
        after=whole.str.slice("end", CONTEXT_CHARACTERS),
    )
    passage = pl.struct("sentence", "name", "before", "after", article="article_id")
    return sample.group_by("group").agg(passages=passage)


def _lookups(group: MentionGroup) -> Iterator[tuple[MatchKind, str, str]]:
    """What to look up for a group: the kind of match, the key, and the name that gave the key."""
    for name, key in group.keys.items():
        for spelling in {key, _american(key) if " " in key else key}:
            yield MatchKind.WHOLE, spelling.replace(" ", ""), name
        stem, _, last = key.rpartition(" ")
        if stem and last in ("group", "holding", "holdings"):
            yield MatchKind.WHOLE, stem.replace(" ", ""), name
    if known_place(group.name):
        return
    name, _ = without_country(group.name)
    if name != group.name:
        yield MatchKind.WHOLE, name_key(name).replace(" ", ""), name
    if is_acronym(name):
        yield MatchKind.INITIALS, name_key(name), name
    else:
        yield MatchKind.START, name_key(name), name
        yield MatchKind.END, name_key(name), name


def _american(key: str) -> str:
    for british, american in AMERICAN_SPELLINGS.items():
        key = key.replace(british, american)
    return key


def _key_variants() -> dict[MatchKind, list[pl.Expr]]:
    """For each kind of match, the expressions that derive what to match from a stored key."""
    key, extra_words = pl.col("key"), range(MAX_PART_WORDS)
    main_words = key.str.replace_all(r"\b(?:of|the|and|for|on|in|de) ", "")
    return {
        # Spaces are ignored, so that `Air Lines` matches `Airlines`.
        MatchKind.WHOLE: [key.str.replace_all(" ", "", literal=True)],
        MatchKind.START: [key.str.extract(rf"^(\S+(?: \S+){{{count}}}) ") for count in extra_words],
        MatchKind.END: [key.str.extract(rf" (\S+(?: \S+){{{count}}})$") for count in extra_words],
        MatchKind.INITIALS: [
            main_words.str.extract(r"^(\S+(?: \S+){2,})").str.replace_all(r"(\S)\S* ?", "$1")
        ],
    }
