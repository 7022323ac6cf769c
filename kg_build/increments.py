"""What a build takes over from the last one, so that its work follows the size of the change.

Tables with rows for each article keep the rows of the articles that have not changed. Everything
else that is reused goes through the `Memo`. Both lie in the last build's folder, so they are
replaced together with its tables, and a killed build cannot leave them half written.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import polars as pl

from kg_build import memo
from kg_build.extraction import ExtractionRun
from kg_build.inputs import InputSnapshot
from kg_build.knowledge.index import stored_bases
from kg_build.partitioned_table import writing_parquet
from kg_build.tables import scan_table, table_path
from newsdata.catalogue import Catalogue
from newsdata.decisions import rejected_ids
from newsdata.entity_ids import ids_version, write_ids
from newsdata.files import current_version
from newsdata.storage import WorkspaceStorage
from newsdata.tables import is_published

STATE, ARTICLES = f"{memo.FOLDER}/state.json", f"{memo.FOLDER}/articles"
# A larger change than both of these is quicker as a whole build, which has several workers.
MOST_CHANGED, MOST_CHANGED_SHARE = 2_000, 0.2
# The inputs whose changes a build follows article by article, or applies to the whole graph anyway.
FOLLOWED_INPUTS = "articles", "logs", "curation"


class ArticleChanged(Exception):
    """An article that was taken for unchanged has changed during the build."""


@dataclass(frozen=True)
class LastBuild:
    folder: Path
    unchanged: pl.DataFrame
    """The `ExtractionRun.rows` of its articles that are still the same."""
    stale: pl.Series
    """The ids of its other articles."""
    to_read: list[str]
    """The ids of the catalogue's articles that are not among the unchanged."""

    @classmethod
    def open(cls, storage: WorkspaceStorage, snapshot: InputSnapshot) -> "LastBuild | None":
        """None if the next build must be a whole one."""
        folder, catalogue = current_version(storage.graph_tables), storage.catalogue
        # Entity linking reads all mentions and texts.
        if stored_bases(snapshot.inputs.knowledge):
            return None
        # A release without a memo wrote the folder, a backup restored it, or it is damaged.
        with suppress(OSError, ValueError, KeyError, pl.exceptions.PolarsError):
            if folder:
                state = json.loads((folder / STATE).read_bytes())
                if state["conditions"] == _conditions(snapshot, catalogue):
                    return cls._compared(folder, catalogue, state["revision"])
        return None

    @classmethod
    def _compared(cls, folder: Path, catalogue: Catalogue, revision: int) -> "LastBuild | None":
        rows, article = scan_table(folder, ARTICLES).collect(), pl.col("id")
        stored = pl.Series(catalogue.ids(), dtype=pl.String)
        unchanged = rows.filter(
            article.is_in(stored.implode()),
            ~article.is_in(catalogue.changed_ids(revision)),
            # The pipeline that could not be fetched may be there now.
            pl.col("parsed") | pl.col("key").is_null(),
        )
        same = unchanged["id"].implode()
        stale, to_read = (
            rows["id"].filter(~rows["id"].is_in(same)),
            stored.filter(~stored.is_in(same)),
        )
        if max(len(stale), len(to_read)) > max(MOST_CHANGED, MOST_CHANGED_SHARE * len(stored)):
            return None
        return cls(folder, unchanged, stale, to_read.to_list())

    def discard(self) -> None:
        """Keep any later build from using it."""
        (self.folder / STATE).unlink(missing_ok=True)


def keep_for_next_build(
    folder: Path, snapshot: InputSnapshot, run: ExtractionRun, catalogue: Catalogue
) -> None:
    """Record what the folder's tables and memo were made from."""
    parsed = pl.col("key").is_in(run.cache.index()["key"].implode()).fill_null(False)
    rows = run.rows.drop("part").with_columns(parsed=parsed)
    rows.write_parquet(table_path(folder, ARTICLES), compression="lz4")
    # A copy of the catalogue from before this build must not pass for this one.
    write_ids(catalogue, {}, [], renew=True)
    state = {"revision": snapshot.inputs.revision, "conditions": _conditions(snapshot, catalogue)}
    (folder / STATE).write_text(json.dumps(state), encoding="utf-8")


def _conditions(snapshot: InputSnapshot, catalogue: Catalogue) -> dict[str, object]:
    """What must be the same for one build to go on from another."""
    inputs = snapshot.inputs.digests()
    return {name: digest for name, digest in inputs.items() if name not in FOLLOWED_INPUTS} | {
        "polars": pl.__version__,
        # It differs if a build was killed after it stored ids, or if the catalogue was restored.
        "entity ids": ids_version(catalogue),
        # The last build did not keep the quotes that it left out.
        "rejected quotes": sorted(rejected_ids(snapshot.decisions, "quotes")),
    }


def published_articles(
    catalogue: Catalogue, time: datetime, ids: Iterable[str] | None = None
) -> Iterator[pl.DataFrame]:
    """The batches for an `ExtractionRun`, of all articles or of these."""
    # An annotation without offsets cannot be a mention.
    placed = pl.col("annotations").list.filter(pl.element().struct.field("start").is_not_null())
    for articles in catalogue.batches(ids=ids):
        yield articles.filter(is_published(time)).with_columns(placed)


def read_again(
    run: ExtractionRun, ids: pl.Series, catalogue: Catalogue, time: datetime
) -> ExtractionRun:
    """A run over those of these articles that `run` took for unchanged, and so did not read."""
    wanted = run.rows.filter(pl.col("part").is_null(), pl.col("id").is_in(ids.implode()))
    again = run.another(published_articles(catalogue, time, wanted["id"]))
    if not again.rows.select("id", "key").equals(wanted.select("id", "key").sort("id")):
        raise ArticleChanged("An article has changed meanwhile.")
    return again


@dataclass(frozen=True)
class TableFolder:
    """The folder of a build's tables, some of which start from the tables in `last`."""

    path: Path
    last: Path | None

    def scan(self, name: str) -> pl.LazyFrame:
        return scan_table(self.path, name)

    def writing(
        self, name: str, is_stale: pl.Expr, order: pl.Expr
    ) -> AbstractContextManager[Callable[[pl.DataFrame], None]]:
        """Yield the function that adds rows to those of the last table that are not stale.

        The table is sorted by `order`. Without a last table, add the rows in that order.
        """
        kept = scan_table(self.last, name).filter(~is_stale) if self.last else None
        return writing_parquet(table_path(self.path, name), kept, order)
