"""Extraction on a real Ray cluster: a head and two nodes on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kg_build.rules import Rules
from kg_build.spacy_pipelines import Pipeline
from kg_build.workers import jobs
from newsdata.errors import NewskgError
from newsdata.settings import ExtractionSettings
from newskg import Workspace
from newskg._packages import INSTALLED_IN, PACKAGES
from tests.kg_build.ray_clusters import NODE, busy_workers, ray_head
from tests.kg_build.relation_cases import STATED
from tests.kg_build.sample_articles import articles_of, extract

SETTINGS = ExtractionSettings(workers=1)
RULES = Rules(names={"Zorp": "Product"})


@pytest.fixture(scope="module")
def cluster() -> Iterator:
    with ray_head() as running:
        running.add_node(**NODE)
        yield running


def soon(found: Callable[[], list], build) -> list:
    while not (things := found()):
        assert not build.done(), build.result()
        time.sleep(0.02)
    return things


def test_a_cluster_that_loses_a_worker_and_a_node_gives_the_local_tables(
    cluster, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capfd: pytest.CaptureFixture
) -> None:
    articles, cache = articles_of(*STATED, "They sell Zorp."), tmp_path / "cluster"
    local = extract(articles, tmp_path / "local", SETTINGS, RULES)
    monkeypatch.setattr(jobs, "LARGEST_JOB", 100)
    (first,) = cluster.worker_nodes

    with ThreadPoolExecutor(1) as thread:
        build = thread.submit(extract, articles, cache, SETTINGS, RULES, cluster.address)
        soon(lambda: list(cache.glob("*.parquet")) and busy_workers(first), build)[0].kill()
        cluster.add_node(**NODE)
        soon(lambda: busy_workers(first), build)
        # Only the node that came late can do the rest.
        cluster.remove_node(first, allow_graceful=False)
        remote = build.result()

    assert remote.parsed == local.parsed == len(articles)
    assert remote.mentions.equals(local.mentions)
    assert remote.facts.equals(local.facts)
    assert remote.mentions.filter(text="Zorp").select("type", "given").rows() == [("Product", True)]
    assert capfd.readouterr().out == ""


def test_a_node_with_another_extractor_version_is_refused(cluster, tmp_path: Path) -> None:
    workspace = Workspace(tmp_path / "workspace")
    (tmp_path / "a.csv").write_text("id,title\na,Tom Reed works for Siemens.\n")
    workspace.articles.ingest(tmp_path / "a.csv")
    # newskg passes over a package of its own name that lies elsewhere, so all are copied.
    for package in PACKAGES:
        shutil.copytree(INSTALLED_IN / package, tmp_path / "code" / package)
    with (tmp_path / "code" / "kg_build" / "versions.py").open("a") as source:
        source.write("EXTRACTOR_VERSION += 1\n")

    run = subprocess.run(
        [sys.executable, "-m", "newskg", "build", "--ray", cluster.address],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "code")},
        capture_output=True,
        text=True,
    )

    assert (run.returncode, run.stdout) == (1, "")
    assert run.stderr.splitlines()[-1].startswith(
        f"Error: The Ray node {socket.gethostname()} has another newskg"
    )
    assert not list((tmp_path / "workspace").glob("extractions/**/*.parquet"))


def test_a_wrong_token_is_refused(cluster, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("RAY_AUTH_TOKEN", "wrong")
    with pytest.raises(NewskgError, match=r"Could not join .* token"):
        extract(articles_of("It rained."), tmp_path, SETTINGS, RULES, cluster.address)


def test_a_copy_of_ones_own_pipeline_is_the_same_until_it_is_trained_again(tmp_path: Path) -> None:
    def identity(name: str, weights: bytes) -> str:
        (tmp_path / name).mkdir()
        (tmp_path / name / "model").write_bytes(weights)
        return Pipeline("en_own", f"1.0+{name}", tmp_path / name, own=True).identity()

    assert identity("here", b"1") == identity("there", b"1") != identity("again", b"2")


@pytest.mark.parametrize("address", ["local", "", "6379", "head:port", "http://127.0.0.1:8265"])
def test_what_is_no_address_starts_no_cluster(
    address: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("RAY_ADDRESS", address or "local")
    for given in (address, "auto"):
        with pytest.raises(NewskgError, match="not the address of a Ray cluster"):
            extract(articles_of("It rained."), tmp_path, SETTINGS, RULES, given)


@pytest.mark.parametrize("scheme", ["", "ray://"])
def test_a_port_where_nothing_listens_is_refused(scheme: str, tmp_path: Path) -> None:
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"{scheme}127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(NewskgError, match=f"No Ray cluster answers at {address}"):
            extract(articles_of("It rained."), tmp_path, SETTINGS, RULES, address)


def test_without_ray_the_message_names_the_extra(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(NewskgError, match=r"pip install 'newskg\[ray\]'"):
        extract(articles_of("It rained."), tmp_path, SETTINGS, RULES, "auto")
