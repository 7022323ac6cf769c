"""How well a candidate fits the other names in the same articles."""

import math
from collections import Counter, defaultdict

import polars as pl

from kg_build.alignment.names import name_key
from kg_build.knowledge.countries import Whereabouts, capitalised_phrases, places_in
from kg_build.knowledge.groups import Group
from kg_build.knowledge.lookup import Knowledge, Subject, collect
from kg_build.knowledge.properties import UNINFORMATIVE
from kg_build.knowledge.scoring import Profile
from kg_build.knowledge.vocabulary import Role

Scores = dict[Group, dict[Subject, float]]

# A group's context is read from this many of its articles, which keeps the cost linear.
ARTICLES_READ = 30
# A group that scores this much before context is evidence for the others.
ANCHOR_SCORE = 2.0
CLUES = 2.5
COUNTRY = 2.0
# The share of its country in the articles at which a candidate neither gains nor loses.
EVEN_SHARE = 0.2


def in_context(
    groups: list[Group],
    scores: Scores,
    given: dict[Group, Subject],
    profiles: dict[Subject, Profile],
    knowledge: Knowledge,
) -> Scores:
    """The scores, raised where the articles name a candidate's neighbours or its country."""
    anchors = dict(given)
    for group, options in scores.items():
        best = max(options, key=options.__getitem__)
        if options[best] >= ANCHOR_SCORE:
            anchors[group] = best
    weighed = {subject for options in scores.values() for subject in options}
    clues = _neighbours(weighed, set(anchors.values()), knowledge)
    for subject in weighed:
        clues[subject] |= _named_in_description(subject)
    weights = _weights(Counter(clue for found in clues.values() for clue in found))

    signs = {group: _signs(group, anchors.get(group)) & weights.keys() for group in groups}
    shown: dict[str, set[str]] = defaultdict(set)
    for group in groups:
        for article in group.articles if signs[group] else ():
            shown[article] |= signs[group]
    whereabouts = Whereabouts(groups)

    def support(group: Group, subject: Subject) -> float:
        read = group.articles[:: math.ceil(len(group.articles) / ARTICLES_READ)]
        wanted = clues[subject] - signs[group]
        each = (math.fsum(weights[clue] for clue in wanted & shown[article]) for article in read)
        score = CLUES * math.fsum(map(math.tanh, each)) / len(read)
        if country := profiles[subject].country:
            score += COUNTRY * (whereabouts.share(read, country) - EVEN_SHARE)
        return score

    return {
        group: {subject: score + support(group, subject) for subject, score in options.items()}
        for group, options in scores.items()
    }


def _named_in_description(subject: Subject) -> set[str]:
    """The keys of the names in a description, and of the town that opens `Halden Rovers`."""
    description, words = subject.description or "", (subject.label or "").split()
    names = [*capitalised_phrases(description), *(" ".join(words[:n]) for n in (1, 2) if words[n:])]
    names += [
        place.name for place in places_in(f"{subject.label}; {description}") if place.is_state
    ]
    return set(map(name_key, names))


def _signs(group: Group, anchor: Subject | None) -> set[str]:
    """What a group shows of an article's context: its names' keys, and its subject's IRI."""
    return {*group.keys.values(), *([anchor.iri] if anchor else [])}


def _weights(bearers: Counter[str]) -> dict[str, float]:
    """A clue that many candidates share, such as a large country, says less for each."""
    return {clue: 1 / (1 + math.log10(count) ** 2) for clue, count in bearers.items()}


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
