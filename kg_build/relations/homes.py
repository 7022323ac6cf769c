"""Where someone was born or has a home, and where a company has its headquarters.

Dates and addresses come between these words and the place, and parsers tangle them, so the place
is read off the surface.
"""

from collections.abc import Iterator

from spacy.tokens import Token

from kg_build.mentions.english import POSSESSIVE_S, POSSESSIVES, SUBJECTS
from kg_build.mentions.labels import CONCEPT, ORGANIZATION, PERSON, PLACE
from kg_build.relations.assertion import is_asserted, is_denied
from kg_build.relations.clauses import prepositions, subjects_of
from kg_build.relations.found import Found
from kg_build.relations.geography import is_country, is_region
from kg_build.relations.names import Name, Names
from kg_build.relations.vocabulary import FORMER, UNREAL

FARTHEST_BIRTHPLACE = 18
HOMES = ("home", "hometown", "native", "birthplace")
SEATS = ("headquarters", "hq")


def home_facts(token: Token, names: Names) -> Iterator[Found]:
    if token.lower_ == "born":
        yield from _births(token, names)
    elif token.lower_ in HOMES or token.lower_ in SEATS:
        yield from _possessed(token, names)


def _births(born: Token, names: Names) -> Iterator[Found]:
    place = _birthplace(born, names)
    if place is None or names.word(born.i - 1) == "-":
        return
    # "Ada Quill (born 1970 in Oslo)" and "Ada Quill, born in Oslo" have no verb to doubt.
    person = _person_before_aside(born, names)
    if person:
        people = [person]
    elif born.i == names.sentence(born.i).start and not is_denied(born):
        people = subjects_of(born, names) or _first_subject(born, names)
    else:
        people = subjects_of(born, names) if is_asserted(born) else []
    for person in people:
        if person.kind in (PERSON, CONCEPT):
            yield Found(person, "BORN_IN", place, "BORN_IN verb")


def _birthplace(born: Token, names: Names) -> Name | None:
    doc = names.doc
    end = min(names.sentence(born.i).end, born.i + FARTHEST_BIRTHPLACE)
    placed = False
    for token in doc[born.i + 1 : end]:
        name = names.at(token.i)
        if name and name.kind == PLACE:
            after_date = token.i == born.i + 1 or any(
                t.like_num for t in doc[token.i - 2 : token.i]
            )
            return (
                name
                if (placed or after_date) and names.word(name.end) not in POSSESSIVE_S
                else None
            )
        if name:
            continue
        if token.lower_ == "is" and names.word(token.i - 1) == "what":
            continue
        stops = token.lower_ in (
            ")",
            ";",
            "to",
            "from",
            "after",
            "before",
            "when",
            "while",
            "but",
            "died",
            "who",
        )
        if stops or (
            token.tag_ in ("VBD", "VBZ", "VBP", "VBN", "WDT") and token.lower_ != "raised"
        ):
            return None
        if token.lower_ in ("in", "at", "on"):
            placed = True
        elif token.lower_ in ("near", "outside"):
            # Not in that town, but in its region.
            town = names.at(token.i + 1)
            region = names.at(town.end + 1) if town and names.word(town.end) == "," else None
            return region if region and is_region(region) else None
    return None


def _person_before_aside(born: Token, names: Names) -> Name | None:
    doc, first = names.doc, names.sentence(born.i).start
    before = born.i - (4 if names.word(born.i - 2).isdecimal() else 2)
    if names.word(born.i - 1) == "," and (name := names.at(before)) and name.kind == PERSON:
        return name
    for index in range(born.i - 1, first, -1):
        if doc[index].text == "(" and (name := names.at(index - 1)):
            return name if name.kind in (PERSON, CONCEPT) else None
        if doc[index].pos_ in ("VERB", "AUX"):
            break
    return None


def _first_subject(born: Token, names: Names) -> list[Name]:
    """As in "Born in Oslo, Quill studied"."""
    subject = next((t for t in born.sent if t.dep_ in SUBJECTS), None)
    return names.all_meant(subject) if subject is not None else []


def _possessed(noun: Token, names: Names) -> Iterator[Found]:
    """As in "Her home in Oslo", "his native Norway", "Norvik's Oslo headquarters"."""
    index = noun.i - 1 - (names.word(noun.i - 1) == "," and noun.lower_ in SEATS)
    place = None
    while (name := names.at(index)) and name.kind == PLACE:
        place, index = name, name.start - 1
        if names.word(index) == "," and names.at(index - 1):
            index -= 1
    former = names.word(index) in FORMER
    index -= former
    if index < 0 or names.word(noun.i - 1) in UNREAL:
        return
    if names.word(index) in POSSESSIVES:
        owner = names.at(index - 1)
    elif names.doc[index].tag_ == "PRP$":
        owner = names.meant(names.doc[index])
    else:
        owner = names.at(index) if noun.lower_ in SEATS else None
    if place is None:
        linked = noun.lower_ == "native" or names.word(noun.i + 1) in ("in", "of")
        place = names.at(noun.i + 1) if noun.lower_ == "native" else None
        for _, head in prepositions(noun) if linked and not place else ():
            place = place or names.meant(head)
    if not owner or not place or place.kind != PLACE or _is_planned(noun):
        return
    if noun.lower_ in SEATS:
        if owner.kind == ORGANIZATION:
            yield Found(owner, "BASED_IN", place, "BASED_IN noun", former)
    elif owner.kind == PERSON:
        if noun.lower_ in ("native", "birthplace"):
            relation = "CITIZEN_OF" if is_country(place) and noun.lower_ == "native" else "BORN_IN"
            yield Found(owner, relation, place, f"{relation} noun")
        else:
            yield Found(owner, "LIVES_IN", place, "LIVES_IN noun", former)


def _is_planned(noun: Token) -> bool:
    """True of "will build its headquarters in Oslo", which places nothing yet."""
    return noun.dep_ == "dobj" and not is_asserted(noun.head)
