"""The articles that are worth a model's time, out of however many there are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recommend.feed.edition import Edition, Shelf
from recommend.feed.readers import Reader
from recommend.feed.texts import summed

# A read counts half as much as one that is this many reads later.
HALF_LIFE_IN_READS = 15
NEIGHBOUR_WEIGHT = 0.2
# Freshness halves in the first of these, in hours; a likeness to the reader's reads in the second.
FRESH_HOURS, RELATED_HOURS = 24, 72
# How many candidates each source brings, for each one that the others bring.
SOURCES = {
    "topic": 2,
    "trend": 2,
    "graph": 1,
    "text": 1,
    "readers": 1,
    "fresh": 1,
    "category": 0.5,
}


@dataclass(frozen=True)
class Candidates:
    articles: np.ndarray
    merits: dict[str, np.ndarray]
    """By each source's own measure, from 0 to about 1. A source with nothing to say is absent."""
    topics: np.ndarray
    """The number of the followed topic that each is most about, or -1."""


def recall(
    edition: Edition,
    shelf: Shelf,
    reader: Reader,
    topics: Sequence[int],
    allowed: np.ndarray,
    count: int,
) -> Candidates:
    """The sources take turns to name their best of the `allowed` (a mask of the shelf)."""
    merits = {
        "fresh": 1 / (1 + shelf.age / FRESH_HOURS),
        # The 5 keeps a quiet site's single click from being a craze.
        "trend": np.log1p(shelf.heat) / np.log1p(shelf.heat.max(initial=0) + 5),
        **_interests(edition, shelf, reader, topics),
    }
    about = np.full(len(shelf.articles), -1)
    if topics:
        merits["topic"], about = _followed(edition, shelf, topics)
    turns, fading = np.full(len(allowed), np.inf), allowed / (1 + shelf.age / RELATED_HOURS)
    for source, merit in merits.items():
        best = best_of(merit * (allowed if source in ("trend", "fresh") else fading), count)
        turns[best] = np.minimum(turns[best], np.arange(len(best)) / SOURCES[source])
    for topic in topics:
        # A topic with few articles must not be crowded out by one with many.
        best = best_of(fading * (about == topic), count // (2 * len(topics)) + 1)
        turns[best] = 0
    chosen = np.sort(best_of(1 / (1 + turns), count))
    merits["appeal"] = np.log1p(shelf.readers) / np.log1p(shelf.readers.max(initial=0) + 5)
    return Candidates(
        shelf.articles[chosen],
        {source: merit[chosen] for source, merit in merits.items()},
        about[chosen],
    )


def _interests(
    edition: Edition, shelf: Shelf, reader: Reader, topics: Sequence[int]
) -> dict[str, np.ndarray]:
    archive, read = edition.archive, reader.read
    followed = [topic for topic in topics if topic < archive.topics.entities]
    if not len(read) and not followed:
        return {}
    weights = np.exp2(np.arange(1 - len(read), 1) / HALF_LIFE_IN_READS)
    interest = summed(archive.subjects, read, weights)
    interest[followed] += 1
    entities = np.flatnonzero(interest > 0)
    length = np.linalg.norm(interest[entities]) or 1
    graph = archive.corpus.graph
    interest += summed(graph.adjacency, entities, NEIGHBOUR_WEIGHT * interest[entities])
    merits = {"graph": np.sqrt(np.minimum(shelf.subjects @ interest / length, 1))}
    if len(read):
        words, categories = summed(archive.words, read, weights), archive.corpus.categories
        filed = np.bincount(categories[read], weights, len(archive.topics.categories) + 1)
        filed[0] = 0
        votes = edition.readership.votes(reader)[shelf.articles]
        merits |= {
            "text": np.sqrt(shelf.words @ words / (np.linalg.norm(words) or 1)),
            "category": filed[shelf.categories] / (weights.sum() + 1),
            "readers": votes / (votes.max(initial=0) + 0.5),
        }
    return merits


def _followed(
    edition: Edition, shelf: Shelf, numbers: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """How much each article is about a followed topic, and which. A narrow one comes first."""
    topics = edition.archive.topics
    merit, about = np.zeros(len(shelf.articles)), np.full(len(shelf.articles), -1)
    for number in sorted(numbers, key=lambda number: -topics.articles.lengths[number]):
        if not len(articles := topics.articles[number]):
            continue
        places = np.searchsorted(articles, shelf.articles).clip(max=len(articles) - 1)
        found = articles[places] == shelf.articles
        merit[found] = np.maximum(merit[found], 0.5 + topics.salience[number][places[found]] / 2)
        about[found] = number
    return merit, about


def best_of(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the greatest values above zero, the greatest first."""
    places = (values > 0).nonzero()[0]
    if len(places) > count:
        places = np.sort(places[np.argpartition(-values[places], count)[:count]])
    return places[np.argsort(-values[places], kind="stable")]
