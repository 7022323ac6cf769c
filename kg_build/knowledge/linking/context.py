"""Disambiguation by context: adjusts each candidate's score by what else its articles say.

There are four kinds of evidence:

- Coherence: the article also names entities that the candidate is related to. These are its clues.
- Words: the text around the mention shares words with the candidate's description.
- Country: the article is set in the candidate's country.
- Place level: the text shows whether a town or a region of the same name is meant. `Quebec
  province` says so for Quebec, and also for the other places in the same list.
"""

import math
import re
from collections import Counter, defaultdict
from statistics import fmean

import polars as pl

from kg_build.knowledge.entity_types import head_words
from kg_build.knowledge.index import KnowledgeBaseIndex, Subject, distinct_rows, is_one_of
from kg_build.knowledge.linking.candidates import (
    CAPITALISED_PHRASE,
    MentionGroup,
    Passage,
    leading_place,
    places_in,
)
from kg_build.knowledge.linking.scoring import REGION_WORDS, SubjectFeatures
from kg_build.knowledge.properties import UNINFORMATIVE_PROPERTIES
from kg_build.knowledge.vocabulary import TripleRole
from kg_build.resolution.names import name_key

Scores = dict[MentionGroup, dict[Subject, float]]

# A candidate with this local score is an anchor: it is trusted as evidence for other groups.
ANCHOR_SCORE = 2.0

COHERENCE_WEIGHT = 2.2
WORDS_WEIGHT = 1.5
COUNTRY_WEIGHT = 4.0
# A candidate neither gains nor loses if its country has this share of the places in the articles.
NEUTRAL_SHARE = 0.15
# The neutral share is raised to this fraction of the highest share among the candidates. A country
# helps to choose between candidates, but is weak evidence that any of them is right.
NEUTRAL_OF_BEST_SHARE = 0.65
# The weights of a place's level when the text states it, and when only a list suggests it.
STATED_LEVEL_WEIGHT = 5.0
LISTED_LEVEL_WEIGHT = 2.0
# A sentence with this many places counts as a list.
MIN_LIST_LENGTH = 3

_WORD = re.compile(r"[^\W\d_]{4,}")
# Stop words, stemmed as `_content_words` does it.
_STOP = """that thi with from which also were their most more other first former part based into
    about after over since betwee known name used larges united state americ"""
_STOP_WORDS = frozenset(_STOP.split())

_PLACE_LEVELS = {
    **dict.fromkeys(("city", "town", "village", "municipality", "capital", "seat"), "town"),
    **dict.fromkeys(("country", "republic"), "country"),
    **{word: word for word in REGION_WORDS},
}
_PLURALS = {"states": "state", "provinces": "province", "counties": "county"}
# `state` after a name is not used, because it is often an adjective there: `Chinese state media`.
_AFTER = re.compile(r" (provinces?|county|counties|prefecture)\b")
_BEFORE = re.compile(r"\b(states?|provinces?|county|counties|prefecture) of $", re.IGNORECASE)
_LAST_OF_LIST = re.compile(r"\b(Provinces|Counties)$")


def add_context_scores(
    groups: list[MentionGroup],
    scores: Scores,
    annotated: dict[MentionGroup, Subject],
    features: dict[Subject, SubjectFeatures],
    knowledge: KnowledgeBaseIndex,
) -> Scores:
    """The local `scores` plus the evidence of context. `annotated` are the publisher's links."""
    anchors = dict(annotated)
    for group, shortlist in scores.items():
        best = max(shortlist, key=shortlist.__getitem__)
        if shortlist[best] >= ANCHOR_SCORE:
            anchors[group] = best
    subjects = {subject for shortlist in scores.values() for subject in shortlist}
    # A clue is the IRI of a related anchor, or the key of a name in the candidate's description.
    clues = _related_anchors(subjects, set(anchors.values()), knowledge)
    for subject in subjects:
        clues[subject] |= _named_in_description(subject)
    # A clue that many candidates share, such as a large country, is weaker evidence.
    counts = Counter(clue for found in clues.values() for clue in found)
    weights = {clue: 1 / (1 + math.log10(count) ** 2) for clue, count in counts.items()}

    group_clues = {
        group: _clues_from(group, anchors.get(group)) & weights.keys() for group in groups
    }
    article_clues: dict[str, set[str]] = defaultdict(set)
    for group in groups:
        for article in group.articles if group_clues[group] else ():
            article_clues[article] |= group_clues[group]
    country_shares, level_scores = _CountryShares(groups), _place_level_scores(groups, scores)
    descriptions = {subject: _content_words(subject.description or "") for subject in subjects}

    def rescored(group: MentionGroup, shortlist: dict[Subject, float]) -> dict[Subject, float]:
        articles = sorted({passage.article for passage in group.passages})
        contexts = [_content_words(f"{p.before} {p.after}") for p in group.passages]
        countries = {country for subject in shortlist if (country := features[subject].country)}
        shares = {country: country_shares.share(group, articles, country) for country in countries}
        neutral = max(NEUTRAL_SHARE, NEUTRAL_OF_BEST_SHARE * max(shares.values(), default=0))
        result = {}
        for subject, score in shortlist.items():
            # A group is not evidence for itself.
            wanted = clues[subject] - group_clues[group]
            coherence = [
                math.fsum(weights[clue] for clue in wanted & article_clues[article])
                for article in articles
            ]
            shared_words = [len(descriptions[subject] & words) for words in contexts]
            result[subject] = (
                score
                + COHERENCE_WEIGHT * fmean(map(math.tanh, coherence))
                + WORDS_WEIGHT * math.sqrt(fmean(map(math.tanh, shared_words)))
                + COUNTRY_WEIGHT * (shares.get(features[subject].country or "", neutral) - neutral)
                + level_scores.get((group, subject), 0)
            )
        return result

    return {group: rescored(group, shortlist) for group, shortlist in scores.items()}


def _related_anchors(
    subjects: set[Subject], anchors: set[Subject], knowledge: KnowledgeBaseIndex
) -> dict[Subject, set[str]]:
    """The IRIs of the anchors that share a statement with each subject."""
    subject_at = {node: subject for subject in subjects for node in subject.iris}
    anchor_at = {node: anchor.iri for anchor in anchors for node in anchor.iris}
    nodes = subject_at.keys() | anchor_at.keys()
    links = knowledge.triples([TripleRole.LINK], "subject", nodes).filter(
        is_one_of("object", nodes),
        ~pl.col("predicate").is_in(list(UNINFORMATIVE_PROPERTIES)),
    )
    neighbours = defaultdict(set)
    for ends in distinct_rows(links.select("subject", "object")).iter_rows():
        for one, other in ends, ends[::-1]:
            if one in subject_at and other in anchor_at:
                neighbours[subject_at[one]].add(anchor_at[other])
    return neighbours


def _named_in_description(subject: Subject) -> set[str]:
    """The keys of the names in a description, and of the town that starts `Halden Rovers`."""
    description, words = subject.description or "", (subject.label or "").split()
    names = CAPITALISED_PHRASE.findall(description)
    names += [" ".join(words[:n]) for n in (1, 2) if words[n:]]
    names += [p.name for p in places_in(f"{subject.label}; {description}") if p.is_state]
    return set(map(name_key, names))


def _clues_from(group: MentionGroup, anchor: Subject | None) -> set[str]:
    """The clues that a group adds to its articles: its names' keys, and its anchor's IRI."""
    return {*group.keys.values(), *([anchor.iri] if anchor else [])}


def _content_words(text: str) -> set[str]:
    """The stems of the longer words. `footballer` and `football` have the same stem."""
    return {word.removesuffix("s")[:6] for word in _WORD.findall(text.lower())} - _STOP_WORDS


class _CountryShares:
    """Where each article is set: each country's share of the places that the article names.

    For smoothing, the shares over all articles count as one more place in every article.
    """

    def __init__(self, groups: list[MentionGroup]) -> None:
        self._by_article: dict[str, Counter[str]] = defaultdict(Counter)
        self._overall: Counter[str] = Counter()
        for group in groups:
            if country := _country_of(group):
                self._overall[country] += len(group.articles)
                for article in group.articles:
                    self._by_article[article][country] += 1
        self._total = self._overall.total()

    def share(self, group: MentionGroup, articles: list[str], country: str) -> float:
        """A country's mean share in a group's articles.

        The group itself is not counted: the name `Georgia` cannot show which Georgia is meant.
        """
        own = _country_of(group)
        is_place, for_country = int(own is not None), int(own == country)
        elsewhere = self._overall[country] - for_country * len(group.articles)
        usual = elsewhere / max(self._total - is_place * len(group.articles), 1)
        shares = (
            (named[country] - for_country + usual) / (named.total() - is_place + 1)
            for named in map(self._by_article.__getitem__, articles)
        )
        return math.fsum(shares) / len(articles)


def _country_of(group: MentionGroup) -> str | None:
    place, _ = leading_place(group.name.split())
    return place.country if place and group.type != "Person" else None


def _place_level_scores(
    groups: list[MentionGroup], scores: Scores
) -> dict[tuple[MentionGroup, Subject], float]:
    """What each candidate place gains or loses by the level that the text gives to its name."""
    levels = {
        group: {
            subject: level for subject in scores.get(group, ()) if (level := _place_level(subject))
        }
        for group in groups
        if group.type == "Place"
    }
    sentences: dict[tuple[str, int], list[tuple[MentionGroup, Passage]]] = defaultdict(list)
    for group in levels:
        for passage in group.passages:
            sentences[passage.article, passage.sentence].append((group, passage))

    gains: dict[tuple[MentionGroup, Subject], float] = defaultdict(float)
    for _, places in sorted(sentences.items()):
        stated = [_stated_level(passage) for _, passage in places]
        is_list = len(places) >= MIN_LIST_LENGTH
        of_list = min(filter(None, stated), default=None) if is_list else None
        usual = _common_level([set(levels[group].values()) for group, _ in places])
        for (group, _), own in zip(places, stated, strict=True):
            articles = len({passage.article for passage in group.passages})
            for subject, level in levels[group].items():
                if wanted := own or of_list:
                    gain = STATED_LEVEL_WEIGHT * ((level == wanted) - (level == "town"))
                else:
                    gain = LISTED_LEVEL_WEIGHT * (level == usual)
                gains[group, subject] += gain / articles
    return {
        pair: max(-STATED_LEVEL_WEIGHT, min(gain, STATED_LEVEL_WEIGHT))
        for pair, gain in gains.items()
    }


def _stated_level(passage: Passage) -> str | None:
    found = (
        _AFTER.match(passage.after)
        or _BEFORE.search(passage.before)
        or _LAST_OF_LIST.search(passage.name)
    )
    return _PLURALS.get(found[1].lower(), found[1].lower()) if found else None


def _common_level(possible: list[set[str]]) -> str | None:
    """State or country, if all known places in a list can be that: `Ohio, Georgia and Texas`."""
    counts = Counter(level for levels in possible for level in levels)
    for level in "state", "country":
        if counts[level] >= MIN_LIST_LENGTH and counts[level] == len([*filter(None, possible)]):
            return level
    return None


def _place_level(subject: Subject) -> str | None:
    description = re.sub(r"\bsovereign state\b", "country", subject.description or "")
    words = [*(subject.label or "").lower().split()[1:], *head_words(description)]
    return next((_PLACE_LEVELS[word] for word in words if word in _PLACE_LEVELS), None)
