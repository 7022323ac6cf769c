"""Training that stops early, and that can go on from any step where it was saved."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from io import BytesIO
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from recommend.metrics import auc, ranks_of
from recommend.neural.arrays import ArticleArrays, Examples
from recommend.neural.batches import Batch, DeviceData
from recommend.neural.distributed import SINGLE_PROCESS, DistributedGroup
from recommend.neural.network import BaseNetwork, score
from recommend.neural.settings import NetworkConfig
from recommend.ragged import Ragged


@dataclass(frozen=True)
class Split:
    """Rows of the examples."""

    learn: np.ndarray
    check: np.ndarray
    """The end of the log. Empty if the log is too short to spare any."""


@dataclass(frozen=True)
class BestEpoch:
    epochs: int
    """Those that were kept. 0 means that the network was best as it started."""
    auc: float | None
    """On the end of the log, in percent, before the network learnt from that too."""


class Checkpoint(Protocol):
    """Where a trainer keeps its state."""

    def due(self) -> bool: ...
    def load(self) -> tuple[dict[str, np.ndarray], dict[str, Any]] | None: ...
    def save(self, arrays: dict[str, np.ndarray], notes: dict[str, Any]) -> None: ...


@dataclass
class TrainerState:
    """How far a trainer has come."""

    epochs: int = 0
    steps: int = 0
    """Of the epoch under way."""
    best_epochs: int = 0
    best_auc: float | None = None
    finished: bool = False


@dataclass(frozen=True)
class EpochTask:
    """All that the rest of a group needs to take an epoch's steps with its leader."""

    learner: np.ndarray
    """The bytes of the network and of its optimiser's state, as `torch.save` writes them."""
    articles: ArticleArrays
    examples: Examples
    device: str
    config: NetworkConfig
    seed: int
    place: TrainerState
    rows: np.ndarray


def precision(device: torch.device) -> torch.autocast:
    """bfloat16 on a GPU that has it in hardware; otherwise float32."""
    mixed = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    return torch.autocast(device.type, torch.bfloat16, enabled=mixed)


class Trainer:
    """For one call of `fit` or `once`. What it draws depends on the seed and the step alone."""

    def __init__(
        self,
        network: BaseNetwork,
        data: DeviceData,
        config: NetworkConfig,
        seed: int,
        advance: Callable[[int], None] = lambda impressions: None,
        stage: Checkpoint | None = None,
        group: DistributedGroup = SINGLE_PROCESS,
    ) -> None:
        self.network, self.data, self.config, self.seed = network, data, config, seed
        self.advance, self.stage, self.group = advance, stage, group
        self.place, self._best = TrainerState(), dict[str, Tensor]()
        self.optimizer = torch.optim.AdamW(
            network.parameters(), config.learning_rate, weight_decay=config.weight_decay, fused=True
        )
        if stage and (saved := stage.load()):
            self._restore(*saved)

    def fit(self, split: Split) -> BestEpoch:
        """Learn for as long as it helps on the end of the log, and keep the best epoch."""
        place, config = self.place, self.config
        if len(split.check) and not place.finished:
            if place.best_auc is None:
                self._validate(split)
            self.advance(place.epochs * len(split.learn))
            while place.epochs < min(config.epochs, place.best_epochs + config.patience):
                self.epoch(split.learn)
                self._validate(split)
            self.network.load_state_dict(self._best)
            self._finish()
        return BestEpoch(place.best_epochs, place.best_auc)

    def single_pass(self, rows: np.ndarray) -> None:
        """One pass, with no check."""
        if not self.place.finished:
            self.epoch(rows)
            self._finish()

    def epoch(self, rows: np.ndarray) -> None:
        self.network.train()
        config, place, group = self.config, self.place, self.group
        if group.size > 1 and group.is_leader:
            group.broadcast(self._order(rows))
        samples, clicks = self._samples(rows)
        steps = -(-len(samples) // config.batch_for(len(samples)))
        size, larger = divmod(len(samples), max(steps, 1))
        self.advance(place.steps * len(rows) // max(steps, 1))
        for step in range(place.steps, steps):
            part = slice(*(size * n + min(n, larger) for n in (step, step + 1)))
            batch = Batch(self.data, samples[part])
            batch = batch if clicks is None else batch.one_click(clicks[part])
            rising = config.warmup * config.epochs * steps
            warmth = min((place.epochs * steps + step + 1) / max(rising, 1), 1)
            self.optimizer.param_groups[0]["lr"] = warmth * config.learning_rate
            draws = self._draws(step + 1)
            batch.sample(config.negatives, draws)
            if not group.is_leader:
                # A checkpoint has only the leader's random state, so dropout's follows the step.
                torch.manual_seed(draws.integers(1 << 62) + group.rank)
            self.step(batch)
            place.steps += 1
            if self.stage and self.stage.due():
                self._save()
            self.advance((step + 1) * len(rows) // steps - step * len(rows) // steps)
        place.epochs, place.steps = place.epochs + 1, 0

    def step(self, batch: Batch) -> None:
        with precision(self.data.device):
            loss = self.network.loss(batch, self.group)
        self.optimizer.zero_grad()
        loss.backward()
        if self.group.size > 1:
            self.group.sum_gradients(self.network.parameters())
            self.network.agree(batch, self.group)
        self.optimizer.step()

    def _draws(self, number: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.place.epochs, number])

    def _samples(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Each sample's impression, shuffled, and where a sample is one click, that click's place.

        An impression's clicks stay together, so that its history is encoded once for them all.
        """
        rows, clicked = self._draws(0).permutation(rows), self.data.examples.clicked
        if not self.config.per_click:
            return rows, None
        places = np.flatnonzero(clicked.values)
        counts = np.diff(np.searchsorted(places, clicked.starts), append=len(places))
        clicks = Ragged(places, counts).take(rows)
        return rows[clicks.rows], clicks.values

    def _order(self, rows: np.ndarray) -> EpochTask:
        torch.save((self.network, self.optimizer.state_dict()), saved := BytesIO())
        data, learner = self.data, np.frombuffer(saved.getbuffer(), np.uint8)
        settings = data.device.type, self.config, self.seed, self.place
        return EpochTask(learner, data.articles, data.examples, *settings, rows)

    def _validate(self, split: Split) -> None:
        """The AUC is the mean over the heads."""
        self.network.remember(self.data, split.learn)
        clicked, place = self.data.examples.clicked.take(split.check), self.place
        heads = score(self.network, self.data, split.check)
        aucs = [auc(ranks_of(clicked.with_values(head)), clicked) for head in heads]
        reached = round(100 * float(np.mean(aucs)), 2)
        if place.best_auc is None or reached > place.best_auc:
            place.best_epochs, place.best_auc = place.epochs, reached
            self._best = {name: part.clone() for name, part in self.network.state_dict().items()}

    def _finish(self) -> None:
        self.place.finished, self._best = True, {}
        self.optimizer.state.clear()
        self._save()

    def _save(self) -> None:
        if self.stage is None:
            return
        random = {"cpu": torch.get_rng_state()}
        if self.data.device.type == "cuda":
            random["cuda"] = torch.cuda.get_rng_state(self.data.device)
        groups = {"network": self.network.state_dict(), "best": self._best, "random": random}
        groups |= {str(n): state for n, state in self.optimizer.state_dict()["state"].items()}
        arrays = {
            f"{group}/{name}": tensor.cpu().contiguous().numpy()
            for group, tensors in groups.items()
            for name, tensor in tensors.items()
        }
        self.stage.save(arrays, asdict(self.place))

    def _restore(self, arrays: dict[str, np.ndarray], notes: dict[str, Any]) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        for key, array in arrays.items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = torch.tensor(array)
        self.place, self._best = TrainerState(**notes), groups.pop("best", {})
        self.network.load_state_dict(groups.pop("network"))
        random = groups.pop("random")
        torch.set_rng_state(random["cpu"])
        if "cuda" in random:
            torch.cuda.set_rng_state(random["cuda"], self.data.device)
        moments = {int(number): state for number, state in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})


def run_worker(group: DistributedGroup) -> Any:
    """Take each epoch that the leader orders, until it announces anything else. Gives that."""
    while isinstance(order := group.receive(), EpochTask):
        _obey(order, group)
        # Or else two epochs' arrays would be held at once.
        del order
    return order


def _obey(order: EpochTask, group: DistributedGroup) -> None:
    device = torch.device(order.device)
    network, moments = torch.load(BytesIO(order.learner.data), "cpu", weights_only=False)
    data = DeviceData(order.articles, order.examples, device)
    trainer = Trainer(network.to(device), data, order.config, order.seed, group=group)
    trainer.optimizer.load_state_dict(moments)
    trainer.place = order.place
    trainer.epoch(order.rows)
