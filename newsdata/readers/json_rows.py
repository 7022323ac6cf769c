"""Finding the rows in JSON: an API's answer or an export wraps them, often several levels deep."""

import logging
from collections.abc import Iterator
from itertools import count
from typing import Any

from newsdata.readers.columns import Matches, click_columns, recognise
from newsdata.readers.json_cells import cells_of
from newsdata.readers.json_text import is_text
from newsdata.readers.results import NESTED, Problem, ReadOptions, Record, UnreadableError

# The usual names of the list that holds the rows.
ENVELOPES = (
    *("articles", "items", "stories", "posts", "entries", "clicks", "events", "data", "rows"),
    *("results", "docs", "hits", "edges", "nodes", "actiondetails"),
)
DEEPEST = 5
ROWS_TRIED = 5
QUARTER_HOUR = 900

Item = tuple[int, Any] | Problem
Object = dict[str, Any]

log = logging.getLogger(__name__)


def records(file: str, items: Iterator[Item]) -> Iterator[Record | Problem]:
    for item in items:
        if isinstance(item, Problem):
            yield item
        elif not isinstance(item[1], dict):
            yield Problem(file, item[0], "is not a JSON object.")
        elif is_text("".join([*(cells := cells_of(item[1])), *filter(None, cells.values())])):
            yield item[0], cells
        else:
            yield Problem(file, item[0], "has half of a \\u surrogate pair, which is no text.")


def are_wrappers(opening: list[Item], options: ReadOptions) -> bool:
    """Whether a file's items each hold rows, as pages of an API's answers or visits do."""
    values = [item[1] for item in opening if not isinstance(item, Problem)]
    return any(
        _are_rows(rows, options)
        for value in values
        if isinstance(value, dict) and not _fields(value, options)
        for _, rows in _lists(value, options)
    )


def unwrapped(file: str, items: Iterator[Item], options: ReadOptions) -> Iterator[Item]:
    numbers = count(1)
    for item in items:
        if isinstance(item, Problem):
            yield Problem(file, None, f"line {item.line} {item.cause}")
        else:
            yield from ((next(numbers), row) for row in rows_in(file, item[1], options))


def rows_in(file: str, value: Any, options: ReadOptions) -> list[Any]:
    """The articles or clicks of a document: itself, or the one list of them that it wraps."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    own = _fields(value, options)
    # An export may have a title of its own, and an article a list of related ones.
    lists = [
        (key, rows)
        for key, rows in _lists(value, options)
        if not own or (key.lower() in ENVELOPES and "body" not in own and rows)
    ]
    found = [(key, rows) for key, rows in lists if _are_rows(rows, options)]
    usual = [(key, rows) for key, rows in found or lists if key.lower() in ENVELOPES]
    if not found:
        return (usual or [pair for pair in lists if pair[1]] or [("", [value])])[0][1]
    names = list(dict.fromkeys(key for key, _ in usual or found))
    if len(names) > 1:
        raise UnreadableError(
            f"has rows in both '{names[0]}' and '{names[1]}'. Save each list as a file."
        )
    if others := [key for key, _ in found if key != names[0]]:
        log.warning("%s: read '%s', and not: %s.", file, names[0], ", ".join(dict.fromkeys(others)))
    return [row for key, rows in found if key == names[0] for row in rows]


def _fields(value: Object, options: ReadOptions) -> Matches:
    """The fields that an object has itself, and not in a list of rows."""
    names = [
        name
        for name, cell in cells_of(value).items()
        if cell != NESTED and not (isinstance(rows := value.get(name), list) and _has_titles(rows))
    ]
    return recognise(names, options.columns)


def _has_titles(rows: list[Any]) -> bool:
    return bool(rows) and isinstance(rows[0], dict) and "title" in rows[0]


def _are_rows(rows: list[Any], options: ReadOptions) -> bool:
    return any(isinstance(row, dict) and _fields(row, options) for row in rows[:ROWS_TRIED])


def _lists(value: Object, options: ReadOptions, depth: int = 1) -> Iterator[tuple[str, list[Any]]]:
    """Each list of objects inside a value, with its key."""
    for key, inner in value.items():
        if isinstance(inner, dict) and depth < DEEPEST:
            yield from _lists(inner, options, depth + 1)
        elif isinstance(inner, list) and (not inner or isinstance(inner[0], dict)):
            yield key, (rows := _of_visit(value, inner, options))
            if depth < DEEPEST and not _are_rows(rows, options):
                for row in rows:
                    if isinstance(row, dict):
                        yield from _lists(row, options, depth + 1)


def _of_visit(visit: Object, rows: list[Any], options: ReadOptions) -> list[Any]:
    """Where an object names a reader, the rows inside it are that reader's."""
    reader = click_columns(visit, options.columns).get("user_id", []) if rows else []
    if not reader or not all(isinstance(row, dict) for row in rows):
        return rows
    shared = {key: visit[key] for key in reader}
    return [shared | row for row in _in_utc(visit, rows)]


def _in_utc(visit: Object, actions: list[Object]) -> list[Object]:
    """Matomo shifts an action's `timestamp` to the site's zone, but not the visit's own times."""
    try:
        times = [int(action["timestamp"]) for action in actions]
        ahead = min(times) - int(visit["firstActionTimestamp"])
    except (KeyError, TypeError, ValueError):
        return actions
    shift = round(ahead / QUARTER_HOUR) * QUARTER_HOUR
    return [a | {"timestamp": str(time - shift)} for a, time in zip(actions, times, strict=True)]
