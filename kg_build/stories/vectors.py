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
# A term is a number, whose first two bits are its kind.
TERMS_OF_A_KIND = 2**62


@dataclass(frozen=True)
class ArticleVectors:
    terms: sparse.csr_array
    """[articles, terms]. The dot product of two rows is their articles' similarity, up to 1."""
    entities: sparse.csr_array
    """[articles, terms]. Not zero for each entity that an article names."""


def word_weights(articles: pl.DataFrame) -> pl.DataFrame:
    """Each `article_id`, with the list of its words' `term` and that of their `weight`."""
    text = pl.concat_str("abstract", "body", separator=" ", ignore_nulls=True)
    opening = text.str.slice(0, OPENING_CHARACTERS)
    title = [pl.col("title")] * TITLE_COUNT
    counted = term_frequencies(
        articles, pl.concat_str(*title, opening, separator=" ", ignore_nulls=True)
    )
    lists = counted.select("row", *_cells(WORD, pl.col("term"), pl.col("weight"))).group_by("row")
    rows = articles.select(article_id="id").with_row_index("row")
    return rows.join(lists.agg(pl.all()), on="row", maintain_order="left").drop("row")


def term_weights(
    rows: pl.DataFrame, words: pl.DataFrame, mentions: pl.DataFrame, reports: pl.DataFrame
) -> pl.DataFrame:
    """`row`, `term` and `weight`, before IDF. `rows` has the `row` of each `article_id`."""
    weight = ENTITY_WEIGHT * pl.col("salience").sqrt() * (1 + pl.col("count").log())
    entities = _cells(ENTITY, pl.col("entity_id").hash(), weight)
    events = _cells(EVENT, pl.col("event_id").hash(), pl.lit(EVENT_WEIGHT))
    return pl.concat(
        [
            words.join(rows, on="article_id")
            .select("row", "term", "weight")
            .explode("term", "weight"),
            mentions.join(rows, on="article_id").select("row", *entities),
            reports.join(rows, on="article_id").select("row", *events).unique(),
        ]
    )


def _cells(kind: int, digest: pl.Expr, weight: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    term = digest // (2**64 // TERMS_OF_A_KIND) + pl.lit(kind * TERMS_OF_A_KIND, pl.UInt64)
    return term.alias("term"), weight.cast(pl.Float32).alias("weight")


def article_vectors(parts: Callable[[], Iterable[pl.DataFrame]], count: int) -> ArticleVectors:
    """The vectors of `count` articles.

    `parts` gives their `term_weights`, with all of an article's in one part. It is called twice, so
    that only one part is in memory at a time.
    """
    vocabulary = _document_frequencies(parts()).with_row_index("column")
    shape = count, len(vocabulary)
    frequency, kind = pl.col("frequency").cast(pl.Float32), pl.col("term") // TERMS_OF_A_KIND
    size = pl.when(kind == WORD).then(count + 1).otherwise(count + UNSEEN_ARTICLES)
    idf = (size.cast(pl.Float32) / frequency).log()
    idf *= pl.when(frequency > 1).then(1).otherwise(UNSHARED_WEIGHT)
    # Most events have one report. They would push the terms that can be shared out of a vector.
    vocabulary = vocabulary.filter((kind != EVENT) | (frequency > 1)).select(
        "term", "column", idf=idf, shared=frequency > 1, entity=kind == ENTITY
    )
    terms, entities = [], []
    for part in parts():
        cells = part.join(vocabulary, on="term").select(
            "row", "column", pl.col("weight") * pl.col("idf"), "shared", "entity"
        )
        terms.append(_normalised(cells).select("row", "column", "weight"))
        entities.append(cells.filter("entity").select("row", "column", "weight"))
    return ArticleVectors(_matrix(pl.concat(terms), shape), _matrix(pl.concat(entities), shape))


def heaviest_terms(vectors: sparse.csr_array, count: int) -> sparse.csr_array:
    """Only the `count` largest values of each row. Of equal values, the first are kept."""
    if np.diff(vectors.indptr).max(initial=0) <= count:
        vectors.sort_indices()
        return vectors
    rows = np.arange(vectors.shape[0], dtype=np.int32).repeat(np.diff(vectors.indptr))
    cells = pl.DataFrame({"row": rows, "column": vectors.indices, "weight": vectors.data})
    return _matrix(_heaviest(cells, count), vectors.shape)


def _heaviest(cells: pl.DataFrame, count: int) -> pl.DataFrame:
    """The `count` heaviest cells of each row, the heaviest first. No weight may be negative."""
    # The bits of such floats sort as the floats do, and one sort of integers is many times quicker
    # than a sort by three columns. It finds each row's lightest weight that can be kept.
    rows = cells["row"].to_numpy()
    lightness = ~cells["weight"].cast(pl.Float32).to_numpy().view(np.uint32)
    keys = rows.astype(np.uint64) << np.uint64(32) | lightness
    sizes = np.bincount(rows)
    lightest = np.sort(keys)[sizes.cumsum() - sizes + sizes.clip(max=count) - 1]
    kept = cells.with_columns(key=keys).filter(keys <= lightest[rows]).sort("key", "column")
    sizes = np.bincount(kept["row"].to_numpy())
    return kept.filter(np.arange(len(kept)) - (sizes.cumsum() - sizes).repeat(sizes) < count)


def _document_frequencies(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    total: list[pl.DataFrame] = []
    for part in parts:
        counted = part.group_by("term").len("frequency")
        total = [pl.concat([*total, counted]).group_by("term").sum()]
    return total[0].sort("term")


def _normalised(cells: pl.DataFrame) -> pl.DataFrame:
    """Each row's heaviest terms, at a length of nearly 1, without those that no other row has."""
    kept = _heaviest(cells, KEPT_TERMS)
    rows, weights = kept["row"].to_numpy(), kept["weight"].to_numpy()
    # A short text gets a shorter vector: a few shared words are weaker evidence than many.
    squared = np.bincount(rows, weights**2) * (
        1 + HALF_WEIGHT_TERMS / np.bincount(rows).clip(min=1)
    )
    normalised = (weights / np.sqrt(squared)[rows]).astype(np.float32)
    return kept.with_columns(weight=normalised).filter("shared")


def _matrix(cells: pl.DataFrame, shape: tuple[int, int]) -> sparse.csr_array:
    rows, columns = (cells[name].cast(pl.Int32).to_numpy() for name in ("row", "column"))
    return sparse.csr_array((cells["weight"].to_numpy(), (rows, columns)), shape, dtype=np.float32)
