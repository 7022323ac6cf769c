"""Which articles are published, and when that changes. One with a future date is scheduled."""

from datetime import UTC, datetime

import polars as pl
import sqlalchemy as sa

from newsdata.catalogue import Catalogue
from newsdata.sql.listing import IN_THE_FUTURE, SCHEDULED
from newsdata.sql.schema import listing
from newsdata.times import microseconds

IDS = sa.select(listing.c.id).where(IN_THE_FUTURE)
EARLIEST = sa.select(sa.func.min(listing.c.time)).where(IN_THE_FUTURE)


def is_published(now: datetime | None = None) -> pl.Expr:
    """True for the rows of a table of articles that are published by then."""
    return pl.coalesce("published_at", "ingested_at") <= (now or datetime.now(UTC))


def count_scheduled(catalogue: Catalogue, now: datetime | None = None) -> int:
    return catalogue.database.value(SCHEDULED, now=microseconds(now))


def scheduled_ids(catalogue: Catalogue) -> list[str]:
    return [row.id for row in catalogue.database.rows(IDS, now=microseconds())]


def changed_ids(catalogue: Catalogue, revision: int) -> list[str]:
    """The articles that were added or corrected after that revision."""
    query = sa.select(listing.c.id).where(listing.c.revision > revision)
    return [row.id for row in catalogue.database.rows(query)]


def published_version(catalogue: Catalogue, now: datetime | None = None) -> tuple[str, int]:
    """A value that changes whenever an article does, and whenever a scheduled one is published."""
    return catalogue.articles_version, count_scheduled(catalogue, now)


def seconds_to_next_publication(catalogue: Catalogue) -> float:
    """Infinite if no article is scheduled."""
    now = microseconds()
    earliest = catalogue.database.value(EARLIEST, now=now)
    return float("inf") if earliest is None else (earliest - now) / 1e6
