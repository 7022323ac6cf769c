"""Relations that a user teaches by example sentences in `rules.toml` (few-shot learning).

The model's weights do not change. Each pair of names becomes a vector, from the model's states, and
kernel ridge regression separates the examples' pairs from all others: the other pairs of the same
sentences, the user's counterexamples, and the most similar pairs in a sample of ordinary news.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from kg_build.mentions.labels import GROUP, PERSON, PLACE, entity_type
from kg_build.model import labels
from kg_build.model.component import NAME as MODEL
from kg_build.model.component import ExtractionModel
from kg_build.model.predictions import Node, Prediction, Request
from kg_build.relations.candidates import Candidate, candidate_between
from kg_build.relations.names import Names
from kg_build.rules import read_example
from kg_build.training.markup import SENTENCES, numbered_lines, read_line
from newsdata.errors import NewskgError
from newsdata.ontology import ENTITY_TYPES

SOURCE = "examples"
# A pair is a fact if it scores this share of what an example scores when that example is left out.
THRESHOLD = 0.85
# Examples that have nothing in common score less than this, and would let every pair pass.
LEAST_USUAL_SCORE = 0.2
KERNEL_SHARPNESS, RIDGE = 3.0, 0.3
BACKGROUND_SENTENCES, BACKGROUND_PAIRS = 350, 600
# A fact keeps a shortened vector, by which a later rejection reaches the facts that are like it.
STORED_WIDTH = 128

Pair = tuple[Node, Node]


class _Classifier(NamedTuple):
    relation: str
    confidence: float
    types: tuple[set[str], ...]
    """The entity types that the subject and the object may have."""
    vectors: np.ndarray
    """Of the training pairs, the examples first."""
    weights: np.ndarray
    examples: int


class TaughtRelations:
    """A source of candidates. It is fitted when it is made, which takes a few seconds."""

    def __init__(
        self, relations: dict[str, dict[str, Any]], nlp: Language, model: ExtractionModel
    ) -> None:
        self._nlp, self._model = nlp, model
        model.with_vectors = True
        docs = self._read(_background_texts())
        news = [_parts(doc, one)[1] for doc in docs for one in doc._.predictions]
        background = np.concatenate(news)
        self._centre = background.mean(axis=0)
        background = self._normalized(background)
        self._classifiers = [self._fit(name, rule, background) for name, rule in relations.items()]
        shape = background.shape[1], STORED_WIDTH
        self._projection = np.random.default_rng(0).standard_normal(shape, np.float32)

    def __call__(self, names: Names) -> Iterator[Candidate]:
        for prediction in names.doc._.predictions:
            pairs, parts = _parts(names.doc, prediction)
            vectors = self._normalized(parts)
            for classifier in self._classifiers if pairs else ():
                scores = _kernel(vectors, classifier.vectors) @ classifier.weights
                by_pair = dict(zip(pairs, scores.tolist(), strict=True))
                for row in np.flatnonzero(scores >= THRESHOLD).tolist():
                    subject, target = pairs[row]
                    # Both directions often score well. Only the better one is meant.
                    if by_pair.get((target, subject), 0) <= scores[row]:
                        yield from self._candidate(names, classifier, pairs[row], vectors[row])

    def _candidate(
        self, names: Names, classifier: _Classifier, pair: Pair, vector: np.ndarray
    ) -> Iterator[Candidate]:
        relation, confidence, (subjects, objects) = classifier[:3]
        found = candidate_between(names, pair[0], relation, pair[1], confidence, SOURCE)
        if found and found.subject.kind in subjects and found.object.kind in objects:
            short = (
                np.vstack([vector, classifier.vectors[: classifier.examples]]) @ self._projection
            )
            short /= np.linalg.norm(short, axis=1, keepdims=True)
            nearest = float((short[1:] @ short[0]).max())
            yield found._replace(vector=tuple(short[0].tolist()), nearest_example=nearest)

    def _fit(self, relation: str, rule: dict[str, Any], background: np.ndarray) -> _Classifier:
        positives, negatives, marked = [], [], []
        for pair, doc, prediction in self._read_marked(rule["examples"]):
            vectors = self._vectors_by_pair(doc, prediction)
            marked.append(pair)
            positives.append(vectors.pop(pair))
            negatives += [v for p, v in vectors.items() if _is_unrelated(p, pair, prediction, rule)]
        for pair, doc, prediction in self._read_marked(rule["counterexamples"]):
            negatives.append(self._vectors_by_pair(doc, prediction)[pair])
        types = tuple(
            set(rule[end]) or _types_of(nodes)
            for end, nodes in zip(("subject", "object"), zip(*marked, strict=True), strict=True)
        )
        closeness = (background @ np.transpose(positives)).max(axis=1)
        nearest = background[np.argsort(-closeness, kind="stable")[:BACKGROUND_PAIRS]]
        rows = np.vstack([*positives, *negatives, nearest])
        inverse = np.linalg.inv(_kernel(rows, rows) + RIDGE * np.eye(len(rows)))
        weights = inverse[:, : len(positives)].sum(axis=1)
        # For ridge regression, the score of a row that is left out has this closed form.
        left_out = (1 - weights / inverse.diagonal())[: len(positives)]
        weights = (weights / max(left_out.mean(), LEAST_USUAL_SCORE)).astype(np.float32)
        return _Classifier(relation, rule["confidence"], types, rows, weights, len(positives))

    def _vectors_by_pair(self, doc: Doc, prediction: Prediction) -> dict[Pair, np.ndarray]:
        pairs, parts = _parts(doc, prediction)
        return dict(zip(pairs, self._normalized(parts), strict=True))

    def _normalized(self, parts: np.ndarray) -> np.ndarray:
        """[pairs, parts, width] -> unit vectors, in which each part weighs the same."""
        centred = parts - self._centre
        centred /= np.linalg.norm(centred, axis=2, keepdims=True) * parts.shape[1] ** 0.5
        return centred.reshape(-1, self._centre.size)

    def _read(self, texts: Iterable[str]) -> Iterator[Doc]:
        docs = self._nlp.pipe(texts)
        return docs if self._nlp.has_pipe(MODEL) else self._model.pipe(docs)

    def _read_marked(self, texts: list[str]) -> Iterator[tuple[Pair, Doc, Prediction]]:
        """Read each example as one sentence, whose marked words are two of its spans."""
        marked = [read_example(text) for text in texts]
        for example, doc in zip(marked, self._read(one.text for one in marked), strict=True):
            found = [node for one in doc._.predictions for node in one.spans]
            subject, target = (_node_at(doc, *ends, found) for ends in example[1:])
            request = Request(doc, [(0, len(doc))], (subject, target))
            [[prediction]] = self._model.predictor([request], with_vectors=True)
            if not prediction.vectors or (subject, target) not in prediction.vectors.pairs:
                raise NewskgError(
                    f"In the example '{example.text}', the marks are inside one word, or too many "
                    "other names stand between them. Give a plainer sentence."
                )
            yield (subject, target), doc, prediction


@cache
def _background_texts() -> list[str]:
    """An even sample of the training sentences."""
    files = sorted(SENTENCES.glob("*.txt"))
    lines = [line for path in files for _, line in numbered_lines(path) if line]
    return [read_line(line).text for line in lines[:: len(lines) // BACKGROUND_SENTENCES]]


def _node_at(doc: Doc, start: int, end: int, found: list[Node]) -> Node:
    span = doc.char_span(start, end, alignment_mode="expand")
    assert span is not None
    types = [n.type for n in found if n.start < span.end and span.start < n.end]
    kind = next((kind for kind in reversed(types) if kind in labels.PARTIES), "misc")
    return Node(span.start, span.end, kind)


def _types_of(nodes: Iterable[Node]) -> set[str]:
    """The entity types of marked spans. The model often confuses the types of things."""
    seen = {entity_type(labels.LABEL_OF_TYPE[n.type]) for n in nodes if n.type in labels.NAMES}
    things = set(ENTITY_TYPES) - {PERSON, PLACE, GROUP}
    kept = {kind for kind in ENTITY_TYPES if kind in seen} | (things if seen & things else set())
    return kept or set(ENTITY_TYPES)


def _is_unrelated(other: Pair, marked: Pair, prediction: Prediction, rule: dict[str, Any]) -> bool:
    """Whether another pair of an example's sentence surely lacks the relation."""
    meant = {prediction.same.get(node, node) for node in other} | set(other)
    if other == marked[::-1]:
        return not rule["symmetric"]
    return not meant >= set(marked)


def _parts(doc: Doc, prediction: Prediction) -> tuple[list[Pair], np.ndarray]:
    """A sentence's pairs, and the [pairs, parts, width] that describe each.

    The parts are the model's own vector of the pair, and the means of its words' states and of
    their plain embeddings: over the subject, the object, the words between and the dependency path.
    """
    vectors = prediction.vectors
    assert vectors is not None
    pairs, tokens = list(vectors.pairs), vectors.tokens
    inside = {n: (n.start <= tokens) & (tokens < n.end) for n in {n for p in pairs for n in p}}
    above = {}
    for node in inside:
        root = doc[node.start : node.end].root
        above[node] = np.isin(tokens, [root.i, *(token.i for token in root.ancestors)])
    unnamed = ~np.any([np.zeros(len(tokens), bool), *inside.values()], axis=0)
    depths = np.array([sum(1 for _ in doc[index].ancestors) for index in tokens.tolist()])
    masks = np.zeros((len(pairs), 4, len(tokens)), np.float32)
    for row, (subject, target) in zip(masks, pairs, strict=True):
        first, last = sorted((subject, target))
        shared = above[subject] & above[target]
        path = (above[subject] ^ above[target]) | (shared & (depths == (depths * shared).max()))
        between = (first.end <= tokens) & (tokens < last.start)
        row[:] = inside[subject], inside[target], between & unnamed, path & unnamed
    masks /= masks.sum(axis=2, keepdims=True).clip(min=1)
    own = np.array([vectors.pairs[pair] for pair in pairs], np.float32)
    own = own.reshape(-1, 1, vectors.states.shape[1])
    return pairs, np.concatenate([own, masks @ vectors.states, masks @ vectors.embeddings], axis=1)


def _kernel(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The Gaussian kernel of unit vectors."""
    return np.exp(KERNEL_SHARPNESS * (rows @ columns.T - 1))
