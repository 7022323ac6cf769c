"""MERGED: write one docstring.

What `fusion` counts and measures about a candidate, with no network.

What `fusion` counts and measures about each candidate, beside what its network makes of it.
"""

import zlib
from dataclasses import dataclass

import numpy as np
import polars as pl

from recommend.behaviour.protocols import Question
from recommend.dataset import Corpus
from recommend.features.behavioural import category_features, exposure_features
from recommend.features.plda import PldaProjection
from recommend.features.similarity import Bags, cosine_features
from recommend.matrices import normalize
from recommend.ragged import Ragged
from recommend.text.sentence_embeddings import SentenceEncoder
from recommend.text.tokens import article_fields
from recommend.text.word_embeddings import WordEmbeddings

Columns = dict[str, np.ndarray]

TERMS = 32
NO_TERM = -1
ROWS_AT_ONCE = 2048
# Beside a sentence vector of unit length.
GIST, CATEGORY = 0.5, 0.4

# The signal that a feature adds to, by how its name begins. The first that fits holds.
SIGNAL_OF = {
    "category_size": "other",
    "category_lift": "appeal",
    "category": "category",
    "entity_": "appeal",
    "entities": "graph",
    "paths": "graph",
    **dict.fromkeys(("terms", "words", "sentences", "taste", "reader_", "attended"), "text"),
    **dict.fromkeys(("lift", "click", "saturation"), "trend"),
    **dict.fromkeys(("age", "fresh"), "fresh"),
    **dict.fromkeys(("readers", "typical", "topic"), "appeal"),
}


def signal_of(feature: str) -> str:
    return next((to for start, to in SIGNAL_OF.items() if feature.startswith(start)), "other")


@dataclass(frozen=True)
class TextFeaturizer:
    """Turns articles into vectors and terms, each article by itself."""

    vocabulary: WordEmbeddings
    encoder: SentenceEncoder | None
    words: int
    device: str

    def vectors(self, corpus: Corpus, articles: np.ndarray) -> np.ndarray:
        """The gist of the words, the category's word vector, and the sentence vector."""
        words, fields = article_fields(corpus, articles, self.words)
        filed = (fields[:, :1] > 0) * np.float32(CATEGORY)
        gists = self.vocabulary.embed
        parts = [GIST * gists(words), filed * gists(words.list.head(1))]
        if self.encoder:
            parts.append(self.encoder.vectors(corpus, articles, self.device))
        return np.hstack(parts, dtype=np.float32)

    def terms(self, corpus: Corpus, articles: np.ndarray) -> np.ndarray:
        """[articles, TERMS]: the first distinct words. An unknown one is numbered by its hash."""
        words = article_fields(corpus, articles, self.words)[0]
        words = words.list.unique(maintain_order=True).list.head(TERMS)
        numbers, spelt = self.vocabulary.token_ids(words), words.explode()
        unknown, terms = numbers.values == 0, np.full((len(articles), TERMS), NO_TERM)
        known = len(self.vocabulary.words)
        numbers.values[unknown] = [
            known + zlib.crc32(word.encode()) if word else NO_TERM
            for word in spelt.filter(pl.Series(unknown))
        ]
        terms[numbers.rows, numbers.columns] = numbers.values
        return terms

    def gists(self, vectors: np.ndarray) -> np.ndarray:
        return normalize(vectors[:, : self.vocabulary.vectors.shape[1]])

    def sentences(self, vectors: np.ndarray) -> np.ndarray | None:
        return vectors[:, 2 * self.vocabulary.vectors.shape[1] :] if self.encoder else None

    def text_features(
        self, vectors: np.ndarray, terms: np.ndarray, history: Ragged, shown: Ragged
    ) -> Columns:
        """`history` and `shown` are rows of the tables."""
        present, rarity = terms != NO_TERM, self.vocabulary.idf
        listed = Ragged(terms[present], present.sum(axis=1))
        # Word 0 stands for the unknown ones, which are of the rarest kind.
        weights = rarity[listed.values * (listed.values < len(rarity))]
        bags = Bags(listed, weights).of_unit_length()
        columns = {"terms": _per_read(bags.overlap(bags, history, shown), history, shown)}
        columns |= cosine_features("words", self.gists(vectors), history, shown)
        if (sentences := self.sentences(vectors)) is not None:
            columns |= cosine_features("sentences", sentences, history, shown)
        return columns


def taste_features(
    tastes: PldaProjection, vectors: np.ndarray, whole: Ragged, history: Ragged, shown: Ragged
) -> Columns:
    """A taste is of the `whole` history; cosines are with its end, as the other cosines are."""
    places = tastes.places(vectors)
    cosines = cosine_features("taste", tastes.directions(places), history, shown)
    return {"taste": tastes.matches(places, whole, shown), **cosines}


def graph_features(corpus: Corpus, articles: np.ndarray, history: Ragged, shown: Ragged) -> Columns:
    """Entities in common, and entities one edge apart, by salience and rarity."""
    subjects = Bags.rows_of(corpus.graph.subjects, articles)
    read = {"entities": subjects, "paths": subjects.through(corpus.graph.adjacency)}
    return {
        name: _per_read(bags.overlap(subjects, history, shown), history, shown)
        for name, bags in read.items()
    }


def counted_features(question: Question, trend: bool, graph: bool) -> Columns:
    """All that depends on the hour and the protocol."""
    impressions = question.impressions
    rows = impressions.shown.rows
    return {
        "history": np.log1p(impressions.history.lengths)[rows],
        "list_length": np.log1p(impressions.shown.lengths)[rows],
        **category_features(question),
        **exposure_features(question),
        **(question.trends.features(question.candidates, graph) if trend else {}),
    }


def side_by_side(columns: list[np.ndarray]) -> np.ndarray:
    """[candidates, columns] of float32. Whole columns at a time would miss the cache each time."""
    table = np.empty((len(columns[0]), len(columns)), dtype=np.float32)
    for first in range(0, len(table), ROWS_AT_ONCE):
        rows = slice(first, first + ROWS_AT_ONCE)
        np.stack([column[rows] for column in columns], axis=1, out=table[rows])
    return table


def _per_read(sums: np.ndarray, history: Ragged, shown: Ragged) -> np.ndarray:
    return np.sqrt(sums / (history.lengths[shown.rows] + 2))
