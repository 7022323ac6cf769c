"""The data and the workspaces that one run of the benchmarks shares."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.cost import Cost, run_python


def newskg(workspace: Path, *arguments: object, beside: Iterable[int] = ()) -> Cost:
    """Run a command as from the shell."""
    return run_python("-m", "newskg", "--workspace", workspace, *arguments, beside=beside)


@dataclass
class Bench:
    articles: Path
    """Full articles, in anything that `ingest` reads."""
    mind: Path
    """A folder with MIND's `train` and `dev`."""
    scratch: Path
    scale: float = 1.0
    """Multiplies every simulated size. Below 1 it gives a quick look, and no published figure."""

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def folder(self, name: str) -> Path:
        """A path at which there is nothing yet."""
        shutil.rmtree(self.scratch / name, ignore_errors=True)
        return self.scratch / name

    def copy(self, workspace: Path, name: str) -> Path:
        return shutil.copytree(workspace, self.folder(name), symlinks=True)

    @cached_property
    def full_build(self) -> Cost:
        """The first build of the articles, which leaves `graph_workspace`."""
        workspace = self.folder("graph")
        newskg(workspace, "ingest", self.articles)
        return newskg(workspace, "build")

    @cached_property
    def graph_workspace(self) -> Path:
        """The articles, built in the embedded store. Change only a copy."""
        workspace = self.scratch / "graph"
        if not workspace.exists():
            self.full_build  # noqa: B018
        newskg(workspace, "build")
        return workspace

    @cached_property
    def model_workspace(self) -> Path:
        """MIND's logs `train` and `dev`, its graph, and `fusion`. Change only a copy."""
        workspace = self.scratch / "model"
        if not (workspace / "models" / "fusion").exists():
            newskg(workspace, "ingest", self.mind / "train", self.mind / "dev")
            newskg(workspace, "build")
            newskg(workspace, "train", "fusion", "--log", "train")
        return workspace
