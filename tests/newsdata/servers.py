"""Real PostgreSQL, PgBouncer and Redis, each on a free loopback port and in its own folder."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import redis as redis_client

SECONDS_TO_START = 60


@contextmanager
def postgresql() -> Iterator[str]:
    """Yield the URL of an empty database, with a password in it."""
    # Debian keeps the server's programs off PATH.
    path = os.pathsep.join(
        [*os.get_exec_path(), *map(str, Path("/usr/lib").glob("postgresql/*/bin"))]
    )
    initdb = Path(_program("initdb", "postgresql", path)).resolve()
    # PostgreSQL refuses to run as root, and pytest's own folders are closed to other users.
    user = "nobody" if os.geteuid() == 0 else None
    port, password = _free_port(), secrets.token_hex(8)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        options = "-D data -U newskg --pwfile=password -A password -E UTF8 --no-locale --no-sync"
        subprocess.run(
            [initdb, *options.split()], cwd=folder, user=user, check=True, capture_output=True
        )
        url = f"postgresql://newskg:{password}@127.0.0.1:{port}/postgres"
        command = [
            initdb.with_name("postgres"),
            *f"-D data -h 127.0.0.1 -p {port} -F -k".split(),
            "",
        ]
        with _running(command, folder, lambda: psycopg.connect(url).close(), user):
            yield url


def new_database(url: str) -> str:
    """The URL of another empty database on the same server."""
    name = f"test_{secrets.token_hex(4)}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{url.rpartition('/')[0]}/{name}"


@contextmanager
def pgbouncer(url: str, connections: int = 4) -> Iterator[str]:
    """Yield that database's URL through a pooler that hands out a connection a transaction."""
    program = _program(
        "pgbouncer", "pgbouncer", os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])
    )
    user = "nobody" if os.geteuid() == 0 else None
    server, port = urlsplit(url), _free_port()
    pooled = url.replace(f":{server.port}/", f":{port}/")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "users").write_text(f'"{server.username}" "{server.password}"')
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = plain\nauth_file = users\npool_mode = transaction\n"
            f"default_pool_size = {connections}\nserver_round_robin = 1\n"
        )
        if user:
            shutil.chown(folder, user)
        command = [program, "pgbouncer.ini"]
        with _running(command, folder, lambda: psycopg.connect(pooled).close(), user):
            yield pooled


@contextmanager
def redis() -> Iterator[str]:
    port = _free_port()
    url = f"redis://127.0.0.1:{port}/0"
    program = _program("redis-server", "redis-server")

    def ping() -> None:
        with redis_client.from_url(url) as client:
            client.ping()

    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with tempfile.TemporaryDirectory() as folder, _running(command, folder, ping):
        yield url


def _program(name: str, package: str, path: str | None = None) -> str:
    if not (found := shutil.which(name, path=path)):
        raise RuntimeError(f"The tests need {name}. On Debian: apt-get install {package}")
    return found


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _running(
    command: list, folder: str, connect: Callable[[], None], user: str | None = None
) -> Iterator[None]:
    log = Path(folder, "server.log")
    with log.open("w") as output:
        server = subprocess.Popen(command, cwd=folder, user=user, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + SECONDS_TO_START
        while True:
            try:
                connect()
                break
            except (psycopg.OperationalError, redis_client.ConnectionError):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}") from None
                time.sleep(0.05)
        yield
    finally:
        # On SIGTERM PostgreSQL would wait for its clients to leave.
        server.send_signal(signal.SIGINT)
        server.wait()
