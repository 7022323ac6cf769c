"""Gives a command that queries the embedded store a head start, before the command line is parsed.

It goes to a lingering process if it can. Otherwise Java starts now, while Python imports its
libraries. This is only a guess: an engine that is not needed opens nothing.
"""

import atexit
import gc
import os
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from newskg.cli.app import DEFAULT_WORKSPACE, WORKSPACE_VARIABLE


def start_early(
    arguments: list[str], commands: Collection[str], run: Callable[[list[str]], None] | None
) -> int | None:
    """If one of `commands` is called, start the engine, or let a lingering process `run` it.

    In that case the result is its exit status. Any `--workspace` must come first.
    """
    workspace = os.environ.get(WORKSPACE_VARIABLE) or DEFAULT_WORKSPACE
    match arguments:
        case ["--workspace", workspace, *rest]:
            pass
        case [first, *rest] if first.startswith("--workspace="):
            workspace = first.partition("=")[2]
        case _:
            rest = arguments
    if not (rest and rest[0] in commands and {"--help", "--list"}.isdisjoint(rest)):
        return None
    from cypher.opening import embedded_database, start_engine
    from newskg.cli.lingering import hand_over

    if database := embedded_database(Path(workspace).expanduser()):
        start = partial(start_engine, keep_open=True)
        status = hand_over(arguments, database, start, run) if run else None
        if status is not None:
            return status
        start_engine()
    # At exit, Python would search all imported objects for cycles, and free them one by one.
    atexit.register(gc.freeze)
    return None
