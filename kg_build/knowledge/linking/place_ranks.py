"""Whether a place is the town, or the state, province or county of the same name.

The text often says so (`Quebec province`), and then says it of every place in the same list.
"""

import re
from collections import Counter, defaultdict

from kg_build.knowledge.entity_types import head_words
from kg_build.knowledge.index import Subject
from kg_build.knowledge.linking.groups import Group, Passage

SHORTEST_LIST = 3
STATED_RANK = 5.0
LISTED_RANK = 2.0

REGION_WORDS = ("state", "province", "county", "prefecture")
_RANKS = {
    **dict.fromkeys(("city", "town", "village", "municipality", "capital", "seat"), "town"),
    **dict.fromkeys(("country", "republic"), "country"),
    **{word: word for word in REGION_WORDS},
}
_PLURALS = {"states": "state", "provinces": "province", "counties": "county"}
# `state` is left out after a name, where it is as often an adjective: `Chinese state media`.
_AFTER = re.compile(r" (provinces?|county|counties|prefecture)\b")
_BEFORE = re.compile(r"\b(states?|provinces?|county|counties|prefecture) of $", re.IGNORECASE)
_LAST_OF_LIST = re.compile(r"\b(Provinces|Counties)$")

Sentence = tuple[str, int]


def rank_support(
    groups: list[Group], scores: dict[Group, dict[Subject, float]]
) -> dict[tuple[Group, Subject], float]:
    """What a place gains or loses by the rank that its group's articles give it."""
    ranks = {
        group: {subject: rank for subject in scores.get(group, ()) if (rank := _rank(subject))}
        for group in groups
        if group.type == "Place"
    }
    sentences: dict[Sentence, list[tuple[Group, Passage]]] = defaultdict(list)
    for group in ranks:
        for passage in group.passages:
            sentences[passage.article, passage.sentence].append((group, passage))

    support: dict[tuple[Group, Subject], float] = defaultdict(float)
    for _, places in sorted(sentences.items()):
        stated = [_stated_rank(passage) for _, passage in places]
        is_list = len(places) >= SHORTEST_LIST
        of_list = min(filter(None, stated), default=None) if is_list else None
        usual = _usual_rank([set(ranks[group].values()) for group, _ in places])
        for (group, _), own in zip(places, stated, strict=True):
            articles = len({passage.article for passage in group.passages})
            for subject, rank in ranks[group].items():
                if wanted := own or of_list:
                    gain = STATED_RANK * ((rank == wanted) - (rank == "town"))
                else:
                    gain = LISTED_RANK * (rank == usual)
                support[group, subject] += gain / articles
    return {pair: max(-STATED_RANK, min(gain, STATED_RANK)) for pair, gain in support.items()}


def _stated_rank(passage: Passage) -> str | None:
    found = (
        _AFTER.match(passage.after)
        or _BEFORE.search(passage.before)
        or _LAST_OF_LIST.search(passage.name)
    )
    return _PLURALS.get(found[1].lower(), found[1].lower()) if found else None


def _usual_rank(possible: list[set[str]]) -> str | None:
    """State or country, if most places in a list can be one: `Ohio, Georgia and Texas`."""
    counts = Counter(rank for ranks in possible for rank in ranks)
    for rank in "state", "country":
        if counts[rank] >= SHORTEST_LIST and counts[rank] == len([*filter(None, possible)]):
            return rank
    return None


def _rank(subject: Subject) -> str | None:
    description = re.sub(r"\bsovereign state\b", "country", subject.description or "")
    words = [*(subject.label or "").lower().split()[1:], *head_words(description)]
    return next((_RANKS[word] for word in words if word in _RANKS), None)
