"""Comparing the spellings of names."""

import re

from kg_build.alignment.memory import remembered
from kg_build.mentions import english
from newsdata.text import strip_accents

_POSSESSIVE = re.compile(r"['’]s$")
_SILENT = re.compile(r"['’]|(?<=\b\w)\.(?=\w\b)|(?<=\ba)/(?=s$)")
# Symbols tell C from C++ and C#; other punctuation only separates words.
_BREAKS = re.compile(r"[\s!-\"$-*,-/:-@\[-`{-~®™©«»·\u2010-\u2027]+")
_SPACES = re.compile(r"(?<!\d) | (?!\d)")
_MINOR = english.CONNECTORS - english.PARTICLES | {"de"}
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


@remembered
def plain_words(name: str) -> tuple[str, ...]:
    """A name's words without case, accents or punctuation."""
    if name.isascii() and name.replace(" ", "").isalnum():
        return tuple(name.lower().split())
    text = strip_accents(name.replace("™", "")).casefold()
    text = _SILENT.sub("", text).replace("&", " and ")
    return tuple(filter(None, _BREAKS.split(text))) or (name,)


def plain(name: str) -> str:
    """A name without case, accents or punctuation."""
    return " ".join(plain_words(name))


@remembered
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


@remembered
def key_of(name: str) -> str:
    """What blocks a name. Only spaces between digits count, so that Wal-Mart is Walmart."""
    return _SPACES.sub("", name_key(name))


@remembered
def has_legal_form(name: str) -> bool:
    words = plain_words(name)
    return len(words) > 1 and words[-1] in english.LEGAL_FORMS


def is_acronym(name: str) -> bool:
    """`FTC`, `U.N.` and `MoD`, but not `Fed`."""
    letters = name.replace(".", "").replace("&", "")
    capitals = sum(map(str.isupper, letters))
    return letters.isalpha() and len(letters) <= 7 and capitals >= max(2, len(letters) - 1)


def is_pairing(name: str) -> bool:
    """Whether two plurals are set against each other, as in a fixture: `Otters-Ravens`."""
    return bool(re.search(r"s[-/]\w+s\b", name))


@remembered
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
            found.add("".join(word[0] for word in words[start:] if word not in _MINOR))
    return frozenset(letters for letters in found if len(letters) > 1)


def clippings(name: str) -> set[str]:
    """How a name of two words may be clipped, in lower case and as one word: Lib Dems, Man City."""
    words = core_words(name)
    if len(words) != 2 or len(words[0]) < 6:
        return set()
    first, second = words
    return {first[:n] + end for n in (3, 4) for end in (second, second[:3], second[:3] + "s")}


def abbreviates(short: str, name: str) -> bool:
    """Whether the letters of `short` run through `name` from its first, as Ofcom's do."""
    wanted, letters = "".join(core_words(short)), "".join(plain_words(name))
    remaining = iter(letters)
    return wanted[0] == letters[0] and all(letter in remaining for letter in wanted)
