"""The Redis cache backend, which holds the rate limits' counters and the responses to forms.

Django imports this module only if NEWSKG_CACHE_URL is set, because Redis's client is optional.
"""

import logging
import time
from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache
from redis import RedisError

SECONDS_BETWEEN_TRIES = 10
# Django's `incr` checks that the key exists and then increments it, in two calls. A counter that
# expired in between would be created again, with no expiry. This script is atomic.
INCR_IF_EXISTS = """
if redis.call('EXISTS', KEYS[1]) == 1 then return redis.call('INCRBY', KEYS[1], ARGV[1]) end
"""

log = logging.getLogger(__name__)


class RedisOrMemory:
    """Falls back to memory while Redis is down, so that rate limits and log-ins still work."""

    # A class attribute, because Django makes one cache object for each thread.
    _next_try = 0.0

    def __init__(self, location: list[str], options: dict[str, Any]) -> None:
        self._redis = _AtomicRedisCache(location, options)
        self._memory = LocMemCache("while-redis-is-down", {"OPTIONS": {"MAX_ENTRIES": 100_000}})

    @property
    def down(self) -> bool:
        self.get("health")
        return time.monotonic() < RedisOrMemory._next_try

    def __getattr__(self, operation: str) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            if time.monotonic() >= RedisOrMemory._next_try:
                try:
                    return getattr(self._redis, operation)(*arguments, **options)
                except RedisError as error:
                    RedisOrMemory._next_try = time.monotonic() + SECONDS_BETWEEN_TRIES
                    log.error(
                        "Redis (NEWSKG_CACHE_URL) does not answer: %s. Until it does, this server "
                        "counts log-ins and requests by itself.",
                        str(error).rstrip("."),
                    )
            return getattr(self._memory, operation)(*arguments, **options)

        return call


class _AtomicRedisCache(RedisCache):
    def incr(self, key: str, delta: int = 1, version: int | None = None) -> int:
        stored = self.make_and_validate_key(key, version=version)
        count = self._cache.get_client(write=True).eval(INCR_IF_EXISTS, 1, stored, delta)
        if count is None:
            raise ValueError(f"Key '{key}' not found.")
        return count
