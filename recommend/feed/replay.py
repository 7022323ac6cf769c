"""Replay: the moment just before each logged click, as a feed would have known it.

Training, `evaluate --replay` and the check of a new version all take their moments from here.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from newsdata.history import clicks_by_reader, feeds_by_reader
from recommend.behaviour.histories import LEAD, Reader
from recommend.behaviour.impressions import Impressions
from recommend.feed.snapshot import FeedContext, FeedSnapshot


class ReplayedClick(NamedTuple):
    context: FeedContext
    reader: Reader
    article: int
    """The article that the reader opened next."""


def clicks_in(impressions: Impressions) -> pl.DataFrame:
    """log, reader, time and article of each click, by time. It has its impression's time."""
    chosen = impressions.chosen
    clicks = impressions.about[chosen.rows].select("log", "reader", "time", article=chosen.values)
    return clicks.sort("time", maintain_order=True)


def replay(snapshot: FeedSnapshot, clicks: pl.DataFrame) -> Iterator[ReplayedClick]:
    """`clicks` are from `clicks_in`. It is quickest if they stay in the order of time."""
    reader_of = readers_of(snapshot, clicks["reader"].unique().to_list())
    for id, time, article in clicks.select("reader", "time", "article").iter_rows():
        context = snapshot.at(time - LEAD, all_clicks=True)
        yield ReplayedClick(context, reader_of(id).until(time - LEAD), article)


def readers_of(snapshot: FeedSnapshot, ids: list[str]) -> Callable[[str], Reader]:
    """Looks up any of these readers, with the live events that the snapshot holds."""
    clicks, feeds = clicks_by_reader(snapshot.events, ids), feeds_by_reader(snapshot.events, ids)

    def reader_of(id: str) -> Reader:
        reader = snapshot.histories[id].plus(clicks.get(id, []), snapshot.articles.position)
        return replace(reader, feeds=feeds.get(id, []))

    return reader_of


def sample(clicks: pl.DataFrame, count: int, seed: int = 0) -> pl.DataFrame:
    """At most `count` of the clicks, drawn at random, in their order."""
    return clicks[np.sort(np.random.default_rng(seed).permutation(len(clicks))[:count])]
