"""Deciding which rows of an export are public, and which are drafts, private posts or attachments.

A column is judged by its values as well as by its name, since `status` may be an HTTP code and
`state` may be a part of a country. The columns' names are in `columns.PUBLICATION_NAMES`.
"""

import polars as pl

from newsdata.readers.card_values import OPEN, PAID
from newsdata.readers.results import NESTED, ReadOptions, UnreadableError
from newsdata.readers.tabular.columns import PUBLICATION_NAMES, base_name, match_names, with_names
from newsdata.readers.tabular.table import NO_VALUE, FieldSource, RawTable, without_placeholders
from newsdata.text import lower_column, words

# Values, in lower case and without spaces, dashes or underscores.
YES = words("true t yes y 1")
NO = words("false f no n 0")
PUBLISHED = words(
    "publish published live online public active usable "
    "veröffentlicht publié publicado pubblicato gepubliceerd publisert publiceret publicerad"
)
# These count as published, but do not prove that a column is a status: `updated` may be a label,
# like `breaking`.
REVISED = words("final updated corrected changed")
SCHEDULED = words("future scheduled embargo embargoed")
UNPUBLISHED = words(
    "draft autodraft pending pendingreview review inreview needsreview private trash trashed "
    "deleted removed unpublished notpublished inherit archived hidden withheld canceled cancelled "
    "killed spiked retracted withdrawn rejected inactive offline expired unlisted inprogress "
    "entwurf brouillon borrador bozza rascunho concept utkast kladde"
)
PRIVATE = words(
    "private password passwordprotected protected internal staff hidden unlisted restricted"
)
# The types of records that WordPress and its plug-ins keep in the table of posts.
NOT_POSTS = (
    r"^(attachment|revision|nav_menu_item|custom_css|customize_changeset|oembed_cache|"
    r"user_request|feedback|product|product_variation|tablepress_table|"
    r"(wp|wpcf7|acf|shop|elementor|flamingo)[_-].*|wpforms)$"
)

# Columns, by normalised name, in which any value except "no" means that the row is not public.
WITHHOLDING = words(
    "draft isdraft unpublished deleted isdeleted deletedat trashed trashedat private isprivate "
    "hidden ishidden emailonly password postpassword protected passwordprotected contentprotected"
)
# Columns that are always a status, even if all their values are unknown words.
ALWAYS_STATUS = words(
    "poststatus wpstatus publishstatus publishingstatus pubstatus publicationstatus moderationstate"
)
# Columns that are a status only if some row says "draft" or the like. A race has stages too.
MAYBE_STATUS = words("workflow stage phase")
# Columns in which "yes" may mean that the reader has access, and not that there is a paywall.
ACCESS = words("access accesslevel audience")
# For each system: the columns that identify its exports, and the column that is empty in a draft.
PUBLISHED_MARKS = [
    (("attributes.publishedAt", "attributes.createdAt"), "attributes.publishedAt"),  # Strapi 4
    (("publishedAt", "createdAt", "documentId"), "publishedAt"),  # Strapi 5
    (("sys.id", "sys.version"), "sys.publishedVersion"),  # Contentful's export
]
NOT_DUE = "scheduled, but with no date in the future"
VALUES_SHOWN = 5


def add_publication_fields(table: RawTable, options: ReadOptions) -> None:
    """Add the fields `withheld` (why a row is not public) and `scheduled`, if columns give them."""
    header, reasons = list(table.columns), {}
    chosen = match_names(header, {field: [] for field in PUBLICATION_NAMES}, options.columns)
    for field, names in PUBLICATION_NAMES.items():
        given = field in options.columns
        for column in chosen.get(field, []) if given else with_names(header, names):
            if field == "type":
                reason = _other_type(table, column)
            elif field == "paywall":
                reason = _behind_paywall(table, column, given)
            else:
                reason = _not_public(table, field, column, options)
            if reason is not None:
                reasons[column] = reason
    if "status" not in options.columns:
        reasons |= _unpublished_entries(table)
    if reasons:
        table.fields["withheld"] = FieldSource(list(reasons), pl.coalesce(reasons.values()))
    if statuses := chosen.get("status") or with_names(reasons, PUBLICATION_NAMES["status"]):
        waiting = (_normalised(table.cell(column)).is_in(SCHEDULED) for column in statuses)
        table.fields["scheduled"] = FieldSource(statuses, pl.any_horizontal(waiting))


def members_only(table: RawTable) -> FieldSource | None:
    """Whether each row is for members or subscribers, if any column says."""
    paywalls = with_names(table.columns, PUBLICATION_NAMES["paywall"])
    levels = with_names(table.columns, ["visibility"])
    tests = [_behind_paywall(table, column, chosen=False).is_not_null() for column in paywalls]
    tests += [_normalised(table.cell(column)).is_in(PAID) for column in levels]
    return FieldSource([*paywalls, *levels], pl.any_horizontal(tests)) if tests else None


def is_flag(table: RawTable, column: str) -> bool:
    """Whether a column such as `published` holds yes or no, and not dates."""
    value = _normalised(table.cell(column))
    known = value.is_in(YES | NO | PUBLISHED | REVISED | UNPUBLISHED)
    return table.distinct(column, known).to_list() == [True]


def is_set(cell: pl.Expr) -> pl.Expr:
    """Whether a cell holds a value other than "no" and MySQL's date of zeros."""
    value = _normalised(cell)
    return ~(value.is_in(NO) | value.str.starts_with("00000000"))


def _normalised(cell: pl.Expr) -> pl.Expr:
    stated = without_placeholders([NESTED, *(word for word in NO_VALUE if word != "false")], cell)
    return lower_column(stated).str.replace_all(r"[.,]0+$|[\W_]", "")


def _not_public(table: RawTable, field: str, column: str, options: ReadOptions) -> pl.Expr | None:
    """For each row, why this column withholds it. None if the column is about something else."""
    cell = table.cell(column)
    label = "not published" if field == "status" else "not public"
    value = _normalised(cell)
    if base_name(column) in WITHHOLDING:
        # The value may be a password, so it is not shown.
        return pl.when(is_set(cell)).then(pl.lit(f"{label} ({column})"))
    if field == "status":
        allowed, denied = PUBLISHED | SCHEDULED, UNPUBLISHED
    elif options.columns.get("paywall") == "":
        allowed, denied = OPEN | PAID, PRIVATE
    else:
        allowed, denied = OPEN, PRIVATE | PAID
    values = set(table.distinct(column, value.str.slice(0, 40)).sort().head(1_000))
    if base_name(column) in MAYBE_STATUS and field not in options.columns and not values & denied:
        return None
    # A column of flags. Joomla also has 2 for archived and -2 for trashed. But in a column with 200
    # and 404, 0 is a failed request.
    if values and values <= YES | NO | {"2"}:
        return pl.when(~value.is_in(YES)).then(_reason(label, column, cell))
    known = values & (allowed | denied) or any("draft" in v or "review" in v for v in values)
    if known or field in options.columns or base_name(column) in ALWAYS_STATUS:
        return pl.when(~value.is_in(allowed | YES | REVISED)).then(_reason(label, column, cell))
    if values - REVISED and base_name(column) == field:
        shown = ", ".join(sorted(values)[:VALUES_SHOWN])
        if len(values) > 1 and not all(value.isdigit() for value in values):
            raise UnreadableError(
                f"has a column '{column}' with values that may mark drafts: {shown}. Write "
                f"'published' in the rows that are public, or pass --column {field}= to take all."
            )
        table.notes.append(
            f"{table.file}: column '{column}' ({shown}) does not say what is published, so it "
            "keeps no row out."
        )
    return None


def _behind_paywall(table: RawTable, column: str, chosen: bool) -> pl.Expr:
    cell = table.cell(column)
    closed = PAID | PRIVATE | (YES if chosen or base_name(column) not in ACCESS else frozenset())
    return pl.when(_normalised(cell).is_in(closed)).then(_reason("not public", column, cell))


def _reason(label: str, column: str, cell: pl.Expr) -> pl.Expr:
    return pl.lit(f"{label} ({column}: ") + cell.str.strip_chars().str.slice(0, 40) + ")"


def _other_type(table: RawTable, column: str) -> pl.Expr | None:
    kind = table.cell(column).str.strip_chars().str.to_lowercase()
    # Outside a blog's export, `page` or `product` may be the type of real articles.
    of_blog = kind.is_in(["post", "attachment", "nav_menu_item"])
    if base_name(column) == "type" and not table.distinct(column, of_blog).any():
        return None
    other = kind.str.contains(NOT_POSTS) | (kind == "page")
    return pl.when(other).then(_reason("not articles", column, kind))


def _unpublished_entries(table: RawTable) -> dict[str, pl.Expr]:
    """Find the drafts of systems with no status column, by a missing mark or by the id's prefix."""
    draft = pl.lit("not published (draft)")
    if table.columns.keys() >= {"_id", "_type"}:  # Sanity
        return {"_id": pl.when(table.cell("_id").str.contains(r"^(drafts|versions)\.")).then(draft)}
    for signs, mark in PUBLISHED_MARKS:
        if table.columns.keys() >= set(signs):
            column = mark if mark in table.columns else signs[0]
            unmarked = table.cell(column).is_null() | pl.lit(column != mark)
            return {column: pl.when(unmarked).then(draft)}
    return {}
