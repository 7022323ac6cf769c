"""Which rows of an export are for the public: not its drafts, private posts or attachments.

A column is judged by its values as well as its name, since `status` may be an HTTP code and
`state` a part of a country.
"""

import polars as pl

from newsdata.readers.results import NESTED, ReadOptions, UnreadableError
from newsdata.readers.tabular.columns import PUBLICATION_NAMES, bare, match, named
from newsdata.readers.tabular.table import NO_VALUE, Table, without
from newsdata.text import lower_column, words

# Values, in lower case and without spaces, dashes or underscores.
YES = words("true t yes y 1")
NO = words("false f no n 0")
PUBLISHED = words(
    "publish published live online public active usable "
    "veröffentlicht publié publicado pubblicato gepubliceerd publisert publiceret publicerad"
)
# These pass too, but do not show what a column is about: `updated` may stand beside `breaking`.
REVISED = words("final updated corrected changed")
SCHEDULED = words("future scheduled embargo embargoed")
UNPUBLISHED = words(
    "draft autodraft pending pendingreview review inreview needsreview private trash trashed "
    "deleted removed unpublished notpublished inherit archived hidden withheld canceled cancelled "
    "killed spiked retracted withdrawn rejected inactive offline expired unlisted inprogress "
    "entwurf brouillon borrador bozza rascunho concept utkast kladde"
)
OPEN = words("public everyone all anyone open free visible metered")
PAID = words(
    "members member membersonly paid tiers onlypaid onlyfree founding subscribers subscriber "
    "subscribersonly premium paywall paywalled hard locked"
)
PRIVATE = words(
    "private password passwordprotected protected internal staff hidden unlisted restricted"
)
# What WordPress and its plug-ins keep in the table of posts.
NOT_POSTS = (
    r"^(attachment|revision|nav_menu_item|custom_css|customize_changeset|oembed_cache|"
    r"user_request|feedback|product|product_variation|tablepress_table|"
    r"(wp|wpcf7|acf|shop|elementor|flamingo)[_-].*|wpforms)$"
)

# Columns, as `bare` leaves them, in which any value but a no keeps a row from the public.
WITHHOLDING = words(
    "draft isdraft unpublished deleted isdeleted deletedat trashed trashedat private isprivate "
    "hidden ishidden emailonly password postpassword protected passwordprotected contentprotected"
)
# Columns that can mean nothing else, so that even a value of the newsroom's own is a status.
CERTAIN = words(
    "poststatus wpstatus publishstatus publishingstatus pubstatus publicationstatus moderationstate"
)
# Columns that are a status only if some row says draft or the like. A race has stages too.
DOUBTFUL = words("workflow stage phase")
# Columns in which a yes may be the reader's right, and not a paywall.
ACCESS = words("access accesslevel audience")
# The columns that show a system, and the one that is empty in its drafts.
PUBLISHED_MARKS = [
    (("attributes.publishedAt", "attributes.createdAt"), "attributes.publishedAt"),  # Strapi 4
    (("publishedAt", "createdAt", "documentId"), "publishedAt"),  # Strapi 5
    (("sys.id", "sys.version"), "sys.publishedVersion"),  # Contentful's export
]
NOT_DUE = "scheduled, but with no date in the future"
VALUES_SHOWN = 5


def add_publication_fields(table: Table, options: ReadOptions) -> None:
    """Add `withheld`, the reason why a row is not public, and `scheduled`, if any column says."""
    header, reasons = list(table.places), {}
    chosen = match(header, dict.fromkeys(PUBLICATION_NAMES, ""), options.columns)
    for field, names in PUBLICATION_NAMES.items():
        given = field in options.columns
        for column in chosen.get(field, []) if given else named(header, names):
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
        table.fields["withheld"] = list(reasons), pl.coalesce(reasons.values())
    if statuses := chosen.get("status") or named(reasons, PUBLICATION_NAMES["status"]):
        waiting = (_folded(table.cell(column)).is_in(SCHEDULED) for column in statuses)
        table.fields["scheduled"] = statuses, pl.any_horizontal(waiting)


def is_flag(table: Table, column: str) -> bool:
    """Whether a column such as `published` holds a yes or a no, and not a date."""
    value = _folded(table.cell(column))
    known = value.is_in(YES | NO | PUBLISHED | REVISED | UNPUBLISHED)
    return table.distinct(column, known).to_list() == [True]


def is_set(cell: pl.Expr) -> pl.Expr:
    """Whether a cell holds anything but a no, or MySQL's date of zeros."""
    value = _folded(cell)
    return ~(value.is_in(NO) | value.str.starts_with("00000000"))


def _folded(cell: pl.Expr) -> pl.Expr:
    stated = without([NESTED, *(word for word in NO_VALUE if word != "false")], cell)
    return lower_column(stated).str.replace_all(r"[.,]0+$|[\W_]", "")


def _not_public(table: Table, field: str, column: str, options: ReadOptions) -> pl.Expr | None:
    """Why this column withholds a row, or nothing if the column is about something else."""
    cell = table.cell(column)
    called = "not published" if field == "status" else "not public"
    value = _folded(cell)
    if bare(column) in WITHHOLDING:
        # The value may be a password, so it is not shown.
        return pl.when(is_set(cell)).then(pl.lit(f"{called} ({column})"))
    if field == "status":
        passing, failing = PUBLISHED | SCHEDULED, UNPUBLISHED
    elif options.columns.get("paywall") == "":
        passing, failing = OPEN | PAID, PRIVATE
    else:
        passing, failing = OPEN, PRIVATE | PAID
    values = set(table.distinct(column, value.str.slice(0, 40)).sort().head(1_000))
    if bare(column) in DOUBTFUL and field not in options.columns and not values & failing:
        return None
    # Joomla has 2 for archived and -2 for trashed. Beside 200 and 404, 0 is a failed request.
    if values and values <= YES | NO | {"2"}:
        return pl.when(~value.is_in(YES)).then(_naming(called, column, cell))
    known = values & (passing | failing) or any("draft" in v or "review" in v for v in values)
    if known or field in options.columns or bare(column) in CERTAIN:
        return pl.when(~value.is_in(passing | YES | REVISED)).then(_naming(called, column, cell))
    if values - REVISED and bare(column) == field:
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


def _behind_paywall(table: Table, column: str, chosen: bool) -> pl.Expr:
    cell = table.cell(column)
    closed = PAID | PRIVATE | (YES if chosen or bare(column) not in ACCESS else frozenset())
    return pl.when(_folded(cell).is_in(closed)).then(_naming("not public", column, cell))


def _naming(called: str, column: str, cell: pl.Expr) -> pl.Expr:
    return pl.lit(f"{called} ({column}: ") + cell.str.strip_chars().str.slice(0, 40) + ")"


def _other_type(table: Table, column: str) -> pl.Expr | None:
    kind = table.cell(column).str.strip_chars().str.to_lowercase()
    # Elsewhere than in a blog's export, `page` or `product` may be what the articles are called.
    of_blog = kind.is_in(["post", "attachment", "nav_menu_item"])
    if bare(column) == "type" and not table.distinct(column, of_blog).any():
        return None
    other = kind.str.contains(NOT_POSTS) | (kind == "page")
    return pl.when(other).then(_naming("not articles", column, kind))


def _unpublished_entries(table: Table) -> dict[str, pl.Expr]:
    """Some systems have no status. They mark an entry when it is published, or a draft's id."""
    draft = pl.lit("not published (draft)")
    if table.places.keys() >= {"_id", "_type"}:  # Sanity
        return {"_id": pl.when(table.cell("_id").str.contains(r"^(drafts|versions)\.")).then(draft)}
    for signs, mark in PUBLISHED_MARKS:
        if table.places.keys() >= set(signs):
            column = mark if mark in table.places else signs[0]
            unmarked = table.cell(column).is_null() | pl.lit(column != mark)
            return {column: pl.when(unmarked).then(draft)}
    return {}
