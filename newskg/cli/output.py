"""What the commands print: rows as a table, JSON or CSV, and some results as text.

Feeds are wrapped text, because their reasons are too long for table cells.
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
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from newskg.readable import exact_text, readable

if TYPE_CHECKING:
    from recommend.evaluation import Evaluation
    from recommend.evaluation.results import ResultTable
    from recommend.feed import Recommendation


Row = Mapping[str, Any]

# Escape sequences in an article must not reach the terminal.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
PIPED_WIDTH = 160
# Laying out a table takes about a millisecond a row, and nobody reads this many.
MAX_TABLE_ROWS = 2_000
MAX_UNWRAPPED_CELL = 24
MAX_PROSE_WIDTH = 110

COLUMN_GAP = "  "
MAX_EVALUATION_WIDTH = 100
EVALUATION_LEGEND = "In percent. ± is the 95% interval over readers, and * a difference beyond it."


class OutputFormat(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def show(rows: Sequence[Row], form: OutputFormat, columns: Sequence[str] | None = None) -> None:
    """Print rows on standard output, as a table for people or as JSON or CSV for programs."""
    columns = columns or list(dict.fromkeys(name for row in rows for name in row))
    if form is OutputFormat.json:
        print(json.dumps([_finite(row) for row in rows], ensure_ascii=False, default=exact_text))
    elif form is OutputFormat.csv:
        _print_csv(rows, columns)
    else:
        _print_table(rows, columns)


def say(text: str) -> None:
    """Print text that is part of the result, on standard output."""
    print(CONTROL_CHARACTERS.sub("", text), flush=True)


def note(text: str) -> None:
    """Print a message on standard error, so that it is not piped with the results."""
    print(CONTROL_CHARACTERS.sub("", text), file=sys.stderr, flush=True)


def print_wrapped(text: str, indent: int = 2, hanging: int = 4) -> None:
    wrapper = textwrap.TextWrapper(min(_width(), MAX_PROSE_WIDTH), break_on_hyphens=False)
    wrapper.initial_indent, wrapper.subsequent_indent = " " * indent, " " * hanging
    say(wrapper.fill(text))


def print_feed(items: Sequence["Recommendation"]) -> None:
    for rank, item in enumerate(items, 1):
        print_wrapped(f"{rank:>2}. {item.title} [{item.article_id}, score {item.score:.3g}]", 0, 4)
        print_wrapped(f"Why: {item.why}", 4, 9)


def print_evaluation(results: Sequence["Evaluation"], brief: bool = False) -> None:
    """Print an evaluation's tables. `brief` prints only the ranking metrics."""
    from recommend.evaluation.results import PROTOCOL_NOTES, by_protocol, caption, tables_of

    width, blocks = min(_width(), MAX_EVALUATION_WIDTH), []
    for protocol, group in by_protocol(results).items():
        about = [f"Protocol {protocol}: {PROTOCOL_NOTES[protocol]}.", *caption(group)]
        blocks.append("\n".join(textwrap.fill(line, width) for line in about))
        for table in tables_of(group, every_cutoff=False)[: 1 if brief else None]:
            blocks += _evaluation_blocks(table, width)
    say("\n\n".join(blocks if brief else [*blocks, textwrap.fill(EVALUATION_LEGEND, width)]))


def _width() -> int:
    return shutil.get_terminal_size((PIPED_WIDTH, 0)).columns


def _print_csv(rows: Sequence[Row], columns: Sequence[str]) -> None:
    from newsdata.tables import FORMULA

    def cell(value: object) -> object:
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False, default=exact_text)
        # A leading quote stops a spreadsheet from running the cell as a formula.
        return re.sub(FORMULA, r"'\1", exact_text(value))

    if columns:
        # With lineterminator="\n", csv would leave a \r in a cell unquoted, which starts a new row.
        # So it writes \r\n, and that ending is replaced here.
        lines = SimpleNamespace(write=lambda line: print(line.removesuffix("\r\n")))
        writer = csv.writer(lines)
        writer.writerow(map(cell, columns))
        writer.writerows([cell(row.get(name)) for name in columns] for row in rows)


def _print_table(rows: Sequence[Row], columns: Sequence[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if not rows:
        note("No rows.")
        return
    shown = rows[:MAX_TABLE_ROWS]
    cells = {
        name: [CONTROL_CHARACTERS.sub("", readable(row.get(name))) for row in shown]
        for name in columns
    }
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    # People copy ids and numbers, so short cells are not wrapped, as long as the table fits.
    longest = {name: max(map(len, [name, *cells[name]])) for name in columns}
    fits = sum(min(length, MAX_UNWRAPPED_CELL) + 2 for length in longest.values()) <= _width()
    for name in columns:
        numbers = all(isinstance(row.get(name), int | float | None) for row in shown)
        table.add_column(
            Text(CONTROL_CHARACTERS.sub("", name)),
            justify="right" if numbers else "left",
            overflow="fold",
            no_wrap=fits and longest[name] <= MAX_UNWRAPPED_CELL,
        )
    for texts in zip(*cells.values(), strict=True):
        table.add_row(*map(Text, texts))
    console = Console(width=_width())
    with console.capture() as captured:
        console.print(table)
    print(*map(str.rstrip, captured.get().splitlines()), sep="\n", flush=True)
    if len(rows) > len(shown):
        note(f"{len(rows) - len(shown):,} more rows. --format csv or json gives them all.")


def _finite(value: object) -> object:
    """Replace NaN and infinity with None. Cypher can return them, but JSON cannot hold them."""
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _evaluation_blocks(table: "ResultTable", width: int) -> Iterator[str]:
    """The table as text, split between columns into blocks that are at most `width` wide."""
    from recommend.evaluation.results import label

    names = ["", *map(label, table.results)]
    names = [name.ljust(max(map(len, names))) for name in names]
    blocks = [names]
    for heading in table.columns:
        column = _evaluation_column(table, heading)
        if blocks[-1] is not names and len(blocks[-1][0] + COLUMN_GAP + column[0]) > width:
            blocks.append(names)
        blocks[-1] = [
            line + COLUMN_GAP + cell for line, cell in zip(blocks[-1], column, strict=True)
        ]
    for index, (head, *rows) in enumerate(blocks):
        title = table.title + (", continued" if index else "")
        yield "\n".join(line.rstrip() for line in [title, head, "─" * len(head), *rows])


def _evaluation_column(table: "ResultTable", heading: str) -> list[str]:
    cells = [table.cell(result, heading) for result in table.results]
    left, right = (max(map(len, parts)) for parts in zip(*cells, strict=True))
    texts = [heading] + [
        value.rjust(left) + ("" if table.minor or not right else " " + margin.ljust(right))
        for value, margin in cells
    ]
    return [text.rjust(max(map(len, texts))) for text in texts]
