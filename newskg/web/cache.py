"""The Redis cache, which holds the counts of tries and the answers to forms."""

import json
import logging
import time
from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache
from redis import RedisError

SECONDS_BETWEEN_TRIES = 10
# Django asks and then counts. A count that expired in between would come back, and never expire.
COUNT_IF_THERE = """
if redis.call('EXISTS', KEYS[1]) == 1 then return redis.call('INCRBY', KEYS[1], ARGV[1]) end
"""

log = logging.getLogger(__name__)


class JsonSerializer:
    """Django's own pickles, so whoever could write to Redis could run code in the server.

    A whole number's JSON is its digits, which is what Redis needs to count.
    """

    def dumps(self, value: object) -> str:
        return json.dumps(value)

    def loads(self, stored: bytes) -> object:
        return json.loads(stored)


class Redis(RedisCache):
    def incr(self, key: str, delta: int = 1, version: int | None = None) -> int:
        stored = self.make_and_validate_key(key, version=version)
        count = self._cache.get_client(write=True).eval(COUNT_IF_THERE, 1, stored, delta)
        if count is None:
            raise ValueError(f"Key '{key}' not found.")
        return count


class RedisOrMemory:
    """While Redis is down this process counts by itself, so limits hold and readers get in."""

    # Django makes a cache for each thread, and one of them finding Redis down is enough.
    _next_try = 0.0

    def __init__(self, location: list[str], options: dict[str, Any]) -> None:
        self._redis = Redis(location, options)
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
