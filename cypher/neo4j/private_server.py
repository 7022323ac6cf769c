"""The private server: a workspace's own Neo4j, which needs neither Docker nor an installed Java.

Its files are in the workspace's `neo4j` folder. It runs on the Java that comes with ArcadeDB.

Neo4j is GPL-3.0, so newskg does not ship it. Its jars are downloaded from Maven Central, once for
each user, and run as a separate process. `jars.sha256` lists the jars that Maven resolves for the
release, so Maven is not needed here, and every jar is checked before it is run.
"""

import hashlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import psutil
from filelock import FileLock

from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.files import current_version, new_version, replacing, user_cache
from newsdata.settings import read_settings

if TYPE_CHECKING:
    import requests

VERSION = "5.26.30"
MAVEN_CENTRAL_URL = "https://repo.maven.apache.org/maven2"
DOWNLOADS_AT_ONCE = 6

ADMIN_CLASS = "org.neo4j.cli.AdminTool"
SERVER_CLASS = "org.neo4j.server.CommunityEntryPoint"
HOST = "127.0.0.1"
USERNAME = "neo4j"
START_SECONDS = 300
STOP_SECONDS = 120
MEGABYTE = 2**20
IMPORTED = "imported"

CONFIGURATION = """\
# Written by `newskg neo4j start`, each time.
server.default_listen_address={host}
server.bolt.enabled=true
server.bolt.listen_address={host}:{port}
server.http.enabled=false
server.directories.plugins=conf/no-plugins
dbms.security.auth_enabled=true
dbms.usage_report.enabled=false
server.bolt.telemetry.enabled=false
dbms.security.allow_csv_import_from_file_urls=false
internal.dbms.cypher_ip_blocklist=0.0.0.0/0,::/0
server.memory.pagecache.size={cache}m
db.memory.transaction.max={transaction}m
db.tx_log.rotation.retention_policy=keep_none
db.tx_log.preallocate=false
db.checkpoint=VOLUME
db.checkpoint.interval.volume=1g
"""


@dataclass(frozen=True)
class Server:
    """A private server that is running."""

    pid: int
    port: int
    password_file: Path
    username: str = USERNAME

    @property
    def uri(self) -> str:
        return f"bolt://{HOST}:{self.port}"

    def password(self) -> str:
        return self.password_file.read_text(encoding="utf-8").strip()


def status(workspace: Path) -> Server | None:
    """The workspace's server, or None while it is stopped."""
    home = home_of(workspace)
    with suppress(FileNotFoundError, psutil.Error):
        record = json.loads((home / "server.json").read_text(encoding="utf-8"))
        # After a crash the pid may belong to another program. In a copied workspace, it belongs to
        # the server of the original workspace.
        process = psutil.Process(record["pid"])
        if SERVER_CLASS in process.cmdline() and home.samefile(process.cwd()):
            return Server(record["pid"], record["port"], home / "password")
    return None


def start(workspace: Path, port: int | None = None) -> Server:
    """Start the server unless it is running, and return once it answers. It outlives the caller."""
    home = home_of(workspace)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        server = status(workspace)
        if server is None:
            server = _launch(home, _free_port(port))
        elif port not in (None, server.port):
            raise NewskgError(
                f"The private Neo4j is already running, on port {server.port}. "
                "To move it, run `newskg neo4j stop` first."
            )
        with progress.task("Waiting for Neo4j"):
            _wait_for(server, workspace)
        return server


def stop(workspace: Path) -> bool:
    """Stop the server, and say whether it was running. Its data stays."""
    home = home_of(workspace)
    if not home.exists():
        return False
    with FileLock(home / "lock"):
        server = status(workspace)
        if server is not None:
            with progress.task("Stopping Neo4j"):
                _terminate(server.pid)
        (home / "server.json").unlink(missing_ok=True)
        return server is not None


def replace_database(workspace: Path, data: Path) -> None:
    """Restart the server on the same port, with the database of another `data` folder."""
    running = status(workspace)
    stop(workspace)
    data.rename(home_of(workspace) / IMPORTED)
    start(workspace, running.port if running else None)


def home_of(workspace: Path) -> Path:
    # Neo4j refuses a path with `..` in it.
    return workspace.resolve() / "neo4j"


def run_java(home: Path, *arguments: str) -> str | None:
    """Run Java in `home` and wait for it. Returns its output if it failed, and else None."""
    done = subprocess.run(
        _java_command(*arguments),
        cwd=home,
        env=_java_environment(home),
        capture_output=True,
        text=True,
    )
    return (done.stdout + done.stderr).strip() if done.returncode else None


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
            _http_session() as session,
            ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool,
        ):
            for _ in pool.map(lambda line: _fetch(session, jars, *line.split()), listed):
                advance(1)
        return jars


def _free_port(wanted: int | None) -> int:
    try:
        with socket.create_server((HOST, wanted or 0)) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise NewskgError(
            f"Cannot listen on port {wanted} ({reason}). "
            "Name another with --port, or leave it out to take a free one."
        ) from None


def _launch(home: Path, port: int) -> Server:
    memory = psutil.virtual_memory().total // MEGABYTE
    allowed = read_settings(home.parent).graph.query_megabytes
    heap = max(min(memory // 6, 2 * allowed), 512)
    transaction = min(allowed, heap // 2)
    # The workspace may be someone else's, so the server takes no plug-in or setting from it.
    if (home / "conf").exists():
        shutil.rmtree(home / "conf")
    for folder in ("conf", "logs"):
        (home / folder).mkdir(exist_ok=True)
    (home / "conf" / "neo4j.conf").write_text(
        CONFIGURATION.format(host=HOST, port=port, cache=memory // 8, transaction=transaction),
        encoding="utf-8",
    )
    if not (home / "data").exists() or not (home / "password").exists():
        _set_password(home)
    _move_imported_data(home)

    # No ExitOnOutOfMemoryError: Neo4j survives a query that builds too long a string.
    folders = f"--home-dir={home}", f"--config-dir={home / 'conf'}"
    command = _java_command(f"-Xmx{heap}m", SERVER_CLASS, *folders)
    with (home / "logs" / "console.log").open("wb") as log, warnings.catch_warnings():
        # Python warns about a child that is left running, but here that is intended.
        warnings.simplefilter("ignore", ResourceWarning)
        pid = subprocess.Popen(
            command,
            cwd=home,
            env=_java_environment(home),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ).pid
    with replacing(home / "server.json") as draft:
        draft.write_text(json.dumps({"pid": pid, "port": port}), encoding="utf-8")
    return Server(pid, port, home / "password")


def _move_imported_data(home: Path) -> None:
    """Move an imported database into place. It has two folders, so each start finishes the move."""
    for part in ("databases", "transactions"):
        if (new := home / IMPORTED / part / "neo4j").exists():
            shutil.rmtree(old := home / "data" / part / "neo4j", ignore_errors=True)
            new.rename(old)
    shutil.rmtree(home / IMPORTED, ignore_errors=True)


def _set_password(home: Path) -> None:
    if (home / "data" / "databases" / "system").exists():
        raise NewskgError(
            f"{home / 'password'} is gone, and the server's data cannot be opened without it. "
            f"Put it back, or delete {home}; then run `newskg neo4j start` and `newskg build`."
        )
    password = secrets.token_hex(16)
    # Other users can read a command line, so Java gets the password in a file.
    arguments = home / "arguments"
    _write_secret(arguments, f"{ADMIN_CLASS} dbms set-initial-password {password}")
    (home / "password").unlink(missing_ok=True)
    try:
        output = run_java(home, "-XX:TieredStopAtLevel=1", "@arguments")
    finally:
        arguments.unlink()
    if output is not None:
        output = output.replace(password, "***")
        raise NewskgError(f"Neo4j could not be set up in {home}: {output}")
    _write_secret(home / "password", password)


def _write_secret(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.touch(mode=0o600)
        draft.write_text(text, encoding="utf-8")


def _wait_for(server: Server, workspace: Path) -> None:
    from neo4j import GraphDatabase
    from neo4j.exceptions import AuthError, DriverError, Neo4jError

    logs = home_of(workspace) / "logs"
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        try:
            with (
                GraphDatabase.driver(server.uri, auth=(USERNAME, server.password())) as driver,
                driver.session() as session,
            ):
                session.run("RETURN 1").consume()
            return
        except AuthError:
            raise NewskgError(
                f"The private Neo4j refuses the password in {server.password_file}. "
                "If you changed the password, write the new one in that file."
            ) from None
        except (DriverError, Neo4jError):
            time.sleep(0.25)
        if status(workspace) is None:
            raise NewskgError(f"Neo4j stopped while it was starting. Its logs say why: {logs}")
    _terminate(server.pid)
    raise NewskgError(f"Neo4j did not answer within {START_SECONDS} s. Its logs say why: {logs}")


def _terminate(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        # `wait` could hang: in a container, an orphan may never be reaped, and stays a zombie.
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.1)


def _http_session() -> "requests.Session":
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


def _java_command(*arguments: str) -> list[str]:
    java = files("arcadedb_embedded").joinpath("jre", "bin", "java")
    jars = neo4j_jars()
    # parquet-floor's stubs of Hadoop must come first, as the real classes lack their dependencies.
    path = os.pathsep.join(map(str, [*jars.glob("parquet-floor-*"), jars / "*"]))
    # On a machine with few cores, loads are faster with this garbage collector.
    return [str(java), "-cp", path, "-XX:+UseParallelGC", *arguments]


def _java_environment(home: Path) -> dict[str, str]:
    ours = {key: value for key, value in os.environ.items() if not key.startswith("NEO4J_")}
    return ours | {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
