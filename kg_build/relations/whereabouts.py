"""Where a place or an organization is, by the names beside it: "Tromsø, Norway"."""

from collections.abc import Iterator

from kg_build.mentions.english import POSSESSIVE_S
from kg_build.mentions.labels import CONCEPT, ORGANIZATION, PERSON, PLACE
from kg_build.relations.found import Found
from kg_build.relations.geography import can_contain, is_city, is_country, is_region, is_state
from kg_build.relations.names import CLASSIFIERS, LINKING, Name, Names
from kg_build.relations.source_lines import is_source
from kg_build.relations.vocabulary import BUILDING, COMPANIES, INSTITUTION, OCCUPATIONS, noun_word
from newsdata.text import words

PLACING = ("BASED_IN", "LOCATED_IN", "LIVES_IN")
APPOSED = ("appos", "conj", "npadvmod")
NESTING = ("LOCATED_IN address", "LOCATED_IN preposition")
# A name before one of these is the name of a site: "the Halden plant in Norway".
SITES = CLASSIFIERS[PLACE] | words(
    "provinces islands plant site base hill valley airport river cave"
)
PARTS_OF_A_PLACE = words("region province district area section islands neighborhood neighbourhood")


def place_and_place(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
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
        # In "approval for Norvik in Canada", the first name is no place.
        party = names.word(left.start - 1) in ("for", "with", "against", "by")
        wide = is_region(right) or names.word(right.end) in PARTS_OF_A_PLACE
        if not party and (wide or left.label == "FAC" or sited or _hangs_from(right, left, names)):
            for place in _with_nearby(left, names):
                if can_contain(right, place):
                    yield Found(place, "LOCATED_IN", right, "LOCATED_IN preposition")
    elif between == "'s" and can_contain(left, right) and _is_whole_place(right, names):
        yield Found(right, "LOCATED_IN", left, "LOCATED_IN possessive")


def organization_and_place(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    # "A Norwegian Embassy in Oslo" is not yet there.
    if not names.heads_phrase(right) or names.word(left.start - 1) in ("a", "an"):
        return
    fixed, typed = bool(INSTITUTION.search(left.text)), left.kind == ORGANIZATION
    region = names.at(right.end + 1) if names.word(right.end) == "," else None
    addressed = bool(region and is_state(region))
    *noun, link = between.split() or [""]
    if between == ",":
        seated = addressed or (fixed and is_state(right) and names.word(right.end) != ",")
    elif between in ("of", ", of"):
        seated = typed
    elif between in ("in", ", in", "at"):
        seated = fixed or (typed and (addressed or _employs_in_a_town(left, right, names)))
    else:
        described = 0 < len(noun) <= 2 and noun[-1] in ("company", "institute", "firm")
        seated = described and link == "in" and names.word(left.start - 1) == "the"
    if seated:
        yield _seated(left, right, "preposition")


def _employs_in_a_town(organization: Name, place: Name, names: Names) -> bool:
    """As in "a chemist at Norvik in Halden". In a great city, that is as likely a branch."""
    link = names.root(organization).head
    small = place.label == "GPE" and not (is_city(place) or is_region(place))
    return small and link.lower_ in LINKING and noun_word(link.head) in OCCUPATIONS


def place_and_organization(left: Name, between: str, right: Name, names: Names) -> Iterator[Found]:
    if between == "'s" and (_is_last_noun(right, names) or names.word(right.end) in COMPANIES):
        yield _seated(right, left, "possessive")
    elif not between and right.start == left.end:
        modifies = names.root(left).dep_ in ("compound", "nmod", "amod")
        if is_source(names.doc[left.start : left.end], names.doc[right.start : right.end]):
            yield Found(right, "BASED_IN", left, "BASED_IN source line")
        elif modifies and names.heads_phrase(right):
            yield _seated(right, left, "compound")


def scene(sentence: list[Name], names: Names) -> Iterator[Found]:
    """In "In Oregon, snow closed schools in Salem", the opening holds the one other place."""
    places = [name for name in sentence if name.kind == PLACE]
    if len(places) != 2:
        return
    region, town = places
    opening = names.doc[names.sentence(region.start).start : region.start].text
    if opening != "In" or names.word(region.end) != "," or is_region(town) or is_state(town):
        return
    # A great city may be elsewhere: "In Norway, officials in Moscow are blamed".
    wide = is_state(region) or region.text.endswith("County")
    wide = wide or (is_region(region) and not is_city(town))
    placed = names.root(town).head.lower_ in ("in", "near", "over", "at")
    if wide and placed and names.heads_phrase(town) and can_contain(region, town):
        yield Found(town, "LOCATED_IN", region, "LOCATED_IN preposition")


def hyphenated(place: Name, names: Names) -> Iterator[Found]:
    """As in "Oslo-based Norvik", "Oslo-born Ada Quill"."""
    word = names.word(place.end + 1)
    if word not in ("based", "born", "headquartered"):
        return
    doc, index = names.doc, place.end + 2
    while index < len(doc) and not names.at(index):
        if not doc[index].tag_.startswith(("NN", "JJ", "HYPH", "VBG")):
            break
        index += 1
    name = names.at(index)
    if name is None or name.kind not in (PERSON, ORGANIZATION, CONCEPT):
        noun = doc[place.end + 1].head
        name = names.described(noun) if noun.i > place.end + 1 else None
    elif not names.is_whole(name):
        return
    if name and name.kind == PERSON:
        relation = "BORN_IN" if word == "born" else "LIVES_IN"
        yield Found(name, relation, place, f"{relation} compound")
    elif name and name.kind in (ORGANIZATION, CONCEPT) and word != "born":
        yield Found(name, "BASED_IN", place, "BASED_IN compound")


def wider_addresses(found: list[Found]) -> Iterator[Found]:
    """What is in "Tromsø, Norway" is in Norway too."""
    regions = {one.subject: one.object for one in found if one.rule in NESTING}
    for one in found:
        region = one.object
        # Each region follows its town, so this ends.
        while one.relation in PLACING and (wider := regions.get(region)) and wider > region:
            region = wider
            yield one._replace(object=region, rule=f"{one.relation} wider address")


def _seated(organization: Name, place: Name, how: str) -> Found:
    """A hotel or a prison is in a place; a hospital or a museum is an institution based there."""
    relation = "LOCATED_IN" if BUILDING.search(organization.text) else "BASED_IN"
    return Found(organization, relation, place, f"{relation} {how}")


def _is_address(town: Name, region: Name, names: Names) -> bool:
    """True of "Tromsø, Norway", and not of the list "Sweden, Norway and Finland"."""
    if is_country(town) or not can_contain(region, town) or names.word(region.end) in POSSESSIVE_S:
        return False
    after = names.word(region.end)
    following = names.at(region.end + 1) or names.at(region.end + 2)
    if names.root(region).dep_ in ("nsubj", "nsubjpass", "compound") and after[:1].isalpha():
        return "." in region.text and is_state(region)
    if is_region(region) or "." in region.text:
        # "Oslo, Sweden and Finland"
        listed = after in ("and", "or", ",") and following and is_country(following)
        # "Toronto, Korea and Madrid", and not "Toronto, Canada and Madrid, Spain"
        if after in ("and", "or") and following and following.kind == PLACE:
            listed = listed or not names.at(following.end + 1)
        return not (listed and is_country(region))
    before = names.at(town.start - 2) if names.word(town.start - 1) == "," else None
    nested = bool(following and (is_region(following) or is_state(following)))
    if before or (following and following.kind == PLACE and not nested):
        return False
    placed = names.root(town).dep_ == "pobj" or town.text.isupper() or nested
    return placed and after not in ("and", "or") and names.root(region).dep_ in APPOSED


def _is_last_noun(name: Name, names: Names) -> bool:
    """False for "Norway's Norvik Cup victory", even where the parser missed the compound."""
    after = names.doc[name.end : name.end + 1]
    return names.is_whole(name) and not any(t.tag_ == "NN" and not t.ent_type_ for t in after)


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
    # So it has in "Halden Park in Essex and Norvik Park in Kent", where it is a region itself.
    before = names.word(other.start - 1)
    placed = before == "," or (before == "in" and names.at(other.start - 2))
    return [place] if placed else [place, other]


def _hangs_from(name: Name, other: Name, names: Names) -> bool:
    return names.root(other).is_ancestor(names.root(name))
