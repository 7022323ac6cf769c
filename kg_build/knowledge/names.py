"""A knowledge base's names, made fit to show and to compare with the news's."""

import re

from kg_build.resolution.names import name_key

_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_QUALIFIER = re.compile(r"(?<=\S) \([^()]*\)$")


def tidy(name: str) -> str:
    """A name to show. Bases that were converted twice spell `š` as the six characters \\u0161."""
    if "\\u" in name:
        name = _ESCAPES.sub(_characters, name)
    return " ".join(name.split())


def unqualified(name: str) -> str:
    """`Mercury (planet)` as the news would write it."""
    return _QUALIFIER.sub("", tidy(name))


def lookup_key(name: str) -> str:
    """What a name is found by: the key that alignment gives it."""
    return name_key(unqualified(name))


def _characters(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", errors="replace")
