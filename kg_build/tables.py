"""The tables of a build: the schemas that its steps exchange, and its output on disk.

The schemas of the finished graph are in `newsdata.graph_schema`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TypeVar

import polars as pl

from newsdata import graph_schema
from newsdata.errors import NewskgError
from newsdata.files import current_version, read_current
from newsdata.storage import WorkspaceStorage

# `start` and `end` are character offsets in the stored `field`. `sentence` is numbered through the
# whole article. `qid` and `label` come from the publisher's annotation. Extraction also adds
# `kg_build.mentions.rows.EXTRA_COLUMNS`, for entity resolution.
MENTIONS = pl.Schema(
    {
        "article_id": pl.String(),
        "field": pl.String(),
        "start": pl.Int32(),
        "end": pl.Int32(),
        "text": pl.String(),
        "type": pl.String(),
        "sentence": pl.Int32(),
        "qid": pl.String(),
        "label": pl.String(),
    }
)

# A fact before its names are resolved to entities, and its dates' words to dates. For a HOLDS fact,
# `of_start` is the start of the name whose post it is, or null.
STATED = pl.Schema(
    {
        **graph_schema.FACTS.to_frame().drop("subject_id", "object_id", "since", "until").schema,
        "of_start": pl.Int32(),
        "since_text": pl.String(),
        "until_text": pl.String(),
        # Only for a relation that is taught by examples. See `relations.rejected_examples`.
        "vector": pl.List(pl.Float32),
        "nearest_example": pl.Float32(),
    }
)

# The result of entity linking: a group of mentions, and its subject in a knowledge base.
LINKS = pl.Schema(
    {
        "group": pl.String(),
        "iri": pl.String(),
        "qid": pl.String(),
        "label": pl.String(),
        "description": pl.String(),
    }
)

T = TypeVar("T")

NO_GRAPH = "There is no graph yet. Run `newskg build`."


@dataclass(frozen=True)
class GraphTables:
    """Everything that a store should hold."""

    articles: pl.DataFrame = field(default_factory=graph_schema.ARTICLES.to_frame)
    entities: pl.DataFrame = field(default_factory=graph_schema.ENTITIES.to_frame)
    mentions: pl.DataFrame = field(default_factory=graph_schema.MENTION_EDGES.to_frame)
    facts: pl.DataFrame = field(default_factory=graph_schema.FACTS.to_frame)
    relations: pl.DataFrame = field(default_factory=graph_schema.RELATIONS.to_frame)
    co_occurrences: pl.DataFrame = field(default_factory=graph_schema.CO_OCCURRENCES.to_frame)
    offices: pl.DataFrame = field(default_factory=graph_schema.OFFICES.to_frame)
    holdings: pl.DataFrame = field(default_factory=graph_schema.HOLDINGS.to_frame)
    events: pl.DataFrame = field(default_factory=graph_schema.EVENTS.to_frame)
    reports: pl.DataFrame = field(default_factory=graph_schema.REPORTS.to_frame)
    quotes: pl.DataFrame = field(default_factory=graph_schema.QUOTES.to_frame)
    stories: pl.DataFrame = field(default_factory=graph_schema.STORIES.to_frame)

    @classmethod
    def read(cls, folder: Path, names: Iterable[str] = ()) -> "GraphTables":
        """All the tables, or only these."""
        return cls(**{name: scan_table(folder, name).collect() for name in names or TABLE_NAMES})


TABLE_NAMES = tuple(table.name for table in fields(GraphTables))
NO_ROWS = GraphTables()


def table_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.parquet"


def scan_table(folder: Path, name: str) -> pl.LazyFrame:
    """A table of a build. What a build by an older release lacks is empty or null."""
    path = table_path(folder, name)
    if name not in TABLE_NAMES:
        return pl.scan_parquet(path, glob=False)
    empty: pl.DataFrame = getattr(NO_ROWS, name)
    # In a folder that is not current, a newer build has deleted the file, and the scan must fail.
    if not path.exists() and folder == current_version(folder.parent):
        return empty.lazy()
    rows = pl.scan_parquet(path, glob=False)
    stored = rows.collect_schema()
    lacking = {column: kind for column, kind in empty.schema.items() if column not in stored}
    return rows.with_columns(pl.lit(None, kind).alias(column) for column, kind in lacking.items())


class BuildOutput:
    """The last build's tables. Each is read when it is asked for, since some are very large."""

    def __init__(self, storage: WorkspaceStorage) -> None:
        self._versions = storage.graph_tables

    @property
    def folder(self) -> Path:
        """The folder of the tables. The next build may delete it, so hold the build lock."""
        if folder := current_version(self._versions):
            return folder
        raise NewskgError(NO_GRAPH)

    @property
    def graph(self) -> GraphTables:
        return self._read(GraphTables.read)

    def table(self, name: str, *columns: str) -> pl.DataFrame:
        """A graph table, RESOLVED_MENTIONS or REJECTED, with these columns or with all."""
        return self.use(name, lambda rows: rows.select(columns or pl.all()).collect())

    def use(self, name: str, work: Callable[[pl.LazyFrame], T]) -> T:
        """Call `work` on a lazy scan of a table, so that the table need not fit in memory."""
        return self._read(lambda at: work(scan_table(at, name)))

    def _read(self, read: Callable[[Path], T]) -> T:
        # The result is wrapped in a tuple, because `read` may itself return None.
        if found := read_current(self._versions, lambda folder: (read(folder),)):
            return found[0]
        raise NewskgError(NO_GRAPH)
