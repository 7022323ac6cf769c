"""From the probabilities of one sentence's links to its facts, events and coreference."""

from typing import NamedTuple

import numpy as np

from kg_build.model import labels
from kg_build.model.labels import LINK
from kg_build.model.predictions import Node, PredictedEvent, PredictedFact, Prediction

# Whatever is less likely than this is not reported.
FLOOR = 0.1
LIKELY = 0.5

_RELATIONS = len(labels.RELATIONS)
_AFFILIATIONS = [LINK[name] for name in labels.AFFILIATIONS]


class PairProbabilities(NamedTuple):
    pairs: np.ndarray
    links: np.ndarray
    fact_status: np.ndarray
    event_status: np.ndarray


def add_links(
    prediction: Prediction,
    nodes: list[Node],
    chances: list[float],
    scores: PairProbabilities,
    calibration: tuple[float, float],
) -> None:
    """Add the facts, events and coreference. `chances` are the nodes' own probabilities."""
    links = np.zeros((len(nodes), len(nodes), len(LINK)), np.float32)
    links[tuple(scores.pairs.T)] = scores.links
    prediction.facts = _facts(nodes, links, scores, calibration)
    for row in np.flatnonzero(scores.pairs[:, 0] == scores.pairs[:, 1]).tolist():
        trigger = scores.pairs[row, 0]
        node, status = nodes[trigger], labels.EVENT_STATUSES[scores.event_status[row].argmax()]
        arguments = {
            name: _ranked(nodes, links[trigger, :, LINK[name]], FLOOR) for name in labels.ARGUMENTS
        }
        prediction.events.append(
            PredictedEvent(node.type, node.start, status, chances[trigger], arguments)
        )
    same = (links[:, :, LINK["same"]] + links[:, :, LINK["same"]].T) / 2
    for number in np.flatnonzero(same.max(axis=1) >= LIKELY).tolist():
        others = [other for other, _ in _ranked(nodes, same[number], LIKELY)]
        # A name says more than another reference.
        prediction.same[nodes[number]] = min(others, key=lambda n: n.type == labels.REFERENCE)


def stated_probabilities(
    links: np.ndarray, fact_status: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """[pairs, relations]: that a pair has the relation in any status, and as holding or ended.

    The likeliest affiliation gets the probability of all three, since each says that the person
    belongs to the organization.
    """
    related = links[:, :_RELATIONS].copy()
    each = related[:, _AFFILIATIONS]
    is_best = each.argmax(axis=1)[:, None] == np.arange(len(_AFFILIATIONS))
    related[:, _AFFILIATIONS] = is_best * (1 - (1 - each).prod(axis=1, keepdims=True))
    return related, related * fact_status[:, :, :2].sum(axis=2)


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    clipped = probabilities.clip(1e-4, 1 - 1e-4)
    return np.log(clipped / (1 - clipped))


def _facts(
    nodes: list[Node],
    links: np.ndarray,
    scores: PairProbabilities,
    calibration: tuple[float, float],
) -> list[PredictedFact]:
    related, stated = stated_probabilities(scores.links, scores.fact_status)
    confidences = 1 / (1 + np.exp(-calibration[0] * log_odds(stated) - calibration[1]))

    def best(chances: np.ndarray) -> Node | None:
        return nodes[chances.argmax()] if chances.max() >= LIKELY else None

    facts = []
    for row, number in np.argwhere(related >= FLOOR).tolist():
        (subject, target), relation = scores.pairs[row], labels.RELATIONS[number]
        to_both = np.minimum(links[:, subject], links[:, target])
        posts = np.minimum(links[subject, :, LINK["HOLDS"]], links[:, target, LINK["of"]])
        facts.append(
            PredictedFact(
                relation,
                nodes[subject],
                nodes[target],
                labels.FACT_STATUSES[scores.fact_status[row, number].argmax()],
                float(confidences[row, number]),
                posts=tuple(sorted(post for post, _ in _ranked(nodes, posts, LIKELY))),
                of=best(links[target, :, LINK["of"]]) if relation == "HOLDS" else None,
                share=best(to_both[:, LINK["stake"]]),
                since=best(to_both[:, LINK["since"]]),
                until=best(to_both[:, LINK["until"]]),
            )
        )
    return facts


def _ranked(nodes: list[Node], chances: np.ndarray, least: float) -> list[tuple[Node, float]]:
    found = [(nodes[number], p) for number, p in enumerate(chances.tolist()) if p >= least]
    return sorted(found, key=lambda pair: -pair[1])
