"""Which of a table's columns holds which field."""

import re
from collections.abc import Iterable

from newsdata.errors import unknown

# Names as `fold` leaves them. A field's own name comes first, and wins over the others.
TIMES = "date datetime time timestamp"
ARTICLE_NAMES = {
    "id": "id articleid newsid storyid itemid docid guid uuid",
    "title": "title headline heading",
    "abstract": "abstract summary description subtitle standfirst lead teaser",
    "body": "body text content article articlebody articletext bodytext fulltext story",
    "url": "url link permalink articleurl weburl",
    "category": "category section topic",
    "published_at": "publishedat published publisheddate publishedtime publishdate publishtime "
    f"publicationdate datepublished pubdate {TIMES}",
    "source": "source publisher publication outlet",
    "language": "language lang",
}
CLICK_NAMES = {
    "user_id": "userid user readerid reader visitorid uid",
    "article_id": "articleid article newsid storyid itemid item clickarticleid",
    "time": f"time clickedat clicktime clicktimestamp eventtime ts {TIMES}",
    "clicked": "clicked click isclick isclicked",
}
FIELDS = [*ARTICLE_NAMES, *CLICK_NAMES]
USUAL = {
    name for names in (*ARTICLE_NAMES.values(), *CLICK_NAMES.values()) for name in names.split()
}


def may_be_used(column: str, chosen: dict[str, str]) -> bool:
    return fold(column) in USUAL or fold(column) in map(fold, chosen.values())


def fold(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def match(
    header: Iterable[str], names: dict[str, str], chosen: dict[str, str]
) -> dict[str, list[str]]:
    """The columns that may hold each field. The user's choices come before the usual names."""
    for field in chosen:
        if field not in FIELDS:
            raise unknown("field", field, FIELDS)
    spelled: dict[str, list[str]] = {}
    for column in dict.fromkeys(header):
        spelled.setdefault(fold(column), []).append(column)
    taken = {fold(chosen[field]) for field in names if chosen.get(field)}
    matched = {}
    for field, usual in names.items():
        if chosen.get(field) == "":
            continue
        columns = spelled.get(fold(chosen[field]), []) if field in chosen else []
        spellings = [name for name in dict.fromkeys(usual.split()) if name not in taken]
        if columns := columns or [c for name in spellings for c in spelled.get(name, [])]:
            matched[field] = columns
    return matched


def recognise(header: Iterable[str], chosen: dict[str, str]) -> dict[str, list[str]]:
    """The fields of a table of clicks or of articles, or nothing if it is neither."""
    articles, clicks = match(header, ARTICLE_NAMES, chosen), match(header, CLICK_NAMES, chosen)
    # Exports of clicks often repeat the headline, but not the text. `article` may be either.
    has_body = articles.get("body", []) not in ([], clicks.get("article_id"))
    if {"user_id", "article_id"} <= clicks.keys() and not has_body:
        return clicks
    return articles if {"title", "body"} & articles.keys() else {}
