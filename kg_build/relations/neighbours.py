"""Relations between names that stand side by side, whatever the parser made of them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from kg_build.mentions.english import POSSESSIVES
from kg_build.mentions.labels import CONCEPT, GROUP, ORGANIZATION, PERSON, PLACE
from kg_build.relations import belonging, whereabouts
from kg_build.relations.found import Found
from kg_build.relations.names import Name, Names
from newsdata.text import words

WIDEST_GAP = 6
FILLERS = words(
    """the north south east west northern southern eastern western central northeast northwest
    southeast southwest northeastern northwestern southeastern southwestern downtown suburban nearby
    rural upstate far extreme"""
)
_ASIDE = re.compile(r"^(, \d+(?= ,)|\( \S+ \)) ?")
_RULES = {
    (PLACE, PLACE): whereabouts.place_and_place,
    (PERSON, ORGANIZATION): belonging.person_and_organization,
    (ORGANIZATION, PERSON): belonging.organization_and_person,
    (PERSON, PLACE): belonging.person_and_place,
    (PLACE, PERSON): belonging.place_and_person,
    (GROUP, PERSON): belonging.group_and_person,
    (ORGANIZATION, PLACE): whereabouts.organization_and_place,
    (CONCEPT, PLACE): whereabouts.organization_and_place,
    (PLACE, ORGANIZATION): whereabouts.place_and_organization,
}


def neighbour_facts(sentence: list[Name], names: Names) -> Iterator[Found]:
    # An abbreviation in brackets stands between a name and its neighbour.
    named = [n for n in sentence if (names.word(n.start - 1), names.word(n.end)) != ("(", ")")]
    for left, right in pairwise(named):
        if right.start - left.end <= WIDEST_GAP and (rule := _RULES.get((left.kind, right.kind))):
            between = [names.word(index) for index in range(left.end, right.start)]
            kept = [
                "'s" if word in POSSESSIVES else word for word in between if word not in FILLERS
            ]
            # An apostrophe that touches the next name opens a quotation.
            quoted = kept[-1:] == ["'s"] and not names.doc[right.start - 1].whitespace_
            if (kept or not between) and not quoted:
                yield from rule(left, _ASIDE.sub("", " ".join(kept)), right, names)
    yield from whereabouts.scene(sentence, names)
    for name in sentence:
        if name.kind == PLACE and names.word(name.end) == "-":
            yield from whereabouts.hyphenated(name, names)
