"""Lists of authors and of tags, from the ways in which people and programs write them."""

import ast
import csv
import html
import json
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress

from newsdata.readers import limits
from newsdata.readers.markup import one_line, plain
from newsdata.text import words

# The keys that may hold the name of an author or a tag, the best first.
NAME_KEYS = ("name", "display_name", "label", "term", "webTitle", "title", "text", "value")
# A text with one of these is divided only there, so that a name may hold a comma or an "and".
SEPARATOR = re.compile(r"[;|\n]")
COMMA = re.compile(r"[,，、]")
# A capital `Von` may begin a name, so it is not here.
BY = re.compile(r"(?i)^(?:(?:written |words )?by|af|av|por|par):? ")
# Spanish `y` is not here, since it joins the surnames of one person.
AND = re.compile(r",? (?:and|AND|&|og|och|und|et(?! al\b)) ")
SUFFIX = re.compile(r"(?i)(jr|sr|ii|iii|iv|ph\.?d|m\.?d|inc|ltd)\.?")
JOB_TITLE = re.compile(r"(?i)\b(editor|correspondent|reporter|writer|columnist|contributor)s?$")
# `Ada Quill in Oslo`, and `Ada Quill Diplomatic editor`.
NAME_AND_PLACE = re.compile(r"(\S+ .+?|Reuters) in [A-Z].*")
NAME_AND_JOB = re.compile(r"(\S+ \S+) [A-Z]\w+(?: [a-z]+)* (?:editor|correspondent|reporter)")
INITIALS = re.compile(r"(?:[A-Z]\.[ -]?)+")
AGENCIES = words("aap afp ansa ap bloomberg cnn dpa efe ntb pa pti reuters ritzau tt agencies")
# An email address or a profile's URL, with any brackets around it.
ADDRESS = re.compile(r"(?<!\S)[(<]?(?:[^\s@]++@[\w.-]+\.\w++|https?://\S+)[)>]?")


def split_authors(text: str) -> list[str]:
    """The names in a byline. Email addresses, job titles and a leading "By" are left out."""
    if (names := written_list(text)) is not None:
        return distinct(names)
    parts = [BY.sub("", _without_address(one_line(part))) for part in SEPARATOR.split(text)]
    if len(parts) == 1:
        parts = [name for part in AND.split(parts[0]) for name in _between_commas(part)]
    return distinct(parts)


def split_tags(text: str) -> list[str]:
    if (names := written_list(text)) is not None:
        return distinct(names)
    return distinct((SEPARATOR if SEPARATOR.search(text) else COMMA).split(text))


SPLITTERS = {"authors": split_authors, "tags": split_tags}


def author_names(*authors: object) -> list[str]:
    """The names in the first of these values that has any. Each is an author or a list of them."""
    for value in authors:
        texts = [plain(html.unescape(text)) for text in texts_of(value, ("name",))]
        if names := [name for text in texts for name in split_authors(text)]:
            return names
    return []


def join_names(field: str, names: list[str]) -> str:
    """The plainest text that the field's splitter turns into these names again."""
    joined = "; ".join(names)
    exact = (text for text in (joined, f"{joined};") if SPLITTERS[field](text) == names)
    return next(exact, json.dumps(names, ensure_ascii=False))


def distinct(names: Iterable[str]) -> list[str]:
    """Each name on one line, without empty ones and those that differ only in case."""
    first: dict[str, str] = {}
    for name in filter(None, map(one_line, names)):
        first.setdefault(name.casefold(), name)
    return list(first.values())


def within_limits(field: str, names: Iterable[str]) -> list[str]:
    """The first of the `authors` or `tags` that are not too long."""
    short = [name for name in distinct(names) if len(name) <= limits.NAME_CHARACTERS]
    return short[: limits.NAMES[field]]


def written_list(text: str, keys: Iterable[str] = NAME_KEYS) -> list[str] | None:
    """The items of a list as JSON, Python or PostgreSQL writes it. None for any other text."""
    if not re.fullmatch(r"(?s)\[.*\]|\{.*\}", text := text.strip()):
        return None
    errors = ValueError, SyntaxError, TypeError, RecursionError, MemoryError
    with suppress(*errors):
        return texts_of(json.loads(text, parse_int=str), keys)
    # Python warns of an unknown escape in a string.
    with suppress(*errors), warnings.catch_warnings(action="ignore"):
        if isinstance(value := ast.literal_eval(text), list | dict):
            return texts_of(value, keys)
    try:
        items = next(csv.reader([one_line(text[1:-1])], skipinitialspace=True))
    except csv.Error:
        return None
    return [item for item in items if item != "NULL"]


def texts_of(value: object, keys: Iterable[str] = NAME_KEYS) -> list[str]:
    """The texts in a JSON value: a text, an object with one of the keys, or a list of those."""
    texts = []
    for item in value if isinstance(value, list) else [value]:
        found = [item.get(key) for key in keys] if isinstance(item, dict) else [item]
        texts += [text for text in found if isinstance(text, str) and text.strip()][:1]
    return texts


def _without_address(text: str) -> str:
    """RSS writes an author as `ada@example.org (Ada Quill)`."""
    rest, count = ADDRESS.subn("", text)
    return re.sub(r"^\((.*)\)$", r"\1", rest.strip()) if count else text


def _between_commas(text: str) -> list[str]:
    """Divide `Ada Quill, Tom Reyes`, but not `Quill, Ada` or `Tom Reyes, Jr.`"""
    names: list[str] = []
    place = None
    for piece in filter(None, map(str.strip, COMMA.split(text))):
        if len(piece) > limits.NAME_CHARACTERS:
            names.append(piece)
        elif names and (SUFFIX.fullmatch(piece) or INITIALS.fullmatch(piece)):
            names[-1] += f", {piece}"
        elif with_job := NAME_AND_JOB.fullmatch(piece):
            names.append(with_job[1])
        # One word after a place is its region.
        elif not (names and JOB_TITLE.search(piece)) and not (place and " " not in piece):
            place = NAME_AND_PLACE.fullmatch(piece)
            names.append(place[1] if place else piece)
    is_inverted = len(names) == 2 and ", " in text and any(" " not in name for name in names)
    if is_inverted and AGENCIES.isdisjoint(map(str.lower, names)):
        return [", ".join(names)]
    return names
