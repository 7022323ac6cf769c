"""Filtered MRR of TransE or TransR on a folder of train.txt, valid.txt and test.txt, such as CoDEx.

    python -m benchmarks.link_prediction FOLDER [--split test] [--method transr]

Every triple is asked in both directions, against all entities. Other true answers, from any
split, are left out, and an answer that ties takes the mean of the tied ranks.
"""

import argparse
import json
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

from encoders.translation import Translation, TranslationConfig, fit_translation

SPLITS = ("train", "valid", "test")


def read_splits(folder: Path) -> tuple[dict[str, np.ndarray], int, int]:
    """Numbered triples by split, and the numbers of entities and of relations."""
    entities: dict[str, int] = defaultdict(lambda: len(entities))
    relations: dict[str, int] = defaultdict(lambda: len(relations))
    splits = {}
    for split in SPLITS:
        lines = (folder / f"{split}.txt").read_text(encoding="utf-8").splitlines()
        rows = (line.split("\t") for line in lines)
        splits[split] = np.array([(entities[h], relations[r], entities[t]) for h, r, t in rows])
    return splits, len(entities), len(relations)


def filtered_ranks(model: Translation, asked: np.ndarray, true: np.ndarray) -> np.ndarray:
    ranks = []
    for relation in np.unique(asked[:, 1]):
        rows, facts = asked[asked[:, 1] == relation], true[true[:, 1] == relation]
        for known, wanted in ((0, 2), (2, 0)):
            table = model.scores(torch.tensor(rows[:, known]), relation, backwards=known == 2)
            for row, scores in zip(rows, table.numpy(), strict=True):
                score = scores[row[wanted]]
                scores[facts[facts[:, known] == row[known], wanted]] = -np.inf
                ranks.append(1 + (scores > score).sum() + (scores == score).sum() / 2)
    return np.array(ranks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=SPLITS[1:], default="valid")
    parser.add_argument("--method", choices=("transe", "transr"), default="transe")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    splits, entities, relations = read_splits(options.folder)
    config = TranslationConfig(method=options.method, seed=options.seed)
    started = time.process_time()
    model = fit_translation(splits["train"], entities, relations, config, options.device)
    seconds = time.process_time() - started
    ranks = filtered_ranks(model, splits[options.split], np.concatenate(list(splits.values())))
    figures = {"mrr": (1 / ranks).mean()} | {f"hits@{k}": (ranks <= k).mean() for k in (1, 3, 10)}
    figures["cpu_seconds"] = seconds
    print(json.dumps({name: round(float(value), 3) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
