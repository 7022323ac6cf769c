"""`Workspace.feed.live()`: a feed that logs what it serves, and keeps itself current."""

from newsdata.sql.impressions import Impression
from newsdata.sql.recorder import Click
from newskg.live.answers import Prepared, Preview, Read, Served, State
from newskg.live.feed import LiveFeed
from recommend.feed.health import Health, Period
from recommend.feed.topics import Topic

__all__ = [
    "Click",
    "Health",
    "Impression",
    "LiveFeed",
    "Period",
    "Prepared",
    "Preview",
    "Read",
    "Served",
    "State",
    "Topic",
]
