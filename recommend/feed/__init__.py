"""The feed: candidates, ranking, reranking and reasons. `pipeline` runs them on a snapshot."""

from recommend.feed.request import Filters, Recommendation, Request

__all__ = ["Filters", "Recommendation", "Request"]
