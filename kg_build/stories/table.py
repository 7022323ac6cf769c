"""The table of stories, and each article's story."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy import sparse

from kg_build.partitioned_table import PartitionedTable
from kg_build.stories.clustering import Linkage, cluster, publication_days
from kg_build.stories.vectors import article_vectors, term_weights
from newsdata import graph_schema

# An affair can rest for weeks, as a trial does before its verdict. A yearly event is a new story.
ONE_STORY = Linkage(min_similarity=0.185, halved_after_days=90, running=True, margin=0.09)
# An article represents its story if its similarity to the others is this share of the highest.
REPRESENTATIVE = 0.85


def find_stories(
    nodes: pl.DataFrame,
    parts: Iterable[tuple[pl.Series, pl.DataFrame, pl.DataFrame]],
    reports: pl.DataFrame,
    weights: PartitionedTable,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The article nodes with their `story`, and the stories.

    Each part has the ids of some articles, their `word_weights` and their MENTIONS edges.
    `weights` is an empty table to work in.
    """
    # Not by `dated_at`: the time at which an article was ingested must not decide its story.
    articles = nodes.sort("published_at", "id").with_row_index("row")
    for number, (ids, words, mentions) in enumerate(parts):
        rows = articles.filter(pl.col("id").is_in(ids.implode())).select("row", article_id="id")
        weights.add(number, term_weights(rows, words, mentions, reports))
    vectors = article_vectors(weights.each, len(articles))
    labels = cluster(vectors, publication_days(articles), ONE_STORY)
    members = (
        articles.with_columns(label=labels, typical=_similarity_to_cluster(vectors.terms, labels))
        .with_columns(story=earliest_id("label"))
        .drop_nulls("story")
    )
    return nodes.update(members.select("id", "story"), on="id"), _stories(members)


def earliest_id(group: str) -> pl.Expr:
    """The id of the earliest article with the same `group`, or null for an article that is alone.

    It names the group, and stays the same while later articles join.
    """
    earliest = pl.col("id").sort_by("dated_at", "id").first().over(group)
    return pl.when(pl.len().over(group) > 1).then(earliest)


def _stories(members: pl.DataFrame) -> pl.DataFrame:
    """A story's title is the latest of its representative headlines.

    So an acquittal, for example, can replace the headline of the charge.
    """
    typical = pl.col("typical")
    representative = typical >= REPRESENTATIVE * typical.max().over("story")
    best_first = members.with_columns(representative=representative).sort(
        "representative", "published_at", "typical", "id", descending=True, nulls_last=True
    )
    stories = best_first.group_by("story").agg(
        pl.col("title").drop_nulls().first(),
        first_seen=pl.col("published_at").min(),
        last_seen=pl.col("published_at").max(),
    )
    return stories.rename({"story": "id"}).match_to_schema(graph_schema.STORIES).sort("id")


def _similarity_to_cluster(vectors: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """The sum of each article's similarities to the other articles of its cluster."""
    _, own = np.unique(labels, return_inverse=True)
    rows = np.arange(len(labels))
    members = sparse.csr_array((np.ones(len(rows), np.float32), (own, rows)), (len(rows),) * 2)
    sums = members @ vectors
    sums.sort_indices()
    cells = vectors.tocoo()
    others = sums[own[cells.row], cells.col] - cells.data if cells.nnz else 0
    return np.bincount(cells.row, cells.data * others, len(labels)).round(4)
