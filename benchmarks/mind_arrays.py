"""Simulated arrays of MIND's shape, as networks are given them. It needs only numpy.

Titles have about 12 words, from a vocabulary of 60,000. Histories are cut at 50 reads, and an
impression shows about 37 articles. Every read has all 8 followers in the click graph and every
entity 16 neighbours, which is more than in the real data.
"""

import numpy as np

from recommend.neural.arrays import ArticleArrays, ClickArrays, Examples
from recommend.ragged import Ragged

ARTICLES, WORDS, READERS, ENTITIES, RELATIONS = 65_000, 60_000, 50_000, 30_000, 17
LONGEST_TITLE, LONGEST_HISTORY, FOLLOWERS, NEIGHBOURS = 30, 50, 8, 16
SENTENCE_WIDTH, FEATURES = 384, 64
# As many of each group as `recommend.features.next_click` gives.
_GROUPS = {"trend": 16, "age": 5, "passed": 5, "readers": 10, "category": 5, "text": 2}
_GROUPS |= {"entities": 2, "ties": 1, "story": 1, "event": 1, "context": 13}
NEXT_CLICK_FEATURES = [f"{group}_{n}" for group, count in _GROUPS.items() for n in range(count)]


def simulated_articles(draws: np.random.Generator, entity_width: int) -> ArticleArrays:
    words = _rows(draws, _lengths(draws, ARTICLES, 11, 0.33, 1, LONGEST_TITLE), WORDS, flat=3)
    mentioned = _rows(draws, draws.poisson(1.5, ARTICLES), ENTITIES, flat=10)
    # An article's first words name its entities.
    named, naming = np.full(len(words.values), -1), words.columns < mentioned.lengths[words.rows]
    named[naming] = mentioned.values[(mentioned.starts[words.rows] + words.columns)[naming]]
    neighbours = _rows(draws, np.full(ENTITIES, NEIGHBOURS), ENTITIES, flat=10)
    return ArticleArrays(
        words,
        words.with_values(named),
        mentioned,
        unit_vectors(draws, ENTITIES, entity_width),
        neighbours,
        draws.integers(2 * RELATIONS, size=len(neighbours.values)),
        unit_vectors(draws, ARTICLES, SENTENCE_WIDTH),
    )


def simulated_examples(draws: np.random.Generator, count: int, gist_width: int) -> Examples:
    history = _rows(draws, _lengths(draws, count, 20, 1.1, 0, LONGEST_HISTORY), ARTICLES, flat=50)
    shown = _rows(draws, _lengths(draws, count, 25, 0.9, 2, 300), ARTICLES, flat=50)
    clicked = (shown.columns == 0) | (
        (shown.columns > 1) & (draws.random(len(shown.values)) < 0.015)
    )
    followers = _rows(draws, np.full(ARTICLES, FOLLOWERS), ARTICLES, flat=50)
    graph = ClickArrays(
        history.values,
        followers.with_values(ARTICLES + followers.values),
        np.full(len(followers.values), 1 / FOLLOWERS, dtype=np.float32),
        np.tile(np.arange(ARTICLES), 2),
        unit_vectors(draws, ARTICLES, gist_width),
    )
    return Examples(
        history,
        shown,
        shown.with_values(clicked.astype(np.int8)),
        draws.standard_normal((2, len(shown.values), FEATURES), dtype=np.float32),
        draws.exponential(size=len(history.values)).astype(np.float32),
        graph,
        draws.integers(READERS, size=count),
    )


def simulated_next_clicks(draws: np.random.Generator, count: int, candidates: int) -> Examples:
    """Replayed clicks. Each is the first of its candidates, and its first features are higher."""
    history = _rows(draws, _lengths(draws, count, 20, 1.1, 0, LONGEST_HISTORY), ARTICLES, flat=50)
    shown = _rows(draws, np.full(count, candidates), ARTICLES, flat=50)
    shape = 1, len(shown.values), len(NEXT_CLICK_FEATURES) + 1
    features = draws.standard_normal(shape, dtype=np.float32)
    features[0, shown.starts, :4] += 1
    # The last column is the offset of a sampled candidate's score.
    features[..., -1] = 0
    clicked = shown.with_values((shown.columns == 0).astype(np.int8))
    return Examples(history, shown, clicked, features)


def unit_vectors(draws: np.random.Generator, count: int, width: int) -> np.ndarray:
    vectors = draws.standard_normal((count, width), dtype=np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _lengths(
    draws: np.random.Generator, count: int, median: int, spread: float, least: int, most: int
) -> np.ndarray:
    return draws.lognormal(np.log(median), spread, count).round().clip(least, most).astype(np.int64)


def _rows(draws: np.random.Generator, lengths: np.ndarray, among: int, flat: int) -> Ragged:
    """By Zipf's law, with about the first `flat` equally common."""
    shares = 1 / (flat + np.arange(among))
    return Ragged(draws.choice(among, lengths.sum(), p=shares / shares.sum()), lengths)
