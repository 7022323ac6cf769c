"""The results of an evaluation: figures with 95% confidence intervals, and tables of them.

The terminal prints the tables, and the HTML report draws them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from recommend.estimates import Estimate
from recommend.evaluation.measures import COLD, COLD_CLICKS, FULL, UNSEEN, WARM
from recommend.evaluation.replay import REPLAY, SLICES
from recommend.replayed_feeds import MOST_READ

PROTOCOL_NOTES = {
    "frozen": "no click of the evaluated period is used",
    "live": "clicks count from the next hour on",
    REPLAY: "each reader's feed, one second before their click",
}
LIST_MEASURES = {"Precision": "precision", "Recall": "recall", "F1": "f1"}
VARIETY = {"ILMD": "ilmd", "Tail": "tail_coverage", "Fresh": "freshness"}


@dataclass(frozen=True)
class Evaluation:
    """One model under one protocol. Figures are in percent, except ages, which are in hours."""

    model: str
    log: str
    protocol: str
    start: str
    impressions: int
    """In a replay, the clicks that were replayed."""
    readers: int
    skipped: int
    """Impressions left out because they have no click, only clicks, or no labels.

    In a replay, the period's clicks that no feed could have led to.
    """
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
            if scope in SLICES:
                row[f"{scope}.clicks"] = figure.count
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
    tabulate = _replay_tables if results[0].protocol == REPLAY else _impression_tables
    tables = tabulate(results, cutoffs if every_cutoff else cutoffs[-1:])
    return [table for table in map(_without_empty, tables) if table.columns]


def _replay_tables(results: Sequence[Evaluation], detailed: list[int]) -> list[ResultTable]:
    """`detailed` are the cut-offs that get more than the main table."""

    def top(cutoffs: list[int]) -> dict[str, str]:
        return {f"{m}@{n}": f"{m.lower()}@{n}" for n in cutoffs for m in ("Hit", "MRR")}

    main, ablated = top(results[0].cutoffs), [result for result in results if result.ablation_of]
    tables = [ResultTable("The next click", main, results)]
    for rival in dict.fromkeys([MOST_READ, *_references(results)]):
        columns = _within(f"vs_{rival}", top(detailed))
        rows = [result for result in results if result.model != MOST_READ]
        tables.append(ResultTable(f"Paired difference from {rival}", columns, rows, True))
    reach = {"Candidate recall": "candidate_recall"}
    reach |= {f"Coverage@{n}": f"coverage@{n}" for n in detailed}
    tables += [
        ResultTable("Ablations, paired change", _within("change", main), ablated, True),
        ResultTable("Retrieval and coverage", reach, results),
    ]
    for n in detailed:
        hits = {heading: f"{scope}.hit@{n}" for scope, heading in SLICES.items()}
        gains, title = _within(f"vs_{MOST_READ}", hits), f"Hit@{n} by slice"
        tables += [
            ResultTable(title, hits, results),
            ResultTable(f"{title}, paired difference from {MOST_READ}", gains, results, True),
        ]
    return tables


def _references(results: Sequence[Evaluation]) -> list[str]:
    """The models that the others were compared with."""
    # The first model has no difference from itself. Starting at the second result keeps it first.
    names = (name for result in [*results[1:], results[0]] for name in result.figures)
    compared = (name for name in names if name.startswith("vs_") and name.endswith(".mrr"))
    return [name.removeprefix("vs_").removesuffix(".mrr") for name in dict.fromkeys(compared)]


def _impression_tables(results: Sequence[Evaluation], detailed: list[int]) -> list[ResultTable]:
    ranking = {"AUC": "auc", "MRR": "mrr"} | {f"nDCG@{n}": f"ndcg@{n}" for n in results[0].cutoffs}
    references = _references(results)
    aucs = {f"vs {r}": f"vs_{r}.auc" for r in references}
    ablated = [result for result in results if result.ablation_of]
    tables = [
        ResultTable("Ranking", ranking, results),
        ResultTable("AUC, paired difference", aucs, results, True),
        ResultTable("Ablations, paired change", _within("change", ranking), ablated, True),
    ]
    for n in detailed:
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
    return [
        *tables,
        ResultTable("AUC by slice", slices, results),
        ResultTable("All candidates pooled", pooled, results),
    ]


def by_protocol(results: Sequence[Evaluation]) -> dict[str, list[Evaluation]]:
    protocols = dict.fromkeys(result.protocol for result in results)
    return {name: [r for r in results if r.protocol == name] for name in protocols}


def label(result: Evaluation) -> str:
    return result.model + (" (!)" if result.hindsight else "")


def caption(results: Sequence[Evaluation]) -> list[str]:
    """The lines that go above one protocol's tables: the data, and any caveats."""
    first = results[0]
    unit = "Clicks replayed" if first.protocol == REPLAY else "Impressions"
    lines = [
        f"Log {first.log} from {first.start}. {unit}: {first.impressions:,} "
        f"({first.skipped:,} more skipped). Readers: {first.readers:,}."
    ]
    if first.protocol == REPLAY:
        row = first.row()
        sizes = ", ".join(f"{name} {row[f'{scope}.clicks']:,}" for scope, name in SLICES.items())
        lines += [
            f"Clicks by slice: {sizes}. Live articles: {row['live_articles']:,.0f}.",
            "A replay favours what the site displayed at the time.",
        ]
    if first.sampled:
        lines.append(f"{first.sampled:,} of them are clicks alone, among drawn negatives.")
    if (seeds := max(len(result.auc_by_seed) for result in results)) > 1:
        lines.append(f"Trained models are means of {seeds} seeds.")
    if any(result.hindsight for result in results):
        lines.append("(!) was trained on this period or a later one: too good to be true.")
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
