"""Turning a table's rows into clicks. Of the events in an analytics export, only views count."""

import re
from collections.abc import Collection, Iterable

import polars as pl

from newsdata.readers import limits
from newsdata.readers.dates import parse_dates
from newsdata.readers.results import NumberedRows, ReadOptions, UnreadableError
from newsdata.readers.tabular.columns import base_name, normalise
from newsdata.readers.tabular.table import RawTable, are_floats, trim_cells
from newsdata.tables import CLICKS

# Patterns for normalised event names. Matomo calls a page view `action`, and Segment `page`.
CONTENT = "(article|story|news|item|content|post|screen|detail|card|teaser|recommendation)"
PAGE_VIEW = re.compile(
    rf"(amplitude|mpweb|web|{CONTENT})?pageview(ed|s)?|view(ed|eda)?page|loadedapage|pageload|"
    "page|action"
)
VIEW = re.compile(rf"{CONTENT}?(view|viewed|read|open|opened|visit|visited|watch){CONTENT}?|screen")
CLICK = re.compile(rf"{CONTENT}?(click|clicked|tap|tapped){CONTENT}?")
# In a recommender's log, such as Gorse's, a like or a share may be the only sign of a read.
REACTION = re.compile(r"(like|star|favou?rite|bookmark|save|share)(d|ed|red)?")
OTHER_EVENT = re.compile(
    r"dislike|unlike|notinterested|hide|skip|dismiss|impression|shown|scroll|track|identify|"
    r"outlink|download|search|pageping|sessionstart|firstvisit|userengagement|engagement|"
    r"purchase|event|goal"
)
KNOWN_EVENTS = (PAGE_VIEW, VIEW, CLICK, REACTION, OTHER_EVENT)
# Columns that may hold events, or something else such as the type of device.
VAGUE_NAMES = ("type", "name", "action", "actiontype", "interaction", "event")
# If a column has one of these values, its `page` is a content type and not Segment's page view.
CONTENT_TYPES = ("article", "story", "news", "post")
NOT_CLICKED = ["false", "f", "no", "n"]
EVENTS_SHOWN = 8


def read_clicks(table: RawTable, options: ReadOptions) -> pl.DataFrame:
    events = _counts(table.values("event"))["name"].to_list() if "event" in table.fields else []
    views, reactions = _counted_events(events, table)
    batches = []
    for rows in table.batches():
        trim_cells(rows)
        rows.skip(_skip_reason(rows, [*views, *reactions], events))
        approved = pl.col("event").is_in(reactions) if reactions else pl.lit(False)
        rows.table = rows.table.with_columns(approved=approved.fill_null(False))
        check_clicks(rows, options)
        batches.append(rows.table.select(*CLICKS, "approved"))
    clicks = table.rows(pl.concat(batches))
    if reactions:
        viewed = (~pl.col("approved")).any().over("user_id", "article_id")
        reason = pl.lit("likes or shares of an article whose view is counted")
        clicks.skip(pl.when(pl.col("approved") & viewed).then(reason))
    floats = [name for name in CLICKS if name != "time" and are_floats(b[name] for b in batches)]
    return clicks.table.select(*CLICKS).with_columns(pl.col(floats).str.strip_suffix(".0"))


def check_clicks(rows: NumberedRows, options: ReadOptions) -> None:
    """Parse the times, and refuse rows with a missing field or too long an id."""
    parse_dates(rows, "time", options)
    for name in CLICKS:
        rows.refuse(pl.col(name).is_null(), f"has no {name}.")
    rows.refuse(
        pl.max_horizontal(pl.col("user_id", "article_id").str.len_chars()) > limits.ID_CHARACTERS,
        f"has an id past the limit of {limits.ID_CHARACTERS:,} characters.",
    )


def holds_events(table: RawTable, column: str) -> bool:
    """Whether a column holds kinds of event. A column with a vague name is judged by its values."""
    if base_name(column) not in VAGUE_NAMES:
        return True
    counts = _counts(batch[table.columns[column]] for batch in table.texts([column]))
    known = {name: n for name, n in counts.head(1_000).rows() if _matching([name], *KNOWN_EVENTS)}
    # One known value proves little: a page may be named Search, or have the type `page`.
    has_views = any("view" in name.lower() or "click" in name.lower() for name in known)
    if has_views or not known:
        return has_views
    of_content = counts["name"].str.to_lowercase().is_in(CONTENT_TYPES).any()
    return not of_content and 2 * sum(known.values()) >= counts["count"].sum()


def _matching(events: Iterable[str], *kinds: re.Pattern[str]) -> list[str]:
    return [event for event in events if any(kind.fullmatch(normalise(event)) for kind in kinds)]


def _counts(batches: Iterable[pl.Series]) -> pl.DataFrame:
    """Each `name` with its `count`, the commonest first."""
    counts = pl.concat(
        b.str.strip_chars().alias("name").drop_nulls().value_counts() for b in batches
    )
    return counts.group_by("name").sum().sort("count", "name", descending=[True, False])


def _counted_events(events: list[str], table: RawTable) -> tuple[list[str], list[str]]:
    """The events that are views, and the events that count only if the view is missing."""
    if _matching(events, PAGE_VIEW):
        # Where page views are tracked, `click` means a click on a link that leaves the page.
        return _matching(events, PAGE_VIEW, VIEW), []
    if _matching(events, *KNOWN_EVENTS):
        return _matching(events, VIEW, CLICK), _matching(events, REACTION)
    if len(events) > 1:
        column = table.fields["event"].columns[0]
        raise UnreadableError(
            f"has events of several kinds in column '{column}', and none is "
            f"known as a view: {', '.join(name[:40] for name in events[:EVENTS_SHOWN])}. Rename "
            "the views to `view`, or pass --column event= if every row is a click."
        )
    return events, []


def _skip_reason(rows: NumberedRows, counted: Collection[str], events: list[str]) -> pl.Expr:
    """For each row, the reason to skip it, or null if it is a click."""
    reasons = []
    if events:
        others = [name for name in events if name not in counted][:EVENTS_SHOWN]
        event = pl.col("event")
        label = pl.when(event.is_in(others)).then(event.str.slice(0, 40)).otherwise(pl.lit("other"))
        reason = pl.format("events that are not views ({})", label)
        reasons.append(pl.when(~event.is_in(counted).fill_null(False)).then(reason))
        # A view of the home page has no article's id.
        reasons.append(pl.when(pl.col("article_id").is_null()).then(pl.lit("with no article")))
    if "clicked" in rows.table:
        number = pl.col("clicked").str.replace(",", ".").cast(pl.Float64, strict=False)
        unclicked = (number <= 0) | pl.col("clicked").str.to_lowercase().is_in(NOT_CLICKED)
        reasons.append(pl.when(unclicked).then(pl.lit("marked as not clicked")))
    reasons.append(pl.when(pl.col("user_id").is_null()).then(pl.lit("with no reader")))
    return pl.coalesce(reasons)
