"""Progress of long work, on standard error. Silent until `show` turns it on."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

Advance = Callable[[int], None]

SECONDS_BETWEEN_LINES = 15
_shown = False


def show(on: bool = True) -> None:
    """Turn progress on or off for the whole process."""
    global _shown
    _shown = on


@cache
def console() -> "Console":
    """Standard error. Messages printed here appear above a running bar, not through it."""
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Advance]:
    """Announce a piece of work, and yield the function that counts finished steps."""
    if not _shown:
        yield lambda steps: None
    elif sys.stderr.isatty():
        yield from _bar(description, total)
    else:
        yield from _lines(description, total)


def _bar(description: str, total: int | None) -> Iterator[Advance]:
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console(), redirect_stdout=False) as bars:
        bar = bars.add_task(description, total=total)
        yield lambda steps: bars.advance(bar, steps)
        bars.update(bar, total=1, completed=1)


def _lines(description: str, total: int | None) -> Iterator[Advance]:
    done, printed = 0, time.monotonic()

    def advance(steps: int) -> None:
        nonlocal done, printed
        done += steps
        if time.monotonic() - printed >= SECONDS_BETWEEN_LINES:
            printed = time.monotonic()
            console().print(f"{description}: {done:,}" + (f" of {total:,}" if total else ""))

    console().print(f"{description}...")
    yield advance
