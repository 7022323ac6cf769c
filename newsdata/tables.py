"""The tables that pass between packages: their polars schemas, and how they are exported.

Ids are text, and times are in UTC.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from newsdata.errors import unknown
from newsdata.files import replacing
from newsdata.text import lower_column

TIME = pl.Datetime("us", "UTC")
TEXT_FIELDS = ("title", "abstract", "body")
LIST_FIELDS = ("authors", "tags")
FLAG_FIELDS = ("paywalled", "sensitive")
# What a card shows or a feed filters by. The graph is not built from these.
CARD_FIELDS = ("image_url", *LIST_FIELDS, *FLAG_FIELDS, "expires_at")
MAX_ARTICLE_CHARACTERS = 1_000_000
OPENING_LENGTH = {"title": 120, "abstract": 400}
# Scripts that are written without spaces are read one character at a time.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
WORD = rf"[{UNSPACED}]|[\w--[{UNSPACED}]]+"
# Any white space except a single plain space. Replacing single spaces too takes four times as long.
ODD_SPACE = r"\s{2,}|[^\S ]"

# A name that the publisher has linked to Wikidata. `type` is an entity type, or null.
ANNOTATION = pl.Struct(
    {
        "field": pl.String,
        "start": pl.Int32,
        "end": pl.Int32,
        "qid": pl.String,
        "label": pl.String,
        "type": pl.String,
    }
)

# A missing value is null, never "" or []. Only `id`, `language` and `ingested_at` are always there.
ARTICLES = pl.Schema(
    {
        "id": pl.String(),
        "title": pl.String(),
        "abstract": pl.String(),
        "body": pl.String(),
        "url": pl.String(),
        "category": pl.String(),
        "published_at": TIME,
        "source": pl.String(),
        "language": pl.String(),
        "image_url": pl.String(),
        "authors": pl.List(pl.String),
        "tags": pl.List(pl.String),
        "paywalled": pl.Boolean(),
        "sensitive": pl.Boolean(),
        "expires_at": TIME,
        "annotations": pl.List(ANNOTATION),
        "ingested_at": TIME,
    }
)

# A log repeats each article id thousands of times. As a categorical, an id takes 4 bytes, not 16.
ARTICLE_IDS = pl.List(pl.Categorical())
# The most articles in a history that is made from clicks, or taken from an earlier impression.
LONGEST_HISTORY = 200

# `history` is oldest first. A null history means the same as in the reader's previous impression
# (by time, in the same log), so that a long history is stored once. `clicked` has a value for each
# article in `shown`, and is null if the log has no labels.
IMPRESSIONS = pl.Schema(
    {
        "impression_id": pl.String(),
        "user_id": pl.String(),
        "time": TIME,
        "history": ARTICLE_IDS,
        "shown": ARTICLE_IDS,
        "clicked": pl.List(pl.Boolean),
    }
)

CLICKS = pl.Schema({"user_id": pl.String(), "article_id": pl.String(), "time": TIME})

# Entity vectors that came with a data set, by Wikidata id.
VECTORS = pl.Schema({"qid": pl.String(), "vector": pl.List(pl.Float32)})

EXPORT_FORMATS = (".jsonl", ".csv", ".parquet")
# A spreadsheet runs a cell that starts like this (CSV injection). An apostrophe makes it text.
FORMULA = r"^([\t\r]|\s*[=+\-@])"
ISO_TIME = "%Y-%m-%dT%H:%M:%S%.fZ"


@dataclass(frozen=True)
class Log:
    """An interaction log. It holds either impressions, in file order, or clicks, but never both."""

    name: str
    impressions: pl.DataFrame = field(default_factory=IMPRESSIONS.to_frame)
    clicks: pl.DataFrame = field(default_factory=CLICKS.to_frame)


def or_opening(name: str) -> pl.Expr:
    """An article's `title` or `abstract`, or else the start of its body, in whole words."""
    limit = OPENING_LENGTH[name]
    text = pl.col("body").str.strip_chars_start().str.slice(0, 2 * limit)
    if name == "title":
        text = text.str.extract(r"^(.*)")
    text = text.str.replace_all(r"\s+", " ").str.strip_chars()
    cut = text.str.slice(0, limit).str.replace(r" \S*$", "") + "…"
    opening = pl.when(text.str.len_chars() > limit).then(cut).otherwise(text)
    return pl.coalesce(pl.col(name), opening).alias(name)


def words_of(text: pl.Expr) -> pl.Expr:
    """The list of a text's words, in lower case."""
    return lower_column(text.fill_null("")).str.extract_all(WORD)


def is_published(now: datetime | None = None) -> pl.Expr:
    """True for each row of a table of articles that is not scheduled for later than `now`."""
    return pl.coalesce("published_at", "ingested_at") <= (now or datetime.now(UTC))


def write_table(table: pl.DataFrame | pl.LazyFrame, output: Path) -> int:
    """Write a table atomically, in the format of the file's extension. Returns its row count."""
    suffix = output.suffix.lower()
    if suffix not in EXPORT_FORMATS:
        raise unknown("file extension", output.suffix, EXPORT_FORMATS)
    times = pl.selectors.datetime().dt.to_string(ISO_TIME)
    rows = table.lazy()
    with replacing(output) as draft:
        if suffix == ".parquet":
            rows.sink_parquet(draft)
        elif suffix == ".jsonl":
            rows.with_columns(times).sink_ndjson(draft)
        else:
            texts = pl.selectors.string().str.replace(FORMULA, "'$1")
            lists = map(_as_json, rows.select(pl.selectors.list()).collect_schema())
            rows.with_columns(times, texts, *lists).sink_csv(draft)
        return int(rows.select(pl.len()).collect().item())


def _as_json(name: str) -> pl.Expr:
    """A column of lists as JSON arrays. polars encodes only structs."""
    wrapped = pl.struct(list=name).struct.json_encode()
    array = wrapped.str.strip_prefix('{"list":').str.strip_suffix("}")
    return pl.when(pl.col(name).is_not_null()).then(array).alias(name)
