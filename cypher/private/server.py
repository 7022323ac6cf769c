"""Starting, finding and stopping the private server. Its files are in the workspace's `neo4j`."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock

from cypher.private import java
from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.files import replacing
from newsdata.settings import read_settings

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
    try:
        record = json.loads((home / "server.json").read_text(encoding="utf-8"))
        # After a crash the number may be another program's; in a copied workspace, the original's.
        process = psutil.Process(record["pid"])
        if SERVER_CLASS in process.cmdline() and home.samefile(process.cwd()):
            return Server(record["pid"], record["port"], home / "password")
    except (FileNotFoundError, psutil.Error):
        pass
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
                _end(server.pid)
        (home / "server.json").unlink(missing_ok=True)
        return server is not None


def replace_database(workspace: Path, data: Path) -> None:
    """Restart the server on the same port, with the database of another `data` folder."""
    running = status(workspace)
    stop(workspace)
    data.rename(home_of(workspace) / IMPORTED)
    start(workspace, running.port if running else None)


def _adopt_import(home: Path) -> None:
    """Its two folders cannot move at once, so a start finishes what a killed one began."""
    for part in ("databases", "transactions"):
        if (new := home / IMPORTED / part / "neo4j").exists():
            shutil.rmtree(old := home / "data" / part / "neo4j", ignore_errors=True)
            new.rename(old)
    shutil.rmtree(home / IMPORTED, ignore_errors=True)


def home_of(workspace: Path) -> Path:
    # Neo4j refuses a path with `..` in it.
    return workspace.resolve() / "neo4j"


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
    # The workspace may be someone else's, so the server gets no plug-in or setting from it.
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
    _adopt_import(home)

    # Not ExitOnOutOfMemoryError: Neo4j fails the one query that built too long a string, and lives.
    folders = f"--home-dir={home}", f"--config-dir={home / 'conf'}"
    command = java.command(f"-Xmx{heap}m", SERVER_CLASS, *folders)
    with (home / "logs" / "console.log").open("wb") as log, warnings.catch_warnings():
        # Python warns of a child that is still running, which is the very point here.
        warnings.simplefilter("ignore", ResourceWarning)
        pid = subprocess.Popen(
            command,
            cwd=home,
            env=java.environment(home),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ).pid
    with replacing(home / "server.json") as draft:
        draft.write_text(json.dumps({"pid": pid, "port": port}), encoding="utf-8")
    return Server(pid, port, home / "password")


def _set_password(home: Path) -> None:
    if (home / "data" / "databases" / "system").exists():
        raise NewskgError(
            f"{home / 'password'} is gone, and the server's data cannot be opened without it. "
            f"Put it back, or delete {home}; then run `newskg neo4j start` and `newskg build`."
        )
    password = secrets.token_hex(16)
    # Other users can read a command line, so Java gets the password in a file.
    arguments = home / "arguments"
    _write_secret(arguments, f"{java.ADMIN_CLASS} dbms set-initial-password {password}")
    (home / "password").unlink(missing_ok=True)
    try:
        said = java.failure_of(home, "-XX:TieredStopAtLevel=1", "@arguments")
    finally:
        arguments.unlink()
    if said is not None:
        said = said.replace(password, "***")
        raise NewskgError(f"Neo4j could not be set up in {home}: {said}")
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
    _end(server.pid)
    raise NewskgError(f"Neo4j did not answer within {START_SECONDS} s. Its logs say why: {logs}")


def _end(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        # Not `wait`: in a container nobody may collect an orphan, and it stays a zombie for ever.
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.1)
