"""Where the server keeps accounts and its secret. Nothing here needs Django."""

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
# Without it a deleted row stays in the file until its page is used again.
OVERWRITE_DELETED = "PRAGMA secure_delete = ON"


def private_folder(storage: WorkspaceStorage) -> Path:
    folder = storage.root / "web"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def secret(storage: WorkspaceStorage) -> str:
    """What signs sessions: NEWSKG_SECRET_KEY, or else one made once for this workspace."""
    path = private_folder(storage) / "secret"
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
    """Delete the account whose id in the logs this is, and say whether there was one.

    This is plain SQL because Django serves one workspace a process, and Python may open many.
    """
    deleted = 0
    # The file stays behind when accounts move to a server, and must lose the reader too.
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
