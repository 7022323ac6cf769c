"""Rejecting events, single reports and quotes, and erasing articles from those decisions.

An event's id can change when an older article is added, so a rejection records its reports too.
These are its witnesses: every build leaves out the event that has one of them.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from textwrap import shorten
from typing import Any, NamedTuple

import polars as pl

from kg_build.record import REJECTED_REPORTS, digest
from kg_build.tables import BuildOutput
from newsdata.catalogue import Catalogue
from newsdata.decisions import list_decisions, rewrite

# The key in a rejection's details for the digests of the articles that its summary comes from.
SOURCES = "sources"
LONGEST_SUMMARY = 60


class Rejection(NamedTuple):
    summaries: list[str]
    details: dict[str, list[str]]
    """Lists of ids, named as in `newsdata.decisions.REJECTED_LISTS`, and SOURCES."""
    other_ids: list[str]
    """Those of no event, report or quote."""


def prepare_rejection(built: BuildOutput, ids: Sequence[str]) -> Rejection:
    """What a decision must record to reject these ids of the last build."""
    events, reports, quotes = (_rows(built, name, ids) for name in ("events", "reports", "quotes"))
    witnesses = _rows(built, "reports", [event["id"] for event in events], "event_id")
    parties = [row[f"{role}_id"] for row in events + reports for role in ("actor", "target")]
    named = _rows(built, "entities", [*parties, *(quote["speaker_id"] for quote in quotes)])
    names = {entity["id"]: entity["name"] for entity in named}

    def described(row: dict[str, Any]) -> str:
        both = (names.get(row[f"{role}_id"]) for role in ("actor", "target"))
        return f"{row['kind']}: {', '.join(filter(None, both))}"

    summaries = [
        *map(described, events),
        *(f"a report of {described(report)}" for report in reports),
        *(
            f"quote of {names.get(quote['speaker_id'])}: {shorten(quote['text'], LONGEST_SUMMARY)}"
            for quote in quotes
        ),
    ]
    found = {"events": events, "witnesses": witnesses, "reports": reports, "quotes": quotes}
    details = {name: sorted(row["id"] for row in rows) for name, rows in found.items() if rows}
    if sources := {digest(row["article_id"]) for row in witnesses + reports + quotes}:
        details[SOURCES] = sorted(sources)
    known = {row["id"] for row in events + reports + quotes}
    return Rejection(summaries, details, [one for one in ids if one not in known])


def _rows(
    built: BuildOutput, table: str, ids: Collection[str | None], column: str = "id"
) -> list[dict[str, Any]]:
    wanted = pl.col(column).is_in([one for one in ids if one])
    return built.use(table, lambda rows: rows.filter(wanted).collect().to_dicts()) if ids else []


def forget_articles(catalogue: Catalogue, built: BuildOutput, article_ids: set[str]) -> None:
    """Erase what rejections say of these articles. The rejections still apply.

    An erased article may hold an event's only witness, so the reports that have joined the event
    since become witnesses too.
    """
    erased = set(map(digest, article_ids))
    decisions = [
        one
        for one in list_decisions(catalogue, "reject")
        if not erased.isdisjoint(one.details.get(SOURCES, ()))
    ]
    event_of: dict[str, str] = {}
    reports_of = defaultdict(list)
    if any("witnesses" in one.details for one in decisions):
        for report in built.table(REJECTED_REPORTS).iter_rows(named=True):
            event_of[report["id"]] = report["event_id"]
            reports_of[report["event_id"]].append(report)
    for one in decisions:
        details = one.details | {"summary": "news of a removed article, and perhaps of others"}
        witnesses = set(details.get("witnesses", ()))
        events = {event_of[witness] for witness in witnesses & event_of.keys()}
        joined = [report for event in events for report in reports_of[event]]
        if witnesses:
            details["witnesses"] = sorted(witnesses | {report["id"] for report in joined})
        sources = {*details[SOURCES], *(digest(report["article_id"]) for report in joined)}
        rewrite(catalogue, one.id, details | {SOURCES: sorted(sources - erased)})
