"""Remembering what was worked out for a name, and giving the memory back afterwards."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeVar, cast

from kg_build.mentions.gazetteers import known_place
from kg_build.mentions.spellings import is_common

REMEMBERED = 1 << 18

F = TypeVar("F", bound=Callable[..., object])

_forgetters: list[Callable[[], None]] = []


def name_cache(function: F) -> F:
    """Cache a function of names until the end of the work `bulk_allocation`."""
    cached = lru_cache(REMEMBERED)(function)
    _forgetters.append(cached.cache_clear)
    return cast(F, cached)


@contextmanager
def bulk_allocation() -> Iterator[None]:
    """For work that makes millions of objects, which the search for cycles would walk in vain.

    Cached results and Python's spare tuples lie scattered among those objects, and each keeps the
    megabyte around it from the system. Only a full collection drops the spare ones.
    """
    # These tables are read at their first use and kept, so they would be scattered there too.
    is_common("")
    known_place("")
    enabled = gc.isenabled()
    gc.disable()
    # So that the collection does not walk all that the program held before.
    gc.freeze()
    try:
        yield
    finally:
        for forget in _forgetters:
            forget()
        gc.collect()
        gc.unfreeze()
        if enabled:
            gc.enable()
