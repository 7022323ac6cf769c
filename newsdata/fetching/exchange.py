"""One request and its answer, within limits of time and size.

The socket is opened here, and handed to `http.client`, so that the address which was checked is
the one connected to, and so that a watchdog can cut it at any stage.
"""

import gzip
import socket
import ssl
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import IO

from newsdata.fetching.addresses import Peer, may_reach
from newsdata.fetching.urls import FetchError, Target

SECONDS = 30.0
# Each further second must be earned with this many bytes, so a drip cannot hold a request open.
SLOWEST_BYTES_A_SECOND = 50_000
ADDRESSES_TRIED = 3
CHUNK = 1 << 16


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Message
    peer: Peer


def exchange(
    target: Target, headers: Mapping[str, str], into: IO[bytes], limit: int, typed: Peer | None
) -> Reply:
    """GET a target, and write the body of a 200 answer to a file.

    With `typed`, the server that the user named, no other private address is connected to.
    """
    into.seek(0)
    into.truncate()
    with _explained():
        plain, peer = _connect(target, typed)
    with plain, _watched(plain, into.tell), closing(HTTPConnection(target.host)) as connection:
        with _explained():
            secure = target.scheme == "https"
            connection.sock = (
                _tls().wrap_socket(plain, server_hostname=target.host) if secure else plain
            )
            usual = {"Host": target.origin.partition("//")[2], "Accept-Encoding": "gzip"}
            connection.request("GET", target.path, headers={**usual, **headers})
            response = connection.getresponse()
        with response:
            if response.status == 200:
                # Outside `_explained`: a full disk is not the server's fault.
                into.writelines(_body(response, limit))
    return Reply(response.status, response.headers, peer)


def _connect(target: Target, typed: Peer | None) -> tuple[socket.socket, Peer]:
    found = socket.getaddrinfo(target.host, target.port, type=socket.SOCK_STREAM)
    peers = [Peer(target.host, str(entry[4][0]), target.port) for entry in found]
    allowed = [peer for peer in peers if typed is None or may_reach(peer, typed)]
    if not allowed:
        raise FetchError(
            f"leads to a private address ({target.host}). Only a URL that you type may do that."
        )
    # A host often lists several IPv6 addresses first, which an IPv4 network cannot reach.
    for peer in allowed[:-1][: ADDRESSES_TRIED - 1]:
        with suppress(OSError):
            return socket.create_connection((peer.address, peer.port), SECONDS / 3), peer
    return socket.create_connection((allowed[-1].address, target.port), SECONDS), allowed[-1]


def _body(response: HTTPResponse, limit: int) -> Iterator[bytes]:
    too_large = FetchError(f"is larger than the limit of {limit / 2**20:,g} MiB.")
    coding = response.headers.get("Content-Encoding", "").strip().lower()
    if (response.length or 0) > limit:
        raise too_large
    if coding in ("br", "deflate", "zstd", "compress"):
        raise FetchError(f"came compressed with {coding}, which was not asked for.")
    body = gzip.GzipFile(fileobj=response) if coding in ("gzip", "x-gzip") else response
    size = 0
    with _explained():
        while chunk := body.read(CHUNK):
            if (size := size + len(chunk)) > limit:
                raise too_large
            yield chunk
        if response.length:
            raise EOFError


@contextmanager
def _watched(connection: socket.socket, received: Callable[[], int]) -> Iterator[None]:
    """Cut the connection when its time is up. A time-out on each read would not stop a drip."""
    started, done, cut = time.monotonic(), threading.Event(), threading.Event()

    def left() -> float:
        return started + SECONDS + received() / SLOWEST_BYTES_A_SECOND - time.monotonic()

    def watch() -> None:
        while not done.wait(max(left(), 0)):
            if left() <= 0:
                cut.set()
                with suppress(OSError):
                    twin.shutdown(socket.SHUT_RDWR)
                return

    # TLS takes the first socket object over.
    with connection.dup() as twin:
        watchdog = threading.Thread(target=watch, daemon=True)
        watchdog.start()
        try:
            yield
        except FetchError:
            if not cut.is_set():
                raise
        finally:
            done.set()
            watchdog.join()
    if cut.is_set():
        raise _too_slow()


@contextmanager
def _explained() -> Iterator[None]:
    """The libraries' own messages may quote the request, with its credentials."""
    try:
        yield
    except TimeoutError:
        raise _too_slow() from None
    except socket.gaierror as error:
        cause = f"its host was not found ({error.strerror})."
        raise FetchError(cause, passing=True) from None
    except ssl.SSLCertVerificationError as error:
        cause = f"its certificate is not trusted ({error.verify_message})."
        raise FetchError(f"{cause} For your own authority, set SSL_CERT_FILE.") from None
    except (HTTPException, EOFError, gzip.BadGzipFile, zlib.error, ValueError):
        raise FetchError("the answer was cut off or garbled.", passing=True) from None
    except OSError as error:
        raise FetchError(f"the connection failed ({error.strerror}).", passing=True) from None


def _too_slow() -> FetchError:
    return FetchError(f"timed out: no whole answer came in {SECONDS:g} seconds.", passing=True)


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
