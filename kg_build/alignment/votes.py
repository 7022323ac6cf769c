"""What each mention says about its entity's type, and how much that counts."""

from functools import lru_cache

from kg_build.alignment.names import REMEMBERED, core_words, has_legal_form, is_acronym
from kg_build.mentions import english
from kg_build.mentions.people import is_given_name
from kg_build.mentions.spellings import is_common

# The recogniser's word counts 10. A vote of FIRM or more rests on something better.
UNSURE, RECOGNISED, FIRM, CERTAIN, GIVEN = 1, 10, 30, 100, 10_000
_HEADS = english.ORGANIZATION_HEADS | english.PLACE_HEADS | english.EVENT_HEADS


def vote(name: str, kind: str, cue: str | None, definite: bool, given: bool) -> tuple[str, int]:
    """A type and a weight, from a mention's columns."""
    if given:
        return kind, GIVEN
    if has_legal_form(name) and (kind != "Person" or len(core_words(name)[-1]) > 2):
        return "Organization", CERTAIN
    if cue == "Person":
        return cue, FIRM
    if shape := _by_shape(name):
        return shape, 2 * RECOGNISED
    if cue:
        return cue, FIRM
    if kind == "Person" and (definite or is_acronym(name)):
        return "Organization", UNSURE
    return kind, UNSURE if kind == "Concept" else RECOGNISED


@lru_cache(REMEMBERED)
def _by_shape(name: str) -> str | None:
    words = core_words(name)
    if len(words) < 2:
        return "Event" if words[0] in english.EVENTS else None
    head = words[words.index("of") - 1] if "of" in words[1:] else words[-1]
    personal = is_given_name(words[0]) or (len(words[0]) == 1 and not is_common(words[-1]))
    if personal and (len(words) == 2 or (len(words) == 3 and len(words[1]) == 1)):
        return None if head in _HEADS else "Person"
    if head in english.ORGANIZATION_HEADS:
        return "Organization"
    if head in english.EVENT_HEADS:
        return "Event"
    return "Place" if head in english.PLACE_HEADS and head != "city" else None
