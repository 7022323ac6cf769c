"""What the network is trained on, as arrays. `examples` makes them from labelled sentences."""

from typing import NamedTuple

import numpy as np

from kg_build.model.inputs import Sentence
from kg_build.model.labels import LINK

# One more target for each pair: whether it has any of `labels.AFFILIATIONS`.
AFFILIATED = "affiliated"
# Wikidata's properties are further targets. They are not shipped: they only make the pairs' vectors
# tell more relations apart, which teaching by examples relies on.
PROPERTIES = 48
TARGET = (
    LINK | {AFFILIATED: len(LINK)} | {f"property {n}": len(LINK) + 1 + n for n in range(PROPERTIES)}
)


class Example(NamedTuple):
    sentence: Sentence
    raw_candidates: np.ndarray
    """The candidate feature from spaCy's own names, before our repairs."""
    tags: np.ndarray
    """[words, tags]: the tags that each word may have."""
    triggers: np.ndarray
    """[words, kinds]: 1, 0, or -1 where unknown."""
    nodes: np.ndarray
    pairs: np.ndarray
    links: np.ndarray
    """[pairs, targets]: 1, 0, or -1 where unknown."""
    statuses: np.ndarray
    """Rows of a pair, a relation or -1 for an event, and a flag for each possible status."""
