"""Finding each entity's id from earlier builds.

The catalogue remembers which id each name in each article had. An old id goes to the entity that
holds most of those names now, so that an id lasts while groups grow, shrink and change names.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from itertools import groupby
from operator import attrgetter
from sys import intern

import polars as pl

from kg_build.partitioned_table import PartitionedTable
from kg_build.resolution.memory import bulk_allocation
from kg_build.resolution.merges_and_splits import Unit, replay, witnesses_of
from kg_build.resolution.names import plain
from newsdata.catalogue import Catalogue
from newsdata.decisions import Decision
from newsdata.entity_ids import read_ids, read_keys, write_ids

UNIT = "group", "head", "name"


def identify(
    grouped: PartitionedTable,
    joined: Mapping[str, str],
    decisions: list[Decision],
    catalogue: Catalogue,
) -> tuple[PartitionedTable, pl.DataFrame]:
    """The mentions with their `unit`, and a row for each unit. See `replay` for `joined`.

    A row has UNIT, the `len` of its mentions, `entity_id` and `split_off`.
    """
    table = pl.concat(part.group_by(UNIT).len() for part in grouped.each(*UNIT))
    table = table.group_by(UNIT).sum().sort(UNIT).with_row_index("unit")
    mentions = grouped.with_columns(_units(part, table) for part in grouped.each(*UNIT))
    keys = _with_old_ids(mentions, catalogue)
    ids, redirects, changed = _decide(table, keys, joined, decisions, catalogue)

    # A key keeps an id that redirects to its entity: that id comes back if the two are parted.
    leads_to = pl.col("old_id").replace(redirects)
    write_ids(
        catalogue,
        changed,
        (
            part.hstack(ids[part["unit"]])
            .filter(leads_to.ne_missing(pl.col("entity_id")))
            .select("key", entity_id="key_id")
            .sort("key")
            for part in keys.each()
        ),
    )
    return mentions, table.hstack(ids.drop("key_id"))


def _units(mentions: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    present = table.join(mentions.select("group").unique(), on="group", how="semi")
    return mentions.join(present, on=UNIT, how="left", maintain_order="left").select("unit")


def _with_old_ids(mentions: PartitionedTable, catalogue: Catalogue) -> PartitionedTable:
    """Each `key` with its `unit` and `old_id`, in parts by key."""
    new, old = mentions.another(), mentions.another()
    part = new.by_digest(pl.col("key"))
    for rows in mentions.each("article_id", "field", "start", "name", "unit"):
        new.scatter(_keys(rows).with_columns(part))
    for rows in read_keys(catalogue):
        old.scatter(rows.with_columns(part))
    return new.with_columns(
        keys.join(stored, on="key", how="left", maintain_order="left").select(old_id="entity_id")
        for keys, stored in zip(new.each("key"), old.each(), strict=True)
    )


@bulk_allocation()
def _decide(
    table: pl.DataFrame,
    keys: PartitionedTable,
    joined: Mapping[str, str],
    decisions: list[Decision],
    catalogue: Catalogue,
) -> tuple[pl.DataFrame, dict[str, str], dict[str, str | None]]:
    """The ids of each unit, all redirects, and the ids that are new or lead elsewhere now."""
    units = [
        Unit(intern(group), intern(plain(head)), intern(plain(name)))
        for group, head, name in table.select(UNIT).iter_rows()
    ]
    held = ["unit", "old_id"]
    counts = pl.concat(part.drop_nulls().group_by(held).len() for part in keys.each(*held))
    for number, old_id, count in counts.group_by(held).sum().iter_rows():
        units[number].old_ids[intern(old_id)] = count
    known = read_ids(catalogue)
    for group, members in groupby(units, attrgetter("group")):
        # A name that comes back after all its articles were removed finds its id by itself.
        if (own := _new_id(group)) in known:
            for unit in members:
                unit.old_ids.setdefault(intern(own), 0)

    wanted = pl.col("key").is_in(witnesses_of(decisions))
    seen = pl.concat(part.filter(wanted) for part in keys.each("key", "unit"))
    witnesses = {key: units[number] for key, number in seen.iter_rows()}
    leads = _assign(replay(units, joined, decisions, witnesses), known)
    ids = {"entity_id": pl.String, "key_id": pl.String, "split_off": pl.Boolean}
    return (
        pl.DataFrame({name: list(map(attrgetter(name), units)) for name in ids}, schema=ids),
        {old: new for old, new in leads.items() if new},
        {old: new for old, new in leads.items() if old not in known or known[old] != new},
    )


def _keys(mentions: pl.DataFrame) -> pl.DataFrame:
    """A key for each unit in each article. It holds no offset, so it outlasts a correction."""
    firsts = mentions.sort("article_id", "field", "start").unique(
        ["article_id", "unit"], keep="first", maintain_order=True
    )
    nth = pl.int_range(pl.len()).over("article_id", "name")
    texts = firsts.select(pl.concat_str("article_id", "name", nth, separator="\n")).to_series()
    digests = [blake2b(text.encode(), digest_size=12).hexdigest() for text in texts.to_list()]
    return firsts.select("unit", key=pl.Series(digests, dtype=pl.String))


def _new_id(seed: str) -> str:
    """Made from the name, so that workspaces with the same articles have the same ids."""
    return "e" + blake2b(seed.encode(), digest_size=6).hexdigest()


def _assign(entities: list[list[Unit]], known: Mapping[str, str | None]) -> dict[str, str | None]:
    """Set each unit's ids, and return where each id in use now leads."""
    age = {entity_id: serial for serial, entity_id in enumerate(known)}
    won = _winnings(entities, known)
    redirects: dict[str, str | None] = {}
    for index, units in enumerate(entities):
        ids = sorted(won.get(index, ()), key=age.__getitem__)
        if not ids:
            fresh = _new_id(units[0].group)
            while fresh in known or fresh in redirects:
                fresh = _new_id(fresh)
            ids = [fresh]
        redirects |= {ids[0]: None} | dict.fromkeys(ids[1:], ids[0])
        own = _own_ids(units, set(ids)) if len(ids) > 1 else {}
        for unit in units:
            unit.entity_id, unit.key_id = ids[0], own.get(unit.group, ids[0])
    return redirects


def _own_ids(units: list[Unit], ids: set[str]) -> dict[str, str]:
    """Each group's commonest id. Its new keys take it, so undoing a merge parts them rightly."""
    own: dict[str, Counter[str]] = defaultdict(Counter)
    for unit in units:
        own[unit.group].update({i: n for i, n in unit.old_ids.items() if i in ids})
    return {group: max(sorted(held), key=held.__getitem__) for group, held in own.items() if held}


def _winnings(
    entities: Iterable[list[Unit]], known: Mapping[str, str | None]
) -> dict[int, list[str]]:
    """The old ids that go to each entity. What was split off has the last claim."""
    claims: dict[str, tuple[tuple[bool, int], int]] = {}
    for index, units in enumerate(entities):
        counts: dict[str, int] = {}
        for unit in units:
            for old_id, count in unit.old_ids.items():
                counts[old_id] = counts.get(old_id, 0) + count
        stayed = not all(unit.split_off for unit in units)
        for old_id, count in counts.items():
            strength = stayed and count > 0, count
            if old_id not in claims or strength > claims[old_id][0]:
                claims[old_id] = strength, index
    won: dict[int, list[str]] = defaultdict(list)
    for old_id, (_, index) in sorted(claims.items()):
        won[index].append(old_id)
        # The id that survived a join stays, even once its own articles are gone.
        if (survivor := known[old_id]) and survivor not in claims:
            claims[survivor] = claims[old_id]
            won[index].append(survivor)
    return won
