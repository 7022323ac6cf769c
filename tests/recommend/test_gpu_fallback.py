"""A GPU that is present but fails. It is simulated, with the errors that torch raises for one."""

import numpy as np
import pytest
import torch

from newsdata.errors import NewskgError
from recommend import devices, registry
from recommend.models.usercf import UserCf
from recommend.training import train
from tests.recommend.simulated import question_of, scores_of

ERRORS = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB."),
    torch.AcceleratorError("CUDA error: no kernel image is available for execution on the device"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    RuntimeError("cuDNN version 91002 is not compatible with devices with SM < 7.5. Please"),
]


@pytest.fixture
def old_gpu(monkeypatch):
    def ones(*shape, ones=torch.ones, **options):
        if str(options.get("device")).startswith("cuda"):
            raise ERRORS[1]
        return ones(*shape, **options)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", ones)
    devices._probe_gpu.cache_clear()
    yield
    devices._probe_gpu.cache_clear()


def fail_off_the_cpu(monkeypatch, method, error):
    """`usercf` fails in this method, as a network would on a full GPU."""
    load, own = UserCf.load, getattr(UserCf, method)

    def loaded(folder, config, device):
        model = load(folder, config, device)
        model.device = device
        if method == "load" and device != "cpu":
            raise error
        return model

    def failing(first, *rest):
        if first.device != "cpu":
            raise error
        return own(first, *rest)

    monkeypatch.setattr(UserCf, method, failing)
    monkeypatch.setattr(UserCf, "load", loaded)


def test_auto_leaves_a_gpu_that_is_too_old_and_says_so_once(trained, old_gpu, caplog):
    for _ in range(2):
        found = scores_of(trained, "nrms", device="auto").values
    np.testing.assert_array_equal(found, scores_of(trained, "nrms").values)
    assert caplog.text.count("no kernel image is available") == 1
    assert "runs on the CPU" in caplog.text


def test_a_gpu_that_was_asked_for_is_blamed_and_the_model_is_not(trained, old_gpu):
    with pytest.raises(NewskgError, match=r"GPU cannot be used \(CUDA error.*`--device cpu`\.$"):
        registry.load(trained.models, "nrms", "cuda")


@pytest.mark.parametrize("error", ERRORS)
@pytest.mark.parametrize("method", ["load", "explain"])
def test_a_gpu_that_fails_later_is_left_too(trained, monkeypatch, caplog, method, error):
    question = question_of(trained)
    expected = registry.load(trained.models, "usercf", "cpu").score(question)
    fail_off_the_cpu(monkeypatch, method, error)
    model = registry.load(trained.models, "usercf", "auto")
    for _ in range(2):
        np.testing.assert_array_equal(model.explain(question).scores, expected)
    assert caplog.text.count("runs on the CPU") == 1


def test_a_training_that_fills_the_gpu_starts_again_on_the_cpu(untrained, monkeypatch, caplog):
    fail_off_the_cpu(monkeypatch, "fit", ERRORS[0])
    with pytest.raises(NewskgError, match=r"GPU cannot be used \(CUDA out of memory\)"):
        train(untrained, "usercf", device="cuda")
    assert train(untrained, "usercf").live
    assert "runs on the CPU" in caplog.text


def test_an_error_that_is_not_the_gpus_is_not_hidden(untrained, monkeypatch):
    fail_off_the_cpu(monkeypatch, "fit", RuntimeError("shapes do not match"))
    with pytest.raises(RuntimeError, match="shapes do not match"):
        train(untrained, "usercf")
