"""How well a candidate fits the other names in the same articles."""

import math
import re
from collections import Counter, defaultdict
from statistics import fmean

import polars as pl

from kg_build.knowledge.index import KnowledgeBaseIndex, Subject, among, collect
from kg_build.knowledge.linking.countries import Whereabouts, capitalised_phrases, places_in
from kg_build.knowledge.linking.groups import Group
from kg_build.knowledge.linking.place_ranks import rank_support
from kg_build.knowledge.linking.profiles import Profile
from kg_build.knowledge.properties import UNINFORMATIVE
from kg_build.knowledge.vocabulary import Role
from kg_build.resolution.names import name_key

Scores = dict[Group, dict[Subject, float]]

# A group that scores this much before context is evidence for the others.
ANCHOR_SCORE = 2.0
CLUES = 2.2
WORDS = 1.5
COUNTRY = 4.0
# The share of its country in the articles at which a candidate neither gains nor loses.
EVEN_SHARE = 0.15
# A country tells candidates apart better than it tells whether the base has the entity at all.
OF_BEST_SHARE = 0.65

_WORD = re.compile(r"[^\W\d_]{4,}")
# In the form that `_content_words` gives them.
_COMMON = """that thi with from which also were their most more other first former part based into
    about after over since betwee known name used larges united state americ"""
_COMMON_WORDS = frozenset(_COMMON.split())


def in_context(
    groups: list[Group],
    scores: Scores,
    given: dict[Group, Subject],
    profiles: dict[Subject, Profile],
    knowledge: KnowledgeBaseIndex,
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
    whereabouts, ranked = Whereabouts(groups), rank_support(groups, scores)
    described = {subject: _content_words(subject.description or "") for subject in weighed}

    def rescored(group: Group, options: dict[Subject, float]) -> dict[Subject, float]:
        read = sorted({passage.article for passage in group.passages})
        around = [_content_words(f"{p.before} {p.after}") for p in group.passages]
        countries = {country for subject in options if (country := profiles[subject].country)}
        shares = {country: whereabouts.share(group, read, country) for country in countries}
        even = max(EVEN_SHARE, OF_BEST_SHARE * max(shares.values(), default=0))
        result = {}
        for subject, score in options.items():
            wanted = clues[subject] - signs[group]
            named = [math.fsum(weights[clue] for clue in wanted & shown[at]) for at in read]
            worded = [len(described[subject] & words) for words in around]
            result[subject] = (
                score
                + CLUES * fmean(map(math.tanh, named))
                + WORDS * math.sqrt(fmean(map(math.tanh, worded)))
                + COUNTRY * (shares.get(profiles[subject].country or "", even) - even)
                + ranked.get((group, subject), 0)
            )
        return result

    return {group: rescored(group, options) for group, options in scores.items()}


def _content_words(text: str) -> set[str]:
    """The longer words, cut so that `footballer` and `football` or `banks` and `bank` agree."""
    return {word.removesuffix("s")[:6] for word in _WORD.findall(text.lower())} - _COMMON_WORDS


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
    subjects: set[Subject], anchors: set[Subject], knowledge: KnowledgeBaseIndex
) -> dict[Subject, set[str]]:
    """The IRIs of the anchors that share a statement with each subject."""
    subject_at = {node: subject for subject in subjects for node in subject.members}
    anchor_at = {node: anchor.iri for anchor in anchors for node in anchor.members}
    nodes = subject_at.keys() | anchor_at.keys()
    links = knowledge.scan([Role.LINK], "subject", nodes).filter(
        among("object", nodes),
        ~pl.col("predicate").is_in(list(UNINFORMATIVE)),
    )
    neighbours = defaultdict(set)
    for ends in collect(links.select("subject", "object")).iter_rows():
        for one, other in ends, ends[::-1]:
            if one in subject_at and other in anchor_at:
                neighbours[subject_at[one]].add(anchor_at[other])
    return neighbours
