"""Which database holds a workspace's catalogue. It starts in SQLite, and may move to a server."""

import logging
from pathlib import Path

import sqlalchemy as sa

from newsdata.errors import NewskgError
from newsdata.files import replacing
from newsdata.sql import schema
from newsdata.sql.database import BATCH, URL_VARIABLE, Database, server_url

MARK = "catalogue.moved"

log = logging.getLogger(__name__)


def open_databases(file: Path) -> list[Database]:
    """The one in use, then the file that it was copied from, if it is on a server."""
    mark, url = file.with_name(MARK), server_url()
    if mark.exists() and not url:
        raise NewskgError(
            f"The catalogue of {file.parent} is in PostgreSQL. Set {URL_VARIABLE}. To go back to "
            f"the catalogue as it was before it moved there, delete {mark}."
        )
    home = Database(sa.URL.create("sqlite", database=str(file)))
    if not url:
        return [home]
    server = Database(url)
    if not mark.exists():
        _copy(home, server)
        with replacing(mark) as draft:
            draft.write_text(f"The catalogue is at {URL_VARIABLE}.\n", encoding="utf-8")
    elif len({d.read_property("workspace_id") for d in (home, server)}) > 1:
        raise NewskgError(
            f"The catalogue of {file.parent} is in another database than {server.name}. "
            f"Correct {URL_VARIABLE}."
        )
    return [server, home]


def _copy(home: Database, server: Database) -> None:
    with home.writing() as source, server.writing() as target:
        if _state(source) == _state(target):
            return
        if target.scalar(sa.select(schema.properties).filter_by(name="copied")):
            raise NewskgError(
                f"The database {server.name} already holds another catalogue than {home.name}. "
                f"Name an empty one in {URL_VARIABLE}, or unset it."
            )
        for table in schema.metadata.sorted_tables:
            target.execute(table.delete())
            for rows in source.execute(table.select()).partitions(BATCH):
                target.execute(table.insert(), [row._asdict() for row in rows])
            if (serial := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
                target.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
        target.execute(schema.properties.insert().values(name="copied", value="yes"))
    log.info("The catalogue is now the database %s.", server.name)


def _state(connection: sa.Connection) -> list[object]:
    """Equal in both, if a move was killed between its copy and its mark."""
    named = schema.properties.select().where(schema.properties.c.name != "copied")
    counts = [sa.select(sa.func.count()).select_from(t) for t in (schema.events, schema.decisions)]
    return [sorted(map(tuple, connection.execute(named))), *map(connection.scalar, counts)]
