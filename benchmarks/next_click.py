"""What each part of `fusion` adds to its feeds, and how its gate weighs the views.

    python -m benchmarks.next_click WORKSPACE --train past --test later no-graph no-encoder
    python -m benchmarks.next_click WORKSPACE --train past --test later --sites 8 no-graph

It trains `fusion` and the named ablations in a temporary folder, and replays the test log. With
`--sites`, each site is a different 2% of the readers, has models of its own, and the clicks of all
sites are pooled. With `--model`, it only shows the gate of that saved model.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from newsdata.tables import Log
from newskg import Workspace
from newskg.datasets import open_dataset
from recommend import registry
from recommend.behaviour.activity import Activity
from recommend.dataset import Corpus, Dataset
from recommend.estimates import Estimate, clusters_of
from recommend.evaluation.replay import SLICES, UNTRAINED_FEED, FeedReplay
from recommend.feed import Request
from recommend.feed.filters import Filter
from recommend.feed.pipeline import candidate_lists
from recommend.feed.replay import replay, sample
from recommend.models.fusion import FusionModel
from recommend.neural.next_click import VIEWS
from recommend.replayed_feeds import MOST_READ, logged_clicks, replayable, snapshot_to_replay
from recommend.training import train

SITES_IN_ALL = 50
HISTORIES = {"no earlier click": (0, 0), "1 to 5": (1, 5), "6 or more": (6, np.inf)}


def small_site(dataset: Dataset, number: int) -> Dataset:
    own = pl.col("user_id").hash() % SITES_IN_ALL == number
    logs = [Log(g.name, g.impressions.filter(own), g.clicks.filter(own)) for g in dataset.logs]
    return replace(dataset, logs=logs)


def test_clicks(corpus: Corpus, log: str, count: int) -> pl.DataFrame:
    activity = Activity(corpus, corpus.dataset.logs)
    return sample(replayable(activity, logged_clicks(activity, [log], -np.inf)), count)


def print_gate(corpus: Corpus, clicks: pl.DataFrame, name: str) -> None:
    model, rows = registry.load(corpus.dataset.models, name, "cpu"), []
    assert isinstance(model, FusionModel)
    assert model.next_click
    for context, reader, _ in replay(snapshot_to_replay(corpus), clicks):
        lists = candidate_lists(context, reader, Request(), Filter(context, Request(), reader))
        gates = model.next_click.inputs(next(lists)).gates[0].tolist()
        rows.append([len(reader.read), reader.visit_length(context.now), *gates])
    reads, visit, *gates = np.array(rows).T
    groups = {
        label: (reads >= least) & (reads <= most) for label, (least, most) in HISTORIES.items()
    }
    groups |= {"back for a visit": (reads > 0) & (visit == 0), "within a visit": visit > 0}
    print(f"{'the gate':18} {'clicks':>6}", *(f"{view:>11}" for view in VIEWS))
    for label, inside in groups.items():
        means = (f"{gate[inside].mean():11.2f}" for gate in gates if inside.any())
        print(f"{label:18} {inside.sum():6}", *means)


def print_differences(measures: dict[str, dict[str, list]], readers: np.ndarray) -> None:
    """Each slice's MRR@10, and what `fusion` gains over each other model."""
    for scope in ("", *SLICES):
        metric = f"{scope}.mrr@10".lstrip(".")
        values = {name: np.concatenate(own[metric]) for name, own in measures.items()}
        whole = Estimate.of(values["fusion"], readers)
        if whole.margin is not None:
            print(f"{scope or 'all'}: {whole.count} clicks, MRR@10 {whole.value:.1f}")
            for name in values.keys() - {"fusion"}:
                gain = Estimate.of(values["fusion"] - values[name], readers)
                print(f"    over {name:12} {gain.value:+5.1f} ±{gain.margin:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workspace")
    parser.add_argument("ablations", nargs="*", help=", ".join(FusionModel.ablations))
    parser.add_argument("--train")
    parser.add_argument("--test", required=True)
    parser.add_argument("--sites", type=int, default=0)
    parser.add_argument("--model")
    parser.add_argument("--clicks", type=int, default=8000)
    options = parser.parse_intermixed_args()
    whole = open_dataset(Workspace(options.workspace).storage)
    if options.model:
        corpus = Corpus(whole)
        print_gate(corpus, test_clicks(corpus, options.test, options.clicks), options.model)
        return
    configs = {"fusion": {}} | {name: FusionModel.ablations[name] for name in options.ablations}
    measures: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    readers = []
    for site in [small_site(whole, number) for number in range(options.sites)] or [whole]:
        with TemporaryDirectory() as folder:
            dataset = replace(site, models=Path(folder))
            for name, config in configs.items():
                train(dataset, "fusion", log=options.train, config=config, name=name, device="cpu")
            corpus = Corpus(dataset)
            clicks = test_clicks(corpus, options.test, options.clicks)
            found = FeedReplay(corpus, clicks, [10]).measure(list(configs), "cpu")
        readers.append(clicks["reader"])
        for name in (*configs, UNTRAINED_FEED, MOST_READ):
            for metric, values in found[name].items():
                measures[name][metric].append(values)
    print_differences(measures, clusters_of(pl.concat(readers)))


if __name__ == "__main__":
    main()
