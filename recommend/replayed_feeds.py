"""Replaying feeds: would the article that a reader opened next have been in their feed?

`evaluate` and the check of a new version both measure with this. The whole pipeline is asked, so
retrieval and reranking count as they do in production.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import tee

import numpy as np
import polars as pl

from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.tables import ARTICLES
from recommend.behaviour.activity import Activity
from recommend.dataset import Corpus
from recommend.feed.filters import Filter
from recommend.feed.most_read import decayed_clicks, most_read_lately
from recommend.feed.pipeline import candidate_lists, select
from recommend.feed.replay import clicks_in, replay
from recommend.feed.request import Request
from recommend.feed.snapshot import FeedSnapshot
from recommend.models.base import Model

MOST_READ = "most-read"


class ModelFailed(NewskgError):
    def __init__(self, name: str, error: NewskgError) -> None:
        super().__init__(f"'{name}' cannot rank a feed. {error}")
        self.name = name


class ReplayedFeeds:
    """How one model's feeds did. Places count from 1, and are infinite for what was not shown."""

    def __init__(self, clicks: int, articles: int) -> None:
        self.places = np.full(clicks, np.inf)
        """For each click, its article's place in the feed."""
        self.retrieved = np.zeros(clicks, dtype=bool)
        """Whether that article was among the candidates."""
        self.aucs = np.zeros(clicks)
        """The share of the other candidates that scored less than it. 0 if it was no candidate."""
        self.best_places = np.full(articles, np.inf)
        """For each article, its best place in any of the feeds."""

    def reciprocal_ranks(self, cutoff: int) -> np.ndarray:
        """In percent."""
        return 100 * (self.places <= cutoff) / self.places

    def record(
        self, row: int, clicked: int, shown: np.ndarray, candidates: np.ndarray, scores: np.ndarray
    ) -> None:
        places = np.arange(1, len(shown) + 1, dtype=float)
        self.places[row] = places[shown == clicked].min(initial=np.inf)
        self.best_places[shown] = np.minimum(self.best_places[shown], places)
        if (found := candidates == clicked).any():
            wins = (1 + np.sign(scores[found] - scores[~found])) / 2
            self.retrieved[row], self.aucs[row] = True, wins.mean() if len(wins) else 1


def replay_feeds(
    snapshot: FeedSnapshot, clicks: pl.DataFrame, models: Mapping[str, Model | None], k: int
) -> dict[str, ReplayedFeeds]:
    """The feeds of `k` articles before each click: of each model, and of `MOST_READ`.

    None in place of a model is the untrained ranking.
    """
    request, articles = Request(k=k), len(snapshot.articles)
    feeds = {name: ReplayedFeeds(len(clicks), articles) for name in [*models, MOST_READ]}
    with progress.task("Replaying clicks", len(clicks)) as advance:
        for row, (context, reader, clicked) in enumerate(replay(snapshot, clicks)):
            allowed = Filter(context, request, reader)
            # Candidates do not depend on the model, so each list is retrieved only once.
            lists, *copies = tee(candidate_lists(context, reader, request, allowed), len(feeds))
            if first := next(lists, None):
                shown, counts = most_read_lately(context, allowed, k), decayed_clicks(context)
                feeds[MOST_READ].record(row, clicked, shown, first.articles, counts[first.articles])
            for (name, model), copy in zip(models.items(), copies, strict=True):
                try:
                    chosen = select(context, model, reader, request, explain=False, lists=copy)
                except NewskgError as error:
                    raise ModelFailed(name, error) from None
                if chosen:
                    ranked = chosen.candidates.articles, chosen.scored.scores
                    feeds[name].record(row, clicked, chosen.articles, *ranked)
            advance(1)
    return feeds


def logged_clicks(activity: Activity, logs: Sequence[str], since: float) -> pl.DataFrame:
    """log, reader, time and article of these logs' clicks from a time on, by time."""
    chosen = pl.col("log").is_in(logs) & (pl.col("time") >= since)
    listed = clicks_in(activity.listed)
    clicks = pl.concat([listed, activity.clicks.select(listed.columns)], how="vertical_relaxed")
    return clicks.filter(chosen).sort("time", maintain_order=True)


def replayable(activity: Activity, clicks: pl.DataFrame) -> pl.DataFrame:
    """The clicks that a feed could have led to: a reader's first on an article that is stored."""
    if stored := activity.corpus.stored:
        clicks = clicks.filter(pl.col("article") < stored)
    keys = ["number", "article"]
    reads = activity.reads.select("article", number="reader", first="time")
    clicks = clicks.with_columns(number=activity.numbers(clicks["reader"]))
    return (
        clicks.join(reads.cast(clicks.select(keys).schema), keys, maintain_order="left")
        .filter(pl.col("time") <= pl.col("first"))
        .unique(keys, keep="first", maintain_order=True)
        .drop("number", "first")
    )


def snapshot_to_replay(corpus: Corpus) -> FeedSnapshot:
    """Feeds offer only stored articles. If there are none, each id in the logs gets a stub.

    The stubs keep the ids' positions, and each counts as published when a log first names it.
    """
    if corpus.stored:
        return FeedSnapshot.of(corpus)
    # A title is one short word of its own, so that no two stubs are taken for one story.
    stubs = pl.DataFrame({"id": corpus.ids, "title": [f"{n:x}" for n in range(len(corpus))]})
    articles = pl.concat([ARTICLES.to_frame(), stubs], how="diagonal")
    dataset = replace(corpus.dataset, articles=articles, sentence_encoder="none", built=False)
    return FeedSnapshot.of(Corpus(dataset))
