"""`Workspace.models`: training and measuring recommenders."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsdata.errors import NewskgError
from newsdata.storage import WorkspaceStorage
from newskg.results import EvaluationResults, Results

if TYPE_CHECKING:
    from recommend.dataset import Dataset
    from recommend.evaluation import Evaluation
    from recommend.neural.distributed import DistributedGroup
    from recommend.versions import Card


class Models:
    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage = storage

    def train(
        self,
        model: str,
        *,
        log: str | None = None,
        config: str | Path | Mapping[str, Any] | None = None,
        seed: int = 0,
        name: str | None = None,
        device: str = "auto",
    ) -> "Card":
        """Train a model and save it as the next version of `name`, or else of the model's own name.

        It goes live unless it is worse than the live one: see the card's `live` and `decision`.

        `config` is settings, a TOML file of them, or `paper` for the set-up of the model's paper.
        Under torchrun, only the first worker reads and writes the workspace; all get the card.
        """
        from recommend.torchrun import run_distributed
        from recommend.training import train

        def lead(group: "DistributedGroup | None") -> "Card":
            options: dict[str, Any] = {"log": log, "seed": seed, "name": name, "device": device}
            values = _read_config(config) if isinstance(config, str | Path) else config
            with self._training(log) as dataset:
                return train(dataset, model, config=values, group=group, **options)

        return run_distributed(lead, device)

    def evaluate(
        self,
        *names: str,
        log: str | None = None,
        protocol: str = "frozen",
        cutoffs: Sequence[int] = (5, 10),
        ablations: bool = False,
        seeds: int = 1,
        lists: int | None = None,
        report: str | Path | None = None,
        device: str = "auto",
    ) -> Results["Evaluation"]:
        """A result for each protocol and model, or for all models if none is named.

        `ablations` and `seeds` train what they lack. `lists` is how many visits of a log of clicks
        get a top N of all live articles. `report` is an HTML file to draw the results in.
        """
        from newskg.datasets import open_dataset
        from recommend.evaluation import evaluate
        from recommend.evaluation.comparison import default_models
        from recommend.evaluation.report import check_report, write_report

        if report is not None:
            check_report(Path(report))
        with self._training(log) if ablations or seeds > 1 else nullcontext() as held:
            dataset = held or open_dataset(self._storage, log)
            results = evaluate(
                dataset,
                names or default_models(dataset, first=self._storage.settings.models.default),
                log=log,
                protocol=protocol,
                cutoffs=cutoffs,
                ablations=ablations,
                seeds=seeds,
                lists=lists,
                device=device,
            )
        if report is not None:
            write_report(results, Path(report))
        return EvaluationResults(results)

    def predict(
        self,
        name: str,
        *,
        log: str,
        output: str | Path,
        protocol: str = "frozen",
        device: str = "auto",
    ) -> int:
        """Write each impression's ranks for the leaderboard of MIND or EB-NeRD; return how many.

        An `output` that ends in `.zip` is an archive that is ready to upload.
        """
        from newskg.datasets import open_dataset
        from recommend.evaluation import predict

        dataset = open_dataset(self._storage, log)
        return predict(
            dataset, name, log=log, output=Path(output), protocol=protocol, device=device
        )

    def saved(self) -> Results["Card"]:
        """The live version of each trained model, and how it was made."""
        from recommend.registry import saved_models
        from recommend.versions import Card

        return Results.of(Card, saved_models(self._storage.models))

    def versions(self, name: str | None = None) -> Results["Card"]:
        """The kept versions of a model, or of all of them, oldest first."""
        from recommend.registry import kept_versions
        from recommend.versions import Card

        return Results.of(Card, kept_versions(self._folder, name))

    def promote(self, name: str, version: int) -> "Card":
        """Put a kept version live, however it compares with the live one."""
        from recommend.registry import promote

        return promote(self._folder, name, version)

    def rollback(self, name: str | None = None) -> "Card":
        """Go back to the version that was live before. By default, of the workspace's own model."""
        from recommend.registry import roll_back

        return roll_back(self._folder, name or self._storage.settings.models.default)

    @property
    def _folder(self) -> Path:
        self._storage.settings  # noqa: B018 (refuses a missing workspace before a lock creates it)
        return self._storage.models

    @contextmanager
    def _training(self, log: str | None) -> Iterator["Dataset"]:
        """The data is read under the locks, so what is removed meanwhile stays out of the model."""
        from newskg.datasets import open_dataset
        from recommend import registry

        folder = self._folder
        with self._storage.lock("training"), registry.training_lock(folder):
            yield open_dataset(self._storage, log)


def erase_from_models(storage: WorkspaceStorage, readers: set[str], articles: set[str]) -> None:
    """Take these out of every kept version, after the catalogue and the graph have lost them."""
    from kg_build.record import last_record
    from kg_build.tables import BuildOutput
    from recommend import registry
    from recommend.graph import ENTITIES
    from recommend.text.erasure import VocabularyEraser

    remaining = None
    if articles and storage.models.is_dir():
        built = last_record(storage) is not None
        entities = (
            BuildOutput(storage).table("entities", *ENTITIES) if built else ENTITIES.to_frame()
        )
        remaining = VocabularyEraser(storage.catalogue.articles(), entities)
    registry.forget(storage.models, readers, articles, remaining)


def _read_config(path: str | Path) -> dict[str, Any]:
    if path == "paper":
        return {"preset": "paper"}
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise NewskgError(f"Cannot read {path} as TOML: {error}.") from None
