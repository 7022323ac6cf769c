"""What a feed knows of the articles themselves. It changes only with them or with the graph."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from newsdata.tables import TEXT_FIELDS, or_opening
from recommend.behaviour.activity import available_from
from recommend.behaviour.log_summary import LogSummary
from recommend.behaviour.stream import DAY
from recommend.dataset import Corpus
from recommend.feed.cards import Cards
from recommend.feed.embeddings import ArticleEmbeddings
from recommend.feed.events import Events
from recommend.feed.paths import Facts
from recommend.feed.topics import Topics
from recommend.feed.words import TermCounts
from recommend.graph import GraphArrays, GraphFrames

# It leaves out the common case, which makes replacing several times quicker.
NOT_ONE_SPACE = r"\s{2,}|[^\S ]"
# Beside dated articles, an undated one is taken to be this old when it is ingested.
UNDATED_AGE = 3 * DAY


class ArticleIndex:
    """Its arrays are by position in the corpus, and cover the stored articles."""

    def __init__(
        self, corpus: Corpus, logs: LogSummary, earlier: "ArticleIndex | None" = None
    ) -> None:
        """With an `earlier` index the result is the same, but comes sooner."""
        self.corpus, stored = corpus, corpus.stored
        self.table = table = corpus.articles.head(stored)
        self.logged = corpus.positions(logs.articles)
        """The position of each article of the logs."""
        ids: list[str] = corpus.ids.to_list()
        self.ids = ids[:stored]
        self.titles = _titles(table)
        self.cards = Cards(table)
        self.position = dict(zip(ids, range(len(ids)), strict=True))
        """Of the articles that only a log names, too."""
        self.categories = corpus.categories
        self.category_count = int(corpus.categories.max(initial=0)) + 1
        self.dated = ~np.isnan(corpus.published[:stored])
        """Whether it came with a date. The others' dates are guesses, which only order them."""
        self.dates, self.dormant = (each[:stored] for each in _dates(corpus, logs, self.logged))
        """`dormant` marks the undated articles of an archive that no log names."""
        self.embeddings = ArticleEmbeddings(corpus)
        """Empty at first. A live feed fills it in the background."""
        self.graph: GraphArrays
        self.moved = np.zeros(0, dtype=np.int64)
        """The position here of each article of the `earlier` index, or -1."""
        if earlier is None:
            self._terms, self._texts = TermCounts.of(table), _text_hashes(table)
            self.words, self.originals = self._terms.tfidf(), _firsts(self._texts)
        else:
            self._take_over(earlier)
        built = corpus.dataset.built
        self.graph = graph = corpus.graph if built else GraphArrays(GraphFrames(), corpus.ids)
        self.subjects, self.events = _head(graph.subjects, stored), _head(graph.events, stored)
        self.named = np.diff(self.subjects.indptr) > 0
        self.stories = graph.groups("story")[:stored]
        """The number of each article's story in the graph, or 0."""
        self.story_count = int(self.stories.max(initial=0)) + 1
        groups = graph.groups("same_news")[:stored]
        self.same_news = np.where(groups > 0, self.originals[_firsts(groups)], self.originals)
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

    def _take_over(self, earlier: "ArticleIndex") -> None:
        """Reuse the work on the unchanged articles, and on the graph if it is the same."""
        corpus, table = self.corpus, self.table
        origins = corpus.shared_with(earlier.corpus)[: corpus.stored]
        origins[origins >= len(earlier)] = -1
        fresh, kept = np.flatnonzero(origins < 0), origins >= 0
        self._terms = earlier._terms.changed(table, origins)
        self.words = earlier.words if self._terms is earlier._terms else self._terms.tfidf()
        if self.words is earlier.words and "by_word" in vars(earlier):
            self.by_word = earlier.by_word
        self._texts = np.empty(len(table), dtype=np.uint64)
        self._texts[kept] = earlier._texts[origins[kept]]
        self._texts[fresh] = _text_hashes(table[fresh])
        self.originals = _firsts(self._texts)
        self.embeddings.inherit(earlier.embeddings, origins)
        self.moved = places = corpus.positions(earlier.corpus.ids)
        # An article that is no longer stored may still be in the graph, and must not be quoted.
        if (places[: len(earlier)] >= corpus.stored).any():
            return
        if (graph := earlier.graph.moved(corpus.dataset.read_graph(), corpus.ids, places)) is None:
            return
        corpus.graph = graph
        # Their rows leave out the articles that only a log named, which may now be stored.
        if "reports" in vars(earlier) and not earlier.graph.mentioned.lengths[len(earlier) :].any():
            self.facts = earlier.facts.moved(graph, self.titles, self.originals, places, fresh)
            self.reports = earlier.reports.moved(graph, self.dates, self.originals, places)


def _titles(articles: pl.DataFrame) -> pl.Series:
    """An article with no title gets its opening, which is too slow to find for all of them."""
    titles = articles["title"]
    if not len(untitled := titles.is_null().arg_true()):
        return titles
    openings = articles[untitled].select(or_opening("title").fill_null("")).to_series()
    places = np.arange(len(titles))
    places[untitled.to_numpy()] = len(titles) + np.arange(len(untitled))
    return pl.concat([titles, openings]).gather(places)


def _head(matrix: sparse.csr_array, rows: int) -> sparse.csr_array:
    """`matrix[:rows]`, without a copy."""
    end = matrix.indptr[rows]
    cells = matrix.data[:end], matrix.indices[:end], matrix.indptr[: rows + 1]
    return sparse.csr_array(cells, (rows, matrix.shape[1]))


def _firsts(values: np.ndarray) -> np.ndarray:
    """For each value, the place of the first that equals it."""
    _, firsts, back = np.unique(values, return_index=True, return_inverse=True)
    return firsts[back]


def _text_hashes(articles: pl.DataFrame) -> np.ndarray:
    """Equal for articles with the same text but for case and spacing, or with the same body."""
    whole = pl.concat_str(TEXT_FIELDS, separator=" ", ignore_nulls=True)
    # A short body may be a stock line, such as a notice to subscribers, that many articles share.
    text = pl.when(pl.col("body").str.len_chars() > 400).then("body").otherwise(whole)
    plain = text.str.to_lowercase().str.replace_all(NOT_ONE_SPACE, " ").str.strip_chars()
    return articles.select(plain.hash()).to_series().to_numpy()


def _dates(corpus: Corpus, logs: LogSummary, logged: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each article's date, guessed if it has none, and whether it is dormant.

    An undated article counts from when a log first names it, or from its ingestion if that is
    earlier: being served must not make it new. It then ranks behind the latest dated news. But if
    logs show that the undated articles ingested with it are older, it is part of an archive, and
    as old as the oldest of them.
    """
    shown, read, clicked = firsts = np.full((3, len(corpus)), np.inf)
    firsts[:, logged] = logs.first_shown, logs.first_read, logs.first_clicked
    undated = np.isnan(corpus.published) & ~np.isnan(corpus.ingested)
    seen = np.minimum(shown, clicked)
    batches, batch = np.unique(corpus.ingested[undated], return_inverse=True)
    np.minimum.at(batches, batch, np.minimum(seen, read)[undated])
    oldest = np.full(len(corpus), np.nan)
    oldest[undated] = batches[batch]
    unseen = undated & (seen > corpus.ingested)
    age = 0 if np.isnan(corpus.published).all() else UNDATED_AGE
    available = available_from(corpus, np.minimum(shown, read))
    dates = np.where(unseen, np.minimum(oldest, corpus.ingested - age), available)
    return dates, unseen & (oldest < corpus.ingested) & np.isinf(seen)
