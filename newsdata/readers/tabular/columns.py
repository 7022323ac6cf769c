"""Column names and aliases: which column holds which field, and which row is the header.

To add an alias, add it to its field in `ARTICLE_ALIASES`, `CARD_NAMES` or `CLICK_ALIASES` below.
Test it in `tests/newsdata/test_exports.py`, `test_cards.py` or `test_analytics.py`. The docs do not
list aliases. They list the *usual names*, further below, which must not grow.

- Spelling: only letters and digits count, in any case. So `post_title` also matches `Post Title`
  and `postTitle`. Spaces separate the names in a list, so write `_` for a space inside a name.
- Nesting: a prefix from `WRAPPERS` is ignored, so `headline` also matches `fields.headline`. Any
  other prefix is part of the name, as in `sys.id`.
- Priority: the user's `--column FIELD=NAME` (called `chosen` here), then a usual name, then the
  aliases from left to right. Of several aliases, each row takes the first that has a value.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from newsdata.errors import unknown
from newsdata.readers import limits
from newsdata.readers.results import ReadOptions, UnreadableError


def normalise(name: str) -> str:
    """The spelling rule: lower case, with only letters and digits."""
    return re.sub(r"[\W_]", "", name.casefold())


def _names(**fields: str) -> dict[str, list[str]]:
    return {field: [normalise(name) for name in names.split()] for field, names in fields.items()}


# Aliases: what publishing and analytics systems call each field. Add new names here.
ARTICLE_ALIASES = _names(
    id="sys.id",
    title="post_title web_title headlines article_title story_title news_title",
    abstract="custom_excerpt post_excerpt excerpt trail_text subheadlines subheadline "
    "body.summary intro_text dek snippet",
    body="post_content content_html body_html html content:encoded content_elements field_body "
    "plaintext content_text main_text rich_text paragraphs lead_paragraph",
    url="canonical_url post_url html_url meta.html_url",
    category="section_name category_name primary_section primary_category primary_tag categories",
    published_at="post_date web_publication_date first_published_at first_publication_date "
    "first_publish_date display_date date_publish sys.first_published_at meta.first_published_at "
    "first_created created sys.created_at",
    revised_at="revised_at updated_at updated modified_at modified post_modified last_modified "
    "date_modified modified_date last_updated last_updated_date updated_date changed "
    "sys.updated_at version_created",
    embargo="embargo embargo_until embargoed_until embargoed embargo_date publish_at publish_up "
    "publish_on go_live_at scheduled_at scheduled_for",
    source="source.name",
    language="language_code langcode sys.locale",
)
# The card fields. They never decide what a table holds, and no id is made from them.
CARD_NAMES = _names(
    image_url="image_url image.src image_link url_to_image feature_image featured_image_url "
    "featured_image jetpack_featured_media_url lead_image_url lead_image main_image top_image "
    "hero_image cover_image og_image image picture_url picture photo_url "
    "photo img_url img images thumbnail_url thumbnail thumb bild billede bilde imagen",
    authors="authors author_names author_name author byline.original byline bylines credits.by "
    "creator creators dc:creator writer writers written_by reporter journalist primary_author "
    "autor autoren autores auteur auteurs forfatter författare",
    tags="tags tag_names tag_list post_tags tag keywords keyword news_keywords topics subjects "
    "schlagworte schlagwörter stichworte emneord nøgleord mots_clés etiquetas",
    paywalled="paywalled is_paywalled paywall has_paywall behind_paywall premium is_premium "
    "content_tier",
    sensitive="sensitive is_sensitive sensitive_content sensitive_topic",
    expires_at="expires_at expires expire_at expires_on expiry expiry_date expiry_time expiration "
    "expiration_date expiration_time expire_date valid_until unpublish_at unpublish_on "
    "publish_down",
)
CLICK_ALIASES = _names(
    # Ids of accounts come first, then those of browsers, then those of sessions.
    user_id="customer_id subscriber_id member_id account_id profile_id person_id viewer_id "
    "user_uuid user_hash hashed_user_id user_key distinct_id user_pseudo_id client_id anonymous_id "
    "anon_id domain_userid network_userid full_visitor_id visitor visitor_uuid idvisitor "
    "amplitude_id device_id visitor_site_id browser_id cookie_id cookie session_id",
    article_id="post_id content_id page_location page_url context_page_url current_url article_url "
    "url canonical_url link permalink href page_path page_path_and_screen_class page_urlpath "
    "url_path pathname path page uri",
    time="viewed_at read_at opened_at visited_at occurred_at ts_action server_time event_datetime "
    "original_timestamp sent_at received_at created_at date_hour_minute event_date",
    clicked="label is_read viewed",
    event="event_name event_type feedback_type event interaction_type interaction action_type "
    "action type name",
)

# The usual names, with the field's own name first. Do not add to these: a row with no id gets
# one from the columns that have usual names, so a new name here could change stored ids.
ARTICLE_NAMES = _names(
    id="id article_id news_id story_id item_id doc_id guid uuid",
    title="title headline heading",
    abstract="abstract summary description subtitle standfirst lead teaser",
    body="body text content article article_body article_text body_text full_text story",
    url="url link permalink article_url web_url",
    category="category section topic",
    published_at="published_at published published_date published_time publish_date publish_time "
    "publication_date date_published pub_date date datetime time timestamp",
    source="source publisher publication outlet",
    language="language lang",
)
CLICK_NAMES = _names(
    user_id="user_id user reader_id reader visitor_id uid",
    article_id="article_id article news_id story_id item_id item click_article_id",
    time="time clicked_at click_time click_timestamp event_time ts date datetime timestamp",
    clicked="clicked click is_click is_clicked",
)

# Columns whose times are in UTC. They win over any other column of the same field.
UTC_NAMES = _names(
    published_at="date_gmt post_date_gmt date_utc published_at_utc published_utc",
    revised_at="modified_gmt post_modified_gmt modified_utc updated_at_utc",
    time="event_timestamp derived_tstamp collector_tstamp time_utc timestamp_utc datetime_utc",
)

# Columns that say whether a row is public. `publication.py` reads their values. A column in which
# "yes" means "not public" must also be listed there, in `WITHHOLDING`.
PUBLICATION_NAMES = _names(
    status="status post_status wp_status article_status story_status content_status "
    "editorial_status publish_status publishing_status pub_status publication_status "
    "workflow_status state workflow_state moderation_status review_status approval_status "
    "entry_status workflow workflow_stage stage phase statut estado stato moderation_state "
    "published is_published revision.published live active is_active enabled draft is_draft "
    "unpublished deleted is_deleted deleted_at trashed trashed_at",
    visibility="visibility public is_public visible is_visible private is_private hidden is_hidden "
    "email_only password post_password protected password_protected content.protected",
    paywall="members_only subscribers_only subscriber_only access access_level audience",
    type="post_type wp_post_type type",
)

# Objects that APIs put around a row's fields.
WRAPPERS = (
    *("attributes", "fields", "_source", "node", "data", "taxonomy"),
    *("properties", "context", "page", "event_params", "event_properties"),
)
WRAPPED = re.compile(rf"^(?:(?:{'|'.join(WRAPPERS)})\.)*(?:\[Amplitude\] )?")

ARTICLE_FIELDS = list(ARTICLE_NAMES | ARTICLE_ALIASES | CARD_NAMES | PUBLICATION_NAMES)
CLICK_FIELDS = list(CLICK_NAMES | CLICK_ALIASES)
FIELDS = [*ARTICLE_FIELDS, *CLICK_FIELDS]

# Every name above, and Contentful's mark of a published entry, which `publication.py` reads.
KNOWN = {
    name
    for table in (ARTICLE_NAMES, ARTICLE_ALIASES, CLICK_NAMES, CLICK_ALIASES, UTC_NAMES)
    for names in (*table.values(), *CARD_NAMES.values(), *PUBLICATION_NAMES.values())
    for name in names
} | {"syspublishedversion"}

CARD_COLUMNS = {name for names in CARD_NAMES.values() for name in names}
# A JSON list's cell may have only its first item. A column with this suffix has it all, as JSON.
WHOLE_LIST = ".whole list"

# For each field, the columns that may hold it, the best first.
Matches = dict[str, list[str]]

# The header must be among this many first rows.
HEADER_WITHIN_ROWS = 50

log = logging.getLogger(__name__)


class NoFieldsError(UnreadableError):
    """A table holds neither articles nor clicks."""


def article_columns(header: Iterable[str], chosen: dict[str, str]) -> Matches:
    return _match_with_aliases(list(header), ARTICLE_NAMES, ARTICLE_ALIASES, chosen)


def card_columns(header: Iterable[str], chosen: dict[str, str]) -> Matches:
    return _match_with_aliases(list(header), {}, CARD_NAMES, chosen)


def click_columns(header: Iterable[str], chosen: dict[str, str]) -> Matches:
    return _match_with_aliases(list(header), CLICK_NAMES, CLICK_ALIASES, chosen)


def recognise_header(header: Iterable[str], chosen: dict[str, str]) -> Matches:
    """The fields of a table of clicks or of articles. Empty if the names fit neither.

    This is a first guess from the names alone. `fields.py` decides, and also looks at the rows.
    """
    header = list(header)
    articles, clicks = article_columns(header, chosen), click_columns(header, chosen)
    if {"user_id", "article_id"} <= clicks.keys() and not has_body(articles, clicks):
        return clicks
    return articles if {"title", "body"} & articles.keys() else {}


def has_body(articles: Matches, clicks: Matches) -> bool:
    """Whether there is a body column. One named `article` may hold a click's article id instead."""
    return not set(articles.get("body", [])) <= set(clicks.get("article_id", []))


def _match_with_aliases(
    header: list[str],
    usual: dict[str, list[str]],
    aliases: dict[str, list[str]],
    chosen: dict[str, str],
) -> Matches:
    names = {field: usual.get(field, []) for field in aliases | usual}
    matched = match_names(header, names, chosen)
    taken = {normalise(chosen[field]) for field in names if chosen.get(field)}
    free = [column for column in header if normalise(column) not in taken]
    for field in [field for field in names if field not in chosen]:
        by_any_name = with_names(free, names[field] + aliases.get(field, []))
        # A click keeps its aliases as fallbacks, even beside a usual name. A visitor who has not
        # logged in has only a browser's id, and a page may have only a URL.
        keeps_aliases = field in ("user_id", "article_id")
        found = by_any_name if keeps_aliases else matched.get(field, by_any_name)
        if columns := with_names(free, UTC_NAMES.get(field, [])) + found:
            matched[field] = columns
    return matched


def match_names(
    header: Iterable[str], names: dict[str, list[str]], chosen: dict[str, str]
) -> Matches:
    """For each field, the column that the user chose, or else the columns with these names."""
    for field in chosen:
        if field not in FIELDS:
            raise unknown("field", field, FIELDS)
    by_name: dict[str, list[str]] = {}
    for column in dict.fromkeys(header):
        by_name.setdefault(normalise(column), []).append(column)
    taken = {normalise(chosen[field]) for field in names if chosen.get(field)}
    matched = {}
    for field, usual in names.items():
        if chosen.get(field) == "":
            continue
        columns = by_name.get(normalise(chosen[field]), []) if field in chosen else []
        free = [name for name in usual if name not in taken]
        if columns := columns or [column for name in free for column in by_name.get(name, [])]:
            matched[field] = columns
    return matched


def with_names(header: Iterable[str], names: Iterable[str]) -> list[str]:
    """The columns that have one of these normalised names, in the order of the names."""
    ranks = {name: rank for rank, name in enumerate(dict.fromkeys(names))}
    columns = [column for column in header if base_name(column) in ranks]
    return sorted(columns, key=lambda column: ranks[base_name(column)])


@lru_cache(maxsize=10_000)
def base_name(column: str) -> str:
    """A column's normalised name, without any prefix from `WRAPPERS`."""
    return normalise(WRAPPED.sub("", column))


def is_usual(column: str, field: str, chosen: dict[str, str]) -> bool:
    """Whether a column has one of a field's usual names, or the user chose it for that field."""
    usual = (ARTICLE_NAMES | CLICK_NAMES).get(field, [])
    name = normalise(column)
    return name in usual or (field in chosen and name == normalise(chosen[field]))


def may_be_used(column: str, chosen: dict[str, str]) -> bool:
    """Whether a column has a known name, or the user chose it for a field."""
    column = column.removesuffix(WHOLE_LIST)
    return base_name(column) in KNOWN or normalise(column) in map(normalise, chosen.values())


def best_header(candidates: Sequence[tuple[int, list[str]]], options: ReadOptions) -> int:
    """The index of the header among the candidates, each a row's number and its cells.

    The header is the first row that names the most fields.
    """
    if not candidates:
        raise UnreadableError("is empty.")
    narrow = [index for index, (_, cells) in enumerate(candidates) if len(cells) <= limits.COLUMNS]

    def score(index: int) -> tuple[int, int, int]:
        number, cells = candidates[index]
        return len(recognise_header(cells, options.columns)), -number, len(cells)

    best = max(narrow, key=score, default=None)
    if best is None or not (matched := recognise_header(candidates[best][1], options.columns)):
        first = max((cells for number, cells in candidates if number == candidates[0][0]), key=len)
        if len(first) > limits.COLUMNS:
            raise too_wide_error()
        # Skip any notes above the header, which are one cell wide. The error lists the header.
        wider = (candidates[index] for index in narrow if len(candidates[index][1]) > 1)
        number = next(wider, candidates[0])[0]
        same_row = (index for index, (n, _) in enumerate(candidates) if n == number)
        best = max(same_row, key=lambda index: len(candidates[index][1]))
        header = candidates[best][1]
        # With an id or a date, the rows may still be articles: `fields.py` looks for long text.
        if len(header) < 2 or not (matched := article_columns(header, options.columns)):
            raise no_fields_error(header)
    used = {
        c for name, found in matched.items() for c in found if is_usual(c, name, options.columns)
    }
    counts = Counter(normalise(name) for name in candidates[best][1] if name in used)
    if twice := [name for name in candidates[best][1] if counts[normalise(name)] > 1]:
        raise UnreadableError(f"has two columns named '{twice[0]}'. Rename one.")
    return best


def log_header_row(file: str, unit: str, number: int) -> None:
    log.info("%s: the header is on %s %d; the %ss above are skipped.", file, unit, number, unit)


def trim_header(cells: Iterable[str | None]) -> list[str]:
    """A header's cells, stripped, and without empty cells at the end."""
    names = [(cell or "").strip(" \t\xa0\ufeff") for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def no_fields_error(columns: list[str]) -> NoFieldsError:
    found = ", ".join(repr(column[:40]) for column in columns[:20]) or "none"
    return NoFieldsError(
        "has neither articles (a title or a body column) nor clicks (user_id, article_id, time). "
        f"Its columns are: {found}. Add a header, or name a column with --column title=NAME."
    )


def too_wide_error() -> UnreadableError:
    return UnreadableError(f"has more than the limit of {limits.COLUMNS:,} columns.")
