"""GET with redirects, retries and robots.txt."""

import io
import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import partial
from http.client import responses
from importlib.metadata import version
from typing import IO

from protego import Protego

from newsdata.fetching.connection import Peer, Reply, TooLargeError, exchange
from newsdata.fetching.urls import FetchError, ParsedUrl, absolute_url, parse_url
from newsdata.times import aware

AGENT = "newskg"
MAX_REDIRECTS = 10
# These, and every status from 500 up, say that a later try may succeed.
PASSING = (408, 425, 429)
SECONDS_BEFORE_RETRIES = (1.0, 4.0)
LONGEST_SLEEP = 30.0
# What one round may spend in all on a site whose Crawl-delay is longer than LONGEST_SLEEP.
SECONDS_FOR_LONG_DELAYS = 120.0
LONGEST_RETRY_AFTER = 7 * 86_400
ROBOTS_BYTES = 2**20
ROBOTS_SECONDS = 86_400
HINTS = {
    401: " Give a user and password as https://USER:PASSWORD@host/.",
    404: " Check the URL.",
    409: " The file may have been withdrawn from public access.",
}


class TooSoonError(FetchError):
    """Nothing was asked for, since the site's Crawl-delay lasts longer than this round can wait."""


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
        self._last_request: dict[str, float] = {}
        self._seconds_left = SECONDS_FOR_LONG_DELAYS

    def start_round(self, origin: str, seconds_ago: float) -> None:
        """Renew the time for long delays. An earlier run may have made the site's last request."""
        self._seconds_left = SECONDS_FOR_LONG_DELAYS
        self._last_request.setdefault(origin, time.monotonic() - seconds_ago)

    def get(
        self,
        url: str,
        into: IO[bytes],
        limit: int,
        headers: Mapping[str, str] | None = None,
        referrer: Referrer | None = None,
    ) -> Answer:
        """Write what a URL holds to a file. With no `referrer`, the user typed the URL."""
        return self._get(url, into, limit, dict(headers or {}), referrer)

    def _get(
        self,
        url: str,
        into: IO[bytes],
        limit: int,
        headers: dict[str, str],
        referrer: Referrer | None,
        *,
        is_robots_txt: bool = False,
    ) -> Answer:
        own = parse_url(referrer.url if referrer else url)
        # A link is tried once: a feed has many, and the next round tries it again.
        pauses = () if referrer else SECONDS_BEFORE_RETRIES
        visited: set[str] = set()
        for _ in range(MAX_REDIRECTS + 1):
            target = parse_url(url)
            if self._robot and not is_robots_txt:
                delay = self._ask_robots(target, referrer)
                # A redirect within a site belongs to the request that has already waited.
                self._await_turn(target.origin, 0 if target.origin in visited else delay)
                visited.add(target.origin)
            sent = {"User-Agent": self._agent, "Accept": "*/*", **headers}
            if own.authorization and _same_site(own, target):
                sent["Authorization"] = own.authorization
            typed = referrer.server if referrer else None
            ask = partial(exchange, target, sent, into, limit, typed, keep_start=is_robots_txt)
            reply = self._retried(target, pauses, ask)
            referrer = referrer or Referrer(url, reply.peer)
            if reply.has_document or (reply.status == 304 and headers):
                return Answer(url, reply.has_document, reply.headers, referrer.server)
            if reply.status == 304:
                raise _refusal(reply)
            # http.client reads headers as Latin-1, and servers write addresses as UTF-8.
            location = str(reply.headers.get("Location", "")).encode("latin-1", "replace")
            if not (following := absolute_url(location.decode(errors="replace"), url)):
                cause = "redirects to something that is not an http or https URL."
                raise FetchError(cause, status=reply.status)
            url = following
        raise FetchError(f"redirects more than {MAX_REDIRECTS} times.", status=reply.status)

    def _await_turn(self, origin: str, delay: float) -> None:
        wait = self._last_request.get(origin, -math.inf) + delay - time.monotonic()
        if wait > 0 and delay > LONGEST_SLEEP:
            if wait > self._seconds_left:
                raise TooSoonError(
                    f"its site's robots.txt asks for {delay:,.0f} seconds between requests.",
                    passing=True,
                )
            self._seconds_left -= wait
        time.sleep(max(wait, 0))
        self._last_request[origin] = time.monotonic()

    def _retried(
        self, target: ParsedUrl, pauses: Iterable[float], ask: Callable[[], Reply]
    ) -> Reply:
        """A document, or a status from 300 to 399."""
        pauses = iter(pauses)
        while True:
            wait = self._not_before.get(target.origin, 0) - time.monotonic()
            if wait > LONGEST_SLEEP:
                cause = f"its server asked to be left alone for {wait:,.0f} more seconds."
                raise FetchError(cause, passing=True, wait=wait)
            time.sleep(max(wait, 0))
            try:
                reply = ask()
                if not (reply.has_document or 300 <= reply.status < 400):
                    raise _refusal(reply)
                return reply
            except FetchError as error:
                pause = next(pauses, None) if error.passing else None
                wait = max(error.wait or 0, pause or 0)
                self._not_before[target.origin] = time.monotonic() + wait
                if pause is None or wait > LONGEST_SLEEP:
                    raise

    def _ask_robots(self, target: ParsedUrl, referrer: Referrer | None) -> float:
        """Raise unless robots.txt allows a target, and return the delay that it asks for."""
        expires, rules = self._rules.get(target.origin, (0, None))
        if rules is None or expires < time.monotonic():
            rules = Protego.parse(self._robots_txt(target.origin, referrer))
            self._rules[target.origin] = time.monotonic() + ROBOTS_SECONDS, rules
        if not rules.can_fetch(target.origin + target.path, AGENT):
            raise FetchError("its site's robots.txt does not allow it.")
        delay = rules.crawl_delay(AGENT) or 0
        return min(delay, ROBOTS_SECONDS) if delay > 0 else 0

    def _robots_txt(self, origin: str, referrer: Referrer | None) -> str:
        """By RFC 9309, a missing file allows everything, and an unreachable one nothing."""
        file = io.BytesIO()
        try:
            self._get(f"{origin}/robots.txt", file, ROBOTS_BYTES, {}, referrer, is_robots_txt=True)
        except TooLargeError:
            # The rules up to the limit hold. Half a line could be another rule.
            file.truncate(file.getvalue().rfind(b"\n") + 1)
        except FetchError as error:
            if error.passing or not error.status:
                cause = "robots.txt: " * bool(error.status) + str(error)
                raise FetchError(cause, passing=error.passing, wait=error.wait) from None
        return file.getvalue().decode("utf-8-sig", "replace")


def _same_site(own: ParsedUrl, other: ParsedUrl) -> bool:
    upgraded = (own.host, own.port, other.scheme, other.port) == (other.host, 80, "https", 443)
    return own.origin == other.origin or upgraded


def _refusal(reply: Reply) -> FetchError:
    status = f"{reply.status} {responses.get(reply.status, '')}".strip()
    passing = reply.status in PASSING or reply.status >= 500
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
            seconds = aware(date).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0), LONGEST_RETRY_AFTER)
