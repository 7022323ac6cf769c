"""News articles in; a knowledge graph, Cypher and an explained feed out."""

import os
import warnings
from typing import TYPE_CHECKING

from newskg._packages import prefer_own_packages

prefer_own_packages()
# An OpenMP thread that waits for another spins for milliseconds by default. When a server or a
# build needs the cores too, that made training twenty times slower. torch reads this as it loads.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
# In a notebook, importing torch or spaCy warns about progress bars that newskg never shows.
warnings.filterwarnings("ignore", message="IProgress not found")

from newsdata.errors import Conflict, NewskgError  # noqa: E402

if TYPE_CHECKING:
    from newskg.workspace import Workspace

__all__ = ["Conflict", "NewskgError", "Workspace"]


def __getattr__(name: str) -> object:
    # `Workspace` is imported on first use, so that `newskg --help` starts quickly.
    if name == "Workspace":
        from newskg.workspace import Workspace

        return Workspace
    raise AttributeError(f"module 'newskg' has no attribute {name!r}")
