"""What a network is given. Articles are numbered from 0 among those that the examples need."""

from dataclasses import dataclass

import numpy as np

from recommend.ragged import Ragged

NO_ROWS = Ragged.of([])


@dataclass(frozen=True)
class ArticleArrays:
    words: Ragged
    """Each article's words; at least one."""
    named: Ragged
    """For each of those words, the entity that it names, or -1."""
    mentioned: Ragged
    """Each article's most salient entities."""
    entity_vectors: np.ndarray
    """[entities, width + side]"""
    neighbours: Ragged
    """Each entity's."""
    relations: np.ndarray
    """For each of those neighbours, as in `encoders.entities.Subgraph`."""
    sentences: np.ndarray | None = None
    """[articles, sentence width]"""
    fields: np.ndarray | None = None
    """[articles, 3]: how many of the words are of the category, the title and the abstract."""

    @classmethod
    def of_words(cls, words: Ragged, fields: np.ndarray | None = None) -> "ArticleArrays":
        """With nothing of the graph."""
        named = words.with_values(np.full(len(words.values), -1))
        mentioned = Ragged(NO_ROWS.values, np.zeros_like(words.lengths))
        return cls(words, named, mentioned, np.empty((0, 0)), NO_ROWS, NO_ROWS.values, None, fields)


@dataclass(frozen=True)
class ClickArrays:
    """The click graph around the reads. Its nodes are its own: one article may be several."""

    reads: np.ndarray
    """The node of each read in the histories."""
    followers: Ragged
    """For each node that was read, the nodes that were read next."""
    weights: np.ndarray
    """For each of those followers."""
    articles: np.ndarray
    """Each node's row in `vectors`."""
    vectors: np.ndarray
    """Empty for a network that encodes the nodes itself; `articles` are then its articles."""


@dataclass(frozen=True)
class Examples:
    history: Ragged
    shown: Ragged
    clicked: Ragged
    features: np.ndarray | None = None
    """[heads, articles shown, features]"""
    popularity: np.ndarray | None = None
    """Of each read in the histories."""
    click_graph: ClickArrays | None = None
    readers: np.ndarray | None = None
    """Each reader's row in a network's table of readers, or -1."""
    times: np.ndarray | None = None


# For encoding alone, and for scoring from vectors that are encoded already.
NO_EXAMPLES = Examples(NO_ROWS, NO_ROWS, NO_ROWS)
NO_ARTICLES = ArticleArrays.of_words(NO_ROWS)
