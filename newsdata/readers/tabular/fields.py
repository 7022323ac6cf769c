"""Whether a table holds articles or clicks, and how each field is taken from its columns.

This is settled over the whole file, before any batch is checked.
"""

import logging
import re

import polars as pl

from newsdata.readers.results import NESTED, ReadOptions, UnreadableError
from newsdata.readers.tabular.clicks import holds_events
from newsdata.readers.tabular.columns import (
    CLICK_FIELDS,
    UTC_NAMES,
    Matches,
    article_columns,
    bare,
    click_columns,
    fold,
    has_body,
    is_usual,
    may_be_used,
    named,
    no_fields,
)
from newsdata.readers.tabular.publication import add_publication_fields, is_flag, is_set
from newsdata.readers.tabular.table import NO_LANGUAGE, NO_READER, NO_VALUE, Table, without

CLOCK = r"(?i)^\s*\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?([a-z]{1,4}|[+-][\d:]+)?\s*$"
WITHOUT_ZONE = r"([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)\s*$"
# In an export of articles, these name the author, the owner or the crawl.
AUTHOR_NAMES = (
    *("userid", "user", "uid", "useruuid", "clientid", "sessionid"),
    *("customerid", "memberid", "accountid", "profileid", "personid"),
)
# Only a log has these, even where its reader's column has a name that is not known.
LOG_NAMES = "clickedat clicktime viewedat visitedat eventtimestamp ip ipaddress clientip remoteaddr"
# These may name a reader, but are too personal to be stored as its id without being asked for.
LOGIN_NAMES = "email useremail emailaddress username login"
# An article's own time may be called so too.
ARTICLE_TIMES = ("date", "datetime", "createdat", "sentat", "receivedat", "eventdate")
# A column holds bodies if its cells are this long on average, and most have a run of words.
LONG_TEXT = 100
PROSE = r"(\p{L}+ ){3}\p{L}|\p{Lo}{10}"
JSON = r"^\s*[\[{]+\s*[\"']"
# Long text under such a name is not the story, and may not be for readers.
NOT_BODY = re.compile(
    "notes?$|comment|caption|keyword|tags$|author|byline|bio$|biography|error|copyright|credit|"
    "alt$|alttext|^meta|^seo|disclaimer|useragent"
)
PLACEHOLDERS = {"user_id": NO_READER, "article_id": NO_VALUE, "language": NO_LANGUAGE}
COLUMNS_SHOWN = 30

log = logging.getLogger(__name__)


def settle_fields(table: Table, options: ReadOptions) -> None:
    header, chosen = list(table.places), options.columns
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
    table.fields = {name: _source_of(name, found, table, chosen) for name, found in matched.items()}
    if not of_clicks:
        add_publication_fields(table, options)
    used = {column for columns, _ in table.fields.values() for column in columns}
    unused = [c for c in header if c.strip() and not {c, c.rpartition(".")[0]} & used]
    if unused:
        shown = ", ".join(column[:40] for column in unused[:COLUMNS_SHOWN])
        more = ", ..." if len(unused) > COLUMNS_SHOWN else "."
        log.info("%s: columns not used: %s%s", table.file, shown, more)


def _holds_clicks(table: Table, articles: Matches, clicks: Matches, chosen: dict[str, str]) -> bool:
    """A table with a reader and a time is clicks, unless the reader is plainly the author.

    In doubt it is clicks: read as articles, it would overwrite them.
    """
    with_body = has_body(articles, clicks)
    by_id = bool(set(clicks.get("article_id", [])) - set(articles.get("url", [])))
    if "user_id" not in clicks:
        if with_body or "user_id" in chosen or "article_id" not in clicks:
            return False
        return _is_log(table, clicks, by_id)
    # `type` and `name` are usual in exports of articles too.
    with_events = any(bare(column) not in ("type", "name") for column in clicks.get("event", []))
    if not (with_body or "title" in articles):
        return "article_id" in clicks or with_events or ("time" in clicks and "id" not in articles)
    readers = {bare(column) for column in clicks["user_id"]}
    if "time" not in clicks:
        undated = "published_at" not in articles
        return not with_body and undated and (by_id or not readers <= set(AUTHOR_NAMES))
    if "user_id" in chosen or with_events or not readers <= set(AUTHOR_NAMES):
        return True
    if "article_id" not in clicks:
        return "clientid" in readers and not with_body and "id" not in articles
    own_id = "id" in articles and not by_id
    dated_as_article = all(bare(column) in ARTICLE_TIMES for column in clicks["time"])
    # Comments have an id of their own and an article's, but no title.
    are_comments = by_id and "title" not in articles and bool(named(table.places, "id commentid"))
    is_authored = own_id or (with_body and dated_as_article and not are_comments)
    # In an export of articles, nearly every article has one user.
    if not is_authored or _values_per_article(table, clicks, "user_id") > 1.05:
        return True
    table.notes.append(
        f"{table.file}: read as articles, with '{clicks['user_id'][0]}' as their author. If they "
        f"are clicks, pass --column user_id={clicks['user_id'][0]}."
    )
    return False


def _is_log(table: Table, clicks: Matches, by_id: bool) -> bool:
    """Whether a table with no body and no known reader holds clicks all the same."""
    if named(table.places, LOG_NAMES):
        return True
    if not (by_id and "time" in clicks):
        return False
    # A log names each article again and again, whatever it calls its readers.
    return bool(named(table.places, LOGIN_NAMES)) or _values_per_article(table, clicks, "time") >= 2


def _values_per_article(table: Table, clicks: Matches, field: str) -> float:
    """How many different readers or times an article has on average."""
    columns = [clicks["article_id"][0], clicks[field][0]]
    article, value = map(table.cell, columns)
    pairs = pl.concat(
        batch.filter(article.is_not_null()).select(article=article.hash(), value=value.hash())
        for batch in table.texts(columns)
    )
    return pairs.unique().height / max(pairs["article"].n_unique(), 1)


def _article_fields(table: Table, articles: Matches, chosen: dict[str, str]) -> Matches:
    flags = [c for c in named(articles.get("published_at", []), "published") if is_flag(table, c)]
    if flags:
        articles = article_columns([c for c in table.places if c not in flags], chosen)
    if "body" not in articles and "body" not in chosen:
        # An API's answer to a bad request is one row with a long message.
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
        raise no_fields(list(table.places))
    if "body" in articles and not is_usual(body := articles["body"][0], "body", chosen):
        table.notes.append(f"{table.file}: column '{body}' is read as the body.")
    return articles


def _long_texts(table: Table, chosen: dict[str, str], least_rows: int) -> list[str]:
    """The columns of unknown names that hold paragraphs."""
    unknown = [c for c in table.places if not (may_be_used(c, chosen) or NOT_BODY.search(bare(c)))]
    # An object's text stands both under its own name and under that of the key that holds it.
    unknown = [c for c in unknown if c.rpartition(".")[0] not in table.places]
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
    """A choice that matches no column is a slip, unless it is for the other kind of table."""
    for name, column in chosen.items():
        applies = of_clicks == (name in CLICK_FIELDS)
        if column and applies and fold(column) not in map(fold, header):
            raise UnreadableError(
                f"has no column '{column}'. Its columns are: {', '.join(header)}."
            )


def _source_of(
    name: str, columns: list[str], table: Table, chosen: dict[str, str]
) -> tuple[list[str], pl.Expr]:
    """The columns that give a field, and how. A row takes the first of them that has a value."""
    in_utc = named(columns, UTC_NAMES.get(name, ""))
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
        values = [without(placeholders, value) for value in values]
    if name == "embargo":
        values = [pl.when(is_set(value)).then(value) for value in values]
    return [*in_utc, *usual, *others], pl.coalesce(values)


def _in_utc(cell: pl.Expr) -> pl.Expr:
    # WordPress writes zeros where it has no time in GMT.
    return pl.when(~cell.str.starts_with("0000")).then(cell.str.replace(WITHOUT_ZONE, "${1}Z"))


def _from_alias(name: str, cell: pl.Expr) -> pl.Expr:
    """A column that the user did not name, and that is of no use, must spoil no row."""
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


def _from_usual(name: str, columns: list[str], table: Table) -> tuple[list[str], pl.Expr]:
    """Several columns of usual names may fill one field, if they never clash."""
    cells = [table.cell(column) for column in columns]
    if len(columns) == 1:
        return columns, cells[0]
    if name in ("time", "published_at") and (joined := _day_and_clock(columns, table)) is not None:
        return columns, joined
    clash = (pl.concat_list(cells).list.drop_nulls().list.n_unique() > 1).any()
    if not any(batch.select(clash).item() for batch in table.texts(columns)):
        return columns, pl.coalesce(cells)
    if fold(columns[0]) == fold(name):
        return columns[:1], cells[0]
    if name == "time" and len(exact := [c for c in columns if fold(c) != "date"]) == 1:
        return exact, table.cell(exact[0])
    raise UnreadableError(
        f"both '{columns[0]}' and '{columns[1]}' could be the {name}. "
        f"Choose with --column {name}=NAME."
    )


def _day_and_clock(columns: list[str], table: Table) -> pl.Expr | None:
    """The two joined, if one of these columns holds only times of day and one holds none."""
    is_clock = pl.exclude("line").str.contains(CLOCK)
    kinds = pl.concat(batch.select(is_clock).unique() for batch in table.texts(columns))
    clocks = [pl.col(kind.name) for kind in kinds if kind.any() and kind.all()]
    days = [pl.col(kind.name) for kind in kinds if not kind.any()]
    if not len(clocks) == len(days) == 1:
        return None
    # A spreadsheet gives a date as its midnight.
    day = days[0].str.strip_chars().str.replace(r"[ T]00:00:00(\.0+)?$", "")
    return pl.coalesce(day + " " + clocks[0], day)
