"""MERGED: write one docstring.

From the name that an analyst types to one entity.

How a typed name finds an entity: both are folded in the same way.
"""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING

from newsdata.errors import NewskgError, NotFound
from newsdata.text import fold, fold_case

if TYPE_CHECKING:
    from cypher.store import GraphStore


log = logging.getLogger(__name__)

SHOWN = 5


def best_match(name: str, store: "GraphStore") -> str:
    """The id of the most mentioned entity of that name."""
    matches = store.named("lookup", {"name": name})
    if not matches:
        containing = store.named("search", {"name": name, "limit": 2})
        # "Norvik" for Norvik Inc., if nothing else has that word in its name.
        if len(containing) == 1 and f" {fold(name)} " in f" {fold(containing[0]['name'])} ":
            log.info("Taking '%s' as %s.", name, format_choices(containing))
            return containing[0]["id"]
        raise NotFound(f"No entity is called '{name}'.")
    # `Zoe` finds Zoë, but not ahead of someone who is called Zoe.
    best, *others = sorted(matches, key=lambda row: not _has_spelling(row, name))
    if others:
        log.info(
            "Taking '%s' as %s. To mean another, give its id: %s.",
            name,
            format_choices([best]),
            format_choices(others),
        )
    return best["id"]


def only_match(name: str, store: "GraphStore") -> str:
    """The id of the one entity of exactly that name. For a correction, which must not guess."""
    found = store.named("lookup", {"name": name})
    matches = [row for row in found if _has_spelling(row, name)] or found
    if not matches:
        raise NotFound(f"No entity is called '{name}'.")
    if len(matches) > 1:
        raise NewskgError(f"'{name}' may mean {format_choices(matches)}. Give the id of one.")
    return matches[0]["id"]


def _has_spelling(entity: dict, name: str) -> bool:
    return fold_case(name) in map(fold_case, [entity["name"], *entity["aliases"]])


def format_choices(entities: list[dict]) -> str:
    """For a message that offers a choice."""
    shown = [f"{row['name']} ({row['type']}, {row['id']})" for row in entities[:SHOWN]]
    return ", ".join(shown + ["..."] * (len(entities) > SHOWN))


def search_text(names: Iterable[str], identifiers: Iterable[str | None]) -> str:
    """An entity's `_names`: its names, a tab, then its ids, each between line breaks.

    So CONTAINS finds either a whole one or a part.
    """

    def lines(texts: Iterable[str | None]) -> str:
        return "\n".join(["", *dict.fromkeys(fold(text) for text in texts if text), ""])

    return f"{lines(names)}\t{lines(identifiers)}"
