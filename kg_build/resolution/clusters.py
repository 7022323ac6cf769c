"""A cluster: the mentions in one article that name one thing. Also its form as table columns.

`within_document` makes clusters and writes them as CLUSTER_COLUMNS, which the parse cache keeps.
`cluster_table` reads them back.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, fields
from operator import attrgetter
from sys import intern
from typing import Any, NamedTuple

import polars as pl

from kg_build.mentions import english
from kg_build.mentions.gazetteers import Place
from kg_build.resolution.memory import name_cache
from kg_build.resolution.names import (
    PersonName,
    blocking_key,
    core_words,
    person_name,
    title_gender,
)
from kg_build.resolution.occupations import BUSINESS, SPORT, field_of
from kg_build.resolution.type_votes import STRONG, Mention, vote

# The share of a group's annotations that must agree before its other clusters take their id.
QID_AGREEMENT = 2 / 3

# One row for each mention. `referent` is the row offset to the first mention of its cluster, and
# only that first row has the other columns:
# - `short_for`: the offset to the cluster that this one abbreviates;
# - `turn`: the cluster's position in its article;
# - `block`, `fullest`: its key and its name;
# - `evidence`: its other fields, as JSON.
# `own_vote` and `own_weight` are each mention's vote for a type, apart from its cluster's.
# Offsets are relative, so an article's rows may move if they stay together and in order.
CLUSTER_COLUMNS = pl.Schema(
    {
        "referent": pl.Int32(),
        "short_for": pl.Int32(),
        "turn": pl.Int32(),
        "block": pl.String(),
        "fullest": pl.String(),
        "evidence": pl.String(),
        "own_vote": pl.String(),
        "own_weight": pl.Int64(),
    }
)


class Attributes(NamedTuple):
    """What an article says about a thing. See `kg_build.mentions.attributes`."""

    fields: tuple[str, ...] = ()
    """A person's fields of work. See `occupations`."""
    affiliations: tuple[str, ...] = ()
    """Blocking keys, as is `home`."""
    region: str | None = None
    home: str | None = None
    age: int | None = None

    @classmethod
    def of(cls, mention: Mention) -> "Attributes":
        role = mention.role or (mention.title if mention.type == "Person" else None)
        field = role and field_of(role)
        # A team's captain or chief executive works in sport.
        if role and mention.plays and field in (None, BUSINESS):
            field = SPORT
        return cls(
            (field,) if field else (),
            (blocking_key(mention.affiliation),) if mention.affiliation else (),
            mention.region,
            mention.home and blocking_key(mention.home),
            mention.age,
        )

    def union(self, other: "Attributes") -> "Attributes":
        """Where only one value is kept, it is this one's."""
        if not any(other):
            return self
        return Attributes(
            tuple(sorted({*self.fields, *other.fields})),
            tuple(sorted({*self.affiliations, *other.affiliations})),
            self.region or other.region,
            self.home or other.home,
            self.age or other.age,
        )


@dataclass(slots=True, eq=False)
class MentionCluster:
    """The mentions in one article that name one thing.

    Clusters share their equal values. Never change a value such as `votes` in place: assign a new
    one.
    """

    article: str
    key: str
    """The blocking key, which clusters with the same name share. See `blocking_key`."""
    name: str
    """The fullest spelling."""
    words: tuple[str, ...]
    person: PersonName
    language: str
    size: int
    """The number of mentions. It is 0 once the cluster is merged into another."""
    votes: dict[str, int]
    """The weight of the evidence for each type."""
    type: str
    strong_types: tuple[str, ...] = ()
    """The types with strong evidence. See `type_votes`."""
    qid: str | None = None
    label: str | None = None
    gender: str | None = None
    definite: bool = False
    team: bool = False
    titled: bool = False
    """Whether a title such as `Mr` or `President` comes before it."""
    in_body: bool = False
    """Whether the body names it. Unlike a headline, a body has room for the full name."""
    shortened: bool = False
    """Whether the article also calls this person by one name alone."""
    possessive: bool = False
    """Whether `'s` follows every mention, so that it may be part of the name."""
    sense: str | None = None
    """Its fine-grained type, such as `police`. See `kg_build.mentions.senses`."""
    attributes: Attributes = Attributes()  # noqa: RUF009
    place: Place | None = None
    """The gazetteer's entry, if this is a country or a state."""
    state: Place | None = None
    """The state that follows it, as in `Portland, Maine`."""
    short_for: "MentionCluster | None" = None
    """The longer name in this article that it seems to abbreviate."""
    year: int | None = None
    """When its article was published. It is set only where the cluster has an age."""
    group: str = ""
    """Set by `cross_document`. Clusters with the same group are one entity."""

    def rename(self, name: str) -> None:
        self.name, self.words, self.person = name, core_words(name), person_name(name)

    def set_votes(self, votes: dict[str, int], strong_types: tuple[str, ...]) -> None:
        """Replace the votes and the strong types, and update `type` to match."""
        self.votes, self.strong_types = votes, strong_types
        if len(votes) == 1:
            (self.type,) = votes
        else:
            self.type = max(sorted(votes), key=votes.__getitem__)

    def may_join(self, other: "MentionCluster") -> bool:
        """False if the two have different Wikidata ids from the publisher, or different genders."""
        return all(
            None in pair or pair[0] == pair[1]
            for pair in ((self.qid, other.qid), (self.gender, other.gender))
        )


_FIELDS = [field.name for field in fields(MentionCluster)]
# The fields from `strong_types` to `state`, in the class's order.
_EVIDENCE = attrgetter(*_FIELDS[_FIELDS.index("strong_types") : _FIELDS.index("short_for")])


class ClusterBuilder(MentionCluster):
    """A cluster that still takes in mentions. `rows` are their rows in the mentions table."""

    __slots__ = "first_row", "position", "rows"

    def __init__(self, first: Mention, position: int, name: str, key: str) -> None:
        """`position` is the index of the first mention in the article, with the headline last."""
        words, person = core_words(name), person_name(name)
        super().__init__(first.article_id, key, name, words, person, first.language, 0, {}, "")
        self.first_row, self.position = first.row, position
        self.rows: list[int] = []

    def add(self, mention: Mention, kind: str, weight: int) -> None:
        """Add a mention, with its vote for a type."""
        self.rows.append(mention.row)
        self.possessive = mention.possessive and (self.possessive or not self.size)
        self.sense = self.sense or mention.sense
        self.size += 1
        self.add_vote(kind, weight)
        if mention.title:
            self.gender = self.gender or title_gender(mention.title)
            self.titled |= mention.title in english.OFFICES
        self.attributes = self.attributes.union(Attributes.of(mention))
        self.label = self.label or mention.label
        self.definite |= mention.definite
        self.in_body |= mention.field == "body"

    def add_vote(self, kind: str, weight: int) -> None:
        strong_types = self.strong_types
        if weight >= STRONG and kind not in strong_types:
            strong_types += (kind,)
        self.set_votes(self.votes | {kind: self.votes.get(kind, 0) + weight}, strong_types)

    def merge_from(self, other: "ClusterBuilder") -> None:
        """Take over the other cluster's mentions and evidence, and leave it empty."""
        self.rows, self.size = self.rows + other.rows, self.size + other.size
        other.rows, other.size = [], 0
        votes = Counter(self.votes) + Counter(other.votes)
        self.set_votes(dict(votes), tuple(sorted({*self.strong_types, *other.strong_types})))
        self.position = min(self.position, other.position)
        self.gender = self.gender or other.gender
        self.in_body |= other.in_body
        self.titled |= other.titled
        self.attributes = self.attributes.union(other.attributes)
        self.possessive &= other.possessive
        if other.qid:
            self.qid, self.label = other.qid, other.label


def clusters_by_key(clusters: Iterable[MentionCluster]) -> dict[str, list[MentionCluster]]:
    by_key = defaultdict(list)
    for cluster in clusters:
        by_key[cluster.key].append(cluster)
    return by_key


def agreed_qids(annotated: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each group, the Wikidata id on which most of the publisher's annotations agree.

    It is given the group and the id of each annotated cluster.
    """
    counts, totals = Counter(annotated), Counter[str]()
    for (group, _), count in counts.items():
        totals[group] += count
    return {group: qid for (group, qid), n in counts.items() if n >= QID_AGREEMENT * totals[group]}


def cluster_columns(
    articles: Iterable[tuple[list[Mention], list[ClusterBuilder]]], height: int
) -> pl.DataFrame:
    """CLUSTER_COLUMNS for `height` mentions, from each article's mentions and clusters."""
    columns: list[list[Any]] = [[None] * height for _ in CLUSTER_COLUMNS]
    offsets, short_for, turns, keys, names, evidence, votes, weights = columns
    for mentions, clusters in articles:
        for mention in mentions:
            votes[mention.row], weights[mention.row] = vote(mention)
        for turn, cluster in enumerate(clusters):
            first = cluster.first_row
            for row in cluster.rows:
                offsets[row] = first - row
            if isinstance(cluster.short_for, ClusterBuilder):
                short_for[first] = cluster.short_for.first_row - first
            turns[first], keys[first], names[first] = turn, cluster.key, cluster.name
            evidence[first] = evidence_of(cluster)
    return pl.DataFrame(columns, schema=CLUSTER_COLUMNS, orient="col")


def evidence_of(cluster: MentionCluster) -> str:
    """The column `evidence` of CLUSTER_COLUMNS."""
    votes = tuple(cluster.votes.items())
    return _encoded(cluster.language, cluster.size, votes, cluster.type, _EVIDENCE(cluster))


def read_cluster(article: str, key: str, name: str, evidence: str) -> MentionCluster:
    """A cluster from its CLUSTER_COLUMNS. Clusters share their equal values."""
    return MentionCluster(
        article, key, name, core_words(name), person_name(name), *_decoded(evidence)
    )


@name_cache
def _encoded(*evidence: object) -> str:
    return json.dumps(evidence, default=lambda place: (place.name, place.country))


@name_cache
def _decoded(evidence: str) -> tuple[Any, ...]:
    language, size, votes, kind, (strong_types, *flags, known, place, state) = json.loads(evidence)
    attributes = Attributes(tuple(known[0]), tuple(known[1]), *known[2:])
    places = (each and Place(*each) for each in (place, state))
    typed = dict(votes), intern(kind), tuple(strong_types)
    return intern(language), size, *typed, *flags, attributes, *places
