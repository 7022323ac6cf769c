"""From a simulated file of clicks to the table and the report, with no articles and no build."""

import csv
import io
import json
import re
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from newsdata.files import current_version
from newskg import Workspace
from recommend.evaluation.report import write_report
from tests.newskg.stories import write_csv

LOG = "<img src=x>&$log"


@pytest.fixture(scope="module")
def trained_once(tmp_path_factory):
    """Sixty readers each keep to one of three groups of ten articles."""
    folder, draws = tmp_path_factory.mktemp("clicks"), np.random.default_rng(0)
    rows = [
        (f"u{reader}", f"a{3 * article + reader % 3}", 1_700_000_000 + draws.integers(100_000))
        for reader in range(60)
        for article in draws.choice(10, 7, replace=False)
    ]
    write_csv(folder / "clicks.csv", ("user_id", "article_id", "time"), rows)
    workspace = Workspace(folder / "workspace")
    workspace.articles.ingest(folder / "clicks.csv")
    workspace.models.train("usercf")
    return workspace.path


@pytest.fixture
def clicks(trained_once, tmp_path):
    return Workspace(shutil.copytree(trained_once, tmp_path / "workspace"))


def test_clicks_alone_go_from_ingest_to_a_table_of_every_model(clicks, run):
    usercf, popular = run("evaluate", "--no-replay", "--cutoff", 3, "--format", "json").rows
    assert (usercf["model"], popular["model"]) == ("usercf", "popular")
    assert usercf["auc"] > 90 > 60 > popular["auc"]
    assert usercf["vs_popular.full.recall@3"] > usercf["vs_popular.full.recall@3_95"] > 0
    text = run("evaluate", "--no-replay", "--cutoff", 3, "--format", "csv").out
    first = next(csv.DictReader(io.StringIO(text)))
    assert set(first) == {*usercf, *popular}
    assert float(first["full.f1@3"]) == usercf["full.f1@3"]


def test_a_log_of_clicks_is_replayed_with_ablations_seeds_and_a_report(clicks, run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    options = "usercf", "--ablations", "--seeds", 2, "--clicks", 8
    text = run("evaluate", *options, "--report", "r.html").out
    rows = run("evaluate", *options, "--format", "json").rows
    ablated = "usercf.no-decay", "usercf.no-popular-ties"
    assert [row["model"] for row in rows] == ["usercf", *ablated, "untrained", "most-read"]
    assert rows[1]["change.mrr@10"] == pytest.approx(rows[1]["mrr"] - rows[0]["mrr"], abs=0.011)
    assert len(rows[0]["auc_by_seed"]) == 2
    assert max(map(len, text.splitlines())) <= 80
    page = (clicks.path.parent / "r.html").read_text(encoding="utf-8")
    for row in rows:
        assert f"{row['mrr@10']:.2f} ±{row['mrr@10_95']:.2f}" in text
        assert f"{row['mrr@10']:.2f} <small>±{row['mrr@10_95']:.2f}" in page
    assert "favours what the site displayed" in text


def test_a_model_that_loses_to_most_read_runs_only_if_it_is_named(clicks, run):
    path = current_version(clicks.path / "models" / "usercf") / "card.json"
    lost = {"loses_to_most_read": True, "against_most_read": "By far."}
    path.write_text(json.dumps(json.loads(path.read_text()) | lost))
    (clicks.path / "newskg.toml").write_text('[models]\ndefault = "usercf"\n')
    workspace = Workspace(clicks.path)
    workspace.articles.add({"id": "a1", "title": "Rain"})
    why = "'usercf' loses to most read, so the untrained ranking runs in its place. By far."
    for command in ("recommend",), ("promote", "usercf", 1):
        assert why in " ".join(run(*command).err.split())
    assert "most read" not in run("recommend", "--model", "usercf").err
    status = next(row for row in workspace.status() if row.part == "model usercf")
    assert (status.state, why in status.detail) == ("refused", True)
    with workspace.feed.live(build=False) as live:
        assert (live.state.model, live.state.problem) == ("untrained", None)
        assert why in live.state.refusal


def test_the_tables_fit_80_columns_and_cut_no_figure(clicks, run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    options = "usercf", "--ablations", "--protocol", "both", *["--cutoff=1", "--cutoff=5"]
    text = run("evaluate", *options, "--cutoff=10").out
    assert max(map(len, text.splitlines())) <= 80
    assert re.findall(r"Protocol (\w+)", text) == ["frozen", "live"]
    for row in run("evaluate", *options, "--cutoff=10", "--format", "json").rows:
        for name in ("auc", "ndcg@10"):
            assert f"{row[name]:.2f} ±{row[f'{name}_95']:.2f}" in text


def test_the_report_stands_alone_and_shows_a_name_as_text(clicks, tmp_path):
    results = clicks.models.evaluate("usercf", "popular", protocol="both")
    write_report([replace(r, log=LOG, model=r.model + LOG) for r in results], tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert not re.search(r"<img|<script|<link|https?:|url\(", page)
    assert "<h1>Evaluation on &lt;img src=x&gt;&amp;$log</h1>" in page
    auc = ElementTree.fromstring(re.search(r"<svg.*?</svg>", page)[0])
    ticks = {float(t.text): float(t.get("x")) for t in auc.findall("text")}
    drawn = [np.interp(float(c.get("cx")), [*ticks.values()], [*ticks]) for c in auc.iter("circle")]
    assert drawn == pytest.approx([result.auc for result in results[:2]], abs=0.1)


@pytest.mark.parametrize(
    ("name", "message"), [("table.pdf", "must end in .html"), ("file/r.html", "Cannot write")]
)
def test_a_report_that_cannot_be_written_is_refused_before_the_work(clicks, run, name, message):
    (clicks.path.parent / "file").touch()
    outcome = run("evaluate", "usercf", "--ablations", "--report", name)
    assert (outcome.status, message in outcome.err) == (1, True)
    assert [card.name for card in clicks.models.saved()] == ["usercf"]
