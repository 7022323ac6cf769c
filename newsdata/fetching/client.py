"""GET with redirects, retries and robots.txt."""

import io
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import partial
from http.client import responses
from importlib.metadata import version
from typing import IO

from protego import Protego

from newsdata.fetching.addresses import Peer
from newsdata.fetching.exchange import Reply, exchange
from newsdata.fetching.urls import FetchError, Target, target_of, web_link

AGENT = "newskg"
REDIRECTS = (301, 302, 303, 307, 308)
MAX_REDIRECTS = 10
PASSING = (408, 429, 500, 502, 503, 504)
SECONDS_BEFORE_RETRIES = (1.0, 4.0)
LONGEST_SLEEP = 30.0
LONGEST_RETRY_AFTER = 7 * 86_400
ROBOTS_BYTES = 2**20
ROBOTS_SECONDS = 86_400
HINTS = {
    401: " Give a user and password as https://USER:PASSWORD@host/.",
    404: " Check the URL.",
    409: " The file may have been withdrawn from public access.",
}


@dataclass(frozen=True)
class Answer:
    url: str = field(repr=False)
    """Where the redirects ended."""
    changed: bool
    """False if a conditional request found nothing new."""
    headers: Message
    typed: Peer
    """The server of the URL that the user typed."""


@dataclass(frozen=True)
class Referrer:
    """The URL that the user typed, and its server, for a request that its document led to."""

    url: str = field(repr=False)
    server: Peer


class Client:
    """For one thread. It remembers each site's robots.txt, and which sites asked for a pause."""

    def __init__(self, *, robot: bool) -> None:
        self._robot = robot
        self._agent = f"{AGENT}/{version('newskg')}"
        self._rules: dict[str, tuple[float, Protego]] = {}
        self._not_before: dict[str, float] = {}

    def get(
        self,
        url: str,
        into: IO[bytes],
        limit: int,
        headers: Mapping[str, str] | None = None,
        referrer: Referrer | None = None,
    ) -> Answer:
        """Write what a URL holds to a file. With no `referrer`, the user typed the URL."""
        return self._get(url, into, limit, dict(headers or {}), referrer, self._robot)

    def _get(
        self,
        url: str,
        into: IO[bytes],
        limit: int,
        headers: dict[str, str],
        referrer: Referrer | None,
        robot: bool,
    ) -> Answer:
        own = target_of(referrer.url if referrer else url)
        # A link is tried once: a feed has many, and the next round tries it again.
        pauses = () if referrer else SECONDS_BEFORE_RETRIES
        for _ in range(MAX_REDIRECTS + 1):
            target = target_of(url)
            delay = self._ask_robots(target, referrer) if robot else 0
            sent = {"User-Agent": self._agent, "Accept": "*/*", **headers}
            if own.authorization and _same_site(own, target):
                sent["Authorization"] = own.authorization
            typed = referrer.server if referrer else None
            reply = self._retried(
                target, pauses, partial(exchange, target, sent, into, limit, typed)
            )
            self._not_before[target.origin] = time.monotonic() + delay
            referrer = referrer or Referrer(url, reply.peer)
            if reply.status not in REDIRECTS:
                if reply.status == 304 and not headers:
                    raise _refusal(reply)
                return Answer(url, reply.status == 200, reply.headers, referrer.server)
            # http.client reads headers as Latin-1, and servers write addresses as UTF-8.
            location = str(reply.headers.get("Location", "")).encode("latin-1", "replace")
            if not (following := web_link(location.decode(errors="replace"), url)):
                raise FetchError("redirects to something that is not an http or https URL.")
            url = following
        raise FetchError(f"redirects more than {MAX_REDIRECTS} times.")

    def _retried(self, target: Target, pauses: Iterable[float], ask: Callable[[], Reply]) -> Reply:
        pauses = iter(pauses)
        while True:
            wait = self._not_before.get(target.origin, 0) - time.monotonic()
            if wait > LONGEST_SLEEP:
                cause = f"its server asked to be left alone for {wait:,.0f} more seconds."
                raise FetchError(cause, passing=True, wait=wait)
            time.sleep(max(wait, 0))
            try:
                reply = ask()
                if reply.status not in (200, 304, *REDIRECTS):
                    raise _refusal(reply)
                return reply
            except FetchError as error:
                pause = next(pauses, None) if error.passing else None
                wait = max(error.wait or 0, pause or 0)
                self._not_before[target.origin] = time.monotonic() + wait
                if pause is None or wait > LONGEST_SLEEP:
                    raise

    def _ask_robots(self, target: Target, referrer: Referrer | None) -> float:
        """Raise unless robots.txt allows a target, and return the delay that it asks for."""
        expires, rules = self._rules.get(target.origin, (0, None))
        if rules is None or expires < time.monotonic():
            text = io.BytesIO()
            try:
                self._get(f"{target.origin}/robots.txt", text, ROBOTS_BYTES, {}, referrer, False)
            except FetchError as error:
                # RFC 9309: no file allows everything, and a server's error allows nothing.
                if error.passing:
                    where = "robots.txt: " * bool(error.status)
                    raise FetchError(where + str(error), passing=True, wait=error.wait) from None
            rules = Protego.parse(text.getvalue().decode("utf-8-sig", "replace"))
            self._rules[target.origin] = time.monotonic() + ROBOTS_SECONDS, rules
        if not rules.can_fetch(target.origin + target.path, AGENT):
            raise FetchError("its site's robots.txt does not allow it.")
        delay = rules.crawl_delay(AGENT) or 0
        return min(delay, ROBOTS_SECONDS) if delay > 0 else 0


def _same_site(own: Target, other: Target) -> bool:
    upgraded = (own.host, own.port, other.scheme, other.port) == (other.host, 80, "https", 443)
    return own.origin == other.origin or upgraded


def _refusal(reply: Reply) -> FetchError:
    status = f"{reply.status} {responses.get(reply.status, '')}".strip()
    passing = reply.status in PASSING
    wait = retry_after(str(reply.headers.get("Retry-After", ""))) if passing else None
    hint = f" It asks to be left alone for {wait:,.0f} seconds." if wait else ""
    cause = f"the server answered {status}.{hint or HINTS.get(reply.status, '')}"
    return FetchError(cause, passing=passing, status=reply.status, wait=wait)


def retry_after(header: str) -> float | None:
    """The seconds that a Retry-After header asks for. It holds a number of them, or a date."""
    try:
        if header.strip().isdecimal():
            seconds = float(header)
        else:
            date = parsedate_to_datetime(header)
            seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0), LONGEST_RETRY_AFTER)
