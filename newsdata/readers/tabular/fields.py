"""Deciding whether a table holds articles or clicks, and how each field is read from its columns.

`columns.py` matches only names. This module also looks at the values, over the whole file, before
any row is validated. The column names in its constants are normalised: lower case, and no `_`.
"""

import logging
import re

import polars as pl

from newsdata.readers.results import NESTED, ReadOptions, UnreadableError
from newsdata.readers.tabular.cards import add_card_fields
from newsdata.readers.tabular.clicks import holds_events
from newsdata.readers.tabular.columns import (
    CLICK_FIELDS,
    UTC_NAMES,
    WHOLE_LIST,
    Matches,
    article_columns,
    base_name,
    click_columns,
    has_body,
    is_usual,
    may_be_used,
    no_fields_error,
    normalise,
    with_names,
)
from newsdata.readers.tabular.publication import add_publication_fields, is_flag, is_set
from newsdata.readers.tabular.table import NO_VALUE, FieldSource, RawTable, without_placeholders
from newsdata.text import words

TIME_OF_DAY = r"(?i)^\s*\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?([a-z]{1,4}|[+-][\d:]+)?\s*$"
WITHOUT_ZONE = r"([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)\s*$"
# Columns that usually name a reader. In a table of articles they may name the author or the crawl.
AUTHOR_NAMES = words(
    "userid user uid useruuid clientid sessionid customerid memberid accountid profileid personid"
)
# Columns that only a log of clicks has. They show a log even if no reader's column is known.
LOG_NAMES = words(
    "clickedat clicktime viewedat visitedat eventtimestamp ip ipaddress clientip remoteaddr"
)
# Columns that may name a reader, but are too personal to store unless the user chooses them.
LOGIN_NAMES = words("email useremail emailaddress username login")
# Columns that may hold either a click's time or an article's date.
ARTICLE_TIMES = words("date datetime createdat sentat receivedat eventdate")
# A column holds bodies if its cells are this long on average, and most have a run of words.
LONG_TEXT = 100
PROSE = r"(\p{L}+ ){3}\p{L}|\p{Lo}{10}"
JSON = r"^\s*[\[{]+\s*[\"']"
# Columns whose long text is not the body, and may not be meant for readers.
NOT_BODY = re.compile(
    "notes?$|comment|caption|keyword|tags$|author|byline|bio$|biography|error|copyright|credit|"
    "alt$|alttext|^meta|^seo|disclaimer|useragent"
)
# Placeholders for an unknown reader. 0 is not one, since data sets number their readers from 0.
NO_READER = [
    *NO_VALUE,
    *("anonymous", "(anonymous)", "anon", "guest", "unknown", "(unknown)", "not set", "-1"),
    "00000000-0000-0000-0000-000000000000",
]
# Joomla writes * for any language. Drupal writes the ISO 639 codes for unknown, none and several.
NO_LANGUAGE = [*NO_VALUE, "*", "und", "zxx", "mul", "unknown"]
PLACEHOLDERS = {"user_id": NO_READER, "article_id": NO_VALUE, "language": NO_LANGUAGE}
COLUMNS_SHOWN = 30

log = logging.getLogger(__name__)


def map_fields(table: RawTable, options: ReadOptions) -> None:
    """Fill in `table.fields`. It then has a `user_id` if, and only if, the rows are clicks."""
    header, chosen = list(table.columns), options.columns
    articles, clicks = article_columns(header, chosen), click_columns(header, chosen)
    if "event" not in chosen:
        clicks["event"] = [
            c for c in clicks.get("event", []) if "user_id" in clicks and holds_events(table, c)
        ]
    clicks = {name: columns for name, columns in clicks.items() if columns}
    of_clicks = _holds_clicks(table, articles, clicks, chosen)
    matched = clicks if of_clicks else _article_fields(table, articles, chosen)
    _check_choices(header, of_clicks, chosen)
    for name, kind in (("user_id", "reader"), ("article_id", "article"), ("time", "time")):
        if of_clicks and name not in clicks:
            raise UnreadableError(
                f"has clicks with no {kind}. Name its column with --column {name}=NAME. "
                "If it holds articles, pass --column user_id="
            )
    for name, columns in matched.items():
        table.fields[name] = _field_source(name, columns, table, chosen)
    if not of_clicks:
        add_publication_fields(table, options)
        add_card_fields(table, options)
    _log_unused_columns(table)


def _log_unused_columns(table: RawTable) -> None:
    used = {column for source in table.fields.values() for column in source.columns}
    unused = [c for c in table.columns if c.strip() and not {c, c.rpartition(".")[0]} & used]
    if unused := [column for column in unused if not column.endswith(WHOLE_LIST)]:
        shown = ", ".join(column[:40] for column in unused[:COLUMNS_SHOWN])
        more = ", ..." if len(unused) > COLUMNS_SHOWN else "."
        log.info("%s: columns not used: %s%s", table.file, shown, more)


def _holds_clicks(
    table: RawTable, articles: Matches, clicks: Matches, chosen: dict[str, str]
) -> bool:
    """Whether the rows are clicks. With a reader and a time they are, unless that is the author.

    In doubt the answer is yes, since clicks that are read as articles would overwrite articles.
    """
    has_body_column = has_body(articles, clicks)
    has_article_id = bool(set(clicks.get("article_id", [])) - set(articles.get("url", [])))
    if "user_id" not in clicks:
        if has_body_column or "user_id" in chosen or "article_id" not in clicks:
            return False
        return _is_log(table, clicks, has_article_id)
    # `type` and `name` are usual in exports of articles too.
    has_events = any(base_name(c) not in ("type", "name") for c in clicks.get("event", []))
    if not (has_body_column or "title" in articles):
        return "article_id" in clicks or has_events or ("time" in clicks and "id" not in articles)
    # The table has both a reader and an article's text, so the reader may be the author.
    readers = {base_name(column) for column in clicks["user_id"]}
    if "time" not in clicks:
        undated = "published_at" not in articles
        return not has_body_column and undated and (has_article_id or not readers <= AUTHOR_NAMES)
    if "user_id" in chosen or has_events or not readers <= AUTHOR_NAMES:
        return True
    if "article_id" not in clicks:
        return "clientid" in readers and not has_body_column and "id" not in articles
    own_id = "id" in articles and not has_article_id
    dated_as_article = all(base_name(column) in ARTICLE_TIMES for column in clicks["time"])
    # Comments have an id of their own and an article's, but no title.
    has_row_id = bool(with_names(table.columns, ["id", "commentid"]))
    are_comments = has_row_id and has_article_id and "title" not in articles
    is_authored = own_id or (has_body_column and dated_as_article and not are_comments)
    # In an export of articles, nearly every article has one user.
    if not is_authored or _values_per_article(table, clicks, "user_id") > 1.05:
        return True
    table.notes.append(
        f"{table.file}: read as articles, with '{clicks['user_id'][0]}' as their author. If they "
        f"are clicks, pass --column user_id={clicks['user_id'][0]}."
    )
    return False


def _is_log(table: RawTable, clicks: Matches, has_article_id: bool) -> bool:
    """Whether a table with no body and no known reader's column still holds clicks."""
    if with_names(table.columns, LOG_NAMES):
        return True
    if not (has_article_id and "time" in clicks):
        return False
    if with_names(table.columns, LOGIN_NAMES):
        return True
    # A log names each article at several times, whatever its reader's column is called.
    return _values_per_article(table, clicks, "time") >= 2


def _values_per_article(table: RawTable, clicks: Matches, field: str) -> float:
    """How many different readers or times an article has on average."""
    columns = [clicks["article_id"][0], clicks[field][0]]
    article, value = map(table.cell, columns)
    pairs = pl.concat(
        batch.filter(article.is_not_null()).select(article=article.hash(), value=value.hash())
        for batch in table.texts(columns)
    )
    return pairs.unique().height / max(pairs["article"].n_unique(), 1)


def _article_fields(table: RawTable, articles: Matches, chosen: dict[str, str]) -> Matches:
    """Correct the matches by the values: `published` may be a flag, and the body may be unnamed."""
    published = with_names(articles.get("published_at", []), ["published"])
    if flags := [column for column in published if is_flag(table, column)]:
        articles = article_columns([c for c in table.columns if c not in flags], chosen)
    if "body" not in articles and "body" not in chosen:
        # An API's error response is one row with a long message, which must not become an article.
        is_story = {"title", "url", "published_at"} & articles.keys()
        long = _long_texts(table, chosen, least_rows=1 if is_story else 2)
        if len(long) == 1:
            articles["body"] = long
        elif long and "title" in articles:
            table.notes.append(
                f"{table.file}: the articles have no body, since both '{long[0]}' and "
                f"'{long[1]}' hold long text. Choose with --column body=NAME."
            )
    if not {"title", "body"} & articles.keys():
        raise no_fields_error(list(table.columns))
    if "body" in articles and not is_usual(body := articles["body"][0], "body", chosen):
        table.notes.append(f"{table.file}: column '{body}' is read as the body.")
    return articles


def _long_texts(table: RawTable, chosen: dict[str, str], least_rows: int) -> list[str]:
    """The columns of unknown names that hold paragraphs."""
    unknown = [
        c for c in table.columns if not (may_be_used(c, chosen) or NOT_BODY.search(base_name(c)))
    ]
    # Skip `parent.key` if `parent` is a column too, since both hold the same text.
    unknown = [c for c in unknown if c.rpartition(".")[0] not in table.columns]
    if not unknown:
        return []
    cells = pl.exclude("line")
    is_prose = cells.str.slice(0, 2_000).str.contains(PROSE) & ~cells.str.contains(JSON)
    measures = [cells.count(), cells.str.len_chars().cast(pl.Int64).sum(), is_prose.sum()]
    sums = [[batch.select(m) for m in measures] for batch in table.texts(unknown)]
    filled, length, prose = (pl.concat(parts).sum().row(0) for parts in zip(*sums, strict=True))
    return [
        column
        for column, count, characters, texts in zip(unknown, filled, length, prose, strict=True)
        if count >= least_rows and characters >= LONG_TEXT * count and texts >= count / 2
    ]


def _check_choices(header: list[str], of_clicks: bool, chosen: dict[str, str]) -> None:
    """Refuse a `--column` that names no column, unless its field is of the other kind of table."""
    for name, column in chosen.items():
        applies = of_clicks == (name in CLICK_FIELDS)
        if column and applies and normalise(column) not in map(normalise, header):
            raise UnreadableError(
                f"has no column '{column}'. Its columns are: {', '.join(header)}."
            )


def _field_source(
    name: str, columns: list[str], table: RawTable, chosen: dict[str, str]
) -> FieldSource:
    """How a field is read. Each row takes the first of the columns that has a value."""
    in_utc = with_names(columns, UTC_NAMES.get(name, []))
    usual = [c for c in columns if is_usual(c, name, chosen) and c not in in_utc]
    others = [column for column in columns if column not in (*in_utc, *usual)]
    values = [_in_utc(table.cell(column)) for column in in_utc]
    if name == "user_id":
        values += [table.cell(column) for column in usual]
    elif usual:
        usual, value = _from_usual(name, usual, table)
        values.append(value)
    values += [_from_alias(name, table.cell(column)) for column in others]
    if placeholders := PLACEHOLDERS.get(name):
        values = [without_placeholders(placeholders, value) for value in values]
    if name == "embargo":
        values = [pl.when(is_set(value)).then(value) for value in values]
    return FieldSource([*in_utc, *usual, *others], pl.coalesce(values))


def _in_utc(cell: pl.Expr) -> pl.Expr:
    # WordPress writes zeros where it has no time in GMT.
    return pl.when(~cell.str.starts_with("0000")).then(cell.str.replace(WITHOUT_ZONE, "${1}Z"))


def _from_alias(name: str, cell: pl.Expr) -> pl.Expr:
    """A value, or null if it is unusable. A column that is matched by an alias spoils no row."""
    if name == "body":
        return cell
    useless = cell == NESTED
    if name == "category":
        # WordPress lists categories by their numbers. Of several, the first is taken.
        cell = cell.str.extract(r"^[\[\s'\"]*([^|,\n\]\"]*[^|,\n\]'\"])")
        useless |= cell.str.contains(r"^\d+$")
    elif name == "language":
        useless |= ~cell.str.contains(r"^[a-zA-Z]{2}([-_]|$)")
    elif name == "published_at":
        useless |= ~cell.str.contains(r"\d\d")
    return pl.when(~useless).then(cell)


def _from_usual(name: str, columns: list[str], table: RawTable) -> tuple[list[str], pl.Expr]:
    """Combine several columns with usual names. If their values disagree, one must be chosen."""
    cells = [table.cell(column) for column in columns]
    if len(columns) == 1:
        return columns, cells[0]
    is_date = name in ("time", "published_at")
    if is_date and (joined := _join_date_and_time(columns, table)) is not None:
        return columns, joined
    clash = (pl.concat_list(cells).list.drop_nulls().list.n_unique() > 1).any()
    if not any(batch.select(clash).item() for batch in table.texts(columns)):
        return columns, pl.coalesce(cells)
    if normalise(columns[0]) == normalise(name):
        return columns[:1], cells[0]
    if name == "time" and len(exact := [c for c in columns if normalise(c) != "date"]) == 1:
        return exact, table.cell(exact[0])
    raise UnreadableError(
        f"both '{columns[0]}' and '{columns[1]}' could be the {name}. "
        f"Choose with --column {name}=NAME."
    )


def _join_date_and_time(columns: list[str], table: RawTable) -> pl.Expr | None:
    """A date column joined to a time-of-day column, if the columns are such a pair."""
    is_time = pl.exclude("line").str.contains(TIME_OF_DAY)
    kinds = pl.concat(batch.select(is_time).unique() for batch in table.texts(columns))
    times = [pl.col(kind.name) for kind in kinds if kind.any() and kind.all()]
    days = [pl.col(kind.name) for kind in kinds if not kind.any()]
    if not len(times) == len(days) == 1:
        return None
    # A spreadsheet stores a date with the time 00:00:00.
    day = days[0].str.strip_chars().str.replace(r"[ T]00:00:00(\.0+)?$", "")
    return pl.coalesce(day + " " + times[0], day)
