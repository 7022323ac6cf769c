"""The results of an evaluation: figures with 95% confidence intervals, and tables of them.

The terminal prints the tables, and the HTML report draws them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from recommend.evaluation.measures import COLD, COLD_CLICKS, FULL, UNSEEN, WARM

PROTOCOL_NOTES = {
    "frozen": "no click of the evaluated period is used",
    "live": "clicks count from the next hour on",
}
LIST_MEASURES = {"Precision": "precision", "Recall": "recall", "F1": "f1"}
VARIETY = {"ILMD": "ilmd", "Tail": "tail_coverage", "Fresh": "freshness"}


@dataclass(frozen=True)
class Estimate:
    value: float | None
    margin: float | None = None
    """Half the width of the 95% interval."""
    count: int | None = None
    """The number of lists that `value` is the mean of. None for a figure over all lists at once."""

    @classmethod
    def of(cls, values: np.ndarray, readers: np.ndarray) -> "Estimate":
        """The mean. Its interval is clustered by reader: a reader's lists are not independent."""
        if values.ndim == 0:
            return cls(None if np.isnan(values) else float(values))
        defined = ~np.isnan(values)
        values, readers = values[defined], readers[defined]
        if not len(values):
            return cls(None, count=0)
        mean, clusters = float(values.mean()), np.count_nonzero(np.bincount(readers))
        if clusters < 2:
            return cls(mean, count=len(values))
        residuals = np.bincount(readers, values - mean)
        error = np.sqrt(clusters / (clusters - 1) * np.square(residuals).sum()) / len(values)
        return cls(mean, float(stdtrit(clusters - 1, 0.975) * error), len(values))

    @property
    def beyond_zero(self) -> bool:
        """Whether the interval excludes zero, which makes a difference significant."""
        return self.value is not None and self.margin is not None and abs(self.value) > self.margin


@dataclass(frozen=True)
class Evaluation:
    """One model under one protocol. Figures are in percent, except ages, which are in hours."""

    model: str
    log: str
    protocol: str
    start: str
    impressions: int
    readers: int
    skipped: int
    """Impressions left out because they have no click, only clicks, or no labels."""
    sampled: int
    """Impressions that were made from a single click and sampled negatives."""
    hindsight: bool
    """Data leakage: whether the model was trained on these impressions or on later ones."""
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
        """All figures and details as one flat row. `NAME_95` is the margin of `NAME`."""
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


@dataclass(frozen=True)
class ResultTable:
    title: str
    columns: Mapping[str, str]
    """For each heading, the name of its figure."""
    results: Sequence[Evaluation]
    differences: bool = False
    """Whether its figures are paired differences."""
    minor: bool = False
    """Whether the terminal leaves out its margins, to save room."""

    def figure(self, result: Evaluation, heading: str) -> Estimate:
        return result.figures.get(self.columns[heading], Estimate(None))

    def cell(self, result: Evaluation, heading: str) -> tuple[str, str]:
        """The value and its margin, as text. A star marks a significant difference."""
        figure = self.figure(result, heading)
        if figure.value is None:
            return "", ""
        star = "*" if self.differences and figure.beyond_zero else ""
        margin = "" if figure.margin is None else f"±{figure.margin:.2f}{star}"
        return format(figure.value, "+z.2f" if self.differences else ".2f"), margin


def tables_of(results: Sequence[Evaluation], every_cutoff: bool) -> list[ResultTable]:
    """The tables for one protocol's results, the main one first. Empty tables are left out."""
    cutoffs = results[0].cutoffs
    ranking = {"AUC": "auc", "MRR": "mrr"} | {f"nDCG@{n}": f"ndcg@{n}" for n in cutoffs}
    # The first model has no difference from itself. Starting at the second result keeps it first
    # among the references.
    references = dict.fromkeys(
        name.removeprefix("vs_").removesuffix(".mrr")
        for result in [*results[1:], results[0]]
        for name in result.figures
        if name.startswith("vs_") and name.endswith(".mrr")
    )
    aucs = {f"vs {r}": f"vs_{r}.auc" for r in references}
    ablated = [result for result in results if result.ablation_of]
    tables = [
        ResultTable("Ranking", ranking, results),
        ResultTable("AUC, paired difference", aucs, results, True),
        ResultTable("Ablations, paired change", _within("change", ranking), ablated, True),
    ]
    for n in cutoffs if every_cutoff else cutoffs[-1:]:
        hits, variety = ({h: f"{m}@{n}" for h, m in ms.items()} for ms in (LIST_MEASURES, VARIETY))
        recalls = {f"vs {r}": f"vs_{r}.{FULL}.recall@{n}" for r in references}
        if full := results[0].figures.get(f"{FULL}.recall@{n}"):
            title = f"Top {n} of all live articles"
            tables += [
                ResultTable(f"{title}, for {full.count:,} visits", _within(FULL, hits), results),
                ResultTable(f"{title}: recall, paired difference", recalls, results, True),
                ResultTable(f"{title}: variety", _within(FULL, variety), results),
            ]
        title = f"Top {n} of each impression"
        tables.append(ResultTable(title, hits | variety, results, minor=True))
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
    return [table for table in map(_without_empty, tables) if table.columns]


def by_protocol(results: Sequence[Evaluation]) -> dict[str, list[Evaluation]]:
    protocols = dict.fromkeys(result.protocol for result in results)
    return {name: [r for r in results if r.protocol == name] for name in protocols}


def label(result: Evaluation) -> str:
    return result.model + (" (!)" if result.hindsight else "")


def caption(results: Sequence[Evaluation]) -> list[str]:
    """The lines that go above one protocol's tables: the data, and any caveats."""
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


def _rounded(value: float | None) -> float | None:
    # Adding zero turns -0.0 into 0.0.
    return None if value is None else round(value, 2) + 0.0


def _within(scope: str, columns: Mapping[str, str]) -> dict[str, str]:
    return {heading: f"{scope}.{name}" for heading, name in columns.items()}


def _without_empty(table: ResultTable) -> ResultTable:
    """The table without its empty columns and rows."""
    cells = [
        (heading, result.model)
        for heading in table.columns
        for result in table.results
        if table.figure(result, heading).value is not None
    ]
    models = {model for _, model in cells}
    columns = {heading: table.columns[heading] for heading, _ in cells}
    results = [result for result in table.results if result.model in models]
    return replace(table, columns=columns, results=results)
