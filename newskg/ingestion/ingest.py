"""Ingesting files: stores what `newsdata.readers` reads, and reports what happened to each row."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from newsdata.catalogue import Catalogue
from newsdata.errors import NewskgError
from newsdata.logs import add_vectors
from newsdata.progress import task
from newsdata.readers import read
from newsdata.readers.language_detection import detect_column_languages
from newsdata.readers.locations import display_name
from newsdata.readers.results import (
    ArticleBatches,
    ArticleTable,
    Part,
    Problem,
    ReadOptions,
    Skipped,
    Vectors,
)
from newsdata.sql.article_writer import Changes, OnConflict
from newsdata.sql.database import in_batches
from newsdata.sql.schema import articles
from newsdata.storage import WorkspaceStorage
from newsdata.tables import TEXT_FIELDS, Log
from newskg.ingestion import match_clicks

MAX_PROBLEMS_SHOWN = 1_000
MAX_IDS_SHOWN = 20
# A log gets a warning if at most this share of its clicks is on stored articles.
LOW_MATCH_RATE = 0.5
OUTDATED = "that a newer version has replaced; --replace takes them all the same"
ERASED = "of removed articles or readers; `newskg unremove` lets them in again"
TWO_STORIES = "Pass --keep-both to give such a story a new id, or --replace to overwrite the other."

# Language detection reads this many characters of an article.
SAMPLE_LENGTH = 300

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoreOptions:
    """How a row may change a stored article. See `Articles.ingest`."""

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
    """How many of the clicks that were read are on a stored article."""


@dataclass
class IngestReport:
    tallies: list[IngestCounts] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """Each row or file that was refused, with the cause."""
    skipped: list[Skipped] = field(default_factory=list)
    """How many rows of each file were left out on purpose, and why."""
    notes: list[str] = field(default_factory=list)
    """What was inferred from a file's values, such as which column is the body."""


def ingest(
    storage: WorkspaceStorage,
    paths: Iterable[str | Path],
    read_options: ReadOptions,
    store_options: StoreOptions,
) -> IngestReport:
    run = _IngestRun(storage, store_options)
    for path in paths:
        with task(f"Reading {display_name(path)}"):
            run.store_all(display_name(path), read(path, read_options))
    log_problems(run.report.problems)
    run.finish()
    return run.report


def log_problems(problems: list[Problem]) -> None:
    """Log the bad rows, up to a limit, and then every bad file."""
    rows = [problem for problem in problems if problem.line]
    lines = [*map(str, rows[:MAX_PROBLEMS_SHOWN])]
    if len(rows) > MAX_PROBLEMS_SHOWN:
        lines.append(f"... and {len(rows) - MAX_PROBLEMS_SHOWN:,} more bad rows.")
    if lines := lines + [str(problem) for problem in problems if not problem.line]:
        log.warning("%s", "\n".join(lines))


class _IngestRun:
    """The state of one call of `ingest`."""

    def __init__(self, storage: WorkspaceStorage, options: StoreOptions) -> None:
        self.report = IngestReport()
        self._storage, self._options = storage, options
        self._clicks: dict[str, list[pl.DataFrame]] = {}
        """For each log, the number of clicks on each article id or URL."""

    def store_all(self, source: str, parts: Iterable[Part]) -> None:
        # A file's `Skipped` comes after its data, so it is counted with the last part stored.
        what = "articles"
        for part in parts:
            if isinstance(part, Problem):
                self.report.problems.append(part)
            elif isinstance(part, Skipped):
                self._skip(what, part)
            else:
                self._storage.create()
                with self._storage.lock("ingest"):
                    what = self._store(source, part)

    def finish(self) -> None:
        """Match clicks last, because their articles may come later in the same call."""
        for skipped in self.report.skipped:
            log.warning("%s", skipped)
        if any(t.what == "articles" and t.added + t.updated for t in self.report.tallies):
            match_clicks(self._storage)
        for what, click_counts in self._clicks.items():
            self._count_matches(self._counts(what), click_counts)

    def _store(self, source: str, part: Part) -> str:
        """Store one part. Returns the `what` under which it was counted."""
        if isinstance(part, ArticleTable | ArticleBatches):
            what, changes = "articles", self._store_articles(source, part)
        elif isinstance(part, Log):
            what, changes = f"log {part.name}", self._store_log(part)
        else:
            assert isinstance(part, Vectors)
            what, changes = "vectors", add_vectors(self._storage.vectors, part.table)
        counts = self._counts(what)
        counts.added += changes.added
        counts.updated += changes.updated
        counts.unchanged += changes.unchanged
        for count, reason in ((changes.outdated, OUTDATED), (changes.erased, ERASED)):
            if count:
                self._skip(what, Skipped(source, count, reason))
        return what

    def _store_articles(self, source: str, part: ArticleTable | ArticleBatches) -> Changes:
        options, catalogue = self._options, self._storage.catalogue
        on_conflict = OnConflict.KEEP_BOTH if options.keep_both else OnConflict.REFUSE
        on_conflict = OnConflict.REPLACE if options.replace else on_conflict
        if isinstance(part, ArticleTable):
            tables = iter([part.table.with_row_index("line", offset=1)])
            unit, teasers = "article", part.teasers
        else:
            tables = (_with_languages(catalogue, table) for table in part.tables)
            source, unit, teasers = part.file or source, part.unit, False
        changes = catalogue.store(
            tables, on_conflict=on_conflict, clear_empty=options.clear_empty, teasers=teasers
        )
        if isinstance(part, ArticleBatches):
            self.report.notes += part.notes
            for note in part.notes:
                log.info("%s", note)
            if len(part.withdrawn):
                self._counts("articles").withdrawn += catalogue.withdraw(part.withdrawn)
        for row in changes.refused:
            cause = (
                f"'{row.arriving}' has the id '{row.id}', which belongs to a different story, "
                f"'{row.stored}'. {TWO_STORIES}"
            )
            self.report.problems.append(Problem(source, row.line, cause, unit))
        if changes.renamed:
            log.info("%s: %d got a new id, such as ID~2 for ID.", source, changes.renamed)
        if changes.rewritten:
            log.warning(
                "%s: %d of the updates kept little of the stored text. If one is another story, "
                "see `newskg versions ID` and `newskg restore ID`. Ids: %s",
                source,
                len(changes.rewritten),
                ", ".join(changes.rewritten[:MAX_IDS_SHOWN]),
            )
        return changes

    def _store_log(self, part: Log) -> Changes:
        changes = self._storage.logs.add(part)
        if len(part.clicks):
            counts = part.clicks["article_id"].value_counts()
            self._clicks.setdefault(f"log {part.name}", []).append(counts)
        return changes

    def _count_matches(self, counts: IngestCounts, click_counts: list[pl.DataFrame]) -> None:
        clicks = pl.concat(click_counts).group_by("article_id").sum()
        known = self._storage.catalogue.known(clicks["article_id"])
        unmatched = clicks.filter(~pl.col("article_id").is_in(list(known)))
        total = int(clicks["count"].sum())
        counts.matched = total - int(unmatched["count"].sum())
        summary = f"{counts.what}: {counts.matched:,} of {total:,} clicks match an article."
        if counts.matched > LOW_MATCH_RATE * total:
            log.info("%s", summary)
            return
        commonest = unmatched.sort("count", "article_id", descending=[True, False])["article_id"][0]
        log.warning(
            "%s Warning: few do. No one article has the id or URL '%s', for example. Ingest the "
            "articles, or name the right column with --column article_id=NAME. The clicks are "
            "kept, and count once their articles are there.",
            summary,
            commonest[:200],
        )

    def _skip(self, what: str, skipped: Skipped) -> None:
        self.report.skipped.append(skipped)
        self._counts(what).skipped += skipped.count

    def _counts(self, what: str) -> IngestCounts:
        for counts in self.report.tallies:
            if counts.what == what:
                return counts
        self.report.tallies.append(counts := IngestCounts(what))
        return counts


def _with_languages(catalogue: Catalogue, table: pl.DataFrame) -> pl.DataFrame:
    """Detect the language of each article for which neither table nor catalogue states one.

    An article in the workspace's language keeps an empty language, so that it follows that setting.
    """
    blank = pl.repeat(None, table.height, dtype=pl.String, eager=True)
    stated = table.get_column("language", default=blank)
    if not stated.has_nulls():
        return table
    fields = [pl.col(name).str.slice(0, SAMPLE_LENGTH) for name in TEXT_FIELDS if name in table]
    text = pl.concat_str(fields, separator="\n", ignore_nulls=True).str.slice(0, SAMPLE_LENGTH)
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
    queries = (query.where(articles.c.id.in_(part)) for part in in_batches(ids))
    return {row.id: row.language for query in queries for row in catalogue.database.rows(query)}
