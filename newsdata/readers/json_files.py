"""MERGED: write one docstring.

JSON as people bring it: an object on each line, an array, or an array inside an API's answer.

Finding the rows in JSON: an API's answer or an export wraps them, often several levels deep.

A JSON object as a row of cells. APIs nest their fields, so an object may stand for a text.
"""

import json
import logging
import re
from collections.abc import Iterator
from html import escape
from itertools import chain, count, islice
from typing import Any

from newsdata.readers import limits
from newsdata.readers.adressa import is_event, read_adressa
from newsdata.readers.records import read_records
from newsdata.readers.results import (
    NESTED,
    Part,
    Problem,
    ReadOptions,
    Record,
    UnreadableError,
    is_text,
)
from newsdata.readers.source import Source
from newsdata.readers.tabular.columns import WRAPPERS, Matches, click_columns, recognise
from newsdata.readers.web.feeds import is_json_feed, read_json_feed

TOO_DEEP = f"is nested past the limit of {limits.JSON_DEPTH} levels."
SPACE = re.compile(r"[\s\ufeff]*")

# Numbers stay as they were typed. pandas writes 7.0 for 7, and NaN for a missing value.
DECODER = json.JSONDecoder(
    parse_int=str, parse_float=lambda text: text.removesuffix(".0"), parse_constant=lambda _: None
)


def is_lines(source: Source) -> bool:
    """Whether each line is a value of its own, so that a bad line spoils no other."""
    first, _, rest = source.opening.partition("\n")
    first = first.strip()
    if re.match(r"\[\s*(\{|$)", first) or first == "{":
        return False
    return source.suffix in (".jsonl", ".ndjson") or bool(first.endswith("}") and rest.strip())


def objects_on_lines(source: Source, options: ReadOptions) -> Iterator[tuple[int, Any] | Problem]:
    for number, line in enumerate(source.lines(options.encoding), 1):
        if line := line.strip().lstrip("\ufeff"):
            try:
                value = DECODER.decode(line)
                deep = line.count("[") + line.count("{") > limits.JSON_DEPTH and _too_deep(value)
                yield Problem(source.name, number, TOO_DEEP) if deep else (number, value)
            except json.JSONDecodeError as error:
                cause = f"is not JSON: {error.msg}: column {error.colno}."
                yield Problem(source.name, number, cause)
            except RecursionError:
                yield Problem(source.name, number, TOO_DEEP)


def array_items(source: Source, options: ReadOptions) -> Iterator[Any]:
    """The items of a file's array, or of several in a row, without holding them all."""
    with source.text(options.encoding) as file:
        text, at, inside, more = "", 0, False, True
        # Where `text` begins in the file.
        line = column = 0
        try:
            while True:
                # So that the decoder sees the whole of any item within the limit.
                if more and len(text) - at < limits.LINE_CHARACTERS:
                    breaks = text.count("\n", 0, at)
                    line += breaks
                    column = at - text.rfind("\n", 0, at) - 1 if breaks else column + at
                    chunk = file.read(limits.LINE_CHARACTERS)
                    text, at, more = text[at:] + chunk, 0, bool(chunk)
                elif (start := _after_space(text, at)) > at:
                    at = start
                elif at == len(text) and not inside:
                    return
                elif text.startswith("]" if inside else "[", at):
                    at, inside = at + 1, not inside
                else:
                    value, at = DECODER.raw_decode(text, at)
                    if _too_deep([value]):
                        raise UnreadableError(TOO_DEEP)
                    yield value
                    at = _after_space(text, at)
                    if inside and not text.startswith((",", "]"), at):
                        raise json.JSONDecodeError("Expecting ',' delimiter", text, at)
                    at += inside and text[at] == ","
        except json.JSONDecodeError as error:
            raise _not_json(error, line, column) from None
        except RecursionError:
            raise UnreadableError(TOO_DEEP) from None


def _after_space(text: str, at: int) -> int:
    return SPACE.match(text, at).end()  # type: ignore[union-attr]


def _not_json(error: json.JSONDecodeError, line: int = 0, column: int = 0) -> UnreadableError:
    where = f"line {line + error.lineno}, column {error.colno + column * (error.lineno == 1)}"
    return UnreadableError(f"is not JSON, or is cut off: {error.msg}: {where}.")


def document(source: Source, options: ReadOptions) -> Any:
    """A file's value, or a list of them where several follow one another, as jq prints them."""
    source.check_size(limits.WHOLE_BYTES)
    with source.text(options.encoding) as file:
        text = file.read()
    values, end = [], 0
    try:
        while (start := _after_space(text, end)) < len(text):
            value, end = DECODER.raw_decode(text, start)
            if _too_deep(value):
                raise UnreadableError(TOO_DEEP)
            values.append(value)
    except json.JSONDecodeError as error:
        raise _not_json(error) from None
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    if not values:
        raise UnreadableError("is empty.")
    if len(values) == 1:
        return values[0]
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        if not (outer := [item for item in level if isinstance(item, list | dict)]):
            return False
        level = [x for item in outer for x in (item.values() if isinstance(item, dict) else item)]
    return True


# The usual names of the list that holds the rows.
ENVELOPES = (
    *("articles", "items", "stories", "posts", "entries", "clicks", "events", "data", "rows"),
    *("results", "docs", "hits", "edges", "nodes", "actiondetails"),
)
DEEPEST = 5
ROWS_TRIED = 5
QUARTER_HOUR = 900

NumberedValue = tuple[int, Any] | Problem
Object = dict[str, Any]

log = logging.getLogger(__name__)


def records(file: str, items: Iterator[NumberedValue]) -> Iterator[Record | Problem]:
    for item in items:
        if isinstance(item, Problem):
            yield item
        elif not isinstance(item[1], dict):
            yield Problem(file, item[0], "is not a JSON object.")
        elif is_text("".join([*(cells := cells_of(item[1])), *filter(None, cells.values())])):
            yield item[0], cells
        else:
            yield Problem(file, item[0], "has half of a \\u surrogate pair, which is no text.")


def are_wrappers(opening: list[NumberedValue], options: ReadOptions) -> bool:
    """Whether a file's items each hold rows, as pages of an API's answers or visits do."""
    values = [item[1] for item in opening if not isinstance(item, Problem)]
    return any(
        _are_rows(rows, options)
        for value in values
        if isinstance(value, dict) and not _fields(value, options)
        for _, rows in _lists(value, options)
    )


def unwrapped(
    file: str, items: Iterator[NumberedValue], options: ReadOptions
) -> Iterator[NumberedValue]:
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


# The keys under which an object keeps its text, the best first: {"rendered": "A title"}.
TEXT_KEYS = (
    *("rendered", "processed", "main", "basic", "value", "html", "text", "name", "title", "href"),
    *("string_value", "int_value", "double_value", "$oid", "$date", "data", "attributes", "fields"),
)
LOCALE = re.compile(r"[a-z]{2}-[A-Z]{2}")
# Rich text is a tree of typed blocks, as in Contentful, Strapi, Sanity and Arc.
BLOCK_TYPE_KEYS = ("nodeType", "_type", "type")
INLINE_TYPES = ("text", "span", "link", "hyperlink", "entry-hyperlink", "asset-hyperlink")
MEDIA_TYPES = ("image", "video", "gallery", "raw_html", "interstitial_link", "story", "code")
# A long key, repeated for each inner one, would outgrow the file.
LONGEST_PREFIX = 100


def cells_of(record: dict[str, Any]) -> dict[str, str | None]:
    """An inner object's keys become columns such as `source.name`."""
    cells: dict[str, str | None] = {}
    _add_cells(record, "", cells)
    return cells


def _add_cells(record: dict[str, Any], prefix: str, cells: dict[str, str | None]) -> None:
    for key, value in record.items():
        name = prefix + key
        if isinstance(value, str):
            cells[name] = value
            continue
        if _is_pairs(value):
            value = {str(pair["key"]): pair["value"] for pair in value}
        if not isinstance(value, dict) or len(name) >= LONGEST_PREFIX:
            cells[name] = _cell(value)
        elif key in WRAPPERS:
            _add_cells(value, f"{name}.", cells)
        else:
            cells[name] = _cell(value)
            for inner, part in value.items():
                cells.setdefault(f"{name}.{inner}", _cell(part))


def _is_pairs(value: object) -> bool:
    """BigQuery writes a map as a list of keys and values."""
    if not (isinstance(value, list) and value):
        return False
    return all(isinstance(pair, dict) and pair.keys() == {"key", "value"} for pair in value)


def _cell(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, list | dict):
        return str(value)
    if not value:
        return None
    if _is_block(value) or (isinstance(value, list) and all(map(_is_block, value))):
        return _html(value) or (None if "nodeType" in value else NESTED)
    if isinstance(value, list):
        # Texts are paragraphs. Of a list of objects, such as tags, the first stands for all.
        return "\n\n".join(value) if all(isinstance(v, str) for v in value) else _first(value)
    keys = [key for key in TEXT_KEYS if key in value] or list(filter(LOCALE.fullmatch, value))
    if not keys:
        return NESTED
    return next((text for key in keys if (text := _cell(value[key])) is not None), None)


def _first(values: list[Any]) -> str | None:
    """Taking the first of several paragraphs or articles would lose the others in silence."""
    is_tag = isinstance(values[0], dict) and "name" in values[0]
    return _cell(values[0]) if len(values) == 1 or is_tag else NESTED


def _is_block(value: object) -> bool:
    if not isinstance(value, dict) or "name" in value or _type_of(value) is None:
        return False
    return _type_of(value) in MEDIA_TYPES or "title" not in value


def _type_of(block: dict[str, Any]) -> object:
    return next((block[key] for key in BLOCK_TYPE_KEYS if key in block), None)


def _html(node: Any) -> str:
    """Rich text as HTML, which is then read as any other body is."""
    if isinstance(node, list):
        return "".join(map(_html, node))
    if not isinstance(node, dict) or _type_of(node) in MEDIA_TYPES:
        return ""
    if isinstance(node.get("content"), str):
        # Arc keeps each paragraph as HTML.
        return f"<p>{node['content']}</p>"
    own = "".join(escape(node[k]) for k in ("text", "value") if isinstance(node.get(k), str))
    inner = own + _html([node.get(k) for k in ("content", "children", "items", "content_elements")])
    return inner if not inner or _type_of(node) in (None, *INLINE_TYPES) else f"<p>{inner}</p>"


def read_json(source: Source, options: ReadOptions) -> Iterator[Part]:
    items: Iterator[tuple[int, Any] | Problem]
    if is_lines(source):
        unit, items = "line", objects_on_lines(source, options)
    elif source.opening.startswith("["):
        unit, items = "item", enumerate(array_items(source, options), 1)
    elif is_json_feed(value := document(source, options)):
        return read_json_feed(source, value, options)
    else:
        unit, items = "item", enumerate(rows_in(source.name, value, options), 1)
    opening = list(islice(items, 5))
    items = chain(opening, items)
    if any(is_event(item[1], options) for item in opening if not isinstance(item, Problem)):
        return read_adressa(source, items, options)
    if are_wrappers(opening, options):
        unit, items = "item", unwrapped(source.name, items, options)
    return read_records(source, records(source.name, items), options, unit)
