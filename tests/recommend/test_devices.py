"""The training step on other devices and at other precisions."""

from copy import copy, deepcopy
from functools import cache

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from recommend.evaluation import evaluate
from recommend.neural import training_loop
from recommend.neural.batches import Batch, DeviceData
from recommend.neural.network import score
from recommend.training import train
from tests.recommend.simulated import NETWORKS, scores_of, simulate, small

networks = pytest.mark.parametrize("model", NETWORKS)
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture(scope="module")
def trainers(tmp_path_factory):
    """Gives a model's trainers, one for each stage, as `train` sets them up. None takes a step."""
    untrained = simulate(tmp_path_factory.mktemp("trainers"))

    @cache
    def of(model, device="cpu"):
        seen = []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                training_loop.Trainer, "step", lambda trainer, batch: seen.append(trainer)
            )
            train(untrained, model, log="train", config=small(model), device=device)
        return list(dict.fromkeys(seen))

    return of


class Operations(TorchDispatchMode):
    """Those that are run, but for any on `host`, a tensor that is on the CPU on any device."""

    def __init__(self, host):
        super().__init__()
        self.seen, self.host = set(), host.untyped_storage().data_ptr()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [arg for arg in args if isinstance(arg, torch.Tensor)]
        if not any(tensor.untyped_storage().data_ptr() == self.host for tensor in tensors):
            self.seen.add(operation)
        return operation(*args, **kwargs or {})


@networks
def test_training_works_in_bfloat16(untrained, model, monkeypatch):
    monkeypatch.setattr(
        training_loop, "precision", lambda device: torch.autocast("cpu", torch.bfloat16)
    )
    assert (
        train(untrained, model, log="train", config=small(model), device="cpu").validation_auc > 80
    )
    assert np.isfinite(scores_of(untrained, model).values).all()


@networks
def test_a_step_reads_no_value_back_from_the_device(trainers, model):
    waiting = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
    for trainer in trainers(model):
        batch = Batch(trainer.data, np.arange(20))
        with Operations(batch.reads.steps) as operations:
            trainer.network.train().loss(batch).backward()
        found = {str(operation) for operation in operations.seen if waiting & set(operation.tags)}
        # Indexing is tagged for its boolean form, which goes through `nonzero`; ours has integers.
        assert found <= {"aten.index.Tensor"}


def test_a_step_encodes_each_article_once_and_no_padding(trainers):
    data = trainers("ancnn")[0].data
    examples = data.examples
    articles = Batch(data, np.arange(len(examples.shown))).articles()
    assert articles.articles.tolist() == sorted({*examples.history.values, *examples.shown.values})
    words = data.articles.words.take(articles.articles).lengths
    assert len(articles.text(gap=1).words) == words.sum() + len(words) - 1
    assert sum(count * length for count, length in articles.wording().packed.blocks) == words.sum()


@networks
def test_a_step_on_another_device_leaves_no_tensor_on_the_cpu(trainers, model):
    """The meta device takes the GPU's branches, holds no values, and refuses the CPU's tensors."""
    for trainer in trainers(model):
        data = DeviceData(trainer.data.articles, trainer.data.examples, torch.device("meta"))
        network = deepcopy(trainer.network).to("meta").train()
        network.loss(Batch(data, np.arange(4))).backward()
        assert {p.grad.device.type for p in network.parameters() if p.grad is not None} == {"meta"}


@pytest.mark.parametrize("model", ["nrms", "pad-mpfn", "sub-attention"])
def test_the_padding_that_a_gpu_takes_changes_no_score(trainers, model):
    trainer, rows = trainers(model)[1], np.arange(30)
    padded = copy(trainer.data)
    padded.padded = True
    found, expected = (score(trainer.network, data, rows) for data in (padded, trainer.data))
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.gpu
@needs_cuda
@networks
def test_a_step_on_cuda_never_waits_for_it(trainers, model):
    """In this mode, torch raises at any operation that waits."""
    for trainer in trainers(model, "cuda"):
        trainer.network.train()
        trainer.step(Batch(trainer.data, np.arange(20)))
        torch.cuda.set_sync_debug_mode("error")
        try:
            trainer.step(Batch(trainer.data, np.arange(20, 40)))
        finally:
            torch.cuda.set_sync_debug_mode("default")


@pytest.mark.gpu
@needs_cuda
@networks
def test_training_uses_cuda_when_there_is_one(untrained, model):
    assert train(untrained, model, log="train", config=small(model)).device == "cuda"
    assert evaluate(untrained, [model], log="dev", device="cpu")[0].auc > 85


@pytest.mark.gpu
@needs_cuda
@networks
def test_cuda_gives_the_scores_of_the_cpu(trained, model):
    on_cuda = scores_of(trained, model, device="cuda:0").values
    np.testing.assert_allclose(on_cuda, scores_of(trained, model).values, atol=1e-3)
