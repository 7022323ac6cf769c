"""The training step on other devices and at other precisions."""

from copy import copy, deepcopy
from functools import cache

import numpy as np
import pytest
import torch

from recommend.devices import choose_device
from recommend.neural import training_loop
from recommend.neural.batches import Batch, DeviceData
from recommend.neural.network import score
from recommend.training import train
from tests.devices import never_mixing, never_waiting, on_each_device
from tests.recommend.simulated import NETWORKS, scores_of, simulate, small

networks = pytest.mark.parametrize("model", NETWORKS)


@pytest.fixture(scope="module")
def trainers(tmp_path_factory):
    """Gives a model's trainers, one for each stage, as `train` sets them up. None takes a step."""
    untrained = simulate(tmp_path_factory.mktemp("trainers"))

    @cache
    def of(model, device):
        seen = []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                training_loop.Trainer, "step", lambda trainer, batch: seen.append(trainer)
            )
            train(untrained, model, log="train", config=small(model), device=device)
        return list(dict.fromkeys(seen))

    return of


def test_auto_is_cuda_when_there_is_one():
    assert choose_device("auto").type == ("cuda" if torch.cuda.is_available() else "cpu")


@on_each_device
@networks
def test_training_in_bfloat16_gives_a_model_that_scores_alike_on_the_cpu(
    untrained, model, device, monkeypatch
):
    if device == "cpu":
        monkeypatch.setattr(training_loop, "precision", lambda _: torch.autocast("cpu"))
    card = train(untrained, model, log="train", config=small(model), device=device)
    assert (card.device, card.validation_auc > 80) == (device, True)
    found, expected = (scores_of(untrained, model, device=on).values for on in (device, "cpu"))
    np.testing.assert_allclose(found, expected, atol=1e-3, equal_nan=False)


@on_each_device
@networks
def test_a_step_never_waits_for_the_device(trainers, model, device):
    for trainer in trainers(model, device):
        trainer.network.train()
        trainer.step(Batch(trainer.data, np.arange(20)))
        batch = Batch(trainer.data, np.arange(20, 40))
        with never_waiting(device, host=batch.reads.steps):
            trainer.step(batch)


def test_a_step_encodes_each_article_once_and_no_padding(trainers):
    data = trainers("ancnn", "cpu")[0].data
    examples = data.examples
    articles = Batch(data, np.arange(len(examples.shown))).articles()
    assert articles.articles.tolist() == sorted({*examples.history.values, *examples.shown.values})
    words = data.articles.words.take(articles.articles).lengths
    assert len(articles.text(gap=1).words) == words.sum() + len(words) - 1
    assert sum(count * length for count, length in articles.wording().packed.blocks) == words.sum()


@networks
def test_a_step_on_another_device_leaves_no_tensor_on_the_cpu(trainers, model):
    """The meta device takes the GPU's branches, holds no values, and refuses the CPU's tensors."""
    for trainer in trainers(model, "cpu"):
        data = DeviceData(trainer.data.articles, trainer.data.examples, torch.device("meta"))
        network = deepcopy(trainer.network).to("meta").train()
        batch = Batch(data, np.arange(4))
        with never_mixing(host=batch.reads.steps):
            network.loss(batch).backward()
        assert {p.grad.device.type for p in network.parameters() if p.grad is not None} == {"meta"}


@pytest.mark.parametrize("model", ["nrms", "pad-mpfn", "sub-attention"])
def test_the_padding_that_a_gpu_takes_changes_no_score(trainers, model):
    trainer, rows = trainers(model, "cpu")[1], np.arange(30)
    padded = copy(trainer.data)
    padded.padded = True
    found, expected = (score(trainer.network, data, rows) for data in (padded, trainer.data))
    np.testing.assert_allclose(found, expected, atol=1e-4)
