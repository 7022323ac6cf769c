"""Training that stops early, and that can go on from any step where it was saved."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from recommend.metrics import auc, ranks_of
from recommend.neural.batches import Batch, Data
from recommend.neural.network import Network
from recommend.neural.scoring import score
from recommend.neural.settings import NetworkConfig


@dataclass(frozen=True)
class Split:
    """Rows of the examples."""

    learn: np.ndarray
    check: np.ndarray
    """The end of the log. Empty if the log is too short to spare any."""


@dataclass(frozen=True)
class Fitted:
    epochs: int
    """Those that were kept. 0 means that the network was best as it started."""
    auc: float | None
    """On the end of the log, in percent, before the network learnt from that too."""


class Stage(Protocol):
    """Where a trainer keeps its state."""

    def due(self) -> bool: ...
    def load(self) -> tuple[dict[str, np.ndarray], dict[str, Any]] | None: ...
    def save(self, arrays: dict[str, np.ndarray], notes: dict[str, Any]) -> None: ...


@dataclass
class Place:
    """How far a trainer has come."""

    epochs: int = 0
    steps: int = 0
    """Of the epoch under way."""
    best_epochs: int = 0
    best_auc: float | None = None
    finished: bool = False


def precision(device: torch.device) -> torch.autocast:
    """bfloat16 on a GPU that has it in hardware; otherwise float32."""
    mixed = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    return torch.autocast(device.type, torch.bfloat16, enabled=mixed)


class Trainer:
    """For one call of `fit` or `once`. What it draws depends on the seed and the step alone."""

    def __init__(
        self,
        network: Network,
        data: Data,
        config: NetworkConfig,
        seed: int,
        advance: Callable[[int], None] = lambda impressions: None,
        stage: Stage | None = None,
    ) -> None:
        self.network, self.data, self.config, self.seed = network, data, config, seed
        self.advance, self.stage = advance, stage
        self.place, self._best = Place(), dict[str, Tensor]()
        self.optimizer = torch.optim.AdamW(
            network.parameters(), config.learning_rate, weight_decay=config.weight_decay, fused=True
        )
        if stage and (saved := stage.load()):
            self._restore(*saved)

    def fit(self, split: Split) -> Fitted:
        """Learn for as long as it helps on the end of the log, and keep the best epoch."""
        place, config = self.place, self.config
        if len(split.check) and not place.finished:
            if place.best_auc is None:
                self._check(split)
            self.advance(place.epochs * len(split.learn))
            while place.epochs < min(config.epochs, place.best_epochs + config.patience):
                self.epoch(split.learn)
                self._check(split)
            self.network.load_state_dict(self._best)
            self._finish()
        return Fitted(place.best_epochs, place.best_auc)

    def once(self, rows: np.ndarray) -> None:
        """One pass, with no check."""
        if not self.place.finished:
            self.epoch(rows)
            self._finish()

    def epoch(self, rows: np.ndarray) -> None:
        self.network.train()
        config, place = self.config, self.place
        parts = list(self._parts(rows))
        for step, (part, clicks) in enumerate(parts):
            if step == place.steps:
                batch = Batch(self.data, part)
                batch = batch if clicks is None else batch.one_click(clicks)
                rising = config.warmup * config.epochs * len(parts)
                warmth = min((place.epochs * len(parts) + step + 1) / max(rising, 1), 1)
                self.optimizer.param_groups[0]["lr"] = warmth * config.learning_rate
                self.step(batch.sample(config.negatives, self._draws(step + 1)))
                place.steps += 1
                if self.stage and self.stage.due():
                    self._save()
            self.advance((step + 1) * len(rows) // len(parts) - step * len(rows) // len(parts))
        place.epochs, place.steps = place.epochs + 1, 0

    def step(self, batch: Batch) -> None:
        with precision(self.data.device):
            loss = self.network.loss(batch)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

    def _draws(self, number: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.place.epochs, number])

    def _parts(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
        """Each step's impressions and, where a sample is one click, those clicks' places.

        An impression's clicks stay together, so that its history is encoded once for them all.
        """
        rows, clicks, clicked = self._draws(0).permutation(rows), None, self.data.examples.clicked
        if self.config.per_click:
            places = clicked.places(rows)
            clicks = places[clicked.values[places] > 0]
            rows = clicked.rows[clicks]
        steps = -(-len(rows) // self.config.batch_for(len(rows)))
        for part in np.array_split(np.arange(len(rows)), steps) if steps else []:
            yield rows[part], None if clicks is None else clicks[part]

    def _check(self, split: Split) -> None:
        """The AUC is the mean over the heads."""
        self.network.remember(self.data, split.learn)
        clicked, place = self.data.examples.clicked.take(split.check), self.place
        heads = score(self.network, self.data, split.check)
        aucs = [auc(ranks_of(clicked.holding(head)), clicked) for head in heads]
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
        self.place, self._best = Place(**notes), groups.pop("best", {})
        self.network.load_state_dict(groups.pop("network"))
        random = groups.pop("random")
        torch.set_rng_state(random["cpu"])
        if "cuda" in random:
            torch.cuda.set_rng_state(random["cuda"], self.data.device)
        moments = {int(number): state for number, state in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
