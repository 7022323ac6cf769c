"""Results arranged for people. The terminal prints these tables, and the report draws them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from recommend.evaluation.full_ranking import FULL
from recommend.evaluation.in_view import COLD, COLD_CLICKS, UNSEEN, WARM
from recommend.evaluation.results import Estimate, Evaluation

PROTOCOL_NOTES = {
    "frozen": "no click of the evaluated period is used",
    "live": "clicks count from the next hour on",
}
LIST_MEASURES = {"Precision": "precision", "Recall": "recall", "F1": "f1"}
VARIETY = {"ILMD": "ilmd", "Tail": "tail_coverage", "Fresh": "freshness"}


@dataclass(frozen=True)
class Table:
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


def facts(results: Sequence[Evaluation]) -> list[str]:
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


def tables_of(results: Sequence[Evaluation], every_cutoff: bool) -> list[Table]:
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
        Table("Ranking", ranking, results),
        Table("AUC, paired difference", {f"vs {r}": f"vs_{r}.auc" for r in rivals}, results, True),
        Table("Ablations, paired change", _within("change", ranking), ablated, True),
    ]
    for n in cutoffs if every_cutoff else cutoffs[-1:]:
        hits, variety = ({h: f"{m}@{n}" for h, m in ms.items()} for ms in (LIST_MEASURES, VARIETY))
        recalls = {f"vs {r}": f"vs_{r}.{FULL}.recall@{n}" for r in rivals}
        if full := results[0].figures.get(f"{FULL}.recall@{n}"):
            title = f"Top {n} of all live articles"
            tables += [
                Table(f"{title}, for {full.count:,} visits", _within(FULL, hits), results),
                Table(f"{title}: recall, paired difference", recalls, results, True),
                Table(f"{title}: variety", _within(FULL, variety), results),
            ]
        tables.append(Table(f"Top {n} of each impression", hits | variety, results, minor=True))
    slices = {
        f"0-{COLD_CLICKS} clicks": f"{COLD}.auc",
        f"{COLD_CLICKS + 1}+ clicks": f"{WARM}.auc",
        "unseen articles": f"{UNSEEN}.auc",
    }
    pooled = {"AUC": "pooled_auc", "F1": "pooled_f1"}
    tables += [
        Table("AUC by slice", slices, results),
        Table("All candidates pooled", pooled, results),
    ]
    return [table for table in map(_filled, tables) if table.columns]


def _within(scope: str, columns: Mapping[str, str]) -> dict[str, str]:
    return {heading: f"{scope}.{name}" for heading, name in columns.items()}


def _filled(table: Table) -> Table:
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
    return Table(table.title, columns, results, table.differences, table.minor)
