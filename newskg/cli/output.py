"""Results on standard output, as a table for people or as JSON or CSV for programs."""

import csv
import json
import math
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from enum import StrEnum
from types import SimpleNamespace
from typing import Any

from newskg.readable import readable, spelled

Row = Mapping[str, Any]

# Escape sequences in an article must not reach the terminal.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
PIPED_WIDTH = 160
# Laying out a table takes about a millisecond a row, and nobody reads this many.
MOST_ROWS_IN_A_TABLE = 2_000
LONGEST_UNBROKEN_CELL = 24


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def show(rows: Sequence[Row], form: Format, columns: Sequence[str] | None = None) -> None:
    columns = columns or list(dict.fromkeys(name for row in rows for name in row))
    if form is Format.json:
        print(json.dumps([_finite(row) for row in rows], ensure_ascii=False, default=spelled))
    elif form is Format.csv:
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
    from newsdata.writing import FORMULA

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
