"""MERGED: write one docstring.

Which of a table's columns holds which field.

Finding a table's header among its first rows.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from newsdata.errors import unknown
from newsdata.readers import limits
from newsdata.readers.results import ReadOptions, UnreadableError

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

# What publishing and analytics systems call the fields, the best name first. These count where
# a table has none of the usual names above. A row takes the first that it has a value in.
ARTICLE_ALIASES = {
    "id": "sysid",
    "title": "posttitle webtitle headlines articletitle storytitle newstitle",
    "abstract": "customexcerpt postexcerpt excerpt trailtext subheadlines subheadline "
    "bodysummary introtext dek snippet",
    "body": "postcontent contenthtml bodyhtml html contentencoded contentelements fieldbody "
    "plaintext contenttext maintext richtext paragraphs leadparagraph",
    "url": "canonicalurl posturl htmlurl metahtmlurl",
    "category": "sectionname categoryname primarysection primarycategory primarytag categories",
    "published_at": "postdate webpublicationdate firstpublishedat firstpublicationdate "
    "firstpublishdate displaydate datepublish sysfirstpublishedat metafirstpublishedat "
    "firstcreated created syscreatedat",
    "revised_at": "revisedat updatedat updated modifiedat modified postmodified lastmodified "
    "datemodified modifieddate lastupdated lastupdateddate updateddate changed sysupdatedat "
    "versioncreated",
    "embargo": "embargo embargountil embargoeduntil embargoed embargodate publishat publishup "
    "publishon goliveat scheduledat scheduledfor",
    "source": "sourcename",
    "language": "languagecode langcode syslocale",
}
PAGE_NAMES = (
    "pagelocation pageurl contextpageurl currenturl articleurl url canonicalurl link permalink "
    "href pagepath pagepathandscreenclass pageurlpath urlpath pathname path page uri"
)
CLICK_ALIASES = {
    "user_id": "customerid subscriberid memberid accountid profileid personid viewerid useruuid "
    "userhash hasheduserid userkey distinctid userpseudoid clientid anonymousid anonid "
    "domainuserid networkuserid fullvisitorid visitor visitoruuid idvisitor amplitudeid deviceid "
    "visitorsiteid browserid cookieid cookie sessionid",
    "article_id": f"postid contentid {PAGE_NAMES}",
    "time": "viewedat readat openedat visitedat occurredat tsaction "
    "servertime eventdatetime originaltimestamp sentat receivedat createdat datehourminute "
    "eventdate",
    "clicked": "label isread viewed",
    "event": "eventname eventtype feedbacktype event interactiontype interaction actiontype "
    "action type name",
}
# Times in UTC. They win over a local time or a bare day beside them.
UTC_NAMES = {
    "published_at": "dategmt postdategmt dateutc publishedatutc publishedutc",
    "revised_at": "modifiedgmt postmodifiedgmt modifiedutc updatedatutc",
    "time": "eventtimestamp derivedtstamp collectortstamp timeutc timestamputc datetimeutc",
}

# Columns that say whether a row is for the public. `publication.py` reads their values.
PUBLICATION_NAMES = {
    "status": "status poststatus wpstatus articlestatus storystatus contentstatus editorialstatus "
    "publishstatus publishingstatus pubstatus publicationstatus workflowstatus state workflowstate "
    "moderationstatus reviewstatus approvalstatus entrystatus workflow workflowstage stage phase "
    "statut estado stato moderationstate published ispublished revisionpublished live active "
    "isactive enabled draft isdraft unpublished deleted isdeleted deletedat trashed trashedat",
    "visibility": "visibility public ispublic visible isvisible private isprivate hidden ishidden "
    "emailonly password postpassword protected passwordprotected contentprotected",
    "paywall": "paywall paywalled ispaywalled premium ispremium membersonly subscribersonly "
    "subscriberonly access accesslevel audience",
    "type": "posttype wpposttype type",
}

# Objects that an API puts around a row's fields: `fields.headline` is a headline.
WRAPPERS = (
    *("attributes", "fields", "_source", "node", "data", "taxonomy"),
    *("properties", "context", "page", "event_params", "event_properties"),
)
WRAPPED = re.compile(rf"^(?:(?:{'|'.join(WRAPPERS)})\.)*(?:\[Amplitude\] )?")

ARTICLE_FIELDS = list(ARTICLE_NAMES | ARTICLE_ALIASES | PUBLICATION_NAMES)
CLICK_FIELDS = list(CLICK_NAMES | CLICK_ALIASES)
FIELDS = [*ARTICLE_FIELDS, *CLICK_FIELDS]
KNOWN = {
    name
    for table in (ARTICLE_NAMES, ARTICLE_ALIASES, CLICK_NAMES, CLICK_ALIASES, UTC_NAMES)
    for names in (*table.values(), *PUBLICATION_NAMES.values())
    for name in names.split()
} | {"syspublishedversion"}

# The columns that may hold each field.
Matches = dict[str, list[str]]


def fold(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


@lru_cache(maxsize=10_000)
def bare(column: str) -> str:
    """A column's folded name, without the objects that wrap it."""
    return fold(WRAPPED.sub("", column))


def may_be_used(column: str, chosen: dict[str, str]) -> bool:
    return bare(column) in KNOWN or any(fold(column) == fold(name) for name in chosen.values())


def named(header: Iterable[str], names: str) -> list[str]:
    """The columns that have these names, in the order of the names."""
    places = {name: place for place, name in enumerate(dict.fromkeys(names.split()))}
    columns = [column for column in header if bare(column) in places]
    return sorted(columns, key=lambda column: places[bare(column)])


def match(header: Iterable[str], names: dict[str, str], chosen: dict[str, str]) -> Matches:
    """The columns with each field's usual names. The user's choices come before those."""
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


def is_usual(column: str, field: str, chosen: dict[str, str]) -> bool:
    """Whether a column has one of a field's usual names, or was chosen for it."""
    usual = (ARTICLE_NAMES | CLICK_NAMES).get(field, "").split()
    return fold(column) in usual or (field in chosen and fold(column) == fold(chosen[field]))


def article_columns(header: Iterable[str], chosen: dict[str, str]) -> Matches:
    return _columns(list(header), ARTICLE_NAMES, ARTICLE_ALIASES, chosen)


def click_columns(header: Iterable[str], chosen: dict[str, str]) -> Matches:
    return _columns(list(header), CLICK_NAMES, CLICK_ALIASES, chosen)


def _columns(
    header: list[str], usual: dict[str, str], aliases: dict[str, str], chosen: dict[str, str]
) -> Matches:
    names = dict.fromkeys(aliases, "") | usual
    matched = match(header, names, chosen)
    taken = {fold(chosen[field]) for field in names if chosen.get(field)}
    free = [column for column in header if fold(column) not in taken]
    for field in [field for field in names if field not in chosen]:
        others = named(free, f"{names[field]} {aliases.get(field, '')}")
        # A visitor who has not logged in has only a browser's id, and a page may have only a URL.
        own = others if field in ("user_id", "article_id") else matched.get(field, others)
        if columns := named(free, UTC_NAMES.get(field, "")) + own:
            matched[field] = columns
    return matched


def recognise(header: Iterable[str], chosen: dict[str, str]) -> Matches:
    """The fields of a table of clicks or of articles, or nothing if its names show neither.

    Where the names fit both, `fields.py` looks at the rows.
    """
    header = list(header)
    articles, clicks = article_columns(header, chosen), click_columns(header, chosen)
    if {"user_id", "article_id"} <= clicks.keys() and not has_body(articles, clicks):
        return clicks
    return articles if {"title", "body"} & articles.keys() else {}


def has_body(articles: Matches, clicks: Matches) -> bool:
    """A column named `article` may be an id, and not a text."""
    return not set(articles.get("body", [])) <= set(clicks.get("article_id", []))


WITHIN_ROWS = 50

log = logging.getLogger(__name__)


def best_header(readings: Sequence[tuple[int, list[str]]], options: ReadOptions) -> int:
    """Which of these rows, each with its number, is the first that names the most fields."""
    if not readings:
        raise UnreadableError("is empty.")
    narrow = [place for place, (_, cells) in enumerate(readings) if len(cells) <= limits.COLUMNS]

    def merit(place: int) -> tuple[int, int, int]:
        number, cells = readings[place]
        return len(recognise(cells, options.columns)), -number, len(cells)

    best = max(narrow, key=merit, default=None)
    if best is None or not (matched := recognise(readings[best][1], options.columns)):
        first = max((cells for number, cells in readings if number == readings[0][0]), key=len)
        if len(first) > limits.COLUMNS:
            raise too_wide()
        # Notes above a header are one cell wide, and the user needs to see the header.
        wider = (readings[place] for place in narrow if len(readings[place][1]) > 1)
        number = next(wider, readings[0])[0]
        same_row = (place for place, (n, _) in enumerate(readings) if n == number)
        best = max(same_row, key=lambda place: len(readings[place][1]))
        header = readings[best][1]
        # With an id, a date or the like, a column of long text may yet make it a table of articles.
        if len(header) < 2 or not (matched := article_columns(header, options.columns)):
            raise no_fields(header)
    used = {
        c for name, found in matched.items() for c in found if is_usual(c, name, options.columns)
    }
    counts = Counter(fold(name) for name in readings[best][1] if name in used)
    if twice := [name for name in readings[best][1] if counts[fold(name)] > 1]:
        raise UnreadableError(f"has two columns named '{twice[0]}'. Rename one.")
    return best


def note_skipped(file: str, unit: str, number: int) -> None:
    log.info("%s: the header is on %s %d; the %ss above are skipped.", file, unit, number, unit)


def trimmed(cells: Iterable[str | None]) -> list[str]:
    names = [(cell or "").strip(" \t\xa0\ufeff") for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


class NoFieldsError(UnreadableError):
    """A table holds something else than articles or clicks."""


def no_fields(columns: list[str]) -> NoFieldsError:
    found = ", ".join(repr(column[:40]) for column in columns[:20]) or "none"
    return NoFieldsError(
        "has neither articles (a title or a body column) nor clicks (user_id, article_id, time). "
        f"Its columns are: {found}. Add a header, or name a column with --column title=NAME."
    )


def too_wide() -> UnreadableError:
    return UnreadableError(f"has more than the limit of {limits.COLUMNS:,} columns.")
