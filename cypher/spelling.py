"""Spelling suggestions for the labels, relationship types and properties in a query.

In Cypher an unknown name matches nothing, so a typing error gives no rows and no error.
"""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import Any

from cypher.guard import FUNCTIONS, is_name, tokenize, unquoted
from newsdata.ontology import ENTITY_TYPES, RELATION_TYPES
from newsdata.text import words

LABEL, TYPE, PROPERTY = "label", "relationship type", "property"
LISTINGS = {
    LABEL: "CALL db.labels() YIELD label RETURN label AS name",
    TYPE: "CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType AS name",
    PROPERTY: "CALL db.propertyKeys() YIELD propertyKey RETURN propertyKey AS name",
}
# Our own properties. The embedded store's `db.propertyKeys()` returns only some of them.
PROPERTIES = words(
    """
    aliases amount article_id articles community confidence count currency date dated_at
    description detail direct duplicate_of fact first_seen former id iri kind last_seen name names
    origin pagerank predicate published_at qid relation role salience same_news sentence share since
    speaker start status story support text title type until url
    """
)
OPTIONAL_EDGES = words("REPORTS ACTOR TARGET PLACE QUOTES SPEAKER ABOUT HOLDS OF PART_OF")
# These names are correct even if the graph does not use them yet.
BUILT_IN = {
    LABEL: {*ENTITY_TYPES, *words("NewsEvent Quote Office Story")},
    TYPE: {
        *RELATION_TYPES,
        *OPTIONAL_EDGES,
    },
    PROPERTY: set(PROPERTIES),
}
MIN_SIMILARITY = 0.7
MAX_CHECKED = 50


def misspellings(query: str, run: Callable[[str], list[dict[str, Any]]]) -> list[str]:
    """A message for each unknown name. `run` runs Cypher on the graph."""
    used = list(dict.fromkeys(_names(tokenize(query))))[:MAX_CHECKED]
    if not used:
        return []
    known = {
        kind: BUILT_IN[kind] | {row["name"] for row in run(listing)}
        for kind, listing in LISTINGS.items()
    }
    messages = []
    for kind, name in used:
        # `WHERE x:NAME` tests either a node's label or a relationship's type.
        if name in (known[PROPERTY] if kind == PROPERTY else known[LABEL] | known[TYPE]):
            continue
        spellings = {each.casefold(): each for each in sorted(known[kind])}
        if nearest := get_close_matches(name.casefold(), spellings, 1, MIN_SIMILARITY):
            messages.append(f"There is no {kind} '{name}'. Did you mean '{spellings[nearest[0]]}'?")
        elif kind != PROPERTY:
            # What looks like a property may be a part of a date, or a key of a map.
            messages.append(f"There is no {kind} '{name}'. To list them, run: {LISTINGS[kind]}")
    return messages


def _names(tokens: list[str]) -> Iterator[tuple[str, str]]:
    """Each label, relationship type and property that the query uses, as (kind, name)."""
    brackets, own_keys = [""], set()
    padded = ["", "", *tokens, ""]
    # Inside an expression such as `:A|B`, this is the kind of its names.
    expected = None
    for index, token in enumerate(tokens):
        earlier, before, _, after = padded[index : index + 4]
        if token in ("(", "[", "{"):
            brackets.append(_bracket(token, before, brackets[-1]))
        elif token in (")", "]", "}") and len(brackets) > 1:
            brackets.pop()
        is_key = brackets[-1] in ("map", "properties") and after == ":" and before in ("{", ",")
        if token == ":":
            if not (brackets[-1] in ("map", "properties") and earlier in ("{", ",")):
                expected = TYPE if brackets[-1] == "relationship" else LABEL
        elif expected and is_name(token) and before in (":", "|", "&", "!"):
            if after not in (".", "("):
                yield expected, unquoted(token)
        elif token not in ("&", "!") and not (token == "|" and brackets[-1] != "list"):
            expected = None
        is_read = before == "." and is_name(token) and after not in (".", "(")
        if is_key and brackets[-1] == "map":
            own_keys.add(token)
        elif (is_key or is_read) and token not in own_keys:
            yield PROPERTY, unquoted(token)


def _bracket(opener: str, before: str, outer: str) -> str:
    """What an opening bracket holds."""
    if opener == "(":
        return "arguments" if before.lower() in FUNCTIONS else "node"
    if opener == "[":
        return "relationship" if before == "-" else "list"
    return "properties" if outer in ("node", "relationship") else "map"
