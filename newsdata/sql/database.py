"""The catalogue's database: opening it, migrating it, and running transactions and queries.

A catalogue starts as a SQLite file. Once NEWSKG_DATABASE_URL is set, it is copied to PostgreSQL.
"""

import logging
import os
import sqlite3
import threading
import uuid
import weakref
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from newsdata.errors import NewskgError, Unavailable
from newsdata.files import replacing
from newsdata.sql import schema

URL_VARIABLE = "NEWSKG_DATABASE_URL"
# This file, next to the SQLite file, says that the catalogue has been copied to PostgreSQL.
MOVED_MARKER = "catalogue.moved"
WRITE_TIMEOUT_SECONDS = 600
CONNECT_TIMEOUT_SECONDS = 10
# Our tables have common names, so on PostgreSQL they get a schema of their own.
SERVER_SCHEMA = "newskg"
# A pooler such as PgBouncer may give each transaction another connection, which other clients use
# too. So no setting and no prepared statement may last longer than one transaction.
USE_SERVER_SCHEMA = f"SET LOCAL search_path = {SERVER_SCHEMA}"
SERVER_OPTIONS = {"connect_timeout": CONNECT_TIMEOUT_SECONDS, "prepare_threshold": None}
POOL_SIZE = 16
BATCH = 2_000

PROPERTY = sa.select(schema.properties.c.value).filter_by(name=sa.bindparam("name"))
PROPERTIES = sa.select(*schema.properties.c["name", "value"])

Row = dict[str, Any]

log = logging.getLogger(__name__)


class _Reading(threading.local):
    """What one thread holds inside `Database.reading`."""

    connection: sa.Connection | None = None
    properties: dict[str, str] | None = None


class Database:
    """A SQLite file or a PostgreSQL database. Opening it runs any missing migrations."""

    def __init__(self, url: sa.URL) -> None:
        self._url, self._reading = url, _Reading()
        self.is_sqlite = url.drivername == "sqlite"
        self.name = str(url.database) if self.is_sqlite else f"'{url.database}' in PostgreSQL"
        # SQLite gets no pool. With no open connection, its file is complete and can be copied.
        self._engines = [self._engine(pooled=not self.is_sqlite)]
        weakref.finalize(self, self.engine.dispose)
        self._migrate()

    @property
    def engine(self) -> sa.Engine:
        return self._engines[-1]

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Use a connection pool while the block runs. A web server should do this."""
        self._engines.append(pooled := self._engine(pooled=True))
        try:
            yield
        finally:
            self._engines.remove(pooled)
            pooled.dispose()

    @contextmanager
    def writing(self, lock: str = "articles") -> Iterator[sa.Connection]:
        """A write transaction, which first waits for other writers.

        SQLite has one lock. On PostgreSQL it waits only for writers that name the same `lock`.
        """
        with self.engine.begin() as connection:
            if self.is_sqlite:
                # Python's sqlite3 begins a transaction only at the first write, and never for DDL.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                key = zlib.crc32(f"newskg {lock}".encode())
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(key)))
            yield connection

    @contextmanager
    def reading(self) -> Iterator[None]:
        """For the few small queries of one request, which must write nothing meanwhile.

        This thread's `rows` and `value` share a connection, and the properties are read only once.
        """
        with self.engine.connect() as self._reading.connection:
            try:
                yield
            finally:
                self._reading.connection = self._reading.properties = None

    def rows(self, query: sa.Executable, **parameters: object) -> list[Any]:
        with self._connection() as connection:
            return list(connection.execute(query, parameters).all())

    def column(self, query: sa.Executable, **parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(query, **parameters)]

    def value(self, query: sa.Executable, **parameters: object) -> Any:
        with self._connection() as connection:
            return connection.scalar(query, parameters)

    def frames(
        self, query: sa.Executable, columns: dict[str, Any], rows: int, **values: object
    ) -> Iterator[pl.DataFrame]:
        """A result from one snapshot, in one or more tables of up to `rows` rows."""
        with self.engine.connect() as connection:
            result = connection.execute(query, values, execution_options={"yield_per": rows})
            parts = result.partitions()
            for part in chain([next(parts, [])], parts):
                cells = list(zip(*part, strict=True)) or None
                yield pl.DataFrame(cells, schema=columns, orient="col")

    def read_property(self, name: str) -> str:
        if (reading := self._reading).connection is None:
            return str(self.value(PROPERTY, name=name))
        reading.properties = reading.properties or dict(self.rows(PROPERTIES))
        return str(reading.properties.get(name))

    def compact(self) -> None:
        """Leave no bytes of deleted rows in a SQLite file, or in its write-ahead log."""
        if self.is_sqlite:
            with self.writing() as connection:
                # FTS5 only marks a row as deleted. Its words stay until the index is optimised.
                connection.exec_driver_sql("INSERT INTO search (search) VALUES ('optimize')")
            with self.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM")
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    raise Unavailable(f"Another program is reading {self.name}. Close it first.")

    def _connection(self) -> AbstractContextManager[sa.Connection]:
        held = self._reading.connection
        return self.engine.connect() if held is None else nullcontext(held)

    def _engine(self, pooled: bool) -> sa.Engine:
        options: dict[str, Any] = {"poolclass": sa.NullPool}
        if pooled:
            options = {"pool_size": POOL_SIZE, "max_overflow": -1, "pool_use_lifo": True}
        if self.is_sqlite:
            options["creator"] = partial(_connect_to_file, str(self._url.database), pooled)
        else:
            options["connect_args"] = SERVER_OPTIONS
            options["pool_pre_ping"] = True
        try:
            engine = sa.create_engine(self._url, hide_parameters=True, **options)
        except ModuleNotFoundError:
            raise NewskgError("PostgreSQL needs `pip install 'newskg[postgres]'`.") from None
        if not self.is_sqlite:
            sa.event.listen(engine, "begin", lambda began: began.exec_driver_sql(USE_SERVER_SCHEMA))
        sa.event.listen(engine, "handle_error", partial(_translate_error, self.name))
        return engine

    def _migrate(self) -> None:
        with self.engine.connect() as connection:
            if self.is_sqlite:
                _refuse_stored_code(connection, self.name)
            if sa.inspect(connection).has_table("alembic_version"):
                found = connection.exec_driver_sql("SELECT version_num FROM alembic_version")
                if (revision := str(found.scalar())) == schema.REVISION:
                    return
                if revision > schema.REVISION:
                    raise NewskgError(f"A newer newskg wrote {self.name}. Upgrade newskg.")
            if self.is_sqlite:
                # With a write-ahead log, readers go on while a long ingest writes.
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")

        from alembic import command, config

        settings = config.Config()
        settings.set_main_option("script_location", "newsdata.sql:migrations")
        with self.writing() as connection:
            if not self.is_sqlite and not sa.inspect(connection).has_schema(SERVER_SCHEMA):
                connection.execute(sa.schema.CreateSchema(SERVER_SCHEMA))
            settings.attributes["connection"] = connection
            command.upgrade(settings, "head")


def open_databases(file: Path) -> list[Database]:
    """The database in use. If that is PostgreSQL, the SQLite file that was copied follows it."""
    marker, url = file.with_name(MOVED_MARKER), server_url()
    if marker.exists() and not url:
        raise NewskgError(
            f"The catalogue of {file.parent} is in PostgreSQL. Set {URL_VARIABLE}. To go back to "
            f"the catalogue as it was before it moved there, delete {marker}."
        )
    sqlite = Database(sa.URL.create("sqlite", database=str(file)))
    if not url:
        return [sqlite]
    server = Database(url)
    if not marker.exists():
        _copy_to_server(sqlite, server)
        with replacing(marker) as draft:
            draft.write_text(f"The catalogue is at {URL_VARIABLE}.\n", encoding="utf-8")
    elif len({d.read_property("workspace_id") for d in (sqlite, server)}) > 1:
        raise NewskgError(
            f"The catalogue of {file.parent} is in another database than {server.name}. "
            f"Correct {URL_VARIABLE}."
        )
    return [server, sqlite]


def server_url() -> sa.URL | None:
    """The PostgreSQL database that the environment names, if any."""
    if not (given := os.environ.get(URL_VARIABLE)):
        return None
    try:
        url = sa.make_url(given)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # An @ left as typed in a password puts the rest of it in the host, which messages show.
    if not url or url.get_backend_name() not in ("postgres", "postgresql") or "@" in str(url.host):
        raise NewskgError(
            f"{URL_VARIABLE} must be like postgresql://user:password@host/name. "
            "Write an @ in the password as %40."
        )
    return url.set(drivername="postgresql+psycopg")


def in_batches(names: Iterable[str]) -> Iterator[list[str]]:
    """Lists that are short enough to be the parameters of one statement."""
    names = list(names)
    return (names[start : start + BATCH] for start in range(0, len(names), BATCH))


def increment(connection: sa.Connection, name: str) -> int:
    """Add one to a counter in the `properties` table, and return the new value."""
    count = int(connection.execute(PROPERTY, {"name": name}).scalar_one()) + 1
    connection.execute(schema.properties.update().filter_by(name=name).values(value=str(count)))
    return count


def new_revision(connection: sa.Connection) -> int:
    """Record that the articles have changed, and return the new revision."""
    version = schema.properties.update().filter_by(name="articles_version")
    connection.execute(version.values(value=uuid.uuid4().hex))
    return increment(connection, "revision")


def _copy_to_server(sqlite: Database, server: Database) -> None:
    with sqlite.writing() as source, server.writing() as target:
        if _fingerprint(source) == _fingerprint(target):
            return
        if target.scalar(sa.select(schema.properties).filter_by(name="copied")):
            raise NewskgError(
                f"The database {server.name} already holds another catalogue than {sqlite.name}. "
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


def _fingerprint(connection: sa.Connection) -> list[object]:
    """A value that is equal in both databases if a move was killed just after the copy."""
    named = schema.properties.select().where(schema.properties.c.name != "copied")
    counts = [sa.select(sa.func.count()).select_from(t) for t in (schema.events, schema.decisions)]
    return [sorted(map(tuple, connection.execute(named))), *map(connection.scalar, counts)]


def _connect_to_file(path: str, pooled: bool, locking: str = "NORMAL") -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=WRITE_TIMEOUT_SECONDS, check_same_thread=False)
    try:
        for pragma in (f"locking_mode = {locking}", "trusted_schema = OFF", "synchronous = FULL"):
            connection.execute(f"PRAGMA {pragma}")
    except sqlite3.Error as error:
        connection.close()
        # Readers share the index of the write-ahead log through a file, which cannot be created on
        # a full disk. An exclusive connection keeps that index in memory instead.
        if error.sqlite_errorname.startswith("SQLITE_IOERR_SHM") and not pooled:
            return _connect_to_file(path, pooled, "EXCLUSIVE")
        raise
    return connection


def _refuse_stored_code(connection: sa.Connection, name: str) -> None:
    """Refuse triggers, and views that replace our tables, since they would run untrusted SQL."""
    ours = [*schema.metadata.tables, "alembic_version"]
    listed = "SELECT type, name FROM sqlite_master WHERE type IN ('trigger', 'view')"
    for kind, called in connection.exec_driver_sql(listed):
        if kind == "trigger" or called.lower() in ours:
            raise NewskgError(
                f"{name} holds the {kind} '{called}', which newskg did not write and will not "
                f"run. Remove it with DROP {kind.upper()}."
            )


def _translate_error(name: str, context: sa.engine.ExceptionContext) -> None:
    """Turn a failure of the disk or the server into a one-line message. Bugs keep their errors."""
    error, cause = context.sqlalchemy_exception, context.original_exception
    if isinstance(cause, UnicodeEncodeError):
        raise NewskgError(f"{cause.object[:80]!a} is not valid text. Give it as UTF-8.") from None
    is_disk_or_server = (
        isinstance(error, sa.exc.OperationalError)
        or type(error) is sa.exc.DatabaseError
        or type(cause).__name__ == "InsufficientPrivilege"
    )
    if is_disk_or_server and not context.is_pre_ping:
        reason = str(cause).partition("\n")[0].rstrip(".")
        disk_full = "disk is full" in reason or "disk I/O" in reason
        fix = " Check that the disk has room, and try again." if disk_full else ""
        raise Unavailable(f"Cannot use the catalogue {name}: {reason}.{fix}") from None
