"""News articles in; a knowledge graph, Cypher and an explained feed out."""

from typing import TYPE_CHECKING

from newskg._packages import prefer_own_packages

prefer_own_packages()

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
