"""What the live feed's methods return."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from newsdata.sql.impressions import Impression
from newskg.results import Results
from recommend.feed import Recommendation
from recommend.feed.explanation import Explanation


@dataclass(frozen=True)
class Served:
    impression_id: str | None
    """None if nothing was logged: there was no reader, or nothing to show."""
    items: Results[Recommendation]


@dataclass(frozen=True)
class Prepared:
    """A list that is not yet logged."""

    items: Results[Recommendation]
    impression: Impression
    """For `LiveFeed.log`."""
    time: datetime | None = None
    """The moment that a feed was made for. A replay at this time gives the same feed."""

    @classmethod
    def of(
        cls, items: Sequence[Recommendation], time: datetime | None = None, **details: Any
    ) -> Self:
        """`details` are the other fields of the impression."""
        shown = [item.article_id for item in items]
        return cls(Results.of(Recommendation, items), Impression(shown, **details), time)


@dataclass(frozen=True)
class Preview:
    items: Results[Recommendation]
    explanation: Explanation | None


@dataclass(frozen=True)
class Read:
    article_id: str
    title: str
    time: datetime


@dataclass(frozen=True)
class State:
    model: str
    """The name of the model that ranks, or `untrained`."""
    articles: int
    build: str | None
    """The id of the build whose graph is in use."""
    building: bool
    renewed_at: datetime
    problem: str | None
    """What is keeping the feed from being current. It goes on serving meanwhile."""
    refusal: str | None
    """Why the untrained ranking runs in place of a trained model that loses to most read."""
