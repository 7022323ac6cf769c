"""Disambiguating a name by its context: the other names in its article.

Each candidate entity has a profile, which counts the names in its articles. The more rare names an
article shares with that profile, the likelier the article means that candidate.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from heapq import nlargest, nsmallest
from itertools import chain
from math import inf, nextafter, prod
from zlib import crc32

import numpy as np
import polars as pl

from kg_build.memo import digest_of
from kg_build.resolution.clusters import MentionCluster

# These limits keep the work for each cluster constant, however many articles there are.
PROFILE_ARTICLES = 60
MAX_CANDIDATES = 12

# The leading bits that are kept of the number of articles with a name, and of all articles.
COUNT_BITS, TOTAL_BITS = 2, 4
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


def rounded(counts: np.ndarray, bits: int) -> np.ndarray:
    """Each count as the middle of the range of those that have the same leading bits."""
    step = 2 ** (np.frexp(counts)[1] - bits).clip(min=0)
    return np.asarray(counts // step * step + (step - 1) / 2)


class ContextIndex:
    """The blocking keys of the names in each article, and the number of articles with each key.

    Those numbers are rounded, so that a new article changes few of them. Each use of one is noted
    in `assumed`: a later build need not repeat a decision while its assumptions hold.
    """

    def __init__(self, clusters: pl.DataFrame) -> None:
        """`clusters` are rows of a `ClusterTable`, sorted by article."""
        places = clusters.filter("place")
        keys = places.group_by("key").agg(pl.col("country").last(), pl.col("is_country").any())
        self.country_of: dict[str, str | None] = dict(keys.select("key", "country").iter_rows())
        self.places = set(self.country_of)
        self.countries = set(keys.filter("is_country")["key"])

        named = clusters.select("article_id", "key").unique(maintain_order=True)
        counts = named.group_by("key").len().with_row_index("number")
        self.counts = counts.select("key", count=rounded(counts["len"].to_numpy(), COUNT_BITS))
        self._counts: dict[str, float] = dict(
            zip(*map(pl.Series.to_list, self.counts), strict=True)
        )
        self._keys = np.array(list(self._counts), dtype=object)
        named = named.join(counts.drop("len"), on="key", maintain_order="left")
        self._numbers = named["number"].to_numpy()

        size = pl.col("size")
        settings = (
            places.drop_nulls("country")
            .group_by("article_id", "country")
            .agg(size.sum())
            .filter(size >= MAIN_COUNTRY * size.max().over("article_id"))
            .group_by("article_id")
            .agg(settings=pl.col("country").sort().str.join("|"))
        )
        teams = clusters.filter("team").group_by("article_id").len("teams")
        kinds = keys.select("key", kind=digest_of("country", "is_country"))
        articles = (
            named.join(kinds, on="key", how="left", maintain_order="left")
            .select("article_id", names=digest_of("key", "kind"))
            .group_by("article_id", maintain_order=True)
            .agg(pl.col("names").sum(), pl.len())
            .join(settings, on="article_id", how="left", maintain_order="left")
            .join(teams, on="article_id", how="left", maintain_order="left")
            .with_columns(pl.col("teams").fill_null(0), end=pl.col("len").cum_sum())
        )
        self._total = float(rounded(np.array(len(articles) + UNSEEN_ARTICLES), TOTAL_BITS))
        self.articles = articles.select(
            "article_id",
            "teams",
            context=digest_of("names", "settings", "teams", pl.lit(self._total)),
        )
        """For each article, its number of `teams`, and a digest of all that is known of it here."""
        self._about = {
            row[0]: row[1:]
            for row in articles.select("article_id", "end", "len", "settings", "teams").rows()
        }
        self._names: dict[str, frozenset[str]] = {}
        self.assumed: set[tuple[str, float, float]] = set()
        """Keys, each with the least and the greatest count that would have had the same effect."""

    def names(self, article: str) -> frozenset[str]:
        if (names := self._names.get(article)) is None:
            end, count, *_ = self._about[article]
            names = self._names[article] = frozenset(self._keys[self._numbers[end - count : end]])
        return names

    def forget_names(self) -> None:
        """Free the memory that `names` has filled."""
        self._names.clear()

    def settings(self, article: str) -> list[str]:
        """The countries that an article is mostly about."""
        countries = self._about[article][2]
        return countries.split("|") if countries else []

    def is_about_sport(self, article: str) -> bool:
        """Whether an article names two teams or more."""
        return bool(self._about[article][3] > 1)

    def is_in_at_most(self, key: str, articles: float) -> bool:
        found = self._counts[key] <= articles
        self.assumed.add((key, 0, articles) if found else (key, nextafter(articles, inf), inf))
        return found

    def lift(self, key: str, share: float, least: float, most: float) -> float:
        """How many times as frequent a name is among some articles as among all, up to `most`.

        `share` of those articles have it. The result is 0 unless it is above `least`.
        """
        count, expected = self._counts[key], share * self._total
        if count <= (limit := expected / most):
            self.assumed.add((key, 0, limit))
            return most
        if count >= (limit := expected / least):
            self.assumed.add((key, limit, inf))
            return 0
        self.assumed.add((key, count, count))
        return expected / count

    def countries_among(self, keys: Iterable[str]) -> set[str]:
        """The countries that these names are, or are states of."""
        return {country for key in keys if (country := self.country_of.get(key))}

    def companions(self, cluster: MentionCluster) -> set[str]:
        """The other names in the cluster's article, without countries and states."""
        return self.other_names(cluster) - self.places

    def other_names(self, cluster: MentionCluster) -> set[str]:
        """The keys of the other names in the cluster's article."""
        keys = set(self.names(cluster.article))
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
        places, lift = context.places, context.lift
        ratios = [
            ratio
            for key in shared
            if (
                ratio := lift(
                    key,
                    profile[key] / size,
                    MIN_RATIO,
                    MAX_PLACE_RATIO if key in places else MAX_NAME_RATIO,
                )
            )
        ]
        return prod(sorted(ratios)[-2:]) * penalty

    @cached_property
    def _profile(self) -> Counter[str]:
        """How many articles have each name, in a fixed sample of the candidate's articles."""
        sample: Collection[str] = self.articles
        if len(sample) > PROFILE_ARTICLES:
            sample = nsmallest(PROFILE_ARTICLES, sample, key=lambda a: (crc32(a.encode()), a))
        return Counter(chain.from_iterable(map(self.context.names, sample)))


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
