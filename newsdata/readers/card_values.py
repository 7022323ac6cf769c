"""Reading the text of a card field: a picture's URL, authors, tags, a flag or a time of expiry."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from newsdata.fetching.urls import absolute_url, is_url, without_login
from newsdata.readers import limits
from newsdata.readers.dates import NO_DATE, parse_unambiguous
from newsdata.readers.markup import one_line
from newsdata.readers.name_lists import SPLITTERS, within_limits, written_list
from newsdata.readers.results import DATE_ORDERS
from newsdata.text import words

YES = words("true t yes y 1 x on ja j oui sí si sì sim wahr vrai sand sann sant verdadero ✓ ✔")
NO = words("false f no n 0 off nej nei nein nee non não nao falsch faux falsk falskt falso")
# Levels of access, in lower case and without spaces, dashes or underscores.
OPEN = words("public everyone all anyone open free visible metered")
PAID = words(
    "members member membersonly paid tiers onlypaid onlyfree founding subscribers subscriber "
    "subscribersonly premium paywall paywalled hard locked"
)
FLAG_WORDS = {
    "paywalled": dict.fromkeys(YES | PAID, True) | dict.fromkeys(NO | OPEN, False),
    "sensitive": dict.fromkeys(YES | {"sensitive"}, True) | dict.fromkeys(NO, False),
}
# What programs write for an article that does not expire.
NEVER = re.compile(r"(?i)(never|no|false|0|-1|infinity)$|(0000|0001|9999)-")
URL_KEYS = ("url", "src", "source_url", "contentUrl", "href")
IMAGE_FILE = re.compile(r"(?i)\.(jpe?g|png|gif|webp|avif|svg)($|[?#])")
NEXT_LINK = re.compile(r"\n|(?:[|;] ?|, )(?=https?://)")
OPENING_OF_LIST = re.compile(r"""\[\s*["'{]""")
SHOWN_CHARACTERS = 60


class Reading(NamedTuple):
    value: Any
    """What could be read, or None."""
    problem: str | None = None
    """What is wrong with the text and how to mend it, as words that follow the field's name."""


def read_card_value(
    field: str,
    text: str,
    article_url: str | None = None,
    date_orders: Sequence[str] = DATE_ORDERS,
    timezone: str = "UTC",
) -> Reading:
    """Read one of `tables.CARD_FIELDS`. A date must be the same in each of the `date_orders`."""
    if field in SPLITTERS:
        return _names(field, text)
    value: str | bool | datetime | None
    if field == "image_url":
        value = image_link(text, article_url)
        fault = "is not an http or https address, or a path beside the article's url."
    elif field == "expires_at":
        if NEVER.match(text) or text.lower() in NO_DATE:
            return Reading(None)
        time = parse_unambiguous(text, date_orders, ZoneInfo(timezone))
        value = time and time.astimezone(UTC)
        fault = "is not a whole, unambiguous date. Write it like 2024-03-28T09:30+01:00."
    else:
        value = read_flag(field, text)
        fault = "is neither yes nor no. Write true or false."
    return Reading(value, f"'{_shown(text)}' {fault}" if value is None else None)


def read_flag(field: str, text: str) -> bool | None:
    return FLAG_WORDS[field].get(re.sub(r"[.,]0+$|(?<=\w)[\s_-]", "", text.strip().lower()))


def image_link(text: str, base: str | None = None) -> str | None:
    """A picture's absolute http or https URL, without a login. Of several, the first is taken."""
    links = written_list(text, URL_KEYS) or NEXT_LINK.split(text)
    link = one_line(links[0])
    # Any word is a valid relative URL, so one must look like a path.
    if not (is_url(link) or IMAGE_FILE.search(link) or ("/" in link and " " not in link)):
        return None
    if link.startswith("www.") or (link.startswith("//") and not is_url(base)):
        link = f"https://{link.removeprefix('//')}"
    url = absolute_url(link, base)
    return url and without_login(url)


def _names(field: str, text: str) -> Reading:
    if OPENING_OF_LIST.match(text) and written_list(text) is None:
        return Reading(None, f"'{_shown(text)}' is a list with no end. Close it with ].")
    names = SPLITTERS[field](text)
    kept = within_limits(field, names)
    if len(kept) < len(names):
        limit = f"{limits.NAMES[field]} {field}, of {limits.NAME_CHARACTERS} characters each"
        return Reading(kept or None, f"'{_shown(text)}' is past the limit of {limit}.")
    if not names and re.search(r"\w", text):
        return Reading(None, f"'{_shown(text)}' has no name. Write names with ; between them.")
    return Reading(kept or None)


def _shown(text: str) -> str:
    return one_line(without_login(text)[:SHOWN_CHARACTERS])
