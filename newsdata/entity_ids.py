"""The entity ids that a workspace has given out, where they lead, and what they were given to."""

from collections.abc import Mapping

import polars as pl
from sqlalchemy import bindparam, delete, insert, select, update

from newsdata.catalogue import Catalogue
from newsdata.sql.schema import entities, entity_keys

KEYS = pl.Schema({"key": pl.String(), "entity_id": pl.String()})


def current_id(catalogue: Catalogue, entity_id: str) -> str | None:
    """The id that an entity has now, after any joins. None if the id was never given out."""
    with catalogue.engine.connect() as connection:
        while row := connection.execute(select(entities).filter_by(id=entity_id)).first():
            if row.redirect is None:
                return entity_id
            entity_id = row.redirect
    return None


def read_ids(catalogue: Catalogue) -> dict[str, str | None]:
    """Every id, oldest first, with the id that it redirects to."""
    query = select(entities.c.id, entities.c.redirect).order_by(entities.c.serial)
    with catalogue.engine.connect() as connection:
        return {row.id: row.redirect for row in connection.execute(query)}


def read_keys(catalogue: Catalogue) -> pl.DataFrame:
    """KEYS: the id that each name in each article was given."""
    with catalogue.engine.connect() as connection:
        result = connection.execute(select(entity_keys.c.key, entity_keys.c.entity_id))
        parts = [
            pl.DataFrame(list(map(tuple, rows)), schema=KEYS, orient="row")
            for rows in result.partitions(100_000)
        ]
    return pl.concat([KEYS.to_frame(), *parts])


def some_keys(catalogue: Catalogue, entity_id: str, most: int) -> list[str]:
    """A sample of the keys of an entity and of those that it has absorbed."""
    absorbed = select(entities.c.id).where(entities.c.redirect == entity_id)
    owner = entity_keys.c.entity_id
    query = select(entity_keys.c.key).where((owner == entity_id) | owner.in_(absorbed))
    with catalogue.engine.connect() as connection:
        return list(connection.scalars(query.order_by(entity_keys.c.key).limit(most)))


def write_ids(
    catalogue: Catalogue, redirects: Mapping[str, str | None], keys: pl.DataFrame
) -> None:
    """Add or change ids and KEYS, all or none. New ids are aged in the order given."""
    if not redirects and keys.is_empty():
        return
    with catalogue.engine.begin() as connection:
        known = set(connection.scalars(select(entities.c.id)))
        if new := [{"id": i, "redirect": to} for i, to in redirects.items() if i not in known]:
            connection.execute(insert(entities), new)
        if moved := [{"old": i, "redirect": to} for i, to in redirects.items() if i in known]:
            connection.execute(update(entities).where(entities.c.id == bindparam("old")), moved)
        for part in keys.iter_slices(10_000):
            stale = entity_keys.c.key.in_(part["key"].to_list())
            connection.execute(delete(entity_keys).where(stale))
            connection.execute(insert(entity_keys), part.to_dicts())
