"""Batches from arrays.

Indices are worked out on the host, where every size is known, and sent without waiting. Vectors
and features stay on the device. So a step never has to read anything back. Each part of a batch
is made when a network first asks for it.
"""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from encoders.click_graph import ClickSubgraph
from encoders.entities import Subgraph
from encoders.news import Text
from encoders.readers import Reads
from recommend.neural.arrays import ArticleArrays, Examples
from recommend.ragged import Ragged


class Data:
    """Articles and examples, with their vectors resident on a device."""

    def __init__(self, articles: ArticleArrays, examples: Examples, device: torch.device) -> None:
        self.articles, self.examples, self.device = articles, examples, device
        self.entity_vectors = self._resident(articles.entity_vectors)
        self.sentences = self._resident(articles.sentences)
        self.features = self._resident(examples.features)
        self.popularity = self._resident(examples.popularity)
        graph = examples.click_graph
        self.click_vectors = self._resident(graph.vectors if graph else None)

    def send(self, array: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(np.require(array, requirements=["C", "W"]))
        if self.device.type == "cuda":
            tensor = tensor.pin_memory()
        return tensor.to(self.device, non_blocking=True)

    def _resident(self, array: np.ndarray | None) -> Tensor:
        values = np.empty(0) if array is None else array
        return torch.from_numpy(np.require(values, np.float32, "W")).to(self.device)


class ArticleBatch:
    """Distinct articles, to be encoded."""

    def __init__(self, data: Data, articles: np.ndarray) -> None:
        self.data, self.articles = data, articles
        self._named = data.articles.named.take(articles).values
        self._mentioned = data.articles.mentioned.take(articles)
        self._entities = np.union1d(self._named[self._named >= 0], self._mentioned.values)

    def text(self, gap: int) -> Text:
        words = self.data.articles.words.take(self.articles)
        places = np.arange(len(words.values)) + gap * words.rows
        stream = np.zeros((2, places[-1] + 1), dtype=np.int64)
        stream[0, places] = words.values
        stream[1, places] = np.searchsorted(self._entities, self._named, side="right")
        return Text(*map(self.data.send, (stream[0], stream[1], places, words.starts)))

    def subgraph(self, hops: int) -> Subgraph:
        neighbours, nodes, sizes = self.data.articles.neighbours, self._entities, []
        for _ in range(hops):
            heads, tails = nodes, neighbours.take(nodes)
            sizes.append((len(heads), len(tails.values)))
            nodes = np.concatenate([heads, np.setdiff1d(tails.values, heads)])
        order = np.argsort(nodes)
        edges = np.stack([order[np.searchsorted(nodes, tails.values, sorter=order)], tails.rows])
        relations = self.data.articles.relations[neighbours.places(heads)]
        send = self.data.send
        return Subgraph(self.data.entity_vectors[send(nodes)], send(edges), send(relations), sizes)

    def mentioned(self) -> tuple[Tensor, Tensor]:
        """Each article's entities as rows of the subgraph, and where each article's start."""
        rows = np.searchsorted(self._entities, self._mentioned.values)
        return self.data.send(rows), self.data.send(self._mentioned.starts)

    def sentences(self) -> Tensor:
        return self.data.sentences[self.data.send(self.articles)]


class Batch:
    """Impressions, with the longest history first. Candidates lie in a [readers, most] grid."""

    def __init__(self, data: Data, rows: np.ndarray) -> None:
        self.data, examples = data, data.examples
        self.rows = rows[np.argsort(-examples.history.lengths[rows], kind="stable")]
        self.shown = Ragged(examples.shown.places(self.rows), examples.shown.lengths[self.rows])
        """The candidates' places among all that were shown."""
        self._history = examples.history.take(self.rows)
        self._by_step = np.argsort(self._history.columns, kind="stable")
        self._read_places = examples.history.places(self.rows)[self._by_step]
        self._encoded: np.ndarray | None = None

    def sample(self, negatives: int, draws: np.random.Generator) -> "Batch":
        """Keep at most this many of each impression's articles passed over, and of its clicks."""
        groups = 2 * self.shown.rows + self.data.examples.clicked.values[self.shown.values]
        order = draws.permutation(len(groups))
        kept = Ragged.grouped(groups[order], order, 2 * len(self.rows)).head(negatives).values
        self.shown = self.shown.where(np.isin(np.arange(len(groups)), kept))
        return self

    def articles(self) -> ArticleBatch:
        """Each article of the batch once. `read` and `candidates` then refer to these."""
        shown = self.data.examples.shown.values[self.shown.values]
        self._encoded = np.union1d(self._history.values, shown)
        return ArticleBatch(self.data, self._encoded)

    @cached_property
    def read(self) -> Tensor:
        """[reads]: each read's article."""
        return self._rows_of(self._history.values[self._by_step])

    @cached_property
    def candidates(self) -> Tensor:
        """[readers, most]: each candidate's article."""
        return self._rows_of(self.data.examples.shown.values[self._shown_grid])

    @cached_property
    def reads(self) -> Reads:
        history, send = self._history, self.data.send
        grid = _grid(history.holding(np.argsort(self._by_step)), fill=-1)
        steps = torch.from_numpy(np.bincount(history.columns))
        return Reads(send(history.rows[self._by_step]), steps, send(grid.clip(0)), send(grid >= 0))

    @cached_property
    def cells(self) -> Tensor:
        """[candidates]: where each lies in the flattened grid."""
        return self.data.send(self.shown.rows * self._shown_grid.shape[1] + self.shown.columns)

    @cached_property
    def labels(self) -> Tensor:
        """[readers, most]: 1 for a click, 0 for an article passed over, -1 for an empty cell."""
        clicked = self.data.examples.clicked.values[self.shown.values]
        return self.data.send(_grid(self.shown.holding(clicked), fill=-1))

    @cached_property
    def features(self) -> Tensor:
        """[heads, candidates, features]"""
        return self.data.features[:, self.data.send(self.shown.values)]

    @cached_property
    def popularity(self) -> Tensor:
        """[reads]"""
        return self.data.popularity[self.data.send(self._read_places)]

    @cached_property
    def click_graph(self) -> ClickSubgraph:
        graph, send = self.data.examples.click_graph, self.data.send
        assert graph is not None
        read, reads = np.unique(graph.reads[self._read_places], return_inverse=True)
        followers = graph.followers.take(read)
        following, sources = np.unique(followers.values, return_inverse=True)
        return ClickSubgraph(
            self.data.click_vectors[send(graph.articles[np.concatenate([read, following])])],
            send(np.stack([len(read) + sources, followers.rows])),
            send(graph.weights[graph.followers.places(read)]),
            send(reads),
        )

    @cached_property
    def _shown_grid(self) -> np.ndarray:
        return _grid(self.shown, fill=self.shown.values[0])

    def _rows_of(self, articles: np.ndarray) -> Tensor:
        rows = articles if self._encoded is None else np.searchsorted(self._encoded, articles)
        return self.data.send(rows)


def _grid(rows: Ragged, fill: int) -> np.ndarray:
    grid = np.full((len(rows), rows.lengths.max()), fill, dtype=rows.values.dtype)
    grid[rows.rows, rows.columns] = rows.values
    return grid
