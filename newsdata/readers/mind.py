"""MIND's files (Wu et al. 2020). Cells are split at tabs alone: quotes are part of the text."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

import polars as pl

from newsdata.readers.dates import parse_dates
from newsdata.readers.results import (
    ArticleTable,
    NumberedRows,
    Part,
    Problem,
    ReadOptions,
    UnreadableError,
    Vectors,
)
from newsdata.readers.source import Reader, Source
from newsdata.readers.tabular.articles import check_articles
from newsdata.tables import ARTICLE_IDS, ARTICLES, IMPRESSIONS, ODD_SPACE, TIME, VECTORS, Log

# Lines in a batch. A line of `behaviors.tsv` holds about seventy ids.
BATCH_LINES = 20_000
TIME_FORMAT = "%m/%d/%Y %I:%M:%S %p"
NEWS_LINE = re.compile(r"(?:[^\t]*\t){6}\[[^\t]*\t\[[^\t]*\t*|N\d+(?:\t[^\t]*){7}")
BEHAVIOR_LINE = re.compile(r"\d+\tU\d+\t[^\t]+\t[^\t]*\tN\d[^\t]*")
NEWS_COLUMNS = ("id", "category", "title", "abstract", "url", "language", "annotations")
BEHAVIOR_COLUMNS = ("impression_id", "user_id", "time", "history", "shown")

# MIND does not document its type letters. These are those whose entities clearly share a type.
ENTITY_TYPES = {"P": "Person", "O": "Organization", "E": "Event", "W": "Work", "Y": "Group"}
ENTITY_TYPES |= dict.fromkeys("GLFS", "Place") | dict.fromkeys("JV", "Product")
ENTITY_TYPES |= {"M": "Organization", "H": "Event", "C": "Concept"}


def mind_reader(source: Source, options: ReadOptions) -> Reader | None:
    """The function that reads a file, if its first lines are MIND's. MIND has no header."""
    opening = [line.rstrip("\n") for line in islice(source.lines(options.encoding), 20)]
    named = str(source.plain_name).lower() == "behaviors.tsv"
    if named or any(BEHAVIOR_LINE.fullmatch(line) for line in opening):
        return _read_behaviors
    return _read_news if any(NEWS_LINE.fullmatch(line) for line in opening) else None


def read_vectors(source: Source, options: ReadOptions) -> Iterator[Part]:
    rows = _read(source, options, _vector, dict(VECTORS))
    width = pl.col("vector").list.len()
    usual = width.mode().max()
    rows.refuse(width != usual, pl.format("has {} numbers, and the others have {}.", width, usual))
    finite = pl.col("vector").list.eval(pl.element().is_finite()).list.all()
    rows.refuse((width == 0) | ~finite, "needs an id and then finite numbers.")
    rows.deduplicate("qid")
    yield Vectors(rows.table.drop("line"))
    yield from rows.sorted_problems()


def _read_news(source: Source, options: ReadOptions) -> Iterator[Part]:
    rows = _read(source, options, _article, {name: ARTICLES[name] for name in NEWS_COLUMNS})
    yield ArticleTable(check_articles(rows))
    yield from rows.sorted_problems()


def _read_behaviors(source: Source, options: ReadOptions) -> Iterator[Part]:
    columns = dict.fromkeys(BEHAVIOR_COLUMNS, pl.String())
    rows = _read(source, options, _impression, columns, _with_lists)
    times = rows.table["time"].str.to_datetime(TIME_FORMAT, time_zone="UTC", strict=False)
    if times.has_nulls() or options.timezone != "UTC":
        parse_dates(rows, "time", options)
    else:
        rows.table = rows.table.with_columns(times.cast(TIME))
    for name in ("impression_id", "time", "shown"):
        rows.refuse(pl.col(name).is_null(), f"has no {name.replace('shown', 'candidates')}.")
    rows.refuse(pl.col("mixed"), "every candidate needs a label, -0 or -1, if one has it.")
    rows.deduplicate("impression_id")
    impressions = rows.table.select(*IMPRESSIONS)
    yield Log(options.log or source.path.parent.name, impressions=impressions)
    yield from rows.sorted_problems()


def _with_lists(rows: pl.DataFrame) -> pl.DataFrame:
    """Split `history` and `shown` into lists of ids. `mixed` marks rows that lack some labels."""

    def words(name: str) -> pl.Expr:
        # Splitting at a plain space is much faster than matching each word.
        return pl.col(name).str.replace_all(ODD_SPACE, " ").str.split(" ")

    word, shown = pl.element(), pl.col("words")
    labelled = pl.col("shown").str.contains(r"^(\S+-[01](\s+|$))+$")
    return rows.with_columns(labelled=labelled, words=words("shown")).select(
        pl.exclude("history", "shown", "words", "labelled"),
        history=words("history").fill_null([]).cast(ARTICLE_IDS),
        shown=pl.when("labelled")
        .then(shown.list.eval(word.str.head(-2)))
        .otherwise(shown)
        .cast(ARTICLE_IDS),
        clicked=pl.when("labelled").then(shown.list.eval(word.str.ends_with("1"))),
        mixed=~pl.col("labelled") & pl.col("shown").str.contains(r"\S-\S?(\s|$)"),
    )


def _read(
    source: Source,
    options: ReadOptions,
    parse: Callable[[list[str]], tuple[Any, ...]],
    columns: Mapping[str, pl.DataType],
    compact: Callable[[pl.DataFrame], pl.DataFrame] = lambda batch: batch,
) -> NumberedRows:
    """Parse each line. `compact` shrinks each batch, so that the whole text is never in memory."""
    schema = {"line": pl.Int64(), **columns}
    batches, problems = [compact(pl.DataFrame(schema=schema))], []
    lines = enumerate(source.lines(options.encoding), 1)
    while batch := list(islice(lines, BATCH_LINES)):
        parsed = []
        for number, line in batch:
            try:
                if line.strip():
                    parsed.append((number, *parse(line.rstrip("\n").split("\t"))))
            except ValueError as error:
                problems.append(Problem(source.name, number, f"{error}."))
        batches.append(compact(pl.DataFrame(parsed, schema=schema, orient="row")))
    if (table := pl.concat(batches)).is_empty() and not problems:
        raise UnreadableError("is empty.")
    return NumberedRows(source.name, table, problems)


def _cells(cells: list[str], count: int) -> list[str | None]:
    if len(cells) < count or "".join(cells[count:]).strip():
        raise ValueError(f"has {len(cells)} cells between tabs, and MIND's format has {count}")
    return [cell if cell.strip() else None for cell in cells[:count]]


def _impression(cells: list[str]) -> tuple[str | None, ...]:
    return tuple(cell and cell.strip() for cell in _cells(cells, len(BEHAVIOR_COLUMNS)))


def _vector(cells: list[str]) -> tuple[str, list[float]]:
    key, *numbers = " ".join(cells).split()
    return key, [float(number) for number in numbers]


def _article(cells: list[str]) -> tuple[Any, ...]:
    name, category, _, title, abstract, url, in_title, in_abstract = _cells(cells, 8)
    if not name:
        raise ValueError("has no id")
    try:
        annotations = [
            *_annotations("title", title or "", in_title),
            *_annotations("abstract", abstract or "", in_abstract),
        ]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise ValueError("its entities are not MIND's JSON list of annotations") from None
    return name.strip(), category and category.strip(), title, abstract, url, "en", annotations


def _annotations(field: str, text: str, cell: str | None) -> Iterator[dict[str, Any]]:
    """One annotation for each mention, or one with no offsets if the text lacks the entity."""
    for entity in json.loads(cell or "[]"):
        linked = {
            "field": field,
            "qid": str(entity["WikidataId"]),
            "label": str(entity["Label"]),
            "type": ENTITY_TYPES.get(entity["Type"]),
        }
        # Raise for a lone surrogate here, where it spoils only this row and not the whole table.
        f"{linked['qid']}{linked['label']}".encode()
        mentions = zip(entity["SurfaceForms"], entity["OccurrenceOffsets"], strict=False)
        spans = {span for form, offset in mentions if (span := _nearest(text, form, offset))}
        yield from (linked | {"start": start, "end": end} for start, end in sorted(spans))
        if not spans:
            yield linked | {"start": None, "end": None}


def _nearest(text: str, form: str, offset: int) -> tuple[int, int] | None:
    """The match nearest to `offset`. MIND counted its offsets before it cleaned the text."""
    spans = [match.span() for match in re.finditer(re.escape(form), text)] if form else []
    return min(spans, key=lambda span: abs(span[0] - offset), default=None)
