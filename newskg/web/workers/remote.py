"""Calls from a worker to the objects of its parent, and the memory that they share.

Calls are pickled, so the socket is in a folder that only the server's user can enter.
"""

import mmap
import pickle
import socket
import threading
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from ctypes import c_uint64, sizeof
from dataclasses import dataclass
from functools import partial
from io import BufferedRWPair
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingUnixStreamServer
from typing import Any, TypeVar, cast

from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache

from newsdata.errors import Unavailable

T = TypeVar("T")

SOCKET, LAST_CLICK, METRICS = "parent", "last-click", "metrics"
SECONDS_TO_NOTICE_SHUTDOWN = 0.1

_connections = threading.local()


@dataclass(frozen=True)
class Assignment:
    """The first message that a worker gets."""

    number: int
    folder: Path
    """It holds SOCKET, LAST_CLICK and METRICS."""
    listener: int
    """The file descriptor of the server's socket."""
    workspace: Path
    settings: dict[str, Any]
    """Django's, as the parent read them. So a worker that is started later gets the same."""
    device: str
    log_level: int


@contextmanager
def sharing(folder: Path, objects: Mapping[str, object]) -> Iterator[None]:
    """Let workers use these objects while the block runs. Each of their threads gets one here."""

    class Handler(StreamRequestHandler):
        def handle(self) -> None:
            with suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    self.wfile.write(_answer(objects, *pickle.load(self.rfile)))

    class Server(ThreadingUnixStreamServer):
        daemon_threads, request_queue_size = True, socket.SOMAXCONN

    with Server(str(folder / SOCKET), Handler) as server:
        run = partial(server.serve_forever, SECONDS_TO_NOTICE_SHUTDOWN)
        threading.Thread(target=run, name="workers' calls", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def remote(folder: Path, name: str, kind: type[T]) -> T:
    """The parent's object of this name. Its methods run there, and raise their errors here."""
    return cast(T, _Remote(folder, name, kind))


def last_click(folder: Path) -> c_uint64:
    """A number that all processes of the server share."""
    with (folder / LAST_CLICK).open("a+b") as file:
        file.truncate(sizeof(c_uint64))
        return c_uint64.from_buffer(mmap.mmap(file.fileno(), 0))


class ParentCache(BaseCache):
    """A worker's cache backend, which is the parent's: its memory, or Redis."""

    def __init__(self, folder: str, options: dict[str, Any]) -> None:
        super().__init__(options)
        self._cache: Any = remote(Path(folder), "cache", BaseCache)

    @property
    def down(self) -> bool:
        return getattr(self._cache, "down", False)

    def get(self, key: str, default: Any = None, version: int | None = None) -> Any:
        value = self._cache.get(key, None, version)
        return default if value is None else value

    def add(
        self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> bool:
        return self._cache.add(key, value, self._seconds(timeout), version)

    def set(
        self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> None:
        self._cache.set(key, value, self._seconds(timeout), version)

    def incr(self, key: str, delta: int = 1, version: int | None = None) -> int:
        return self._cache.incr(key, delta, version)

    def delete(self, key: str, version: int | None = None) -> bool:
        return self._cache.delete(key, version)

    def _seconds(self, timeout: Any) -> float | None:
        # Django recognises its default by identity, which pickling would lose.
        return self.default_timeout if timeout is DEFAULT_TIMEOUT else timeout


class _Remote:
    def __init__(self, folder: Path, name: str, kind: type) -> None:
        self._address, self._name, self._kind = str(folder / SOCKET), name, kind

    def __getattr__(self, attribute: str) -> Any:
        if callable(getattr(self._kind, attribute, None)):
            return lambda *arguments, **options: self._ask(attribute, arguments, options)
        return self._ask(attribute, None, {})

    def _ask(self, attribute: str, arguments: tuple | None, options: dict[str, Any]) -> Any:
        question = pickle.dumps((self._name, attribute, arguments, options))
        try:
            stream = _stream(self._address)
            stream.write(question)
            stream.flush()
            result, error = pickle.load(stream)
        except (EOFError, OSError, pickle.UnpicklingError):
            vars(_connections).pop(self._address, None)
            raise Unavailable("The server is stopping. Try again.") from None
        if error is not None:
            raise error
        return result


def _stream(address: str) -> BufferedRWPair:
    """The calling thread's own connection."""
    if address not in (streams := vars(_connections)):
        # The socket stays open for as long as its stream does.
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(address)
            streams[address] = connection.makefile("rwb")
    return streams[address]


def _answer(
    objects: Mapping[str, object],
    name: str,
    attribute: str,
    arguments: tuple | None,
    options: dict[str, Any],
) -> bytes:
    """A method's result or, with no `arguments`, an attribute's value; and any error."""
    try:
        found = getattr(objects[name], attribute)
        return pickle.dumps((found if arguments is None else found(*arguments, **options), None))
    except Exception as error:
        try:
            pickle.loads(answer := pickle.dumps((None, error)))
        # Not every library's error survives pickling.
        except Exception:
            return pickle.dumps((None, RuntimeError("".join(traceback.format_exception(error)))))
        return answer
