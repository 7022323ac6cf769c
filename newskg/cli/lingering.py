"""After a command that queries the embedded store, its process lingers and runs the next ones.

Importing Python's libraries and starting Java take most of such a command's time. So the first
command forks a process that does the work, and stays for some minutes with its engine. A later
command hands it its arguments, environment, working folder and output streams, over a Unix socket
in a folder that only their user can open.

The process runs one command at a time. It ends when its time is up, when its caller is interrupted,
and when its graph is replaced or deleted, so it keeps nothing of a removed article.
"""

import gc
import hashlib
import json
import os
import socket
import stat
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from newsdata import progress
from newsdata.errors import NewskgError
from newskg._packages import PACKAGES

MINUTES_VARIABLE, DEFAULT_MINUTES = "NEWSKG_ENGINE_MINUTES", 5
# These take effect when a process starts, so a command with other values gets another process.
READ_AT_START = "PYTHON", "ARCADEDB_", "JAVA_", "NEWSKG_", "TZ", "LANG", "LC_"
CHECK_SECONDS = 0.25
GREETING_SECONDS = 2
READY = b"!"
STREAMS = 1, 2
# Java gives back no memory, so a process that a query has made larger than this does not stay.
MAX_BYTES = 2 << 30

Run = Callable[[list[str]], None]
Check = Callable[[], bool]


def hand_over(arguments: list[str], graph: Path, start: Callable[[], None], run: Run) -> int | None:
    """Have a lingering process `run` the command, and return its exit status.

    None means that the caller must run it. A new process first calls `start`. It stays for as long
    as the folder `graph` exists.
    """
    # A file such as /dev/stdin means something else in another process.
    if not _minutes() or any(
        folder in word for word in arguments for folder in ("/dev/", "/proc/")
    ):
        return None
    try:
        request = json.dumps([arguments, str(Path.cwd()), dict(os.environ)]).encode() + b"\n"
        for stream in STREAMS:
            os.fstat(stream)
        if (address := _address(graph)) is None:
            return None
        line = _connect(address) or _fork(address, _watch(graph), start, run)
        socket.send_fds(line, [READY], STREAMS)
        line.sendall(request)
    except OSError:
        return None
    with line, suppress(ConnectionError):
        try:
            if status := line.recv(1):
                return status[0]
        except KeyboardInterrupt:
            return 130
    raise NewskgError("The process that ran this command was killed. Try again.")


def _minutes() -> float:
    text = os.environ.get(MINUTES_VARIABLE, "").strip() or DEFAULT_MINUTES
    with suppress(ValueError):
        if (number := float(text)) >= 0:
            return number
    raise NewskgError(f"{MINUTES_VARIABLE} must be a number of minutes, or 0, not '{text}'.")


def _address(graph: Path) -> Path | None:
    """The socket for this graph and this installation. None if it would not be private."""
    if sys.platform == "win32":
        return None
    parent = Path(os.environ.get("XDG_RUNTIME_DIR") or tempfile.gettempdir()).absolute()
    folder = parent / f"newskg-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        return None
    variables = sorted(item for item in os.environ.items() if item[0].startswith(READ_AT_START))
    identity = str(graph.resolve()), sys.executable, __file__, variables
    return folder / hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]


def _connect(address: Path) -> socket.socket | None:
    line = socket.socket(socket.AF_UNIX)
    with suppress(OSError):
        line.settimeout(GREETING_SECONDS)
        line.connect(str(address))
        if line.recv(1) == READY:
            line.settimeout(None)
            return line
    line.close()
    return None


def _fork(address: Path, is_useful: Check, start: Callable[[], None], run: Run) -> socket.socket:
    ours, theirs = socket.socketpair()
    if os.fork():
        theirs.close()
        return ours
    try:
        # Whoever waits for the command's pipes to close must not wait for this process.
        os.setsid()
        ours.close()
        _point_at_nothing(0, *STREAMS)
        for name in os.listdir("/dev/fd"):  # noqa: PTH208
            if int(name) not in (0, *STREAMS, theirs.fileno()):
                with suppress(OSError):
                    os.close(int(name))
        start()
        _linger(theirs, address, is_useful, run)
    finally:
        os._exit(0)


def _linger(line: socket.socket | None, address: Path, is_useful: Check, run: Run) -> None:
    started = time.time()
    while line:
        with line:
            status = _run_for(line, run)
            listener = _listen(address) if _is_small() else None
            line.sendall(bytes([status]))
            # This also ends the thread that watches the caller.
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)
        if listener is None:
            return
        line = _next_caller(listener, address, is_useful)
        if line and _code_changed(started):
            return
        if line:
            line.sendall(READY)


def _run_for(line: socket.socket, run: Run) -> int:
    _, streams, _, _ = socket.recv_fds(line, 1, len(STREAMS))
    with line.makefile("rb") as requests:
        arguments, folder, environment = json.loads(requests.readline())
    finished = threading.Event()
    threading.Thread(target=_end_with_caller, args=(line, finished), daemon=True).start()
    for own, theirs in zip(STREAMS, streams, strict=True):
        os.dup2(theirs, own)
        os.close(theirs)
    os.environ.clear()
    os.environ.update(environment)
    progress.console.cache_clear()
    # New streams, so that no command's buffered text reaches the next.
    sys.stdout = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", 1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    try:
        os.chdir(folder)
        run(arguments)
        status = 0
    except SystemExit as ended:
        status = ended.code if isinstance(ended.code, int) else int(ended.code is not None)
        if isinstance(ended.code, str):
            print(ended.code, file=sys.stderr)
    except Exception:
        traceback.print_exc()
        status = 1
    for stream in sys.stdout, sys.stderr:
        try:
            stream.close()
        except OSError as error:
            status = status or 1
            if not isinstance(error, BrokenPipeError):
                os.write(2, f"Error: {error.strerror}.\n".encode())
    _point_at_nothing(*STREAMS)
    os.chdir("/")
    finished.set()
    return status


def _end_with_caller(line: socket.socket, finished: threading.Event) -> None:
    """The engine ends with this process, which is the only way to stop a running query."""
    with suppress(OSError):
        line.recv(1)
    if not finished.is_set():
        os._exit(0)


def _listen(address: Path) -> socket.socket | None:
    """The socket exists only between commands, so that no command waits for a busy process."""
    listener = socket.socket(socket.AF_UNIX)
    with suppress(OSError):
        # It may be that of a killed process. If it is a waiting one's, that one sees it and ends.
        address.unlink(missing_ok=True)
        listener.bind(str(address))
        listener.listen(0)
        return listener
    return None


def _next_caller(listener: socket.socket, address: Path, is_useful: Check) -> socket.socket | None:
    is_ours, deadline = _watch(address), time.monotonic() + 60 * _minutes()
    # This closes the last command's connections to the catalogue.
    gc.collect()
    gc.freeze()
    listener.settimeout(CHECK_SECONDS)
    with listener:
        try:
            while time.monotonic() < deadline and is_useful() and is_ours():
                with suppress(TimeoutError):
                    return listener.accept()[0]
        finally:
            if is_ours():
                address.unlink(missing_ok=True)
    return None


def _watch(path: Path) -> Check:
    """A function that says whether the same file or folder is still at this path."""
    path, found = path.absolute(), path.stat()

    def is_there() -> bool:
        try:
            return os.path.samestat(path.stat(), found)
        except OSError:
            return False

    return is_there


def _code_changed(since: float) -> bool:
    """Whether newskg was upgraded or edited."""
    own = (module for name, module in sys.modules.items() if name.partition(".")[0] in PACKAGES)
    files = [Path(module.__file__) for module in own if module.__file__]
    return any(not file.exists() or file.stat().st_ctime > since for file in files)


def _is_small() -> bool:
    import psutil

    own = psutil.Process()
    try:
        return sum(each.memory_info().rss for each in [own, *own.children()]) < MAX_BYTES
    except psutil.Error:
        return False


def _point_at_nothing(*streams: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in streams:
        os.dup2(nothing, stream)
    if nothing not in streams:
        os.close(nothing)
