"""Running a page's blocks in order, as its reader would, in a folder that holds the sample."""

import io
import re
import shutil
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from datetime import datetime, timedelta
from pathlib import Path

import pyoxigraph

from kg_build.spacy_pipelines import find_pipeline
from newsdata.settings import ExtractionSettings, write_setting
from newskg import Workspace
from newskg.cli import PACKAGES
from tests.newskg.manual.blocks import ROOT, Block, assert_shows
from tests.newskg.manual.shell import Shell

SAMPLE = ROOT / "docs" / "sample"
# What an example's parameters stand for.
PARAMETERS = {"name": "Ada Quill", "other": "Tom Reed", "article": "a7"}


def prepare(folder: Path) -> None:
    """The sample, built and trained on in `workspace`, and an empty `my-news`."""
    shutil.copytree(SAMPLE, folder / "docs" / "sample")
    shutil.copytree(SAMPLE, folder, dirs_exist_ok=True)
    for name in ("workspace", "my-news"):
        Workspace(folder / name).storage.create()
        write_setting(folder / name, "models.sentence_encoder", "none")
    workspace = Workspace(folder / "workspace")
    logs = [_write_log(folder / name, day) for day, name in enumerate(("train", "dev", "test"))]
    assert not workspace.articles.ingest(*sorted(SAMPLE.glob("*.csv")), *logs).problems
    workspace.graph.build()
    workspace.models.train("fusion", log="train")
    # `spacy.load` takes a folder of that name for the installed pipeline.
    (folder / "en_core_web_md").symlink_to(find_pipeline("en", ExtractionSettings()).folder)


def _write_log(folder: Path, day: int) -> Path:
    """Simulated impressions in MIND's format. Each reader keeps to one of the three sections."""
    lines = []
    for reader in range(30):
        time = datetime(2025, 3, 10) + timedelta(days=day, minutes=30 * reader)
        history = " ".join(f"a{n + 1}" for n in range(reader % 3, 9, 3))
        shown = range(first := 9 + 3 * ((reader + day) % 5), first + 3)
        labelled = " ".join(f"a{n + 1}-{int(n % 3 == reader % 3)}" for n in shown)
        lines.append(f"{reader}\tu{reader + 1}\t{time:%m/%d/%Y %I:%M:%S %p}\t{history}\t{labelled}")
    folder.mkdir()
    (folder / "behaviors.tsv").write_text("\n".join(lines))
    return folder


class Reading:
    """One page. Its Python blocks share their names."""

    def __init__(self, folder: Path, shell: Shell, demo: Callable[[], Path]) -> None:
        self._folder, self._shell, self._demo = folder, shell, demo
        self._names: dict[str, object] = {"__name__": "example"}
        self._printed = ""
        (folder / ".venv").mkdir()
        (folder / ".venv" / "bin").symlink_to(shell.programs)
        (shell.programs / "activate").touch()

    def run(self, block: Block) -> None:
        folder = self._demo() if block.mark == "on the demo" else self._folder
        if block.mark == "file":
            self._path(block.detail).write_text(block.code, encoding="utf-8")
        elif block.mark == "add to":
            self._add(block)
        elif block.mark == "prints":
            assert_shows(block.code, self._printed)
        elif block.mark != "not run" and (runner := getattr(self, f"_{block.language}", None)):
            with chdir(folder):
                self._printed = runner(block)

    def _sh(self, block: Block) -> str:
        return self._shell.run(block.code, Path.cwd())

    def _console(self, block: Block) -> str:
        for command, shown in block.commands():
            printed = self._shell.run(command, Path.cwd())
            assert_shows(shown or "...", printed)
        return printed

    def _python(self, block: Block) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(block.code, block.place, "exec"), self._names)
        return printed.getvalue()

    def _cypher(self, block: Block) -> str:
        """It prints a line for each row, with bars between the cells."""
        graph = Workspace().graph
        parameters = PARAMETERS | {"who": graph.search(PARAMETERS["name"])[0]["id"]}
        rows = graph.query(block.code, parameters)
        assert rows, "It finds nothing in the sample."
        lines = [rows.columns, *(row.values() for row in rows)]
        return "\n".join(" | ".join(map(str, line)) for line in lines)

    def _sparql(self, block: Block) -> str:
        Workspace().graph.export("graph", "asked.ttl")
        (store := pyoxigraph.Store()).load(path="asked.ttl")
        rows = list(store.query(block.code))
        assert rows, "It finds nothing in the sample."
        return "\n".join(" | ".join(term.value for term in row) for row in rows)

    def _add(self, block: Block) -> None:
        table, _, name = block.detail.partition(" in ")
        path = self._path(name)
        text = path.read_text(encoding="utf-8")
        opening = re.search(rf"^{table}\b.* = {{\n", text, re.MULTILINE)
        assert opening, f"{name} has no table {table}."
        path.write_text(text[: opening.end()] + block.code + text[opening.end() :], "utf-8")

    def _path(self, name: str) -> Path:
        """A page that changes newskg's own code gets a copy of it."""
        if name.partition("/")[0] in PACKAGES and not (self._folder / "tests").exists():
            for part in (*PACKAGES, "tests"):
                shutil.copytree(ROOT / part, self._folder / part)
            shutil.copy(ROOT / "pyproject.toml", self._folder)
        return self._folder / name
