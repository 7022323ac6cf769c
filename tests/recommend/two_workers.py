"""What test_workers.py runs under torchrun. It is one job, since starting torch is what costs."""

import os
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
import torch
from safetensors.torch import save_file

from newskg.cli import main
from recommend import checkpoints
from recommend.neural.training_loop import Trainer
from recommend.torchrun import run_distributed
from recommend.training import train
from tests.recommend.simulated import NETWORKS, simulate, small

SETTINGS = {"fusion": {"trees": 0}, "pad-mpfn": {"per_click": True}, "dkn": {"binary": True}}


def dataset_with_newcomers(folder):
    """A worker whose readers all lack a history leaves parameters unused that the other uses."""
    dataset = simulate(folder)
    log = dataset.logs[0]
    history = pl.when(pl.int_range(pl.len()) % 3 > 0).then("history").otherwise([])
    # Impressions of unequal size weigh differently in the two losses.
    length = pl.max_horizontal(pl.col("clicked").list.arg_max() + 1, 2)
    frame = log.impressions.with_columns(
        pl.col("shown", "clicked").list.head(length), history=history
    )
    return replace(dataset, logs=[replace(log, impressions=frame)])


def weights_by_epoch(dataset, model, run):
    """After each epoch of each stage, and last after some batches of two samples and of one."""
    trainers, weights = [], {}

    def epoch(trainer, rows, epoch=Trainer.epoch):
        epoch(trainer, rows)
        trainers.append(trainer)
        for name, values in trainer.network.state_dict().items():
            weights[f"{len(trainers)}/{name}"] = values.contiguous().clone()

    def lead(group):
        config = small(model) | {"dropout": 0.0, "epochs": 1, "batch_size": 85}
        config |= SETTINGS.get(model, {})
        train(dataset, model, config=config, device="cpu", log="train", group=group)
        last = trainers[-1]
        tiny = Trainer(
            last.network, last.data, replace(last.config, batch_size=2), 0, group=last.group
        )
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            tiny.single_pass(np.arange(9))

    # With its usual epsilon, Adam hides a gradient's scale, and makes whole steps of mere rounding.
    linear = partial(torch.optim.AdamW, eps=0.01)
    with patch.object(Trainer, "epoch", epoch), patch.object(torch.optim, "AdamW", linear):
        run(lead)
    return weights


def cut_off_and_resumed(dataset):
    """With dropout, as `whole` and as `resumed`."""
    steps = count(1)

    def step(trainer, batch, step=Trainer.step):
        if next(steps) == 4:
            raise KeyboardInterrupt
        step(trainer, batch)

    def lead(name, group):
        config = small("nrms") | {"epochs": 1}
        train(dataset, "nrms", log="train", config=config, name=name, device="cpu", group=group)

    with patch.object(checkpoints, "SECONDS_APART", 0), patch.object(Trainer, "step", step):
        with suppress(KeyboardInterrupt):
            run_distributed(partial(lead, "resumed"), "cpu")
        run_distributed(partial(lead, "resumed"), "cpu")
    run_distributed(partial(lead, "whole"), "cpu")


if __name__ == "__main__":
    own = Path(sys.argv[1]) / os.environ["RANK"]
    dataset = dataset_with_newcomers(own)
    for model in NETWORKS:
        weights = weights_by_epoch(dataset, model, partial(run_distributed, device="cpu"))
        save_file(weights, own.with_suffix(f".{model}.safetensors"))
    cut_off_and_resumed(dataset)
    command = ["--workspace", str(own / "workspace"), "train"]
    with suppress(SystemExit):
        main([*command, "popular", "--format", "json", "--device", "cpu"])
    main([*command, "ancn", "--device", "cpu"])
