"""Finding an entity from the name that a user types.

Each entity's names are stored folded, by `search_text`. A typed name is folded in the same way.
"""

import logging
from collections.abc import Callable, Iterable, Mapping

from cypher.values import Rows
from newsdata.errors import NewskgError, NotFound
from newsdata.text import fold, fold_case

log = logging.getLogger(__name__)

CHOICES_SHOWN = 5

# `GraphStore.named`, which runs a named query.
RunNamed = Callable[[str, Mapping[str, object]], Rows]


def best_match(name: str, run: RunNamed) -> str:
    """The id of the most mentioned entity of that name."""
    matches = _called(name, run)
    if not matches:
        containing = run("search", {"name": name, "limit": 2})
        # Accept "Norvik" for Norvik Inc., if no other entity has that word in its name.
        if len(containing) == 1 and f" {fold(name)} " in f" {fold(containing[0]['name'])} ":
            log.info("Taking '%s' as %s.", name, format_choices(containing))
            return containing[0]["id"]
        raise NotFound(f"No entity is called '{name}'.")
    # `Zoe` also finds Zoë, but an entity with the exact spelling comes first.
    best, *others = sorted(matches, key=lambda row: not _has_spelling(row, name))
    if others:
        log.info(
            "Taking '%s' as %s. To mean another, give its id: %s.",
            name,
            format_choices([best]),
            format_choices(others),
        )
    return best["id"]


def only_match(name: str, run: RunNamed) -> str:
    """The id of the only entity with exactly that name. For curation, which must not guess."""
    found = _called(name, run)
    matches = [row for row in found if _has_spelling(row, name)] or found
    if not matches:
        raise NotFound(f"No entity is called '{name}'.")
    if len(matches) > 1:
        raise NewskgError(f"'{name}' may mean {format_choices(matches)}. Give the id of one.")
    return matches[0]["id"]


def format_choices(entities: list[dict]) -> str:
    """A few entities with their descriptions and ids, for a message that offers a choice."""
    shown = [
        f"{row['name']} ({row.get('description') or row['type']}, {row['id']})"
        for row in entities[:CHOICES_SHOWN]
    ]
    return ", ".join(shown + ["..."] * (len(entities) > CHOICES_SHOWN))


def search_text(names: Iterable[str], identifiers: Iterable[str | None]) -> str:
    """An entity's `_names` property: its folded names, a tab, and then its folded ids.

    Each name and id has a line break on both sides, so CONTAINS can match a whole one or a part.
    """

    def lines(texts: Iterable[str | None]) -> str:
        return "\n".join(["", *dict.fromkeys(fold(text) for text in texts if text), ""])

    return f"{lines(names)}\t{lines(identifiers)}"


def _called(name: str, run: RunNamed) -> list[dict]:
    """The entities of this name. Words of a description may follow: "Tim Howard, goalkeeper"."""
    matches = run("lookup", {"name": name})
    own_name, _, qualifier = map(fold, name.partition(","))
    if matches or not (own_name and qualifier):
        return matches
    namesakes = run("lookup", {"name": own_name})
    return [row for row in namesakes if qualifier in fold(row["description"] or row["type"])]


def _has_spelling(entity: dict, name: str) -> bool:
    return fold_case(name) in map(fold_case, [entity["name"], *entity["aliases"]])
