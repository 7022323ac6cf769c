"""The Cypher that newskg runs for itself. The queries that users run are in `queries`."""

import re
from functools import cache
from importlib.resources import files

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@cache
def statement(name: str, columns: tuple[str, ...] = (), **slots: tuple[str, ...]) -> str:
    """A statement, with each `:<slot>` replaced by labels or a relationship type.

    The embedded engine takes neither as a parameter, so they are checked and written in.
    `<columns>` becomes those properties, each from the list of its name, at `row`.
    """
    text = files(__name__).joinpath(f"{name}.cypher").read_text(encoding="utf-8")
    for slot, names in slots.items():
        text = text.replace(f":<{slot}>", "".join(f":`{checked(name)}`" for name in names))
    return text.replace(
        "<columns>", ", ".join(f"`{c}`: $`{c}`[row]" for c in map(checked, columns))
    )


def checked(name: str) -> str:
    """A label, relationship type or property name that is safe inside a statement."""
    if not _NAME.fullmatch(name):
        raise ValueError(f"{name!r} cannot be a label or a relationship type")
    return name
