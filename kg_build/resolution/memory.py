"""Keeping entity resolution fast and small while it makes millions of objects."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeVar, cast

from kg_build.mentions.gazetteers import known_place
from kg_build.mentions.spellings import is_common

CACHE_SIZE = 1 << 18

F = TypeVar("F", bound=Callable[..., object])

_cache_clearers: list[Callable[[], None]] = []


def name_cache(function: F) -> F:
    """Cache a function of names. The cache is cleared when `bulk_allocation` ends."""
    cached = lru_cache(CACHE_SIZE)(function)
    _cache_clearers.append(cached.cache_clear)
    return cast(F, cached)


@contextmanager
def bulk_allocation() -> Iterator[None]:
    """Pause the garbage collector, and return the memory to the system at the end.

    The collector would walk millions of live objects again and again, and free nothing. Afterwards,
    cached results and Python's free list of tuples lie scattered over the heap, and each one stops
    the megabyte around it from being returned. So the caches are cleared, and a full collection
    empties the free list.
    """
    # Load the word tables now. They are kept for good, so they must not be scattered too.
    is_common("")
    known_place("")
    enabled = gc.isenabled()
    gc.disable()
    # The final collection then skips the objects that existed before.
    gc.freeze()
    try:
        yield
    finally:
        for clear in _cache_clearers:
            clear()
        gc.collect()
        gc.unfreeze()
        if enabled:
            gc.enable()
