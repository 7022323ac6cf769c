"""The lines that open a wire report: its dateline or its source.

A dateline is an address, such as "HIGH BAY, Norway (AP) -". A monitored report opens with its
source's city and name: "Oslo NORVIK POST in Norwegian". Neither is a sentence, so rules read them
better than a model does.
"""

import re
from collections.abc import Iterator
from itertools import combinations, pairwise

import numpy as np
from spacy.tokens import Doc, Span, Token

from kg_build.mentions.gazetteers import CITIES, LONGEST_CITY, place_named
from kg_build.relations.candidates import Candidate, Wording
from kg_build.relations.names import DASHES, Names
from newsdata.text import words

# The precision of these rules on the training part of CoNLL04.
CONFIDENCE = {"dateline": 0.9, "source line": 0.95}

LONGEST_ADDRESS = 16
LONGEST_PART = 6
_INNER = ("-", ".", "'s", "and", "of", "on", "de", "upon")
LONGEST_SOURCE = 10
BROADCASTERS = words("radio television tv network networks channel")
SMALL_WORDS = BROADCASTERS | words(
    """- & and of de la service domestic world international voice first second program programme"""
)
SHORTEST_SERIAL = 8
SERIAL_NUMBER = re.compile(rf"(?=.*\d{{3}})(?=.*[A-Z])[A-Z\d]{{{SHORTEST_SERIAL},}}")


def mark_opening_lines(doc: Doc) -> list[list[Span]]:
    """Put the names of each such line in `doc.ents`, unless a name there was given. Return them."""
    lines, marked = [], set[int]()
    for spans in (*_datelines(doc), *_source_lines(doc)):
        line = doc[spans[0].start : spans[-1].end]
        if not any(token.ent_id or token.ent_kb_id or token.i in marked for token in line):
            lines.append(spans)
            marked.update(range(line.start, line.end))
    if lines:
        kept = [span for span in doc.ents if marked.isdisjoint(range(span.start, span.end))]
        doc.set_ents(kept + [span for spans in lines for span in spans])
    return lines


def with_opening_facts(
    candidates: list[Candidate], lines: list[list[Span]], names: Names
) -> list[Candidate]:
    """Replace whatever other sources found about the names in these lines."""
    starts = {span.start for spans in lines for span in spans}
    kept = [one for one in candidates if starts.isdisjoint((one.subject.start, one.object.start))]
    return [*_facts(lines, names), *kept]


def _facts(lines: list[list[Span]], names: Names) -> Iterator[Candidate]:
    """Each part of a dateline is in the later parts, and a source is based in its city."""
    for spans in lines:
        if spans[-1].label_ == "ORG":
            pairs, relation, source = [(spans[1], spans[0])], "BASED_IN", "source line"
        else:
            pairs, relation, source = list(combinations(spans, 2)), "LOCATED_IN", "dateline"
        for pair in pairs:
            subject, target = (names.at(span.start) for span in pair)
            if subject and target:
                wording = Wording(*pair)
                yield Candidate(subject, relation, target, CONFIDENCE[source], wording, source)


def _line_starts(doc: Doc) -> list[Token]:
    """The first token of the Doc, and each that follows a line break or a serial number."""
    spaces, capitals, lengths = doc.to_array(["IS_SPACE", "IS_UPPER", "LENGTH"]).reshape(-1, 3).T
    marks = np.flatnonzero(
        ((spaces > 0) | ((capitals > 0) & (lengths >= SHORTEST_SERIAL)))[:-1]
    ).tolist()
    following = (doc[index + 1] for index in marks)
    starts = [t for t in following if "\n" in t.nbor(-1).text or _follows_serial_number(t)]
    return [token for token in (*doc[:1], *starts) if token.text[0].isupper()]


def _datelines(doc: Doc) -> Iterator[list[Span]]:
    """The parts of each address, from the smallest to the state or country."""
    for token in _line_starts(doc):
        if not _follows_serial_number(token) and (parts := _parts(token)):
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
    # "Ada Quill, Norway" signs a letter. A dateline has capitals, an agency or a state like "Ore.".
    agency = len(rest) == 2 and rest[0].text == "(" and rest[1].is_upper
    abbreviated = region.text.endswith(".") and len(region.text) <= 6
    marked = parts[0].text.isupper() or (abbreviated and region.text not in ("U.S.", "U.K."))
    return agency or ((ends or datelined) and marked)


def _source_lines(doc: Doc) -> Iterator[list[Span]]:
    """The city and the source of each line."""
    for token in _line_starts(doc):
        end = _city_end(token) if token.is_title else None
        if end and (source := _source(doc, end)):
            yield [Span(doc, token.i, end, "GPE"), source]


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
