"""Span repair that removes: trimming and splitting English NER spans, and dropping false ones.

`trim_span` cuts stray words and titles off a span, and splits names that ran together.
`filter_non_names` drops the spans that name nothing, such as a date or a web address.
"""

import re
from collections.abc import Iterator

from spacy.tokens import Doc, Span, Token

from kg_build.mentions import english
from kg_build.mentions.gazetteers import is_given_name, known_place, place_named, place_of_demonym
from kg_build.mentions.labels import UNTYPED
from kg_build.mentions.spans import (
    NameSpan,
    guess_label,
    has_capital,
    is_full_stop,
    is_legal_form,
    opens_sentence,
    word,
)
from kg_build.mentions.spellings import capitalised, is_common

# The title of a work or a law may hold any word.
FREE_FORM = ("WORK_OF_ART", "LAW")
_BREAKS = frozenset({"(", ")", "[", "]", ":", ";", "|", "--", "?"})
_SCORE = re.compile(r"\d{1,2}[-–]\d{1,2}")
_PREFIXES = frozenset({"ex", "non", "pre", "post", "then"})

MAX_TOKENS = 14
_NEVER_ALONE = english.OFFICES | english.DEGREES | english.GENERATIONS | english.OPENERS
_NEVER_ALONE_OR_PLURAL = english.SHORTHAND | english.WEEKDAYS
_ORDINARY = english.GENERIC | english.CALENDAR | english.TITLE_PARTS | english.LEGAL_FORMS
# Addresses, tickers with their exchange, and credit ratings.
_CODE = re.compile(r".*(@|://|www\.).*|[A-Z]{2,}\.[A-Z]{1,2}|(Aa|Baa?|Caa|Prime)-?[1-3]|AAA?[+-]")
_RATINGS = re.compile(r"(A{1,3}|BB{1,2})[+-]?(/(A{1,3}|B{1,3})[+-]?)+")


def trim_span(doc: Doc, name: NameSpan) -> list[NameSpan]:
    """The names in a span: none, the trimmed span, or several that ran together."""
    whole = _trimmed(doc, name)
    if whole.start == whole.end:
        return []
    if whole.end - whole.start == 2 and word(doc[whole.start]) in english.HONORIFICS:
        return [NameSpan(whole.start + 1, whole.end, "PERSON")]
    if whole.label in FREE_FORM or known_place(doc[whole.start : whole.end].text):
        return [whole]
    pieces = [_trimmed(doc, piece) for piece in _pieces(doc, whole)]
    pieces = [piece for piece in pieces if piece.start < piece.end]
    if len(pieces) > 1:
        pieces = [_relabelled(doc, piece) for piece in pieces]
    return [part for piece in pieces for part in _without_title(doc, piece)]


def _pieces(doc: Doc, name: NameSpan) -> Iterator[NameSpan]:
    """Split a span wherever one name ends and another begins."""
    start = name.start
    for index in range(name.start + 1, name.end):
        token, before = doc[index], doc[start:index]
        if _separates(before, token, doc[index + 1 : name.end], name.label):
            yield NameSpan(start, index, name.label)
            start = index + 1
        elif _ends_company(before, token) or (
            start == name.start
            and _is_nationality_prefix(before, doc[index : name.end], name.label)
        ):
            yield NameSpan(start, index, name.label)
            start = index
    yield NameSpan(start, name.end, name.label)


def _separates(before: Span, token: Token, rest: Span, label: str) -> bool:
    """Whether a token stands between two names, and not inside one."""
    text = token.text
    if token.is_space:
        return "\n" in text
    if is_full_stop(token):
        return True
    if text in _BREAKS or not len(rest):
        return text in _BREAKS
    if text == ",":
        partners = label == "ORG" and any(t.text in ("and", "&") for t in rest)
        return not (partners or is_legal_form(rest[0]) or word(rest[0]) in english.GENERATIONS)
    if token.lower_ in english.POSSESSIVES:
        # Moody's Investors Service is one name; Norvik's Ada Quill and Norway's Navy are two.
        if before.text.startswith(("St ", "St. ")) or not token.whitespace_:
            return False
        ordinary = is_common(rest[-1].text) or word(rest[-1]) in english.ORGANIZATION_HEADS
        return bool(place_named(before.text)) or label == "PERSON" or not ordinary
    if text in ("-", "–", "—", "/"):
        spaced = bool(token.whitespace_ and token.nbor(-1).whitespace_)
        listed = text == "/" and before.text.istitle() and rest.text.istitle() and len(rest[0]) > 1
        places = known_place(before.text) and (known_place(rest.text) or rest.text.islower())
        party = before.text in ("D", "R") and place_named(rest.text)
        return spaced or listed or bool(places or party)
    if text == "and":
        person = guess_label(token.doc, rest.start, rest.end) == "PERSON" and len(rest) > 1
        places = known_place(before.text) and known_place(rest.text)
        return label == "PERSON" or person or bool(places)
    if token.is_lower and token.is_alpha and token.nbor(-1).whitespace_:
        return not (text in english.CONNECTORS or is_legal_form(token))
    return False


def _ends_company(before: Span, following: Token) -> bool:
    """Whether a legal form such as `Inc` ends one name, and the next token starts another."""
    form = word(before[-1]) if len(before) > 1 else None
    if form not in ("inc", "corp", "co", "ltd", "plc", "llc") or is_legal_form(following):
        return False
    return following.is_alpha and not (following.text == "of" and form in ("co", "corp"))


def _is_nationality_prefix(before: Span, rest: Span, label: str) -> bool:
    """Whether a nationality is no part of the name after it: `Swiss Norvik`, but not `Swiss Re`."""
    if not len(before) or not before[-1].whitespace_ or not place_of_demonym(before.text):
        return False
    if label == "PERSON" or is_given_name(rest[0].lower_):
        return len(rest) > 1
    return label == "ORG" and len(rest) == 1 and len(rest[0]) > 3 and capitalised(rest.text) == 9


def _relabelled(doc: Doc, piece: NameSpan) -> NameSpan:
    guess = guess_label(doc, piece.start, piece.end)
    return piece if guess == UNTYPED else piece._replace(label=guess)


def _trimmed(doc: Doc, name: NameSpan) -> NameSpan:
    start, end, label = name
    while start < end and _is_stray_opening(doc[start], doc[start + 1 : end], label):
        start += 1
    while start < end and _is_stray_ending(doc[end - 1], end - start == 1, label):
        end -= 1
    return NameSpan(start, end, label)


def _is_stray_opening(token: Token, rest: Span, label: str) -> bool:
    if token.text in english.PARTICLES:
        return not len(rest) or token.text in ("do", "ten")
    if not has_capital(token):
        return label == "PERSON" or not token.text[0].isdigit()
    if label == "WORK_OF_ART" or not len(rest):
        return False
    if not token.whitespace_:
        return token.lower_ in _PREFIXES and rest[0].text == "-" and opens_sentence(token)
    if token.lower_ in english.OPENERS and token.is_title:
        return True
    if label == "PERSON" and len(rest) > 1 and is_given_name(rest[0].lower_):
        position = token.is_upper and len(token) == 2 and token.is_alpha
        ordinary = opens_sentence(token) and (token.is_stop or capitalised(token.text) <= 1)
        return position or (ordinary and not is_given_name(token.lower_))
    # A capital that only opens the sentence: "Visiting Norwegian".
    ordinary = opens_sentence(token) and token.is_title and capitalised(token.text) == 0
    describes = token.pos_ in ("NOUN", "ADJ") and capitalised(rest[0].text) == 9 and len(rest) == 1
    return ordinary and (
        describes or token.pos_ in ("VERB", "ADV", "ADP") or bool(place_of_demonym(rest.text))
    )


def _is_sports_figure(number: Token) -> bool:
    """Whether a number is part of a score, "Norvik 2-1", or a scorer's minute, "(Quill 87)"."""
    doc, index = number.doc, number.i
    around = (doc[max(start, 0) : start + 3].text for start in (index - 2, index))
    if any(_SCORE.fullmatch(text) for text in around):
        return True
    return doc[max(index - 2, 0)].text == "(" and doc[index + 1 : index + 2].text in (")", ",")


def _is_stray_ending(token: Token, alone: bool, label: str) -> bool:
    if not alone and token.nbor(-1).text in ("U.S.", "U.K.") and capitalised(token.text) == 0:
        # The capital may only mean that a sentence ended with the full stop.
        return word(token) not in english.GENERIC | english.ORGANIZATION_HEADS
    if has_capital(token):
        is_suffix = token.text == "I" or word(token) in english.DEGREES
        return not alone and label == "PERSON" and is_suffix
    if token.text[0].isdigit():
        return label in ("PERSON", "GPE", "NORP") or _is_sports_figure(token)
    if token.text == "+" or is_legal_form(token):
        return False
    if not alone and token.is_alpha and token.nbor(-1).text_with_ws == "-":
        # Ban Ki-moon keeps its end; London-based does not.
        describes = token.text.endswith(("ed", "ing", "era", "style", "like", "less"))
        return label != "PERSON" or describes
    return True


def _without_title(doc: Doc, name: NameSpan) -> list[NameSpan]:
    """Split a span at a title: `Norvik Chairman Ada Quill` gives a company and a person."""
    start, end, _ = name
    if end - start > 1 and _ends_in_title(doc, name):
        return _before_title(doc, start, end)
    for index in range(end - 2, start - 1, -1):
        if _is_title(doc, index, name):
            return [*_before_title(doc, start, index + 1), NameSpan(index + 1, end, "PERSON")]
    return [name]


def _ends_in_title(doc: Doc, name: NameSpan) -> bool:
    """`Norvik Chairman`, but not `Notre Dame`, `Hun Sen` or `John Constable`."""
    last, following = doc[name.end - 1], doc[name.end : name.end + 1].text
    if word(last) not in english.OFFICES or _is_inner_dame(doc, last.i, name):
        return False
    if following.istitle() or last.is_upper or word(last.nbor(-1)) in english.TITLE_PARTS:
        return True
    if word(last) in english.ABBREVIATIONS | english.HONORIFICS:
        named = following == "." and not any(t.is_sent_start for t in doc[name.end : name.end + 2])
        return last.text.endswith(".") or (named and name.end + 1 < len(doc))
    return not (name.label == "PERSON" and is_given_name(doc[name.start].lower_))


def _is_inner_dame(doc: Doc, index: int, name: NameSpan) -> bool:
    """Whether `Dame` is part of a name, as in Notre Dame. As a title, a first name follows it."""
    following = doc[index + 1 : index + 2].text.lower()
    return index > name.start and word(doc[index]) == "dame" and not is_given_name(following)


def _is_title(doc: Doc, index: int, name: NameSpan) -> bool:
    title, following = word(doc[index]), doc[index + 1]
    if not has_capital(following) or _is_inner_dame(doc, index, name):
        return False
    full_name = name.end - index > 2 and is_given_name(following.lower_)
    if title in english.ROYAL_TITLES:
        return full_name and title in english.PEERAGE
    if name.label == "PERSON":
        return title in english.TITLES or (full_name and title in english.ROLES | english.PARTIES)
    return title in english.OFFICES and guess_label(doc, index + 1, name.end) == "PERSON"


def _before_title(doc: Doc, start: int, end: int) -> list[NameSpan]:
    """The employer, country or party before a title that runs to `end`, if there is one."""
    if word(doc[end - 1]) in english.PARTIES:
        return [NameSpan(end - 1, end, "NORP")]
    end -= 1
    while start < end and (
        word(doc[end - 1]) in english.TITLE_PARTS or not has_capital(doc[end - 1])
    ):
        end -= 1
    if start == end:
        return []
    label = guess_label(doc, start, end)
    return [NameSpan(start, end, "ORG" if label == UNTYPED else label)]


def filter_non_names(doc: Doc, names: list[NameSpan]) -> list[NameSpan]:
    """The spans without those that name nothing: a stray word, a title, a date, an address."""
    spans = [doc[name.start : name.end] for name in names]
    # A doubtful word is kept if it may be short for a longer name, or is a name in mid-sentence
    # elsewhere.
    ends = {token.text for span in spans if len(span) > 1 for token in (span[0], span[-1])}
    mid_sentence = {span[0].text for span in spans if not opens_sentence(span[0])}

    def is_non_name(span: Span) -> bool:
        text = span.text
        if known_place(text):
            return _names_a_kind(span)
        doubtful = len(span) == 1 and text not in ends and _is_doubtful(span[0], mid_sentence)
        return (doubtful or _is_never_a_name(span, text)) and not _follows_honorific(span)

    return [name for name, span in zip(names, spans, strict=True) if not is_non_name(span)]


def _names_a_kind(span: Span) -> bool:
    """Whether a nationality only names a kind of thing: Canadian dollars, French fries."""
    following = span.doc[span.end : span.end + 1].text.lower()
    return not english.NOT_NATIONAL.isdisjoint((following, following.removesuffix("s")))


def _follows_honorific(span: Span) -> bool:
    first = span[0]
    before = first.nbor(-1) if first.i else first
    honorific = before.is_title and word(before) in english.HONORIFICS and before != first
    return honorific and word(first) not in english.OFFICES | {"speaker"}


def _is_never_a_name(span: Span, text: str) -> bool:
    if len(span) > MAX_TOKENS or len(text) < 2 or text == text.lower() or _CODE.fullmatch(text):
        return True
    if _RATINGS.fullmatch(text):
        return True
    words = english.bare(text).split()
    if len(words) > 1:
        title = words[-1] in english.TITLES and english.TITLE_PARTS.issuperset(words)
        return title or english.LEGAL_FORMS.issuperset(words)
    if text.isupper() and span.start > 1 and is_legal_form(span[0].nbor(-1)):
        return True  # The company's ticker.
    if not words:
        return True
    return words[0] in _NEVER_ALONE or words[0].removesuffix("s") in _NEVER_ALONE_OR_PLURAL


def _is_doubtful(token: Token, mid_sentence: set[str]) -> bool:
    """Whether a one-word name is probably an ordinary word."""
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
