"""Applying the user's merges and splits, in order, to the groups of a build.

Groups change from build to build, so a decision identifies an entity by *witnesses*. These are some
of the keys (see `stable_ids`) that belonged to the entity when the decision was made. The entity's
id is used only if all of those articles are gone.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from kg_build.resolution.names import has_legal_form, plain
from kg_build.resolution.type_votes import UNSURE
from newsdata.decisions import Decision


@dataclass(slots=True, eq=False)
class Unit:
    """The smallest set of mentions that a split can move: one group, one head and one name."""

    group: str
    head: str
    name: str
    article: str
    """Empty, unless a split names the article. Its mentions then have units of their own."""
    old_ids: dict[str, int] = field(default_factory=dict)
    """How many of its keys had each id."""
    split_off: bool = False
    """Whether a split took it from its group. The rest of the group keeps the id and the link."""
    entity_id: str = ""
    key_id: str = ""
    """The id that its new keys get: `entity_id`, or an id that redirects to it."""


def replay(
    units: list[Unit],
    joined: Mapping[str, str],
    decisions: Sequence[Decision],
    witnesses: Mapping[str, Unit],
) -> list[list[Unit]]:
    """Apply the decisions, and return the units of each entity.

    `joined` maps a group to another group that is linked to the same subject of a knowledge base.
    """
    entities = _Entities(units, joined, witnesses, ids_in(decisions))
    for decision in decisions:
        if decision.kind == "merge":
            entities.merge(*decision.details["entities"])
        elif decision.kind == "split":
            (entity,), aliases = decision.details["entities"], decision.details["aliases"]
            if "articles" in decision.details:
                entities.split_articles(entity, set(decision.details["articles"]), aliases)
            else:
                entities.split(entity, aliases)
    return list({id(members): members for members in entities.units_with.values()}.values())


def ids_in(decisions: Iterable[Decision]) -> set[str]:
    return {entity["id"] for entity in _entities_in(decisions)}


def witnesses_of(decisions: Iterable[Decision]) -> list[str]:
    return [key for entity in _entities_in(decisions) for key in entity["witnesses"]]


def split_articles_of(decisions: Iterable[Decision]) -> list[str]:
    return [article for decision in decisions for article in decision.details.get("articles", ())]


def _entities_in(decisions: Iterable[Decision]) -> Iterator[Mapping[str, Any]]:
    return (entity for decision in decisions for entity in decision.details.get("entities", ()))


class _Entities:
    """A partition of the units. `units_with` maps each unit to the list of its entity's units."""

    def __init__(
        self,
        units: list[Unit],
        joined: Mapping[str, str],
        witnesses: Mapping[str, Unit],
        ids: set[str],
    ) -> None:
        """`ids` are the entity ids that the decisions refer to."""
        self.joined, self.witnesses = joined, witnesses
        self.units_with: dict[Unit, list[Unit]] = {}
        self.by_old_id: dict[str, list[Unit]] = defaultdict(list)
        by_origin: dict[str, list[Unit]] = defaultdict(list)
        for unit in units:
            self.units_with[unit] = by_origin[self._origin(unit)]
            self.units_with[unit].append(unit)
            for old_id in ids.intersection(unit.old_ids):
                self.by_old_id[old_id].append(unit)

    def merge(self, one: Mapping[str, Any], other: Mapping[str, Any]) -> None:
        first, second = self._find(one), self._find(other)
        if first and second:
            if first is not second:
                first += second
                self.units_with.update(dict.fromkeys(second, first))
                self._mark_split_off(first, [])
        elif present := first or second:
            # One entity has no articles any more. Later decisions about it apply to the other.
            self.by_old_id[(other if first else one)["id"]].append(present[0])

    def split(self, entity: Mapping[str, Any], aliases: list[str]) -> None:
        units = self._find(entity) or []
        leaving = _with_names(units, entity["name"], aliases)
        if len(leaving) < len(units):
            self._take(leaving, units)

    def split_articles(
        self, entity: Mapping[str, Any], articles: set[str], aliases: list[str]
    ) -> None:
        """Make one entity of the mentions in these articles, or of those with these names.

        Entity resolution may since have parted some of the articles from the entity by itself. They
        then keep the further articles that it put with them.
        """
        known = [*self._witnesses(entity), *self.by_old_id.get(entity["id"], ())]
        parts = {id(self.units_with[unit]): self.units_with[unit] for unit in known}
        moved: list[Unit] = []
        for units in parts.values():
            named = _with_names(units, entity["name"], aliases) if aliases else units
            if leaving := [unit for unit in named if unit.article in articles]:
                if any(self.units_with[unit] is units for unit in set(known) - set(leaving)):
                    self._take(leaving, units)
                moved += self.units_with[leaving[0]]
        self.units_with.update(dict.fromkeys(moved, moved))

    def _take(self, leaving: list[Unit], units: list[Unit]) -> None:
        """Make a new entity of some of an entity's units."""
        self.units_with.update(dict.fromkeys(leaving, leaving))
        units[:] = [unit for unit in units if self.units_with[unit] is units]
        self._mark_split_off(leaving, units)

    def _witnesses(self, entity: Mapping[str, Any]) -> list[Unit]:
        return [self.witnesses[key] for key in entity["witnesses"] if key in self.witnesses]

    def _mark_split_off(self, units: list[Unit], parted_from: list[Unit]) -> None:
        origins = set(map(self._origin, parted_from))
        for unit in units:
            unit.split_off = self._origin(unit) in origins

    def _origin(self, unit: Unit) -> str:
        return self.joined.get(unit.group, unit.group)

    def _find(self, entity: Mapping[str, Any]) -> list[Unit] | None:
        """The units of the entity that a decision refers to, or None if it is gone.

        If the witnesses are now in several entities, the same name wins, then the most witnesses.
        """
        units = self._witnesses(entity) or self.by_old_id.get(entity["id"], [])
        name = plain(entity["name"])
        named = [unit for unit in units if name in (unit.name, unit.head)]
        exactly = [unit for unit in named if name == unit.name]
        counts = Counter(id(self.units_with[unit]) for unit in exactly or named or units)
        entities = (self.units_with[unit] for unit in units)
        return max(entities, key=lambda members: counts[id(members)], default=None)


def _with_names(units: list[Unit], entity_name: str, aliases: list[str]) -> list[Unit]:
    """The units that a split by these names moves."""
    own, names = plain(entity_name), set(map(plain, aliases))
    # `Quill` leaves together with its article's `Tom Quill`, unless nothing would remain.
    leaving = [
        u
        for u in units
        if u.name in names
        or (u.head in names and (u.name != own or own in names) and not has_legal_form(u.name))
    ]
    return leaving if len(leaving) < len(units) else [u for u in units if u.name in names]


def inherited_heads(units: pl.DataFrame) -> pl.DataFrame:
    """Each `unit` of a split group, and whether it `inherited` its head from another entity."""
    groups = units.select("group", "entity_id").unique().filter(pl.col("group").is_duplicated())
    parted = units.join(groups, on="group", how="semi")
    names = set(parted.select("entity_id", "name").iter_rows())
    spelled = {name for _, name in names}
    heads = parted.select("entity_id", "head", "split_off").iter_rows()
    # A head that no mention spells, such as a country's usual name, stays with the part that keeps
    # the id.
    inherited = [
        (own, head) not in names and (left or head in spelled) for own, head, left in heads
    ]
    return parted.select("unit", inherited=pl.Series(inherited, dtype=pl.Boolean))


def with_own_votes(names: pl.DataFrame, split_units: pl.DataFrame) -> pl.DataFrame:
    """The names, with a new `head`, `vote` and `weight` where a split divided a cluster.

    Otherwise the two new entities would be named and typed by each other's mentions.
    """
    parted = names.join(split_units, on="unit")
    if parted.is_empty():
        return names
    cluster = "article_id", "group", "head"
    fullest = pl.col("name").sort_by(pl.col("name").str.len_chars(), "name").last()
    parted = parted.with_columns(
        mixed=pl.col("inherited") | (pl.col("entity_id").n_unique().over(cluster) > 1),
        head=pl.when("inherited").then(fullest.over(*cluster, "entity_id")).otherwise("head"),
    )
    # The NER model is unreliable on a short name.
    weight = (
        pl.when(pl.col("name") == pl.col("head"))
        .then("own_weight")
        .otherwise(UNSURE * pl.col("len"))
    )
    parted = parted.with_columns(
        vote=pl.when("mixed").then("own_vote").otherwise("vote"),
        weight=pl.when("mixed").then(weight).otherwise("weight"),
    )
    others = names.join(split_units, on="unit", how="anti")
    return pl.concat([others, parted.select(names.columns)])
