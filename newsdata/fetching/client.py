"""The HTTP client: GET with redirects, retries, `Retry-After` and robots.txt.

`connection.py` sends each single request.
"""

import io
import math
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import partial
from http.client import responses
from importlib.metadata import version
from typing import IO

from protego import Protego

from newsdata.fetching.connection import Peer, RawResponse, TooLargeError, send_request
from newsdata.fetching.urls import FetchError, ParsedUrl, absolute_url, parse_url
from newsdata.times import aware

AGENT = "newskg"
MAX_REDIRECTS = 10
# A later try may succeed after these statuses, and after any status from 500 up.
TRANSIENT_STATUSES = (408, 425, 429)
SECONDS_BEFORE_RETRIES = (1.0, 4.0)
LONGEST_SLEEP = 30.0
# The total time that one round may wait for a site whose Crawl-delay is over LONGEST_SLEEP.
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
    """No request was sent, since the site's Crawl-delay is longer than this round can wait."""


@dataclass(frozen=True)
class Response:
    url: str = field(repr=False)
    """The final URL, after redirects."""
    changed: bool
    """False if a conditional request found nothing new."""
    headers: Message
    user_server: Peer
    """The server that answered for the URL that the user gave."""


@dataclass(frozen=True)
class Referrer:
    """For a request that follows a link or a redirect: the user's URL, and its server."""

    url: str = field(repr=False)
    server: Peer


class Client:
    """Remembers each site's robots.txt, and any pause that it asked for. Not thread-safe.

    robots.txt is obeyed only if `robot` is true. With `origins`, no request goes anywhere else.
    """

    def __init__(self, *, robot: bool, origins: Collection[str] | None = None) -> None:
        self._robot, self._origins = robot, origins
        self._agent = f"{AGENT}/{version('newskg')}"
        self._rules: dict[str, tuple[float, Protego]] = {}
        self._not_before: dict[str, float] = {}
        self._last_request: dict[str, float] = {}
        self._seconds_left = SECONDS_FOR_LONG_DELAYS

    def start_round(self, origin: str, seconds_ago: float) -> None:
        """Reset the budget for long delays. `seconds_ago` is the age of the site's last request."""
        self._seconds_left = SECONDS_FOR_LONG_DELAYS
        self._last_request.setdefault(origin, time.monotonic() - seconds_ago)

    def get(
        self,
        url: str,
        into: IO[bytes],
        limit: int,
        headers: Mapping[str, str] | None = None,
        referrer: Referrer | None = None,
        *,
        is_robots_txt: bool = False,
    ) -> Response:
        """Download a URL into a file. With no `referrer`, it is a URL that the user gave."""
        headers = headers or {}
        user_url = parse_url(referrer.url if referrer else url)
        # A link is not retried now, since a feed has many. The next round tries it again.
        pauses = () if referrer else SECONDS_BEFORE_RETRIES
        visited: set[str] = set()
        for _ in range(MAX_REDIRECTS + 1):
            target = parse_url(url)
            if self._origins is not None:
                target.require_origin(self._origins)
            if self._robot and not is_robots_txt:
                delay = self._check_robots(target, referrer)
                # A redirect within a site does not wait for the Crawl-delay again.
                self._wait_for_crawl_delay(target.origin, 0 if target.origin in visited else delay)
                visited.add(target.origin)
            sent = {"User-Agent": self._agent, "Accept": "*/*", **headers}
            if user_url.authorization and _same_site(user_url, target):
                sent["Authorization"] = user_url.authorization
            user_server = referrer.server if referrer else None
            send = partial(
                send_request, target, sent, into, limit, user_server, keep_start=is_robots_txt
            )
            reply = self._with_retries(target, pauses, send)
            referrer = referrer or Referrer(url, reply.peer)
            if reply.has_document or (reply.status == 304 and headers):
                return Response(url, reply.has_document, reply.headers, referrer.server)
            if reply.status == 304:
                raise _status_error(reply)
            # http.client reads headers as Latin-1, and servers write addresses as UTF-8.
            location = str(reply.headers.get("Location", "")).encode("latin-1", "replace")
            if not (following := absolute_url(location.decode(errors="replace"), url)):
                cause = "redirects to something that is not an http or https URL."
                raise FetchError(cause, status=reply.status)
            url = following
        raise FetchError(f"redirects more than {MAX_REDIRECTS} times.", status=reply.status)

    def _wait_for_crawl_delay(self, origin: str, delay: float) -> None:
        wait = self._last_request.get(origin, -math.inf) + delay - time.monotonic()
        if wait > 0 and delay > LONGEST_SLEEP:
            if wait > self._seconds_left:
                raise TooSoonError(
                    f"its site's robots.txt asks for {delay:,.0f} seconds between requests.",
                    transient=True,
                )
            self._seconds_left -= wait
        time.sleep(max(wait, 0))
        self._last_request[origin] = time.monotonic()

    def _with_retries(
        self, target: ParsedUrl, pauses: Iterable[float], send: Callable[[], RawResponse]
    ) -> RawResponse:
        """Send a request until it gives a document or a 3xx status, or the retries run out."""
        pauses = iter(pauses)
        while True:
            wait = self._not_before.get(target.origin, 0) - time.monotonic()
            if wait > LONGEST_SLEEP:
                cause = f"its server asked to be left alone for {wait:,.0f} more seconds."
                raise FetchError(cause, transient=True, wait=wait)
            time.sleep(max(wait, 0))
            try:
                reply = send()
                if not (reply.has_document or 300 <= reply.status < 400):
                    raise _status_error(reply)
                return reply
            except FetchError as error:
                pause = next(pauses, None) if error.transient else None
                wait = max(error.wait or 0, pause or 0)
                self._not_before[target.origin] = time.monotonic() + wait
                if pause is None or wait > LONGEST_SLEEP:
                    raise

    def _check_robots(self, target: ParsedUrl, referrer: Referrer | None) -> float:
        """Raise an error if robots.txt forbids the URL. Otherwise return the Crawl-delay."""
        expires, rules = self._rules.get(target.origin, (0, None))
        if rules is None or expires < time.monotonic():
            rules = Protego.parse(self._robots_txt(target.origin, referrer))
            self._rules[target.origin] = time.monotonic() + ROBOTS_SECONDS, rules
        if not rules.can_fetch(target.origin + target.path, AGENT):
            raise FetchError("its site's robots.txt does not allow it.")
        delay = rules.crawl_delay(AGENT) or 0
        return min(delay, ROBOTS_SECONDS) if delay > 0 else 0

    def _robots_txt(self, origin: str, referrer: Referrer | None) -> str:
        """As RFC 9309 says, a missing file allows everything, and an unreachable one nothing."""
        file = io.BytesIO()
        try:
            self.get(f"{origin}/robots.txt", file, ROBOTS_BYTES, {}, referrer, is_robots_txt=True)
        except TooLargeError:
            # Keep the rules up to the size limit. A cut line could mean something else.
            file.truncate(file.getvalue().rfind(b"\n") + 1)
        except FetchError as error:
            if error.transient or not error.status:
                cause = "robots.txt: " * bool(error.status) + str(error)
                raise type(error)(cause, transient=error.transient, wait=error.wait) from None
        return file.getvalue().decode("utf-8-sig", "replace")


def _same_site(first: ParsedUrl, other: ParsedUrl) -> bool:
    upgraded = (first.host, first.port, other.scheme, other.port) == (other.host, 80, "https", 443)
    return first.origin == other.origin or upgraded


def _status_error(reply: RawResponse) -> FetchError:
    status = f"{reply.status} {responses.get(reply.status, '')}".strip()
    transient = reply.status in TRANSIENT_STATUSES or reply.status >= 500
    wait = retry_after(str(reply.headers.get("Retry-After", ""))) if transient else None
    hint = f" It asks to be left alone for {wait:,.0f} seconds." if wait else ""
    cause = f"the server answered {status}.{hint or HINTS.get(reply.status, '')}"
    return FetchError(cause, transient=transient, status=reply.status, wait=wait)


def retry_after(header: str) -> float | None:
    """The seconds to wait, from a Retry-After header that holds a number or a date."""
    try:
        if header.strip().isdecimal():
            seconds = float(header)
        else:
            seconds = aware(parsedate_to_datetime(header)).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0), LONGEST_RETRY_AFTER)
