"""A line that opens with an address: "HIGH BAY, Norway (AP) -", "Halden Air Base, Salem, Ore.".

It has no sentence around it, so the recogniser takes its parts for people, firms or nothing.
"""

from collections.abc import Iterator
from itertools import pairwise

from spacy.tokens import Doc, Span, Token

from kg_build.mentions.gazetteers import place_named
from kg_build.relations.names import DASHES

LONGEST_ADDRESS = 16
LONGEST_PART = 6
_INNER = ("-", ".", "'s", "and", "of", "on", "de", "upon")


def addresses(doc: Doc) -> Iterator[list[Span]]:
    """The parts of each such address, from the smallest to the state or country."""
    for token in doc:
        opens = token.i == 0 or "\n" in token.nbor(-1).text
        if opens and token.text[0].isupper() and (parts := _parts(token)):
            yield parts


def _parts(first: Token) -> list[Span]:
    doc = first.doc
    cuts = [first.i - 1]
    for token in doc[first.i : first.i + LONGEST_ADDRESS]:
        if token.text == ",":
            cuts.append(token.i)
            if region := _region(doc, token.i + 1):
                parts = [Span(doc, a + 1, b, "GPE") for a, b in pairwise(cuts)]
                return [*parts, region] if _is_address(parts, region) else []
        elif not (token.text[0].isupper() or token.lower_ in _INNER or token.pos_ == "NOUN"):
            break
    return []


def _region(doc: Doc, start: int) -> Span | None:
    for end in range(min(start + 3, len(doc)), start, -1):
        text = doc[start:end].text
        if place_named(text) or (place_named(text.title()) and text.endswith(".")):
            return Span(doc, start, end, "GPE")
    return None


def _is_address(parts: list[Span], region: Span) -> bool:
    if not all(0 < len(part) <= LONGEST_PART for part in parts):
        return False
    rest = region.doc[region.end : region.end + 2]
    ends = all(token.is_punct or token.is_space for token in rest) and "," not in rest.text
    ends = ends or "\n" in rest[0].text
    datelined = len(rest) > 0 and rest[0].text in ("(", *DASHES) and bool(region[-1].whitespace_)
    # "Ada Quill, Norway" signs a letter; a dateline has capitals or an abbreviated state.
    marked = parts[0].text.isupper() or (region.text.endswith(".") and len(region.text) <= 6)
    return (
        (ends or datelined)
        and marked
        and (parts[0].text.isupper() or region.text not in ("U.S.", "U.K."))
    )
