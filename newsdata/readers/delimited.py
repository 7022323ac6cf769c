"""CSV and its kin, as people save them: any usual separator, and notes above the header."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

from newsdata.readers import limits
from newsdata.readers.mind import mind_reader
from newsdata.readers.records import read_records
from newsdata.readers.results import Part, Problem, ReadOptions, Record, UnreadableError
from newsdata.readers.source import Source
from newsdata.readers.tabular.columns import (
    WITHIN_ROWS,
    best_header,
    note_skipped,
    recognise,
    trimmed,
)

SEPARATORS = ",;\t|"
HEADER_LINES = 10
BAD_QUOTE = 'a quote is not closed, or stands inside a cell without being doubled ("").'
# How often over a file's lines may be read again after bad quotes, so that time stays linear.
REREADINGS = 20
# Without quotes, these are how R, MySQL and PostgreSQL write a missing value.
MISSING = frozenset(["NA", "NULL", "\\N"])


def delimited_records(source: Source, options: ReadOptions) -> Iterator[Record | Problem]:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    lines = source.lines(options.encoding)
    opening = list(islice(lines, WITHIN_ROWS))
    tries = [(n, s) for n, line in enumerate(opening) if line.strip() for s in SEPARATORS]
    readings = [_first_row(opening[n : n + HEADER_LINES], s) for n, s in tries]
    best = best_header(
        [(n, row) for (n, _), (row, _) in zip(tries, readings, strict=True)], options
    )
    (above, separator), (header, height) = tries[best], readings[best]
    if any(line.strip(SEPARATORS + ' \n"') for line in opening[:above]):
        note_skipped(source.name, "line", above + 1)
    below = chain(opening[above + height :], lines)
    all_quoted = opening[above].lstrip("\ufeff").startswith('"')
    titles = [] if all_quoted else recognise(header, options.columns).get("title", [])
    for line, cells, text in _rows(below, separator, above + height + 1, len(header)):
        if cells is None:
            yield Problem(source.name, line, BAD_QUOTE)
        elif not "".join(cells).strip() or (header[0] in cells[0] and trimmed(cells) == header):
            continue
        elif len(cells) < len(header) or "".join(cells[len(header) :]).strip():
            cause = f"has {len(cells)} cells, and the header has {len(header)}."
            fix = f" Put quotes around text that holds {separator!r}."
            yield Problem(source.name, line, cause + fix * (len(cells) > len(header)))
        elif MISSING.isdisjoint(cells):
            yield line, dict(zip(header, cells, strict=False))
        else:
            missing = [header[place] for place in _missing(cells, text, separator)]
            # Where nothing else shows that the file is written so, NA may be a real headline.
            lone_title = len(missing) == 1 and missing[0] in titles
            empty = dict.fromkeys([] if lone_title else missing)
            yield line, dict(zip(header, cells, strict=False)) | empty


def _missing(cells: list[str], lines: list[str], separator: str) -> list[int]:
    """The places of the cells that are a word for a missing value, without quotes around it."""
    text = marked = "".join(lines)
    for word in MISSING:
        marked = marked.replace(f'"{word}"', f'"{word} "')
    if marked != text:
        again = next(csv.reader([marked.rstrip("\n")], delimiter=separator, skipinitialspace=True))
        cells = again if len(again) == len(cells) else cells
    return [place for place, cell in enumerate(cells) if cell in MISSING]


def _first_row(lines: list[str], separator: str) -> tuple[list[str], int]:
    """Its cells, and the lines that it takes: a spreadsheet's heading may hold a line break."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return trimmed(next(reader)), reader.line_num
    except csv.Error:
        return trimmed(next(csv.reader(lines[:1], delimiter=separator, skipinitialspace=True))), 1


def _rows(
    lines: Iterator[str], separator: str, line: int, width: int
) -> Iterator[tuple[int, list[str] | None, list[str]]]:
    """Each row's first line number, its cells (None if its quotes are wrong) and its lines.

    A quote that is never closed spoils its own row only: the lines it swallowed are read again.
    """
    again: deque[str] = deque()
    taken: list[str] = []
    reread = 0

    def feed() -> Iterator[str]:
        while text := again.popleft() if again else next(lines, ""):
            taken.append(text)
            yield text

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, skipinitialspace=True, strict=True
            ):
                if separator == "\t" and _whole_rows(taken, width):
                    raise csv.Error
                yield line, cells, taken
                line += len(taken)
                taken.clear()
            return
        except csv.Error:
            # Most writers of tab-separated text give quotes no meaning.
            yield line, taken[0].rstrip("\n").split("\t") if separator == "\t" else None, taken[:1]
            again.extendleft(reversed(taken[1:]))
            if (reread := reread + len(taken)) > REREADINGS * (line + len(again) + 1_000):
                raise UnreadableError(f"in many rows, such as line {line}, {BAD_QUOTE}") from None
            line += 1
            taken.clear()


def _whole_rows(lines: list[str], width: int) -> bool:
    """Whether lines that a pair of quotes joins are each a row, with a stray quote in two."""
    return len(lines) > 1 and width > 1 and all(text.count("\t") == width - 1 for text in lines)


def read_delimited(source: Source, options: ReadOptions) -> Iterator[Part]:
    if reader := mind_reader(source, options):
        return reader(source, options)
    return read_records(source, delimited_records(source, options), options)
