"""A monitored report opens with its source's city and name: "Oslo NORVIK POST in Norwegian".

The recogniser takes such a line for one name, or for none.
"""

from collections.abc import Iterator

from spacy.tokens import Doc, Span, Token

from kg_build.relations.cities import CITIES, LONGEST_CITY
from kg_build.relations.vocabulary import words

LONGEST_SOURCE = 7
BROADCASTERS = words("radio television tv network")
SMALL_WORDS = BROADCASTERS | words("- service domestic world international voice of de la")


def source_lines(doc: Doc) -> Iterator[tuple[Span, Span]]:
    """The city and the source of each such line."""
    for token in doc:
        if token.is_title and _may_open(token):
            for end in range(min(token.i + LONGEST_CITY, len(doc) - 1), token.i, -1):
                if doc[token.i : end].text.lower() in CITIES:
                    if source := _source(doc, end):
                        yield Span(doc, token.i, end, "GPE"), source
                    break


def is_source(name: Span) -> bool:
    found = _source(name.doc, name.start)
    return found is not None and found.end == name.end


def _may_open(token: Token) -> bool:
    """At the start of a line, or after the report's serial number."""
    if token.i == 0:
        return True
    before = token.nbor(-1)
    return "\n" in before.text or (len(before) > 7 and "d" in before.shape_ and "X" in before.shape_)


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
    return token.text[0].isupper() or token.lower_ in SMALL_WORDS
