"""`Workspace.models`: training and measuring recommenders."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsdata.errors import NewskgError
from newsdata.layout import Layout

if TYPE_CHECKING:
    from recommend.evaluation import Evaluation
    from recommend.saved import Card


class Models:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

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
        """Train a model and save it, under `name` if given. `config` is settings or a TOML file."""
        from newskg.newsroom import open_newsroom
        from recommend.training import train

        values = _read_config(Path(config)) if isinstance(config, str | Path) else config
        newsroom = open_newsroom(self._layout, log)
        with self._layout.lock("training"):
            return train(
                newsroom, model, log=log, config=values, seed=seed, name=name, device=device
            )

    def evaluate(
        self, *names: str, log: str | None = None, protocol: str = "frozen", device: str = "auto"
    ) -> list["Evaluation"]:
        """AUC, MRR and nDCG of each model on a log, or on what it was not trained on."""
        from newskg.newsroom import open_newsroom
        from recommend.evaluation import evaluate

        newsroom = open_newsroom(self._layout, log)
        names = names or (self._layout.settings.models.default,)
        return evaluate(newsroom, names, log=log, protocol=protocol, device=device)

    def predict(
        self,
        name: str,
        *,
        log: str,
        output: str | Path,
        protocol: str = "frozen",
        device: str = "auto",
    ) -> int:
        """Write each impression's ranks as MIND's leaderboard takes them, and return how many."""
        from newskg.newsroom import open_newsroom
        from recommend.evaluation import predict

        newsroom = open_newsroom(self._layout, log)
        return predict(
            newsroom, name, log=log, output=Path(output), protocol=protocol, device=device
        )

    def saved(self) -> list["Card"]:
        """The trained models, and how each was made."""
        from recommend.saved import saved_models

        return saved_models(self._layout.models)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise NewskgError(f"Cannot read {path} as TOML: {error}.") from None
