"""Limits on how often something may be tried. The counts are in the cache."""

import hashlib
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from newskg.web.accounts.models import Account


class Throttled(ValidationError):
    """Raised inside a form's `clean`, it becomes that form's error."""

    def __init__(self, seconds: int) -> None:
        minutes = math.ceil(seconds / 60)
        wait = "a minute" if minutes == 1 else f"{minutes} minutes"
        super().__init__(f"Too many attempts. Try again in {wait}.", code="throttled")
        self.seconds = seconds


@dataclass(frozen=True)
class Limit:
    """At most `times` in the `seconds` that follow someone's first try."""

    name: str
    times: int
    seconds: int

    def spend(self, who: str) -> None:
        """Count one try, or raise Throttled. Counting first lets no parallel tries slip past."""
        key = self._key(who)
        while not cache.add(key, 1, self.seconds):
            # The count may expire between the two calls.
            with suppress(ValueError):
                if cache.incr(key) <= self.times:
                    return
                raise Throttled(max(1, math.ceil(cache.get(f"{key}:ends", 0) - time.time())))
        cache.set(f"{key}:ends", time.time() + self.seconds, self.seconds)

    def refund(self, who: str) -> None:
        with suppress(ValueError):
            cache.decr(self._key(who))

    def clear(self, who: str) -> None:
        cache.delete(self._key(who))

    def _key(self, who: str) -> str:
        # People type passwords into the name field, so names are not kept.
        return f"{self.name}:{hashlib.sha256(who.encode()).hexdigest()[:32]}"


# A stranger's guesses lock the stranger out long before they lock out the account's owner.
GUESSES = Limit("guesses", 5, 15 * 60)
GUESSES_FROM_AN_ADDRESS = Limit("guesses-from", 100, 15 * 60)
GUESSES_AT_AN_ACCOUNT = Limit("guesses-at", 50, 15 * 60)
REGISTRATIONS = Limit("registrations", 100, 60 * 60)


def address(request: HttpRequest | None) -> str:
    """Who is asking. One IPv6 customer has a whole /64."""
    given = request.META.get("REMOTE_ADDR", "") if request else ""
    with suppress(ValueError):
        if isinstance(parsed := ip_address(given), IPv6Address):
            return str(parsed.ipv4_mapped or ip_network((parsed, 64), strict=False))
    return given


def forgive(request: HttpRequest, name: str) -> None:
    """A reader who guessed at a forgotten password must be able to use the new one at once."""
    GUESSES.clear(f"{address(request)} {name}")
    GUESSES_AT_AN_ACCOUNT.clear(name)


class ThrottledBackend(ModelBackend):
    """Checks passwords, and raises Throttled in place of checking too many wrong ones."""

    def authenticate(
        self, request: HttpRequest | None, username: str = "", password: str = "", **_: Any
    ) -> Account | None:
        name, source = Account.normalize_username(username), address(request)
        GUESSES.spend(f"{source} {name}")
        GUESSES_FROM_AN_ADDRESS.spend(source)
        GUESSES_AT_AN_ACCOUNT.spend(name)
        if account := super().authenticate(request, username, password):
            GUESSES.clear(f"{source} {name}")
            GUESSES_FROM_AN_ADDRESS.refund(source)
            GUESSES_AT_AN_ACCOUNT.refund(name)
        return account
