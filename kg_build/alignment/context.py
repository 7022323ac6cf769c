"""Evidence from the company that a name keeps: the other names in its articles."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from heapq import nlargest, nsmallest
from math import prod
from zlib import crc32

from kg_build.alignment.referents import Referent

# These bound the work for each referent, however large the archive grows.
PROFILE_ARTICLES = 60
MOST_CANDIDATES = 12

# A small archive is treated as part of one this large, or no shared name would look rare.
UNSEEN_ARTICLES = 100
# The most that one shared name, or one shared country or state, multiplies the odds by.
MOST_BY_NAME, MOST_BY_PLACE = 30.0, 2.5
# What each name that is not shared multiplies them by, and the least that all of those do.
UNSHARED, LEAST = 0.7, 0.1
# A fit that shows two articles to be about the same affairs.
LINKED = 4.0
# The share of the odds that the best candidate needs.
SURE = 0.75


class Context:
    """The names of every article, by their keys."""

    def __init__(self, referents: Iterable[Referent]) -> None:
        self.names: dict[str, set[str]] = defaultdict(set)
        self.places: set[str] = set()
        self.countries: set[str] = set()
        self.with_teams: set[str] = set()
        for referent in referents:
            self.names[referent.article].add(referent.key)
            if referent.team:
                self.with_teams.add(referent.article)
            if referent.place:
                self.places.add(referent.key)
                if referent.place.country == referent.place.name:
                    self.countries.add(referent.key)
        self.articles = Counter(key for keys in self.names.values() for key in keys)

    def beside(self, referent: Referent) -> set[str]:
        return self.names[referent.article] - {referent.key}


class Candidate:
    """Referents that are known to be one entity, which others may turn out to mean too."""

    def __init__(self, referents: list[Referent], context: Context) -> None:
        self.context = context
        self.articles = {referent.article for referent in referents}
        self._profile: Counter[str] | None = None

    def fit(self, referent: Referent) -> float:
        """How many times likelier this entity makes the other names in a referent's article."""
        context = self.context
        if self._profile is None:
            sample = nsmallest(
                PROFILE_ARTICLES, self.articles, key=lambda a: (crc32(a.encode()), a)
            )
            self._profile = Counter(key for article in sample for key in context.names[article])
        size = min(len(self.articles), PROFILE_ARTICLES)
        total = len(context.names) + UNSEEN_ARTICLES
        beside = context.beside(referent)
        lifts = [
            min(
                self._profile[key] / size * total / context.articles[key],
                MOST_BY_PLACE if key in context.places else MOST_BY_NAME,
            )
            for key in beside & self._profile.keys()
        ]
        telling = nlargest(2, (lift for lift in lifts if lift > 1.5))
        return prod(telling) * max(UNSHARED ** (len(beside) - len(lifts)), LEAST)


class Choice:
    """The entities that an ambiguous name may mean."""

    def __init__(self, candidates: Mapping[str, Candidate]) -> None:
        likeliest = nlargest(
            MOST_CANDIDATES, candidates, key=lambda g: (len(candidates[g].articles), g)
        )
        self.candidates = {group: candidates[group] for group in likeliest}

    def of(
        self, referent: Referent, stranger: float, allowed: Callable[[str], bool] = bool
    ) -> str | None:
        """The group that a referent surely means, if any.

        `stranger` is the odds that it means none, against 1 for a candidate of one article.
        """
        # Squared, since a writer leaves out the full name only of those who are well known.
        odds = {
            group: len(candidate.articles) ** 2 * candidate.fit(referent)
            for group, candidate in self.candidates.items()
            if allowed(group)
        }
        best = max(odds, key=odds.__getitem__, default=None)
        return best if best and odds[best] >= SURE * (stranger + sum(odds.values())) else None
