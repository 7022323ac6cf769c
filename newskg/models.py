"""`Workspace.models`: training, evaluating and versioning recommendation models."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsdata.errors import NewskgError
from newsdata.settings import parse_toml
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
        short_holdout: bool = False,
        device: str = "auto",
    ) -> "Card":
        """Train a model and save it as the next version of `name`, by default the model's name.

        The new version goes live unless it is worse than the live version. The model card that is
        returned says which, in `live` and `decision`. Feeds never run a version whose card has
        `loses_to_most_read`.

        Without `log`, the last 20% of the logs is held out. `short_holdout` cuts that down to the
        last day or 2,000 clicks, whichever is more.

        `config` is a mapping of settings, a TOML file of settings, or `paper` for the settings of
        the model's paper. Under torchrun only the main process reads and writes the workspace, and
        every process gets the card.
        """
        from recommend.torchrun import run_distributed
        from recommend.training import train

        def train_and_save(group: "DistributedGroup | None") -> "Card":
            options: dict[str, Any] = {"log": log, "seed": seed, "name": name, "device": device}
            options["short_holdout"] = short_holdout
            values = _read_config(config) if isinstance(config, str | Path) else config
            with self._locked_dataset(log) as dataset:
                return train(dataset, model, config=values, group=group, **options)

        return run_distributed(train_and_save, device)

    def encode(self, *, device: str = "auto") -> int:
        """Cache the sentence embeddings that related articles need. Returns how many were new.

        A live feed does this by itself, in the background.
        """
        from newskg.encoding import encode_articles
        from recommend.devices import check_device

        check_device(device)
        return encode_articles(self._storage, device)

    def evaluate(
        self,
        *names: str,
        log: str | None = None,
        replay: bool | None = None,
        clicks: int | None = None,
        protocol: str | None = None,
        cutoffs: Sequence[int] = (5, 10),
        ablations: bool = False,
        seeds: int = 1,
        lists: int | None = None,
        report: str | Path | None = None,
        device: str = "auto",
    ) -> Results["Evaluation"]:
        """Evaluate the named models, or all models. There is a result for each protocol and model.

        `replay` asks for the feed before each of `clicks` logged clicks, and adds the results of
        `untrained` and `most-read`. It is the default for a log of clicks with no impressions,
        unless `protocol` or `lists` is given. `lists` is the number of such a log's visits for
        which all live articles are ranked. `ablations` and `seeds` train any variant that is not
        trained yet. `report` is an HTML file to draw the results in.
        """
        from newskg.datasets import open_dataset
        from recommend.evaluation import evaluate
        from recommend.evaluation.comparison import default_models
        from recommend.evaluation.report import check_report, write_report

        if report is not None:
            check_report(Path(report))
        may_train = ablations or seeds > 1
        with self._locked_dataset(log) if may_train else nullcontext() as locked_dataset:
            dataset = locked_dataset or open_dataset(self._storage, log)
            results = evaluate(
                dataset,
                names or default_models(dataset, first=self._storage.settings.models.default),
                log=log,
                replay=replay,
                clicks=clicks,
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
        """Write each impression's ranking for the MIND or EB-NeRD leaderboard.

        Returns the number of impressions. An `output` that ends in `.zip` is ready to upload.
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
        """Make a kept version the live one, even if it is worse. See its card's `refusal`."""
        from recommend.registry import promote

        return promote(self._folder, name, version)

    def previous(self, name: str) -> "Card | None":
        """The version that `rollback` would put live, if there is one."""
        from recommend.registry import previous_version

        return previous_version(self._folder, name)

    def rollback(self, name: str | None = None, expected: int | None = None) -> "Card":
        """Go back to the version that was live before. Without `name`, of the default model.

        With `expected`, it raises `Conflict` if that is not the version that it would go back to.
        """
        from recommend.registry import roll_back

        return roll_back(self._folder, name or self._storage.settings.models.default, expected)

    @property
    def _folder(self) -> Path:
        # Reading the settings raises if there is no workspace, before a lock creates its folder.
        self._storage.settings  # noqa: B018
        return self._storage.models

    @contextmanager
    def _locked_dataset(self, log: str | None) -> Iterator["Dataset"]:
        """The dataset, read under the training locks.

        The locks keep whatever is removed during the training out of the saved model.
        """
        from newskg.datasets import open_dataset
        from recommend import registry

        folder = self._folder
        with self._storage.lock("training"), registry.training_lock(folder):
            yield open_dataset(self._storage, log)


def _read_config(path: str | Path) -> dict[str, Any]:
    if path == "paper":
        return {"preset": "paper"}
    try:
        return parse_toml(Path(path).read_bytes(), Path(path))
    except (OSError, ValueError) as error:
        raise NewskgError(f"Cannot read {path} as TOML: {error}.") from None
