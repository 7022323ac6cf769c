"""Everything that the models are given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from newsdata.tables import Log
from recommend.graph import GraphFrames


@dataclass(frozen=True)
class Newsroom:
    articles: pl.DataFrame
    """As `newsdata.tables.ARTICLES`."""
    logs: Sequence[Log]
    """All of them: the trend of an article in one log comes from the logs before it too."""
    read_graph: Callable[[], GraphFrames]
    """Called only by work that needs the graph."""
    models: Path
    """Holds a folder for each trained model."""
    cache: Path
    """Holds sentence vectors."""
    sentence_encoder: str = "auto"
    """For training. A saved model keeps the encoder that it was trained with."""
