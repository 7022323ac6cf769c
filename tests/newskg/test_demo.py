import re
import shlex
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from gensim.test.utils import datapath

from newskg import NewskgError, Workspace, demo
from newskg.demo import read_stories
from tests.newskg.stories import write_clicks


def test_the_demo_runs_the_whole_chain_and_its_next_steps_work(demo_once, run, tmp_path):
    folder, outcome = demo_once
    assert outcome.status == 0, outcome.err
    shutil.copytree(folder / "workspace", tmp_path / "workspace")
    assert re.search(r"Bankruptcy of HIH: happened .*\n +> .*HIH", outcome.out)
    assert re.search(r"Ariel Sharon +Israel", outcome.out)
    assert "300 real news stories" in outcome.out
    assert "simulated readers" in outcome.out
    assert outcome.out.count("Why: ") == 5
    assert outcome.out.endswith(" serve\n")
    auc = dict(re.findall(r"^(fusion|popular) +([\d.]+) ±", outcome.out, re.MULTILINE))
    # The readers follow entities, which popularity cannot know.
    assert float(auc["fusion"]) > float(auc["popular"]) + 5

    explore = outcome.out.split("Explore this graph:")[1].split("Do the same")[0]
    for line in explore.strip().splitlines():
        step = run(*shlex.split(line)[1:])
        assert step.status == 0, step.err
        assert step.out or (tmp_path / "graph.html").exists()

    workspace = Workspace()
    newest = workspace.articles.page(limit=1).articles[0]
    assert timedelta(0) < datetime.now(UTC) - newest.published_at < timedelta(hours=2)
    assert "dates and readers are simulated" in workspace.settings.serving.notice
    log = workspace.storage.logs.read("simulated").impressions
    assert run("predict", "fusion", "--log", "simulated", "--output", "ranks.txt").status == 0
    assert len((tmp_path / "ranks.txt").read_text().splitlines()) == len(log)
    last = log.row(-1, named=True)
    feed = run("recommend", "--user", last["user_id"], "--format", "json").rows
    assert [list(item)[:4] for item in feed] == [["article_id", "title", "score", "why"]] * 10
    assert not {item["article_id"] for item in feed} & set(last["history"])
    assert log.select(pl.col("user_id").str.starts_with("simulated").all()).item()

    workspace.articles.ingest(write_clicks(tmp_path))
    assert workspace.models.train("popular", name="mine").logs == ["clicks"]


def test_every_story_of_the_corpus_keeps_its_words_and_breaks_only_between_sentences():
    lines = Path(datapath("lee_background.cor")).read_text(encoding="utf-8").splitlines()
    texts = [f"{story['abstract']}\n\n{story['body']}" for story in read_stories(datetime.now(UTC))]
    pairs = [(" ".join(a.split()), " ".join(b.split())) for a, b in zip(texts, lines, strict=True)]
    assert all(line.startswith(text) for text, line in pairs)
    assert sum(text == line for text, line in pairs) == 285
    assert [texts[line - 1].count("\n\n") + 1 for line in (3, 8)] == [3, 5]
    assert "W. Bush" in texts[284]


@pytest.mark.parametrize(
    ("line", "own", "unrelated"),
    [
        (83, "turning up on the day", "Al Qaeda"),
        (89, "debris fences", "Afghanistan"),
        (153, "underdogs", "Israeli"),
        (130, "Hollingworth", "Paris"),
    ],
)
def test_a_headline_stands_over_one_story(line, own, unrelated):
    body = read_stories(datetime.now(UTC))[line - 1]["body"]
    assert own in body
    assert unrelated not in body


def test_the_demo_leaves_a_users_workspace_alone(run, workspace):
    outcome = run("demo")
    assert outcome.status == 1
    assert "holds your own data" in outcome.err
    with pytest.raises(NewskgError, match="holds your own data"):
        demo.add_readers(workspace)
    assert len(workspace.articles) == 6


def test_the_stories_are_added_once_and_keep_their_dates(tmp_path):
    workspace = Workspace(tmp_path / "new")
    demo.add_stories(workspace)
    workspace.articles.put({"id": "lee-1", "published_at": "2001-12-31"})
    demo.add_stories(workspace)
    assert len(workspace.articles) == 300
    assert workspace.articles.get("lee-1").published_at.year == 2001
