"""Dropping English spans that name nothing: a stray word, a title, a date, an address."""

import re

from spacy.tokens import Doc, Span, Token

from kg_build.mentions import english
from kg_build.mentions.places import known_place
from kg_build.mentions.spans import Name, is_legal_form, opens_sentence, word
from kg_build.mentions.spellings import capitalised

MOST_TOKENS = 14
_NEVER_ALONE = english.OFFICES | english.DEGREES | english.GENERATIONS | english.OPENERS
_NOR_IN_PLURAL = english.SHORTHAND | english.WEEKDAYS
_ORDINARY = english.GENERIC | english.CALENDAR | english.TITLE_PARTS | english.LEGAL_FORMS
# Addresses, tickers with their exchange, and credit ratings.
_CODE = re.compile(r".*(@|://|www\.).*|[A-Z]{2,}\.[A-Z]{1,2}|(Aa|Baa?|Caa|Prime)-?[1-3]|AAA?[+-]")
_RATINGS = re.compile(r"(A{1,3}|BB{1,2})[+-]?(/(A{1,3}|B{1,3})[+-]?)+")


def without_junk(doc: Doc, names: list[Name]) -> list[Name]:
    spans = [doc[name.start : name.end] for name in names]
    # A doubtful word is kept where it may be short for another name, or is one elsewhere.
    ends = {token.text for span in spans if len(span) > 1 for token in (span[0], span[-1])}
    mid_sentence = {span[0].text for span in spans if not opens_sentence(span[0])}

    def is_junk(span: Span) -> bool:
        text = span.text
        if known_place(text):
            return _names_a_kind(span)
        doubtful = len(span) == 1 and text not in ends and _is_doubtful(span[0], mid_sentence)
        return (doubtful or _is_never_a_name(span, text)) and not _follows_honorific(span)

    return [name for name, span in zip(names, spans, strict=True) if not is_junk(span)]


def _names_a_kind(span: Span) -> bool:
    following = span.doc[span.end : span.end + 1].text.lower()
    return not english.NOT_NATIONAL.isdisjoint((following, following.removesuffix("s")))


def _follows_honorific(span: Span) -> bool:
    first = span[0]
    before = first.nbor(-1) if first.i else first
    honorific = before.is_title and word(before) in english.HONORIFICS and before != first
    return honorific and word(first) not in english.OFFICES | {"speaker"}


def _is_never_a_name(span: Span, text: str) -> bool:
    if len(span) > MOST_TOKENS or len(text) < 2 or text == text.lower() or _CODE.fullmatch(text):
        return True
    if _RATINGS.fullmatch(text):
        return True
    words = english.bare(text).split()
    if len(words) > 1:
        title = words[-1] in english.TITLES and english.TITLE_PARTS.issuperset(words)
        return title or english.LEGAL_FORMS.issuperset(words)
    if text.isupper() and span.start > 1 and is_legal_form(span[0].nbor(-1)):
        return True  # The company's ticker.
    return not words or words[0] in _NEVER_ALONE or words[0].removesuffix("s") in _NOR_IN_PLURAL


def _is_doubtful(token: Token, mid_sentence: set[str]) -> bool:
    if token.is_upper and len(token) <= 4:
        return False
    if token.is_stop or word(token) in _ORDINARY:
        return True
    if capitalised(token.text) > 1:
        return False
    if opens_sentence(token):
        return token.text not in mid_sentence
    # A capital after `U.S.` may only mean that a sentence ended there.
    return token.nbor(-1).is_upper and token.nbor(-1).text.endswith(".")
