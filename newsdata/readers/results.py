"""A reader's options, and the parts that it yields: articles, logs, vectors and problems."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from zoneinfo import available_timezones

import polars as pl

from newsdata.errors import NewskgError, unknown
from newsdata.tables import Log

DATE_ORDERS = ("dmy", "mdy")
# Marks a cell that holds a list or an object. That is an error only if the column is used.
NESTED = "\ufdd0nested"

# A row's number, and its cells by the name of their column.
Record = tuple[int, Mapping[str, str | None]]


class UnreadableError(NewskgError):
    """A whole file cannot be read. The message is the cause, without the file's name."""


@dataclass(frozen=True)
class ReadOptions:
    """The user's settings for reading, which a file cannot give itself."""

    encoding: str = "utf-8"
    columns: dict[str, str] = field(default_factory=dict)
    """The column that the user chose for a field. An empty name leaves the field out."""
    date_order: str | None = None
    """`dmy` or `mdy`, for a column in which all dates are ambiguous, as 03/04/2024 is."""
    timezone: str = "UTC"
    """The time zone of times that do not give one."""
    log: str | None = None
    """The log's name. By default a log is named after its file or folder."""

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding)
        except (LookupError, ValueError):
            raise NewskgError(
                f"Unknown encoding '{self.encoding}'. Usual ones are utf-8, utf-16 and cp1252."
            ) from None
        if self.date_order not in (None, *DATE_ORDERS):
            raise unknown("date order", str(self.date_order), DATE_ORDERS)
        if self.timezone != "UTC" and self.timezone not in available_timezones():
            raise unknown("time zone", self.timezone, available_timezones())


@dataclass(frozen=True)
class Problem:
    """Why a row was refused. With no `line`, why a whole file was refused."""

    file: str
    line: int | None
    cause: str
    unit: str = "line"
    """What `line` counts: lines of text, rows of a sheet, or items of an array or a feed."""

    def __str__(self) -> str:
        return f"{self.file}{f', {self.unit} {self.line}' if self.line else ''}: {self.cause}"


@dataclass(frozen=True)
class Skipped:
    """A count of rows that are left out on purpose, such as drafts. This is not an error."""

    file: str
    count: int
    reason: str
    """The words that follow the count in the message, such as `not published (draft)`."""

    def __str__(self) -> str:
        return f"{self.file}: skipped {self.count:,} {self.reason}."


@dataclass(frozen=True)
class ArticleTable:
    """Articles with distinct ids, in those columns of `tables.ARTICLES` that the file has."""

    table: pl.DataFrame
    teasers: bool = False
    """Whether an article with no body may be a teaser, which must not erase a stored body."""
    revised: Mapping[str, str] = field(default_factory=dict)
    """By id, the feed's time of the last change. The change may be only on the article's page."""
    guessed: frozenset[str] = frozenset()
    """The ids of the articles whose language was detected, since the source gave none."""


@dataclass(frozen=True)
class ArticleBatches:
    """Articles in batches, for a file that may not fit in memory. Iterate over them only once.

    The columns are those of `ArticleTable.table`, and `line` if the rows are numbered. An id may
    occur twice: the catalogue decides whether the second row is a correction.
    """

    tables: Iterator[pl.DataFrame]
    file: str | None = None
    unit: str = "line"
    withdrawn: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The rows that are not public. If they were stored earlier, they are now withdrawn."""
    notes: tuple[str, ...] = ()
    """Messages about what was decided from a column's values, and about unreadable card values."""


@dataclass(frozen=True)
class Vectors:
    """Pretrained embeddings of entities or relations, such as MIND's."""

    table: pl.DataFrame


Part = ArticleTable | ArticleBatches | Log | Vectors | Problem | Skipped


@dataclass
class NumberedRows:
    """Rows under validation, with a `line` column. Each check moves bad rows to `problems`."""

    file: str
    table: pl.DataFrame
    problems: list[Problem]
    unit: str = "line"
    headers: dict[str, str] = field(default_factory=dict)
    """Each field's column name in the file, for messages."""
    skipped: Counter[str] = field(default_factory=Counter)
    """For each reason, how many rows were left out on purpose."""

    def skip(self, reason: pl.Expr) -> pl.DataFrame:
        """Remove, count and return the rows for which `reason` is not null."""
        checked = self.table.with_columns(_why=reason)
        left_out = checked.filter(pl.col("_why").is_not_null())
        if left_out.height:
            self.skipped.update(dict(left_out["_why"].value_counts().rows()))
            self.table = checked.filter(pl.col("_why").is_null()).drop("_why")
        return left_out.drop("_why")

    def refuse(self, bad: pl.Expr, cause: str | pl.Expr) -> None:
        """Remove the rows for which `bad` is true, and add a problem for each."""
        bad = bad.fill_null(False)
        why = pl.lit(cause) if isinstance(cause, str) else cause
        checked = self.table.with_columns(_bad=bad, _why=pl.when(bad).then(why))
        refused = checked.filter("_bad").select("line", "_why")
        self.problems += [Problem(self.file, line, text) for line, text in refused.iter_rows()]
        self.table = checked.filter(~pl.col("_bad")).drop("_bad", "_why")

    def deduplicate(self, key: str) -> None:
        """Keep the last row of each key. An earlier row with other content is a problem."""
        if not self.table[key].is_duplicated().any():
            return
        content = pl.struct(pl.exclude("line")).hash()
        last = pl.col("line").last().over(key)
        cause = self.unit + " {} has the same id, '{}', and was taken in its place."
        self.refuse(content != content.last().over(key), pl.format(cause, last, key))
        self.table = self.table.unique(key, keep="last", maintain_order=True)

    def sorted_problems(self) -> Iterator[Problem]:
        return sort_problems(self.problems, self.unit)


def sort_problems(problems: list[Problem], unit: str) -> Iterator[Problem]:
    return (replace(p, unit=unit) for p in sorted(problems, key=lambda p: p.line or 0))
