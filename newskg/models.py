"""`Workspace.models`: training and measuring recommenders."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsdata.errors import NewskgError
from newsdata.layout import Layout
from newskg.results.lists import Evaluations, Results

if TYPE_CHECKING:
    from recommend.evaluation import Evaluation
    from recommend.neural.team import Team
    from recommend.newsroom import Newsroom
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
        """Train a model and save it, under `name` if given.

        `config` is settings, a TOML file of them, or `paper` for the set-up of the model's paper.
        Under torchrun, only the first worker reads and writes the workspace; all get the card.
        """
        from recommend.training import train
        from recommend.workers import together

        def lead(team: "Team | None") -> "Card":
            options: dict[str, Any] = {"log": log, "seed": seed, "name": name, "device": device}
            values = _read_config(config) if isinstance(config, str | Path) else config
            with self._training(log) as newsroom:
                return train(newsroom, model, config=values, team=team, **options)

        return together(lead, device)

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
        from newskg.newsroom import open_newsroom
        from recommend.evaluation import evaluate
        from recommend.evaluation.entrants import every_model
        from recommend.evaluation.report import check_report, write_report

        if report is not None:
            check_report(Path(report))
        with self._training(log) if ablations or seeds > 1 else nullcontext() as held:
            newsroom = held or open_newsroom(self._layout, log)
            results = evaluate(
                newsroom,
                names or every_model(newsroom, first=self._layout.settings.models.default),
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
        return Evaluations(results)

    def predict(
        self,
        name: str,
        *,
        log: str,
        output: str | Path,
        protocol: str = "frozen",
        device: str = "auto",
    ) -> int:
        """Write each impression's ranks as MIND's leaderboard takes them, and return how many.

        An `output` that ends in `.zip` is an archive that holds `prediction.txt`.
        """
        from newskg.newsroom import open_newsroom
        from recommend.evaluation import predict

        newsroom = open_newsroom(self._layout, log)
        return predict(
            newsroom, name, log=log, output=Path(output), protocol=protocol, device=device
        )

    def saved(self) -> Results["Card"]:
        """The trained models, and how each was made."""
        from recommend.saved import Card, saved_models

        return Results.of(Card, saved_models(self._layout.models))

    @contextmanager
    def _training(self, log: str | None) -> Iterator["Newsroom"]:
        """The data is read under the locks, so what is removed meanwhile stays out of the model."""
        from newskg.newsroom import open_newsroom
        from recommend import saved

        self._layout.settings  # noqa: B018 (refuses a missing workspace before a lock creates it)
        with self._layout.lock("training"), saved.training(self._layout.models):
            yield open_newsroom(self._layout, log)


def _read_config(path: str | Path) -> dict[str, Any]:
    if path == "paper":
        return {"preset": "paper"}
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise NewskgError(f"Cannot read {path} as TOML: {error}.") from None
