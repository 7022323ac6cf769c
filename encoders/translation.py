"""Knowledge graph embeddings by TransE (Bordes et al. 2013) or TransR (Lin et al. 2015).

A triple (h, r, t) is plausible when ||M_r h + r - M_r t|| is small; TransE has no M_r. Training
follows Ruffinelli et al. (2020): cross-entropy over many negatives, and a second vector for each
relation read backwards. A batch shares its negatives, so that scoring is one matrix product, and
only the rows that it touches are updated, so that a step costs the same in a graph of any size.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor

Method = Literal["transe", "transr"]

TRIPLES_IN_ALL_EPOCHS = 900_000
FEWEST_EPOCHS, MOST_EPOCHS = 5, 100
INITIAL_RANGE = 0.05
PROJECTION_RATE = 0.002


@dataclass(frozen=True)
class TranslationConfig:
    method: Method = "transe"
    width: int = 100
    """The number of dimensions of an embedding."""
    epochs: int | None = None
    """Passes over the triples. By default, fewer as the graph grows: see `epochs_for`."""
    batch_size: int = 512
    """Triples in a step. Both the tail and the head of each triple are predicted."""
    negatives: int = 256
    """Entities sampled as wrong answers in each step."""
    learning_rate: float = 0.15
    """Adagrad's learning rate for the entity and relation embeddings."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in ("transe", "transr"):
            raise ValueError(f"Unknown method '{self.method}'. Choices: transe, transr.")
        for name in ("width", "epochs", "batch_size", "negatives", "learning_rate"):
            if (value := getattr(self, name)) is not None and value <= 0:
                raise ValueError(f"{name} must be above 0, not {value}.")

    def epochs_for(self, triples: int) -> int:
        """The passes made over a graph of this size."""
        fitting = round(TRIPLES_IN_ALL_EPOCHS / max(triples, 1))
        return self.epochs or min(max(fitting, FEWEST_EPOCHS), MOST_EPOCHS)


@dataclass(frozen=True)
class Translation:
    """Fitted embeddings, as float32 tensors on the CPU. An entity in no triple has zeros."""

    entities: Tensor
    """[entities, width]"""
    relations: Tensor
    """[relations, width]: from a head to its tails."""
    inverses: Tensor
    """[relations, width]: from a tail to its heads."""
    projections: Tensor | None = None
    """[relations, width, width], only for TransR. A row vector e is projected as `e @ M_r`."""

    def scores(self, known: Tensor, relation: int, backwards: bool = False) -> Tensor:
        """Minus the distance of each entity as the tail of (known, relation, ?).

        With `backwards`, as the head of (?, relation, known). [known] -> [known, entities]
        """
        points = self.entities
        if self.projections is not None:
            points = points @ self.projections[relation]
        shift = (self.inverses if backwards else self.relations)[relation]
        return -_distances(points[known] + shift, points)


def fit_translation(
    triples: np.ndarray | Tensor,
    entities: int,
    relations: int,
    config: TranslationConfig | None = None,
    device: str | torch.device = "cpu",
    on_epoch: Callable[[float], None] | None = None,
) -> Translation:
    """Fit vectors to rows of (head, relation, tail). `on_epoch` is given each pass's mean loss."""
    config = config or TranslationConfig()
    rows = torch.tensor(np.asarray(triples), dtype=torch.int64).reshape(-1, 3)
    if ((rows < 0) | (rows >= torch.tensor([entities, relations, entities]))).any():
        raise ValueError(f"A triple lies outside {entities} entities and {relations} relations.")
    trainer = _Trainer(rows.to(device), entities, relations, config)
    for _ in range(config.epochs_for(len(rows)) if len(rows) else 0):
        loss = trainer.epoch()
        if on_epoch:
            on_epoch(loss)
    return trainer.result()


class _SparseEmbedding:
    """An embedding table trained by row-wise Adagrad. `update` changes only the rows last taken."""

    def __init__(self, values: Tensor, rate: float) -> None:
        self.values, self.rate = values, rate
        self.squares = values.new_full((len(values),), 1e-10)

    def take(self, index: Tensor) -> Tensor:
        self.index, self.taken = index, self.values.index_select(0, index).requires_grad_()
        return self.taken

    def update(self) -> None:
        assert self.taken.grad is not None
        rows, places = self.index.unique(return_inverse=True)
        gradient = self.values.new_zeros(len(rows), self.values.shape[1])
        gradient.index_add_(0, places, self.taken.grad)
        self.squares.index_add_(0, rows, gradient.square().mean(dim=1))
        gradient *= -self.rate * self.squares[rows, None].rsqrt()
        self.values.index_add_(0, rows, gradient)


class _Trainer:
    def __init__(
        self, triples: Tensor, entities: int, relations: int, config: TranslationConfig
    ) -> None:
        self.triples, self.config, self.device = triples, config, triples.device
        self.random = torch.Generator(self.device).manual_seed(config.seed)
        self.linked = triples[:, [0, 2]].unique()
        points = torch.zeros(entities, config.width, device=self.device)
        start = points[self.linked].uniform_(-INITIAL_RANGE, INITIAL_RANGE, generator=self.random)
        points[self.linked] = start
        self.points = _SparseEmbedding(points, config.learning_rate)
        shifts = points.new_zeros(2 * relations, config.width)
        self.shifts = _SparseEmbedding(shifts, config.learning_rate)
        self.projections = None
        if config.method == "transr":
            identity = torch.eye(config.width, device=self.device).flatten()
            self.projections = _SparseEmbedding(identity.repeat(relations, 1), PROJECTION_RATE)

    def epoch(self) -> float:
        with torch.enable_grad():
            total = torch.stack([self._step(batch) for batch in self._batches()]).sum()
        return total.item() / (2 * len(self.triples))

    def result(self) -> Translation:
        width, shifts = self.config.width, self.shifts.values.cpu()
        return Translation(
            self.points.values.cpu(),
            shifts[0::2].clone(),
            shifts[1::2].clone(),
            self.projections.values.cpu().view(-1, width, width) if self.projections else None,
        )

    def _batches(self) -> list[Tensor]:
        """Shuffled batches. A TransR batch holds one relation, so it needs only one projection."""
        triples = self.triples[self._shuffle(len(self.triples))]
        if not self.projections:
            return list(triples.split(self.config.batch_size))
        relations, order = triples[:, 1].sort(stable=True)
        parts = triples[order].split(relations.unique(return_counts=True)[1].tolist())
        batches = [batch for part in parts for batch in part.split(self.config.batch_size)]
        return [batches[place] for place in self._shuffle(len(batches)).tolist()]

    def _step(self, batch: Tensor) -> Tensor:
        heads, relations, tails = batch.T
        negatives = self._negatives()
        points = self.points.take(torch.cat([heads, tails, negatives]))
        if self.projections:
            points = points @ self.projections.take(relations[:1]).view(self.config.width, -1)
        known, wrong = points.split([2 * len(batch), len(negatives)])
        queries = known + self.shifts.take(torch.cat([2 * relations, 2 * relations + 1]))
        right = (queries - known.roll(len(batch), dims=0)).norm(dim=1)
        # Cross-entropy of the right answer against the negatives. If the right answer is among
        # them, it counts twice in the denominator. That is cheaper than a mask, and has the same
        # optimum.
        others = (-_distances(queries, wrong)).logsumexp(dim=1)
        loss = torch.nn.functional.softplus(right + others).sum()
        loss.backward()
        for table in filter(None, (self.points, self.shifts, self.projections)):
            table.update()
        return loss.detach()

    def _negatives(self) -> Tensor:
        if len(self.linked) <= self.config.negatives:
            return self.linked
        size = (self.config.negatives,)
        places = torch.randint(len(self.linked), size, generator=self.random, device=self.device)
        return self.linked[places]

    def _shuffle(self, count: int) -> Tensor:
        return torch.randperm(count, generator=self.random, device=self.device)


def _distances(first: Tensor, second: Tensor) -> Tensor:
    """Euclidean distances by one matrix product. [m, width], [n, width] -> [m, n]."""
    lengths = first.square().sum(dim=1, keepdim=True) + second.square().sum(dim=1)
    return torch.addmm(lengths, first, second.T, alpha=-2).relu_().add(1e-6).sqrt_()
