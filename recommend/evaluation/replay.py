"""The figures of `evaluate --replay`: overall, by slice, and the coverage of the live articles."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from recommend import registry
from recommend.behaviour.activity import LIVE_HOURS
from recommend.behaviour.stream import HOUR
from recommend.dataset import Corpus
from recommend.estimates import clusters_of
from recommend.evaluation.measures import COLD_CLICKS, Measures
from recommend.feed.replay import ReplayedClick, replay
from recommend.feed.snapshot import FeedSnapshot
from recommend.replayed_feeds import MOST_READ, ReplayedFeeds, replay_feeds, snapshot_to_replay

REPLAY = "replay"
UNTRAINED_FEED = "untrained"
REPLAYED_CLICKS, MOST_REPLAYED_CLICKS = 2_000, 1_000_000
# Models that are replayed together share their candidates, but are all in memory.
MODELS_AT_ONCE = 16

NEW_ARTICLE_AGE, FIRST_CLICKS = HOUR, 10
# Each slice's name in the figures, and its heading.
SLICES = {
    "new_readers": "new readers",
    "regular_readers": "regular readers",
    "new_articles": "new articles",
    "first_clicks": "first clicks",
    "same_story": "same story",
}


class FeedReplay:
    """Measures feeds on one sample of clicks."""

    def __init__(self, corpus: Corpus, clicks: pl.DataFrame, cutoffs: Sequence[int]) -> None:
        self._snapshot, self._clicks, self._cutoffs = snapshot_to_replay(corpus), clicks, cutoffs
        self.readers = clusters_of(clicks["reader"])
        self._slices = pl.DataFrame(map(_slices_of, replay(self._snapshot, clicks)))
        self._live = _live_articles(self._snapshot, clicks["time"].to_numpy())
        self._top = [f"{metric}@{n}" for n in cutoffs for metric in ("hit", "mrr")]
        sliced = (f"{scope}.{name}" for scope in SLICES for name in self._top)
        self.paired = [*self._top, "auc", "mrr", *(f"ndcg@{n}" for n in cutoffs), *sliced]
        """The metrics for which paired differences between models are reported."""

    def measure(self, names: Sequence[str], device: str) -> Mapping[str, Measures]:
        """Of these saved models, and of `UNTRAINED_FEED` and `MOST_READ`."""
        folder = self._snapshot.articles.corpus.dataset.models
        measures: dict[str, Measures] = {}
        names = [*dict.fromkeys(names), UNTRAINED_FEED]
        for first in range(0, len(names), MODELS_AT_ONCE):
            models = {
                name: None if name == UNTRAINED_FEED else registry.load(folder, name, device)
                for name in names[first : first + MODELS_AT_ONCE]
            }
            feeds = replay_feeds(self._snapshot, self._clicks, models, max(self._cutoffs))
            measures |= {name: self._measures(own) for name, own in feeds.items()}
        # It chooses among all articles, so retrieval does not limit it.
        measures[MOST_READ]["candidate_recall"][:] = np.nan
        return measures

    def _measures(self, feeds: ReplayedFeeds) -> Measures:
        measures: Measures = {}
        for n in self._cutoffs:
            hits, shown = 100.0 * (feeds.places <= n), feeds.best_places <= n
            measures |= {
                f"hit@{n}": hits,
                f"mrr@{n}": feeds.reciprocal_ranks(n),
                f"ndcg@{n}": hits / np.log2(feeds.places + 1),
                f"coverage@{n}": np.array(100 * shown[self._live].mean()),
                f"articles_shown@{n}": np.array(shown.sum()),
            }
        return measures | {
            "mrr": feeds.reciprocal_ranks(max(self._cutoffs)),
            "auc": 100 * feeds.aucs,
            "candidate_recall": 100.0 * feeds.retrieved,
            "live_articles": np.array(len(self._live)),
            **{
                f"{scope}.{name}": np.where(self._slices[scope], measures[name], np.nan)
                for scope in SLICES
                for name in self._top
            },
        }


def _slices_of(click: ReplayedClick) -> dict[str, bool]:
    context, reader, article = click
    index = context.articles
    story, read = index.stories[article], reader.read[reader.read < len(index)]
    return {
        "new_readers": not len(reader.read),
        "regular_readers": len(reader.read) > COLD_CLICKS,
        "new_articles": bool(context.now - index.dates[article] < NEW_ARTICLE_AGE),
        "first_clicks": context.readers_of(article) < FIRST_CLICKS,
        "same_story": bool(story and story in index.stories[read]),
    }


def _live_articles(snapshot: FeedSnapshot, times: np.ndarray) -> np.ndarray:
    """Those published or clicked from `LIVE_HOURS` before the first of these times to the last."""
    start, end, dates = times.min() - LIVE_HOURS * HOUR, times.max(), snapshot.articles.dates
    clicked = snapshot.clicks.between(start, end).counts(len(dates)) > 0
    return np.flatnonzero(clicked | ((dates > start) & (dates <= end)))
