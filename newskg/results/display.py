"""How a result is shown in a notebook, as HTML or as plain text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from cypher.values import Node, Relationship
from newskg.readable import readable

ROWS_SHOWN = 50
COLUMNS_SHOWN = 30
MAX_CELL_LENGTH = 300


def name_of(node: Mapping[str, Any]) -> str:
    """The display name of a node of any label. An event's always has its status."""
    if node.get("kind") and node.get("status"):
        return f"{node['kind']}, {node['status']}"
    return str(next(filter(None, map(node.get, ("name", "title", "text", "relation", "id"))), ""))


@dataclass(frozen=True)
class Preview:
    """The first rows of a result. `height` and `width` are those of the whole result."""

    rows: Sequence[Mapping[str, Any]]
    columns: Sequence[str]
    height: int
    width: int
    truncated: bool

    def html(self) -> str:
        names = self.columns[:COLUMNS_SHOWN]
        head = "".join(f'<th style="text-align:left">{escape(name)}</th>' for name in names)
        body = "".join(
            f"<tr>{''.join(_html_cell(row.get(name)) for name in names)}</tr>" for row in self.rows
        )
        # Without these classes, MathJax typesets text between two dollar signs as a formula.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><thead><tr>{head}</tr></thead>'
            f"<tbody>{body}</tbody></table><small>{self._size()}</small>"
        )

    def plain(self) -> str:
        names = self.columns[:COLUMNS_SHOWN]
        lines = [names, *([_cell(row.get(name)) for name in names] for row in self.rows)]
        texts = (" | ".join(line) for line in lines)
        # Escape sequences in an article must not reach a terminal.
        printable = ("".join(c if c.isprintable() else " " for c in text) for text in texts)
        return "\n".join([*printable, self._size()])

    def _size(self) -> str:
        size = f"{self.height:,} row{'s' * (self.height != 1)}"
        if len(self.rows) < self.height:
            size = f"{len(self.rows)} of {size}"
        if (shown := len(self.columns[:COLUMNS_SHOWN])) < self.width:
            size += f", {shown} of {self.width:,} columns"
        return size + "; the query has more rows" * self.truncated


def _html_cell(value: Any) -> str:
    side = "right" if type(value) in (int, float) else "left"
    return f'<td style="text-align:{side}">{escape(_cell(value))}</td>'


def _cell(value: Any) -> str:
    text = readable(_as_pattern(value))
    return text[:MAX_CELL_LENGTH] + "…" * (len(text) > MAX_CELL_LENGTH)


def _as_pattern(value: Any) -> Any:
    """The value, with its nodes, relationships and paths written as Cypher patterns."""
    match value:
        case Node():
            return f"({name_of(value)})"
        case Relationship():
            return f"[{value.get('predicate') or value.kind}]"
        case [Node(), Relationship(), *_] if _is_path(value):
            text = _as_pattern(value[0])
            for step, node in zip(value[1::2], value[2::2], strict=True):
                arrow = "-{}->" if step.ends[1] == node.element else "<-{}-"
                text += arrow.format(_as_pattern(step)) + _as_pattern(node)
            return text
        case list():
            return [_as_pattern(item) for item in value]
        case dict():
            return {key: _as_pattern(item) for key, item in value.items()}
    return value


def _is_path(steps: list[Any]) -> bool:
    return [type(step) for step in steps] == [Node, Relationship] * (len(steps) // 2) + [Node]
