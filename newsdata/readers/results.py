"""What a reader is told, and what it yields."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from zoneinfo import available_timezones

import polars as pl

from newsdata.errors import NewskgError, unknown
from newsdata.tables import Log

DATE_ORDERS = ("dmy", "mdy")
# Stands in a cell for a list or an object, which is an error only in a column that is used.
NESTED = "\ufdd0nested"

# A row's number, and its cells by the name of their column.
Record = tuple[int, Mapping[str, str | None]]


@dataclass(frozen=True)
class ReadOptions:
    """What a file cannot say about itself."""

    encoding: str = "utf-8"
    columns: dict[str, str] = field(default_factory=dict)
    """The column of each field whose name is not a usual one. An empty name leaves a field out."""
    date_order: str | None = None
    """`dmy` or `mdy`, for dates such as 03/04/2024 that nothing in their column settles."""
    timezone: str = "UTC"
    """The zone of times that state none."""
    log: str | None = None
    """The log's name, in place of its file's or folder's."""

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
    """A row that was not taken, or with no `line`, a whole file."""

    file: str
    line: int | None
    cause: str
    unit: str = "line"
    """What `line` counts: lines of text, rows of a sheet, or items of an array or a feed."""

    def __str__(self) -> str:
        return f"{self.file}{f', {self.unit} {self.line}' if self.line else ''}: {self.cause}"


@dataclass(frozen=True)
class Skipped:
    """Rows that are left out on purpose, such as drafts. They are counted, and are no error."""

    file: str
    count: int
    reason: str
    """It follows the count: `not published (draft)`."""

    def __str__(self) -> str:
        return f"{self.file}: skipped {self.count:,} {self.reason}."


@dataclass(frozen=True)
class ArticleTable:
    """Articles with distinct ids, in those columns of `tables.ARTICLES` that the file has."""

    table: pl.DataFrame
    teasers: bool = False
    """Whether an article with no body may have one elsewhere, as a feed's items do."""
    revised: Mapping[str, str] = field(default_factory=dict)
    """By id, when a feed says that an article last changed, which only its page may show."""
    guessed: frozenset[str] = frozenset()
    """The ids of those whose language nobody stated."""


@dataclass(frozen=True)
class ArticleBatches:
    """Articles, too many to hold at once. They can be gone through once.

    The columns are those of `ArticleTable.table`, and `line` where the rows are numbered. An id may
    come again: the catalogue judges whether that is a correction.
    """

    tables: Iterator[pl.DataFrame]
    file: str | None = None
    unit: str = "line"
    withdrawn: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The rows that the file marks as not public. They are not stored, but may have been before."""
    notes: tuple[str, ...] = ()
    """What was decided from a column's values, and not from its usual name."""


@dataclass(frozen=True)
class Vectors:
    table: pl.DataFrame


Part = ArticleTable | ArticleBatches | Log | Vectors | Problem | Skipped


class NumberedRows:
    """A file's rows, numbered by a `line` column. Checks move the bad ones into `problems`."""

    def __init__(
        self, file: str, table: pl.DataFrame, problems: list[Problem], unit: str = "line"
    ) -> None:
        self.file, self.table, self.problems, self.unit = file, table, problems, unit
        self.headers: dict[str, str] = {}
        """What the file calls a field, for messages."""
        self.skipped: Counter[str] = Counter()
        """By reason, the rows that were left out on purpose."""

    def skip(self, reason: pl.Expr) -> pl.DataFrame:
        """Leave out and count the rows for which there is a reason. Returns those rows."""
        checked = self.table.with_columns(_why=reason)
        left_out = checked.filter(pl.col("_why").is_not_null())
        if left_out.height:
            self.skipped.update(dict(left_out["_why"].value_counts().rows()))
            self.table = checked.filter(pl.col("_why").is_null()).drop("_why")
        return left_out.drop("_why")

    def refuse(self, bad: pl.Expr, cause: str | pl.Expr) -> None:
        bad = bad.fill_null(False)
        why = pl.lit(cause) if isinstance(cause, str) else cause
        checked = self.table.with_columns(_bad=bad, _why=pl.when(bad).then(why))
        refused = checked.filter("_bad").select("line", "_why")
        self.problems += [Problem(self.file, line, text) for line, text in refused.iter_rows()]
        self.table = checked.filter(~pl.col("_bad")).drop("_bad", "_why")

    def one_for_each(self, key: str) -> None:
        """Keep the last row of each key. An earlier one is reported, unless it says the same."""
        if not self.table[key].is_duplicated().any():
            return
        content = pl.struct(pl.exclude("line")).hash()
        last = pl.col("line").last().over(key)
        cause = self.unit + " {} has the same id, '{}', and was taken in its place."
        self.refuse(content != content.last().over(key), pl.format(cause, last, key))
        self.table = self.table.unique(key, keep="last", maintain_order=True)

    def sorted_problems(self) -> Iterator[Problem]:
        return in_order(self.problems, self.unit)


def counted(file: str, skipped: Counter[str]) -> list[Skipped]:
    return [Skipped(file, count, reason) for reason, count in sorted(skipped.items())]


def in_order(problems: list[Problem], unit: str) -> Iterator[Problem]:
    return (replace(p, unit=unit) for p in sorted(problems, key=lambda p: p.line or 0))


class UnreadableError(NewskgError):
    """A whole file cannot be read. The message is the cause, without the file's name."""


def is_text(text: str) -> bool:
    """JSON can spell half of a surrogate pair, which cannot be stored."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
