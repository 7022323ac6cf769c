"""Rate limits for log-ins, registrations and API keys. The counters are in Django's cache.

Sessions store the dotted path of `ThrottledBackend`, so moving or renaming it logs everyone out.
"""

import hashlib
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from newskg.web.accounts.models import Account


class Throttled(ValidationError):
    """A rate limit was exceeded. Raised inside a form's `clean`, it becomes the form's error."""

    def __init__(self, seconds: int, cause: str = "") -> None:
        minutes = math.ceil(seconds / 60)
        wait = "a minute" if minutes == 1 else f"{minutes} minutes"
        super().__init__(f"Too many attempts. Try again in {wait}.", code="throttled")
        self.seconds, self.cause = seconds, cause

    def __reduce__(self) -> tuple:
        """A server's parent process raises it, and pickles it for a worker."""
        return Throttled, (self.seconds, self.cause)


@dataclass(frozen=True)
class RateLimit:
    """A fixed-window rate limit: at most `times` hits in the `seconds` after a first hit."""

    name: str
    times: int
    seconds: int
    cause: str = ""
    """For the API's error: who has used up what."""

    def hit(self, who: str) -> None:
        """Count one hit, or raise Throttled. It counts first, so parallel hits cannot slip by."""
        key = self._key(who)
        while True:
            # Most hits find a count, and need only this one call of the cache.
            with suppress(ValueError):
                if cache.incr(key) <= self.times:
                    return
                wait = max(1, math.ceil(cache.get(f"{key}:ends", 0) - time.time()))
                raise Throttled(wait, self.cause)
            # Another hit may have started the count since.
            if cache.add(key, 1, self.seconds):
                cache.set(f"{key}:ends", time.time() + self.seconds, self.seconds)
                return

    def refund(self, who: str) -> None:
        with suppress(ValueError):
            cache.decr(self._key(who))

    def clear(self, who: str) -> None:
        cache.delete(self._key(who))

    def _key(self, who: str) -> str:
        # Hashed, because people sometimes type a password into the name field.
        return f"{self.name}:{hashlib.sha256(who.encode()).hexdigest()[:32]}"


# Limits on failed log-ins. An attacker reaches the first one long before the third, which would
# lock out the account's owner too.
LOGINS_PER_IP_AND_ACCOUNT = RateLimit("guesses", 5, 15 * 60)
LOGINS_PER_IP = RateLimit("guesses-from", 100, 15 * 60)
LOGINS_PER_ACCOUNT = RateLimit("guesses-at", 50, 15 * 60)
REGISTRATIONS = RateLimit("registrations", 100, 60 * 60)
# Limits for public keys, which anyone can copy from a page.
TOKENS_PER_IP = RateLimit("tokens", 120, 3600, "This address has had too many readers' tokens.")
WITHDRAWALS_PER_IP = RateLimit(
    "withdrawals", 120, 3600, "This address has erased too many readers."
)
FETCHES_PER_IP = RateLimit("fetches-from", 30, 60, "This address has named too many unknown pages.")
FETCHES_PER_KEY = RateLimit("fetches", 120, 60, "This key has named too many unknown pages.")


def limit_key(name: str) -> None:
    cause = "This key has used up its requests for this minute."
    RateLimit("requests", settings.SERVING.requests_per_minute, 60, cause).hit(name)


def limit_public_client(request: HttpRequest) -> None:
    cause = "This address has used up its requests for this minute."
    times = settings.SERVING.public_requests_per_minute
    RateLimit("requests-from", times, 60, cause).hit(client_ip(request))


def limit_fetch(address: str, key_name: str) -> None:
    FETCHES_PER_IP.hit(address)
    FETCHES_PER_KEY.hit(key_name)


def client_ip(request: HttpRequest | None) -> str:
    """The client's IP address. For IPv6 it is the /64 network, since one customer has all of it."""
    given = request.META.get("REMOTE_ADDR", "") if request else ""
    with suppress(ValueError):
        if isinstance(parsed := ip_address(given), IPv6Address):
            return str(parsed.ipv4_mapped or ip_network((parsed, 64), strict=False))
    return given


def clear_login_limits(request: HttpRequest, name: str) -> None:
    """After a password reset, let the reader log in at once, despite earlier failed attempts."""
    LOGINS_PER_IP_AND_ACCOUNT.clear(f"{client_ip(request)} {name}")
    LOGINS_PER_ACCOUNT.clear(name)


class ThrottledBackend(ModelBackend):
    """Django's password check, which raises Throttled after too many wrong passwords."""

    def authenticate(
        self, request: HttpRequest | None, username: str = "", password: str = "", **_: Any
    ) -> Account | None:
        name, source = Account.normalize_username(username), client_ip(request)
        LOGINS_PER_IP_AND_ACCOUNT.hit(f"{source} {name}")
        LOGINS_PER_IP.hit(source)
        LOGINS_PER_ACCOUNT.hit(name)
        if account := super().authenticate(request, username, password):
            LOGINS_PER_IP_AND_ACCOUNT.clear(f"{source} {name}")
            LOGINS_PER_IP.refund(source)
            LOGINS_PER_ACCOUNT.refund(name)
        return account
