"""An evaluation's tables in the terminal, each narrow enough for it."""

from collections.abc import Iterator, Sequence
from textwrap import fill
from typing import TYPE_CHECKING

from newskg.cli.output import say, width

if TYPE_CHECKING:
    from recommend.evaluation import Evaluation
    from recommend.evaluation.results import ResultTable

GAP = "  "
WIDEST = 100
LEGEND = "In percent. ± is the 95% interval over readers, and * a difference beyond it."


def print_results(results: Sequence["Evaluation"], brief: bool = False) -> None:
    """`brief` prints the ranking metrics alone."""
    from recommend.evaluation.results import PROTOCOL_NOTES, by_protocol, caption, tables_of

    room, blocks = min(width(), WIDEST), []
    for protocol, own in by_protocol(results).items():
        about = [f"Protocol {protocol}: {PROTOCOL_NOTES[protocol]}.", *caption(own)]
        blocks.append("\n".join(fill(line, room) for line in about))
        for table in tables_of(own, every_cutoff=False)[: 1 if brief else None]:
            blocks += _blocks(table, room)
    say("\n\n".join(blocks if brief else [*blocks, fill(LEGEND, room)]))


def _blocks(table: "ResultTable", room: int) -> Iterator[str]:
    """The table, cut between columns where it is too wide."""
    from recommend.evaluation.results import label

    names = ["", *map(label, table.results)]
    names = [name.ljust(max(map(len, names))) for name in names]
    blocks = [names]
    for heading in table.columns:
        column = _column(table, heading)
        if blocks[-1] is not names and len(blocks[-1][0] + GAP + column[0]) > room:
            blocks.append(names)
        blocks[-1] = [line + GAP + cell for line, cell in zip(blocks[-1], column, strict=True)]
    for place, (head, *rows) in enumerate(blocks):
        title = table.title + (", continued" if place else "")
        yield "\n".join(line.rstrip() for line in [title, head, "─" * len(head), *rows])


def _column(table: "ResultTable", heading: str) -> list[str]:
    cells = [table.cell(result, heading) for result in table.results]
    left, right = (max(map(len, parts)) for parts in zip(*cells, strict=True))
    texts = [heading] + [
        value.rjust(left) + ("" if table.minor or not right else " " + margin.ljust(right))
        for value, margin in cells
    ]
    return [text.rjust(max(map(len, texts))) for text in texts]
