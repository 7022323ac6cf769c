"""MERGED: write one docstring.

What an evaluation gives: figures, each with its 95% interval.

Results arranged for people. The terminal prints these tables, and the report draws them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from recommend.evaluation.measures import COLD, COLD_CLICKS, FULL, UNSEEN, WARM


@dataclass(frozen=True)
class Estimate:
    value: float | None
    margin: float | None = None
    """Half the width of the 95% interval."""
    count: int | None = None
    """Of the lists that it is the mean of. None for a figure of all lists together."""

    @classmethod
    def of(cls, values: np.ndarray, readers: np.ndarray) -> "Estimate":
        """The mean, with a cluster-robust interval: one reader's lists are not independent."""
        if values.ndim == 0:
            return cls(None if np.isnan(values) else float(values))
        defined = ~np.isnan(values)
        values, readers = values[defined], readers[defined]
        if not len(values):
            return cls(None, count=0)
        mean, people = float(values.mean()), np.count_nonzero(np.bincount(readers))
        if people < 2:
            return cls(mean, count=len(values))
        residuals = np.bincount(readers, values - mean)
        error = np.sqrt(people / (people - 1) * np.square(residuals).sum()) / len(values)
        return cls(mean, float(stdtrit(people - 1, 0.975) * error), len(values))

    @property
    def beyond_zero(self) -> bool:
        return self.value is not None and self.margin is not None and abs(self.value) > self.margin


@dataclass(frozen=True)
class Evaluation:
    """One model under one protocol. Figures are in percent, but for ages, which are in hours."""

    model: str
    log: str
    protocol: str
    start: str
    impressions: int
    readers: int
    skipped: int
    """Impressions with no click, nothing but clicks, or no labels."""
    sampled: int
    """Impressions that were made from a click alone, with negatives drawn for it."""
    hindsight: bool
    """Whether the model was trained on these impressions or on their future."""
    ablation_of: str | None
    auc_by_seed: list[float]
    cutoffs: list[int]
    figures: dict[str, Estimate]

    def __getitem__(self, name: str) -> float | None:
        """A figure's value, such as that of `ndcg@10` or `vs_popular.auc`."""
        return _rounded(self.figures[name].value)

    @property
    def auc(self) -> float:
        value = self["auc"]
        assert value is not None
        return value

    def row(self) -> dict[str, Any]:
        """Everything, flat. `NAME_95` is the margin of `NAME`."""
        row: dict[str, Any] = {"model": self.model, "log": self.log, "protocol": self.protocol}
        for name, figure in self.figures.items():
            scope, _, metric = name.rpartition(".")
            row[name] = _rounded(figure.value)
            if figure.count is not None:
                row[f"{name}_95"] = _rounded(figure.margin)
            if metric == "auc" and scope and not scope.startswith(("vs_", "change")):
                row[f"{scope}.impressions"] = figure.count
            if scope == "full" and metric.startswith("precision"):
                row["full.lists"] = figure.count
        facts = "impressions readers skipped sampled start hindsight ablation_of auc_by_seed"
        return row | {name: getattr(self, name) for name in facts.split()}


def _rounded(value: float | None) -> float | None:
    # Adding zero turns -0.0 into 0.0.
    return None if value is None else round(value, 2) + 0.0


PROTOCOL_NOTES = {
    "frozen": "no click of the evaluated period is used",
    "live": "clicks count from the next hour on",
}
LIST_MEASURES = {"Precision": "precision", "Recall": "recall", "F1": "f1"}
VARIETY = {"ILMD": "ilmd", "Tail": "tail_coverage", "Fresh": "freshness"}


@dataclass(frozen=True)
class ResultTable:
    title: str
    columns: Mapping[str, str]
    """For each heading, the name of its figure."""
    results: Sequence[Evaluation]
    differences: bool = False
    minor: bool = False
    """Where room is short, it does without its margins."""

    def figure(self, result: Evaluation, heading: str) -> Estimate:
        return result.figures.get(self.columns[heading], Estimate(None))

    def cell(self, result: Evaluation, heading: str) -> tuple[str, str]:
        """The value, and its margin with a star for a difference that passes it."""
        figure = self.figure(result, heading)
        if figure.value is None:
            return "", ""
        star = "*" if self.differences and figure.beyond_zero else ""
        margin = "" if figure.margin is None else f"±{figure.margin:.2f}{star}"
        return format(figure.value, "+z.2f" if self.differences else ".2f"), margin


def by_protocol(results: Sequence[Evaluation]) -> dict[str, list[Evaluation]]:
    protocols = dict.fromkeys(result.protocol for result in results)
    return {name: [r for r in results if r.protocol == name] for name in protocols}


def label(result: Evaluation) -> str:
    return result.model + (" (!)" if result.hindsight else "")


def caption(results: Sequence[Evaluation]) -> list[str]:
    """What must be said beside the figures of one protocol."""
    first = results[0]
    lines = [
        f"Log {first.log} from {first.start}. Impressions: {first.impressions:,} "
        f"({first.skipped:,} more skipped). Readers: {first.readers:,}."
    ]
    if first.sampled:
        lines.append(f"{first.sampled:,} of them are clicks alone, among drawn negatives.")
    if (seeds := max(len(result.auc_by_seed) for result in results)) > 1:
        lines.append(f"Trained models are means of {seeds} seeds.")
    if any(result.hindsight for result in results):
        lines.append("(!) was trained on these impressions or their future: too good to be true.")
    return lines


def tables_of(results: Sequence[Evaluation], every_cutoff: bool) -> list[ResultTable]:
    """For the results of one protocol, the main one first. Those with no figures are left out."""
    cutoffs = results[0].cutoffs
    ranking = {"AUC": "auc", "MRR": "mrr"} | {f"nDCG@{n}": f"ndcg@{n}" for n in cutoffs}
    # The first model is a rival of the second, so starting there keeps the rivals in their order.
    rivals = dict.fromkeys(
        name.removeprefix("vs_").removesuffix(".mrr")
        for result in [*results[1:], results[0]]
        for name in result.figures
        if name.startswith("vs_") and name.endswith(".mrr")
    )
    ablated = [result for result in results if result.ablation_of]
    tables = [
        ResultTable("Ranking", ranking, results),
        ResultTable(
            "AUC, paired difference", {f"vs {r}": f"vs_{r}.auc" for r in rivals}, results, True
        ),
        ResultTable("Ablations, paired change", _within("change", ranking), ablated, True),
    ]
    for n in cutoffs if every_cutoff else cutoffs[-1:]:
        hits, variety = ({h: f"{m}@{n}" for h, m in ms.items()} for ms in (LIST_MEASURES, VARIETY))
        recalls = {f"vs {r}": f"vs_{r}.{FULL}.recall@{n}" for r in rivals}
        if full := results[0].figures.get(f"{FULL}.recall@{n}"):
            title = f"Top {n} of all live articles"
            tables += [
                ResultTable(f"{title}, for {full.count:,} visits", _within(FULL, hits), results),
                ResultTable(f"{title}: recall, paired difference", recalls, results, True),
                ResultTable(f"{title}: variety", _within(FULL, variety), results),
            ]
        tables.append(
            ResultTable(f"Top {n} of each impression", hits | variety, results, minor=True)
        )
    slices = {
        f"0-{COLD_CLICKS} clicks": f"{COLD}.auc",
        f"{COLD_CLICKS + 1}+ clicks": f"{WARM}.auc",
        "unseen articles": f"{UNSEEN}.auc",
    }
    pooled = {"AUC": "pooled_auc", "F1": "pooled_f1"}
    tables += [
        ResultTable("AUC by slice", slices, results),
        ResultTable("All candidates pooled", pooled, results),
    ]
    return [table for table in map(_filled, tables) if table.columns]


def _within(scope: str, columns: Mapping[str, str]) -> dict[str, str]:
    return {heading: f"{scope}.{name}" for heading, name in columns.items()}


def _filled(table: ResultTable) -> ResultTable:
    """Without the columns and rows that are empty."""
    cells = [
        (heading, result.model)
        for heading in table.columns
        for result in table.results
        if table.figure(result, heading).value is not None
    ]
    models = {model for _, model in cells}
    columns = {heading: table.columns[heading] for heading, _ in cells}
    results = [result for result in table.results if result.model in models]
    return ResultTable(table.title, columns, results, table.differences, table.minor)
