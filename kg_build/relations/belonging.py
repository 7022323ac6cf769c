"""Where a person belongs, by the names beside theirs: "Quill of Norvik", "Norway's Quill"."""

import re
from collections.abc import Iterator

from kg_build.mentions.english import POSSESSIVES, SUBJECTS
from kg_build.mentions.labels import ORGANIZATION, PERSON
from kg_build.relations.found import Found
from kg_build.relations.geography import is_country, is_nationality, is_party, is_state
from kg_build.relations.names import Name, Names
from kg_build.relations.vocabulary import COMPANIES, INSTITUTION
from newsdata.text import words

# What follows "of" after one of these is part of the title.
NOBLES = words("king queen prince princess duke duchess earl count baron baroness lord lady bishop")
_PARTY_TAG = re.compile(r"[,(] [dri] ?-")


def person_and_organization(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    # "Quill of the smaller Norvik", "Quill of the drug maker Norvik"
    first, *middle = between.removeprefix(", ").split() or [""]
    described = names.doc[right.start - len(middle) : right.start]
    if first == "of" and middle and all(token.tag_[:2] in ("JJ", "NN") for token in described):
        between = "of" if middle[-1] in COMPANIES or described[-1].tag_[:2] == "JJ" else between
    linked = between in ("of", ", of", ", from") or (
        between in ("from", "at") and _speaks(left, names)
    )
    whole = names.is_whole(right) or names.word(right.end) in COMPANIES
    if linked and whole and not _is_noble(left, names):
        for person in _with_partner(left, names):
            yield Found(person, "WORKS_FOR", right, "WORKS_FOR preposition")
            # "Quill of Norvik University's Halden School"
            part = names.at(right.end + 1) if names.word(right.end) in POSSESSIVES else None
            if part and part.kind == ORGANIZATION:
                yield Found(person, "WORKS_FOR", part, "WORKS_FOR preposition")


def organization_and_person(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    if between == "'s" and names.is_whole(right):
        yield Found(right, "WORKS_FOR", left, "WORKS_FOR possessive")


def person_and_place(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    linked = between in ("of", ", of", ", from") or (between == "from" and _speaks(left, names))
    if _PARTY_TAG.fullmatch(between) and is_state(right):
        yield Found(left, "LIVES_IN", right, "LIVES_IN office")
    elif linked and names.heads_phrase(right) and not _is_noble(left, names):
        relation = "CITIZEN_OF" if is_country(right) else "LIVES_IN"
        if not INSTITUTION.search(right.text):
            yield Found(left, relation, right, f"{relation} preposition")
    # "Quill of Oslo's Norvik Institute"
    elif linked and names.word(right.end) in POSSESSIVES:
        employer = names.at(right.end + 1)
        if employer and employer.kind == ORGANIZATION:
            yield Found(left, "WORKS_FOR", employer, "WORKS_FOR preposition")


def place_and_person(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    if between == "'s" and is_country(left) and names.is_whole(right):
        yield Found(right, "CITIZEN_OF", left, "CITIZEN_OF possessive")
    # "Originally from Oslo, Quill studied"
    opening = names.doc[names.sentence(left.start).start : left.start].text
    if opening == "Originally from" and names.root(right).dep_ in SUBJECTS:
        yield Found(right, "LIVES_IN", left, "LIVES_IN preposition", former=True)


def group_and_person(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    if not between and names.is_whole(right) and not left.text.endswith("ans"):
        if is_nationality(left):
            yield Found(right, "CITIZEN_OF", left, "CITIZEN_OF title")
        elif is_party(left):
            yield Found(right, "MEMBER_OF", left, "MEMBER_OF party")


def _is_noble(person: Name, names: Names) -> bool:
    return not NOBLES.isdisjoint((names.word(person.start), names.word(person.start - 1)))


def _speaks(person: Name, names: Names) -> bool:
    """In "said Quill from Norvik" the phrase describes her; in "signed Quill from Norvik" not."""
    root = names.root(person)
    return root.dep_ == "nsubj" or root.head.lemma_ == "say"


def _with_partner(person: Name, names: Names) -> list[Name]:
    """Both people in "Quill and Reed of Norvik", unless the first has a title of her own."""
    other = names.at(person.start - 2) if names.word(person.start - 1) == "and" else None
    if other and other.kind == PERSON and names.word(other.start - 1) in ("", "by", "said", "."):
        return [other, person]
    return [person]
