"""Finding each entity's id from earlier builds.

The catalogue remembers which id each name in each article had. An old id goes to the entity that
holds most of those names now, so that an id lasts while groups grow, shrink and change names.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from hashlib import blake2b

import polars as pl

from kg_build.alignment.names import plain
from kg_build.alignment.replay import Unit, replay, witnesses_of
from newsdata.catalogue import Catalogue
from newsdata.entity_ids import read_ids, read_keys, write_ids
from newsdata.sql.decisions import list_decisions


def identify(
    grouped: pl.DataFrame, joined: Mapping[str, str], catalogue: Catalogue
) -> pl.DataFrame:
    """The mentions with `entity_id` and `split_off`. See `replay` for `joined`."""
    unit_columns = ["group", "head", "name"]
    table = grouped.select(unit_columns).unique().sort(unit_columns).with_row_index("unit")
    units = [Unit(group, plain(head), plain(name)) for _, group, head, name in table.iter_rows()]
    mentions = grouped.join(table, on=unit_columns, how="left", maintain_order="left")
    keys = _keys(mentions).join(read_keys(catalogue), on="key", how="left")
    for unit, old_id, count in keys.drop_nulls().group_by("unit", "entity_id").len().iter_rows():
        units[unit].old_ids[old_id] = count
    known = read_ids(catalogue)
    for unit in units:
        # A name that comes back after all its articles were removed finds its id by itself.
        if (own := _new_id(unit.group)) in known:
            unit.old_ids[own] += 0

    decisions = list_decisions(catalogue)
    seen = keys.filter(pl.col("key").is_in(witnesses_of(decisions))).select("key", "unit")
    witnesses = {key: units[unit] for key, unit in seen.iter_rows()}
    entity_ids, key_ids, redirects = _assign(replay(units, joined, decisions, witnesses), known)

    table = table.select(
        "unit",
        new_id=pl.Series([key_ids[unit] for unit in units], dtype=pl.String),
        surviving=pl.Series([entity_ids[unit] for unit in units], dtype=pl.String),
        split_off=pl.Series([unit.split_off for unit in units], dtype=pl.Boolean),
    )
    # A key keeps an id that redirects to its entity: that id comes back if the two are parted.
    leads_to = pl.col("entity_id").replace({old: new for old, new in redirects.items() if new})
    changed = keys.join(table, on="unit").filter(leads_to.ne_missing(pl.col("surviving")))
    write_ids(
        catalogue,
        {old: new for old, new in redirects.items() if old not in known or known[old] != new},
        changed.select("key", entity_id="new_id").sort("key"),
    )
    ids = table.select("unit", "split_off", entity_id="surviving")
    return mentions.join(ids, on="unit", how="left", maintain_order="left").drop("unit")


def _keys(mentions: pl.DataFrame) -> pl.DataFrame:
    """A key for each unit in each article. It holds no offset, so it outlasts a correction."""
    firsts = mentions.sort("article_id", "field", "start").unique(
        ["article_id", "unit"], keep="first", maintain_order=True
    )
    nth = pl.int_range(pl.len()).over("article_id", "name")
    texts = firsts.select(pl.concat_str("article_id", "name", nth, separator="\n")).to_series()
    digests = [blake2b(text.encode(), digest_size=12).hexdigest() for text in texts]
    return firsts.select("unit", key=pl.Series(digests, dtype=pl.String))


def _new_id(seed: str) -> str:
    """Made from the name, so that workspaces with the same articles have the same ids."""
    return "e" + blake2b(seed.encode(), digest_size=6).hexdigest()


def _assign(
    entities: list[list[Unit]], known: Mapping[str, str | None]
) -> tuple[dict[Unit, str], dict[Unit, str], dict[str, str | None]]:
    """Each unit's entity id, the id for its new keys, and where each id in use now leads."""
    age = {entity_id: serial for serial, entity_id in enumerate(known)}
    won = _winnings(entities, known)
    entity_ids, key_ids = {}, {}
    redirects: dict[str, str | None] = {}
    for index, units in enumerate(entities):
        ids = sorted(won[index], key=age.__getitem__)
        if not ids:
            fresh = _new_id(units[0].group)
            while fresh in known or fresh in redirects:
                fresh = _new_id(fresh)
            ids = [fresh]
        redirects |= {ids[0]: None} | dict.fromkeys(ids[1:], ids[0])
        # New keys take their own group's id, so that undoing a merge parts them rightly.
        own: dict[str, Counter[str]] = defaultdict(Counter)
        for unit in units:
            own[unit.group].update({i: n for i, n in unit.old_ids.items() if i in won[index]})
        for unit in units:
            entity_ids[unit] = ids[0]
            key_ids[unit] = max(
                sorted(own[unit.group]), key=own[unit.group].__getitem__, default=ids[0]
            )
    return entity_ids, key_ids, redirects


def _winnings(
    entities: Iterable[list[Unit]], known: Mapping[str, str | None]
) -> dict[int, set[str]]:
    """The old ids that go to each entity. What was split off has the last claim."""
    claims: dict[str, tuple[tuple[bool, int], int]] = {}
    for index, units in enumerate(entities):
        counts: Counter[str] = Counter()
        for unit in units:
            counts.update(unit.old_ids)
        stayed = not all(unit.split_off for unit in units)
        for old_id, count in counts.items():
            strength = stayed and count > 0, count
            if old_id not in claims or strength > claims[old_id][0]:
                claims[old_id] = strength, index
    won: dict[int, set[str]] = defaultdict(set)
    for old_id, (_, index) in sorted(claims.items()):
        won[index].add(old_id)
        # The id that survived a join stays, even once its own articles are gone.
        if (survivor := known[old_id]) and survivor not in claims:
            claims[survivor] = claims[old_id]
            won[index].add(survivor)
    return won
