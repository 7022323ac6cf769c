"""Tables of clicks. An analytics export holds many kinds of event, and only views count."""

import re
from collections.abc import Collection, Iterable

import polars as pl

from newsdata.readers import limits
from newsdata.readers.dates import parse_dates
from newsdata.readers.results import NumberedRows, ReadOptions, UnreadableError
from newsdata.readers.tabular.columns import bare, fold
from newsdata.readers.tabular.table import Table, are_floats, trim_cells
from newsdata.tables import CLICKS

# Events' names, as `fold` leaves them. `action` is Matomo's page view, and `page` is Segment's.
THING = "(article|story|news|item|content|post|screen|detail|card|teaser|recommendation)"
PAGE_VIEW = re.compile(
    rf"(amplitude|mpweb|web|{THING})?pageview(ed|s)?|view(ed|eda)?page|loadedapage|pageload|"
    "page|action"
)
VIEW = re.compile(rf"{THING}?(view|viewed|read|open|opened|visit|visited|watch){THING}?|screen")
CLICK = re.compile(rf"{THING}?(click|clicked|tap|tapped){THING}?")
# In a recommender's log, such as Gorse's, these may be the only trace of a read.
APPROVAL = re.compile(r"(like|star|favou?rite|bookmark|save|share)(d|ed|red)?")
OTHER_EVENT = re.compile(
    r"dislike|unlike|notinterested|hide|skip|dismiss|impression|shown|scroll|track|identify|"
    r"outlink|download|search|pageping|sessionstart|firstvisit|userengagement|engagement|"
    r"purchase|event|goal"
)
# Columns that may as well hold something else, such as the type of the device.
VAGUE_NAMES = ("type", "name", "action", "actiontype", "interaction", "event")
# Beside one of these, `page` is a kind of content too, and not Segment's page view.
CONTENT_TYPES = ("article", "story", "news", "post")
NOT_CLICKED = ["false", "f", "no", "n"]
EVENTS_SHOWN = 8


def holds_events(table: Table, column: str) -> bool:
    if bare(column) not in VAGUE_NAMES:
        return True
    counts = _counts(batch[table.places[column]] for batch in table.texts([column]))
    known = {name: count for name, count in counts.head(1_000).rows() if _is_known(name)}
    # One page may well be named Search, or be of the type `page`.
    is_plain = any("view" in name.lower() or "click" in name.lower() for name in known)
    if is_plain or not known:
        return is_plain
    of_content = counts["name"].str.to_lowercase().is_in(CONTENT_TYPES).any()
    return not of_content and 2 * sum(known.values()) >= counts["count"].sum()


def _is_known(event: str) -> bool:
    return any(k.fullmatch(fold(event)) for k in (PAGE_VIEW, VIEW, CLICK, APPROVAL, OTHER_EVENT))


def read_clicks(table: Table, options: ReadOptions) -> pl.DataFrame:
    events = _counts(table.values("event"))["name"].to_list() if "event" in table.fields else []
    views, approvals = _counted_events(events, table)
    batches = []
    for rows in table.batches():
        trim_cells(rows)
        rows.skip(_why_no_click(rows, [*views, *approvals], events))
        approved = pl.col("event").is_in(approvals) if approvals else pl.lit(False)
        rows.table = rows.table.with_columns(approved=approved.fill_null(False))
        _check(rows, options)
        batches.append(rows.table.select(*CLICKS, "approved"))
    clicks = NumberedRows(table.file, pl.concat(batches), table.problems)
    clicks.skipped = table.skipped
    if approvals:
        viewed = (~pl.col("approved")).any().over("user_id", "article_id")
        reason = pl.lit("likes or shares of an article whose view is counted")
        clicks.skip(pl.when(pl.col("approved") & viewed).then(reason))
    floats = [name for name in CLICKS if name != "time" and are_floats(b[name] for b in batches)]
    return clicks.table.select(*CLICKS).with_columns(pl.col(floats).str.strip_suffix(".0"))


def _counts(batches: Iterable[pl.Series]) -> pl.DataFrame:
    """Each `name` with its `count`, the commonest first."""
    counts = pl.concat(
        b.str.strip_chars().alias("name").drop_nulls().value_counts() for b in batches
    )
    return counts.group_by("name").sum().sort("count", "name", descending=[True, False])


def _counted_events(events: list[str], table: Table) -> tuple[list[str], list[str]]:
    """The events that are views, and those that stand for one where the view itself is missing."""

    def of(*kinds: re.Pattern[str]) -> list[str]:
        return [name for name in events if any(kind.fullmatch(fold(name)) for kind in kinds)]

    if of(PAGE_VIEW):
        # A tracker of pages means by `click` a link that leaves the page.
        return of(PAGE_VIEW, VIEW), []
    if any(map(_is_known, events)):
        return of(VIEW, CLICK), of(APPROVAL)
    if len(events) > 1:
        raise UnreadableError(
            f"has events of several kinds in column '{table.fields['event'][0][0]}', and none is "
            f"known as a view: {', '.join(name[:40] for name in events[:EVENTS_SHOWN])}. Rename "
            "the views to `view`, or pass --column event= if every row is a click."
        )
    return events, []


def _why_no_click(rows: NumberedRows, counted: Collection[str], events: list[str]) -> pl.Expr:
    reasons = []
    if events:
        others = [name for name in events if name not in counted][:EVENTS_SHOWN]
        event = pl.col("event")
        called = (
            pl.when(event.is_in(others)).then(event.str.slice(0, 40)).otherwise(pl.lit("other"))
        )
        reason = pl.format("events that are not views ({})", called)
        reasons.append(pl.when(~event.is_in(counted).fill_null(False)).then(reason))
        # A view of the home page has no article's id.
        reasons.append(pl.when(pl.col("article_id").is_null()).then(pl.lit("with no article")))
    if "clicked" in rows.table:
        number = pl.col("clicked").str.replace(",", ".").cast(pl.Float64, strict=False)
        unclicked = (number <= 0) | pl.col("clicked").str.to_lowercase().is_in(NOT_CLICKED)
        reasons.append(pl.when(unclicked).then(pl.lit("marked as not clicked")))
    return pl.coalesce(
        *reasons, pl.when(pl.col("user_id").is_null()).then(pl.lit("with no reader"))
    )


def as_clicks(rows: NumberedRows, options: ReadOptions) -> pl.DataFrame:
    _check(rows, options)
    return rows.table.select(*CLICKS)


def _check(rows: NumberedRows, options: ReadOptions) -> None:
    parse_dates(rows, "time", options)
    for name in CLICKS:
        rows.refuse(pl.col(name).is_null(), f"has no {name}.")
    rows.refuse(
        pl.max_horizontal(pl.col("user_id", "article_id").str.len_chars()) > limits.ID_CHARACTERS,
        f"has an id past the limit of {limits.ID_CHARACTERS:,} characters.",
    )
