"""MERGED: write one docstring.

Applying the user's merges and splits, in order, to the groups of a build.

A decision knows an entity by witnesses: keys, each one name in one article, that were the entity's
when the decision was made. Its id serves only once all of those articles are gone.

After a split, taking from each part what alignment had lent it from the other.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from kg_build.resolution.names import has_legal_form, plain
from kg_build.resolution.type_votes import UNSURE, Mention, vote
from newsdata.decisions import Decision


@dataclass(slots=True, eq=False)
class Unit:
    """The mentions that no decision can part: one group's, with one name and one fullest name."""

    group: str
    head: str
    name: str
    old_ids: dict[str, int] = field(default_factory=dict)
    """How many of its keys had each id."""
    split_off: bool = False
    """Whether it was split from the rest of its group, which keeps the id and the link."""
    entity_id: str = ""
    key_id: str = ""
    """The id for its new keys, which leads to `entity_id`."""


def witnesses_of(decisions: Iterable[Decision]) -> list[str]:
    return [key for entity in _named(decisions) for key in entity["witnesses"]]


def _named(decisions: Iterable[Decision]) -> Iterator[Mapping[str, Any]]:
    return (entity for decision in decisions for entity in decision.details.get("entities", ()))


def replay(
    units: list[Unit],
    joined: Mapping[str, str],
    decisions: Sequence[Decision],
    witnesses: Mapping[str, Unit],
) -> list[list[Unit]]:
    """The units of each entity. `joined` sends a group to one that a knowledge base says it is."""
    entities = _Entities(units, joined, witnesses, {e["id"] for e in _named(decisions)})
    for decision in decisions:
        if decision.kind == "merge":
            entities.merge(*decision.details["entities"])
        elif decision.kind == "split":
            entities.split(decision.details["entities"][0], decision.details["aliases"])
    return list({id(members): members for members in entities.of.values()}.values())


class _Entities:
    def __init__(
        self,
        units: list[Unit],
        joined: Mapping[str, str],
        witnesses: Mapping[str, Unit],
        ids: set[str],
    ) -> None:
        """`ids` are those that decisions name."""
        self.joined, self.witnesses = joined, witnesses
        self.of: dict[Unit, list[Unit]] = {}
        self.holders: dict[str, list[Unit]] = defaultdict(list)
        by_origin: dict[str, list[Unit]] = defaultdict(list)
        for unit in units:
            self.of[unit] = by_origin[self._origin(unit)]
            self.of[unit].append(unit)
            for old_id in ids.intersection(unit.old_ids):
                self.holders[old_id].append(unit)

    def merge(self, one: Mapping[str, Any], other: Mapping[str, Any]) -> None:
        first, second = self._find(one), self._find(other)
        if first and second:
            if first is not second:
                first += second
                self.of.update(dict.fromkeys(second, first))
                self._mark(first, [])
        elif present := first or second:
            # One has left the news. Later decisions about it go to the other.
            self.holders[(other if first else one)["id"]].append(present[0])

    def split(self, entity: Mapping[str, Any], aliases: list[str]) -> None:
        units = self._find(entity) or []
        own, names = plain(entity["name"]), set(map(plain, aliases))
        # `Quill` goes where its article's `Tom Quill` goes, unless that would leave nothing.
        leaving = [
            u
            for u in units
            if u.name in names
            or (u.head in names and (u.name != own or own in names) and not has_legal_form(u.name))
        ]
        if len(leaving) == len(units):
            leaving = [unit for unit in units if unit.name in names]
        if len(leaving) < len(units):
            self.of.update(dict.fromkeys(leaving, leaving))
            units[:] = [unit for unit in units if self.of[unit] is units]
            self._mark(leaving, units)

    def _mark(self, units: list[Unit], parted_from: list[Unit]) -> None:
        origins = set(map(self._origin, parted_from))
        for unit in units:
            unit.split_off = self._origin(unit) in origins

    def _origin(self, unit: Unit) -> str:
        return self.joined.get(unit.group, unit.group)

    def _find(self, entity: Mapping[str, Any]) -> list[Unit] | None:
        """Of the entities that have its witnesses now, the one with its name and most of them."""
        units = [self.witnesses[key] for key in entity["witnesses"] if key in self.witnesses]
        units = units or self.holders.get(entity["id"], [])
        name = plain(entity["name"])
        named = [unit for unit in units if name in (unit.name, unit.head)]
        exactly = [unit for unit in named if name == unit.name]
        counts = Counter(id(self.of[unit]) for unit in exactly or named or units)
        return max((self.of[unit] for unit in units), key=lambda us: counts[id(us)], default=None)


def loans(units: pl.DataFrame) -> pl.DataFrame:
    """Each `unit` of a group that is now in parts, and whether another part `lent` its head."""
    parted = units.filter(pl.col("entity_id").n_unique().over("group") > 1)
    names = set(parted.select("entity_id", "name").iter_rows())
    spelled = {name for _, name in names}
    heads = parted.select("entity_id", "head", "split_off").iter_rows()
    # A head that no mention spells, such as a country's usual name, stays with the id.
    lent = [(own, head) not in names and (left or head in spelled) for own, head, left in heads]
    return parted.select("unit", lent=pl.Series(lent, dtype=pl.Boolean))


def on_their_own(mentions: pl.DataFrame, loans: pl.DataFrame) -> pl.DataFrame:
    """Some articles' mentions, with a `head`, `vote` and `weight` from their own entity."""
    parted = mentions.join(loans, on="unit")
    if parted.is_empty():
        return mentions
    referent = "article_id", "group", "head"
    fullest = pl.col("name").sort_by(pl.col("name").str.len_chars(), "name").last()
    rows = parted.with_row_index("row").select(Mention._fields).iter_rows()
    kinds, weights = zip(*(vote(Mention._make(row)) for row in rows), strict=True)
    parted = parted.with_columns(
        own_vote=pl.Series(kinds), own_weight=pl.Series(weights)
    ).with_columns(
        mixed=pl.col("lent") | (pl.col("entity_id").n_unique().over(referent) > 1),
        head=pl.when("lent").then(fullest.over(*referent, "entity_id")).otherwise("head"),
    )
    # The recogniser knows little of a short name.
    weight = pl.when(pl.col("name") == pl.col("head")).then("own_weight").otherwise(UNSURE)
    parted = parted.with_columns(
        vote=pl.when("mixed").then("own_vote").otherwise("vote"),
        weight=pl.when("mixed").then(weight).otherwise("weight"),
    )
    return pl.concat([mentions.join(loans, on="unit", how="anti"), parted.select(mentions.columns)])
