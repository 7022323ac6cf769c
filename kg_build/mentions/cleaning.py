"""Cutting the recogniser's English names down to the names themselves, and dropping junk."""

from collections.abc import Iterator

from spacy.tokens import Doc, Token

from kg_build.mentions import english
from kg_build.mentions.labels import UNTYPED
from kg_build.mentions.people import is_given_name
from kg_build.mentions.places import known_place, place_named
from kg_build.mentions.spans import (
    POSSESSIVES,
    Name,
    guess_label,
    has_capital,
    is_legal_form,
    opens_sentence,
    word,
)
from kg_build.mentions.spellings import capitalised, is_common

# A title of a work may hold any word.
FREE_FORM = ("WORK_OF_ART", "LAW")
MOST_TOKENS = 14
_OPENERS = frozenset({"the", "a", "an", "this", "that", "but", "and", "when", "while", "if", "as"})


def cleaned(doc: Doc, name: Name) -> list[Name]:
    """The names in a span: none, the span trimmed, or several that ran together."""
    whole = _trimmed(doc, name)
    if whole.label in FREE_FORM or known_place(doc[whole.start : whole.end].text):
        return [whole] if whole.start < whole.end else []
    pieces = [_trimmed(doc, piece) for piece in _pieces(doc, whole)]
    pieces = [piece for piece in pieces if piece.start < piece.end]
    if len(pieces) > 1:
        pieces = [_relabelled(doc, piece) for piece in pieces]
    return [part for piece in pieces for part in _without_title(doc, piece)]


def _pieces(doc: Doc, name: Name) -> Iterator[Name]:
    start = name.start
    for index in range(name.start + 1, name.end):
        token = doc[index]
        if _separates(token, start, name):
            yield Name(start, index, name.label)
            start = index + 1
        elif index - 1 > start and _ends_company(doc[index - 1], token):
            yield Name(start, index, name.label)
            # What follows in capitals is the company's ticker.
            start = index + token.is_upper
    yield Name(start, name.end, name.label)


def _separates(token: Token, start: int, name: Name) -> bool:
    doc = token.doc
    rest = doc[token.i + 1 : name.end]
    if token.is_space:
        return "\n" in token.text
    if token.text == ",":
        listed = name.label == "ORG" and any(t.text in ("and", "&") for t in rest)
        return not (listed or (len(rest) and _is_suffix(rest[0])))
    if token.text in POSSESSIVES:
        owner = doc[start : token.i].text
        if not len(rest) or owner.startswith(("St ", "St. ")) or not token.whitespace_:
            return False
        return bool(place_named(owner)) or name.label == "PERSON" or not is_common(rest[-1].text)
    if token.text in ("-", "–", "—", "/"):
        left, right = doc[start : token.i].text, rest.text
        spaced = bool(token.whitespace_ and token.nbor(-1).whitespace_)
        return spaced or bool(known_place(left) and (known_place(right) or right.islower()))
    if token.text == "and":
        return name.label == "PERSON" or bool(
            known_place(doc[start : token.i].text) and known_place(rest.text)
        )
    if token.is_lower and token.is_alpha:
        attached = not token.nbor(-1).whitespace_
        return not (attached or token.text in english.CONNECTORS or is_legal_form(token))
    return token.text in ("(", ")", "[", "]", ":", ";", "|", "--", "?")


def _is_suffix(token: Token) -> bool:
    return is_legal_form(token) or word(token) in english.GENERATIONS


def _ends_company(last: Token, following: Token) -> bool:
    if word(last) not in ("inc", "corp", "co", "ltd", "plc", "llc") or _is_suffix(following):
        return False
    return following.is_alpha and not (following.text == "of" and word(last) in ("co", "corp"))


def _relabelled(doc: Doc, piece: Name) -> Name:
    guess = guess_label(doc, piece.start, piece.end)
    return piece if guess == UNTYPED else piece._replace(label=guess)


def _trimmed(doc: Doc, name: Name) -> Name:
    start, end, label = name
    while start < end and _is_stray_opening(doc[start], Name(start, end, label)):
        start += 1
    while start < end and _is_stray_ending(doc[end - 1], Name(start, end, label)):
        end -= 1
    return Name(start, end, label)


def _is_stray_opening(token: Token, name: Name) -> bool:
    if has_capital(token):
        if token.lower_ == "the" and name.label == "WORK_OF_ART":
            return False
        if token.lower_ in _OPENERS and token.is_title and token.whitespace_:
            return name.label not in FREE_FORM
        # "Married Pakistani", "Yesterday Ada Quill": a capital that only opens the sentence.
        rest = token.doc[token.i + 1 : name.end]
        if not (len(rest) and opens_sentence(token) and token.whitespace_ and token.is_title):
            return False
        if name.label == "PERSON" and is_given_name(rest[0].lower_) and len(rest) > 1:
            return capitalised(token.text) <= 1 and not is_given_name(token.lower_)
        return token.pos_ in ("VERB", "ADV", "ADP") and capitalised(token.text) == 0
    if token.text in english.PARTICLES:
        return token.i + 1 == name.end
    return not (token.text[0].isdigit() and name.label != "PERSON")


def _is_stray_ending(token: Token, name: Name) -> bool:
    if has_capital(token):
        return name.label == "PERSON" and name.end - name.start > 1 and token.text == "I"
    if token.text[0].isdigit():
        return name.label in ("PERSON", "GPE", "NORP")
    attached = token.i > name.start and not token.nbor(-1).whitespace_
    if token.text == "+" or is_legal_form(token):
        return False
    if attached and token.is_alpha and token.nbor(-1).text == "-":
        # Ban Ki-moon keeps its end; London-based does not.
        return name.label != "PERSON" or token.text.endswith(("ed", "ing", "era", "style", "like"))
    return True


def _without_title(doc: Doc, name: Name) -> list[Name]:
    """`Norvik Chairman Ada Quill` is a company and a person."""
    start, end, label = name
    titles = english.TITLES if label == "PERSON" else english.OFFICES
    if word(doc[end - 1]) in english.OFFICES and end - start > 1:
        return _before_title(doc, start, end)
    for index in range(end - 2, start - 1, -1):
        title, following = word(doc[index]), doc[index + 1]
        royal = label == "PERSON" and title in english.ROYAL_TITLES and index == start
        if (
            royal
            and is_given_name(following.lower_)
            and end - index == 3
            and not doc[end - 1].is_upper
            and title in ("lord", "lady", "baroness")
        ):
            return [Name(index + 1, end, label)]
        if (
            title not in titles
            or not has_capital(following)
            or word(following) in english.TITLES
            and end - index > 2
        ):
            continue
        if label == "PERSON" or guess_label(doc, index + 1, end) == "PERSON":
            return [*_before_title(doc, start, index + 1), Name(index + 1, end, "PERSON")]
    return [name]


def _before_title(doc: Doc, start: int, end: int) -> list[Name]:
    while start < end and (
        word(doc[end - 1]) in english.TITLE_PARTS or not has_capital(doc[end - 1])
    ):
        end -= 1
    if start == end:
        return []
    label = guess_label(doc, start, end)
    return [Name(start, end, "ORG" if label == UNTYPED else label)]


def without_junk(doc: Doc, names: list[Name]) -> list[Name]:
    """Drop what names nothing: a stray word, a title, a date, an address."""
    in_longer = {
        t.text for n in names if n.end - n.start > 1 for t in (doc[n.start], doc[n.end - 1])
    }
    mid_sentence = {doc[n.start].text for n in names if not opens_sentence(doc[n.start])}
    return [name for name in names if not _is_junk(doc, name, in_longer, mid_sentence)]


def _is_junk(doc: Doc, name: Name, in_longer: set[str], mid_sentence: set[str]) -> bool:
    span = doc[name.start : name.end]
    if known_place(span.text) and span.text != "M.D.":
        return False
    if len(span) > MOST_TOKENS or not any(map(has_capital, span)) or len(span.text) < 2:
        return True
    if any("@" in token.text or "://" in token.text for token in span):
        return True
    if name.start and word(doc[name.start - 1]) in english.HONORIFICS and name.label == "PERSON":
        return False
    words = [word(token) for token in span if not token.is_punct]
    if all(w in english.TITLE_PARTS or w in english.LEGAL_FORMS for w in words):
        is_title = (
            words[-1] in english.TITLES or words[-1] in english.LEGAL_FORMS or len(words) == 1
        )
        if (
            is_title
            and words not in (["democrat"], ["republican"])
            and not (
                len(words) == 1
                and span.text in in_longer
                and words[0] not in english.OFFICES | english.LEGAL_FORMS
            )
        ):
            return True
    if len(span) > 1:
        return False
    token, only = span[0], words[0] if words else ""
    if only in english.DEGREES or only in english.GENERATIONS:
        return True
    if (
        only in english.GENERIC
        or only in english.CALENDAR
        or (token.is_stop and not token.is_upper)
    ):
        return token.text not in in_longer or token.is_upper or only in _OPENERS
    unsure = is_common(token.text) and token.is_title and opens_sentence(token)
    return (
        unsure
        and token.text not in in_longer
        and token.text not in mid_sentence
        and capitalised(token.text) < 2
    )
