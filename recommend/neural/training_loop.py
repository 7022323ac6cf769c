"""The training loop: early stopping, checkpoints at any step, and data-parallel workers."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from io import BytesIO
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from recommend.neural.arrays import ArticleArrays, Examples
from recommend.neural.batches import Batch, DeviceData
from recommend.neural.distributed import SINGLE_PROCESS, DistributedGroup
from recommend.neural.network import BaseNetwork, score
from recommend.neural.settings import NetworkConfig
from recommend.ragged import Ragged


class Checkpoint(Protocol):
    """Where a trainer saves its state. `recommend.checkpoints` implements this."""

    def due(self) -> bool: ...
    def load(self) -> tuple[dict[str, np.ndarray], dict[str, Any]] | None: ...
    def save(self, arrays: dict[str, np.ndarray], metadata: dict[str, Any]) -> None: ...


@dataclass
class TrainerState:
    """A trainer's progress. Checkpoints store these fields by name."""

    epochs: int = 0
    steps: int = 0
    """The steps taken in the current epoch."""
    best_epochs: int = 0
    """How many epochs are kept. 0 means that the network was best before the first."""
    best_auc: float | None = None
    """The validation metric times 100, before any training on the validation rows."""
    finished: bool = False


@dataclass(frozen=True)
class EpochTask:
    """What the leader sends to the workers, so that they can run an epoch with it."""

    snapshot: np.ndarray
    """The bytes of the network and of its optimiser's state, as `torch.save` writes them."""
    articles: ArticleArrays
    examples: Examples
    device: str
    config: NetworkConfig
    seed: int
    state: TrainerState
    rows: np.ndarray


def precision(device: torch.device) -> torch.autocast:
    """bfloat16 on a GPU that has it in hardware; otherwise float32."""
    mixed = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    return torch.autocast(device.type, torch.bfloat16, enabled=mixed)


class Trainer:
    """Serves one call of `fit` or `single_pass`.

    Shuffling and sampling depend only on the seed and the step, so a resumed run gives the same
    weights.
    """

    def __init__(
        self,
        network: BaseNetwork,
        data: DeviceData,
        config: NetworkConfig,
        seed: int,
        advance: Callable[[int], None] = lambda impressions: None,
        checkpoint: Checkpoint | None = None,
        group: DistributedGroup = SINGLE_PROCESS,
    ) -> None:
        self.network, self.data, self.config, self.seed = network, data, config, seed
        self.advance, self.checkpoint, self.group = advance, checkpoint, group
        self.state, self._best = TrainerState(), dict[str, Tensor]()
        self.optimizer = torch.optim.AdamW(
            network.parameters(), config.learning_rate, weight_decay=config.weight_decay, fused=True
        )
        if checkpoint and (saved := checkpoint.load()):
            self._restore(*saved)

    def fit(self, train: np.ndarray, validation: np.ndarray) -> TrainerState:
        """Train until the validation metric stops improving, and keep the best epoch's weights."""
        state, config = self.state, self.config
        if len(validation) and not state.finished:
            if state.best_auc is None:
                self._validate(train, validation)
            self.advance(state.epochs * len(train))
            while state.epochs < min(config.epochs, state.best_epochs + config.patience):
                self.epoch(train)
                self._validate(train, validation)
            self.network.load_state_dict(self._best)
            self._finish()
        return state

    def single_pass(self, rows: np.ndarray) -> None:
        """Train for one epoch, with no validation."""
        if not self.state.finished:
            self.epoch(rows)
            self._finish()

    def epoch(self, rows: np.ndarray) -> None:
        self.network.train()
        config, state, group = self.config, self.state, self.group
        if group.size > 1 and group.is_leader:
            group.broadcast(self._task(rows))
        samples, clicks = self._samples(rows)
        steps = -(-len(samples) // config.batch_for(len(samples)))
        size, larger = divmod(len(samples), max(steps, 1))
        self.advance(state.steps * len(rows) // max(steps, 1))
        for step in range(state.steps, steps):
            # Batches differ in size by one at most: the first `larger` have an extra sample.
            part = slice(*(size * n + min(n, larger) for n in (step, step + 1)))
            batch = Batch(self.data, samples[part])
            batch = batch if clicks is None else batch.one_click(clicks[part])
            warmup_steps = config.warmup * config.epochs * steps
            rate_factor = min((state.epochs * steps + step + 1) / max(warmup_steps, 1), 1)
            if self.network.anneals:
                done = (state.epochs * steps + step) / (config.epochs * steps)
                rate_factor *= (1 + np.cos(np.pi * done).item()) / 2
            self.optimizer.param_groups[0]["lr"] = rate_factor * config.learning_rate
            rng = self._rng(step + 1)
            batch.sample(config.negatives, rng)
            if not group.is_leader:
                # A checkpoint holds only the leader's random state, so a worker seeds its dropout
                # from the step.
                torch.manual_seed(rng.integers(1 << 62) + group.rank)
            self.step(batch)
            state.steps += 1
            if self.checkpoint and self.checkpoint.due():
                self._save()
            self.advance((step + 1) * len(rows) // steps - step * len(rows) // steps)
        state.epochs, state.steps = state.epochs + 1, 0

    def step(self, batch: Batch) -> None:
        with precision(self.data.device):
            loss = self.network.loss(batch, self.group)
        self.optimizer.zero_grad()
        loss.backward()
        if self.group.size > 1:
            self.group.sum_gradients(self.network.parameters())
            self.network.agree(batch, self.group)
        self.optimizer.step()

    def _rng(self, number: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.state.epochs, number])

    def _samples(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The impression of each sample, shuffled. With `per_click`, also each sample's click.

        An impression's clicks stay together, so that its history is encoded once for them all.
        """
        rows, clicked = self._rng(0).permutation(rows), self.data.examples.clicked
        if not self.config.per_click:
            return rows, None
        places = np.flatnonzero(clicked.values)
        counts = np.diff(np.searchsorted(places, clicked.starts), append=len(places))
        clicks = Ragged(places, counts).take(rows)
        return rows[clicks.rows], clicks.values

    def _task(self, rows: np.ndarray) -> EpochTask:
        torch.save((self.network, self.optimizer.state_dict()), saved := BytesIO())
        data, snapshot = self.data, np.frombuffer(saved.getbuffer(), np.uint8)
        settings = data.device.type, self.config, self.seed, self.state
        return EpochTask(snapshot, data.articles, data.examples, *settings, rows)

    def _validate(self, train: np.ndarray, validation: np.ndarray) -> None:
        """Keep the weights if the mean of the heads' validation metrics is the best so far."""
        self.network.remember(self.data, train)
        values, state = head_qualities(self.network, self.data, validation), self.state
        percent = round(100 * float(np.mean(values)), 2)
        if state.best_auc is None or percent > state.best_auc:
            state.best_epochs, state.best_auc = state.epochs, percent
            self._best = {name: part.clone() for name, part in self.network.state_dict().items()}

    def _finish(self) -> None:
        self.state.finished, self._best = True, {}
        self.optimizer.state.clear()
        self._save()

    def _save(self) -> None:
        if self.checkpoint is None:
            return
        random = {"cpu": torch.get_rng_state()}
        if self.data.device.type == "cuda":
            random["cuda"] = torch.cuda.get_rng_state(self.data.device)
        sections = {"network": self.network.state_dict(), "best": self._best, "random": random}
        sections |= {str(n): moments for n, moments in self.optimizer.state_dict()["state"].items()}
        arrays = {
            f"{section}/{name}": tensor.cpu().contiguous().numpy()
            for section, tensors in sections.items()
            for name, tensor in tensors.items()
        }
        self.checkpoint.save(arrays, asdict(self.state))

    def _restore(self, arrays: dict[str, np.ndarray], metadata: dict[str, Any]) -> None:
        sections: dict[str, dict[str, Tensor]] = {}
        for key, array in arrays.items():
            section, name = key.split("/")
            sections.setdefault(section, {})[name] = torch.tensor(array)
        self.state, self._best = TrainerState(**metadata), sections.pop("best", {})
        self.network.load_state_dict(sections.pop("network"))
        random = sections.pop("random")
        torch.set_rng_state(random["cpu"])
        if "cuda" in random:
            torch.cuda.set_rng_state(random["cuda"], self.data.device)
        moments = {int(number): tensors for number, tensors in sections.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})


def head_qualities(network: BaseNetwork, data: DeviceData, rows: np.ndarray) -> list[np.ndarray]:
    """For each head, `BaseNetwork.quality` of each of the impressions `rows`."""
    clicked, heads = data.examples.clicked.take(rows), score(network, data, rows)
    return [network.quality(clicked.with_values(head), clicked) for head in heads]


def run_worker(group: DistributedGroup) -> Any:
    """Run each epoch that the leader sends. Return the first message that is not an epoch."""
    while isinstance(task := group.receive(), EpochTask):
        _run_epoch(task, group)
        # Free this epoch's arrays before the next ones arrive.
        del task
    return task


def _run_epoch(task: EpochTask, group: DistributedGroup) -> None:
    device = torch.device(task.device)
    network, moments = torch.load(BytesIO(task.snapshot.data), "cpu", weights_only=False)
    data = DeviceData(task.articles, task.examples, device)
    trainer = Trainer(network.to(device), data, task.config, task.seed, group=group)
    trainer.optimizer.load_state_dict(moments)
    trainer.state = task.state
    trainer.epoch(task.rows)
