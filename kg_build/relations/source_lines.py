"""A monitored report opens with its source's city and name: "Oslo NORVIK POST in Norwegian".

The recogniser takes such a line for one name, or for none.
"""

import re
from collections.abc import Iterator

from spacy.tokens import Doc, Span, Token

from kg_build.mentions.gazetteers import CITIES, LONGEST_CITY
from newsdata.text import words

LONGEST_SOURCE = 10
BROADCASTERS = words("radio television tv network networks channel")
SMALL_WORDS = BROADCASTERS | words(
    """- & and of de la service domestic world international voice first second program programme"""
)
SERIAL_NUMBER = re.compile(r"(?=.*\d{3})(?=.*[A-Z])[A-Z\d]{8,}")


def source_lines(doc: Doc) -> Iterator[tuple[Span, Span]]:
    """The city and the source of each such line."""
    index = 0
    while index < len(doc):
        token = doc[index]
        end = _city_end(token) if token.is_title and _may_open(token) else None
        if end and (source := _source(doc, end)):
            yield Span(doc, index, end, "GPE"), source
            index = source.end
        index += 1


def is_source(city: Span, name: Span) -> bool:
    found = _source(name.doc, name.start) if _may_open(city[0]) else None
    return found is not None and found.end == name.end and _city_end(city[0]) == city.end


def _may_open(token: Token) -> bool:
    return token.i == 0 or "\n" in token.nbor(-1).text or _follows_serial_number(token)


def _follows_serial_number(token: Token) -> bool:
    return token.i > 0 and bool(SERIAL_NUMBER.fullmatch(token.nbor(-1).text))


def _city_end(first: Token) -> int | None:
    doc = first.doc
    for end in range(min(first.i + LONGEST_CITY, len(doc) - 1), first.i, -1):
        if doc[first.i : end].text.lower() in CITIES:
            return end
    # After a serial number, any word is a city; and so is one that the source repeats.
    following = doc[first.i + 1 : first.i + 3]
    repeated = len(following) == 2 and following[1].text == first.text
    return first.i + 1 if _follows_serial_number(first) or repeated else None


def _source(doc: Doc, start: int) -> Span | None:
    end = start
    while end < len(doc) and end - start < LONGEST_SOURCE and _in_name(doc[end]):
        end += 1
    name = doc[start:end]
    if not any(t.lower_ in BROADCASTERS or (t.is_upper and len(t) > 2) for t in name):
        return None
    if not doc[start - 1].whitespace_ or name.text.lower() in BROADCASTERS:
        return None
    # The line ends here, or goes on with a language, a section or a date.
    rest = doc[end : end + 2]
    ends = not len(rest) or rest[0].is_space or rest[0].text == "(" or rest[0].is_digit
    in_language = len(rest) == 2 and rest[0].text == "in" and rest[1].is_title
    return Span(doc, start, end, "ORG") if ends or in_language else None


def _in_name(token: Token) -> bool:
    attached = not token.nbor(-1).whitespace_ and token.text[-1].isalnum()
    return token.text[0].isupper() or token.lower_ in SMALL_WORDS or attached
