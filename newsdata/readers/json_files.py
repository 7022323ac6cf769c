"""JSON and JSON Lines: parsing the text, finding the rows in it, and flattening each row to cells.

The rows may be one on each line, in an array, or several levels deep in an API's response. A row's
fields may be nested too, as in {"title": {"rendered": "Dam holds"}}.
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
from newsdata.readers.results import NESTED, Part, Problem, ReadOptions, Record, UnreadableError
from newsdata.readers.source import Source, is_valid_unicode
from newsdata.readers.tabular.columns import (
    CARD_COLUMNS,
    WHOLE_LIST,
    WRAPPERS,
    Matches,
    base_name,
    click_columns,
    recognise_header,
)
from newsdata.readers.web.feeds import is_json_feed, read_json_feed

TOO_DEEP = f"is nested past the limit of {limits.JSON_DEPTH} levels."
SPACE = re.compile(r"[\s\ufeff]*")

# Numbers are kept as text. pandas writes 7.0 for 7, and NaN for a missing value.
DECODER = json.JSONDecoder(
    parse_int=str, parse_float=lambda text: text.removesuffix(".0"), parse_constant=lambda _: None
)

# The usual names of the list that holds the rows.
ENVELOPES = (
    *("articles", "items", "stories", "posts", "entries", "clicks", "events", "data", "rows"),
    *("results", "docs", "hits", "edges", "nodes", "actiondetails"),
)
MAX_WRAPPER_DEPTH = 5
ROWS_TRIED = 5
QUARTER_HOUR = 900

NumberedValue = tuple[int, Any] | Problem
Object = dict[str, Any]

# The keys that may hold an object's text, the best first, as in {"rendered": "A title"}.
TEXT_KEYS = (
    *("rendered", "processed", "main", "basic", "value", "html", "text", "name", "title", "href"),
    *("string_value", "int_value", "double_value", "$oid", "$date", "data", "attributes", "fields"),
)
LOCALE = re.compile(r"[a-z]{2}-[A-Z]{2}")
# Rich text is a tree of typed blocks, as in Contentful, Strapi, Sanity and Arc.
BLOCK_TYPE_KEYS = ("nodeType", "_type", "type")
INLINE_TYPES = ("text", "span", "link", "hyperlink", "entry-hyperlink", "asset-hyperlink")
MEDIA_TYPES = ("image", "video", "gallery", "raw_html", "interstitial_link", "story", "code")
# An object with a longer key is not flattened, since each of its columns would repeat the key.
LONGEST_PREFIX = 100

log = logging.getLogger(__name__)


def read_json(source: Source, options: ReadOptions) -> Iterator[Part]:
    items: Iterator[NumberedValue]
    if _is_json_lines(source):
        unit, items = "line", _line_values(source, options)
    elif source.opening.startswith("["):
        unit, items = "item", enumerate(_array_items(source, options), 1)
    elif is_json_feed(value := load_document(source, options)):
        return read_json_feed(source, value, options)
    else:
        unit, items = "item", enumerate(_rows_in(source.name, value, options), 1)
    opening = list(islice(items, ROWS_TRIED))
    items = chain(opening, items)
    if any(is_event(item[1], options) for item in opening if not isinstance(item, Problem)):
        return read_adressa(source, items, options)
    if _are_wrappers(opening, options):
        unit, items = "item", _unwrap(source.name, items, options)
    return read_records(source, _records(source.name, items), options, unit)


def _is_json_lines(source: Source) -> bool:
    """Whether the file is JSON Lines. A bad line then spoils no other line."""
    first, _, rest = source.opening.partition("\n")
    first = first.strip()
    if re.match(r"\[\s*(\{|$)", first) or first == "{":
        return False
    return source.suffix in (".jsonl", ".ndjson") or bool(first.endswith("}") and rest.strip())


def _line_values(source: Source, options: ReadOptions) -> Iterator[NumberedValue]:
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


def _array_items(source: Source, options: ReadOptions) -> Iterator[Any]:
    """Stream the items of the file's array, or of several arrays that follow one another."""
    with source.text(options.encoding) as file:
        text, at, inside, more = "", 0, False, True
        # The line and column in the file at which `text` begins.
        line = column = 0
        try:
            while True:
                # Keep enough text ahead for the decoder to see the largest item that is allowed.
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


def load_document(source: Source, options: ReadOptions) -> Any:
    """The file's one value, or a list if several values follow one another, as jq prints them."""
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


def _after_space(text: str, at: int) -> int:
    return SPACE.match(text, at).end()  # type: ignore[union-attr]


def _not_json(error: json.JSONDecodeError, line: int = 0, column: int = 0) -> UnreadableError:
    where = f"line {line + error.lineno}, column {error.colno + column * (error.lineno == 1)}"
    return UnreadableError(f"is not JSON, or is cut off: {error.msg}: {where}.")


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        if not (outer := [item for item in level if isinstance(item, list | dict)]):
            return False
        level = [x for item in outer for x in (item.values() if isinstance(item, dict) else item)]
    return True


def _are_wrappers(opening: list[NumberedValue], options: ReadOptions) -> bool:
    """Whether each value holds a list of rows, as a page of an API's results or a visit does."""
    values = [item[1] for item in opening if not isinstance(item, Problem)]
    return any(
        _are_rows(rows, options)
        for value in values
        if isinstance(value, dict) and not _fields(value, options)
        for _, rows in _inner_lists(value, options)
    )


def _unwrap(
    file: str, items: Iterator[NumberedValue], options: ReadOptions
) -> Iterator[NumberedValue]:
    numbers = count(1)
    for item in items:
        if isinstance(item, Problem):
            yield Problem(file, None, f"line {item.line} {item.cause}")
        else:
            yield from ((next(numbers), row) for row in _rows_in(file, item[1], options))


def _rows_in(file: str, value: Any, options: ReadOptions) -> list[Any]:
    """A document's rows: the one list of articles or clicks inside it, or else the document."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    own = _fields(value, options)
    # The document may have fields of its own and still wrap rows: an export may have a title. But
    # an article's list of related articles is not the rows.
    lists = [
        (key, rows)
        for key, rows in _inner_lists(value, options)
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
    """The fields that the object itself has. Its lists of rows do not count."""
    names = [
        name
        for name, cell in flatten(value).items()
        if cell != NESTED and not (isinstance(rows := value.get(name), list) and _has_titles(rows))
    ]
    return recognise_header(names, options.columns)


def _has_titles(rows: list[Any]) -> bool:
    return bool(rows) and isinstance(rows[0], dict) and "title" in rows[0]


def _are_rows(rows: list[Any], options: ReadOptions) -> bool:
    return any(isinstance(row, dict) and _fields(row, options) for row in rows[:ROWS_TRIED])


def _inner_lists(
    value: Object, options: ReadOptions, depth: int = 1
) -> Iterator[tuple[str, list[Any]]]:
    """Each list of objects inside a value, with its key."""
    for key, inner in value.items():
        if isinstance(inner, dict) and depth < MAX_WRAPPER_DEPTH:
            yield from _inner_lists(inner, options, depth + 1)
        elif isinstance(inner, list) and (not inner or isinstance(inner[0], dict)):
            yield key, (rows := _with_reader(value, inner, options))
            if depth < MAX_WRAPPER_DEPTH and not _are_rows(rows, options):
                for row in rows:
                    if isinstance(row, dict):
                        yield from _inner_lists(row, options, depth + 1)


def _with_reader(visit: Object, rows: list[Any], options: ReadOptions) -> list[Any]:
    """If the outer object names a reader, copy the reader into each of its rows."""
    reader = click_columns(visit, options.columns).get("user_id", []) if rows else []
    if not reader or not all(isinstance(row, dict) for row in rows):
        return rows
    shared = {key: visit[key] for key in reader}
    return [shared | row for row in _in_utc(visit, rows)]


def _in_utc(visit: Object, actions: list[Object]) -> list[Object]:
    """Shift Matomo's actions to UTC. They are in the site's zone, but the visit's time is not."""
    try:
        times = [int(action["timestamp"]) for action in actions]
        ahead = min(times) - int(visit["firstActionTimestamp"])
    except (KeyError, TypeError, ValueError):
        return actions
    shift = round(ahead / QUARTER_HOUR) * QUARTER_HOUR
    return [a | {"timestamp": str(time - shift)} for a, time in zip(actions, times, strict=True)]


def _records(file: str, items: Iterator[NumberedValue]) -> Iterator[Record | Problem]:
    for item in items:
        if isinstance(item, Problem):
            yield item
        elif not isinstance(item[1], dict):
            yield Problem(file, item[0], "is not a JSON object.")
        else:
            cells = flatten(item[1])
            if is_valid_unicode("".join([*cells, *filter(None, cells.values())])):
                yield item[0], cells
            else:
                yield Problem(file, item[0], "has half of a \\u surrogate pair, which is no text.")


def flatten(record: dict[str, Any]) -> dict[str, str | None]:
    """Flatten an object to cells. An inner object's keys become columns such as `source.name`."""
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
            _add_whole_list(name, value, cells)
        elif key in WRAPPERS:
            _add_cells(value, f"{name}.", cells)
        else:
            cells[name] = _cell(value)
            for inner, part in value.items():
                cells.setdefault(f"{name}.{inner}", _cell(part))
                _add_whole_list(f"{name}.{inner}", part, cells)


def _add_whole_list(name: str, value: object, cells: dict[str, str | None]) -> None:
    """Keep all of a list that may hold authors, tags or pictures."""
    if isinstance(value, list) and value and (base_name(name) in CARD_COLUMNS or _is_tag(value[0])):
        cells[name + WHOLE_LIST] = json.dumps(value, default=str)


def _is_pairs(value: object) -> bool:
    """Whether a value is a map as BigQuery writes it: a list of keys with their values."""
    if not (isinstance(value, list) and value):
        return False
    return all(isinstance(pair, dict) and pair.keys() == {"key", "value"} for pair in value)


def _cell(value: Any) -> str | None:
    """A value as text, or `NESTED` if it has no single text."""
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
        # A list of strings becomes paragraphs.
        return "\n\n".join(value) if all(isinstance(v, str) for v in value) else _first(value)
    keys = [key for key in TEXT_KEYS if key in value] or list(filter(LOCALE.fullmatch, value))
    if not keys:
        return NESTED
    return next((text for key in keys if (text := _cell(value[key])) is not None), None)


def _first(values: list[Any]) -> str | None:
    """The first of a list of tags. Other long lists are `NESTED`, so that no text is lost."""
    return _cell(values[0]) if len(values) == 1 or _is_tag(values[0]) else NESTED


def _is_tag(value: object) -> bool:
    return isinstance(value, dict) and "name" in value


def _is_block(value: object) -> bool:
    if not isinstance(value, dict) or "name" in value or _type_of(value) is None:
        return False
    return _type_of(value) in MEDIA_TYPES or "title" not in value


def _type_of(block: dict[str, Any]) -> object:
    return next((block[key] for key in BLOCK_TYPE_KEYS if key in block), None)


def _html(node: Any) -> str:
    """Rich text as HTML. Its tags are removed later, like those of any other body."""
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
