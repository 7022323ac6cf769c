"""The input of every model: articles, logs and the knowledge graph.

`Dataset` holds them as tables. `Corpus` numbers the articles: every array in this package refers to
an article by its position in the corpus.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from newsdata.sql.events import EVENTS
from newsdata.tables import ARTICLE_IDS, TEXT_FIELDS, Log, or_opening
from recommend import signatures
from recommend.graph import GraphArrays, GraphFrames, positions
from recommend.ragged import Ragged


@dataclass(frozen=True)
class Dataset:
    articles: pl.DataFrame
    """With the columns of `newsdata.tables.ARTICLES`."""
    logs: Sequence[Log]
    """All logs, because an article's popularity in one log also depends on the earlier logs."""
    read_graph: Callable[[], GraphFrames]
    """A function, so that only work that needs the graph pays for reading it."""
    models: Path
    """The folder of the saved models."""
    cache: Path
    """The folder of cached sentence, word and entity embeddings."""
    sentence_encoder: str = "auto"
    """The encoder to train with. A saved model keeps the one that it was trained with."""
    events: pl.DataFrame = field(default_factory=EVENTS.to_frame)
    """The live events. Unlike the logs that are made from them, they have each click's own time."""
    built: bool = True
    """Whether there is a graph. A feed does without one, but training a network does not."""


class Corpus:
    """A dataset's articles by position.

    The first `stored` positions are the workspace's articles, sorted by id. After them come the ids
    that appear only in a log. Such an article has clicks but no text.
    """

    def __init__(
        self, dataset: Dataset, logged: pl.Series | None = None, changing: bool = False
    ) -> None:
        """If `logged` is given, the logs are not read."""
        self.dataset = dataset
        self.stored = len(dataset.articles)
        self.logged = _logged(dataset.logs) if logged is None else logged
        """The article ids that appear in any log."""
        unknown = pl.DataFrame({"id": self.logged}).join(
            dataset.articles.select("id"), on="id", how="anti", maintain_order="left"
        )
        self.articles = pl.concat(
            [dataset.articles.drop("annotations").sort("id"), unknown], how="diagonal"
        )
        self.ids = self.articles["id"]
        self.published = seconds(self.articles["published_at"])
        self.ingested = seconds(self.articles["ingested_at"])
        self.changing = changing
        """Whether later corpora follow it, as in a feed. Models then keep their encodings."""

    def __len__(self) -> int:
        return len(self.ids)

    def positions(self, ids: pl.Series) -> np.ndarray:
        """The position of each id, or -1 if it is unknown."""
        return positions(ids, self.ids)

    def shared_with(self, other: "Corpus") -> np.ndarray:
        """Each article's position in `other`, or -1 if it is missing there or has changed."""
        found = other.positions(self.ids)
        known = np.flatnonzero(found >= 0)
        same = known[self._text_signatures[known] == other._text_signatures[found[known]]]
        places = np.full(len(self), -1)
        places[same] = found[same]
        return places

    def signatures(
        self, hops: int | None = None, last_links: np.ndarray | None = None
    ) -> np.ndarray:
        """A hash of each article's id and text and, with `hops`, `GraphArrays.signatures`."""
        if hops is None:
            return self._text_signatures
        return signatures.combined(self._text_signatures, self.graph.signatures(hops, last_links))

    @cached_property
    def _text_signatures(self) -> np.ndarray:
        return signatures.of_rows(self.articles.select("id", "category", *TEXT_FIELDS))

    def listed(self, lists: pl.Series) -> Ragged:
        """A log's lists of ids as rows of positions (-1 if unknown), in int32 to save memory."""
        table = self._by_code[1]
        codes = lists.cast(ARTICLE_IDS).explode().drop_nulls().to_physical().to_numpy()
        lengths = lists.list.len().fill_null(0).cast(pl.Int64).to_numpy()
        return Ragged(table[np.minimum(codes, len(table) - 1)], lengths)

    @cached_property
    def _by_code(self) -> tuple[pl.Series, np.ndarray]:
        """The ids as a categorical series, and a table from categorical code to position.

        The series is returned only to keep it alive: polars may reuse its codes once it is freed.
        """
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
        """The input of text encoders: the title, then the abstract or else the body's opening."""
        text = pl.concat_str("title", or_opening("abstract"), separator="\n", ignore_nulls=True)
        return self.articles[articles].select(text=text.fill_null("")).to_series()


def _logged(logs: Sequence[Log]) -> pl.Series:
    logged = [pl.Series(dtype=pl.String)]
    for log in logs:
        lists = (log.impressions[name].explode() for name in ("history", "shown"))
        logged += [ids.unique().cast(pl.String) for ids in (log.clicks["article_id"], *lists)]
    return pl.concat(logged).drop_nulls().unique().sort()


def seconds(times: pl.Series) -> np.ndarray:
    """Times as seconds since 1970, or NaN where a time is missing."""
    return times.dt.epoch("us").to_numpy() / 1e6
