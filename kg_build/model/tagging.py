"""From the tagger's probabilities to spans and triggers, and one article's vote on names' types."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from kg_build.mentions.english import LEGAL_FORMS
from kg_build.model import labels
from kg_build.model.labels import NODE_TYPE

LEAST_TRIGGER = 0.1

_NAMES, _SPANS = len(labels.NAMES), len(labels.SPAN_TYPES)
# Types that one span's words may disagree on: the names, the two posts, and each other type alone.
_FAMILIES = np.array([0] * _NAMES + [1, 2, 2, 3, 4, 5, 6])
_IN_FAMILY = (_FAMILIES[:, None] == np.unique(_FAMILIES)).astype(np.float32)
_NO_SPAN, _GIVEN = -1, -2

# In the vote, each type starts with this much support, and another mention of the name adds 1.
PRIOR_SUPPORT = 0.1
# A longer name supports its type for its first or last word: "Lena Davenport", then "Davenport".
SUPPORT_OF_FIRST_WORD = {"per": 3.0, "org": 3.0, "team": 3.0, "prod": 3.0}
SUPPORT_OF_LAST_WORD = {"per": 15.0, "org": 1.0, "team": 3.0}
# The least chance that "Norvik said" means a company, if the article also has "Norvik Ltd".
LEAST_FOR_A_COMPANY = 0.1
# One article rightly uses one name as both of these types, so its sentence alone decides.
INTERCHANGEABLE = ("team", "loc"), ("nat", "grp")


class Tagged(NamedTuple):
    """A span of words, with the probability of each of `labels.NODE_TYPES`."""

    start: int
    end: int
    chances: np.ndarray

    @property
    def type(self) -> int:
        return int(self.chances.argmax())


def certain(start: int, end: int, kind: int, chance: float = 1.0) -> Tagged:
    """A span that can have only one type."""
    chances = np.zeros(len(labels.NODE_TYPES), np.float32)
    chances[kind] = chance
    return Tagged(start, end, chances)


def find_spans(tags: np.ndarray, is_pronoun: np.ndarray, given: list[Tagged]) -> list[Tagged]:
    """The spans in one sentence's [words, tags] probabilities. The `given` ones take precedence."""
    by_type = tags[:, 1::2] + tags[:, 2::2]
    family = np.where(tags[:, 0] < 0.5, (by_type @ _IN_FAMILY).argmax(axis=1), _NO_SPAN)
    for start, end, _ in given:
        family[start:end] = _GIVEN
    begins = tags[:, 1::2].sum(axis=1) > tags[:, 2::2].sum(axis=1)
    begins[1:] = (begins[1:] & (family[1:] >= 0)) | (family[1:] != family[:-1])
    begins[0] = True
    starts = np.flatnonzero(begins).tolist()
    spans = list(given)
    for start, end in zip(starts, [*starts[1:], len(tags)], strict=True):
        if family[start] >= 0:
            chances = np.zeros(len(labels.NODE_TYPES), np.float32)
            chances[:_SPANS] = by_type[start:end].mean(axis=0) * (family[start] == _FAMILIES)
            spans.append(Tagged(start, end, chances))
    pronouns = np.flatnonzero(is_pronoun & (family == _NO_SPAN)).tolist()
    return spans + [certain(word, word + 1, NODE_TYPE[labels.REFERENCE]) for word in pronouns]


def find_triggers(kinds: np.ndarray) -> list[Tagged]:
    """The triggers in one sentence's [words, event kinds] probabilities."""
    found = np.argwhere(kinds >= LEAST_TRIGGER).tolist()
    return [certain(word, word + 1, _SPANS + kind, kinds[word, kind]) for word, kind in found]


def vote_on_types(names: list[tuple[tuple[str, ...], Tagged]]) -> None:
    """Weigh each name's types by its other mentions in the article. `names` come with their words.

    The network reads one sentence at a time, and a headline does not show that its "Davenport" is
    the tennis player of the first paragraph. The `chances` are changed in place.
    """
    support: dict[tuple[str, ...], np.ndarray] = defaultdict(lambda: np.zeros(_NAMES))
    for words, span in names:
        support[words] += span.chances[:_NAMES]
    for words, kind in {(words, span.type) for words, span in names if len(words) > 1}:
        for part, weights in (
            (words[:1], SUPPORT_OF_FIRST_WORD),
            (words[-1:], SUPPORT_OF_LAST_WORD),
        ):
            support[part][kind] += weights.get(labels.NAMES[kind], 0)
    companies = {words[:1] for words, _ in names if words[-1].lower().strip(".") in LEGAL_FORMS}
    for words, span in names:
        own = span.chances[:_NAMES]
        others = PRIOR_SUPPORT + support[words] - own
        if words in companies:
            own[NODE_TYPE["org"]] = max(own[NODE_TYPE["org"]], LEAST_FOR_A_COMPANY)
        for pair in INTERCHANGEABLE:
            both = [NODE_TYPE[kind] for kind in pair]
            others[both] = others[both].sum()
        own[:] = own * others * min(own.sum(), 1) / (own @ others)
