"""Training speed at the papers' sizes, on a folder with MIND's `train` and `dev`.

    python -m benchmarks.training_speed FOLDER [--peer SCRIPT --peer-python PYTHON]

`nrms` trains for one epoch and is scored on `dev`: from Word2Vec's vectors, and again from random
ones. A sample is one click with four articles passed over. The clock covers making the batches and
training on them, not reading the files or fitting word vectors. `pad-mpfn` is timed over some
batches, with its bank full.

The peer is run as `PYTHON SCRIPT TRAIN DEV`, and prints a JSON object with `samples_per_s` and
`auc`. `--impressions N` gives everyone only the first N impressions of `train`.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from newskg import Workspace
from newskg.datasets import open_dataset
from recommend.behaviour.activity import Activity, named
from recommend.behaviour.protocols import Question
from recommend.behaviour.trends import Trends
from recommend.config import make_config
from recommend.dataset import Corpus
from recommend.devices import choose_device
from recommend.feed.snapshot import FeedSnapshot
from recommend.metrics import auc, ranks_of
from recommend.models import MODELS
from recommend.models.base import TrainingData
from recommend.neural.training_loop import Trainer
from recommend.text.lexicon import Lexicon


def copy_of(source: Path, folder: Path, impressions: int | None) -> list[Path]:
    splits = [shutil.copytree(source / name, folder / name) for name in ("train", "dev")]
    splits[0].chmod(0o700)
    with (source / "train" / "behaviors.tsv").open("rb") as lines:
        (splits[0] / "behaviors.tsv").unlink()
        (splits[0] / "behaviors.tsv").write_bytes(b"".join(islice(lines, impressions)))
    return splits


def training_and_question(
    folder: Path, splits: list[Path], device: str
) -> tuple[TrainingData, Question]:
    workspace = Workspace(folder / "workspace")
    workspace.articles.ingest(*splits)
    dataset = open_dataset(workspace.storage)
    corpus = Corpus(dataset)
    parts = []
    for log in ("train", "dev"):
        logs = named(dataset.logs, log)
        activity = Activity(corpus, logs)
        impressions = activity.impressions(logs)
        parts.append((Trends(activity), impressions.where(impressions.telling)))
    snapshot = partial(FeedSnapshot.of, corpus)
    return TrainingData(*parts[0], np.inf, 0, device, snapshot), Question.live(*parts[1])


def trained(name: str, training: TrainingData, batches: int | None = None, random: bool = False):
    """The model after one epoch, or after about so many batches; the samples; the seconds."""
    kind, device = MODELS[name](), choose_device(training.device)
    config = make_config(kind.Config, name, {"preset": "paper"})
    lexicon = Lexicon.fit(training.trends.corpus, config, training.seed, device)
    if random:
        vectors = np.random.default_rng(0).normal(0, 0.1, lexicon.words.vectors.shape)
        vectors[0] = 0
        lexicon = replace(lexicon, words=replace(lexicon.words, vectors=vectors.astype(np.float32)))
    torch.manual_seed(training.seed)
    model = kind.untrained(training, config, lexicon, device)
    data, rows = model.device_data(training), np.arange(len(training.impressions))
    model.network.remember(data, rows)
    clicks = training.impressions.clicked.sums()
    if batches:
        # The latest impressions have the fullest click graph, and so cost most.
        rows = np.argsort(-training.impressions.times, kind="stable")
        rows = rows[clicks[rows].cumsum() <= batches * config.batch_size]
    trainer = Trainer(model.network, data, config, training.seed)
    start = time.perf_counter()
    trainer.epoch(rows)
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return model, int(clicks[rows].sum()), time.perf_counter() - start


def nrms(training: TrainingData, question: Question, random: bool) -> dict[str, float]:
    model, samples, seconds = trained("nrms", training, random=random)
    start, impressions = time.perf_counter(), question.impressions
    ranks = ranks_of(impressions.shown.with_values(model.score(question)))
    return {
        "samples": samples,
        "samples_per_s": round(samples / seconds, 1),
        "evaluate_s": round(time.perf_counter() - start, 1),
        "auc": round(100 * float(auc(ranks, impressions.clicked).mean()), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=Path, help="another NRMS's script")
    parser.add_argument("--peer-python", default="python", help="the interpreter that it needs")
    parser.add_argument("--impressions", type=int)
    parser.add_argument("--batches", type=int, default=20, help="of pad-mpfn")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    def show(name: str, figures: dict) -> dict:
        print(json.dumps({"what": name} | figures), flush=True)
        return figures

    with tempfile.TemporaryDirectory() as folder:
        splits = copy_of(options.folder, Path(folder), options.impressions)
        training, question = training_and_question(Path(folder), splits, options.device)
        show("machine", {"device": options.device, "threads": torch.get_num_threads()})
        ours = show("nrms", nrms(training, question, random=False))
        show("nrms from random word vectors", nrms(training, question, random=True))
        _, samples, seconds = trained("pad-mpfn", training, options.batches)
        show(
            "pad-mpfn", {"samples": samples, "s_per_batch_of_32": round(32 * seconds / samples, 3)}
        )
        if options.peer:
            command = [options.peer_python, options.peer, *splits]
            done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
            peer = show("peer", json.loads(done.stdout.splitlines()[-1]))
            show(
                "nrms over peer", {"speed": round(ours["samples_per_s"] / peer["samples_per_s"], 1)}
            )


if __name__ == "__main__":
    main()
