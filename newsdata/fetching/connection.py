"""One HTTP request: the check of its address, the proxy, TLS, and the limits on time and size.

A link or a redirect must not lead to a private address (server-side request forgery). So the socket
is opened here and then handed to `http.client`. That way the address that was checked is the one
connected to, and a watchdog thread can close the socket at any stage.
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

# Ranges that are not public, though some or all versions of Python call them global.
NOT_PUBLIC = [ip_network(n) for n in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32")]
GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")

# The address of a host that only a proxy can look up.
UNRESOLVED = ""

SECONDS = 30.0
# Each time this many bytes arrive, the deadline moves by one second.
SLOWEST_BYTES_A_SECOND = 50_000
ADDRESSES_TRIED = 3
CHUNK = 1 << 16
# The 2xx statuses that bring no whole document. Any other counts as 200, as RFC 9110 says.
NO_DOCUMENT = (202, 204, 205, 206)


@dataclass(frozen=True)
class Peer:
    """The server that answered a request."""

    host: str
    address: str
    port: int


# Pass this as the user's server to allow only public addresses.
NOWHERE = Peer("", UNRESOLVED, 0)


@dataclass(frozen=True)
class RawResponse:
    status: int
    headers: Message
    peer: Peer

    @property
    def has_document(self) -> bool:
        return 200 <= self.status < 300 and self.status not in NO_DOCUMENT


class PrivateAddressError(FetchError):
    """No request was sent, since the host has no address that may be reached."""


class TooLargeError(FetchError):
    """The body is over the size limit. The output file may hold its start."""


def send_request(
    target: ParsedUrl,
    headers: Mapping[str, str],
    into: IO[bytes],
    limit: int,
    user_server: Peer | None,
    *,
    keep_start: bool = False,
) -> RawResponse:
    """Send a GET request, and write the body of a successful response to a file.

    If `user_server` is given, no other private address is connected to. With `keep_start`, a body
    whose declared size is over the limit is still read up to the limit.
    """
    into.seek(0)
    into.truncate()
    proxy = _proxy_for(target)
    with _as_fetch_errors():
        tcp, peer = (
            _connect_proxy(proxy, target, user_server) if proxy else _connect(target, user_server)
        )
    with tcp, _deadline(tcp, into.tell), closing(HTTPConnection(target.host)) as connection:
        path = target.path
        sent = {"Host": target.origin.partition("//")[2], "Accept-Encoding": "gzip", **headers}
        with _as_fetch_errors():
            if target.scheme == "https":
                if proxy:
                    _open_tunnel(tcp, proxy, target)
                connection.sock = _tls().wrap_socket(tcp, server_hostname=target.host)
            else:
                connection.sock = tcp
                if proxy:
                    path, sent = target.origin + path, sent | _proxy_login(proxy)
            connection.response_class = _FinalResponse
            connection.request("GET", path, headers=sent)
            response = connection.getresponse()
        with response:
            reply = RawResponse(response.status, response.headers, peer)
            if proxy and reply.status == 407:
                raise _proxy_error(reply.status)
            if reply.has_document:
                # This is outside `_as_fetch_errors`, since a full disk is not the server's fault.
                into.writelines(_body(response, limit, keep_start))
    return reply


def may_reach(wanted: Peer, user_server: Peer) -> bool:
    """Whether a link or a redirect from the user's server may lead to the `wanted` server.

    Any public address is allowed, and so is the user's server itself. That must match by address as
    well as by name, because a name can resolve to a private address the second time (DNS
    rebinding). The port may change from 80 to 443.
    """
    same_port = wanted.port == user_server.port or (user_server.port, wanted.port) == (80, 443)
    same_host = wanted.host == user_server.host and wanted.address == user_server.address
    return (same_host and same_port) or (wanted.address != UNRESOLVED and is_public(wanted.address))


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        # NAT64, IPv4-mapped and 6to4 addresses hold an IPv4 address, which is the real destination.
        inner = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner is not None:
            return is_public(str(inner))
        return ip in GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in NOT_PUBLIC)


def _resolve(target: ParsedUrl) -> list[Peer]:
    found = socket.getaddrinfo(target.host, target.port, type=socket.SOCK_STREAM)
    return [Peer(target.host, str(entry[4][0]), target.port) for entry in found]


def _connect(target: ParsedUrl, user_server: Peer | None) -> tuple[socket.socket, Peer]:
    allowed = [
        peer for peer in _resolve(target) if user_server is None or may_reach(peer, user_server)
    ]
    if not allowed:
        raise _private_address_error(target)
    # A host often lists several IPv6 addresses first, which an IPv4 network cannot reach.
    for peer in allowed[:-1][: ADDRESSES_TRIED - 1]:
        with suppress(OSError):
            return socket.create_connection((peer.address, peer.port), SECONDS / 3), peer
    return socket.create_connection((allowed[-1].address, target.port), SECONDS), allowed[-1]


def _private_address_error(target: ParsedUrl) -> FetchError:
    return PrivateAddressError(
        f"leads to a private address ({target.host}). Only a URL that you type may do that."
    )


def _proxy_for(target: ParsedUrl) -> ParsedUrl | None:
    """The proxy that HTTP_PROXY, HTTPS_PROXY and NO_PROXY choose for a URL, if any."""
    from requests.utils import get_environ_proxies

    if not (url := get_environ_proxies(target.origin).get(target.scheme)):
        return None
    with suppress(FetchError):
        proxy = parse_url(url if is_url(url) else f"http://{url}")
        if proxy.scheme == "http":
            return proxy
    # The value is not repeated, since it may hold a password.
    raise FetchError(
        f"{target.scheme.upper()}_PROXY must look like http://proxy:3128 or "
        "http://USER:PASSWORD@proxy:3128. SOCKS proxies and TLS to a proxy are not supported."
    )


def _proxy_login(proxy: ParsedUrl) -> dict[str, str]:
    return {"Proxy-Authorization": proxy.authorization} if proxy.authorization else {}


def _connect_proxy(
    proxy: ParsedUrl, target: ParsedUrl, user_server: Peer | None
) -> tuple[socket.socket, Peer]:
    """Connect to the proxy. It may pick any of the target's addresses, so all must be allowed."""
    try:
        peers = _resolve(target)
    except socket.gaierror:
        # Behind a proxy, a machine often cannot look up outside names.
        peers = [Peer(target.host, UNRESOLVED, target.port)]
    if user_server is not None and not all(may_reach(peer, user_server) for peer in peers):
        if peers[0].address != UNRESOLVED:
            raise _private_address_error(target)
        raise FetchError(
            f"leads to {target.host}, which this machine cannot look up, so it may be a private "
            "address. Type such a URL yourself; for pages on a feed's own server, pass --intranet.",
            transient=True,
        )
    try:
        return socket.create_connection((proxy.host, proxy.port), SECONDS), peers[0]
    except OSError as error:
        cause = f"the proxy {proxy.origin} cannot be reached ({error.strerror or 'timed out'})."
        raise FetchError(cause, transient=True) from None


def _open_tunnel(connection: socket.socket, proxy: ParsedUrl, target: ParsedUrl) -> None:
    """Ask the proxy to pass the connection on, so that TLS runs from here to the target."""
    headers = {"Host": target.host_and_port} | _proxy_login(proxy)
    lines = [f"CONNECT {target.host_and_port} HTTP/1.1", *map(": ".join, headers.items()), "", ""]
    connection.sendall("\r\n".join(lines).encode())
    with _FinalResponse(connection, method="CONNECT") as response:
        response.begin()
        if response.status >= 300:
            raise _proxy_error(response.status)


def _proxy_error(status: int) -> FetchError:
    hint = " Give its user and password as http://USER:PASSWORD@proxy:3128." * (status == 407)
    return FetchError(f"the proxy answered {status}.{hint}", transient=status >= 500)


class _FinalResponse(HTTPResponse):
    """Skips interim answers such as 103 Early Hints. `http.client` skips only 100."""

    def begin(self) -> None:
        super().begin()
        while self.status < 200:
            self.headers = None  # type: ignore[assignment]
            super().begin()


def _body(response: HTTPResponse, limit: int, keep_start: bool) -> Iterator[bytes]:
    too_large = TooLargeError(f"is larger than the limit of {limit / 2**20:,g} MiB.")
    coding = response.headers.get("Content-Encoding", "").strip().lower()
    if (response.length or 0) > limit and not keep_start:
        raise too_large
    if coding in ("br", "deflate", "zstd", "compress"):
        raise FetchError(f"came compressed with {coding}, which was not asked for.")
    body = gzip.GzipFile(fileobj=response) if coding in ("gzip", "x-gzip") else response
    size = 0
    with _as_fetch_errors():
        while chunk := body.read(CHUNK):
            if (size := size + len(chunk)) > limit:
                raise too_large
            yield chunk
        if response.length:
            raise EOFError


@contextmanager
def _deadline(connection: socket.socket, received: Callable[[], int]) -> Iterator[None]:
    """Close the connection at the deadline. A time-out on each read would allow a slow trickle."""
    started, done, cut = time.monotonic(), threading.Event(), threading.Event()

    def left() -> float:
        return started + SECONDS + received() / SLOWEST_BYTES_A_SECOND - time.monotonic()

    def watch() -> None:
        while not done.wait(max(left(), 0)):
            if left() <= 0:
                cut.set()
                with suppress(OSError):
                    duplicate.shutdown(socket.SHUT_RDWR)
                return

    # TLS takes over the original socket object, so the watchdog needs a duplicate.
    with connection.dup() as duplicate:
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
        raise _timeout_error()


@contextmanager
def _as_fetch_errors() -> Iterator[None]:
    """Turn network errors into FetchError. Their own messages may quote credentials."""
    try:
        yield
    except TimeoutError:
        raise _timeout_error() from None
    except socket.gaierror as error:
        cause = f"its host was not found ({error.strerror})."
        raise FetchError(cause, transient=True) from None
    except ssl.SSLCertVerificationError as error:
        cause = f"its certificate is not trusted ({error.verify_message})."
        raise FetchError(f"{cause} For your own authority, set SSL_CERT_FILE.") from None
    except (HTTPException, EOFError, gzip.BadGzipFile, zlib.error, ValueError):
        raise FetchError("the answer was cut off or garbled.", transient=True) from None
    except OSError as error:
        raise FetchError(f"the connection failed ({error.strerror}).", transient=True) from None


def _timeout_error() -> FetchError:
    return FetchError(f"timed out: no whole answer came in {SECONDS:g} seconds.", transient=True)


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
