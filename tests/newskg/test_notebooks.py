"""Each notebook runs from top to bottom in a kernel of its own, and finds what its text says."""

import base64
import io
import re
import shutil
from pathlib import Path

import lxml.html
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from PIL import Image

from newskg import Workspace

FOLDER = Path(__file__).parents[2] / "notebooks"
BUILD, CYPHER, TRAIN = sorted(FOLDER.glob("*.ipynb"))


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def shown(notebook, kind):
    return [output.data[kind] for output in outputs(notebook) if kind in output.get("data", {})]


def printed(notebook):
    return "".join(output.get("text", "") for output in outputs(notebook))


def rows(notebook):
    """Of all its tables."""
    tables = map(lxml.html.fromstring, shown(notebook, "text/html"))
    return [[cell.text for cell in row.xpath("td")] for t in tables for row in t.xpath("//tr[td]")]


def check_quiet_with_pictures(notebook, count):
    assert [o for o in outputs(notebook) if o.get("name") == "stderr" or "ename" in o] == []
    pictures = shown(notebook, "image/png")
    assert len(pictures) == count
    for picture in pictures:
        pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(picture))).convert("RGB"))
        # Axes and labels are grey; only data is in colour.
        assert (np.ptp(pixels, axis=2) > 30).mean() > 0.003


@pytest.fixture
def execute(demo_once, tmp_path, monkeypatch):
    """On the demo's stories and graph, so that spaCy need not read them again."""
    workspace = Workspace(shutil.copytree(demo_once[0] / "workspace", tmp_path / "workspace"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("MPLBACKEND", raising=False)

    def execute(path, readers=True):
        if not readers:
            workspace.storage.logs.remove("simulated")
            shutil.rmtree(workspace.storage.models)
        notebook = nbformat.read(path, as_version=4)
        return NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    return execute


def test_building_and_exploring_finds_the_qantas_dispute(execute):
    notebook = execute(BUILD)
    check_quiet_with_pictures(notebook, 2)
    assert "300 articles" in printed(notebook)
    assert "Geoff Dixon -LEADS- Qantas" in printed(notebook)
    assert "Qantas -CO_OCCURS- Doug Cameron" in printed(notebook)
    assert ["RELATED_TO", "blames", "Yasser Arafat"] in [row[:3] for row in rows(notebook)]
    assert ["lee-188", "Qantas maintenance workers to vote on a pay offer"] in rows(notebook)


def test_the_recipes_answer_their_questions(execute):
    notebook = execute(CYPHER)
    check_quiet_with_pictures(notebook, 3)
    openings = [row[:2] for row in rows(notebook)]
    assert ["Ariel Sharon", "Israel"] in openings
    assert ["Simon Crean", "LEADS"] in openings
    assert ['"Glenn McGrath"', '"Jacques Kallis"'] in openings
    seconds = [second for _, second in openings]
    assert "Blue Mountains" in seconds
    assert any(re.fullmatch(r"\(Anthony Zinni\).*\(Palestine\)", text) for text in seconds)


def test_the_trained_model_beats_the_baselines_and_gives_reasons(execute):
    notebook = execute(TRAIN, readers=False)
    check_quiet_with_pictures(notebook, 2)
    auc = {row[0]: float(row[2]) for row in rows(notebook) if row[1] == "frozen"}
    assert list(auc) == ["fusion", "no-graph", "content", "popular"]
    assert auc["fusion"] > max(auc["content"], auc["popular"]) + 3
    reasons = [row[3] for row in rows(notebook) if row[0].startswith("lee-")]
    assert len(reasons) == 5
    history = "“Israeli forces attack Gaza's airport”", "“Hamas is turning to strategic targets"
    assert any(title in reason for title in history for reason in reasons)
    assert "entity vectors; the most mentioned is Australia" in printed(notebook)


@pytest.mark.parametrize(("path", "pictures"), [(BUILD, 2), (CYPHER, 3), (TRAIN, 2)])
def test_a_saved_notebook_reads_without_being_run(path, pictures):
    notebook = nbformat.read(path, as_version=4)
    check_quiet_with_pictures(notebook, pictures)
    assert path.stat().st_size < 250_000
    assert re.search("language model wrote.*simulated", notebook.cells[0].source, re.DOTALL)
    for cell in notebook.cells:
        for target in re.findall(r"\]\(([\w./-]+)\)", cell.source):
            assert (FOLDER / target).exists(), f"{path.name} links to {target}"
