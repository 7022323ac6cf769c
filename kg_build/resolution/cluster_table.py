"""The clusters of all articles as one table, on whose columns the simple rules run.

Python objects are made only for the rows that a rule must look at one by one.
"""

from collections.abc import Callable
from typing import Any

import polars as pl

from kg_build.mentions.gazetteers import country_of
from kg_build.resolution.clusters import MentionCluster, evidence_of, read_cluster
from kg_build.resolution.memory import bulk_allocation
from kg_build.resolution.names import core_words, has_legal_form, person_name

_Columns = dict[str, tuple[Any, Callable[[Any], object]]]

# The columns that follow from a cluster's name.
_OF_NAME: _Columns = {
    "words": (pl.Int32, lambda name: len(core_words(name))),
    "surname": (pl.String, lambda name: person_name(name).surname),
    "given": (pl.Boolean, lambda name: bool(person_name(name).given)),
    "legal_form": (pl.Boolean, has_legal_form),
}
# The columns that follow from its evidence. See `MentionCluster`.
_OF_EVIDENCE: _Columns = {
    "language": (pl.String, lambda c: c.language),
    "size": (pl.Int32, lambda c: c.size),
    "type": (pl.String, lambda c: c.type),
    "qid": (pl.String, lambda c: c.qid),
    "gender": (pl.String, lambda c: c.gender),
    "definite": (pl.Boolean, lambda c: c.definite),
    "team": (pl.Boolean, lambda c: c.team),
    "possessive": (pl.Boolean, lambda c: c.possessive),
    "has_age": (pl.Boolean, lambda c: bool(c.attributes.age)),
    "described": (pl.Boolean, lambda c: c.titled or c.shortened or any(c.attributes)),
    "place": (pl.Boolean, lambda c: bool(c.place)),
    "country": (pl.String, lambda c: c.place and c.place.country),
    "is_country": (pl.Boolean, lambda c: bool(c.place and c.place.country == c.place.name)),
    "state": (pl.Boolean, lambda c: bool(c.state)),
    "any_strong": (pl.Boolean, lambda c: bool(c.strong_types)),
    "strong_type": (pl.Boolean, lambda c: c.type in c.strong_types),
    "strong_person": (pl.Boolean, lambda c: "Person" in c.strong_types),
    "type_votes": (pl.Int64, lambda c: c.votes.get(c.type, 0)),
    "person_votes": (pl.Int64, lambda c: c.votes.get("Person", 0)),
    "collective_votes": (pl.Int64, lambda c: c.votes.get("Group", 0) + c.votes.get("Event", 0)),
    "all_votes": (pl.Int64, lambda c: sum(c.votes.values())),
}


def with_turns(mentions: pl.DataFrame) -> pl.DataFrame:
    """Mentions with CLUSTER_COLUMNS, each with the `turn` of its cluster in its article."""
    return mentions.with_columns(pl.col("turn").gather(pl.int_range(pl.len()) + pl.col("referent")))


@bulk_allocation()
def cluster_rows(mentions: pl.DataFrame, articles: pl.DataFrame) -> pl.DataFrame:
    """A row for each cluster of these mentions, sorted by article and `turn`.

    The mentions have CLUSTER_COLUMNS, and the articles `id` and `published_at`. In the result,
    `short_for` is an offset in rows. Clusters that a merge has emptied are kept, since it may
    point at one.
    """
    turn = pl.col("turn")
    long_turn = turn.gather(pl.int_range(pl.len()) + pl.col("short_for"))
    years = articles.select(article_id="id", year=pl.col("published_at").dt.year())
    clusters = (
        mentions.select(
            "article_id", turn, "evidence", key="block", name="fullest", short_for=long_turn - turn
        )
        .drop_nulls("turn")
        .join(years, on="article_id", how="left")
        .sort("article_id", "turn")
    )
    # Ages can be compared exactly only with the article's year.
    return _with_evidence_columns(_with_name_columns(clusters)).with_columns(
        year=pl.when("has_age").then("year")
    )


class ClusterTable:
    """Clusters while they are being grouped.

    `rows` are `cluster_rows` with their `row` number, their `group`, and in `long` the row of the
    cluster that they abbreviate.
    """

    def __init__(self, clusters: pl.DataFrame) -> None:
        long = (pl.col("row") + pl.col("short_for")).cast(pl.UInt32)
        rows = clusters.with_row_index("row").with_columns(long=long, group=pl.lit(""))
        self.rows = rows.rechunk()

    def live(
        self, *columns: str | pl.Expr, where: pl.Expr | bool = True, **named: str | pl.Expr
    ) -> pl.DataFrame:
        """Some columns of the clusters that have mentions, in order."""
        rows = self.rows.lazy().filter(pl.col("size") > 0, where)
        return rows.select(*columns, **named).collect()

    def unidentified(self, *columns: str, **named: str | pl.Expr) -> pl.DataFrame:
        """The same, of those that neither the gazetteer nor the publisher has identified."""
        return self.live(*columns, where=~pl.col("place") & pl.col("qid").is_null(), **named)

    def update(self, changes: pl.DataFrame) -> None:
        """Set the other columns of `changes` in the rows that its `row` names."""
        if changes.height:
            changes = changes.sort("row")
            self.rows = self.rows.with_columns(
                self.rows[new.name].clone().scatter(changes["row"], new)
                for new in changes.drop("row")
            )

    def rename(self, changes: pl.DataFrame) -> None:
        """Like `update`, for changes that include the `name`."""
        if changes.height:
            self.update(_with_name_columns(changes))

    def set_evidence(self, changes: pl.DataFrame) -> None:
        """Like `update`, for changes of the `evidence`."""
        if changes.height:
            names = self.rows["name"][changes["row"]]
            self.update(_with_evidence_columns(changes.with_columns(names)))

    def set_votes(
        self, rows: pl.Series, votes: dict[str, int], strong_types: tuple[str, ...]
    ) -> None:
        clusters, evidence = self.read(rows), []
        for row in rows:
            clusters[row].set_votes(votes, strong_types)
            evidence.append(evidence_of(clusters[row]))
        self.set_evidence(
            rows.to_frame("row").with_columns(pl.Series("evidence", evidence, pl.String))
        )

    def read(self, rows: pl.Series) -> dict[int, MentionCluster]:
        """These rows as objects, and those that they abbreviate. Changes to them are not stored."""
        rows = pl.concat([rows, self.rows["long"][rows].drop_nulls()]).unique().sort()
        found = self.rows.select("article_id", "key", "name", "evidence", "group", "year", "long")
        *fields, groups, years, longs = (column.to_list() for column in found[rows])
        clusters = dict(zip(rows.to_list(), map(read_cluster, *fields), strict=True))
        for cluster, group, year, long in zip(clusters.values(), groups, years, longs, strict=True):
            cluster.group, cluster.year, cluster.short_for = group, year, clusters.get(long)
        return clusters


def _with_name_columns(rows: pl.DataFrame) -> pl.DataFrame:
    return _with_columns(rows, "name", _OF_NAME, str)


def _with_evidence_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """`evidence_digest` stands for the evidence, which is slow to compare."""
    rows = _with_columns(rows, "evidence", _OF_EVIDENCE, lambda e: read_cluster("", "", "-", e))
    # England is neither a country nor a state.
    regions = rows.filter("place", pl.col("country").is_null())["name"].unique()
    countries = {name: country for name in regions if (country := country_of(name))}
    of_region = pl.col("name").replace_strict(countries, default=None, return_dtype=pl.String)
    return rows.with_columns(
        country=pl.coalesce("country", pl.when("place").then(of_region)),
        evidence_digest=pl.col("evidence").hash(),
    )


def _with_columns(
    rows: pl.DataFrame, source: str, columns: _Columns, read: Callable[[str], object]
) -> pl.DataFrame:
    distinct = rows.select(source).unique()
    values = list(map(read, distinct[source]))
    described = distinct.with_columns(
        pl.Series(name, list(map(function, values)), dtype)
        for name, (dtype, function) in columns.items()
    )
    return rows.join(described, on=source, how="left", maintain_order="left")
