"""A parsed Doc's reports as rows of the parse cache, with offsets into the stored field."""

from collections.abc import Callable
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

import polars as pl

from newsdata import graph_schema

if TYPE_CHECKING:
    from kg_build.events.component import Offsets, Report

# A report before its names are resolved to entities, and its date's words to a date. `position` is
# the offset of its trigger. `statement` is a digest of what it says, without its offsets.
PARSED_REPORT: dict[str, pl.DataType] = {
    **graph_schema.REPORTS.to_frame()
    .drop("id", "article_id", "event_id", "actor_id", "target_id", "place_id", "date")
    .schema,
    "place_start": pl.Int32(),
    "position": pl.Int32(),
    "date_text": pl.String(),
    "coming": pl.Boolean(),
    "headline": pl.Boolean(),
    "another": pl.Boolean(),
    "people": pl.Int8(),
    "statement": pl.String(),
}


def report_row(
    report: "Report", field: str, text: str, stored: Callable[["Offsets"], "Offsets | None"]
) -> dict[str, Any]:
    """`text` is the stored `field`. `stored` maps offsets into it, or to None if they are outside.

    A party whose name is in another field is left out, since a row has only one field.
    """
    row: dict[str, Any] = report._asdict() | {"field": field}
    said = [report.kind]
    for part in ("actor", "target", "place", "trigger", "sentence"):
        span = row[part] and stored(row[part])
        row[f"{part}_start"], row[f"{part}_end"] = span or (None, None)
        row[part] = text[slice(*span)] if span else ""
    said += row["actor"], row["target"], row["sentence"], report.date_text or ""
    digest = blake2b(" ".join("|".join(said).split()).encode(), digest_size=8).hexdigest()
    return row | {"position": row["trigger_start"], "statement": digest}
