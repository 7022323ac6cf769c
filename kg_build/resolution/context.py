"""Disambiguating a name by its context: the other names in its article.

Each candidate entity has a profile, which counts the names in its articles. The more rare names an
article shares with that profile, the likelier the article means that candidate.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from heapq import nlargest, nsmallest
from itertools import chain, groupby
from math import prod
from operator import attrgetter
from zlib import crc32

from kg_build.mentions.gazetteers import country_of
from kg_build.resolution.clusters import MentionCluster

# These limits keep the work for each cluster constant, however many articles there are.
PROFILE_ARTICLES = 60
MAX_CANDIDATES = 12

# Smoothing: added to the number of articles, so that a name can be rare in a small workspace.
UNSEEN_ARTICLES = 100
# The largest likelihood ratio of one shared name, and of one shared country or state.
MAX_NAME_RATIO, MAX_PLACE_RATIO = 30.0, 2.5
# A shared name counts only if its ratio is above this.
MIN_RATIO = 1.5
# The ratio of each name that is not shared, and the lower limit of their product.
UNSHARED_RATIO, MIN_UNSHARED_RATIO = 0.7, 0.1
# A likelihood ratio that shows two articles to be on the same topic.
SAME_TOPIC = 4.0
# With this many other names, sharing none with a candidate is evidence against the candidate.
ENOUGH_NAMES = 4
# The probability that the best candidate needs in order to be chosen.
MIN_PROBABILITY = 0.75
# An article is about each country that has this share of the mentions of its most named country.
MAIN_COUNTRY = 0.4


class ContextIndex:
    """The blocking keys of the names in each article, and the number of articles with each key."""

    def __init__(self, clusters: Iterable[MentionCluster]) -> None:
        """The clusters must be sorted by article."""
        self.names: dict[str, tuple[str, ...]] = {}
        self.places: set[str] = set()
        self.countries: set[str] = set()
        self.country_of: dict[str, str | None] = {}
        self.with_teams: set[str] = set()
        self.about_sport: set[str] = set()
        """The articles that name two teams or more."""
        self.settings: dict[str, tuple[str, ...]] = {}
        """The countries that each article is mostly about."""
        for article, own in groupby(clusters, attrgetter("article")):
            keys, named = set(), Counter[str]()
            for cluster in own:
                keys.add(cluster.key)
                if cluster.team:
                    if article in self.with_teams:
                        self.about_sport.add(article)
                    self.with_teams.add(article)
                if cluster.place:
                    self.places.add(cluster.key)
                    country = cluster.place.country or country_of(cluster.name)
                    self.country_of[cluster.key] = country
                    if country:
                        named[country] += cluster.size
                    if cluster.place.country == cluster.place.name:
                        self.countries.add(cluster.key)
            self.names[article] = tuple(keys)
            least = MAIN_COUNTRY * max(named.values(), default=0)
            self.settings[article] = tuple(country for country, n in named.items() if n >= least)
        self.articles = Counter(chain.from_iterable(self.names.values()))

    def countries_among(self, keys: Iterable[str]) -> set[str]:
        """The countries that these names are, or are states of."""
        return {country for key in keys if (country := self.country_of.get(key))}

    def frequency(self, key: str) -> float:
        """The share of all articles that have a name."""
        return self.articles[key] / (len(self.names) + UNSEEN_ARTICLES)

    def companions(self, cluster: MentionCluster) -> set[str]:
        """The other names in the cluster's article, without countries and states."""
        return self.other_names(cluster) - self.places

    def other_names(self, cluster: MentionCluster) -> set[str]:
        """The keys of the other names in the cluster's article."""
        keys = set(self.names[cluster.article])
        keys.remove(cluster.key)
        return keys


class CandidateEntity:
    """Clusters that are known to be one entity, to which an ambiguous name may also refer."""

    def __init__(self, clusters: list[MentionCluster], context: ContextIndex) -> None:
        self.context = context
        self.articles = {cluster.article for cluster in clusters}

    def shares(self, other_names: set[str]) -> bool:
        """Whether its articles have any of these names."""
        return not self._profile.keys().isdisjoint(other_names)

    def is_abroad(self, other_names: set[str]) -> bool:
        """Whether these names and the candidate's articles both have countries, but share none."""
        theirs = self.context.countries_among(other_names)
        return bool(theirs and self._countries) and theirs.isdisjoint(self._countries)

    @cached_property
    def _countries(self) -> set[str]:
        return self.context.countries_among(self._profile)

    def likelihood_ratio(self, other_names: set[str]) -> float:
        """How much likelier these names are in the candidate's articles than in any article.

        Only the two most informative shared names count.
        """
        context, profile = self.context, self._profile
        shared = profile.keys() & other_names
        penalty = max(UNSHARED_RATIO ** (len(other_names) - len(shared)), MIN_UNSHARED_RATIO)
        if not shared:
            return penalty
        size = min(len(self.articles), PROFILE_ARTICLES)
        total = len(context.names) + UNSEEN_ARTICLES
        ratios = [
            min(lift, MAX_PLACE_RATIO if key in context.places else MAX_NAME_RATIO)
            for key in shared
            if (lift := profile[key] / size * total / context.articles[key]) > MIN_RATIO
        ]
        return prod(sorted(ratios)[-2:]) * penalty

    @cached_property
    def _profile(self) -> Counter[str]:
        """How many articles have each name, in a fixed sample of the candidate's articles."""
        sample: Collection[str] = self.articles
        if len(sample) > PROFILE_ARTICLES:
            sample = nsmallest(PROFILE_ARTICLES, sample, key=lambda a: (crc32(a.encode()), a))
        return Counter(chain.from_iterable(map(self.context.names.__getitem__, sample)))


class Disambiguator:
    """Chooses among the best known candidates for an ambiguous name."""

    def __init__(self, groups: Mapping[str, list[MentionCluster]], context: ContextIndex) -> None:
        every = {group: CandidateEntity(members, context) for group, members in groups.items()}
        likeliest = nlargest(MAX_CANDIDATES, every, key=lambda g: (len(every[g].articles), g))
        self.candidates = {group: every[group] for group in likeliest}
        self.context = context

    def choose(
        self,
        cluster: MentionCluster,
        nil_odds: float,
        allowed: Callable[[MentionCluster, str, float], bool],
    ) -> str | None:
        """The group that a cluster most probably means, or None if none is probable enough.

        `nil_odds` are the odds that it means none of the candidates, where a candidate with one
        article has odds of 1. `allowed` may rule a group out, given its likelihood ratio.
        """
        other_names = self.context.other_names(cluster)
        # The prior is the article count squared: writers omit the full name only of the well known.
        odds = {}
        for group, candidate in self.candidates.items():
            ratio = candidate.likelihood_ratio(other_names)
            if allowed(cluster, group, ratio):
                odds[group] = len(candidate.articles) ** 2 * ratio
        best = max(odds, key=odds.__getitem__, default=None)
        total = nil_odds + sum(odds.values())
        return best if best and odds[best] >= MIN_PROBABILITY * total else None
