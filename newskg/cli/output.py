"""MERGED: write one docstring.

Results on standard output, as a table for people or as JSON or CSV for programs.

Profiles, paths and feeds for people. Their sentences are too long for a table's cells.

An evaluation's tables in the terminal, each narrow enough for it.
"""

import csv
import json
import math
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import groupby
from textwrap import fill
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from newsdata.ontology import CO_OCCURS, relation_phrase
from newskg.readable import readable, spelled
from recommend.feed.wording import counted

if TYPE_CHECKING:
    from newskg.graph import EntityProfile
    from recommend.evaluation import Evaluation
    from recommend.evaluation.results import ResultTable
    from recommend.feed import Recommendation


Row = Mapping[str, Any]

# Escape sequences in an article must not reach the terminal.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
PIPED_WIDTH = 160
# Laying out a table takes about a millisecond a row, and nobody reads this many.
MOST_ROWS_IN_A_TABLE = 2_000
LONGEST_UNBROKEN_CELL = 24


class OutputFormat(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def show(rows: Sequence[Row], form: OutputFormat, columns: Sequence[str] | None = None) -> None:
    columns = columns or list(dict.fromkeys(name for row in rows for name in row))
    if form is OutputFormat.json:
        print(json.dumps([_finite(row) for row in rows], ensure_ascii=False, default=spelled))
    elif form is OutputFormat.csv:
        _csv(rows, columns)
    else:
        _table(rows, columns)


def say(text: str = "") -> None:
    print(CONTROL.sub("", text), flush=True)


def note(text: str) -> None:
    """A message about the results, which must not be piped with them."""
    print(CONTROL.sub("", text), file=sys.stderr, flush=True)


def width() -> int:
    return shutil.get_terminal_size((PIPED_WIDTH, 0)).columns


def _csv(rows: Sequence[Row], columns: Sequence[str]) -> None:
    from newsdata.tables import FORMULA

    def cell(value: object) -> object:
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False, default=spelled)
        return re.sub(FORMULA, r"'\1", spelled(value))

    if columns:
        # Told to end rows with \n alone, it would leave a \r unquoted, which starts a new row.
        lines = SimpleNamespace(write=lambda line: print(line.removesuffix("\r\n")))
        writer = csv.writer(lines)
        writer.writerow(map(cell, columns))
        writer.writerows([cell(row.get(name)) for name in columns] for row in rows)


def _table(rows: Sequence[Row], columns: Sequence[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if not rows:
        note("No rows.")
        return
    shown = rows[:MOST_ROWS_IN_A_TABLE]
    cells = {name: [CONTROL.sub("", readable(row.get(name))) for row in shown] for name in columns}
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    # Ids and numbers get copied, so only prose wraps, for as long as there is room for that.
    longest = {name: max(map(len, [name, *cells[name]])) for name in columns}
    roomy = sum(min(length, LONGEST_UNBROKEN_CELL) + 2 for length in longest.values()) <= width()
    for name in columns:
        numbers = all(isinstance(row.get(name), int | float | None) for row in shown)
        table.add_column(
            Text(CONTROL.sub("", name)),
            justify="right" if numbers else "left",
            overflow="fold",
            no_wrap=roomy and longest[name] <= LONGEST_UNBROKEN_CELL,
        )
    for texts in zip(*cells.values(), strict=True):
        table.add_row(*map(Text, texts))
    console = Console(width=width())
    with console.capture() as laid_out:
        console.print(table)
    print(*map(str.rstrip, laid_out.get().splitlines()), sep="\n", flush=True)
    if len(rows) > len(shown):
        note(f"{len(rows) - len(shown):,} more rows. --format csv or json gives them all.")


def _finite(value: object) -> object:
    """JSON has no NaN or infinity, and Cypher does."""
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


MAX_PROSE_WIDTH = 110


def print_profile(about: "EntityProfile") -> None:
    entity = about.entity
    details = filter(None, [entity["type"], entity["id"], entity["qid"]])
    say(f"{entity['name']} ({', '.join(details)})")
    if entity["description"]:
        _line(entity["description"])
    if entity["aliases"]:
        _line(f"Also called: {', '.join(entity['aliases'])}")
    first, last = entity["first_seen"], entity["last_seen"]
    dates = f", from {first:%Y-%m-%d} to {last:%Y-%m-%d}" if first else ""
    articles = counted(entity["articles"], "article")
    _line(f"{counted(entity['mentions'], 'mention')} in {articles}{dates}")
    if about.relations:
        say("\nRelations")
        for relation in about.relations:
            _edge(relation)
    if about.co_occurring:
        say("\nNamed together with")
        _line(", ".join(row["name"] for row in about.co_occurring))
    if about.timeline:
        say("\nArticles")
        for article in about.timeline:
            date = f"{article['published_at']:%Y-%m-%d}  " if article["published_at"] else ""
            _line(f"{date}{article['title']} [{article['article_id']}]")


def print_paths(hops: Sequence[Row]) -> None:
    for number, path in groupby(hops, key=lambda hop: hop["path"]):
        say("\n" * (number > 1) + f"Path {number}")
        for hop in path:
            _edge(hop)


def print_feed(items: Sequence["Recommendation"]) -> None:
    for rank, item in enumerate(items, 1):
        _line(f"{rank:>2}. {item.title} [{item.article_id}, score {item.score:.3g}]", 0, 4)
        _line(f"Why: {item.why}", 4, 9)


def _edge(row: Row) -> None:
    verb = relation_phrase(row["relation"], row["predicate"])
    notes = ["no longer"] if row["former"] else []
    if row["origin"] in ("imported", "inferred"):
        notes.append(row["origin"])
    elif row["support"] > 1:
        notes.append(
            counted(row["support"], "sentence" if row["relation"] == CO_OCCURS else "article")
        )
    _line(f"{row['subject']} {verb} {row['object']}" + f" ({', '.join(notes)})" * bool(notes))
    if row["sentence"]:
        sources = [row.get("article_id"), row["fact_id"] and f"fact {row['fact_id']}"]
        _line(f"> {row['sentence']} [{', '.join(filter(None, sources))}]", 4, 6)


def _line(text: str, indent: int = 2, hanging: int = 4) -> None:
    wrapper = textwrap.TextWrapper(min(width(), MAX_PROSE_WIDTH), break_on_hyphens=False)
    wrapper.initial_indent, wrapper.subsequent_indent = " " * indent, " " * hanging
    say(wrapper.fill(text))


GAP = "  "
MAX_EVALUATION_WIDTH = 100
LEGEND = "In percent. ± is the 95% interval over readers, and * a difference beyond it."


def print_evaluation(results: Sequence["Evaluation"], brief: bool = False) -> None:
    """`brief` prints the ranking metrics alone."""
    from recommend.evaluation.results import PROTOCOL_NOTES, by_protocol, caption, tables_of

    room, blocks = min(width(), MAX_EVALUATION_WIDTH), []
    for protocol, own in by_protocol(results).items():
        about = [f"Protocol {protocol}: {PROTOCOL_NOTES[protocol]}.", *caption(own)]
        blocks.append("\n".join(fill(line, room) for line in about))
        for table in tables_of(own, every_cutoff=False)[: 1 if brief else None]:
            blocks += _blocks(table, room)
    say("\n\n".join(blocks if brief else [*blocks, fill(LEGEND, room)]))


def _blocks(table: "ResultTable", room: int) -> Iterator[str]:
    """The table, cut between columns where it is too wide."""
    from recommend.evaluation.results import label

    names = ["", *map(label, table.results)]
    names = [name.ljust(max(map(len, names))) for name in names]
    blocks = [names]
    for heading in table.columns:
        column = _column(table, heading)
        if blocks[-1] is not names and len(blocks[-1][0] + GAP + column[0]) > room:
            blocks.append(names)
        blocks[-1] = [line + GAP + cell for line, cell in zip(blocks[-1], column, strict=True)]
    for place, (head, *rows) in enumerate(blocks):
        title = table.title + (", continued" if place else "")
        yield "\n".join(line.rstrip() for line in [title, head, "─" * len(head), *rows])


def _column(table: "ResultTable", heading: str) -> list[str]:
    cells = [table.cell(result, heading) for result in table.results]
    left, right = (max(map(len, parts)) for parts in zip(*cells, strict=True))
    texts = [heading] + [
        value.rjust(left) + ("" if table.minor or not right else " " + margin.ljust(right))
        for value, margin in cells
    ]
    return [text.rjust(max(map(len, texts))) for text in texts]
