"""Training under torchrun, with two workers on loopback. Each has a folder of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file

from newsdata.errors import NewskgError
from newsdata.files import current_version
from newskg import Workspace
from recommend import torchrun
from tests.recommend.simulated import NETWORKS
from tests.recommend.two_workers import dataset_with_newcomers, weights_by_epoch


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    (folder / "articles.csv").write_text("id,title\na,One\nb,Two\nc,Three\n")
    (folder / "clicks.csv").write_text(
        "user_id,article_id,time\nu,a,2024-03-01T10:00Z\nv,b,2024-03-01T12:00Z\n"
        "w,c,2024-03-01T14:00Z\nx,a,2024-03-01T16:00Z\n"
    )
    Workspace(folder / "0" / "workspace").articles.ingest(*sorted(folder.glob("*.csv")))
    launch = "--nproc-per-node 2 --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0"
    launch += " --local-addr 127.0.0.1 -m tests.recommend.two_workers"
    done = subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *launch.split(), folder],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert "[rank" not in done.stderr, done.stderr
    return SimpleNamespace(folder=folder, **vars(done))


@pytest.mark.parametrize("model", NETWORKS)
def test_two_workers_take_the_steps_of_one(job, tmp_path, model):
    first, second = (load_file(job.folder / f"{rank}.{model}.safetensors") for rank in (0, 1))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    alone = weights_by_epoch(dataset_with_newcomers(tmp_path), model, lambda lead: lead(None))
    assert first.keys() == alone.keys()
    # A step moves a weight by up to 0.002. Fusion's eigenvectors magnify rounding.
    for name, values in first.items():
        near = 1e-3 if name.endswith("directions") else 2e-5
        torch.testing.assert_close(values, alone[name], rtol=0, atol=near, msg=name)


def test_a_job_that_was_cut_off_ends_as_an_undisturbed_one(job):
    whole, resumed = (current_version(job.folder / "0/models" / n) for n in ("whole", "resumed"))
    file = "network.safetensors"
    assert (whole / file).read_bytes() == (resumed / file).read_bytes()


def test_only_the_first_worker_has_a_workspace_and_prints(job):
    assert [card["model"] for card in json.loads(job.stdout)] == ["popular"]
    assert not (job.folder / "1").exists()


def test_a_users_error_ends_the_job_and_is_said_once(job):
    errors = [line for line in job.stderr.splitlines() if line.startswith("Error:")]
    assert (job.returncode, len(errors)) == (1, 1)
    assert "Did you mean 'ancnn'?" in errors[0]


@pytest.mark.parametrize(
    ("second", "device", "message"),
    [
        ({"versions": "torch 2.12"}, "cpu", "Worker 1 has torch 2.12, and worker 0 has torch 2.11"),
        ({"gpu": False}, "auto", "Worker 1 has no GPU of its own"),
        ({}, "cuda:0", "CUDA_VISIBLE_DEVICES"),
    ],
)
def test_workers_that_do_not_fit_together_are_refused(monkeypatch, second, device, message):
    first = {"versions": "torch 2.11", "gpu": True}
    monkeypatch.setattr(torchrun, "choose_device", lambda name: torch.device("cuda"))
    with pytest.raises(NewskgError, match=message):
        torchrun._check_workers([first, first | second], device)
