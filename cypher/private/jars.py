"""Neo4j's official jars, fetched from Maven Central once for each user.

Neo4j is GPL-3.0, so it is fetched and run as a process of its own, and never shipped.
`jars.sha256` lists what Maven resolves for the release, so that no resolver has to run here and
every file is checked before it is executed.
"""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from filelock import FileLock

from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.files import current_version, new_version, user_cache

if TYPE_CHECKING:
    import requests

VERSION = "5.26.30"
MAVEN_CENTRAL_URL = "https://repo.maven.apache.org/maven2"
DOWNLOADS_AT_ONCE = 6


def neo4j_jars() -> Path:
    """A folder with every jar of Neo4j Community."""
    folder = user_cache(f"neo4j-{VERSION}")
    with FileLock(folder / "lock"):
        if (jars := current_version(folder)) and jars.exists():
            return jars
        listed = files(__package__).joinpath("jars.sha256").read_text(encoding="utf-8").splitlines()
        with (
            new_version(folder) as jars,
            progress.task(f"Fetching Neo4j {VERSION} (135 MB, only once)", len(listed)) as advance,
            _session() as session,
            ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool,
        ):
            for _ in pool.map(lambda line: _fetch(session, jars, *line.split()), listed):
                advance(1)
        return jars


def _session() -> "requests.Session":
    from requests import Session
    from requests.adapters import HTTPAdapter, Retry

    retries = Retry(total=3, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504))
    session = Session()
    session.mount("https://", HTTPAdapter(max_retries=retries))
    return session


def _fetch(session: "requests.Session", folder: Path, digest: str, path: str) -> None:
    url = f"{MAVEN_CENTRAL_URL}/{path}"
    try:
        response = session.get(url, timeout=60)
        response.raise_for_status()
    except OSError as error:
        raise NewskgError(
            f"Could not fetch Neo4j: {error}. Check the network, and run the command again."
        ) from None
    if hashlib.sha256(response.content).hexdigest() != digest:
        raise NewskgError(
            f"{url} is not the file that Neo4j {VERSION} was released with. Check whether a proxy "
            "answers in its place, and run the command again."
        )
    (folder / PurePosixPath(path).name).write_bytes(response.content)
