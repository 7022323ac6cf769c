"""Dropping English spans that name nothing: a stray word, a title, a date, an address."""

import re

from spacy.tokens import Doc, Span

from kg_build.mentions import english
from kg_build.mentions.places import known_place
from kg_build.mentions.spans import Name, has_capital, is_legal_form, opens_sentence, word
from kg_build.mentions.spellings import capitalised

MOST_TOKENS = 14
# Addresses, tickers with their exchange, and grades such as Baa-2 or AA/A-1.
_CODE = re.compile(
    r".*(@|://|www\.).*|[A-Z]{2,}\.[A-Z]{1,2}|([ABC][ABCabc]{0,2}(-?[1-3]|[+/-]))+[ABC]*"
)


def without_junk(doc: Doc, names: list[Name]) -> list[Name]:
    spans = [doc[name.start : name.end] for name in names]
    # A doubtful word is kept where it may be short for another name, or is one elsewhere.
    ends = {token.text for span in spans if len(span) > 1 for token in (span[0], span[-1])}
    mid_sentence = {span.text for span in spans if not opens_sentence(span[0])}
    return [
        name
        for name, span in zip(names, spans, strict=True)
        if known_place(span.text)
        or _follows_honorific(span)
        or not (
            _is_never_a_name(span) or (span.text not in ends and _is_doubtful(span, mid_sentence))
        )
    ]


def _follows_honorific(span: Span) -> bool:
    first = span[0]
    before = first.nbor(-1) if first.i else first
    honorific = before.is_title and word(before) in english.HONORIFICS and before != first
    return honorific and word(first) not in english.OFFICES | {"speaker"}


def _is_never_a_name(span: Span) -> bool:
    if len(span) > MOST_TOKENS or len(span.text) < 2 or not any(map(has_capital, span)):
        return True
    if _CODE.fullmatch(span.text) and not (len(span.text) == 2 and span.text[1].isdigit()):
        return True
    words = [word(token) for token in span if not token.is_punct] or [""]
    if len(words) > 1:
        return (
            words[-1] in english.TITLES
            and english.TITLE_PARTS.issuperset(words)
            or english.LEGAL_FORMS.issuperset(words)
        )
    token, only = span[0], words[0]
    if only in english.OFFICES | english.DEGREES | english.GENERATIONS | english.OPENERS:
        return True
    if token.is_upper and token.i > 1 and is_legal_form(token.nbor(-1)):
        return True  # The company's ticker.
    return (
        only in english.SHORTHAND or only.removesuffix("s") in english.SHORTHAND | english.WEEKDAYS
    )


def _is_doubtful(span: Span, mid_sentence: set[str]) -> bool:
    if len(span) > 1:
        return False
    token, only = span[0], word(span[0])
    if token.is_upper and len(token) <= 4:
        return False
    if token.is_stop or any(only in words for words in _ORDINARY):
        return True
    return opens_sentence(token) and capitalised(only) < 2 and token.text not in mid_sentence


_ORDINARY = english.GENERIC, english.CALENDAR, english.TITLE_PARTS, english.LEGAL_FORMS
