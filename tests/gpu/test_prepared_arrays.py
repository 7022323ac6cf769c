"""The extraction model and the next-click training on each device, from simulated arrays.

On a bare node, with only pytest, torch, numpy and safetensors: `pytest --noconftest tests/gpu`.
"""

import json
import subprocess
import sys
from contextlib import nullcontext
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import torch

from benchmarks import gpu, mind_arrays
from benchmarks.sentence_arrays import shipped_network, simulated_sentences
from kg_build.model import inference
from kg_build.training import fitting
from recommend.neural import next_click_stages as stages
from recommend.neural import training_loop
from recommend.neural.batches import Batch, DeviceData
from recommend.neural.fusion import FusionConfig
from recommend.neural.network import score
from tests.devices import Operations, never_mixing, never_waiting, on_each_device

FEW = {"ARTICLES": 60, "WORDS": 200, "READERS": 20, "ENTITIES": 40}
SMALL = FusionConfig(width=16, entity_width=8, filters=8, hidden=8, click_epochs=3)
CPU, META = torch.device("cpu"), torch.device("meta")


@pytest.fixture
def draws(monkeypatch):
    for name, count in FEW.items():
        monkeypatch.setattr(mind_arrays, name, count)
    torch.manual_seed(0)
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def shipped():
    return shipped_network(np.random.default_rng(0))


@pytest.fixture(scope="module")
def sentences():
    return simulated_sentences(np.random.default_rng(0), 3)


def test_the_checks_catch_a_wait_and_a_mix_of_devices():
    values = torch.ones(3)
    with Operations() as operations:
        values[values > 0].sum().item()
        values.to(META)[torch.tensor([0, 1])]
    assert operations.waiting == {"aten.index.Tensor by a mask", "aten._local_scalar_dense.default"}
    assert operations.mixed == {"aten.index.Tensor"}


@on_each_device
def test_extraction_gives_what_float32_gives_on_the_cpu(shipped, sentences, device):
    """The CPU itself takes 8-bit products, which may move a probability by a few points."""
    network = deepcopy(shipped)
    inference.place(network, torch.device(device))
    assert network.device.type == device
    found, expected = gpu.extracted(network, sentences), gpu.extracted(shipped, sentences)
    assert expected.max() > 0.9
    np.testing.assert_allclose(found, expected, atol=0.2 if device == "cpu" else 1e-3)


@on_each_device
def test_extraction_learns_a_batch_and_a_step_never_waits(shipped, sentences, draws, device):
    trainer = fitting.Trainer(deepcopy(shipped).to(device), draws)
    first = trainer.step(sentences, done=0.02)
    with never_waiting(device):
        trainer.step(sentences, done=0.02)
    later = trainer.losses(sentences)
    assert (first > 0).all()
    assert later.sum() < 0.9 * first.sum()


def test_extraction_leaves_no_tensor_and_no_quantized_operator_on_the_cpu(
    shipped, sentences, draws
):
    network = deepcopy(shipped)
    inference.place(network, META)
    with never_mixing():
        fitting.Trainer(network, draws).losses(sentences).sum().backward()
    assert {parameter.grad.device for parameter in network.parameters()} == {META}


@on_each_device
def test_the_next_click_is_learnt_in_mixed_precision_and_scored_as_on_the_cpu(
    draws, device, monkeypatch
):
    if device == "cpu":
        monkeypatch.setattr(training_loop, "precision", lambda _: torch.autocast("cpu"))
    network, data = gpu.next_click_setup(draws, SMALL, 300, torch.device(device))
    train, validation, test = np.split(np.arange(300), [192, 240])
    trained = []

    def stage(label, size, part, settings):
        trained.append(part)
        return nullcontext(training_loop.Trainer(part, data, settings, seed=0))

    assert stages.run_stages(network, data, train, validation, stage) > 0
    assert [part is network for part in trained[:2]] == [False, True]
    found = score(network, data, test)[0]
    # A click is first in its row. By chance it would beat half of the other candidates.
    by_click = found.reshape(len(test), -1)
    assert (by_click[:, :1] > by_click[:, 1:]).mean() > 0.8
    expected = score(network.cpu(), DeviceData(data.articles, data.examples, CPU), test)[0]
    np.testing.assert_allclose(found, expected, atol=1e-3)


@on_each_device
@pytest.mark.parametrize("frozen", [True, False])
def test_a_next_click_step_never_waits(draws, device, frozen):
    network, data = gpu.next_click_setup(draws, SMALL, 40, torch.device(device))
    part = stages.with_frozen_encoder(network, data) if frozen else network
    trainer = training_loop.Trainer(part, data, stages.frozen_settings(SMALL, 40), seed=0)
    trainer.epoch(np.arange(20))
    with never_waiting(device):
        trainer.epoch(np.arange(20, 40))


@pytest.mark.parametrize("frozen", [True, False])
def test_the_next_click_leaves_no_tensor_on_the_cpu(draws, frozen):
    network, data = gpu.next_click_setup(draws, SMALL, 8, META)
    with never_mixing():
        part = stages.with_frozen_encoder(network, data) if frozen else network
        part.train().loss(Batch(data, np.arange(8))).backward()
    assert network.gate[0].weight.grad.device == META
    assert (network.axes.grad is None) == frozen


# What torch itself imports is allowed, and its optimisers import its compiler.
BARE_NODE = """
from dataclasses import replace
import sys, numpy, safetensors.torch, torch._dynamo
given = {{name.partition(".")[0] for name in sys.modules}} | sys.stdlib_module_names
own = {{"benchmarks", "encoders", "kg_build", "newsdata", "recommend"}}
from benchmarks import gpu
vars(gpu.mind).update({few})
sizes = {{'batch_size': 4, 'words': 8, 'width': 16}}
gpu.PAD_MPFN, gpu.FUSION = replace(gpu.PAD_MPFN, **sizes), replace(gpu.FUSION, **sizes)
gpu.SCORED = gpu.fitting.BATCH_SENTENCES = gpu.stages.FINE_TUNING_BATCH = 2
gpu.stages.SMALLEST_BATCH = gpu.stages.LARGEST_BATCH = 2
gpu.inference.BATCH_PIECES["cpu"], gpu.TARGET_MS = 40, None
try:
    gpu.main()
finally:
    assert (others := {{name.partition(".")[0] for name in sys.modules}} - given) == own, others
"""


@on_each_device
def test_the_benchmark_runs_with_only_torch_numpy_and_safetensors(device):
    command = sys.executable, "-c", BARE_NODE.format(few=FEW), "--device", device, "--steps", "1"
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert [json.loads(line)["model"] for line in done.stdout.splitlines()] == [
        *("pad-mpfn", "fusion", "next-click, frozen encoder", "next-click, whole network"),
        *("extraction, inference", "extraction, training"),
    ]
