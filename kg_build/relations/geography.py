"""The little that the rules must know of places, peoples and schools."""

import re

from kg_build.mentions.gazetteers import CITIES, Place, place_named, place_of_demonym
from kg_build.mentions.labels import CONCEPT, GROUP
from kg_build.relations.names import Name

# Countries within a country, which have citizens and teams as far as the news is concerned.
NATIONS = ("England", "Scotland", "Wales", "Northern Ireland", "Korea")
# Each is a city as well as a state.
CITY_STATES = ("New York", "Washington")
# Parties that are taken for a Group, like a nationality, or for nothing.
PARTY = re.compile(
    r"(?i)tor(y|ies)|conservatives?|labou?r|republicans?|gop"
    r"|(lib(eral)? |social )?dem(ocrat(ic)?)?s?"
)
SCHOOL = re.compile(
    r"(?i)universi|college|school|academy|institut|polytech|politec|conservato|seminary|[ée]cole"
    r"|\b(state|tech)$|^u\.?c\.? "
)


def _place(name: Name) -> Place | None:
    # The last full stop of "Vt." may have been taken for the sentence's.
    return place_named(name.text) or place_named(name.text.rstrip(".").capitalize() + ".")


def is_country(name: Name) -> bool:
    place = _place(name)
    return bool(place and (place.country == place.name or place.name in NATIONS))


def is_state(name: Name) -> bool:
    place = _place(name)
    return bool(place and (place.is_state or place.name in CITY_STATES))


def is_city(name: Name) -> bool:
    return name.text.lower() in CITIES


def is_region(name: Name) -> bool:
    """A country, a state or a continent: something that no town contains."""
    place = _place(name)
    return bool(place and place.name not in (*CITY_STATES, "Los Angeles"))


def can_contain(outer: Name, inner: Name) -> bool:
    """False where the gazetteer knows better: Sweden is not in Norway, nor Texas in Ohio."""
    large, small = _place(outer), _place(inner)
    if outer.label == "FAC":
        return False
    if is_city(inner) and is_city(outer):
        return False
    if not small or not is_region(inner):
        return not (small and small == large)
    if not large:
        return False
    if small.is_state:
        return small.country == large.name
    if small.name in NATIONS:
        return large.name == "United Kingdom"
    return (
        is_country(inner) and large.country is None and is_region(outer) and not is_country(outer)
    )


def is_nationality(name: Name) -> bool:
    place = place_of_demonym(name.text)
    return bool(place and (place.country == place.name or place.name in NATIONS))


def is_demonym(name: Name) -> bool:
    return bool(place_of_demonym(name.text))


def is_party(name: Name) -> bool:
    return name.kind in (GROUP, CONCEPT) and bool(PARTY.fullmatch(name.text))


def is_school(name: Name) -> bool:
    return bool(SCHOOL.search(name.text))
