"""Relations between names that stand side by side: "Quill of Norvik", "Tromsø, Norway"."""

import re
from collections.abc import Iterator
from itertools import pairwise

from kg_build.relations.found import Found
from kg_build.relations.geography import (
    can_contain,
    is_city,
    is_country,
    is_nationality,
    is_party,
    is_region,
    is_state,
)
from kg_build.relations.names import (
    CLASSIFIERS,
    GROUP,
    ORGANIZATION,
    PERSON,
    PLACE,
    POSSESSIVES,
    UNTYPED,
    Name,
    Names,
)
from kg_build.relations.source_lines import is_source
from kg_build.relations.vocabulary import BUILDING, COMPANIES, INSTITUTION, words

WIDEST_GAP = 6
FILLERS = words(
    """the north south east west northern southern eastern western central northeast northwest
    southeast southwest northeastern northwestern southeastern southwestern downtown suburban
    nearby rural upstate far extreme"""
)
# What follows "of" after one of these is part of the title.
NOBLES = words("king queen prince princess duke duchess earl count baron baroness lord lady bishop")
PLACING = ("BASED_IN", "LOCATED_IN", "LIVES_IN")
NESTING = ("LOCATED_IN address", "LOCATED_IN preposition")
# A name before one of these is the name of a site: "the Halden plant in Norway".
SITES = CLASSIFIERS[PLACE] | words("provinces islands plant site base hill valley airport river cave")
PARTS_OF_A_PLACE = words("region province district area section islands neighborhood neighbourhood")
_ASIDE = re.compile(r"^(, \d+(?= ,)|\( \S+ \)) ?")
_PARTY_TAG = re.compile(r"[,(] [dri] ?-")


def neighbour_facts(sentence: list[Name], names: Names) -> Iterator[Found]:
    # An abbreviation in brackets stands between a name and its neighbour.
    named = [n for n in sentence if (names.word(n.start - 1), names.word(n.end)) != ("(", ")")]
    for left, right in pairwise(named):
        if right.start - left.end <= WIDEST_GAP and (rule := _RULES.get((left.kind, right.kind))):
            between = [names.word(index) for index in range(left.end, right.start)]
            kept = ["'s" if word in POSSESSIVES else word for word in between if word not in FILLERS]
            if kept or not between:
                yield from rule(left, _ASIDE.sub("", " ".join(kept)), right, names)
    yield from _scene(sentence, names)
    for name in sentence:
        if name.kind == PLACE and names.word(name.end) == "-":
            yield from _hyphenated(name, names)


def wider_addresses(found: list[Found]) -> Iterator[Found]:
    """What is in "Tromsø, Norway" is in Norway too."""
    regions = {one.subject: one.object for one in found if one.rule in NESTING}
    for one in found:
        region = one.object
        # Each region follows its town, so this ends.
        while one.relation in PLACING and (wider := regions.get(region)) and wider > region:
            region = wider
            yield one._replace(object=region, rule=f"{one.relation} wider address")


def _place_and_place(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    *site, link = between.split() or [""]
    sited = bool(site) and site[-1] in SITES and "," not in site
    if sited and (link == "in" or (link == "of" and site[-1] in PARTS_OF_A_PLACE)):
        between = "in"
    if between == "," and _is_address(left, right, names):
        yield Found(left, "LOCATED_IN", right, "LOCATED_IN address")
        for other in _with_nearby(left, names)[1:] if is_state(right) else ():
            if not is_city(other) and can_contain(right, other):
                yield Found(other, "LOCATED_IN", right, "LOCATED_IN preposition")
    elif between in ("in", ", in") and _is_whole_place(right, names) and can_contain(right, left):
        if is_region(right) or left.label == "FAC" or sited or _hangs_from(right, left, names):
            for place in _with_nearby(left, names):
                if can_contain(right, place):
                    yield Found(place, "LOCATED_IN", right, "LOCATED_IN preposition")
    elif between == "'s" and can_contain(left, right):
        if _is_whole_place(right, names):
            yield Found(right, "LOCATED_IN", left, "LOCATED_IN possessive")


def _person_and_organization(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    # "Quill of the smaller Norvik", "Quill of the drug maker Norvik"
    first, *middle = between.removeprefix(", ").split() or [""]
    described = names.doc[right.start - len(middle) : right.start]
    if first == "of" and middle and all(token.tag_[:2] in ("JJ", "NN") for token in described):
        between = "of" if middle[-1] in COMPANIES or described[-1].tag_[:2] == "JJ" else between
    linked = between in ("of", ", of", ", from") or (between in ("from", "at") and _speaks(left, names))
    whole = _is_whole(right, names) or names.word(right.end) in COMPANIES
    if linked and whole and not _is_noble(left, names):
        for person in _with_partner(left, names):
            yield Found(person, "WORKS_FOR", right, "WORKS_FOR preposition")
            # "Quill of Norvik University's Halden School"
            part = names.at(right.end + 1) if names.word(right.end) in POSSESSIVES else None
            if part and part.kind == ORGANIZATION:
                yield Found(person, "WORKS_FOR", part, "WORKS_FOR preposition")


def _organization_and_person(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    if between == "'s" and _is_whole(right, names):
        yield Found(right, "WORKS_FOR", left, "WORKS_FOR possessive")


def _person_and_place(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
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


def _place_and_person(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    if between == "'s" and is_country(left) and _is_whole(right, names):
        yield Found(right, "CITIZEN_OF", left, "CITIZEN_OF possessive")


def _group_and_person(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    if not between and _is_whole(right, names) and not left.text.endswith("ans"):
        if is_nationality(left):
            yield Found(right, "CITIZEN_OF", left, "CITIZEN_OF title")
        elif is_party(left):
            yield Found(right, "MEMBER_OF", left, "MEMBER_OF party")


def _organization_and_place(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    if not names.heads_phrase(right):
        return
    fixed = bool(INSTITUTION.search(left.text))
    # "A Norwegian Embassy in Oslo" is not yet there.
    if names.word(left.start - 1) in ("a", "an"):
        return
    # "The Norvik company in Halden"
    *noun, link = between.split() or [""]
    if link == "in" and 0 < len(noun) <= 2 and noun[-1] in ("company", "institute", "firm"):
        fixed, between = names.word(left.start - 1) == "the", link
    # "Norvik Hospital, Salem, Ore."
    region = names.at(right.end + 1) if names.word(right.end) == "," else right
    addressed = between == "," and region and is_state(region) and (fixed or region != right)
    owned = between in ("of", ", of") and left.kind == ORGANIZATION
    # "Norvik in Salem, Ore." gives an address, as "Norvik in China" does not.
    fixed = fixed or bool(region and region != right and is_state(region) and left.kind == ORGANIZATION)
    if owned or addressed or (between in ("in", ", in", "at") and fixed):
        yield _seated(left, right, "preposition")


def _place_and_organization(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    if between == "'s":
        yield _seated(right, left, "possessive")
    elif not between and right.start == left.end:
        modifies = names.root(left).dep_ in ("compound", "nmod", "amod")
        if is_city(left) and is_source(names.doc[right.start : right.end]):
            yield Found(right, "BASED_IN", left, "BASED_IN source line")
        elif modifies and names.heads_phrase(right):
            yield _seated(right, left, "compound")


_RULES = {
    (PLACE, PLACE): _place_and_place,
    (PERSON, ORGANIZATION): _person_and_organization,
    (ORGANIZATION, PERSON): _organization_and_person,
    (PERSON, PLACE): _person_and_place,
    (PLACE, PERSON): _place_and_person,
    (GROUP, PERSON): _group_and_person,
    (ORGANIZATION, PLACE): _organization_and_place,
    (UNTYPED, PLACE): _organization_and_place,
    (PLACE, ORGANIZATION): _place_and_organization,
}


def _seated(organization: Name, place: Name, how: str) -> Found:
    """A hotel or a prison is in a place; it has no headquarters there."""
    relation = "LOCATED_IN" if BUILDING.search(organization.text) else "BASED_IN"
    return Found(organization, relation, place, f"{relation} {how}")


def _scene(sentence: list[Name], names: Names) -> Iterator[Found]:
    """"In Oregon, snow closed schools in Salem": the opening sets the scene for the one place."""
    places = [name for name in sentence if name.kind == PLACE]
    if len(places) != 2:
        return
    scene, town = places
    opens = scene.start - 1 == names.sentence(scene.start).start and names.word(scene.start - 1) == "in"
    if not opens or names.word(scene.end) != "," or not (is_region(scene) or scene.text.endswith("County")) or is_region(town) or is_state(town):
        return
    # A great city may be elsewhere: "In Norway, officials in Washington are blamed".
    placed = names.root(town).head.lower_ in ("in", "near", "over", "at") and (is_state(scene) or not is_city(town))
    if placed and names.heads_phrase(town) and can_contain(scene, town):
        yield Found(town, "LOCATED_IN", scene, "LOCATED_IN preposition")


def _hyphenated(place: Name, names: Names) -> Iterator[Found]:
    """"Oslo-based Norvik", "Oslo-born Ada Quill"."""
    word = names.word(place.end + 1)
    if word not in ("based", "born", "headquartered"):
        return
    doc, index = names.doc, place.end + 2
    while index < len(doc) and not names.at(index):
        if not doc[index].tag_.startswith(("NN", "JJ", "HYPH", "VBG")):
            break
        index += 1
    name = names.at(index)
    if name is None or name.kind not in (PERSON, ORGANIZATION, UNTYPED):
        noun = doc[place.end + 1].head
        name = names.described(noun) if noun.i > place.end + 1 else None
    elif not _is_whole(name, names):
        return
    if name and name.kind == PERSON:
        relation = "BORN_IN" if word == "born" else "LIVES_IN"
        yield Found(name, relation, place, f"{relation} compound")
    elif name and name.kind in (ORGANIZATION, UNTYPED) and word != "born":
        yield Found(name, "BASED_IN", place, "BASED_IN compound")


def _is_address(town: Name, region: Name, names: Names) -> bool:
    """"Tromsø, Norway" is an address; "Sweden, Norway and Finland" is a list."""
    if is_country(town) or not can_contain(region, town) or names.word(region.end) in POSSESSIVES[:2]:
        return False
    after = names.word(region.end)
    following = names.at(region.end + 1) or names.at(region.end + 2)
    if names.root(region).dep_ in ("nsubj", "nsubjpass", "compound") and after[:1].isalpha():
        return "." in region.text and is_state(region)
    if is_region(region) or "." in region.text:
        # "Oslo, Sweden and Finland"
        listed = after in ("and", "or", ",") and following and is_country(following)
        return not (listed and is_country(region))
    before = names.at(town.start - 2) if names.word(town.start - 1) == "," else None
    if before or (following and following.kind == PLACE and not is_region(following)):
        return False
    return after not in ("and", "or") and names.root(region).dep_ in ("appos", "conj", "npadvmod")


def _is_whole(name: Name, names: Names) -> bool:
    """False for the person in "Oslo's Ada Quill museum" or "Norvik's Quill deal"."""
    return names.heads_phrase(name) or names.word(name.end) in POSSESSIVES


def _is_whole_place(name: Name, names: Names) -> bool:
    return names.heads_phrase(name) or names.word(name.end) in CLASSIFIERS[PLACE]


def _with_nearby(place: Name, names: Names) -> list[Name]:
    """One region may serve two places: "Salem and Eugene, Ore.", "Halden near Salem, Ore."."""
    if names.word(place.start - 1) not in ("and", "or", "near", "outside"):
        return [place]
    other = names.at(place.start - 2 - (names.word(place.start - 2) in SITES))
    if not other or other.kind != PLACE or is_region(other):
        return [place]
    # In "Oslo, Norway and Salem, Ore." the one before already has its own.
    return [place] if names.word(other.start - 1) == "," else [place, other]


def _is_noble(person: Name, names: Names) -> bool:
    return not NOBLES.isdisjoint((names.word(person.start), names.word(person.start - 1)))


def _hangs_from(name: Name, other: Name, names: Names) -> bool:
    return names.root(other).is_ancestor(names.root(name))


def _speaks(person: Name, names: Names) -> bool:
    """In "said Quill from Norvik" the phrase describes her; in "signed Quill from Norvik" not."""
    root = names.root(person)
    return root.dep_ == "nsubj" or root.head.lemma_ == "say"


def _with_partner(person: Name, names: Names) -> list[Name]:
    """"Quill and Reed of Norvik" places both, unless the first has a title or a phrase of her own."""
    other = names.at(person.start - 2) if names.word(person.start - 1) == "and" else None
    if other and other.kind == PERSON and names.word(other.start - 1) in ("", "by", "said", "."):
        return [other, person]
    return [person]
