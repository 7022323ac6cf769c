"""Finding a table's header among its first rows."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

from newsdata.readers import limits
from newsdata.readers.columns import article_columns, fold, is_usual, recognise
from newsdata.readers.results import ReadOptions, UnreadableError

WITHIN_ROWS = 50

log = logging.getLogger(__name__)


def best_header(readings: Sequence[tuple[int, list[str]]], options: ReadOptions) -> int:
    """Which of these rows, each with its number, is the first that names the most fields."""
    if not readings:
        raise UnreadableError("is empty.")
    narrow = [place for place, (_, cells) in enumerate(readings) if len(cells) <= limits.COLUMNS]

    def merit(place: int) -> tuple[int, int, int]:
        number, cells = readings[place]
        return len(recognise(cells, options.columns)), -number, len(cells)

    best = max(narrow, key=merit, default=None)
    if best is None or not (matched := recognise(readings[best][1], options.columns)):
        first = max((cells for number, cells in readings if number == readings[0][0]), key=len)
        if len(first) > limits.COLUMNS:
            raise too_wide()
        # Notes above a header are one cell wide, and the user needs to see the header.
        wider = (readings[place] for place in narrow if len(readings[place][1]) > 1)
        number = next(wider, readings[0])[0]
        same_row = (place for place, (n, _) in enumerate(readings) if n == number)
        best = max(same_row, key=lambda place: len(readings[place][1]))
        header = readings[best][1]
        # With an id, a date or the like, a column of long text may yet make it a table of articles.
        if len(header) < 2 or not (matched := article_columns(header, options.columns)):
            raise no_fields(header)
    used = {
        c for name, found in matched.items() for c in found if is_usual(c, name, options.columns)
    }
    counts = Counter(fold(name) for name in readings[best][1] if name in used)
    if twice := [name for name in readings[best][1] if counts[fold(name)] > 1]:
        raise UnreadableError(f"has two columns named '{twice[0]}'. Rename one.")
    return best


def note_skipped(file: str, unit: str, number: int) -> None:
    log.info("%s: the header is on %s %d; the %ss above are skipped.", file, unit, number, unit)


def trimmed(cells: Iterable[str | None]) -> list[str]:
    names = [(cell or "").strip(" \t\xa0\ufeff") for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


class NoFieldsError(UnreadableError):
    """A table holds something else than articles or clicks."""


def no_fields(columns: list[str]) -> NoFieldsError:
    found = ", ".join(repr(column[:40]) for column in columns[:20]) or "none"
    return NoFieldsError(
        "has neither articles (a title or a body column) nor clicks (user_id, article_id, time). "
        f"Its columns are: {found}. Add a header, or name a column with --column title=NAME."
    )


def too_wide() -> UnreadableError:
    return UnreadableError(f"has more than the limit of {limits.COLUMNS:,} columns.")
