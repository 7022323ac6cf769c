"""A mention as entity resolution reads it, and its weighted vote for its entity's type.

The votes are added up for each cluster, and at the end for each entity.
"""

import re
from typing import NamedTuple

from kg_build.mentions import english
from kg_build.mentions.gazetteers import CITIES, is_given_name, place_of_demonym
from kg_build.mentions.labels import TEAM
from kg_build.mentions.spellings import is_common
from kg_build.resolution.memory import name_cache
from kg_build.resolution.names import core_words, has_legal_form, is_acronym, plain_words

# The weights of votes. NER_LABEL is for the NER model's label alone, BY_SHAPE for the words of the
# name itself, and GIVEN for a type from the user or the publisher. A vote of STRONG or more is
# called strong evidence.
UNSURE, NER_LABEL, BY_SHAPE, STRONG, CERTAIN, GIVEN = 1, 10, 20, 30, 100, 10_000
_MODEL_NUMBER = re.compile(r"[a-z]{1,3}\d{3,}[a-z]*")
_HEADS = english.ORGANIZATION_HEADS | english.PLACE_HEADS | english.EVENT_HEADS


class Mention(NamedTuple):
    """A row of the mentions table, whose number is `row`. See `kg_build.mentions.rows`."""

    row: int
    article_id: str
    field: str
    start: int
    end: int
    name: str
    type: str
    qid: str | None
    label: str | None
    language: str
    title: str | None
    cue: str | None
    definite: bool
    possessive: bool
    own_s: bool
    sense: str | None
    bracketed: bool
    plural: bool
    given: bool


def vote(mention: Mention) -> tuple[str, int]:
    """The type that a mention votes for, and the weight of the vote."""
    name, kind = mention.name, mention.type
    if mention.given:
        return kind, GIVEN
    # A two-letter legal form may be a surname: Ada Sa.
    if has_legal_form(name) and (kind != "Person" or len(plain_words(name)[-1]) > 2):
        return "Organization", CERTAIN
    if mention.cue in ("Person", "Concept", TEAM):
        return "Organization" if mention.cue == TEAM else mention.cue, STRONG
    if mention.cue == kind == "Organization" and type_by_shape(name) == "Person":
        return kind, STRONG
    if mention.language == "en" and (shape := type_by_shape(name) or _corrected_type(mention)):
        return shape, BY_SHAPE
    if mention.cue:
        return mention.cue, STRONG
    if kind == "Person" and (mention.definite or is_acronym(name)):
        return "Organization", UNSURE
    return kind, UNSURE if kind == "Concept" else NER_LABEL


def _corrected_type(mention: Mention) -> str | None:
    """A better type for a nationality, a city or a team, which the NER model often mistypes."""
    name, kind = mention.name, mention.type
    if kind == "Organization":
        return None
    if name.endswith("s") and place_of_demonym(name):
        return "Group"
    if name.lower() in CITIES:
        return None if mention.cue else "Place"
    plural = mention.plural and name.endswith("s") and name.istitle()
    surely_a_place = kind == "Place" and (mention.definite or mention.cue == "Place")
    keeps_type = surely_a_place or kind in ("Group", "Event", "Work")
    return "Organization" if plural and not keeps_type else None


@name_cache
def type_by_shape(name: str) -> str | None:
    """The type that the words of an English name suggest, as `Ministry` or a first name does."""
    words = core_words(name)
    if len(words) < 2:
        if _MODEL_NUMBER.fullmatch(words[0]):
            return "Product"
        return "Event" if words[0] in english.EVENTS else None
    head = words[words.index("of") - 1] if "of" in words[1:] else words[-1]
    personal = is_given_name(words[0]) or (len(words[0]) == 1 and not is_common(words[-1]))
    if personal and (len(words) == 2 or (len(words) == 3 and len(words[1]) == 1)):
        return None if head in _HEADS else "Person"
    if head.removesuffix("s") in english.PARTIES:
        return "Group"
    if head in english.ORGANIZATION_HEADS:
        return "Organization"
    if head in english.EVENT_HEADS:
        return "Event"
    return "Place" if head in english.PLACE_HEADS and head != "city" else None
