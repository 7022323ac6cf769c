"""Relations between names that stand side by side: "Quill of Norvik", "Tromsø, Norway"."""

import re
from collections.abc import Iterator
from itertools import pairwise

from kg_build.relations.found import Found
from kg_build.relations.geography import is_country, is_nationality, is_state
from kg_build.relations.names import CLASSIFIERS, GROUP, ORGANIZATION, PERSON, PLACE, Name, Names

# Names of things that stay in one place, unlike a team "in Rome" or a company "in China".
INSTITUTION = re.compile(
    r"(?i)\b(universi\w+|college|school|academy|institut\w+|hospital|clinic|cent(er|re)|museum"
    r"|librar\w+|laborator\w+|court|church|embassy|foundation|theat(er|re)|gallery|hotel|prison"
    r"|observatory|service|office|department|inc|corp|co|ltd)\b"
)
COMPASS = frozenset(
    """north south east west northern southern eastern western central northeast northwest southeast
    southwest northeastern northwestern southeastern southwestern downtown suburban""".split()
)
CITIES_NAMED_AS_STATES = ("new york", "washington")


def neighbour_facts(sentence: list[Name], names: Names) -> Iterator[Found]:
    for left, right in pairwise(sentence):
        if right.start - left.end <= 6:
            between = [names.word(index) for index in range(left.end, right.start)]
            yield from _pair(left, " ".join(_plain(between)), right, names)
    for name in sentence:
        if name.kind == PLACE and names.word(name.end) == "-":
            yield from _hyphenated(name, names)


def _plain(words: list[str]) -> list[str]:
    kept = [word.replace("’", "'") for word in words if word != "the" and word not in COMPASS]
    if kept[:1] == [","] and kept[2:3] == [","] and kept[1].isdigit():
        return kept[2:]
    return kept


def _pair(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    kinds = left.kind, right.kind
    heads_phrase = _heads_phrase(right, names)
    if kinds == (PLACE, PLACE):
        if between == "," and _is_address(left, right, names):
            yield Found(left, "LOCATED_IN", right, "LOCATED_IN address")
        elif between in ("in", ", in") and heads_phrase and _can_contain(right, left):
            if (
                names.word(right.start - 1) != "in"
                or _hangs_from(right, left, names)
                or is_state(right)
                or is_country(right)
            ):
                yield Found(left, "LOCATED_IN", right, "LOCATED_IN preposition")
        elif between in ("'s", "'") and _can_contain(left, right):
            if heads_phrase or names.word(right.end) in CLASSIFIERS[PLACE]:
                yield Found(right, "LOCATED_IN", left, "LOCATED_IN possessive")
    elif kinds == (PERSON, ORGANIZATION):
        if between in ("of", ", of", ", from") or (
            between in ("from", "at") and _speaks(left, names)
        ):
            if heads_phrase or names.word(right.end) in ("'s", "’s"):
                for person in _with_partners(left, names):
                    yield Found(person, "WORKS_FOR", right, "WORKS_FOR preposition")
    elif kinds == (ORGANIZATION, PERSON):
        if between in ("'s", "'") and _ends_phrase(right, names):
            yield Found(right, "WORKS_FOR", left, "WORKS_FOR possessive")
    elif kinds == (PERSON, PLACE) and heads_phrase:
        if between in ("of", ", of", ", from") or (between == "from" and _speaks(left, names)):
            relation = "CITIZEN_OF" if is_country(right) else "LIVES_IN"
            yield Found(left, relation, right, f"{relation} preposition")
        elif re.fullmatch(r"[,(] [dri] ?-", between) and is_state(right):
            yield Found(left, "LIVES_IN", right, "LIVES_IN office")
    elif kinds == (PLACE, PERSON):
        if between in ("'s", "'") and is_country(left) and _ends_phrase(right, names):
            yield Found(right, "CITIZEN_OF", left, "CITIZEN_OF possessive")
    elif kinds == (GROUP, PERSON):
        if not between and is_nationality(left) and _ends_phrase(right, names):
            yield Found(right, "CITIZEN_OF", left, "CITIZEN_OF title")
    elif kinds == (ORGANIZATION, PLACE) and heads_phrase:
        if between in ("of", ", of") or (
            between in ("in", ", in", "at") and _is_seated(left, names)
        ):
            yield Found(left, "BASED_IN", right, "BASED_IN preposition")
    elif kinds == (PLACE, ORGANIZATION):
        if between in ("'s", "'") or (right.start == left.end and _modifies(left, names)):
            yield Found(right, "BASED_IN", left, "BASED_IN possessive")


def _hyphenated(place: Name, names: Names) -> Iterator[Found]:
    """ "Oslo-based Norvik", "Oslo-born Ada Quill"."""
    word = names.word(place.end + 1)
    if word not in ("based", "born", "headquartered"):
        return
    doc, index = names.doc, place.end + 2
    while (
        index < len(doc)
        and not names.at(index)
        and doc[index].tag_.startswith(("NN", "JJ", "HYPH", "VBG"))
    ):
        index += 1
    name = names.at(index)
    if name is None or name.kind not in (PERSON, ORGANIZATION):
        noun = doc[place.end + 1].head
        name = names.described(noun) if noun.i > place.end + 1 else None
    elif not _heads_phrase(name, names) and names.word(name.end) not in ("'s", "’s"):
        return
    if name and name.kind == PERSON:
        relation = "BORN_IN" if word == "born" else "LIVES_IN"
        yield Found(name, relation, place, f"{relation} compound")
    elif name and name.kind == ORGANIZATION and word != "born":
        yield Found(name, "BASED_IN", place, "BASED_IN compound")


def _is_address(town: Name, region: Name, names: Names) -> bool:
    """ "Tromsø, Norway" is an address; "Sweden, Norway and Finland" is a list."""
    if not _can_contain(region, town):
        return False
    after = names.word(region.end)
    if is_state(region) or is_country(region):
        if names.root(region).dep_ in ("nsubj", "poss", "compound") and after[:1].isalpha():
            return False
        following = names.at(region.end + 1)
        listed = after in ("and", "or") and following and names.word(following.end) != ","
        return not (listed and region.text.lower() in CITIES_NAMED_AS_STATES)
    before = names.at(town.start - 2) if names.word(town.start - 1) == "," else None
    following = names.at(region.end + 1) or names.at(region.end + 2)
    if before or (following and following.kind == PLACE and not is_country(following)):
        return False
    return after not in ("and", "or") and names.root(region).dep_ in ("appos", "conj", "npadvmod")


def _can_contain(outer: Name, inner: Name) -> bool:
    if is_country(inner) or outer.label == "FAC":
        return False
    if is_state(inner) and inner.text.lower() not in CITIES_NAMED_AS_STATES:
        return is_country(outer) and outer.text.replace(".", "") in (
            "US",
            "USA",
            "United States",
            "Canada",
            "Australia",
        )
    return True


def _heads_phrase(name: Name, names: Names) -> bool:
    root = names.root(name)
    if root.dep_ in ("compound", "nmod", "amod", "poss") and root.head.i >= name.end:
        return names.meant(root.head) == name or names.word(name.end) in (",", ".", "")
    return names.word(name.end) != "-"


def _ends_phrase(name: Name, names: Names) -> bool:
    """False for the person in "Oslo's Ada Quill Museum" or "Norvik's Quill deal"."""
    return _heads_phrase(name, names) or names.word(name.end) in ("'s", "’s")


def _hangs_from(name: Name, other: Name, names: Names) -> bool:
    return names.root(other).is_ancestor(names.root(name))


def _modifies(name: Name, names: Names) -> bool:
    return names.root(name).dep_ in ("compound", "nmod", "amod")


def _speaks(person: Name, names: Names) -> bool:
    """In "said Quill from Norvik" the phrase describes her; in "signed Quill from Norvik" not."""
    root = names.root(person)
    return root.dep_ == "nsubj" or root.head.lemma_ == "say"


def _is_seated(organization: Name, names: Names) -> bool:
    if INSTITUTION.search(organization.text):
        return True
    # "An analyst at Norvik in Oslo" places an office, which is as near as such a sentence gets.
    return False


def _with_partners(person: Name, names: Names) -> list[Name]:
    """ "Quill and Reed of Norvik" places both, unless the first has a title or a phrase of her own."""
    other = names.at(person.start - 2) if names.word(person.start - 1) == "and" else None
    if other and other.kind == PERSON and names.word(other.start - 1) in ("", "by", "said", "."):
        return [other, person]
    return [person]
