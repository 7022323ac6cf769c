"""The process that lingers after a query from the shell, and runs the next ones."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from tests.newskg.traces import traces

PATIENCE = 120
ENDLESS = "UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b RETURN sum(a % b)"


class Shell:
    def __init__(self, workspace: Path, sockets: Path) -> None:
        self.workspace, self.sockets = workspace, sockets

    def start(self, *words, folder=None, minutes="5", **variables):
        variables |= {"XDG_RUNTIME_DIR": str(self.sockets), "NEWSKG_ENGINE_MINUTES": minutes}
        return subprocess.Popen(
            [sys.executable, "-m", "newskg", "--workspace", self.workspace, *words],
            cwd=folder,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def __call__(self, *words, **options):
        command = self.start(*words, **options)
        out, err = command.communicate(timeout=PATIENCE)
        return command.returncode, out, err

    def processes(self):
        """Those with this workspace on their command line, and their engines."""
        found = psutil.process_iter(["cmdline"])
        own = [each for each in found if str(self.workspace) in (each.info["cmdline"] or ())]
        return {*own, *(child for each in own for child in each.children())}

    def waiting(self):
        return list(self.sockets.glob("*/*"))


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def shell(workspace):
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as sockets:
        yield (shell := Shell(workspace.path, Path(sockets)))
        for process in shell.processes():
            process.kill()


def test_one_process_runs_each_command_as_its_own_would_until_a_removal(
    shell, workspace, run, tmp_path
):
    assert (
        shell("entity", "Norvik", "--format", "json")[1]
        == run("entity", "Norvik", "--format", "json").out
    )
    lingering = shell.processes()
    assert len(lingering) == 2
    assert shell.waiting()[0].parent.stat().st_mode & 0o777 == 0o700

    (tmp_path / "one.cypher").write_text("RETURN 'Zoë' AS name")
    from_file = shell("query", "--file", "one.cypher", "--format", "csv", folder=tmp_path)
    assert from_file == (0, "name\nZoë\n", "")
    narrow = shell("query", "RETURN 'one two three four five six' AS words", COLUMNS="12")[1]
    assert max(map(len, narrow.splitlines())) <= 12
    status, out, err = shell("entity", "Xyzzy")
    assert (status, out, err.startswith("Error: No entity is called 'Xyzzy'")) == (1, "", True)
    assert shell("path", "Norvik")[0] == 2
    assert shell.processes() == lingering

    workspace.articles.remove("a1")
    until(lambda: all(map(has_ended, lingering)))
    assert not shell.waiting()
    assert not traces(workspace.path, "Norvik names a new chief")


def test_it_ends_with_an_interrupted_query_and_after_its_time(shell):
    assert shell("query", "RETURN 1")[0] == 0
    lingering = shell.processes()
    endless = shell.start("query", ENDLESS)
    until(lambda: not shell.waiting())
    endless.send_signal(signal.SIGTERM)
    endless.communicate(timeout=PATIENCE)
    until(lambda: all(map(has_ended, lingering)))

    assert shell("query", "RETURN 1", minutes="0.001")[0] == 0
    until(lambda: not shell.processes())
    assert not shell.waiting()


def test_nothing_lingers_where_others_could_connect(shell):
    (folder := shell.sockets / f"newskg-{os.getuid()}").mkdir()
    folder.chmod(0o755)
    assert shell("query", "RETURN 1 AS one", "--format", "csv") == (0, "one\n1\n", "")
    assert not shell.processes()
    assert "NEWSKG_ENGINE_MINUTES must be a number" in shell("query", "RETURN 1", minutes="no")[2]
