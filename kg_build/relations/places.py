"""The conventions for addresses, and a guard against geography that is impossible or empty."""

from collections.abc import Iterator

from kg_build.mentions.gazetteers import CITIES, Place, known_place
from kg_build.mentions.labels import GROUP, PLACE
from kg_build.relations.candidates import Candidate
from kg_build.relations.names import Name, Names
from newsdata.text import words

# What is in a town is in its region too.
PLACING = ("BASED_IN", "LOCATED_IN", "LIVES_IN")
# Countries within a country, which have citizens as far as the news is concerned.
NATIONS = ("England", "Scotland", "Wales", "Northern Ireland", "Korea")
# Each is a city as well as a state.
CITY_STATES = ("New York", "Washington", "Los Angeles")
MEMBERSHIP = words("member membership join belong accession entry nation state country")


def is_plausible(candidate: Candidate, names: Names) -> bool:
    """False for a place in itself, a list taken for an address, or a citizen of a continent."""
    subject, relation, target = candidate[:3]
    place = _place(target)
    if relation == "LOCATED_IN":
        return _can_contain(target, subject)
    if relation == "CITIZEN_OF" and place:
        # "Ada Quill, Norway" signs a letter, and says only where she wrote it.
        signed = names.sentence(subject.start).text.strip() == f"{subject.text}, {target.text}"
        return _is_country(place) and not signed
    if relation == "MEMBER_OF" and subject.kind == PLACE and _place(subject):
        # A country is often named beside a union that it deals with, and is not in.
        return any(token.lemma_.lower() in MEMBERSHIP for token in names.sentence(subject.start))
    if relation == "BASED_IN":
        # "OSLO (AP)" says where the reporter was.
        before = names.doc[target.end : max(target.end, subject.start)]
        in_brackets = (names.word(subject.start - 1), names.word(subject.end)) == ("(", ")")
        return not (in_brackets and before and not any(token.is_lower for token in before))
    # "Muslim" is no nationality.
    return not (
        relation == "CITIZEN_OF" and names.type_of(target) == "grp" and target.kind == GROUP
    )


def with_addresses(candidates: list[Candidate], names: Names) -> Iterator[Candidate]:
    """A fact about "Salem, Oregon" holds for Oregon too. A birthplace is only Salem."""
    addresses = {
        one.subject: one
        for one in candidates
        if one.relation == "LOCATED_IN"
        and one.object.start == one.subject.end + 1
        and names.word(one.subject.end) in (",", "in")
    }
    for one in candidates:
        wider, place = [], one.object
        # Each region follows its town, so this ends.
        while address := addresses.get(place):
            place = address.object
            wider.append(one._replace(object=place, confidence=one.confidence * address.confidence))
        if one.relation in PLACING:
            yield from wider
        if one.relation != "BORN_IN" or not _has_narrower_birthplace(one, candidates, names):
            yield one


def _has_narrower_birthplace(birth: Candidate, candidates: list[Candidate], names: Names) -> bool:
    place = birth.object
    return any(
        (other.subject, other.relation) == (birth.subject, "BORN_IN")
        and other.object.end < place.start
        and names.sentence_number(other.object.start) == names.sentence_number(place.start)
        for other in candidates
    )


def _place(name: Name) -> Place | None:
    # The last full stop of "Vt." may have been taken for the sentence's.
    return known_place(name.text) or known_place(name.text.rstrip(".").capitalize() + ".")


def _is_country(place: Place) -> bool:
    return place.country == place.name or place.name in NATIONS


def _can_contain(outer: Name, inner: Name) -> bool:
    """False where the gazetteer knows better: Sweden is not in Norway, nor Texas in Ohio."""
    large, small = _place(outer), _place(inner)
    if inner.text.lower() in CITIES and outer.text.lower() in CITIES:
        return False
    if small is None:
        return True
    if small == large or small.name in CITY_STATES:
        return small != large
    if large is None:
        return False
    if small.name in NATIONS:
        return large.name == "United Kingdom" or large.country is None
    if small.is_state:
        return small.country == large.name
    return large.country is None
