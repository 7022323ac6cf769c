"""Keeps a user's file, such as `recommend.py`, from hiding one of newskg's top-level packages.

Python looks in the running script's folder before it looks in the installed packages.
"""

import sys
from importlib.machinery import PathFinder
from pathlib import Path

PACKAGES = ("newskg", "newsdata", "kg_build", "cypher", "recommend", "encoders")
INSTALLED_IN = Path(__file__).resolve().parents[1]


def prefer_own_packages() -> None:
    """Move each folder that holds such a file to the end of `sys.path`.

    Worker processes inherit the changed path.
    """
    for name in PACKAGES:
        if name in sys.modules:
            file = getattr(sys.modules[name], "__file__", None)
            if file and not _is_ours(name, file):
                raise ImportError(
                    f"newskg needs the name '{name}' for one of its packages, and {file} has "
                    "already been imported under that name. Rename it."
                )
            continue
        for entry in list(sys.path):
            found = PathFinder.find_spec(name, [entry])
            if found and found.origin:
                if _is_ours(name, found.origin):
                    break
                sys.path.remove(entry)
                sys.path.append(entry)


def _is_ours(name: str, file: str) -> bool:
    return Path(file).resolve().parent == INSTALLED_IN / name
