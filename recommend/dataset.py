"""MERGED: write one docstring.

Everything that the models are given.

A newsroom's articles by position, which is how every array here refers to them.
"""

import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from newsdata.tables import ARTICLE_IDS, TEXT_FIELDS, Log, or_opening
from recommend.graph import GraphArrays, GraphFrames, positions
from recommend.ragged import Ragged


@dataclass(frozen=True)
class Dataset:
    articles: pl.DataFrame
    """As `newsdata.tables.ARTICLES`."""
    logs: Sequence[Log]
    """All of them: the trend of an article in one log comes from the logs before it too."""
    read_graph: Callable[[], GraphFrames]
    """Called only by work that needs the graph."""
    models: Path
    """Holds a folder for each trained model."""
    cache: Path
    """Holds sentence vectors."""
    sentence_encoder: str = "auto"
    """For training. A saved model keeps the encoder that it was trained with."""


def seconds(times: pl.Series) -> np.ndarray:
    """Since 1970; NaN where there is no time."""
    return times.dt.epoch("us").to_numpy() / 1e6


class Corpus:
    """The stored articles, then those that only a log names, which have a trend but no text."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.stored = len(dataset.articles)
        logged = [pl.Series(dtype=pl.String)]
        for log in dataset.logs:
            lists = (log.impressions[name].explode() for name in ("history", "shown"))
            logged += [ids.unique().cast(pl.String) for ids in (log.clicks["article_id"], *lists)]
        self.logged = pl.concat(logged).drop_nulls().unique().sort()
        """The ids that any log names."""
        unknown = pl.DataFrame({"id": self.logged}).join(
            dataset.articles.select("id"), on="id", how="anti", maintain_order="left"
        )
        self.articles = pl.concat(
            [dataset.articles.drop("annotations").sort("id"), unknown], how="diagonal"
        )
        self.ids = self.articles["id"]
        self.published = seconds(self.articles["published_at"])
        self.ingested = seconds(self.articles["ingested_at"])
        self.earlier: weakref.ref[Corpus] | None = None
        """A corpus with the same graph. A model need not encode again the articles they share."""

    def __len__(self) -> int:
        return len(self.ids)

    def positions(self, ids: pl.Series) -> np.ndarray:
        """Where these articles stand, or -1."""
        return positions(ids, self.ids)

    def shared_with(self, other: "Corpus") -> np.ndarray:
        """Where each article stands in the other, or -1 if it is not there with this text."""
        places = other.positions(self.ids)
        same, theirs = places >= 0, np.maximum(places, 0)
        for name in ("category", *TEXT_FIELDS):
            same &= self.articles[name].eq_missing(other.articles[name].gather(theirs)).to_numpy()
        return np.where(same, places, -1)

    def listed(self, lists: pl.Series) -> Ragged:
        """A log's lists of ids as rows of positions, or -1. They are int32, to halve the memory."""
        table = self._by_code[1]
        codes = lists.cast(ARTICLE_IDS).explode().drop_nulls().to_physical().to_numpy()
        lengths = lists.list.len().fill_null(0).cast(pl.Int64).to_numpy()
        return Ragged(table[np.minimum(codes, len(table) - 1)], lengths)

    @cached_property
    def _by_code(self) -> tuple[pl.Series, np.ndarray]:
        """The ids as polars codes them, which holds while they are kept; each code's position."""
        coded = self.ids.cast(pl.Categorical)
        codes = coded.to_physical().to_numpy()
        table = np.full(int(codes.max(initial=0)) + 2, -1, dtype=np.int32)
        table[codes] = np.arange(len(codes))
        return coded, table

    @cached_property
    def graph(self) -> GraphArrays:
        return GraphArrays(self.dataset.read_graph(), self.ids)

    @cached_property
    def categories(self) -> np.ndarray:
        """A number for each article's category; 0 where it has none."""
        return self.articles["category"].rank("dense").fill_null(0).cast(pl.Int64).to_numpy()

    def titles(self, articles: np.ndarray) -> pl.Series:
        return self.articles[articles].select(or_opening("title")).to_series()

    def texts(self, articles: np.ndarray) -> pl.Series:
        """What encoders read: the title, then the abstract or else the body's opening."""
        text = pl.concat_str("title", or_opening("abstract"), separator="\n", ignore_nulls=True)
        return self.articles[articles].select(text=text.fill_null("")).to_series()
