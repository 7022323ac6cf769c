"""Which country a name, a description or an article has to do with."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from kg_build.knowledge.linking.groups import Group
from kg_build.mentions.gazetteers import Place, known_place

LONGEST_PLACE = 4

_CAPITALISED = re.compile(r"[A-Z][\w.'’]*(?: [A-Z][\w.'’]*)*")


def capitalised_phrases(text: str) -> list[str]:
    return _CAPITALISED.findall(text)


def places_in(text: str) -> Iterator[Place]:
    """The countries, states and demonyms in a description or a name."""
    for phrase in capitalised_phrases(text):
        words = phrase.split()
        while words:
            place, length = _opening_place(words)
            if place:
                yield place
            del words[: max(length, 1)]


def without_country(name: str) -> tuple[str, str | None]:
    """`U.S. Coast Guard` gives `Coast Guard` and the country."""
    words = name.split()
    place, length = _opening_place(words)
    if place and place.country == place.name and len(words) - length > 1:
        return " ".join(words[length:]), place.country
    return name, None


def _opening_place(words: list[str]) -> tuple[Place | None, int]:
    for length in range(min(LONGEST_PLACE, len(words)), 0, -1):
        if place := known_place(" ".join(words[:length])):
            return place, length
    return None, 0


class Whereabouts:
    """Where each article is set, as shares of the countries that it names.

    The countries of the whole collection count as one more name in every article.
    """

    def __init__(self, groups: list[Group]) -> None:
        self._named: dict[str, Counter[str]] = defaultdict(Counter)
        self._everywhere: Counter[str] = Counter()
        for group in groups:
            if country := _country_of(group):
                self._everywhere[country] += len(group.articles)
                for article in group.articles:
                    self._named[article][country] += 1
        self._total = self._everywhere.total()

    def share(self, group: Group, articles: list[str], country: str) -> float:
        """A country's share around a group. `Georgia` is no evidence for which Georgia it is."""
        own = _country_of(group)
        itself, for_country = int(own is not None), int(own == country)
        elsewhere = self._everywhere[country] - for_country * len(group.articles)
        usual = elsewhere / max(self._total - itself * len(group.articles), 1)
        shares = (
            (named[country] - for_country + usual) / (named.total() - itself + 1)
            for named in map(self._named.__getitem__, articles)
        )
        return math.fsum(shares) / len(articles)


def _country_of(group: Group) -> str | None:
    place, _ = _opening_place(group.name.split())
    return place.country if place and group.type != "Person" else None
