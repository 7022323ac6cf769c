"""Keeping namesakes apart: dividing a group whose articles describe different people or things.

Each cluster has *traits*, such as a field of work, a country or an age. Traits that differ score
against two clusters being one entity, and rare names that their articles share score for it. A
cluster starts a new *part* of its group only if the balance is against every part so far.

Clusters are taken in a fixed order that depends only on their content. A group has at most
MAX_CANDIDATES parts, and a part's profile has at most PROFILE_ARTICLES clusters, so the cost is
linear.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from math import log
from typing import Any
from zlib import crc32

import polars as pl

from kg_build.mentions import senses
from kg_build.mentions.gazetteers import country_of
from kg_build.resolution.cluster_table import ClusterTable
from kg_build.resolution.clusters import MentionCluster
from kg_build.resolution.context import (
    MAX_CANDIDATES,
    MAX_NAME_RATIO,
    PROFILE_ARTICLES,
    ContextIndex,
)
from kg_build.resolution.names import national_institution
from kg_build.resolution.occupations import SPORT, are_related
from kg_build.resolution.type_votes import STRONG
from kg_build.resolution.units import Unit, UnitResolver

# A part's group is its name's group, this mark, and the id of one of its articles.
NAMESAKE = "\t"

# The scores add up like log-odds. Two clusters are different entities at this balance.
APART = 3.0
# The score if both have a trait, and no value in common.
DIFFERENT = {
    "nationality": 3.0,
    "affiliation": 1.0,
    "home": 1.0,
    "article countries": 1.0,
    "one name": 2.0,
    "seat": 3.0,
    "jurisdiction": 10.0,
}
SAME_FIELD, RELATED_FIELD, OTHER_FIELD = -1.0, 1.0, 3.0
OTHER_AGE, OTHER_KIND = 5.0, 3.0
# Years by which two ages may differ: once the articles' dates are allowed for, and without dates.
AGE_TOLERANCE, UNDATED_AGE_TOLERANCE = 3, 15
# People in these fields are named in reports of matches too.
_NEAR_SPORT = frozenset({SPORT, "politics", "arts", "media", "police", "medicine"})
# One thing is often given several of these types.
_SIMILAR_TYPES = frozenset({"Organization", "Product", "Event", "Concept"})

# A trait's value or a name counts for a part if it has at least this share of the part's.
USUAL_VALUE, USUAL_NAME = 0.2, 0.05
# A shared name counts if it is this many times as frequent in a part as in the whole archive.
MIN_LIFT = 3.0
# Where namesakes are known, an article is about one of these people only with this lead.
MIN_MARGIN = 1.0

Traits = Mapping[str, frozenset[Any]]


def separate_namesakes(table: ClusterTable, resolver: UnitResolver) -> None:
    """Give new groups to the namesakes in each group. The largest part keeps the group."""
    members = table.unidentified("row", unit="group").filter(pl.col("unit").is_duplicated())
    table.update(resolver.decide("namesakes", members, _namesakes))


def _namesakes(unit: Unit) -> Iterator[tuple[MentionCluster, str]]:
    parts = sorted(_divide(unit.own, unit.context), key=lambda p: (-len(p), p[0].article))
    for number, part in enumerate(parts[1:]):
        for cluster in part:
            yield cluster, f"{cluster.group}{NAMESAKE}{part[0].article} {number}"


def traits_of(cluster: MentionCluster, context: ContextIndex) -> Traits:
    """What may tell a cluster from its namesakes. Empty if its article says nothing of the kind."""
    known = cluster.attributes
    found: dict[str, Iterable[object]] = {"sense": [cluster.sense]}
    if cluster.votes[cluster.type] >= 2 * STRONG:
        found["type"] = [cluster.type]
    national = cluster.type == "Organization" and national_institution(cluster.name)
    if cluster.type == "Person":
        introduced = known.fields or known.region or known.affiliations
        found |= {
            "field": known.fields,
            "nationality": [known.region and country_of(known.region)],
            "affiliation": known.affiliations,
            "home": [known.home],
            "age": [known.age and (known.age, cluster.year)],
            "article countries": context.settings(cluster.article),
            "in sport": [context.is_about_sport(cluster.article)],
        }
        # A body that introduces someone by one word, with no "Mr", gives the whole name: Ronaldo.
        if cluster.person.given or (introduced and cluster.in_body and not cluster.titled):
            found["one name"] = ["no" if cluster.person.given else "yes"]
    elif national:
        setting = [country_of(known.region)] if known.region else context.settings(cluster.article)
        found |= {"jurisdiction": [known.region], "setting": setting}
    else:
        found["seat"] = [known.region and country_of(known.region)]
    known_values = {kind: frozenset(filter(None, values)) for kind, values in found.items()}
    return {kind: values for kind, values in known_values.items() if values}


def conflict(one: Traits, other: Traits) -> float:
    """How strongly the traits of `one` speak against joining `other`, which is the larger."""
    score = _field_conflict(one, other) + _setting_conflict(one, other)
    for kind in one.keys() & other.keys():
        pairs = product(one[kind], other[kind])
        if kind in DIFFERENT:
            score += DIFFERENT[kind] * one[kind].isdisjoint(other[kind])
        elif kind == "age":
            score += OTHER_AGE * (not any(_may_be_one_age(*pair) for pair in pairs))
        elif kind == "sense":
            score += OTHER_KIND * all(senses.conflict(*pair) for pair in pairs)
        elif kind == "type":
            score += OTHER_KIND * all(a != b and not {a, b} <= _SIMILAR_TYPES for a, b in pairs)
    return score


def _field_conflict(one: Traits, other: Traits) -> float:
    first, second = one.get("field"), other.get("field")
    if first and second and not first.isdisjoint(second):
        return SAME_FIELD
    if "in sport" in one and "in sport" in other:
        return 0.0
    if first and second:
        related = any(are_related(*pair) for pair in product(first, second))
        return RELATED_FIELD if related else OTHER_FIELD
    # A match report gives most players no role.
    fields, without = (first, other) if first else (second, one)
    return OTHER_FIELD if fields and "in sport" in without and not fields & _NEAR_SPORT else 0.0


def _setting_conflict(one: Traits, other: Traits) -> float:
    """An institution whose country is not given belongs to a country that its article is about."""
    stated = "jurisdiction" in one
    first, second = one.get("setting"), other.get("main setting" if stated else "setting")
    if not first or not second or not first.isdisjoint(second):
        return 0.0
    return DIFFERENT["jurisdiction"] if stated else APART


def _may_be_one_age(one: tuple[int, int | None], other: tuple[int, int | None]) -> bool:
    """Each is an age and the year of its article."""
    if one[1] is None or other[1] is None:
        return abs(one[0] - other[0]) <= UNDATED_AGE_TOLERANCE
    return abs((one[1] - one[0]) - (other[1] - other[0])) <= AGE_TOLERANCE


class _Part:
    """Clusters that are taken for one entity, and a profile of the first few."""

    def __init__(self, context: ContextIndex) -> None:
        self.context = context
        self.members: dict[MentionCluster, Traits] = {}
        self.profiled: set[MentionCluster] = set()
        self.names: Counter[str] = Counter()
        self._values: dict[str, Counter[object]] = defaultdict(Counter)
        self._usual: Traits | None = None

    def add(self, cluster: MentionCluster, traits: Traits) -> None:
        self.members[cluster] = traits
        if len(self.profiled) < PROFILE_ARTICLES:
            self.profiled.add(cluster)
            self.names.update(self.context.companions(cluster))
            for kind, values in traits.items():
                self._values[kind].update(values)
            self._usual = None

    def remove(self, cluster: MentionCluster) -> None:
        traits = self.members.pop(cluster)
        if cluster in self.profiled:
            self.profiled.remove(cluster)
            self.names.subtract(self.context.companions(cluster))
            for kind, values in traits.items():
                self._values[kind].subtract(values)
            self._usual = None

    @property
    def traits(self) -> Traits:
        """The usual values. One article's error does not count among many."""
        if self._usual is None:
            self._usual = usual = {}
            for kind, counts in self._values.items():
                if most := max(counts.values()):
                    usual[kind] = frozenset(v for v, n in counts.items() if n >= USUAL_VALUE * most)
                    if kind == "setting":
                        usual["main setting"] = frozenset(v for v, n in counts.items() if n == most)
        return self._usual

    def support(self, cluster: MentionCluster) -> float:
        """The log-odds from the two rarest names that a cluster's article shares with the part."""
        context, size = self.context, len(self.profiled)
        names, least = self.names, USUAL_NAME * size
        lifts = [
            context.lift(key, names[key] / size, MIN_LIFT, MAX_NAME_RATIO)
            for key in context.companions(cluster)
            if names.get(key, 0) >= least
        ]
        return sum(log(lift) for lift in sorted(lifts)[-2:] if lift)

    def is_namesake_of(self, larger: "_Part") -> bool:
        supports = sorted(map(larger.support, self.profiled))
        return conflict(self.traits, larger.traits) - supports[len(supports) // 2] >= APART


def _divide(members: list[MentionCluster], context: ContextIndex) -> list[list[MentionCluster]]:
    """The clusters of each entity in a group."""
    traits = {cluster: traits_of(cluster, context) for cluster in members}
    ordered = sorted(members, key=lambda c: (-len(traits[c]), crc32(c.article.encode()), c.article))
    if not _may_conflict(traits.values()):
        return [members]
    parts = [_Part(context)]
    for cluster in ordered:
        _place(cluster, traits[cluster], parts)
    # The first clusters chose among parts that were still small, so each chooses again.
    part_of = {cluster: part for part in parts for cluster in part.members}
    for cluster in ordered:
        part_of[cluster].remove(cluster)
        parts = [part for part in parts if part.members]
        _place(cluster, traits[cluster], parts)
    parts = _merged(parts)
    unsure = _unsure_people(parts) if len(parts) > 1 else set()
    divided = [[cluster for cluster in part.members if cluster not in unsure] for part in parts]
    divided.append(list(unsure))
    return [sorted(part, key=lambda c: c.article) for part in divided if part]


def _may_conflict(every: Iterable[Traits]) -> bool:
    """False for most groups, which spares them the comparison of their articles."""
    values = {(kind, value) for traits in every for kind, value in traits.items()}
    kinds = Counter(kind for kind, _ in values if kind not in ("article countries", "affiliation"))
    return max(kinds.values(), default=0) > 1 or any(
        kinds[one] and kinds[other]
        for one, other in (("field", "in sport"), ("jurisdiction", "setting"))
    )


def _place(cluster: MentionCluster, traits: Traits, parts: list[_Part]) -> None:
    """Add a cluster to the part that fits it best, or to a new one if none fits."""
    if len(parts) == 1 and conflict(traits, parts[0].traits) < APART:
        parts[0].add(cluster, traits)
        return
    scores = _scores(cluster, traits, parts)
    if not scores and len(parts) < MAX_CANDIDATES:
        parts.append(_Part(parts[0].context))
    max(scores, key=scores.__getitem__, default=parts[-1]).add(cluster, traits)


def _scores(cluster: MentionCluster, traits: Traits, parts: list[_Part]) -> dict[_Part, float]:
    """The log-odds of each part that the cluster may belong to."""
    balances = {
        part: part.support(cluster) - conflict(traits, part.traits)
        for part in parts
        if part.profiled
    }
    return {part: b + log(len(part.members)) for part, b in balances.items() if b > -APART}


def _merged(parts: list[_Part]) -> list[_Part]:
    """Join the parts whose whole profiles do not conflict, though their first clusters did."""
    kept: list[_Part] = []
    for part in sorted(parts, key=lambda part: -len(part.members)):
        same = next((larger for larger in kept if not part.is_namesake_of(larger)), None)
        if same is None:
            kept.append(part)
        else:
            for cluster, traits in part.members.items():
                same.add(cluster, traits)
    return kept


def _unsure_people(parts: list[_Part]) -> set[MentionCluster]:
    """The people who fit two namesakes about equally. A guess could give one the other's deeds."""
    unsure = set()
    for part in parts:
        for cluster, traits in list(part.members.items()):
            if cluster.type == "Person" and len(part.members) > 1:
                part.remove(cluster)
                best = sorted(_scores(cluster, traits, parts).values())[-2:]
                part.add(cluster, traits)
                if len(best) == 2 and best[1] - best[0] < MIN_MARGIN:
                    unsure.add(cluster)
    return unsure
