"""Parsing in another process, which can be stopped.

A few crafted kilobytes keep one of feedparser's regular expressions busy for hours, and it holds
the interpreter all the while. A program that reads strangers' bytes must outlast that.
"""

import logging
import signal
import threading
from collections.abc import Callable
from functools import cache
from logging.handlers import BufferingHandler
from typing import Any, TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor

from newsdata.readers.results import UnreadableError

SECONDS = 120.0
IDLE_SECONDS = 60

Result = TypeVar("Result")

log = logging.getLogger(__name__)
_turn = threading.Lock()


def in_worker(parse: Callable[..., Result], *arguments: object) -> Result:
    with _turn:
        try:
            result, messages = _executor().submit(_logged, parse, *arguments).result(SECONDS)
        except (TimeoutError, BrokenProcessPool) as error:
            _executor().shutdown(kill_workers=True)
            _executor.cache_clear()
            if isinstance(error, TimeoutError):
                cause = f"takes more than the limit of {SECONDS:g} seconds to parse."
                raise UnreadableError(cause) from None
            raise UnreadableError("made its parser stop.") from None
    for message in messages:
        log.warning("%s", message)
    return result


@cache
def _executor() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=_end_on_interrupt)


def _end_on_interrupt() -> None:
    """Ctrl-C reaches the worker too, and should end it with no traceback."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _logged(parse: Callable[..., Any], *arguments: object) -> tuple[Any, list[str]]:
    readers, kept = logging.getLogger("newsdata"), BufferingHandler(1_000)
    readers.addHandler(kept)
    try:
        return parse(*arguments), [record.getMessage() for record in kept.buffer]
    finally:
        readers.removeHandler(kept)
