"""The titles of offices: which spellings mean one office, and what kind of office it is."""

import re
from typing import NamedTuple

import polars as pl

from newsdata.text import fold, phrases, words

# Words before a title that describe its holder.
_MODIFIERS = words(
    """the a its new former ex then current outgoing incoming acting interim caretaker longtime
    veteran embattled ousted sacked"""
)
_JOINING_WORDS = words("of for to at in the and")
_ABBREVIATIONS = {
    "ceo": "chief executive",
    "cfo": "chief financial officer",
    "coo": "chief operating officer",
    "cto": "chief technology officer",
    "exec": "executive",
    "gen": "general",
    "gov": "governor",
    "lt": "lieutenant",
    "md": "managing director",
    "pm": "prime minister",
    "pres": "president",
    "sec": "secretary",
    "vp": "vice president",
}
# The key of a title that says only that someone is in charge.
HEAD = "head"
LEADER, MANAGER, CAPTAIN = "leader", "manager", "captain"
# Each key, and the other titles of the same office.
_SYNONYMS = {
    HEAD: "boss, chief, supremo",
    "chief executive": "chief executive officer, group chief executive",
    "chairman": """chair, chairwoman, chairperson, executive chairman, non executive chairman,
        chairman of the board, board chairman, party chairman""",
    "finance director": """chief financial officer, chief finance officer, finance chief,
        financial director""",
    LEADER: "party leader",
    MANAGER: "coach, head coach, player manager, player boss",
    CAPTAIN: "skipper",
    "prime minister": "premier, taoiseach",
    "chancellor": "chancellor of the exchequer",
    "foreign minister": "foreign affairs minister, external affairs minister",
    "editor": "editor in chief",
}
_KEYS = {title: key for key, titles in _SYNONYMS.items() for title in phrases(titles)}
# "Minister of finance" is the finance minister. "Secretary of state" alone has no other order.
_WITH_DEPARTMENT = re.compile(
    r"(shadow |deputy )?(minister|secretary|director)(?: of state)? (?:of|for) (?:the )?(.+)"
)

# Whoever has one of these leads the organization, team or place.
TOP_POSTS = phrases(
    """head, leader, chief executive, chairman, president, manager, managing director, editor,
    director general, secretary general, general secretary, prime minister, governor, mayor"""
)
# Several people may have one of these at once, whatever the extraction model says.
_SHARED = re.compile(
    r"""(co|joint|assistant|associate|junior|senior|regional|cabinet|government)\ .*
    | (executive\ |non\ executive\ )?(director|vice\ president|vice\ chairman)
    | (office\ )?minister | secretary | commissioner | commander | deputy | assistant | head | .*s
    """,
    re.VERBOSE,
)
_OF_A_COUNTRY = re.compile(r"(?!first |chief ).*\b(minister|secretary|chancellor|shadow)\b.*")
_OF_A_PLACE = re.compile(
    r".*\b(minister|chancellor|chief justice|pope|governor|mayor|attorney general)\b.*"
)
_IN_A_PARTY = phrases("secretary, general secretary, secretary general, press secretary")
# English news uses these titles without a country's name for one country only.
_COUNTRIES = {
    "home secretary": "United Kingdom",
    "shadow home secretary": "United Kingdom",
    "shadow chancellor": "United Kingdom",
    "chancellor of the exchequer": "United Kingdom",
    "lord chancellor": "United Kingdom",
    "taoiseach": "Ireland",
}


class Title(NamedTuple):
    name: str
    """In lower case, with abbreviations written out."""
    key: str
    """The same for all titles of one office."""
    exclusive: bool
    """Whether a new holder replaces the old one."""
    public: bool
    """Whether it is a post in government, so that a party's name beside it is not whose it is."""
    national: bool
    """Whether that government is a country's, and not a town's or a state's."""
    country: str | None
    """The country that the title implies."""


def parse_title(text: str) -> Title | None:
    """The title in words such as "acting CEO" or "Gov.". None if they hold no title."""
    parts = re.sub(r"[-/,]", " ", fold(text).replace(".", "")).split()
    while parts and (parts[0] in _MODIFIERS or parts[0] in _JOINING_WORDS):
        del parts[0]
    while parts and parts[-1] in _JOINING_WORDS:
        del parts[-1]
    if not parts:
        return None
    name = " ".join(_ABBREVIATIONS.get(part, part) for part in parts)
    key = name.replace("defense", "defence")
    if (found := _WITH_DEPARTMENT.fullmatch(key)) and found[3] != "state":
        key = f"{found[1] or ''}{found[3]} {found[2]}"
    key = _KEYS.get(key, key)
    national = bool(_OF_A_COUNTRY.fullmatch(key)) and name != "premier" and key not in _IN_A_PARTY
    return Title(
        name,
        key,
        exclusive=not _SHARED.fullmatch(key) or " of " in key,
        # Each party in opposition has shadow posts of its own.
        public=(national or key == "president" or bool(_OF_A_PLACE.fullmatch(key)))
        and not key.startswith("shadow "),
        national=national,
        country=_COUNTRIES.get(name),
    )


def title_table(texts: pl.Series) -> pl.DataFrame:
    """The fields of the Title in each distinct text, with that `text`."""
    parsed = ((text, parse_title(text)) for text in texts.drop_nulls().unique())
    schema = {"text": str, **Title.__annotations__, "country": str}
    rows = [(text, *title) for text, title in parsed if title]
    return pl.DataFrame(rows, schema=schema, orient="row")


def title_key(texts: pl.Series) -> pl.Series:
    """The key of the title in each text, or null."""
    titles = title_table(texts)
    return texts.replace_strict(titles["text"], titles["key"], default=None, return_dtype=pl.String)
