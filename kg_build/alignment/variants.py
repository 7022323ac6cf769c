"""Giving one key to the forms of a name that only the whole archive shows to be forms of it."""

from collections import Counter, defaultdict
from sys import intern

from kg_build.alignment.names import key_of
from kg_build.alignment.referents import Referent
from kg_build.alignment.votes import UNSURE
from kg_build.mentions.places import known_place

BARE_GENITIVE = frozenset({"da", "de", "nb", "nl", "nn", "no", "sv"})
# A name has no `'s` of its own if more than this many articles leave it out for each that shows it.
MOSTLY_BARE = 5


def join_variants(referents: list[Referent]) -> None:
    _join_genitives(referents)
    _join_names_with_s(referents)
    _join_plurals(referents)
    _join_national_bodies(referents)


def _join_genitives(referents: list[Referent]) -> None:
    """`Danmarks` is `Danmark`, in a language that writes no apostrophe."""
    speakers = [referent for referent in referents if referent.language in BARE_GENITIVE]
    keys = {referent.key for referent in speakers}
    for referent in speakers:
        if len(referent.key) > 4 and referent.name.endswith("s") and referent.key[:-1] in keys:
            referent.rename(intern(referent.name[:-1].rstrip("'’")))
            referent.key = intern(referent.key[:-1])


def _join_names_with_s(referents: list[Referent]) -> None:
    """Once an article shows that the name is McDonald's, so is the one in "McDonald's sales".

    A name that is far more often written without `'s` has none, whatever one sentence suggested.
    """
    with_s = [referent for referent in referents if referent.name.endswith("'s")]
    shown = Counter(referent.key[:-1] for referent in with_s)
    without = [referent for referent in referents if referent.key in shown]
    bare = Counter(referent.key for referent in without if not referent.possessive)
    kept = {key for key, count in shown.items() if bare[key] <= MOSTLY_BARE * count}
    for referent in with_s:
        if referent.key[:-1] not in kept:
            referent.rename(intern(referent.name[:-2]))
            referent.key = intern(referent.key[:-1])
            referent.weigh({"Concept": UNSURE}, ())
    for referent in without:
        someone_else = "Person" in referent.firm or referent.short_for or referent.place
        if referent.key in kept and referent.possessive and not someone_else:
            referent.rename(intern(f"{referent.name}'s"))
            referent.key = intern(f"{referent.key}s")
            if referent.type == "Person":
                referent.weigh({"Organization": UNSURE}, ("Organization",))


def _join_plurals(referents: list[Referent]) -> None:
    """A Tory is one of the Tories, whatever the recogniser made of either in some article."""
    keys = {referent.key for referent in referents}
    singular = {
        key: one
        for key in keys
        if (one := key[:-3] + "y" if key.endswith("ies") else key.removesuffix("s")) != key
        and one in keys
    }
    paired = {*singular, *singular.values()}
    referents = [referent for referent in referents if referent.key in paired]
    collective, every = Counter[str](), Counter[str]()
    for referent in referents:
        votes = referent.votes
        collective[referent.key] += votes.get("Group", 0) + votes.get("Event", 0)
        every[referent.key] += sum(votes.values())
    for referent in referents:
        if (key := referent.key) in singular and not referent.place:
            one = singular[key]
            if 3 * (collective[key] + collective[one]) >= every[key] + every[one]:
                referent.key = one


def _join_national_bodies(referents: list[Referent]) -> None:
    """The US Federal Reserve is the Federal Reserve, as long as no other country has one."""
    keys = {referent.key for referent in referents}
    national: dict[str, dict[str, list[Referent]]] = defaultdict(lambda: defaultdict(list))
    for referent in referents:
        if referent.type == "Organization" and len(referent.words) > 2:
            first, _, rest = referent.name.partition(" ")
            place = known_place(first)
            if place and place.country == place.name and key_of(rest) in keys:
                national[key_of(rest)][place.name].append(referent)
    for key, by_country in national.items():
        if len(by_country) == 1:
            for referent in next(iter(by_country.values())):
                # "British" may be part of the name itself; "UK" and "US" are the writer's.
                if referent.name.split()[0].isupper():
                    referent.key = key
