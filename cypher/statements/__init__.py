"""The Cypher that newskg runs for itself. The queries that users run are in `queries`."""

import re
from functools import cache
from importlib.resources import files

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@cache
def statement(name: str, columns: tuple[str, ...] = (), **slots: tuple[str, ...]) -> str:
    """The text of a statement, with each `:<slot>` replaced by labels or a relationship type.

    The embedded engine does not accept labels or types as parameters, so they are checked and put
    into the text. `<columns>` becomes a map that takes each property from a list parameter of the
    same name, at the index `row`.
    """
    text = files(__name__).joinpath(f"{name}.cypher").read_text(encoding="utf-8")
    for slot, names in slots.items():
        text = text.replace(f":<{slot}>", "".join(f":`{checked(name)}`" for name in names))
    return text.replace(
        "<columns>", ", ".join(f"`{c}`: $`{c}`[row]" for c in map(checked, columns))
    )


def checked(name: str) -> str:
    """Return a label, relationship type or property name, if it is safe inside a statement."""
    if not _NAME.fullmatch(name):
        raise ValueError(f"{name!r} cannot be a label or a relationship type")
    return name
