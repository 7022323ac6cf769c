"""Articles as sparse TF-IDF vectors of their words, their entities and their events."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from newsdata.tfidf import HALF_WEIGHT_TERMS, term_frequencies

# Only the opening of an article is used: it says what happened, and the rest is background.
OPENING_CHARACTERS = 2_000
TITLE_COUNT = 2
# The weights, before IDF, of an article's main entity and of an event. One use of a word has 1.
ENTITY_WEIGHT, EVENT_WEIGHT = 1.0, 3.0
# An article keeps only its heaviest terms. They are the rare names and words that its follow-ups
# repeat, while the others are what all articles on a topic have in common.
KEPT_TERMS = 32
# The terms of a single article have the highest IDF, and would otherwise outweigh all shared ones.
UNSHARED_WEIGHT = 0.5
# The IDF of an entity or an event counts this many more articles that lack it. In a small archive
# about one affair, nearly all articles name its parties, who would otherwise have no weight.
UNSEEN_ARTICLES = 1_000

WORD, ENTITY, EVENT = range(3)
TERM = "kind", "term"


@dataclass(frozen=True)
class ArticleVectors:
    terms: sparse.csr_array
    """[articles, terms]. The dot product of two rows is their articles' similarity, up to 1."""
    entities: sparse.csr_array
    """[articles, terms]. Not zero for each entity that an article names."""


def term_weights(
    articles: pl.DataFrame, mentions: pl.DataFrame, reports: pl.DataFrame
) -> pl.DataFrame:
    """`row`, TERM and `weight`, before IDF. `articles` have their text and their vector's `row`."""
    text = pl.concat_str("abstract", "body", separator=" ", ignore_nulls=True)
    opening = text.str.slice(0, OPENING_CHARACTERS)
    title = [pl.col("title")] * TITLE_COUNT
    counted = term_frequencies(
        articles, pl.concat_str(*title, opening, separator=" ", ignore_nulls=True)
    )
    rows = articles.select("row", article_id="id")
    words = counted.with_columns(row=rows["row"].gather(counted["row"]))
    entities = mentions.join(rows, on="article_id").select(
        "row",
        term=pl.col("entity_id").hash(),
        weight=ENTITY_WEIGHT * pl.col("salience").sqrt() * (1 + pl.col("count").log()),
    )
    events = (
        reports.join(rows, on="article_id")
        .select("row", term=pl.col("event_id").hash(), weight=EVENT_WEIGHT)
        .unique()
    )
    return pl.concat(
        cells.select("row", "term", pl.col("weight").cast(pl.Float32), kind=pl.lit(kind, pl.UInt8))
        for kind, cells in ((WORD, words), (ENTITY, entities), (EVENT, events))
    )


def article_vectors(parts: Callable[[], Iterable[pl.DataFrame]], count: int) -> ArticleVectors:
    """The vectors of `count` articles.

    `parts` gives their `term_weights`, with all of an article's in one part. It is called twice, so
    that only one part is in memory at a time.
    """
    vocabulary = _document_frequencies(parts()).with_row_index("column")
    shape = count, len(vocabulary)
    frequency = pl.col("frequency").cast(pl.Float32)
    size = pl.when(kind=WORD).then(count + 1).otherwise(count + UNSEEN_ARTICLES).cast(pl.Float32)
    idf = (size / frequency).log() * pl.when(frequency > 1).then(1).otherwise(UNSHARED_WEIGHT)
    # Most events have one report. They would push the terms that can be shared out of a vector.
    vocabulary = vocabulary.filter((pl.col("kind") != EVENT) | (pl.col("frequency") > 1))
    terms, entities = [], []
    for part in parts():
        cells = part.join(vocabulary, on=TERM).with_columns(pl.col("weight") * idf)
        terms.append(_normalised(cells).select("row", "column", "weight"))
        entities.append(cells.filter(kind=ENTITY).select("row", "column", "weight"))
    return ArticleVectors(_matrix(pl.concat(terms), shape), _matrix(pl.concat(entities), shape))


def heaviest_terms(vectors: sparse.csr_array, count: int) -> sparse.csr_array:
    """Only the `count` largest values of each row. Of equal values, the first are kept."""
    vectors.sort_indices()
    rows = np.arange(vectors.shape[0], dtype=np.int32).repeat(np.diff(vectors.indptr))
    cells = pl.DataFrame({"row": rows, "column": vectors.indices, "weight": vectors.data})
    rank = pl.col("weight").rank("ordinal", descending=True).over("row")
    return _matrix(cells.filter(rank <= count), vectors.shape)


def _document_frequencies(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    total: list[pl.DataFrame] = []
    for part in parts:
        counted = part.group_by(TERM).len("frequency")
        total = [pl.concat([*total, counted]).group_by(TERM).sum()]
    return total[0].sort(TERM)


def _normalised(cells: pl.DataFrame) -> pl.DataFrame:
    """Each row's heaviest terms, at a length of nearly 1, without those that no other row has."""
    weight = pl.col("weight")
    kept = cells.sort("row", "weight", "column", descending=[False, True, False]).filter(
        pl.int_range(pl.len()).over("row") < KEPT_TERMS
    )
    # A short text gets a shorter vector: a few shared words are weaker evidence than many.
    squared_length = weight.pow(2).sum() * (1 + HALF_WEIGHT_TERMS / pl.len())
    return kept.with_columns(weight / squared_length.sqrt().over("row")).filter(
        pl.col("frequency") > 1
    )


def _matrix(cells: pl.DataFrame, shape: tuple[int, int]) -> sparse.csr_array:
    rows, columns = (cells[name].cast(pl.Int32).to_numpy() for name in ("row", "column"))
    return sparse.csr_array((cells["weight"].to_numpy(), (rows, columns)), shape, dtype=np.float32)
