"""Results as JSON that fits an assistant's context. Whatever is cut is marked as cut."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from newsdata.errors import NewskgError
from newskg.readable import exact_text

# About 6,000 tokens.
ANSWER_CHARACTERS = 24_000
TEXT_CHARACTERS = 1_500
LIST_ITEMS = 50

TOO_LARGE = "One row is too large to send. Return only the properties that you need."


def page(rows: Sequence[Mapping[str, Any]], more: bool = False, skip: int | None = None) -> str:
    """As many of the rows as fit. `more` says that others follow; `skip` is where these start."""
    answer = _fitted(rows, more, ANSWER_CHARACTERS)
    if answer["more"] and skip is not None and len(answer["rows"]) < len(rows):
        answer["note"] = f"Only these fit. Go on with skip={skip + len(answer['rows'])}."
    return as_json(answer)


def sections(head: Mapping[str, Any], **lists: Sequence[Mapping[str, Any]]) -> str:
    """One thing with several lists. They share the room, and each passes on what it leaves."""
    answer = _shortened(head)
    for done, (name, rows) in enumerate(sorted(lists.items(), key=lambda item: len(item[1]))):
        room = (ANSWER_CHARACTERS - len(as_json(answer))) // (len(lists) - done)
        answer[name] = _fitted(rows, getattr(rows, "truncated", False), room)
    return as_json(answer)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=exact_text)


def without_empty(row: Mapping[str, Any], *dropped: str) -> dict[str, Any]:
    """The row without these columns, and without nulls and empty lists."""
    return {name: v for name, v in row.items() if name not in dropped and v is not None and v != []}


def _fitted(rows: Sequence[Mapping[str, Any]], more: bool, room: int) -> dict[str, Any]:
    kept: list[Any] = []
    for row in map(_shortened, rows):
        size = len(as_json(row)) + 1
        if size > ANSWER_CHARACTERS and not kept:
            raise NewskgError(TOO_LARGE)
        room -= size
        if room < 0 and kept:
            break
        kept.append(row)
    return {"rows": kept, "more": more or len(kept) < len(rows)}


def _shortened(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _shortened(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        cut = [f"[{len(value) - LIST_ITEMS} more items cut]"] if len(value) > LIST_ITEMS else []
        return [*map(_shortened, value[:LIST_ITEMS]), *cut]
    if isinstance(value, str) and len(value) > TEXT_CHARACTERS:
        return f"{value[:TEXT_CHARACTERS]} [{len(value) - TEXT_CHARACTERS} more characters cut]"
    # JSON has no NaN or infinity.
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
