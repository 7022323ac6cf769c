"""Within one article, which person a surname, a first name or an initial means."""

from collections import defaultdict

from kg_build.alignment.names import is_acronym
from kg_build.alignment.persons import may_be_one
from kg_build.alignment.referents import Draft
from kg_build.alignment.votes import FIRM, type_by_shape
from kg_build.mentions import english
from kg_build.mentions.people import is_given_name
from kg_build.mentions.places import place_named
from kg_build.mentions.spellings import is_common


def join_people(referents: list[Draft]) -> None:
    """Let each person absorb their shorter names, which are left with no rows."""
    alone = {r.key: r for r in referents if len(r.words) == 1}
    for referent in referents:
        if referent.type != "Person" and _is_used_like_a_person(referent, alone):
            referent.count("Person", referent.votes[referent.type] + 1)
            referent.weigh(referent.votes, ())
    people = [r for r in referents if r.type == "Person" and (r.person.given or r.person.rank)]
    by_name: dict[str, list[Draft]] = defaultdict(list)
    for person in sorted(people, key=lambda r: (-len(r.person.given), -len(r.name), r.position)):
        person.gender = person.gender or person.person.gender
        fuller = [p for p in by_name[person.person.surname] if _is_fuller(p, person)]
        if len(fuller) == 1:
            fuller[0].absorb(person)
        else:
            for word in {person.person.surname, *person.person.given[:1], *person.words[-1:]}:
                by_name[word].append(person)
    # Those with a title choose first, since they tell the gender of the one they choose.
    for bare in sorted(referents, key=lambda r: r.gender is None):
        if bare.size and not bare.place and not bare.person.given and not bare.person.rank:
            namesakes = by_name.get(bare.person.surname)
            if namesakes and (bearer := _bearer(bare, namesakes)):
                bare.weigh({"Person": FIRM * bare.size}, ("Person",))
                bearer.absorb(bare)
                bearer.shortened = True


def _is_used_like_a_person(referent: Draft, alone: dict[str, Draft]) -> bool:
    """The recogniser takes many a full name for a company's, but those go by their first word."""
    name = referent.person
    surname = alone.get(name.surname)
    if len(name.given) != 1 or not surname or type_by_shape(referent.name):
        return False
    if surname.place or surname.definite:
        return False
    if "Person" in surname.firm:
        return not referent.firm
    if referent.firm or referent.definite or referent.place or surname.firm:
        return False
    first = name.given[0]
    ordinary = is_common(first) or is_common(name.surname) or place_named(first.title())
    team = name.surname.endswith("s") and surname.type != "Person"
    return not (ordinary or team or first in alone or is_acronym(referent.name.split()[0]))


def _is_fuller(fuller: Draft, person: Draft) -> bool:
    one, other = fuller.person, person.person
    if not one.given or not fuller.may_join(person):
        return False
    if not other.given:
        return other.surname == (one.surname if other.rank in english.PEERAGE else "")
    return may_be_one(one, other)


def _bearer(bare: Draft, people: list[Draft]) -> Draft | None:
    """Who in the article a single name means."""
    if bare.firm and "Person" not in bare.firm:
        return None
    name = bare.person
    people = [
        p for p in people if p.may_join(bare) and name.generation in ("", p.person.generation)
    ]
    if bare.definite and bare.type != "Person":
        return None
    if not is_given_name(name.surname):
        # Norvik is no first name, even if the recogniser took Norvik Messenger for a person.
        people = [
            p
            for p in people
            if name.surname in (p.person.surname, p.words[-1]) or not is_common(p.person.surname)
        ]
    return min(
        people,
        key=lambda p: (
            p.person.generation != name.generation,
            p.person.surname != name.surname,
            bare.gender is not None and p.gender is None,
            p.position,
        ),
        default=None,
    )
