"""MERGED: write one docstring.

Storing what the readers yield, and reporting what became of each row.

The language of a table's articles, where neither the table nor the catalogue states one.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
import sqlalchemy as sa

from newsdata.catalogue import Catalogue
from newsdata.errors import NewskgError
from newsdata.progress import task
from newsdata.readers.language_detection import detect_column_languages
from newsdata.sql.database import BATCH
from newsdata.sql.schema import articles
from newsdata.storage import WorkspaceStorage
from newsdata.tables import TEXT_FIELDS

if TYPE_CHECKING:
    import polars as pl

    from newsdata.readers.results import (
        ArticleBatches,
        ArticleTable,
        Part,
        Problem,
        ReadOptions,
        Skipped,
    )
    from newsdata.sql.article_writer import Changes
    from newsdata.tables import Log


PROBLEMS_SHOWN = 1_000
IDS_SHOWN = 20
# With a smaller share of its clicks on stored articles, a log gets a warning.
FEW_MATCHED = 0.5
OUTDATED = "that a newer version has replaced; --replace takes them all the same"
ERASED = "of removed articles or readers; `newskg unremove` lets them in again"
TWO_STORIES = "Pass --keep-both to give such a story a new id, or --replace to overwrite the other."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoreOptions:
    """What may be done to a stored article."""

    keep_both: bool = False
    replace: bool = False
    clear_empty: bool = False

    def __post_init__(self) -> None:
        if self.keep_both and self.replace:
            raise NewskgError("Choose one of --keep-both and --replace.")


@dataclass
class IngestCounts:
    """What an ingest did to the articles, the vectors or one log."""

    what: str
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: int = 0
    """Rows left out on purpose. `IngestReport.skipped` says why."""
    withdrawn: int = 0
    """Stored articles that their source has unpublished."""
    matched: int | None = None
    """Of the clicks that were read, those on a stored article."""


@dataclass
class IngestReport:
    tallies: list[IngestCounts] = field(default_factory=list)
    problems: list["Problem"] = field(default_factory=list)
    """Each row or file that was not taken, with its cause."""
    skipped: list["Skipped"] = field(default_factory=list)
    """How many rows of each file were left out on purpose, and why."""
    notes: list[str] = field(default_factory=list)
    """What a reader decided from a file's values, such as which column is the body."""


def ingest(
    storage: WorkspaceStorage,
    paths: Iterable[str | Path],
    reading: "ReadOptions",
    storing: StoreOptions,
) -> IngestReport:
    from newsdata.readers import read
    from newsdata.readers.locations import display_name

    intake = _Intake(storage, storing)
    for path in paths:
        with task(f"Reading {display_name(path)}"):
            intake.take_all(display_name(path), read(path, reading))
    log_problems(intake.report.problems)
    intake.finish()
    return intake.report


def log_problems(problems: list["Problem"]) -> None:
    """A whole file's problem is never lost among those of rows."""
    rows = [problem for problem in problems if problem.line]
    lines = [*map(str, rows[:PROBLEMS_SHOWN])]
    if len(rows) > PROBLEMS_SHOWN:
        lines.append(f"... and {len(rows) - PROBLEMS_SHOWN:,} more bad rows.")
    if lines := lines + [str(problem) for problem in problems if not problem.line]:
        log.warning("%s", "\n".join(lines))


def store_followed(storage: WorkspaceStorage, part: "ArticleTable") -> "Changes":
    """The caller holds the `ingest` lock.

    A feed offers an item only for a while, and nobody is there to choose. So a different story
    under a stored id is kept beside it.
    """
    from newsdata.sql.article_writer import OnConflict

    return storage.catalogue.store(part.table, on_conflict=OnConflict.KEEP_BOTH, teasers=True)


def match_clicks(storage: WorkspaceStorage) -> None:
    """Match the clicks that came by URL before their articles did."""
    logs = storage.logs
    with storage.lock("ingest"):
        logs.match_urls()


class _Intake:
    """One call of `ingest`."""

    def __init__(self, storage: WorkspaceStorage, options: StoreOptions) -> None:
        self.report = IngestReport()
        self._storage, self._options = storage, options
        self._clicks: dict[str, list[pl.DataFrame]] = {}
        """For each log's tally, how many clicks name each id or URL."""

    def take_all(self, place: str, parts: Iterable["Part"]) -> None:
        from newsdata.readers import results

        # A reader counts what it skipped after it has yielded the rest of that file.
        what = "articles"
        for part in parts:
            if isinstance(part, results.Problem):
                self.report.problems.append(part)
            elif isinstance(part, results.Skipped):
                self._skip(what, part)
            else:
                self._storage.create()
                with self._storage.lock("ingest"):
                    what = self._store(place, part)

    def finish(self) -> None:
        """Clicks are counted last, since their articles may come later in the same call."""
        for skipped in self.report.skipped:
            log.warning("%s", skipped)
        if any(t.what == "articles" and t.added + t.updated for t in self.report.tallies):
            match_clicks(self._storage)
        for what, counts in self._clicks.items():
            self._count_matches(self._tally(what), counts)

    def _store(self, place: str, part: "Part") -> str:
        """Returns the name of its tally."""
        from newsdata.logs import add_vectors
        from newsdata.readers import results
        from newsdata.tables import Log

        if isinstance(part, results.ArticleTable | results.ArticleBatches):
            what, changes = "articles", self._store_articles(place, part)
        elif isinstance(part, Log):
            what, changes = f"log {part.name}", self._store_log(part)
        else:
            assert isinstance(part, results.Vectors)
            what, changes = "vectors", add_vectors(self._storage.vectors, part.table)
        tally = self._tally(what)
        tally.added += changes.added
        tally.updated += changes.updated
        tally.unchanged += changes.unchanged
        for count, reason in ((changes.outdated, OUTDATED), (changes.erased, ERASED)):
            if count:
                self._skip(what, results.Skipped(place, count, reason))
        return what

    def _store_articles(self, place: str, part: "ArticleTable | ArticleBatches") -> "Changes":
        from newsdata.readers.results import ArticleBatches, ArticleTable, Problem
        from newsdata.sql.article_writer import OnConflict

        options, catalogue = self._options, self._storage.catalogue
        on_conflict = OnConflict.KEEP_BOTH if options.keep_both else OnConflict.REFUSE
        on_conflict = OnConflict.REPLACE if options.replace else on_conflict
        if isinstance(part, ArticleTable):
            tables = iter([part.table.with_row_index("line", offset=1)])
            unit, teasers = "article", part.teasers
        else:
            tables = (with_languages(catalogue, table) for table in part.tables)
            place, unit, teasers = part.file or place, part.unit, False
        changes = catalogue.store(
            tables, on_conflict=on_conflict, clear_empty=options.clear_empty, teasers=teasers
        )
        if isinstance(part, ArticleBatches):
            self.report.notes += part.notes
            for note in part.notes:
                log.info("%s", note)
            if len(part.withdrawn):
                self._tally("articles").withdrawn += catalogue.withdraw(part.withdrawn)
        for row in changes.refused:
            cause = (
                f"'{row.arriving}' has the id '{row.id}', which belongs to a different story, "
                f"'{row.stored}'. {TWO_STORIES}"
            )
            self.report.problems.append(Problem(place, row.line, cause, unit))
        if changes.renamed:
            log.info("%s: %d got a new id, such as ID~2 for ID.", place, changes.renamed)
        if changes.rewritten:
            log.warning(
                "%s: %d of the updates kept little of the stored text. If one is another story, "
                "see `newskg versions ID` and `newskg restore ID`. Ids: %s",
                place,
                len(changes.rewritten),
                ", ".join(changes.rewritten[:IDS_SHOWN]),
            )
        return changes

    def _store_log(self, part: "Log") -> "Changes":
        changes = self._storage.logs.add(part)
        if len(part.clicks):
            counts = part.clicks["article_id"].value_counts()
            self._clicks.setdefault(f"log {part.name}", []).append(counts)
        return changes

    def _count_matches(self, tally: IngestCounts, counts: list["pl.DataFrame"]) -> None:
        import polars as pl

        clicks = pl.concat(counts).group_by("article_id").sum()
        known = self._storage.catalogue.known(clicks["article_id"])
        others = clicks.filter(~pl.col("article_id").is_in(list(known)))
        total = int(clicks["count"].sum())
        tally.matched = total - int(others["count"].sum())
        summary = f"{tally.what}: {tally.matched:,} of {total:,} clicks match an article."
        if tally.matched > FEW_MATCHED * total:
            log.info("%s", summary)
            return
        commonest = others.sort("count", "article_id", descending=[True, False])["article_id"][0]
        log.warning(
            "%s Warning: few do. No one article has the id or URL '%s', for example. Ingest the "
            "articles, or name the right column with --column article_id=NAME. The clicks are "
            "kept, and count once their articles are there.",
            summary,
            commonest[:200],
        )

    def _skip(self, what: str, skipped: "Skipped") -> None:
        self.report.skipped.append(skipped)
        self._tally(what).skipped += skipped.count

    def _tally(self, what: str) -> IngestCounts:
        if (tally := next((t for t in self.report.tallies if t.what == what), None)) is None:
            self.report.tallies.append(tally := IngestCounts(what))
        return tally


CHARACTERS_READ = 300


def with_languages(catalogue: Catalogue, table: pl.DataFrame) -> pl.DataFrame:
    """An article in the workspace's own language gets none, and so follows that setting."""
    blank = pl.repeat(None, table.height, dtype=pl.String, eager=True)
    stated = table.get_column("language", default=blank)
    if not stated.has_nulls():
        return table
    fields = [pl.col(name).str.slice(0, CHARACTERS_READ) for name in TEXT_FIELDS if name in table]
    text = pl.concat_str(fields, separator="\n", ignore_nulls=True).str.slice(0, CHARACTERS_READ)
    unstated = table.filter(stated.is_null()).select("id", text=text)
    guesses = unstated.select(
        "id", guess=detect_column_languages(unstated["text"], catalogue.language)
    )
    guesses = guesses.filter(pl.col("guess") != catalogue.language)
    if guesses.is_empty():
        return table
    by_id = dict(guesses.iter_rows()) | _stored_languages(catalogue, unstated["id"])
    found = table["id"].replace_strict(by_id, default=None, return_dtype=pl.String)
    return table.with_columns(language=stated.fill_null(found))


def _stored_languages(catalogue: Catalogue, ids: pl.Series) -> dict[str, str]:
    query = sa.select(articles.c.id, articles.c.language).where(articles.c.language.is_not(None))
    parts = (ids[start : start + BATCH].to_list() for start in range(0, len(ids), BATCH))
    queries = (query.where(articles.c.id.in_(part)) for part in parts)
    return {row.id: row.language for query in queries for row in catalogue.database.rows(query)}
