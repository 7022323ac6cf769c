"""How often `suggest` finds a typed link that was hidden from it.

    python -m benchmarks.suggestions WORKSPACE [--seed N] [--unmentioned]

A tenth of the linked pairs of its last build lose their relations, and all inferred ones go, since
they would give the hidden ones away.
A hit is the hidden relation and object among the subject's ten suggestions.
With --unmentioned the pairs lose their co-occurrence too, as if no sentence had named both.

The baselines choose among the same candidates, one relation for a pair: by the commonest (relation,
object), and by the sentences that the pair shares, times the relation's frequency.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from kg_build.tables import BuildOutput
from newsdata.storage import WorkspaceStorage
from recommend.link_prediction import NEVER_SUGGESTED, LinkGraph, LinkPredictor

K = 10


def pair(first: str, second: str) -> pl.Expr:
    return pl.concat_str(
        pl.min_horizontal(first, second), pl.max_horizontal(first, second), separator=" "
    )


def baselines(graph: LinkGraph, subject: str) -> dict[str, list[tuple[str, str]]]:
    ids, head = graph.ids.to_list(), graph.ids.index_of(subject)
    others = graph.candidates(head)
    sentences = graph.sentences[[head]].toarray()[0]
    rows = []
    for relation in graph.relations.values():
        for tail in others[relation.allows(head, others)].tolist():
            together = sentences[tail] * relation.missing_rate[head]
            rows.append((relation.in_degree[tail], together, relation.name, ids[tail]))
    return {
        "most frequent": best(sorted(rows, reverse=True)),
        "shared sentences": best(sorted(rows, key=lambda row: (row[1], row), reverse=True)),
    }


def best(rows: list[tuple]) -> list[tuple[str, str]]:
    relations: dict[str, str] = {}
    for *_, relation, entity in rows:
        relations.setdefault(entity, relation)
    return [(relation, entity) for entity, relation in relations.items()][:K]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--method", default="transe")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--unmentioned", action="store_true")
    options = parser.parse_args()

    built = BuildOutput(WorkspaceStorage(options.workspace))
    entities, edges, together = map(built.table, ("entities", "relations", "co_occurrences"))
    edges = edges.filter(pl.col("origin") != "inferred").with_columns(
        pair=pair("subject_id", "object_id")
    )
    typed = edges.filter(~pl.col("relation").is_in(NEVER_SUGGESTED))
    pairs = typed["pair"].unique().sort().sample(fraction=0.1, seed=options.seed).to_list()
    if options.unmentioned:
        together = together.filter(~pair("source_id", "target_id").is_in(pairs))
    graph = LinkGraph(entities, edges.filter(~pl.col("pair").is_in(pairs)), together)
    hidden = typed.filter(pl.col("pair").is_in(pairs)).select("subject_id", "relation", "object_id")

    ranks: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as cache:
        suggester = LinkPredictor(graph, Path(cache), options.method)
        for subject, relation, wanted in hidden.iter_rows():
            found = suggester.suggest(subject, K).select("relation", "object_id").rows()
            for name, links in ({options.method: found} | baselines(graph, subject)).items():
                link = relation, wanted
                ranks.setdefault(name, []).append(
                    links.index(link) + 1 if link in links else np.inf
                )
    for name, places in ranks.items():
        hits = {f"hits@{k}": round(np.mean(np.array(places) <= k), 3) for k in (1, 3, K)}
        print(json.dumps({"ranking": name, "links": len(places), **hits}))


if __name__ == "__main__":
    main()
