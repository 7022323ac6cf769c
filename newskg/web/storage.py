"""Where the server keeps its accounts and its secret key.

Removal imports this module without a server, so it must not import Django.
"""

import os
import secrets
from pathlib import Path

from sqlalchemy import URL, column, create_engine, inspect, table
from sqlalchemy.pool import NullPool

from newsdata.errors import NewskgError
from newsdata.files import replacing
from newsdata.sql.database import SERVER_SCHEMA, server_url
from newsdata.storage import WorkspaceStorage

SHORTEST_SECRET = 32
ACCOUNTS = "newskg_accounts"
# Without this pragma, a deleted row stays in the file until SQLite reuses its page.
OVERWRITE_DELETED = "PRAGMA secure_delete = ON"


def secret(storage: WorkspaceStorage) -> str:
    """Django's SECRET_KEY: NEWSKG_SECRET_KEY, or else a key made once for this workspace."""
    path = storage.root / "web" / "secret"
    path.parent.mkdir(mode=0o700, exist_ok=True)
    if given := os.environ.get("NEWSKG_SECRET_KEY"):
        if len(given) < SHORTEST_SECRET:
            raise NewskgError(f"NEWSKG_SECRET_KEY needs at least {SHORTEST_SECRET} characters.")
        return given
    if not path.exists():
        with replacing(path) as draft:
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(48), encoding="utf-8")
    return path.read_text(encoding="utf-8").strip()


def accounts_file(storage: WorkspaceStorage) -> Path:
    return storage.root.resolve() / "web" / "accounts.sqlite"


def remove_account(storage: WorkspaceStorage, reader_id: str) -> bool:
    """Delete the account with this reader id, and return whether there was one.

    This uses plain SQL, because Django can serve only one workspace in a process, while a Python
    program may open many.
    """
    deleted = 0
    # The SQLite file remains after a move to PostgreSQL, so delete the account there too.
    if (file := accounts_file(storage)).exists():
        deleted += _delete(URL.create("sqlite", database=str(file)), None, reader_id)
    if url := server_url():
        deleted += _delete(url, SERVER_SCHEMA, reader_id)
    return deleted > 0


def _delete(url: URL, schema: str | None, reader_id: str) -> int:
    accounts = table(ACCOUNTS, column("reader_id"), schema=schema)
    with create_engine(url, poolclass=NullPool).begin() as connection:
        if not inspect(connection).has_table(ACCOUNTS, schema):
            return 0
        if url.drivername == "sqlite":
            connection.exec_driver_sql(OVERWRITE_DELETED)
        return connection.execute(accounts.delete().filter_by(reader_id=reader_id)).rowcount
