"""Parsing with a time limit, in a child process that can be killed.

A few crafted kilobytes can keep one of feedparser's regular expressions busy for hours. The match
holds the global interpreter lock, so a thread could not be interrupted.
"""

import logging
import signal
import threading
from collections.abc import Callable
from functools import cache, partial
from logging.handlers import BufferingHandler
from typing import Any, TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor

from newsdata.readers.results import UnreadableError

SECONDS = 120.0
IDLE_SECONDS = 60

Result = TypeVar("Result")

log = logging.getLogger(__name__)
_lock = threading.Lock()


def in_worker(parse: Callable[..., Result], *arguments: object) -> Result:
    """Call `parse` in the child process, and log its warnings in this one."""
    with _lock:
        try:
            call = _executor().submit(_call_and_collect_logs, parse, *arguments)
            result, messages = call.result(SECONDS)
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
    # Ctrl-C also reaches the child process, which should end with no traceback.
    end_on_interrupt = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=end_on_interrupt)


def _call_and_collect_logs(parse: Callable[..., Any], *arguments: object) -> tuple[Any, list[str]]:
    logger, handler = logging.getLogger("newsdata"), BufferingHandler(1_000)
    logger.addHandler(handler)
    try:
        return parse(*arguments), [record.getMessage() for record in handler.buffer]
    finally:
        logger.removeHandler(handler)
