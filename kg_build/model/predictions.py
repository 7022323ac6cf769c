"""What the model finds in one sentence. Positions are tokens of the Doc."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from spacy.tokens import Doc


class Node(NamedTuple):
    """A span. `type` is one of `labels.SPAN_TYPES`, and a pronoun's is `ref`."""

    start: int
    end: int
    type: str


class Request(NamedTuple):
    """The sentences of one Doc that the model is to read."""

    doc: "Doc"
    sentences: list[tuple[int, int]]
    """Ranges of tokens."""
    given: tuple[Node, ...] = ()
    """Spans that the model must take as they are."""


class PredictedFact(NamedTuple):
    relation: str
    subject: Node
    object: Node
    """For `HOLDS` it is the post."""
    status: str
    """One of `labels.FACT_STATUSES`."""
    confidence: float
    """The calibrated probability that the sentence states the relation as holding or as ended."""
    posts: tuple[Node, ...] = ()
    """The subject's offices or roles at the object. Each is a `HOLDS` fact too."""
    of: Node | None = None
    """For `HOLDS`: whose post it is."""
    share: Node | None = None
    since: Node | None = None
    until: Node | None = None


class PredictedEvent(NamedTuple):
    kind: str
    trigger: int
    status: str
    """One of `labels.EVENT_STATUSES`."""
    confidence: float
    """The probability that the trigger reports an event of this kind."""
    arguments: dict[str, list[tuple[Node, float]]]
    """For each of `labels.ARGUMENTS`, the likely spans and their probabilities, the best first."""


class Vectors(NamedTuple):
    """How the network represents a sentence. All have the encoder's width."""

    tokens: np.ndarray
    """Each word's index in the Doc."""
    states: np.ndarray
    """Each word in its context."""
    embeddings: np.ndarray
    """Each word alone, by its first piece."""
    pairs: dict[tuple[Node, Node], np.ndarray]
    """Each ordered pair of names or references."""


@dataclass
class Prediction:
    start: int
    end: int
    spans: dict[Node, float] = field(default_factory=dict)
    """In order, each with the probability of its type."""
    facts: list[PredictedFact] = field(default_factory=list)
    """Also the unlikely ones, and those that are supposed, alleged or denied."""
    events: list[PredictedEvent] = field(default_factory=list)
    same: dict[Node, Node] = field(default_factory=dict)
    """For a `ref` or a repeated name, the other span of this sentence that means the same."""
    vectors: Vectors | None = None
    """Only on request."""
