"""CSV, TSV and other delimited text. The separator and the header's line are detected."""

import csv
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from newsdata.readers import limits
from newsdata.readers.mind import mind_reader
from newsdata.readers.records import read_records
from newsdata.readers.results import Part, Problem, ReadOptions, Record, UnreadableError
from newsdata.readers.source import Source
from newsdata.readers.tabular.columns import (
    HEADER_WITHIN_ROWS,
    best_header,
    log_header_row,
    recognise_header,
    trim_header,
)

SEPARATORS = ",;\t|"
HEADER_LINES = 10
BAD_QUOTE = 'a quote is not closed, or stands inside a cell without being doubled ("").'
# How many times over a file may be read again after bad quotes. This keeps the time linear.
MAX_REREADS = 20
# Without quotes, these are how R, MySQL and PostgreSQL write a missing value.
MISSING = frozenset(["NA", "NULL", "\\N"])

# Takes rows that may be the header, each with its number, and returns the index of the best.
HeaderChooser = Callable[[Sequence[tuple[int, list[str]]], ReadOptions], int]

_csv_reader = partial(csv.reader, skipinitialspace=True)


def read_delimited(source: Source, options: ReadOptions) -> Iterator[Part]:
    if reader := mind_reader(source, options):
        return reader(source, options)
    return read_records(source, delimited_records(source, options), options)


def delimited_records(
    source: Source, options: ReadOptions, choose_header: HeaderChooser = best_header
) -> Iterator[Record | Problem]:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    lines = source.lines(options.encoding)
    opening = list(islice(lines, HEADER_WITHIN_ROWS))
    tries = [(n, s) for n, line in enumerate(opening) if line.strip() for s in SEPARATORS]
    candidates = [_first_row(opening[n : n + HEADER_LINES], s) for n, s in tries]
    numbered = [(n, row) for (n, _), (row, _) in zip(tries, candidates, strict=True)]
    best = choose_header(numbered, options)
    (above, separator), (header, height) = tries[best], candidates[best]
    if any(line.strip(SEPARATORS + ' \n"') for line in opening[:above]):
        log_header_row(source.name, "line", above + 1)
    below = chain(opening[above + height :], lines)
    all_quoted = opening[above].lstrip("\ufeff").startswith('"')
    titles = [] if all_quoted else recognise_header(header, options.columns).get("title", [])
    for line, cells, text in _rows(below, separator, above + height + 1, len(header)):
        if cells is None:
            yield Problem(source.name, line, BAD_QUOTE)
        elif not "".join(cells).strip() or (header[0] in cells[0] and trim_header(cells) == header):
            continue
        elif len(cells) < len(header) or "".join(cells[len(header) :]).strip():
            cause = f"has {len(cells)} cells, and the header has {len(header)}."
            fix = f" Put quotes around text that holds {separator!r}."
            yield Problem(source.name, line, cause + fix * (len(cells) > len(header)))
        elif MISSING.isdisjoint(cells):
            yield line, dict(zip(header, cells, strict=False))
        else:
            missing = [header[index] for index in _missing(cells, text, separator)]
            # NA may be a real headline, unless the header is quoted or another cell is missing too.
            lone_title = len(missing) == 1 and missing[0] in titles
            empty = dict.fromkeys([] if lone_title else missing)
            yield line, dict(zip(header, cells, strict=False)) | empty


def _first_row(lines: list[str], separator: str) -> tuple[list[str], int]:
    """The first row's cells, and its number of lines. A heading may hold a line break."""
    reader = _csv_reader(lines, delimiter=separator, strict=True)
    try:
        return trim_header(next(reader)), reader.line_num
    except csv.Error:
        return trim_header(next(_csv_reader(lines[:1], delimiter=separator))), 1


def _rows(
    lines: Iterator[str], separator: str, line: int, width: int
) -> Iterator[tuple[int, list[str] | None, list[str]]]:
    """Each row's first line number, its cells (None if its quotes are wrong) and its lines.

    A quote that is never closed spoils only its own row. The lines after it are read again.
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
            for cells in _csv_reader(feed(), delimiter=separator, strict=True):
                if separator == "\t" and _are_full_rows(taken, width):
                    raise csv.Error
                yield line, cells, taken
                line += len(taken)
                taken.clear()
            return
        except csv.Error:
            # Most programs that write tab-separated text treat quotes as ordinary characters.
            yield line, taken[0].rstrip("\n").split("\t") if separator == "\t" else None, taken[:1]
            again.extendleft(reversed(taken[1:]))
            if (reread := reread + len(taken)) > MAX_REREADS * (line + len(again) + 1_000):
                raise UnreadableError(f"in many rows, such as line {line}, {BAD_QUOTE}") from None
            line += 1
            taken.clear()


def _are_full_rows(lines: list[str], width: int) -> bool:
    """Whether each of these lines is a full row, so that only two stray quotes joined them."""
    return len(lines) > 1 and width > 1 and all(text.count("\t") == width - 1 for text in lines)


def _missing(cells: list[str], lines: list[str], separator: str) -> list[int]:
    """The indexes of the cells that hold a word from `MISSING` with no quotes around it."""
    # The csv module does not say which cells were quoted. So alter the quoted ones and parse again.
    text = marked = "".join(lines)
    for word in MISSING:
        marked = marked.replace(f'"{word}"', f'"{word} "')
    if marked != text:
        again = next(_csv_reader([marked.rstrip("\n")], delimiter=separator))
        cells = again if len(again) == len(cells) else cells
    return [index for index, cell in enumerate(cells) if cell in MISSING]
