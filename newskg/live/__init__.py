"""`Workspace.feed.live()`: a feed that logs what it serves, and keeps itself current."""

from newsdata.sql.events import Click
from newskg.live.feed import LiveFeed, Read, Served, State
from recommend.feed.health import Health, Period
from recommend.feed.topics import Topic

__all__ = ["Click", "Health", "LiveFeed", "Period", "Read", "Served", "State", "Topic"]
