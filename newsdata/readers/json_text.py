"""JSON as people bring it: an object on each line, an array, or an array inside an API's answer."""

import json
import re
from collections.abc import Iterator
from typing import Any

from newsdata.readers import limits
from newsdata.readers.columns import recognise
from newsdata.readers.results import NESTED, Problem, ReadOptions, Record, UnreadableError
from newsdata.readers.source import Source

TOO_DEEP = f"is nested past the limit of {limits.JSON_DEPTH} levels."
SPACE = re.compile(r"[\s\ufeff]*")
ENVELOPES = ("articles", "items", "stories", "posts", "entries", "clicks", "events", "data", "rows")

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


def items_in(value: Any, options: ReadOptions) -> list[Any]:
    """The articles or clicks of a document: itself, or the one list of them that it wraps."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    own = recognise(value, options.columns)
    levels = [value, *(inner for inner in value.values() if isinstance(inner, dict))]
    lists = [
        (key, items)
        for level in levels
        for key, items in level.items()
        if isinstance(items, list) and items and isinstance(items[0], dict)
        # An export may have a title of its own, and an article a list of related ones.
        if not own or (key.lower() in ENVELOPES and "body" not in own)
    ]
    lists = [pair for pair in lists if recognise(pair[1][0], options.columns)] or lists[:1]
    if len(lists) > 1:
        raise UnreadableError(
            f"has rows in both '{lists[0][0]}' and '{lists[1][0]}'. Save each list as a file."
        )
    return lists[0][1] if lists else [value]


def records(file: str, items: Iterator[tuple[int, Any] | Problem]) -> Iterator[Record | Problem]:
    for item in items:
        if isinstance(item, Problem):
            yield item
        elif not isinstance(item[1], dict):
            yield Problem(file, item[0], "is not a JSON object.")
        elif is_text("".join([*(cells := _cells(item[1])), *filter(None, cells.values())])):
            yield item[0], cells
        else:
            yield Problem(file, item[0], "has half of a \\u surrogate pair, which is no text.")


def is_text(text: str) -> bool:
    """JSON can spell half of a surrogate pair, which cannot be stored."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _cells(record: dict[str, Any]) -> dict[str, str | None]:
    """An inner object's keys become columns such as `source.name`."""
    cells = {key: _cell(value) for key, value in record.items()}
    for key, value in record.items():
        # A long key, repeated for each inner one, would outgrow the file.
        if isinstance(value, dict) and len(key) < 100:
            for name, inner in value.items():
                cells.setdefault(f"{key}.{name}", _cell(inner))
    return cells


def _cell(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or isinstance(value, str):
        return value
    return NESTED if value else None


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        if not (outer := [item for item in level if isinstance(item, list | dict)]):
            return False
        level = [x for item in outer for x in (item.values() if isinstance(item, dict) else item)]
    return True
