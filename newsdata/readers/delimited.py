"""CSV and its kin, as people save them: any usual separator, and notes above the header."""

import csv
import logging
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import chain, islice

from newsdata.readers.columns import fold, recognise
from newsdata.readers.results import Problem, ReadOptions, UnreadableError
from newsdata.readers.source import MAX_LINE_CHARACTERS, Source

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50

log = logging.getLogger(__name__)

Record = tuple[int, Mapping[str, str | None]]


def read_delimited(source: Source, options: ReadOptions) -> Iterator[Record | Problem]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    lines = source.lines(options.encoding)
    opening = list(islice(lines, HEADER_WITHIN_LINES))
    above, separator, header = _find_header(opening, options)
    if any(line.strip(SEPARATORS + ' \n"') for line in opening[:above]):
        log.info(
            "%s: the header is on line %d; the lines above are skipped.", source.name, above + 1
        )
    for line, cells in _rows(chain(opening[above + 1 :], lines), separator, above + 2):
        if isinstance(cells, str):
            yield Problem(source.name, line, cells)
        elif not "".join(cells).strip() or _trimmed(cells) == header:
            continue
        elif len(cells) < len(header) or "".join(cells[len(header) :]).strip():
            cause = f"has {len(cells)} cells, and the header has {len(header)}."
            fix = f" Put quotes around text that holds {separator!r}."
            yield Problem(source.name, line, cause + fix * (len(cells) > len(header)))
        else:
            yield line, dict(zip(header, cells, strict=False))


def _find_header(lines: list[str], options: ReadOptions) -> tuple[int, str, list[str]]:
    """The first line, and its separator, that names the most fields."""
    filled = [(number, line) for number, line in enumerate(lines) if line.strip()]
    if not filled:
        raise UnreadableError("is empty.")
    readings = [
        (
            number,
            separator,
            _trimmed(next(csv.reader([line], delimiter=separator, skipinitialspace=True))),
        )
        for number, line in filled
        for separator in SEPARATORS
    ]

    def merit(reading: tuple[int, str, list[str]]) -> tuple[int, int, int]:
        number, _, cells = reading
        fields = len(recognise(cells, options.columns))
        return fields, -number, len(cells)

    number, separator, header = max(readings, key=merit)
    if not recognise(header, options.columns):
        raise no_fields(max(readings[: len(SEPARATORS)], key=lambda reading: len(reading[2]))[2])
    used = [
        name
        for name in header
        if any(name in c for c in recognise(header, options.columns).values())
    ]
    if len({fold(name) for name in used}) < len(used):
        twice = next(name for name in used if list(map(fold, used)).count(fold(name)) > 1)
        raise UnreadableError(f"has two columns named '{twice}'. Rename one.")
    return number, separator, header


def no_fields(columns: list[str]) -> UnreadableError:
    found = ", ".join(repr(column[:40]) for column in columns[:20]) or "none"
    return UnreadableError(
        "has neither articles (a title or a body column) nor clicks (user_id, article_id, time). "
        f"Its columns are: {found}. Add a header, or name a column with --column title=NAME."
    )


def _trimmed(cells: list[str]) -> list[str]:
    names = [cell.strip(" \t\xa0\ufeff") for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _rows(lines: Iterator[str], separator: str, line: int) -> Iterator[tuple[int, list[str] | str]]:
    """Each row's first line, with its cells or what is wrong with it.

    A quote that is never closed spoils its own row only: the lines it swallowed are read again.
    """
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while text := again.popleft() if again else next(lines, ""):
            taken.append(text)
            yield text

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, skipinitialspace=True, strict=True
            ):
                yield line, cells
                line += len(taken)
                taken.clear()
            return
        except csv.Error:
            if separator == "\t":
                # Most writers of tab-separated text give quotes no meaning.
                yield line, taken[0].rstrip("\n").split("\t")
            else:
                yield (
                    line,
                    'a quote is not closed, or stands inside a cell without being doubled ("").',
                )
            again.extendleft(reversed(taken[1:]))
            line += 1
            taken.clear()
