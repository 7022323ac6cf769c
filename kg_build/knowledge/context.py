"""How well a candidate fits the other names in the same articles."""

import math
import re
from collections import Counter, defaultdict

import polars as pl

from kg_build.knowledge.candidates import Group
from kg_build.knowledge.lookup import Knowledge, Subject, collect
from kg_build.knowledge.names import name_key
from kg_build.knowledge.properties import UNINFORMATIVE
from kg_build.knowledge.vocabulary import Role

Scores = dict[str, dict[Subject, float]]

# A group's context is read from this many of its articles, which keeps the cost linear.
ARTICLES_READ = 30
# A group that scores this much before context is evidence for the others.
ANCHOR_SCORE = 2.0
CONTEXT = 2.5

_CAPITALISED = re.compile(r"[A-Z][\w.'’-]*(?: [A-Z][\w.'’-]*)*")


def in_context(
    groups: list[Group], scores: Scores, given: dict[str, Subject], knowledge: Knowledge
) -> Scores:
    """The scores, raised where an article names a candidate's neighbour or what describes it."""
    anchors = dict(given)
    for group_id, options in scores.items():
        best = max(options, key=options.__getitem__)
        if options[best] >= ANCHOR_SCORE:
            anchors[group_id] = best
    weighed = {subject for options in scores.values() for subject in options}
    clues = _neighbours(weighed, set(anchors.values()), knowledge)
    for subject in weighed:
        clues[subject] |= set(map(name_key, _CAPITALISED.findall(subject.description or "")))

    signs = {group.id: _signs(group, anchors.get(group.id)) for group in groups}
    useful = set().union(*clues.values())
    shown: dict[str, set[str]] = defaultdict(set)
    for group in groups:
        if found := signs[group.id] & useful:
            for article in group.articles:
                shown[article] |= found
    weights = _weights(Counter(clue for found in clues.values() for clue in found))

    def support(group: Group, subject: Subject) -> float:
        wanted = clues[subject] - signs[group.id]
        step = math.ceil(len(group.articles) / ARTICLES_READ)
        read = group.articles[::step]
        each = (math.fsum(weights[clue] for clue in wanted & shown[article]) for article in read)
        return CONTEXT * math.fsum(map(math.tanh, each)) / len(read)

    return {
        group.id: {
            found: score + support(group, found) for found, score in scores[group.id].items()
        }
        for group in groups
        if group.id in scores
    }


def _signs(group: Group, anchor: Subject | None) -> set[str]:
    """What a group shows of an article's context: its names' keys, and its subject's IRI."""
    return {name_key(name) for name in (group.name, *group.names)} | (
        {anchor.iri} if anchor else set()
    )


def _weights(bearers: Counter[str]) -> dict[str, float]:
    """A clue that many candidates share, such as a large country, says less for each."""
    return {clue: 1 / (1 + math.log10(count)) for clue, count in bearers.items()}


def _neighbours(
    subjects: set[Subject], anchors: set[Subject], knowledge: Knowledge
) -> dict[Subject, set[str]]:
    """The IRIs of the anchors that share a statement with each subject."""
    subject_at = {node: subject for subject in subjects for node in subject.members}
    anchor_at = {node: anchor.iri for anchor in anchors for node in anchor.members}
    nodes = subject_at.keys() | anchor_at.keys()
    links = knowledge.scan([Role.LINK], "subject", nodes).filter(
        pl.col("object").is_in(pl.Series(list(nodes), dtype=pl.String).implode()),
        ~pl.col("predicate").is_in(list(UNINFORMATIVE)),
    )
    neighbours = defaultdict(set)
    for ends in collect(links.select("subject", "object")).iter_rows():
        for one, other in ends, ends[::-1]:
            if one in subject_at and other in anchor_at:
                neighbours[subject_at[one]].add(anchor_at[other])
    return neighbours
