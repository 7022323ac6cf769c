"""EB-NeRD's files (Kruse et al. 2024): `articles.parquet`, beside a folder for each split.

Only the columns named here are ever read. The others include `next_read_time` and
`total_pageviews`, which were counted after the impressions that a model would predict.
"""

import logging
from collections.abc import Iterator
from itertools import chain

import polars as pl

from newsdata.readers.dates import parse_dates
from newsdata.readers.name_lists import texts_of, within_limits
from newsdata.readers.results import ArticleTable, NumberedRows, Part, ReadOptions, UnreadableError
from newsdata.readers.source import Reader, Source
from newsdata.readers.tabular.articles import check_articles
from newsdata.readers.tabular.table import as_text
from newsdata.tables import ARTICLE_IDS, ARTICLES, IMPRESSIONS, Log

# Each field's columns, the better one first: `category` is a number.
ARTICLE_COLUMNS = {
    "id": ["article_id"],
    "title": ["title"],
    "abstract": ["subtitle"],
    "body": ["body"],
    "url": ["url"],
    "category": ["category_str", "category"],
    "published_at": ["published_time"],
}
CARD_COLUMNS = {"paywalled": "premium", "tags": "topics"}
BEHAVIOR_COLUMNS = {
    "impression_id": "impression_id",
    "user_id": "user_id",
    "time": "impression_time",
    "shown": "article_ids_inview",
}
LABELS = "article_ids_clicked"
HISTORY_COLUMNS = ["user_id", "article_id_fixed", "impression_time_fixed"]

log = logging.getLogger(__name__)


def ebnerd_reader(source: Source) -> Reader | None:
    """The function that reads a Parquet file, if the file is one of EB-NeRD's."""
    readers = {"articles": _read_articles, "behaviors": _read_behaviors, "history": _read_history}
    return readers[kind] if (kind := _kind_of(source)) else None


def articles_beside(files: list[Source]) -> list[Source]:
    """The `articles.parquet` of each split that the user named without it."""
    splits = [file for file in files if file.path.name == "behaviors.parquet"]
    found = (s.sibling("../articles.parquet") for s in splits if _kind_of(s) == "behaviors")
    missing = {file.path: file for file in found if file and _kind_of(file) == "articles"}
    named = {file.path for file in files}
    return [file for path, file in missing.items() if path not in named]


def _kind_of(source: Source) -> str | None:
    """Whether a Parquet file is EB-NeRD's `articles`, `behaviors` or `history`, by its columns."""
    try:
        columns = source.parquet_columns()
    except UnreadableError:
        return None
    if {*BEHAVIOR_COLUMNS.values()} <= columns.keys():
        return "behaviors"
    if {*HISTORY_COLUMNS} <= columns.keys():
        return "history"
    # A newsroom's own table may well have these names, but not a list of numbers under the last.
    numbered = isinstance(sub := columns.get("subcategory"), pl.List) and sub.inner.is_integer()
    return "articles" if numbered and {"article_id", "title", "subtitle"} <= {*columns} else None


def _read_articles(source: Source, options: ReadOptions) -> Iterator[Part]:
    present = source.parquet_columns()
    fields = {field: [c for c in cs if c in present] for field, cs in ARTICLE_COLUMNS.items()}
    cards = {f: column for f, column in CARD_COLUMNS.items() if present.get(column) == ARTICLES[f]}
    table = _read_columns(source, [*chain(*fields.values()), *cards.values()])
    texts = {f: pl.coalesce(as_text(table[c]) for c in cs) for f, cs in fields.items() if cs}
    table = table.select(**texts, **cards).with_columns(language=pl.lit("da"))
    if "tags" in table:
        tags = [
            within_limits("tags", texts_of(topics)) or None for topics in table["tags"].to_list()
        ]
        table = table.with_columns(pl.Series("tags", tags, ARTICLES["tags"]))
    table = table.with_row_index("line", offset=1)
    # The published data has a few rows with no text. They are no error: the user cannot mend them.
    textless = pl.all_horizontal(pl.col(c).is_null() for c in ("title", "body") if c in table)
    if count := table.select(textless.sum()).item():
        log.info("%s: %d articles have no text, and are skipped.", source.name, count)
    rows = NumberedRows(source.name, table.filter(~textless), [], "row")
    rows.refuse(pl.col("id").is_null(), "has no article_id.")
    if "published_at" in rows.table:
        parse_dates(rows, "published_at", options)
    yield ArticleTable(check_articles(rows))
    yield from rows.sorted_problems()


def _read_behaviors(source: Source, options: ReadOptions) -> Iterator[Part]:
    labelled = LABELS in source.parquet_columns()
    table = _read_columns(source, [*BEHAVIOR_COLUMNS.values(), *[LABELS] * labelled])
    try:
        table = table.select(
            impression_id=as_text(table["impression_id"]),
            user_id=as_text(table["user_id"]),
            time="impression_time",
            shown=_ids(pl.col("article_ids_inview")),
            chosen=_ids(pl.col(LABELS)) if labelled else pl.lit(None, ARTICLE_IDS),
        )
    except pl.exceptions.PolarsError:
        raise UnreadableError("its article ids are not lists, as EB-NeRD's are.") from None
    rows = NumberedRows(source.name, table.with_row_index("line", offset=1), [], "row")
    parse_dates(rows, "time", options)
    for name in ("impression_id", "user_id", "time"):
        rows.refuse(pl.col(name).is_null(), f"has no {BEHAVIOR_COLUMNS[name]}.")
    rows.refuse(pl.col("shown").list.len().fill_null(0) == 0, "has no candidates.")
    # In the test split, all impressions for the beyond-accuracy metrics have the id 0. Number them.
    given = pl.col("impression_id")
    repeat = pl.int_range(1, pl.len() + 1).over(given)
    numbered = pl.when((given == "0") & (repeat > 1)).then(pl.format("0#{}", repeat))
    rows.table = rows.table.with_columns(impression_id=numbered.otherwise(given))
    rows.deduplicate("impression_id")
    # Only a reader's earliest impressions get the history. Later ones have null.
    earliest = pl.col("time") == pl.col("time").min().over("user_id")
    firsts = rows.table.filter(earliest).join(_histories(source), on="user_id", how="left")
    histories = firsts.select("line", pl.col("history").fill_null(pl.lit([], ARTICLE_IDS)))
    impressions = rows.table.join(histories, on="line", how="left", maintain_order="left")
    impressions = impressions.with_columns(clicked=_labels(impressions)).select(*IMPRESSIONS)
    yield Log(options.log or source.path.parent.name, impressions=impressions)
    yield from rows.sorted_problems()


def _read_history(source: Source, options: ReadOptions) -> Iterator[Part]:
    """Yields nothing, since a history is read together with its split's impressions."""
    if source.relative.name == str(source.relative) and not source.sibling("behaviors.parquet"):
        raise UnreadableError("is an EB-NeRD history with no behaviors.parquet beside it.")
    yield from ()


def _ids(numbers: pl.Expr) -> pl.Expr:
    return numbers.cast(pl.List(pl.String)).list.drop_nulls().cast(ARTICLE_IDS)


def _labels(impressions: pl.DataFrame) -> pl.Series:
    """For each article shown, whether it was clicked. Null for an impression with no labels."""
    chosen = impressions.select("line", shown="chosen", hit=True).explode("shown").unique()
    flags = (
        impressions.lazy()
        .select("line", "shown", labelled=pl.col("chosen").is_not_null())
        .explode("shown")
        .join(chosen.lazy(), on=["line", "shown"], how="left", maintain_order="left")
        .group_by("line", maintain_order=True)
        .agg(pl.col("hit").fill_null(False), pl.col("labelled").first())
    )
    return flags.select(pl.when("labelled").then("hit")).collect().to_series()


def _histories(behaviors: Source) -> pl.DataFrame:
    source = behaviors.sibling("history.parquet")
    if source is None or _kind_of(source) != "history":
        raise UnreadableError("needs its split's history.parquet beside it. Download it again.")
    table = _read_columns(source, HISTORY_COLUMNS)
    order = pl.col("impression_time_fixed").list.eval(
        pl.int_range(pl.len()).sort_by(pl.element(), maintain_order=True)
    )
    try:
        return table.select(
            user_id=as_text(table["user_id"]),
            history=_ids(pl.col("article_id_fixed").list.gather(order)),
        ).unique("user_id", keep="last")
    except pl.exceptions.PolarsError:
        raise UnreadableError(
            "the history.parquet beside it lacks a list of articles, each with its time."
        ) from None


def _read_columns(source: Source, columns: list[str]) -> pl.DataFrame:
    with source.scan_parquet() as table:
        return table.select(columns).collect()
