"""Evidence from the company that a name keeps: the other names in its articles."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from heapq import nlargest, nsmallest
from itertools import chain, groupby
from math import prod
from operator import attrgetter
from zlib import crc32

from kg_build.resolution.clusters import MentionCluster

# These bound the work for each referent, however large the archive grows.
PROFILE_ARTICLES = 60
MOST_CANDIDATES = 12

# A small archive is treated as part of one this large, or no shared name would look rare.
UNSEEN_ARTICLES = 100
# The most that one shared name, or one shared country or state, multiplies the odds by.
MOST_BY_NAME, MOST_BY_PLACE = 30.0, 2.5
# The least that one must multiply them by to count.
TELLING = 1.5
# What each name that is not shared multiplies them by, and the least that all of those do.
UNSHARED, LEAST = 0.7, 0.1
# A fit that shows two articles to be about the same affairs.
LINKED = 4.0
# An article with this many other names, and none in common with an entity's, is about other things.
ENOUGH_NAMES = 4
# The share of the odds that the best candidate needs.
SURE = 0.75


class Context:
    """The names of every article, by their keys."""

    def __init__(self, referents: Iterable[MentionCluster]) -> None:
        """The referents come article by article."""
        self.names: dict[str, tuple[str, ...]] = {}
        self.places: set[str] = set()
        self.countries: set[str] = set()
        self.country_of: dict[str, str | None] = {}
        self.with_teams: set[str] = set()
        for article, own in groupby(referents, attrgetter("article")):
            keys = set()
            for referent in own:
                keys.add(referent.key)
                if referent.team:
                    self.with_teams.add(article)
                if referent.place:
                    self.places.add(referent.key)
                    self.country_of[referent.key] = referent.place.country
                    if referent.place.country == referent.place.name:
                        self.countries.add(referent.key)
            self.names[article] = tuple(keys)
        self.articles = Counter(chain.from_iterable(self.names.values()))

    def countries_among(self, keys: Iterable[str]) -> set[str]:
        """The countries that these names are, or are states of."""
        return {country for key in keys if (country := self.country_of.get(key))}

    def beside(self, referent: MentionCluster) -> set[str]:
        keys = set(self.names[referent.article])
        keys.remove(referent.key)
        return keys


class Candidate:
    """Referents that are known to be one entity, which others may turn out to mean too."""

    def __init__(self, referents: list[MentionCluster], context: Context) -> None:
        self.context = context
        self.articles = {referent.article for referent in referents}

    def shares(self, beside: set[str]) -> bool:
        """Whether its articles have any of these names."""
        return not self._profile.keys().isdisjoint(beside)

    def is_abroad(self, beside: set[str]) -> bool:
        """Whether these names and its articles both name countries, and none in common."""
        theirs = self.context.countries_among(beside)
        return bool(theirs and self._countries) and theirs.isdisjoint(self._countries)

    @cached_property
    def _countries(self) -> set[str]:
        return self.context.countries_among(self._profile)

    def fit(self, beside: set[str]) -> float:
        """How many times likelier this entity makes the names beside a referent."""
        context, profile = self.context, self._profile
        shared = profile.keys() & beside
        penalty = max(UNSHARED ** (len(beside) - len(shared)), LEAST)
        if not shared:
            return penalty
        size = min(len(self.articles), PROFILE_ARTICLES)
        total = len(context.names) + UNSEEN_ARTICLES
        telling = [
            min(lift, MOST_BY_PLACE if key in context.places else MOST_BY_NAME)
            for key in shared
            if (lift := profile[key] / size * total / context.articles[key]) > TELLING
        ]
        return prod(sorted(telling)[-2:]) * penalty

    @cached_property
    def _profile(self) -> Counter[str]:
        """How many of a fixed sample of its articles have each name."""
        sample: Collection[str] = self.articles
        if len(sample) > PROFILE_ARTICLES:
            sample = nsmallest(PROFILE_ARTICLES, sample, key=lambda a: (crc32(a.encode()), a))
        return Counter(chain.from_iterable(map(self.context.names.__getitem__, sample)))


class Choice:
    """The entities that an ambiguous name may mean."""

    def __init__(self, candidates: Mapping[str, Candidate]) -> None:
        likeliest = nlargest(
            MOST_CANDIDATES, candidates, key=lambda g: (len(candidates[g].articles), g)
        )
        self.candidates = {group: candidates[group] for group in likeliest}

    def of(
        self, beside: set[str], stranger: float, allowed: Callable[[str, float], bool] | None = None
    ) -> str | None:
        """The group that a referent with these names beside it surely means, if any.

        `stranger` is the odds that it means none, against 1 for a candidate of one article.
        `allowed` is asked of each group, with its fit.
        """
        # Squared, since a writer leaves out the full name only of those who are well known.
        odds = {}
        for group, candidate in self.candidates.items():
            fit = candidate.fit(beside)
            if not allowed or allowed(group, fit):
                odds[group] = len(candidate.articles) ** 2 * fit
        best = max(odds, key=odds.__getitem__, default=None)
        return best if best and odds[best] >= SURE * (stranger + sum(odds.values())) else None
