"""Where the server keeps accounts and its secret. Nothing here needs Django."""

import os
import secrets
from pathlib import Path

from sqlalchemy import URL, create_engine, inspect, make_url, text
from sqlalchemy.exc import ArgumentError
from sqlalchemy.pool import NullPool

from newsdata.errors import NewskgError
from newsdata.files import replacing
from newsdata.layout import Layout

SHORTEST_SECRET = 32
ACCOUNTS = "newskg_accounts"
# Without it a deleted row stays in the file until its page is used again.
OVERWRITE_DELETED = "PRAGMA secure_delete = ON"


def private_folder(layout: Layout) -> Path:
    folder = layout.root / "web"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def secret(layout: Layout) -> str:
    """What signs sessions: NEWSKG_SECRET_KEY, or else one made once for this workspace."""
    path = private_folder(layout) / "secret"
    if given := os.environ.get("NEWSKG_SECRET_KEY"):
        if len(given) < SHORTEST_SECRET:
            raise NewskgError(f"NEWSKG_SECRET_KEY needs at least {SHORTEST_SECRET} characters.")
        return given
    if not path.exists():
        with replacing(path) as draft:
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(48), encoding="utf-8")
    return path.read_text(encoding="utf-8").strip()


def database_url(layout: Layout) -> URL:
    given = os.environ.get("NEWSKG_DATABASE_URL")
    if not given:
        return URL.create("sqlite", database=str(layout.root.resolve() / "web" / "accounts.sqlite"))
    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        url = None
    if not url or url.get_backend_name() not in ("postgres", "postgresql"):
        raise NewskgError("NEWSKG_DATABASE_URL must be like postgresql://user:password@host/name.")
    return url.set(drivername="postgresql+psycopg")


def remove_account(layout: Layout, reader_id: str) -> bool:
    """Delete the account whose id in the logs this is, and say whether there was one.

    This is plain SQL because Django serves one workspace a process, and Python may open many.
    """
    url = database_url(layout)
    in_file = url.drivername == "sqlite"
    if in_file and not Path(str(url.database)).exists():
        return False
    with create_engine(url, poolclass=NullPool).begin() as connection:
        if not inspect(connection).has_table(ACCOUNTS):
            return False
        if in_file:
            connection.execute(text(OVERWRITE_DELETED))
        delete = text(f"DELETE FROM {ACCOUNTS} WHERE reader_id = :id")
        return connection.execute(delete, {"id": reader_id}).rowcount > 0
