"""Stable entity ids: giving each entity the id that it had in earlier builds.

A *key* is a digest of one name in one article, and the catalogue stores the id of each key. An old
id goes to the entity that now holds most of its keys, so it survives while groups grow, shrink and
change names. If an entity gets several ids, the oldest stays and the others redirect to it.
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
from kg_build.resolution.merges_and_splits import Unit, replay, split_articles_of, witnesses_of
from kg_build.resolution.names import plain
from newsdata.catalogue import Catalogue
from newsdata.decisions import Decision
from newsdata.entity_ids import read_ids, read_keys, write_ids

UNIT = "group", "head", "name", "article"


def assign_ids(
    grouped: PartitionedTable,
    joined: Mapping[str, str],
    decisions: list[Decision],
    catalogue: Catalogue,
) -> tuple[PartitionedTable, pl.DataFrame]:
    """Apply the user's decisions, choose the ids and store them in the catalogue.

    Return the mentions with a `unit` column, and a table of the units. That table has the UNIT
    columns, the `len` of the mentions, `entity_id` and `split_off`. See `replay` for `joined`.
    """
    is_split = pl.col("article_id").is_in(split_articles_of(decisions))
    article = pl.when(is_split).then("article_id").otherwise(pl.lit("")).alias("article")
    grouped = grouped.with_columns(part.select(article) for part in grouped.each("article_id"))
    table = pl.concat(part.group_by(UNIT).len() for part in grouped.each(*UNIT))
    table = table.group_by(UNIT).sum().sort(UNIT).with_row_index("unit")
    mentions = grouped.with_columns(_units(part, table) for part in grouped.each(*UNIT))
    keys = _with_old_ids(mentions, catalogue)
    ids, redirects, changed = _decide(table, keys, joined, decisions, catalogue)

    # A key keeps an id that redirects to its entity, so that the id returns if the join is undone.
    redirected = pl.col("old_id").replace(redirects)
    write_ids(
        catalogue,
        changed,
        (
            part.hstack(ids[part["unit"]])
            .filter(redirected.ne_missing(pl.col("entity_id")))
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
    """Each `key` with its `unit` and `old_id`, partitioned by key."""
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
    """The ids of each unit, all redirects, and the ids that are new or whose redirect changed."""
    units = [
        Unit(intern(group), intern(plain(head)), intern(plain(name)), article)
        for group, head, name, article in table.select(UNIT).iter_rows()
    ]
    held = ["unit", "old_id"]
    counts = pl.concat(part.drop_nulls().group_by(held).len() for part in keys.each(*held))
    for number, old_id, count in counts.group_by(held).sum().iter_rows():
        units[number].old_ids[intern(old_id)] = count
    known = read_ids(catalogue)
    for group, members in groupby(units, attrgetter("group")):
        # If a name returns after all its articles were removed, it gets its old id again.
        if (own := _new_id(group)) in known:
            for unit in members:
                unit.old_ids.setdefault(intern(own), 0)

    wanted = pl.col("key").is_in(witnesses_of(decisions))
    seen = pl.concat(part.filter(wanted) for part in keys.each("key", "unit"))
    witnesses = {key: units[number] for key, number in seen.iter_rows()}
    targets = _assign(replay(units, joined, decisions, witnesses), known)
    ids = {"entity_id": pl.String, "key_id": pl.String, "split_off": pl.Boolean}
    return (
        pl.DataFrame({name: list(map(attrgetter(name), units)) for name in ids}, schema=ids),
        {old: new for old, new in targets.items() if new},
        {old: new for old, new in targets.items() if old not in known or known[old] != new},
    )


def _keys(mentions: pl.DataFrame) -> pl.DataFrame:
    """A key for each unit in each article. It has no offset, so it survives edits of the text."""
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
    """Set each unit's ids. Map each id in use to the id that it redirects to, or to None."""
    age = {entity_id: serial for serial, entity_id in enumerate(known)}
    inherited = _inherited_ids(entities, known)
    redirects: dict[str, str | None] = {}
    for index, units in enumerate(entities):
        ids = sorted(inherited.get(index, ()), key=age.__getitem__)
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
    """Each group's commonest old id. Its new keys get that id, so that a merge can be undone."""
    own: dict[str, Counter[str]] = defaultdict(Counter)
    for unit in units:
        own[unit.group].update({i: n for i, n in unit.old_ids.items() if i in ids})
    return {group: max(sorted(held), key=held.__getitem__) for group, held in own.items() if held}


def _inherited_ids(
    entities: Iterable[list[Unit]], known: Mapping[str, str | None]
) -> dict[int, list[str]]:
    """The old ids that go to each entity, by the entity's index.

    An id goes to the entity with most of its keys. An entity that was split off comes last.
    """
    claims: dict[str, tuple[tuple[bool, int], int]] = {}
    for index, units in enumerate(entities):
        counts: dict[str, int] = {}
        for unit in units:
            for old_id, count in unit.old_ids.items():
                counts[old_id] = counts.get(old_id, 0) + count
        stayed = not all(unit.split_off for unit in units)
        # An id that only its name suggests may be that of a namesake who has left the news.
        held = {old_id: count for old_id, count in counts.items() if count}
        for old_id, count in (held or counts).items():
            strength = stayed and count > 0, count
            if old_id not in claims or strength > claims[old_id][0]:
                claims[old_id] = strength, index
    inherited: dict[int, list[str]] = defaultdict(list)
    for old_id, (_, index) in sorted(claims.items()):
        inherited[index].append(old_id)
        # The id that survived a join is kept, even if its own articles are gone.
        if (survivor := known[old_id]) and survivor not in claims:
            claims[survivor] = claims[old_id]
            inherited[index].append(survivor)
    return inherited
