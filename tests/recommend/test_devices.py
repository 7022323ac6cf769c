"""The training step on other devices and at other precisions."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from recommend import saved
from recommend.evaluation import evaluate
from recommend.neural import loop
from recommend.neural.batches import Batch
from recommend.training import train
from tests.recommend.simulated import SMALL, question_of, scores_of

networks = pytest.mark.parametrize("model", ["ancnn", "fusion"])
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def network_and_data(trained, model, device, monkeypatch):
    """As scoring prepares them."""
    seen = []
    monkeypatch.setattr(loop, "score", lambda *given: seen.append(given) or np.zeros((2, 1)))
    saved.load(trained.models, model, device).score(question_of(trained))
    return seen[0][:2]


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
    monkeypatch.setattr(loop, "precision", lambda device: torch.autocast("cpu", torch.bfloat16))
    assert train(untrained, model, log="train", config=SMALL, device="cpu").validation_auc > 85
    assert np.isfinite(scores_of(untrained, model).values).all()


@networks
def test_a_step_reads_no_value_back_from_the_device(trained, model, monkeypatch):
    network, data = network_and_data(trained, model, "cpu", monkeypatch)
    batch = Batch(data, np.arange(20))
    with Operations(batch.reads.steps) as operations:
        network.train().loss(batch).backward()
    waiting = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
    # Indexing is tagged for its boolean form, which goes through `nonzero`; ours takes integers.
    found = {str(operation) for operation in operations.seen if waiting & set(operation.tags)}
    assert found <= {"aten.index.Tensor"}


@networks
def test_a_step_encodes_each_article_once(trained, model, monkeypatch):
    _, data = network_and_data(trained, model, "cpu", monkeypatch)
    examples = data.examples
    articles = Batch(data, np.arange(len(examples.shown))).articles()
    assert articles.articles.tolist() == sorted({*examples.history.values, *examples.shown.values})
    words = data.articles.words.take(articles.articles).lengths
    assert len(articles.text(gap=1).words) == words.sum() + len(words) - 1


@pytest.mark.gpu
@needs_cuda
@networks
def test_training_uses_cuda_when_there_is_one(untrained, model):
    assert train(untrained, model, log="train", config=SMALL).device == "cuda"
    assert evaluate(untrained, [model], log="dev", device="cpu")[0].auc > 85


@pytest.mark.gpu
@needs_cuda
@networks
def test_cuda_gives_the_scores_of_the_cpu(trained, model):
    on_cuda = scores_of(trained, model, device="cuda:0").values
    np.testing.assert_allclose(on_cuda, scores_of(trained, model).values, atol=5e-3)
