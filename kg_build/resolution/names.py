"""Normalizing and comparing names: blocking keys, acronyms, and the parts of a person's name."""

import re
from typing import NamedTuple

from kg_build.mentions import english
from kg_build.mentions.gazetteers import full_form, known_place, usual_gender
from kg_build.mentions.spellings import is_common
from kg_build.resolution.memory import name_cache
from newsdata.text import strip_accents
from newsdata.text import words as word_set

_POSSESSIVE = re.compile(r"['’]s$")
# Dropped without leaving a space: apostrophes, the dots in `U.S.` and the slash in `A/S`.
_DROPPED = re.compile(r"['’]|(?<=\b\w)\.(?=\w\b)|(?<=\ba)/(?=s$)")
# `+` and `#` are kept, to tell C from C++ and C#. Other punctuation separates words.
_BREAKS = re.compile(r"[\s!-\"$-*,-/:-@\[-`{-~®™©«»·\u2010-\u2027]+")
_SPACES = re.compile(r"(?<!\d) | (?!\d)")
# An acronym may skip these words.
_MINOR_WORDS = english.CONNECTORS - english.PARTICLES | {"de"}
_COUNTRY_CODES = ("us", "uk", "un")
_SAME_WORD = {
    "st": "saint",
    "mt": "mount",
    "ft": "fort",
    "utd": "united",
    "dept": "department",
    "for": "of",
    "centre": "center",
    "defence": "defense",
    "organisation": "organization",
}

# Many countries have an institution whose name is one of these words, or ordinary words around one.
_INSTITUTIONS = word_set(
    """treasury ministry department court parliament senate congress assembly cabinet government
    army navy police party labour labor conservative conservatives tory tories liberals socialists
    greens democrats republicans"""
)
_INTERNATIONAL = word_set("international world european united african")

_GENERATIONS = {"jnr": "jr", "junior": "jr", "snr": "sr"}


@name_cache
def plain_words(name: str) -> tuple[str, ...]:
    """A name's words without case, accents or punctuation."""
    if name.isascii() and name.replace(" ", "").isalnum():
        return tuple(name.lower().split())
    text = strip_accents(name.replace("™", "")).casefold()
    text = _DROPPED.sub("", text).replace("&", " and ")
    return tuple(filter(None, _BREAKS.split(text))) or (name,)


def plain(name: str) -> str:
    """A name without case, accents or punctuation."""
    return " ".join(plain_words(name))


@name_cache
def core_words(name: str) -> tuple[str, ...]:
    """The words that identify a name: no opening `the`, and no `Inc.` or `and Co`."""
    words = [_SAME_WORD.get(word, word) for word in plain_words(_POSSESSIVE.sub("", name))]
    if len(words) > 1 and words[0] == "the":
        del words[0]
    while len(words) > 1 and words[-1] in english.LEGAL_FORMS:
        del words[-2 if words[-2] == "and" and len(words) > 2 else -1 :]
    return tuple(words)


def name_key(name: str) -> str:
    """What the spellings of one name share: `Norvik, Inc.` and `NORVIK` give `norvik`."""
    return " ".join(core_words(name))


@name_cache
def blocking_key(name: str) -> str:
    """The key under which equal names meet.

    It is `name_key` without spaces, so that Wal-Mart equals Walmart. Spaces between digits stay.
    """
    return _SPACES.sub("", name_key(name))


@name_cache
def has_legal_form(name: str) -> bool:
    words = plain_words(name)
    return len(words) > 1 and words[-1] in english.LEGAL_FORMS


def is_acronym(name: str) -> bool:
    """`FTC`, `U.N.` and `MoD`, but not `Fed`."""
    letters = name.replace(".", "").replace("&", "")
    capitals = sum(map(str.isupper, letters))
    return letters.isalpha() and len(letters) <= 7 and capitals >= max(2, len(letters) - 1)


@name_cache
def national_institution(name: str) -> tuple[str | None, str] | None:
    """For a name that other countries may use too, the place that opens it and the key of the rest.

    `US Treasury` gives the United States and `treasury`, and `Ministry of Health` has no place.
    """
    first, _, rest = name.partition(" ")
    place = known_place(_POSSESSIVE.sub("", first)) if rest else None
    own = core_words(rest if place else name)
    head = own[own.index("of") - 1 if "of" in own[1:] else -1]
    if head not in _INSTITUTIONS and own[-2:] not in (("central", "bank"), ("air", "force")):
        return None
    others = set(own) - _INSTITUTIONS - {"supreme"}
    if others & _INTERNATIONAL or not all(map(is_common, others)):
        return None
    return place.name if place else None, "".join(own)


def is_pairing(name: str) -> bool:
    """Whether the name is two plurals that play each other: `Otters-Ravens`."""
    return bool(re.search(r"s[-/]\w+s\b", name))


@name_cache
def initials(name: str) -> frozenset[str]:
    """The acronyms that a name could have, in lower case."""
    found: set[str] = set()
    # An acronym is not abbreviated again: ABC Partners is not AP.
    first = name.split()[0] if " " in name and not name.isupper() else ""
    if is_acronym(first) and plain(first) not in _COUNTRY_CODES:
        return frozenset()
    for spelling in (plain_words(name), core_words(name)):
        # An acronym writes "and" as "&" or leaves it out: Standard & Poor's is not SAP.
        words = [word for word in spelling if word != "and"] or spelling
        for start in (0, 1) if words[0] in _COUNTRY_CODES else (0,):
            found.add(words[0] * start + "".join(word[0] for word in words[start:]))
            found.add("".join(word[0] for word in words[start:]))
            found.add("".join(word[0] for word in words[start:] if word not in _MINOR_WORDS))
    return frozenset(letters for letters in found if len(letters) > 1)


def clippings(name: str) -> set[str]:
    """The keys of the clipped forms of a two-word name, such as Lib Dems and Man City."""
    words = core_words(name)
    if len(words) != 2 or len(words[0]) < 6:
        return set()
    first, second = words
    return {first[:n] + end for n in (3, 4) for end in (second, second[:3], second[:3] + "s")}


def abbreviates(short: str, name: str) -> bool:
    """Whether `name` holds the letters of `short` in order, and starts with the same letter.

    So Ofcom abbreviates Office of Communications.
    """
    wanted, letters = "".join(core_words(short)), "".join(plain_words(name))
    remaining = iter(letters)
    return wanted[0] == letters[0] and all(letter in remaining for letter in wanted)


class PersonName(NamedTuple):
    given: tuple[str, ...]
    """Empty for a one-word name, which may be a surname or a first name."""
    surname: str
    generation: str
    """`jr`, `iii` and so on, or empty."""
    rank: str
    """`prince`, `lord` and so on, or empty."""

    @property
    def gender(self) -> str | None:
        return title_gender(self.rank) or (usual_gender(self.given[0]) if self.given else None)


@name_cache
def person_name(name: str) -> PersonName:
    # Each initial is a word, and a double-barrelled name is one.
    spaced = name.replace(".", ". ").replace(" -", "-")
    words = ["".join(plain_words(word)) for word in spaced.split()]
    while len(words) > 1 and words[0] in english.OFFICES:
        del words[0]
    rank = words.pop(0) if len(words) > 1 and words[0] in english.ROYAL_TITLES else ""
    generation = words.pop() if len(words) > 1 and words[-1] in english.GENERATIONS else ""
    surname = words.pop()
    # A particle may open the name (al-Sadr, bin Laden), but Al Quill has a first name.
    while words and words[-1] in english.PARTICLES and words != ["al"]:
        surname = words.pop() + surname
    return PersonName(tuple(words), surname, _GENERATIONS.get(generation, generation), rank)


def title_gender(title: str | None) -> str | None:
    if title in english.MALE_TITLES:
        return "male"
    return "female" if title in english.FEMALE_TITLES else None


def may_be_one(first: PersonName, second: PersonName) -> bool:
    """Whether two full names can be one person's.

    They may differ by initials, short forms such as Bill for William, and omitted middle names.
    """
    return (
        (first.surname, first.generation) == (second.surname, second.generation)
        and _given_names_agree(first.given[0], second.given[0])
        and all(map(_given_names_agree, first.given[1:], second.given[1:]))
    )


def _given_names_agree(first: str, second: str) -> bool:
    if 1 in (len(first), len(second)):
        return first[0] == second[0]
    return full_form(first) == full_form(second)
