"""From the reports of all articles to the graph's events."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

import polars as pl

from kg_build.curation import without_rejected
from kg_build.events.clustering import BLOCK, Row, cluster_reports, poorer_copies
from kg_build.events.kinds import SENSITIVE_KINDS
from kg_build.events.reports import prepared
from kg_build.memo import Memo
from newsdata import graph_schema
from newsdata.decisions import Decision, rejected_ids

# Of reports that cannot be put in order, those that say `happened` decide with this share of the
# confidence. A completed takeover has many more reports from the time when it was only planned.
HAPPENED_SHARE = 1 / 3

_STATUS = pl.col("status")
_HAS_BOTH = pl.col("actor_id").is_not_null() & pl.col("target_id").is_not_null()
_MONEY = pl.when(pl.col("amount").is_not_null()).then(pl.struct("amount", "currency"))


class EventTables(NamedTuple):
    events: pl.DataFrame
    reports: pl.DataFrame
    rejected: pl.DataFrame
    """The `id`, `article_id` and `event_id` of the reports of rejected events."""


def assemble_events(
    found: pl.DataFrame,
    entities: pl.DataFrame,
    articles: pl.DataFrame,
    decisions: Iterable[Decision] = (),
    memo: Memo | None = None,
) -> EventTables:
    """`found` is what `between_entities` gave for all articles, in any order."""
    decisions = list(decisions)
    reports = _without_poorer_copies(prepared(found, entities, articles))
    reports = without_rejected(reports, decisions)
    reports = _with_event_ids(reports, memo or Memo())
    # Reports that were added since the decision are rejected with the event that they join.
    witnesses = list(rejected_ids(decisions, "witnesses"))
    is_rejected = pl.col("id").is_in(witnesses).any().over("event_id")
    rejected = reports.filter(is_rejected).select("id", "article_id", "event_id")
    reports = _completed(reports.filter(~is_rejected))
    in_order = reports.sort("article_id", maintain_order=True)
    return EventTables(_events(reports), in_order.select(*graph_schema.REPORTS), rejected)


def _without_poorer_copies(reports: pl.DataFrame) -> pl.DataFrame:
    """A poorer copy leaves its values to the fuller report, if there is only one."""
    copies = poorer_copies(reports)
    values = ["amount", "currency", "detail", "share", "date", "place_id"]
    left = (
        copies.filter(pl.len().over("id") == 1)
        .join(reports.select("id", *values, copy_status="status"), on="id", maintain_order="left")
        .sort(pl.col("amount").is_null(), maintain_order=True)
        .unique("fuller", keep="first")
        .drop("id")
    )
    kept = reports.join(copies, on="id", how="anti", maintain_order="left")
    kept = kept.join(left, left_on="id", right_on="fuller", how="left", maintain_order="left")
    return kept.with_columns(
        *(pl.coalesce(name, f"{name}_right") for name in ("amount", "detail", "share", "place_id")),
        currency=pl.when(pl.col("amount").is_null()).then("currency_right").otherwise("currency"),
        date=pl.coalesce("date", pl.when(pl.col("copy_status") == _STATUS).then("date_right")),
    ).select(reports.columns)


def _with_event_ids(reports: pl.DataFrame, memo: Memo) -> pl.DataFrame:
    # What clustering reads, and what decides the order of the reports.
    read = *(name for name in Row._fields if name != "published"), "published_at"
    rows = reports.select(*read, "field", "position", "id", block=BLOCK)
    named = memo.by_group("events", rows, "block", _event_ids)
    return reports.join(named.drop("block"), on="id", maintain_order="left")


def _event_ids(reports: pl.DataFrame) -> pl.DataFrame:
    """An event's id comes from its earliest report, so later articles do not change it."""
    reports = reports.with_columns(cluster_reports(reports))
    firsts = reports.unique("cluster", keep="first").select("cluster", "id")
    ids = [blake2b(first.encode(), digest_size=8).hexdigest() for first in firsts["id"]]
    named = firsts.select("cluster", event_id=pl.Series(ids, dtype=pl.String))
    return reports.join(named, on="cluster").select("block", "id", "event_id")


def _completed(reports: pl.DataFrame) -> pl.DataFrame:
    """Let an article's reports of one event complete each other.

    A headline has no room for the price, and says "buys" of a purchase that is only agreed.
    """
    together, in_text = ("article_id", "event_id"), _STATUS.filter(~pl.col("headline"))
    confirmed = (in_text == "happened").any().over(together)
    overstates = pl.col("headline") & (_STATUS == "happened") & ~confirmed
    status = pl.coalesce(pl.when(overstates).then(in_text.first().over(together)), _STATUS)

    def filled(value: pl.Expr, *more: str) -> pl.Expr:
        return value.fill_null(value.drop_nulls().first().over(*together, *more))

    return reports.with_columns(status=status).with_columns(
        filled(_MONEY).struct.unnest(),
        filled(pl.col("date"), "status"),
        *(filled(pl.col(name)) for name in ("detail", "share", "place_id")),
    )


def _events(reports: pl.DataFrame) -> pl.DataFrame:
    events = reports.group_by("event_id").agg(
        pl.col("kind").first(),
        support=pl.col("article_id").n_unique().cast(pl.Int64),
    )
    statuses = _statuses(reports)
    # The date of a bid is not that of the takeover.
    dated = reports.join(statuses, on=["event_id", "status"], how="semi")
    values = (
        # Both parties come from one report, since those of a deal may be in either order.
        _best(reports, ["actor_id", "target_id"], _HAS_BOTH, "votes"),
        _best(dated, ["date"], pl.col("date").str.len_chars(), "votes"),
        _best(reports, ["amount", "currency"], "latest", "votes"),
        _best(reports, ["detail"], "votes", pl.col("detail").str.len_chars()),
        _best(reports, ["place_id"], "votes"),
    )
    for value in (statuses, *values):
        events = events.join(value, on="event_id", how="left")
    return events.rename({"event_id": "id"}).select(*graph_schema.EVENTS).sort("id")


def _best(reports: pl.DataFrame, columns: list[str], *ranking: str | pl.Expr) -> pl.DataFrame:
    """Each event's highest value by `ranking`, which may use `votes` and the `latest` time."""
    return (
        reports.filter(pl.any_horizontal(pl.col(columns).is_not_null()))
        .group_by("event_id", *columns)
        .agg(votes=pl.col("article_id").n_unique(), latest=pl.col("published_at").max())
        .sort(*ranking, *columns)
        .unique("event_id", keep="last")
        .select("event_id", *columns)
    )


def _statuses(reports: pl.DataFrame) -> pl.DataFrame:
    """Each event's status: that of its latest reports, which vote if they disagree."""
    time, weight = pl.col("published_at"), pl.col("weight")
    votes = (
        reports.filter(time.eq_missing(time.max().over("event_id")))
        .group_by("event_id", "kind", "status")
        # Whole numbers add up to the same sum in any order.
        .agg(weight=(pl.col("confidence") * 100).round().cast(pl.Int64).sum())
    )
    # Where a mistake could harm someone, one denial outweighs the rest. So does one doubt about who
    # attacked.
    damaging = pl.col("kind").is_in(SENSITIVE_KINDS)
    doubted = (pl.col("kind") == "attack") & (_STATUS == "alleged")
    done = (_STATUS == "happened") & (weight >= HAPPENED_SHARE * weight.sum().over("event_id"))
    ranked = votes.with_columns(denied=damaging & (_STATUS == "denied"), doubted=doubted, done=done)
    best = ranked.sort("denied", "doubted", "done", "weight", "status")
    return best.unique("event_id", keep="last").select("event_id", "status")
