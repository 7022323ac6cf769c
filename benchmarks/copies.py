"""A workspace that a benchmark may change."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from newsdata.settings import write_setting


@contextmanager
def copy_of(workspace: Path) -> Iterator[Path]:
    """On the embedded store and SQLite: a copy must not write to the original's servers."""
    for name in ("NEO4J_URI", "NEWSKG_DATABASE_URL", "NEWSKG_CACHE_URL"):
        os.environ.pop(name, None)
    with TemporaryDirectory() as folder:
        copy = shutil.copytree(workspace, Path(folder, "workspace"))
        write_setting(copy, "graph.store", "embedded")
        yield copy
