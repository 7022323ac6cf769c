"""Running a rule of entity resolution on the units of clusters that have changed.

A *unit* is all the clusters that a rule must see together, such as those with one surname. Its
digest covers these clusters and the names in their articles. The last build's answer is used if the
digest is the same, and if the frequencies of names are still within the ranges that it relied on.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse import csgraph

from kg_build.memo import Memo, digest_of
from kg_build.resolution.cluster_table import ClusterTable
from kg_build.resolution.clusters import MentionCluster
from kg_build.resolution.context import ContextIndex

# About this many clusters are Python objects at a time.
BATCH_CLUSTERS = 200_000
ASSUMED = {"digest": pl.UInt64, "key": pl.String, "least": pl.Float64, "most": pl.Float64}


class Unit(NamedTuple):
    """Both lists are sorted by article."""

    own: list[MentionCluster]
    """The clusters that the rule decides about."""
    others: list[MentionCluster]
    """Those that it only looks at. It must not change them."""
    context: ContextIndex


Rule = Callable[[Unit], Iterable[tuple[Any, ...]]]
"""Gives some of the unit's own clusters, each followed by its new values."""


class UnitResolver:
    def __init__(self, table: ClusterTable, memo: Memo) -> None:
        """The clusters' keys must be final."""
        self._table, self.memo = table, memo
        columns = "article_id", "key", "size", "team", "place", "country", "is_country"
        self.context = ContextIndex(table.live(*columns))
        articles = table.rows.select("article_id", "turn").join(
            self.context.articles, on="article_id", how="left", maintain_order="left"
        )
        self._fixed = articles.select("context", cluster=digest_of("article_id", "turn"))

    def decide(
        self, step: str, members: pl.DataFrame, rule: Rule, columns: Sequence[str] = ("group",)
    ) -> pl.DataFrame:
        """The `row` and the `columns` of each cluster that the rule gives.

        `members` has the `row` of each cluster in each `unit`. If it has `own`, a cluster can be
        among the others of any number of units.
        """
        if members.is_empty():
            return pl.DataFrame(schema={"row": pl.UInt32} | dict.fromkeys(columns, pl.String))
        members = self._with_digests(members)
        units = members.select("digest").unique()
        schema = {"digest": pl.UInt64, "cluster": pl.UInt64} | dict.fromkeys(columns, pl.String)
        empty = {
            f"{step}_units": units.clear(),
            f"{step}_answers": pl.DataFrame(schema=schema),
            f"{step}_assumed": pl.DataFrame(schema=ASSUMED),
        }
        done, answers, assumed = (table.collect() for table in self.memo.scan_together(empty))
        counted = assumed.join(self.context.counts, on="key")
        outdated = counted.filter(~pl.col("count").is_between("least", "most"))
        done = done.join(units, "digest", "semi").join(outdated, "digest", "anti")

        answers_of = [answers.join(done, on="digest", how="semi")]
        assumed_by = [assumed.join(done, on="digest", how="semi")]
        for batch in _batches(members.join(done, on="digest", how="anti")):
            found, relied_on = self._run(batch, rule)
            answers_of.append(pl.DataFrame(found, schema, orient="row"))
            assumed_by.append(relied_on)
        answers = pl.concat(answers_of)
        for name, table in zip(empty, (units, answers, pl.concat(assumed_by)), strict=True):
            self.memo.keep(name, table)
        return members.join(answers, on=["digest", "cluster"]).select("row", *columns)

    def _with_digests(self, members: pl.DataFrame) -> pl.DataFrame:
        """`row`, `own`, the `digest` of the unit, and `cluster`, an id that outlasts the build."""
        rows = self._table.rows.select("key", "name", "evidence_digest", "year", "group", "long")
        own = rows[members["row"]].hstack(self._fixed[members["row"]])
        own = own.with_columns(
            rows.select(long_key="key", long_name="name")[own["long"]],
            own=members.get_column("own", default=True),
        )
        digests = own.select("own", "cluster", digest=digest_of(pl.exclude("long")))
        return digests.hstack(members.select("row", "unit")).select(
            "row", "own", "cluster", pl.col("digest").sum().over("unit")
        )

    def _run(self, batch: pl.DataFrame, rule: Rule) -> tuple[list[tuple[Any, ...]], pl.DataFrame]:
        """The answers for some units, and what each ASSUMED."""
        clusters, context = self._table.read(batch["row"]), self.context
        rows = batch["row"].to_list()
        members = [clusters[row] for row in rows]
        ids = dict(zip(members, batch["cluster"].to_list(), strict=True))
        units = batch.group_by("digest", maintain_order=True).agg(pl.col("own").sum(), pl.len())
        answers: list[tuple[Any, ...]] = []
        assumed: list[tuple[Any, ...]] = []
        start = 0
        for digest, own, size in units.iter_rows():
            context.assumed.clear()
            unit = Unit(members[start : start + own], members[start + own : start + size], context)
            answers += [(digest, ids[cluster], *values) for cluster, *values in rule(unit)]
            assumed += [(digest, *one) for one in context.assumed]
            start += size
        context.forget_names()
        ranges = pl.DataFrame(assumed, ASSUMED, orient="row").group_by("digest", "key")
        return answers, ranges.agg(pl.col("least").max(), pl.col("most").min())


def _batches(members: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Whole units. In each, its own clusters come first."""
    ordered = members.sort("digest", "own", "row", descending=[False, True, False])
    first = pl.int_range(pl.len()).alias("first")
    batch = pl.col("first").min().over("digest") // BATCH_CLUSTERS
    yield from ordered.with_columns(first).with_columns(batch=batch).partition_by("batch")


def connected_components(one: pl.Series, other: pl.Series) -> pl.Series:
    """For each edge between two values, the number of its connected component."""
    nodes, ends = np.unique(pl.concat([one, other]).hash().to_numpy(), return_inverse=True)
    sources, targets = ends.reshape(2, -1)
    graph = sparse.coo_array((np.ones(len(one), bool), (sources, targets)), (len(nodes),) * 2)
    return pl.Series(csgraph.connected_components(graph, directed=False)[1][sources])
