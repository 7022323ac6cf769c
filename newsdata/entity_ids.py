"""The catalogue's record of entity ids, which keeps the ids stable from build to build.

When two entities are merged, the id of one redirects to the other. A key is the digest of one name
in one article, and records which entity that name was resolved to.
"""

import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import polars as pl
from sqlalchemy import select

from newsdata.catalogue import Catalogue
from newsdata.sql.database import BATCH, in_batches
from newsdata.sql.schema import entities, entity_keys, properties

KEYS = pl.Schema({"key": pl.String(), "entity_id": pl.String()})
KEYS_AT_ONCE = 200_000
VERSION = "entity_ids_version"


def current_id(catalogue: Catalogue, entity_id: str) -> str | None:
    """The id that an entity has now, after any merges. None if the id never existed."""
    with catalogue.engine.connect() as connection:
        while row := connection.execute(select(entities).filter_by(id=entity_id)).first():
            if row.redirect is None:
                return entity_id
            entity_id = row.redirect
    return None


def read_ids(catalogue: Catalogue) -> dict[str, str | None]:
    """Every id, oldest first, with the id that it redirects to."""
    query = select(entities.c.id, entities.c.redirect).order_by(entities.c.serial)
    return dict(catalogue.database.rows(query))


def read_keys(catalogue: Catalogue, keys: Iterable[str] | None = None) -> Iterator[pl.DataFrame]:
    """Every key with its entity id, or these keys, in one or more batches with the schema KEYS."""
    query = select(*entity_keys.c[*KEYS])
    if keys is None:
        yield from catalogue.database.frames(query, KEYS, KEYS_AT_ONCE)
        return
    for batch in list(in_batches(keys)) or [[]]:
        yield from catalogue.database.frames(query.where(entity_keys.c.key.in_(batch)), KEYS, BATCH)


def ids_version(catalogue: Catalogue) -> str | None:
    """A token that changes whenever `write_ids` changes anything, or is told to `renew` it."""
    return catalogue.database.value(select(properties.c.value).filter_by(name=VERSION))


def some_keys(catalogue: Catalogue, entity_id: str, most: int) -> list[str]:
    """Up to `most` keys of an entity, and of the entities that were merged into it."""
    absorbed = select(entities.c.id).where(entities.c.redirect == entity_id)
    owner = entity_keys.c.entity_id
    query = select(entity_keys.c.key).where((owner == entity_id) | owner.in_(absorbed))
    return catalogue.database.column(query.order_by(entity_keys.c.key).limit(most))


def write_ids(
    catalogue: Catalogue,
    redirects: Mapping[str, str | None],
    keys: Iterable[pl.DataFrame],
    renew: bool = False,
) -> None:
    """Add or change ids and batches of KEYS, in one transaction.

    New ids count as created in the order of `redirects`.
    """
    # The driver inserts millions of rows in a third of the time that SQLAlchemy takes.
    placeholders = "?, ?" if catalogue.database.is_sqlite else "%s, %s"
    with catalogue.engine.begin() as connection:

        def upsert(table: str, key: str, value: str, rows: list[tuple[Any, ...]]) -> None:
            if rows:
                connection.exec_driver_sql(
                    f"INSERT INTO {table} ({key}, {value}) VALUES ({placeholders}) "
                    f"ON CONFLICT ({key}) DO UPDATE SET {value} = excluded.{value}",
                    rows,
                )

        upsert(entities.name, "id", "redirect", list(redirects.items()))
        for batch in keys:
            upsert(entity_keys.name, "key", "entity_id", batch.rows())
            renew |= not batch.is_empty()
        if renew or redirects:
            upsert(properties.name, "name", "value", [(VERSION, uuid.uuid4().hex)])
