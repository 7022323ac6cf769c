"""Starts the embedded engine before the command line is parsed, for commands that will query it.

Java then starts while Python imports its libraries, which takes about as long. This is only a
guess: an engine that is not needed opens nothing, and ends with the command.
"""

import atexit
import gc
import os
from collections.abc import Collection
from pathlib import Path

from newskg.cli.app import DEFAULT_WORKSPACE, WORKSPACE_VARIABLE


def start_early(arguments: list[str], commands: Collection[str]) -> None:
    """Start the engine if one of `commands` is called. Any `--workspace` must come first."""
    workspace = os.environ.get(WORKSPACE_VARIABLE) or DEFAULT_WORKSPACE
    match arguments:
        case ["--workspace", workspace, *rest]:
            pass
        case [first, *rest] if first.startswith("--workspace="):
            workspace = first.partition("=")[2]
        case _:
            rest = arguments
    if rest and rest[0] in commands and {"--help", "--list"}.isdisjoint(rest):
        from cypher.opening import start_engine_for

        start_engine_for(Path(workspace).expanduser())
        # At exit, Python would search all imported objects for cycles, and free them one by one.
        atexit.register(gc.freeze)
