import json
import logging
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest

from newsdata import progress
from newskg import Workspace
from newskg.cli import MESSAGES, PACKAGES, main
from tests.newskg.stories import write_stories


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    workspace = Workspace(folder / "workspace")
    workspace.articles.ingest(write_stories(folder))
    workspace.graph.build()
    return workspace.path


@pytest.fixture(scope="session")
def demo_once(tmp_path_factory):
    """The folder in which `newskg demo` ran, and its outcome. Copy its `workspace` to use it."""
    folder = tmp_path_factory.mktemp("demo")
    done = subprocess.run(
        [sys.executable, "-m", "newskg", "demo"],
        cwd=folder,
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    return folder, Outcome(done.returncode, done.stdout, done.stderr)


@pytest.fixture
def workspace(built_once, tmp_path):
    """A built workspace of the test's own, at the path where `run` looks."""
    return Workspace(shutil.copytree(built_once, tmp_path / "workspace"))


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """The command line, in this process and in the test's folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        code = stopped.value.code
        return Outcome(1, out, err + code) if isinstance(code, str) else Outcome(code, out, err)

    yield run
    progress.show(False)
    for package in PACKAGES:
        logging.getLogger(package).removeHandler(MESSAGES)
        logging.getLogger(package).propagate = True
