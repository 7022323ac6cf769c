"""Event extraction: precision and recall, and how often the status and the amount are right.

    python -m benchmarks.events labelled.jsonl

A line of the file is {id, body, events: [{kind, status, actor, target, amount}]}. A party is the
list of its names' [start, end] in the body, and is empty if it has no name. Each text is ingested
as an article. A report is right if its kind and both parties are. The status and the amount are
those of an event's first right report.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.scoring import (
    DEFAULT_PIPELINE,
    Scores,
    mean,
    overlap,
    read_json_lines,
    workspace_with,
)
from kg_build.events.kinds import KINDS, ROLES
from kg_build.tables import BuildOutput

Row = Mapping[str, Any]


def is_right(report: Row, label: Row) -> bool:
    def has(role: str, names: Sequence[Sequence[int]]) -> bool:
        span = report[f"{role}_start"], report[f"{role}_end"]
        return not names if span[0] is None else any(overlap(span, (a, b)) for a, b in names)

    orders = [ROLES, ROLES[::-1]] if KINDS[label["kind"]].symmetric else [ROLES]
    return report["kind"] == label["kind"] and any(
        has(first, label["actor"]) and has(second, label["target"]) for first, second in orders
    )


def print_scores(texts: Sequence[Row], reports: Iterable[Row]) -> None:
    by_text = defaultdict(list)
    for report in reports:
        by_text[report["article_id"]].append(report)
    matched: list[tuple[Row, Row | None]] = []
    wrong: list[Row] = []
    for text in texts:
        ours, labels = by_text[text["id"]], text["events"]
        wrong += [one for one in ours if not any(is_right(one, label) for label in labels)]
        matched += [
            (label, next((r for r in ours if is_right(r, label)), None)) for label in labels
        ]

    def scores(kinds: Iterable[str]) -> str:
        found = [report is not None for label, report in matched if label["kind"] in kinds]
        judged = [True] * sum(found) + [False for report in wrong if report["kind"] in kinds]
        return f"{Scores(mean(judged), mean(found))} of {len(found)}"

    pairs = [(label, report) for label, report in matched if report]
    statuses = [report["status"] == label["status"] for label, report in pairs]
    amounts = [report["amount"] == label["amount"] for label, report in pairs if label["amount"]]
    print(f"Events: {scores(KINDS)}")
    print(f"Status {mean(statuses):.1%} of {len(statuses)}")
    print(f"Amount {mean(amounts):.1%} of {len(amounts)}")
    for kind in KINDS:
        print(f"  {kind:<12} {scores([kind])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--pipeline", default=DEFAULT_PIPELINE)
    arguments = parser.parse_args()
    texts = read_json_lines(arguments.labelled)
    articles = ({"id": text["id"], "body": text["body"]} for text in texts)
    with workspace_with(articles, arguments.pipeline) as workspace:
        workspace.graph.build()
        print_scores(texts, BuildOutput(workspace.storage).table("reports").to_dicts())


if __name__ == "__main__":
    main()
