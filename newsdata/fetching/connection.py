"""MERGED: write one docstring.

Which addresses a link or a redirect may lead to.

The proxy that HTTP_PROXY, HTTPS_PROXY and NO_PROXY choose for a request.

One request and its answer, within limits of time and size.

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
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import IO

from newsdata.fetching.urls import FetchError, ParsedUrl, is_url, parse_url

# Python counts these as global, in some or all of its versions.
SPECIAL = [ip_network(n) for n in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32")]
GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")


@dataclass(frozen=True)
class Peer:
    """The server that answered a request."""

    host: str
    address: str
    port: int


# The address of a host that only a proxy can look up.
UNRESOLVED = ""
# As the typed server, it leaves only public addresses within reach.
NOWHERE = Peer("", UNRESOLVED, 0)


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        # These three kinds carry an IPv4 address, which is where the packets end up.
        inner = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner is not None:
            return is_public(str(inner))
        return ip in GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in SPECIAL)


def may_reach(wanted: Peer, typed: Peer) -> bool:
    """Whether a document from the server that the user named may lead to this one.

    Its own server is known by address as well as by name, because a name can be made to resolve
    to a private address the second time. It may move from HTTP's port to that of HTTPS.
    """
    same_port = wanted.port == typed.port or (typed.port, wanted.port) == (80, 443)
    same_server = (wanted.host, wanted.address) == (typed.host, typed.address) and same_port
    return same_server or (wanted.address != UNRESOLVED and is_public(wanted.address))


def proxy_for(target: ParsedUrl) -> ParsedUrl | None:
    from requests.utils import get_environ_proxies

    if not (url := get_environ_proxies(target.origin).get(target.scheme)):
        return None
    try:
        proxy = parse_url(url if is_url(url) else f"http://{url}")
        if proxy.scheme == "http":
            return proxy
    except FetchError:
        pass
    # The value is not repeated, since it may hold a password.
    raise FetchError(
        f"{target.scheme.upper()}_PROXY must look like http://proxy:3128 or "
        "http://USER:PASSWORD@proxy:3128. SOCKS proxies and TLS to a proxy are not supported."
    )


def login_for(proxy: ParsedUrl) -> dict[str, str]:
    return {"Proxy-Authorization": proxy.authorization} if proxy.authorization else {}


SECONDS = 30.0
# Each further second must be earned with this many bytes, so a drip cannot hold a request open.
SLOWEST_BYTES_A_SECOND = 50_000
ADDRESSES_TRIED = 3
CHUNK = 1 << 16
# RFC 9110 has a client take a 2xx that it does not know for 200. These bring no whole document.
NO_DOCUMENT = (202, 204, 205, 206)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Message
    peer: Peer

    @property
    def has_document(self) -> bool:
        return 200 <= self.status < 300 and self.status not in NO_DOCUMENT


class TooLargeError(FetchError):
    """The file holds the start of the body, up to the limit."""


class _FinalResponse(HTTPResponse):
    """Skips interim answers such as 103 Early Hints. `http.client` skips only 100."""

    def begin(self) -> None:
        super().begin()
        while self.status < 200:
            self.headers = None  # type: ignore[assignment]
            super().begin()


def exchange(
    target: ParsedUrl,
    headers: Mapping[str, str],
    into: IO[bytes],
    limit: int,
    typed: Peer | None,
    *,
    keep_start: bool = False,
) -> Reply:
    """GET a target, and write the body of a successful answer to a file.

    With `typed`, the server that the user named, no other private address is connected to.
    With `keep_start`, a body that declares a size past the limit is still read up to the limit.
    """
    into.seek(0)
    into.truncate()
    proxy = proxy_for(target)
    with _explained():
        plain, peer = _connect_proxy(proxy, target, typed) if proxy else _connect(target, typed)
    with plain, _watched(plain, into.tell), closing(HTTPConnection(target.host)) as connection:
        path = target.path
        sent = {"Host": target.origin.partition("//")[2], "Accept-Encoding": "gzip", **headers}
        with _explained():
            if target.scheme == "https":
                if proxy:
                    _open_tunnel(plain, proxy, target)
                connection.sock = _tls().wrap_socket(plain, server_hostname=target.host)
            else:
                connection.sock = plain
                if proxy:
                    path, sent = target.origin + path, sent | login_for(proxy)
            connection.response_class = _FinalResponse
            connection.request("GET", path, headers=sent)
            response = connection.getresponse()
        with response:
            reply = Reply(response.status, response.headers, peer)
            if proxy and reply.status == 407:
                raise _proxy_refusal(reply.status)
            if reply.has_document:
                # Outside `_explained`: a full disk is not the server's fault.
                into.writelines(_body(response, limit, keep_start))
    return reply


def _peers(target: ParsedUrl) -> list[Peer]:
    found = socket.getaddrinfo(target.host, target.port, type=socket.SOCK_STREAM)
    return [Peer(target.host, str(entry[4][0]), target.port) for entry in found]


def _private(target: ParsedUrl) -> FetchError:
    return FetchError(
        f"leads to a private address ({target.host}). Only a URL that you type may do that."
    )


def _connect(target: ParsedUrl, typed: Peer | None) -> tuple[socket.socket, Peer]:
    allowed = [peer for peer in _peers(target) if typed is None or may_reach(peer, typed)]
    if not allowed:
        raise _private(target)
    # A host often lists several IPv6 addresses first, which an IPv4 network cannot reach.
    for peer in allowed[:-1][: ADDRESSES_TRIED - 1]:
        with suppress(OSError):
            return socket.create_connection((peer.address, peer.port), SECONDS / 3), peer
    return socket.create_connection((allowed[-1].address, target.port), SECONDS), allowed[-1]


def _connect_proxy(
    proxy: ParsedUrl, target: ParsedUrl, typed: Peer | None
) -> tuple[socket.socket, Peer]:
    """A connection to the proxy. It picks the target's address, so each one must be allowed."""
    try:
        peers = _peers(target)
    except socket.gaierror:
        # Behind a proxy, a machine often cannot look up outside names.
        peers = [Peer(target.host, UNRESOLVED, target.port)]
    if typed is not None and not all(may_reach(peer, typed) for peer in peers):
        if peers[0].address != UNRESOLVED:
            raise _private(target)
        raise FetchError(
            f"leads to {target.host}, which this machine cannot look up, so it may be a private "
            "address. Type such a URL yourself; for pages on a feed's own server, pass --intranet.",
            passing=True,
        )
    try:
        return socket.create_connection((proxy.host, proxy.port), SECONDS), peers[0]
    except OSError as error:
        cause = f"the proxy {proxy.origin} cannot be reached ({error.strerror or 'timed out'})."
        raise FetchError(cause, passing=True) from None


def _open_tunnel(connection: socket.socket, proxy: ParsedUrl, target: ParsedUrl) -> None:
    """Ask the proxy to pass the connection on, so that TLS runs from here to the target."""
    headers = {"Host": target.host_and_port} | login_for(proxy)
    lines = [f"CONNECT {target.host_and_port} HTTP/1.1", *map(": ".join, headers.items()), "", ""]
    connection.sendall("\r\n".join(lines).encode())
    with _FinalResponse(connection, method="CONNECT") as response:
        response.begin()
        if response.status >= 300:
            raise _proxy_refusal(response.status)


def _proxy_refusal(status: int) -> FetchError:
    hint = " Give its user and password as http://USER:PASSWORD@proxy:3128." * (status == 407)
    return FetchError(f"the proxy answered {status}.{hint}", passing=status >= 500)


def _body(response: HTTPResponse, limit: int, keep_start: bool) -> Iterator[bytes]:
    too_large = TooLargeError(f"is larger than the limit of {limit / 2**20:,g} MiB.")
    coding = response.headers.get("Content-Encoding", "").strip().lower()
    if (response.length or 0) > limit and not keep_start:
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
