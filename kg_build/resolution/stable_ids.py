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

from kg_build.memo import Memo, digest_of
from kg_build.partitioned_table import PartitionedTable
from kg_build.resolution.memory import bulk_allocation
from kg_build.resolution.merges_and_splits import (
    Unit,
    ids_in,
    replay,
    split_articles_of,
    witnesses_of,
)
from kg_build.resolution.names import plain
from newsdata.catalogue import Catalogue
from newsdata.decisions import Decision
from newsdata.entity_ids import KEYS, read_ids, read_keys, write_ids

UNIT = "group", "head", "name", "article"
# Up to this many keys are looked up one by one. For more, reading all is quicker.
FEW_KEYS = 50_000


def assign_ids(
    grouped: PartitionedTable,
    joined: Mapping[str, str],
    decisions: list[Decision],
    catalogue: Catalogue,
    memo: Memo,
) -> tuple[PartitionedTable, pl.DataFrame]:
    """Apply the user's decisions, choose the ids and store them in the catalogue.

    Return the names with a `unit` column, and a table of the units. That table has the UNIT
    columns, the `len` of the mentions, `entity_id` and `split_off`. See `replay` for `joined`.
    """
    is_split = pl.col("article_id").is_in(split_articles_of(decisions))
    article = pl.when(is_split).then("article_id").otherwise(pl.lit("")).alias("article")
    grouped = grouped.with_columns(
        part.with_columns(article).select("article", digest=digest_of(*UNIT))
        for part in grouped.each("article_id", *UNIT[:-1])
    )
    totals = pl.col(UNIT).first(), pl.col("len").sum()
    parts = grouped.each(*UNIT, "digest", "len")
    table = pl.concat(part.group_by("digest").agg(totals) for part in parts)
    table = table.group_by("digest").agg(totals).sort(UNIT).with_row_index("unit")
    numbers, table = table.select("digest", "unit"), table.drop("digest")
    names = grouped.with_columns(
        part.join(numbers, on="digest", how="left", maintain_order="left").select("unit")
        for part in grouped.each("digest")
    )
    keys = _with_old_ids(names, catalogue, memo)
    ids, redirects, changed = _decide(table, keys, joined, decisions, catalogue)

    # A key keeps an id that redirects to its entity, so that the id returns if the join is undone.
    is_new = pl.col("old_id").replace(redirects).ne_missing(pl.col("entity_id"))
    stored = pl.when(is_new).then("key_id").otherwise("old_id")
    keys = keys.with_columns(
        part.hstack(ids[part["unit"]]).select(is_new=is_new, entity_id=stored)
        for part in keys.each("unit", "old_id")
    )
    parts = keys.each(*KEYS, "is_new")
    write_ids(
        catalogue, changed, (part.filter("is_new")[KEYS.names()].sort("key") for part in parts)
    )
    memo.keep_parts("keys", keys.each("slot", *KEYS))
    return names, table.hstack(ids.drop("key_id"))


def _with_old_ids(names: PartitionedTable, catalogue: Catalogue, memo: Memo) -> PartitionedTable:
    """Each `key` with its `unit` and `old_id`. `slot` stands for the key, and is quicker to make.

    The last build's memo has the same ids as the catalogue, which is asked only for the other keys.
    """
    remembered = memo.scan("keys", pl.DataFrame(schema={"slot": pl.UInt64, **KEYS}))
    keys, asked = PartitionedTable(names.folder), []
    # Other keys are partitioned by their digest, so that a part of the catalogue's fits beside it.
    new, old = (PartitionedTable(names.folder, 4 * names.count) for _ in range(2))
    by_key, columns = new.by_digest(pl.col("key")), ("slot", "unit", "key", "old_id")
    for number, part in enumerate(names.each("article_id", "name", "unit")):
        slots = _slots(part).lazy()
        found = slots.join(remembered.rename({"entity_id": "old_id"}), "slot", "left").collect()
        keys.add(number, found.drop_nulls("key").select(columns))
        missing = found.filter(pl.col("key").is_null())
        missing = missing.select("slot", "unit", key=_keys(missing))
        new.scatter(missing.with_columns(by_key))
        asked += missing["key"].head(FEW_KEYS + 1).to_list()
    for rows in read_keys(catalogue, asked if len(asked) <= FEW_KEYS else None):
        old.scatter(rows.rename({"entity_id": "old_id"}).with_columns(by_key))
    for rows, stored in zip(new.each(), old.each(), strict=True):
        number = keys.count if names.count > 1 else 0
        keys.add(number, rows.join(stored, on="key", how="left").select(columns))
    return keys


@bulk_allocation()
def _decide(
    table: pl.DataFrame,
    keys: PartitionedTable,
    joined: Mapping[str, str],
    decisions: list[Decision],
    catalogue: Catalogue,
) -> tuple[pl.DataFrame, dict[str, str], dict[str, str | None]]:
    """The ids of each unit, the redirects, and the ids that are new or whose redirect changed."""
    held = ["unit", "old_id"]
    counts = pl.concat(part.drop_nulls().group_by(held).len() for part in keys.each(*held))
    wanted = pl.col("key").is_in(witnesses_of(decisions))
    seen = pl.concat(part.filter(wanted) for part in keys.each("key", "unit"))
    known = read_ids(catalogue)

    shared = {one for pair in joined.items() if pair[0] != pair[1] for one in pair}
    settled = _settled(table, counts, known, shared.union(table["group"][seen["unit"]]), decisions)
    rest = table.filter(settled.is_null())
    units = {
        number: Unit(intern(group), intern(plain(head)), intern(plain(name)), article)
        for number, group, head, name, article in rest.select("unit", *UNIT).iter_rows()
    }
    counts = counts.join(rest, on="unit", how="semi").group_by(held).sum().sort(held)
    for number, old_id, count in counts.iter_rows():
        units[number].old_ids[intern(old_id)] = count
    for group, members in groupby(units.values(), attrgetter("group")):
        # If a name returns after all its articles were removed, it gets its old id again.
        if (own := _new_id(group)) in known:
            for unit in members:
                unit.old_ids.setdefault(intern(own), 0)

    witnesses = {key: units[number] for key, number in seen.iter_rows()}
    entities = replay(list(units.values()), joined, decisions, witnesses)
    targets = _assign(entities, known, set(settled.drop_nulls().to_list()))
    ids = settled.to_frame("entity_id").with_columns(key_id="entity_id", split_off=False)
    return (
        pl.DataFrame(
            column.scatter(
                rest["unit"],
                pl.Series(list(map(attrgetter(column.name), units.values())), dtype=column.dtype),
            )
            for column in ids
        ),
        {old: new for old, new in targets.items() if new},
        {old: new for old, new in targets.items() if old not in known or known[old] != new},
    )


def _settled(
    table: pl.DataFrame,
    counts: pl.DataFrame,
    known: Mapping[str, str | None],
    involved: set[str],
    decisions: list[Decision],
) -> pl.Series:
    """For each unit, the id that its group simply keeps, or null. Nearly all groups keep theirs.

    Such a group has one old id, which no other group has, and no link or decision involves it.
    """
    if decided := ids_in(decisions):
        involved = involved.union(g for g in table["group"].unique() if _new_id(g) in decided)
    group, old_id = pl.col("group"), pl.col("old_id")
    current = pl.Series([one for one, new in known.items() if not new], dtype=pl.String)
    pairs = counts.select(old_id, group=table["group"][counts["unit"]]).unique()
    kept = pairs.filter(
        group.is_unique() & old_id.is_unique(),
        old_id.is_in(current.implode()) & ~old_id.is_in(list(decided)),
        ~group.is_in(list(involved)),
    )
    return table.select(group).join(kept, "group", "left", maintain_order="left")["old_id"]


def _slots(names: pl.DataFrame) -> pl.DataFrame:
    """A row for each unit in each article. It has no offset, so it survives edits of the text."""
    firsts = names.filter(digest_of("article_id", "unit").is_first_distinct())
    firsts = firsts.with_columns(slot=digest_of("article_id", "name"), nth=pl.lit(0, pl.Int64))
    # Few names belong to two units in one article.
    repeated = firsts["slot"].is_duplicated()
    numbered = firsts.filter(repeated).with_columns(nth=pl.int_range(pl.len()).over("slot"))
    return pl.concat([firsts.filter(~repeated), numbered]).with_columns(
        slot=digest_of("slot", "nth")
    )


def _keys(slots: pl.DataFrame) -> pl.Series:
    texts = slots.select(pl.concat_str("article_id", "name", "nth", separator="\n")).to_series()
    digests = [blake2b(text.encode(), digest_size=12).hexdigest() for text in texts.to_list()]
    return pl.Series(digests, dtype=pl.String)


def _new_id(seed: str) -> str:
    """Made from the name, so that workspaces with the same articles have the same ids."""
    return "e" + blake2b(seed.encode(), digest_size=6).hexdigest()


def _assign(
    entities: list[list[Unit]], known: Mapping[str, str | None], taken: set[str]
) -> dict[str, str | None]:
    """Set each unit's ids. Map each id in use to the id that it redirects to, or to None.

    Other entities have the `taken` ids.
    """
    age = {entity_id: serial for serial, entity_id in enumerate(known)}
    inherited = _inherited_ids(entities, known, taken)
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
    entities: Iterable[list[Unit]], known: Mapping[str, str | None], taken: set[str]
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
            if old_id not in taken and (old_id not in claims or strength > claims[old_id][0]):
                claims[old_id] = strength, index
    inherited: dict[int, list[str]] = defaultdict(list)
    for old_id, (_, index) in sorted(claims.items()):
        inherited[index].append(old_id)
        # The id that survived a join is kept, even if its own articles are gone.
        if (survivor := known[old_id]) and survivor not in claims and survivor not in taken:
            claims[survivor] = claims[old_id]
            inherited[index].append(survivor)
    return inherited
