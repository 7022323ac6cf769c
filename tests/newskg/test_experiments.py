"""Experiments in a live feed. A second `Workspace` stands for another program."""

import itertools
import json
import shutil
import threading
from datetime import UTC, datetime, timedelta

import pytest

from newsdata.errors import NewskgError
from newskg import Workspace
from newskg.live import Click
from recommend import registry
from tests.newskg.stories import write_csv

TITLES = ["Apples", "Bridges", "Comets", "Drums", "Eagles", "Ferries"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """a1 is an hour old, a2 two, and so on. The first three are sport. usercf has one version."""
    folder, now = tmp_path_factory.mktemp("paper"), datetime.now(UTC)
    rows = [
        (f"a{age}", title, "sport" if age < 4 else "arts", now - timedelta(hours=age))
        for age, title in enumerate(TITLES, 1)
    ]
    workspace = Workspace(folder / "workspace")
    columns = "id", "title", "category", "published_at"
    workspace.articles.ingest(write_csv(folder / "articles.csv", columns, rows))
    shutil.copytree(workspace.path, folder / "unread")
    clicks = [
        (f"u{n}", f"a{(n + step) % 6 + 1}", now - timedelta(minutes=50 - n - step / 2))
        for n in range(40)
        for step in range(2)
    ]
    columns = "user_id", "article_id", "time"
    workspace.articles.ingest(write_csv(folder / "clicks.csv", columns, clicks))
    workspace.models.train("usercf")
    shutil.copytree(workspace.storage.models, folder / "unread" / "models")
    return folder


@pytest.fixture
def paper(trained, tmp_path):
    """With the model, and with no clicks."""
    return Workspace(shutil.copytree(trained / "unread", tmp_path / "workspace"))


@pytest.fixture
def live(paper):
    with Workspace(paper.path).feed.live(build=False) as live:
        yield live


def reader_in(experiment, letter):
    names = (f"reader{n}" for n in itertools.count())
    return next(name for name in names if experiment.arm_of(name).letter == letter)


def feed(live, user, **options):
    """The feed's articles, and its arm."""
    prepared = live.prepare_feed(user, **options)
    return [item.article_id for item in prepared.items], prepared.impression.arm


def test_arms_hold_from_the_next_request_and_keep_the_filters(paper, live):
    counts = {"a6": 3, "a2": 2, "a5": 1}
    live.clicks([Click(f"{id}-{n}", id) for id, count in counts.items() for n in range(count)])
    usual, _ = feed(live, None)
    arms = "default", "most-read", "untrained,max_age=2.5", "most-read,max_age=0.1"
    started = paper.feed.experiments.start("x", *arms)
    a, b, c, d = (reader_in(started, letter) for letter in "ABCD")

    assert feed(live, a) == (usual, "x/A")
    assert feed(live, None) == (usual, None)
    assert feed(live, b, topics=["sport"]) == (["a6", "a2", "a5", "a1", "a3", "a4"], "x/B")
    assert feed(live, b, category="sport", exclude=["a1"])[0] == ["a2", "a3"]
    assert sorted(feed(live, c, max_age=9)[0]) == ["a1", "a2"]
    assert feed(live, c, max_age=1.5)[0] == ["a1"]

    live.click(b, live.serve(b).items[0].article_id)
    # A reader whose feed is empty still counts in their arm.
    assert live.serve(d).items == live.prepare_feed(d).items == []
    assert live.health().total.impressions == 1
    report = paper.feed.experiments.report()
    clicks = [(result.readers, result.metrics["clicks"].mean) for result in report.arms]
    assert clicks == [(0, None), (1, 1), (0, None), (1, 0)]
    assert (report.verdict, report.provisional) == ("too early", True)
    (exported,) = paper.articles.reader_data(d)["impressions"]
    assert (exported["shown"], exported["arm"]) == ([], "x/D")

    paper.feed.experiments.stop()
    assert feed(live, d)[1] is None


def test_the_editors_rules_hold_in_every_arm(paper, live):
    live.clicks([Click(f"fan{n}", "a2") for n in range(3)])
    paper.feed.rules.add("block", article_id="a2")
    paper.feed.rules.add("pin", article_id="a6", position=1)
    started = paper.feed.experiments.start("x", "default", "most-read", "untrained", "usercf")
    live.settle()
    for letter in "ABCD":
        shown, arm = feed(live, reader_in(started, letter))
        assert (shown[0], sorted(shown), arm) == (
            "a6",
            ["a1", "a3", "a4", "a5", "a6"],
            f"x/{letter}",
        )


def test_diversity_brings_another_category_forward(paper, live):
    started = paper.feed.experiments.start("x", "default,diversity=0", "default,diversity=10")
    assert feed(live, reader_in(started, "A"), k=2)[0] == ["a1", "a2"]
    assert feed(live, reader_in(started, "B"), k=2)[0] == ["a1", "a4"]


def test_a_model_is_read_in_the_background_and_again_after_a_removal(paper, live, monkeypatch):
    threads, may_load, load = [], threading.Event(), registry.load

    def watched(*arguments):
        threads.append(threading.current_thread().name)
        may_load.wait(60)
        return load(*arguments)

    monkeypatch.setattr(registry, "load", watched)
    b = reader_in(paper.feed.experiments.start("x", "default", "usercf"), "B")
    assert feed(live, b)[1] == "x/B/fallback"
    may_load.set()
    live.settle()
    assert (feed(live, b)[1], threads) == ("x/B", ["refresh"])
    live.click("leaver", "a1")
    live.forget("leaver")
    live.settle()
    assert (feed(live, b)[1], threads) == ("x/B", ["refresh"] * 2)


def test_a_damaged_model_is_reported_and_its_feeds_are_marked(paper):
    b = reader_in(paper.feed.experiments.start("x", "default", "usercf"), "B")
    for path in registry.folder_of(paper.storage.models, "usercf@1").iterdir():
        if path.name != "card.json":
            path.write_text("damaged")
    with paper.feed.live(build=False) as live:
        assert len(live.serve(b).items) == 6
        assert live.state.problem.startswith("Arm B cannot use usercf@1")
    (note,) = paper.feed.experiments.report().notes
    assert note.startswith("1 of the 1 readers of B (usercf@1) got a feed from fixed weights")


def test_a_model_that_loses_to_most_read_may_be_an_arm_with_a_note(paper):
    card = registry.folder_of(paper.storage.models, "usercf") / "card.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"loses_to_most_read": True}))
    b = reader_in(paper.feed.experiments.start("x", "default", "usercf"), "B")
    with paper.feed.live(build=False) as live:
        assert feed(live, b)[1] == "x/B"
    assert "usercf@1, which loses to most read" in paper.feed.experiments.report().notes[0]


def test_a_version_in_use_is_not_pruned_or_replaced(trained, tmp_path, monkeypatch):
    monkeypatch.setattr("recommend.versions.KEPT", 1)
    paper = Workspace(shutil.copytree(trained / "workspace", tmp_path / "paper"))
    experiments = paper.feed.experiments

    def kept_after_training(workspace):
        workspace.models.train("usercf")
        return [card.version for card in workspace.models.versions("usercf")]

    assert experiments.start("x", "default", "usercf").arms[1].ranker == "usercf@1"
    assert kept_after_training(paper) == [1, 2]
    with pytest.raises(NewskgError, match="'x' is running"):
        experiments.start("y", "default", "usercf@2")
    kept_after_training(paper)
    assert kept_after_training(paper) == [1, 3, 4]

    paper.backup(tmp_path / "backup.zip")
    (restored := Workspace(tmp_path / "restored")).restore_backup(tmp_path / "backup.zip")
    assert restored.feed.experiments.report().notes == []
    shutil.rmtree(restored.storage.models / "usercf")
    assert kept_after_training(restored) == [1]
    assert "deleted and trained again" in restored.feed.experiments.report().notes[0]

    experiments.stop()
    assert kept_after_training(paper) == [4, 5]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("x default", "2 to 4 arms, not 1"),
        ("X/y default untrained", "cannot name an experiment"),
        ("x default mostread", "Did you mean 'most-read'?"),
        ("x default fusion", "has not been trained"),
        ("x default usercf@7", "has no version 7"),
        ("x default diversity=2", "must first name a ranker"),
        ("x default default,diversty=2", "Did you mean 'diversity'?"),
        ("x default default,diversity=-1", "from 0 to 10"),
        ("x default default,max_age=nan", "must be a number"),
        ("x default most-read,diversity=2", "takes no diversity"),
        ("x default,share=60 untrained,share=60", "add up to 100, not 60, 60"),
        ("x default,share=100 untrained", "not 100, 0"),
        ("x default untrained --metric joy", "Unknown metric"),
        ("x default untrained --days 0", "days must be from"),
    ],
)
def test_a_bad_experiment_is_refused_with_its_cause(paper, run, arguments, cause):
    assert cause in run("experiment", "start", *arguments.split()).err
    assert paper.feed.experiments.all() == []


def test_the_commands_start_list_report_and_stop(paper, run):
    started = run("experiment", "start", "x", "default", "usercf,share=10,max_age=48")
    assert "A default 90%; B usercf@1,max_age=48 10%" in started.err
    assert run("experiment", "report").out.startswith("Too early to tell.")
    assert len(run("experiment", "report", "x", "--format", "json").rows) == 6
    assert "'x' is stopped" in run("experiment", "stop").err
    assert "No experiment is running" in run("experiment", "stop").err
    (listed,) = run("experiment", "list", "--format", "json").rows
    assert listed["stopped_at"] > listed["started_at"]
