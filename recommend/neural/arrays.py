"""A network's input as numpy arrays. Only the articles in use are included, numbered from 0."""

from dataclasses import dataclass

import numpy as np

from recommend.ragged import Ragged

NO_ROWS = Ragged.of([])


@dataclass(frozen=True)
class ArticleArrays:
    words: Ragged
    """Each article's word ids; at least one."""
    named: Ragged
    """For each word in `words`, the entity that it names, or -1."""
    mentioned: Ragged
    """Each article's most salient entities."""
    entity_vectors: np.ndarray
    """[entities, width + side]"""
    neighbours: Ragged
    """Each entity's neighbours in the knowledge graph."""
    relations: np.ndarray
    """The relation to each neighbour, numbered as in `encoders.entities.Subgraph`."""
    sentences: np.ndarray | None = None
    """[articles, sentence width]"""
    fields: np.ndarray | None = None
    """[articles, 3]: how many words come from the category, the title and the abstract."""

    @classmethod
    def of_words(cls, words: Ragged, fields: np.ndarray | None = None) -> "ArticleArrays":
        """For a network that does not use the knowledge graph."""
        named = words.with_values(np.full(len(words.values), -1))
        mentioned = Ragged(NO_ROWS.values, np.zeros_like(words.lengths))
        return cls(words, named, mentioned, np.empty((0, 0)), NO_ROWS, NO_ROWS.values, None, fields)


@dataclass(frozen=True)
class ClickArrays:
    """The click graph around the reads. One article may have several nodes."""

    reads: np.ndarray
    """The node of each read in the histories."""
    followers: Ragged
    """For each node that was read, the nodes that were read next."""
    weights: np.ndarray
    """The weight of the edge to each follower."""
    articles: np.ndarray
    """Each node's row in `vectors`."""
    vectors: np.ndarray
    """Empty if the network encodes the nodes itself. `articles` then indexes `ArticleArrays`."""


@dataclass(frozen=True)
class Examples:
    """Impressions to train on or to score, one in each row."""

    history: Ragged
    shown: Ragged
    clicked: Ragged
    features: np.ndarray | None = None
    """[heads, articles shown, features]"""
    popularity: np.ndarray | None = None
    """The popularity of each read in the histories."""
    click_graph: ClickArrays | None = None
    readers: np.ndarray | None = None
    """Each reader's row in a network's table of readers, or -1."""
    times: np.ndarray | None = None


# Placeholders: encoding needs no examples, and scoring from embeddings needs no articles.
NO_EXAMPLES = Examples(NO_ROWS, NO_ROWS, NO_ROWS)
NO_ARTICLES = ArticleArrays.of_words(NO_ROWS)
