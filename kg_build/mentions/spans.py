"""A name's span during span repair, and the tests on tokens that all repair steps share."""

import re
from typing import NamedTuple

from spacy.tokens import Doc, Token

from kg_build.mentions import english
from kg_build.mentions.gazetteers import is_given_name, place_named, place_of_demonym
from kg_build.mentions.labels import UNTYPED
from kg_build.mentions.spellings import is_common

_BEFORE_A_CLAUSE = frozenset({": ", "| ", "- ", "-- ", "– ", "— ", "—"})
_MODEL_NUMBER = re.compile(r"(?!FY|USD|EUR|GBP|RM|R\d)[A-Z]{1,3}\d{3,}[A-Z]*")
_NEVER_PART = english.TITLES | english.CALENDAR | english.DEGREES | english.LEGAL_FORMS


class NameSpan(NamedTuple):
    """Tokens `start` to `end` of a Doc, with an OntoNotes label."""

    start: int
    end: int
    label: str


def word(token: Token) -> str:
    """A token in the form that the lists in `english` use: lower case, without full stops."""
    return english.bare(token.text)


def has_capital(token: Token) -> bool:
    return token.text != token.lower_


def opens_sentence(token: Token) -> bool:
    """Whether a capital here may be due to the position alone."""
    if token.is_sent_start or token.i == 0:
        return True
    before = token.nbor(-1)
    return before.is_space or before.is_quote or before.text_with_ws in _BEFORE_A_CLAUSE


def is_full_stop(token: Token) -> bool:
    """Whether a token is a stop after a whole word, as in `Siemens. Tidal` but not `Sgt. Quill`."""
    if token.text_with_ws != ". " or not token.i:
        return False
    before = token.nbor(-1)
    if before.whitespace_ or not before.is_alpha or word(before) in english.ABBREVIATIONS:
        return False
    if before.is_upper:
        return len(before) > 1 and word(before) not in english.TITLES
    return len(before) > 2 and not set("aeiouy").isdisjoint(before.lower_)


def is_model_number(text: str) -> bool:
    """`QT4415`, but not the financial year `FY2019` or the sum `USD500`."""
    return bool(_MODEL_NUMBER.fullmatch(text))


def is_legal_form(token: Token) -> bool:
    return word(token) in english.LEGAL_FORMS and (
        has_capital(token) or token.text in ("plc", "inc", "corp", "ltd")
    )


def is_name_part(token: Token) -> bool:
    """Whether a token could belong to the name beside it."""
    if not has_capital(token) or word(token) in _NEVER_PART or token.like_url:
        return False
    if token.is_stop and not (token.is_upper and len(token) > 1):
        return False
    if not opens_sentence(token):
        return True
    return token.pos_ == "PROPN" and (
        token.lower_ in english.NAME_OPENERS or not is_common(token.text)
    )


def guess_label(doc: Doc, start: int, end: int) -> str:
    """Guess an OntoNotes label for an English name from its words."""
    text, first, last = doc[start:end].text, word(doc[start]), word(doc[end - 1])
    if place_named(text):
        return "GPE"
    if place_of_demonym(text) or text.lower().removesuffix("s") in english.PARTIES:
        return "NORP"
    if is_model_number(text):
        return "PRODUCT"
    if last in english.LEGAL_FORMS or last in english.ORGANIZATION_HEADS:
        return "ORG"
    if last in english.PLACE_HEADS:
        return "LOC"
    if last in english.EVENT_HEADS or last in english.EVENTS:
        return "EVENT"
    titled = start > 0 and word(doc[start - 1]) in english.ROLES
    if end - start <= 3 and (titled or is_given_name(first) or first in english.ROYAL_TITLES):
        return "PERSON"
    return UNTYPED
