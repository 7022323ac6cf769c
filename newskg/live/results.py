"""What a live feed gives."""

from dataclasses import dataclass
from datetime import datetime

from newskg.results import Results
from recommend.feed import Recommendation


@dataclass(frozen=True)
class Served:
    impression_id: str | None
    """None if nothing was logged: there was no reader, or nothing to show."""
    items: Results[Recommendation]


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
