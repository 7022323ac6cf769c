"""Mini-batches of articles and impressions, as the tensors that the encoders take.

Indices are computed on the CPU, where every size is known, and copied to the device asynchronously.
Embeddings and features stay on the device. So a training step never waits for the GPU. Each part of
a batch is built when a network first asks for it.
"""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from encoders.attention import PackedSequences, Padding
from encoders.entities import Subgraph
from encoders.readers import ClickSubgraph, ReadLookup, Reads
from encoders.words import PackedText, WordSequences
from recommend.neural.arrays import ArticleArrays, Examples
from recommend.ragged import Ragged, renumbered, spans


class DeviceData:
    """Articles and examples, with their embeddings and features copied to a device."""

    def __init__(self, articles: ArticleArrays, examples: Examples, device: torch.device) -> None:
        self.articles, self.examples, self.device = articles, examples, device
        self.padded = device.type != "cpu"
        """On a GPU, padding is cheaper than launching one kernel for each sequence length."""
        self.entity_vectors = self._to_device(articles.entity_vectors)
        self.sentences = self._to_device(articles.sentences)
        self.features = self._to_device(examples.features)
        self.popularity = self._to_device(examples.popularity)
        graph = examples.click_graph
        self.click_vectors = self._to_device(graph.vectors if graph else None)

    def send(self, array: np.ndarray) -> Tensor:
        """Copy an array to the device, without waiting for the copy to finish."""
        tensor = torch.from_numpy(np.require(array, requirements=["C", "W"]))
        if self.device.type == "cuda":
            tensor = tensor.pin_memory()
        return tensor.to(self.device, non_blocking=True)

    def _to_device(self, array: np.ndarray | None) -> Tensor:
        values = np.empty(0) if array is None else array
        return torch.from_numpy(np.require(values, np.float32, "W")).to(self.device)


class ArticleBatch:
    """Distinct articles to encode. Each method gives the input for one kind of encoder."""

    def __init__(self, data: DeviceData, articles: np.ndarray) -> None:
        self.data, self.articles = data, articles

    def text(self, gap: int) -> PackedText:
        """The words for a CNN, with `gap` blanks between articles."""
        named = np.searchsorted(self._entities, self._named, side="right")
        return self._text(self._words, named, gap)

    def field(self, index: int, gap: int) -> tuple[PackedText, Tensor] | None:
        """Like `text`, for one field: the category (0), the title (1) or the abstract (2).

        Also gives the indices of the articles that have this field. None if no article has it.
        """
        assert self.data.articles.fields is not None
        fields, words = self.data.articles.fields[self.articles], self._words
        nonempty = np.flatnonzero(fields[:, index])
        if not len(nonempty):
            return None
        starts = (words.starts + fields[:, :index].sum(axis=1))[nonempty]
        lengths = fields[nonempty, index]
        part = Ragged(words.values[spans(starts, lengths)], lengths)
        return self._text(part, 0, gap), self.data.send(nonempty)

    def wording(self) -> WordSequences:
        """The words for self-attention."""
        distinct, rows = renumbered(self._words.values)
        packed = _pack(self._words.with_values(rows), self.data)
        return WordSequences(self.data.send(distinct), packed)

    def subgraph(self, hops: int) -> Subgraph:
        """The articles' entities, and their neighbours up to `hops` edges away."""
        neighbours, nodes, sizes = self.data.articles.neighbours, self._entities, []
        for _ in range(hops):
            heads, tails = nodes, neighbours.take(nodes)
            sizes.append((len(heads), len(tails.values)))
            new = np.zeros(len(neighbours), dtype=bool)
            new[tails.values], new[heads] = True, False
            nodes = np.concatenate([heads, np.flatnonzero(new)])
        edges = np.stack([_indices_in(nodes, tails.values), tails.rows])
        relations = self.data.articles.relations[neighbours.places(heads)]
        send = self.data.send
        return Subgraph(self.data.entity_vectors[send(nodes)], send(edges), send(relations), sizes)

    def mentioned(self) -> tuple[Tensor, Tensor]:
        """The articles' entities as rows of the subgraph, and each article's offset into them."""
        rows = np.searchsorted(self._entities, self._mentioned.values)
        return self.data.send(rows), self.data.send(self._mentioned.starts)

    def sentences(self) -> Tensor:
        return self.data.sentences[self.data.send(self.articles)]

    def _text(self, words: Ragged, named: np.ndarray | int, gap: int) -> PackedText:
        places = np.arange(len(words.values)) + gap * words.rows
        stream = np.zeros((2, places[-1] + 1), dtype=np.int64)
        stream[0, places], stream[1, places] = words.values, named
        return PackedText(*map(self.data.send, (*stream, places, words.starts, words.rows)))

    @cached_property
    def _words(self) -> Ragged:
        return self.data.articles.words.take(self.articles)

    @cached_property
    def _named(self) -> np.ndarray:
        return self.data.articles.named.take(self.articles).values

    @cached_property
    def _mentioned(self) -> Ragged:
        return self.data.articles.mentioned.take(self.articles)

    @cached_property
    def _entities(self) -> np.ndarray:
        return renumbered(np.append(self._named[self._named >= 0], self._mentioned.values))[0]


class Batch:
    """Impressions, sorted by history length, longest first.

    Candidates are in a [readers, most] grid, where `most` is the longest list of candidates.
    """

    def __init__(self, data: DeviceData, rows: np.ndarray) -> None:
        self.data, examples = data, data.examples
        self.order = np.argsort(-examples.history.lengths[rows], kind="stable")
        """For each row of the batch, its index in the `rows` that were given."""
        self.rows = rows[self.order]
        self.shown = Ragged(examples.shown.places(self.rows), examples.shown.lengths[self.rows])
        """The candidates, as indices into `examples.shown.values`."""
        self._history = examples.history.take(self.rows)
        # For 16-bit numbers, numpy's stable sort is a radix sort.
        self._by_step = np.argsort(self._history.columns.astype(np.int16), kind="stable")
        self._read_places = examples.history.places(self.rows)[self._by_step]
        self._encoded: np.ndarray | None = None

    def sample(self, negatives: int, rng: np.random.Generator) -> "Batch":
        """Negative sampling: keep at most `negatives` non-clicks and as many clicks in each row."""
        groups = 2 * self.shown.rows + self.data.examples.clicked.values[self.shown.values]
        order = rng.permutation(len(groups))
        kept = Ragged.grouped(groups[order], order, 2 * len(self.rows)).head(negatives).values
        self.shown = self.shown.where(np.bincount(kept, minlength=len(groups)) > 0)
        return self

    def one_click(self, clicks: np.ndarray) -> "Batch":
        """Keep one click in each row. `clicks` are indices into `examples.shown.values`."""
        passed = self.data.examples.clicked.values[self.shown.values] == 0
        chosen = self.shown.values == clicks[self.order][self.shown.rows]
        self.shown = self.shown.where(passed | chosen)
        return self

    def part(self, rows: np.ndarray) -> "Batch":
        """A batch of these rows, with the same sampled candidates and the same article numbers."""
        part = Batch(self.data, self.rows[rows])
        part.shown, part._encoded = self.shown.take(rows), self._encoded
        return part

    def articles(self, followers: bool = False) -> ArticleBatch:
        """The batch's distinct articles. After this call, `read` and `candidates` index these."""
        shown = self.data.examples.shown.values[self.shown.values]
        others = np.append(shown, self._click_nodes[0]) if followers else shown
        self._encoded = renumbered(np.append(self._history.values, others))[0]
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
        grid = history.with_values(self._by_reader).padded(-1)
        steps = torch.from_numpy(np.bincount(history.columns))
        return Reads(send(history.rows[self._by_step]), steps, send(grid.clip(0)), send(grid >= 0))

    @cached_property
    def lookup(self) -> tuple[Tensor, ReadLookup]:
        """The distinct articles that were read, and the reads as rows of those."""
        articles, rows = renumbered(self._history.values[self._by_step])
        indices = map(self.data.send, (rows, self._by_reader, self._history.starts))
        return self._rows_of(articles), ReadLookup(self.reads, *indices)

    @cached_property
    def histories(self) -> PackedSequences:
        """The histories for self-attention: a sequence of indices into `read` for each reader."""
        return _pack(self._history.with_values(self._by_reader), self.data)

    @cached_property
    def distinct_histories(self) -> tuple[Tensor, PackedSequences, Tensor]:
        """Like `histories`, for an encoder that has no dropout and reads each article by itself.

        Gives the distinct articles read, each impression's history once as indices into those, and
        the number of each row's history. With `per_click`, several rows share an impression.
        """
        _, first, numbers = np.unique(self.rows, return_index=True, return_inverse=True)
        history = self._history.take(first)
        articles, rows = renumbered(history.values)
        packed = _pack(history.with_values(rows), self.data)
        return self._rows_of(articles), packed, self.data.send(numbers)

    @cached_property
    def readers(self) -> np.ndarray:
        """[readers], on the CPU: each reader's row in the network's table of readers, or -1."""
        assert self.data.examples.readers is not None
        return self.data.examples.readers[self.rows]

    @cached_property
    def cells(self) -> Tensor:
        """[candidates]: each candidate's index in the flattened grid."""
        return self.data.send(self.shown.rows * self._shown_grid.shape[1] + self.shown.columns)

    @cached_property
    def labels(self) -> Tensor:
        """[readers, most]: 1 for a click, 0 for a non-click, -1 for an empty cell."""
        clicked = self.data.examples.clicked.values[self.shown.values]
        return self.data.send(self.shown.with_values(clicked).padded(-1))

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
        """The click graph around the reads, with the fixed embeddings of `ClickArrays`."""
        nodes, graph = self._click_nodes
        return graph._replace(vectors=self.data.click_vectors[self.data.send(nodes)])

    def click_graph_of(self, news: Tensor) -> ClickSubgraph:
        """The click graph around the reads, with the network's own embeddings `news`."""
        nodes, graph = self._click_nodes
        return graph._replace(vectors=F.embedding(self._rows_of(nodes), news))

    @cached_property
    def _click_nodes(self) -> tuple[np.ndarray, ClickSubgraph]:
        graph, send = self.data.examples.click_graph, self.data.send
        assert graph is not None
        read, reads = np.unique(graph.reads[self._read_places], return_inverse=True)
        followers = graph.followers.take(read)
        following, sources = renumbered(followers.values)
        return graph.articles[np.concatenate([read, following])], ClickSubgraph(
            torch.empty(0),
            send(np.stack([len(read) + sources, followers.rows])),
            send(graph.weights[graph.followers.places(read)]),
            send(reads),
            len(read),
        )

    @cached_property
    def _by_reader(self) -> np.ndarray:
        return _indices_in(self._by_step, np.arange(len(self._by_step)))

    @cached_property
    def _shown_grid(self) -> np.ndarray:
        return self.shown.padded(self.shown.values[0])

    def _rows_of(self, articles: np.ndarray) -> Tensor:
        rows = articles if self._encoded is None else _indices_in(self._encoded, articles)
        return self.data.send(rows)


def _pack(rows: Ragged, data: DeviceData) -> PackedSequences:
    order = np.argsort(rows.lengths, kind="stable")
    lengths, counts = np.unique(rows.lengths[rows.lengths > 0], return_counts=True)
    ordered, blocks = rows.take(order), list(zip(counts.tolist(), lengths.tolist(), strict=True))
    padding = None
    if data.padded and blocks:
        filled = ordered.lengths[ordered.lengths > 0]
        # Pad to a multiple of 8, or else the fused attention kernel pads the mask again.
        present = np.arange(-(-filled[-1] // 8) * 8) < filled[:, None]
        padding = Padding(data.send(np.flatnonzero(present)), data.send(present))
    owners = np.repeat(order, ordered.lengths)
    return PackedSequences(data.send(ordered.values), data.send(owners), blocks, len(rows), padding)


def _indices_in(distinct: np.ndarray, values: np.ndarray) -> np.ndarray:
    places = np.empty(distinct.max(initial=-1) + 1, dtype=np.int64)
    places[distinct] = np.arange(len(distinct))
    return places[values]
