"""What a feed knows of the articles themselves. It changes only with them or with the graph."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from newsdata.tables import TEXT_FIELDS, or_opening
from newsdata.tfidf import apply_idf, short_text_discount, term_frequencies
from recommend.behaviour.activity import Activity
from recommend.behaviour.stream import DAY
from recommend.feed.cards import Cards
from recommend.feed.embeddings import ArticleEmbeddings
from recommend.feed.events import Events
from recommend.feed.paths import Facts
from recommend.feed.topics import Topics
from recommend.graph import GraphArrays, GraphFrames
from recommend.matrices import normalize_rows

# News says what happened first; the end of an article is background.
OPENING_CHARACTERS = 1000
ARTICLES_AT_ONCE = 10_000
# Beside dated articles, an undated one is taken to be this old when it is ingested.
UNDATED_AGE = 3 * DAY


class ArticleIndex:
    """Its arrays are by position in the corpus, and cover the stored articles."""

    def __init__(self, activity: Activity) -> None:
        self.corpus = corpus = activity.corpus
        built, stored = corpus.dataset.built, corpus.stored
        self.graph = graph = corpus.graph if built else GraphArrays(GraphFrames(), corpus.ids)
        self.table = table = corpus.articles.head(stored)
        self.ids: list[str] = table["id"].to_list()
        self.titles = table.select(or_opening("title").fill_null("")).to_series()
        self.cards = Cards(table)
        self.position = {id: place for place, id in enumerate(corpus.ids)}
        """Of the articles that only a log names, too."""
        self.categories = corpus.categories
        self.category_count = int(corpus.categories.max(initial=0)) + 1
        self.dated = ~np.isnan(corpus.published[:stored])
        """Whether it came with a date. The others' dates are guesses, which only order them."""
        self.dates, self.dormant = (values[:stored] for values in _dates(activity))
        """`dormant` marks the undated articles of an archive that no log names."""
        self.words, self.originals = word_vectors(table), _originals(table)
        self.subjects, self.events = graph.subjects[:stored], graph.events[:stored]
        self.embeddings = ArticleEmbeddings(corpus)
        """Empty at first. A live feed fills it in the background."""
        self.named = np.diff(self.subjects.indptr) > 0
        self.stories = graph.groups("story")[:stored]
        """The number of each article's story in the graph, or 0."""
        groups = graph.groups("same_news")[:stored]
        _, firsts, back = np.unique(groups, return_index=True, return_inverse=True)
        self.same_news = np.where(groups > 0, self.originals[firsts[back]], self.originals)
        """Equal for one text, and for the same news where the graph's analytics have found it."""
        self._publications = np.sort(self.dates[self.dated] if self.dated.any() else self.dates)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def by_word(self) -> sparse.csr_array:
        """[stems, articles]: the inverted index of `words`."""
        return self.words.T.tocsr()

    @cached_property
    def by_entity(self) -> sparse.csr_array:
        """[entities, articles]: the inverted index of `subjects`."""
        return self.subjects.T.tocsr()

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.graph, self.titles, self.originals)

    @cached_property
    def reports(self) -> Events:
        return Events(self.graph, self.dates, self.originals)

    @cached_property
    def topics(self) -> Topics:
        return Topics(self.corpus, self.graph)

    def stored_at(self, id: str) -> int | None:
        """An article's position. None if it is unknown, or only a log names it."""
        place = self.position.get(id, len(self))
        return place if place < len(self) else None

    def places(self, ids: Iterable[str]) -> np.ndarray:
        """The positions of those that the corpus knows, once each."""
        known = (self.position[id] for id in dict.fromkeys(ids) if id in self.position)
        return np.fromiter(known, np.int64)

    def newest(self, now: float) -> float:
        """The latest publication up to `now`. Guessed dates count only if no article has a date."""
        count = self._publications.searchsorted(now, side="right")
        return float(self._publications[count - 1]) if count else -np.inf


def word_vectors(articles: pl.DataFrame) -> sparse.csr_array:
    """[articles, stems]: TF-IDF, with the title counted twice."""
    text = pl.concat_str("title", *TEXT_FIELDS, separator=" ", ignore_nulls=True)
    opening = text.str.slice(0, OPENING_CHARACTERS)
    cells = pl.concat(
        term_frequencies(articles.slice(first, ARTICLES_AT_ONCE), opening, first_row=first)
        for first in range(0, len(articles) + 1, ARTICLES_AT_ONCE)
    )
    stems, columns = np.unique(cells["term"].to_numpy(), return_inverse=True)
    places = cells["row"].to_numpy().astype(np.int32), columns.astype(np.int32)
    weights = sparse.csr_array((cells["weight"].to_numpy(), places), (len(articles), len(stems)))
    apply_idf(weights, lambda frequency: np.log((len(articles) + 2) / frequency))
    vectors = normalize_rows(weights.astype(np.float32))
    vectors.data *= short_text_discount(vectors)
    return vectors


def _originals(articles: pl.DataFrame) -> np.ndarray:
    """For each article, the first with its text but for case and spacing, or with its body."""
    whole = pl.concat_str(TEXT_FIELDS, separator=" ", ignore_nulls=True)
    # A short body may be a stock line, such as a notice to subscribers, that many articles share.
    text = pl.when(pl.col("body").str.len_chars() > 400).then("body").otherwise(whole)
    plain = text.str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()
    hashes = articles.select(plain.hash()).to_series().to_numpy()
    _, firsts, back = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts[back]


def _dates(activity: Activity) -> tuple[np.ndarray, np.ndarray]:
    """Each article's date, guessed if it has none, and whether it is dormant.

    An undated article counts from when a log first names it, or from its ingestion if that is
    earlier: being served must not make it new. It then ranks behind the latest dated news. But if
    logs show that the undated articles ingested with it are older, it is part of an archive, and
    as old as the oldest of them.
    """
    corpus = activity.corpus
    undated = np.isnan(corpus.published) & ~np.isnan(corpus.ingested)
    seen = activity.first_shown.copy()
    np.minimum.at(seen, activity.clicks["article"].to_numpy(), activity.clicks["time"].to_numpy())
    batches, batch = np.unique(corpus.ingested[undated], return_inverse=True)
    np.minimum.at(batches, batch, np.minimum(seen, activity.first_read)[undated])
    oldest = np.full(len(corpus), np.nan)
    oldest[undated] = batches[batch]
    unseen = undated & (seen > corpus.ingested)
    age = 0 if np.isnan(corpus.published).all() else UNDATED_AGE
    dates = np.where(unseen, np.minimum(oldest, corpus.ingested - age), activity.available)
    return dates, unseen & (oldest < corpus.ingested) & np.isinf(seen)
