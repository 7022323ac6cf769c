"""Tokenising articles, and what comes straight from the tokens: entity alignment and TF-IDF."""

import numpy as np
import polars as pl
from scipy import sparse

from newsdata.tables import or_opening, words_of
from newsdata.tfidf import apply_idf
from recommend.dataset import Corpus
from recommend.matrices import normalize_rows
from recommend.ragged import Ragged, spans

FIELDS = ("category", "title", "abstract")

# How many of an article's first words count in its TF-IDF vector.
TFIDF_WORDS = 60


def article_words(corpus: Corpus, articles: np.ndarray, limit: int) -> pl.Series:
    """Each article's category and first words, up to `limit`. With neither, it has one word: ""."""
    return article_fields(corpus, articles, limit)[0]


def article_fields(
    corpus: Corpus, articles: np.ndarray, limit: int, category: bool = True, abstract: bool = True
) -> tuple[pl.Series, np.ndarray]:
    """`article_words`, and [articles, 3]: how many come from the category, title and abstract."""
    nothing = pl.lit(None, pl.String)
    title = pl.col("title") if abstract else or_opening("title")
    parts = corpus.articles[articles].with_columns(
        category=pl.concat_list(category_word() if category else nothing).list.drop_nulls(),
        title=words_of(title),
        abstract=words_of(or_opening("abstract") if abstract else nothing),
    )
    words = pl.concat_list(FIELDS)
    texts = parts.select(
        words=pl.when(words.list.len() > 0).then(words.list.head(limit)).otherwise(pl.lit([""]))
    ).to_series()
    ends = np.cumsum([lengths_of(parts[name]) for name in FIELDS], axis=0).T.clip(max=limit)
    ends[:, -1] = lengths_of(texts)
    return texts, np.diff(ends, prepend=0)


def align_entities(corpus: Corpus, articles: np.ndarray, words: pl.Series) -> Ragged:
    """For each word, the entity whose name it is part of, or -1. The longest name wins."""
    aligned = Ragged(np.full(lengths_of(words).sum(), -1), lengths_of(words))
    mentioned = corpus.graph.mentioned
    names = (
        corpus.graph.mentions[mentioned.places(articles)]
        .with_columns(row=mentioned.take(articles).rows)
        .explode("names")
        .select("row", "entity", name=words_of(pl.col("names")))
        .filter(pl.col("name").list.len() > 0)
        .sort(pl.col("name").list.len(), maintain_order=True)
    )
    if names.is_empty():
        return aligned
    # Find each name's first word in its article, and keep the places where the rest follows.
    every = words.explode()
    text = pl.DataFrame({"row": aligned.rows, "word": every}).with_row_index("start")
    firsts = names.select("row", word=pl.col("name").list.first()).with_row_index("number")
    found = firsts.join(text, on=["row", "word"]).sort("number", "start")
    numbers, starts = (found[name].cast(pl.Int64).to_numpy() for name in ("number", "start"))
    lengths = lengths_of(names["name"])[numbers]
    fits = aligned.columns[starts] + lengths <= aligned.lengths[aligned.rows[starts]]
    numbers, places = numbers[fits], Ragged(spans(starts[fits], lengths[fits]), lengths[fits])
    if len(numbers):
        differs = every.gather(places.values) != names["name"].gather(numbers).explode()
        whole = (places.with_values(differs.to_numpy()).sums() == 0)[places.rows]
        # Names are sorted by length, so the highest number is the longest name.
        np.maximum.at(aligned.values, places.values[whole], numbers[places.rows[whole]])
    entities = np.append(names["entity"].to_numpy(), -1)
    return aligned.with_values(entities[aligned.values])


def tfidf_vectors(corpus: Corpus, articles: np.ndarray) -> sparse.csr_array:
    """[articles, words]: TF-IDF rows of unit length, or zeros where there is no text.

    The IDF is relative to the most common word, not to the number of articles. So adding an article
    that shares no word with the others changes no cosine.
    """
    if not len(articles):
        return sparse.csr_array((0, 1), dtype=np.float32)
    texts = article_words(corpus, articles, TFIDF_WORDS)
    words = texts.explode()
    columns = words.rank("dense").to_numpy().astype(np.int64)
    places = np.repeat(np.arange(len(texts)), lengths_of(texts)), columns
    counts = sparse.csr_array(((words != "").to_numpy().astype(np.float32), places))
    counts.eliminate_zeros()
    apply_idf(counts, lambda found: np.log1p(found.max(initial=0) / found), min_frequency=1)
    return normalize_rows(counts)


def category_word() -> pl.Expr:
    """The category as one token, such as `<sport>`, which no text can produce."""
    return "<" + pl.col("category").str.to_lowercase() + ">"


def lengths_of(lists: pl.Series) -> np.ndarray:
    return lists.list.len().cast(pl.Int64).to_numpy()
