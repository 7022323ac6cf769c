"""JSON as people bring it: an object on each line, an array, or an array inside an API's answer."""

import json
import re
from collections.abc import Iterator
from typing import Any

from newsdata.readers import limits
from newsdata.readers.results import Problem, ReadOptions, UnreadableError
from newsdata.readers.source import Source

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


def is_text(text: str) -> bool:
    """JSON can spell half of a surrogate pair, which cannot be stored."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        if not (outer := [item for item in level if isinstance(item, list | dict)]):
            return False
        level = [x for item in outer for x in (item.values() if isinstance(item, dict) else item)]
    return True
