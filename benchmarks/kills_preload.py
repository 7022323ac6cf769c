"""What the processes of `kills.py` are forked with, so that kills land in work and not in imports.

Nothing here may run a polars query: that starts threads, which a forked process would wait for.
"""

import atexit
import gc
import os
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import polars as pl

LIBRARIES = ["newskg.cli", "newskg.workspace", "newskg.build", "kg_build.build", "kg_build.parsing"]
LIBRARIES += ["recommend.training", "recommend.models.fusion", "gensim.models", "torch._dynamo"]
LIBRARIES += ["newskg.feed", "newskg.datasets", "alembic.command", "benchmarks.kills_serve"]


def drop_without_query(empty: pl.DataFrame, *names: str) -> pl.DataFrame:
    """Some modules make a schema by dropping columns from an empty table."""
    return pl.DataFrame(
        schema={name: empty.schema[name] for name in empty.columns if name not in names}
    )


with patch.object(pl.DataFrame, "drop", drop_without_query):
    from kg_build.rules import Rules
    from kg_build.workers import jobs
    from newsdata.settings import ExtractionSettings
    from recommend import checkpoints

    for library in LIBRARIES:
        import_module(library)
    ENGLISH = jobs.load_pipeline("en", ExtractionSettings(), Rules())
jobs.load_pipeline = lambda *_: ENGLISH
# Often enough that a training of seconds has something to go on from.
checkpoints.SECONDS_APART = 0.1
gc.freeze()
# Otherwise unloading these libraries takes seconds, and one of them prints warnings.
atexit.register(os._exit, 0)
threads = {file.read_text().strip() for file in Path("/proc/self/task").glob("*/comm")}
assert "polars-0" not in threads, "A module runs a polars query when it is imported."
