"""The feed: recall, rank, rerank and explain. `pipeline` runs those steps on an `Edition`."""

from recommend.feed.request import Recommendation, Request

__all__ = ["Recommendation", "Request"]
