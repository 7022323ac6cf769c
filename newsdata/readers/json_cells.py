"""A JSON object as a row of cells. APIs nest their fields, so an object may stand for a text."""

import re
from html import escape
from typing import Any

from newsdata.readers.columns import WRAPPERS
from newsdata.readers.results import NESTED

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
