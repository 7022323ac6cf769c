"""A newsroom's articles by position, which is how every array here refers to them."""

from functools import cached_property

import numpy as np
import polars as pl

from newsdata.tables import or_opening
from recommend.graph import GraphArrays, positions
from recommend.newsroom import Newsroom


def seconds(times: pl.Series) -> np.ndarray:
    """Since 1970; NaN where there is no time."""
    return times.dt.epoch("us").to_numpy() / 1e6


class Corpus:
    """The stored articles, then those that only a log names, which have a trend but no text."""

    def __init__(self, newsroom: Newsroom) -> None:
        self.newsroom = newsroom
        self.stored = len(newsroom.articles)
        logged = [pl.Series(dtype=pl.String)]
        for log in newsroom.logs:
            lists = (log.impressions[name].explode() for name in ("history", "shown"))
            logged += [ids.unique() for ids in (log.clicks["article_id"], *lists)]
        self.logged = pl.concat(logged).drop_nulls().unique().sort()
        """The ids that any log names."""
        unknown = pl.DataFrame({"id": self.logged}).join(
            newsroom.articles.select("id"), on="id", how="anti", maintain_order="left"
        )
        self.articles = pl.concat(
            [newsroom.articles.drop("annotations").sort("id"), unknown], how="diagonal"
        )
        self.ids = self.articles["id"]
        self.published = seconds(self.articles["published_at"])
        self.ingested = seconds(self.articles["ingested_at"])

    def __len__(self) -> int:
        return len(self.ids)

    def positions(self, ids: pl.Series) -> np.ndarray:
        """Where these articles stand, or -1."""
        return positions(ids, self.ids)

    @cached_property
    def graph(self) -> GraphArrays:
        return GraphArrays(self.newsroom.read_graph(), self.ids)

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
