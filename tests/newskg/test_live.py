"""The live feed, on real workspaces. A second `Workspace` stands for another program."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from newsdata.errors import NewskgError
from newsdata.files import current_version
from newsdata.settings import write_setting
from newskg import Workspace, loader
from newskg.datasets import open_dataset
from newskg.live import Click, refresher
from recommend.behaviour.activity import Activity
from recommend.dataset import Corpus
from recommend.feed import pipeline
from recommend.models.embedding_cache import EmbeddingCache
from tests.newskg.stories import write_clicks, write_csv, write_stories

NAMES = [
    "apples",
    "bridges",
    "comets",
    "drums",
    "eagles",
    "ferries",
    "glaciers",
    "harps",
    "islands",
    "jungles",
]


def ids(items):
    return [item.article_id for item in items]


def hours_ago(hours):
    return datetime.now(UTC) - timedelta(hours=hours)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def ingested(tmp_path_factory):
    """Never built. `apples` is an hour old, `bridges` two, and so on."""
    folder = tmp_path_factory.mktemp("paper")
    rows = [(name, name.title(), hours_ago(age)) for age, name in enumerate(NAMES, 1)]
    path = write_csv(folder / "articles.csv", ("id", "title", "published_at"), rows)
    Workspace(folder / "workspace").articles.ingest(path)
    return folder / "workspace"


@pytest.fixture
def paper(ingested, tmp_path):
    return Workspace(shutil.copytree(ingested, tmp_path / "paper"))


@pytest.fixture
def live(paper):
    with paper.feed.live(build=False) as live:
        yield live


def test_with_no_graph_model_or_log_the_newest_come_first(live):
    served = live.serve(None, k=3)
    assert (served.impression_id, ids(served.items)) == (None, NAMES[:3])
    assert served.items[0].why == "New: published 1 hour ago."
    assert (live.state.model, live.state.articles, live.state.problem) == ("untrained", 10, None)


def test_an_empty_workspace_serves_nothing_and_then_its_first_article(tmp_path):
    empty = Workspace(tmp_path)
    empty.storage.create()
    with empty.feed.live(build=False) as live:
        assert live.serve("u", topics=["sport"], category="sport").items == []
        assert live.topics() == live.trending() == live.related("a") == live.health().periods == []
        live.click("u", "a")
        for id in "ab":
            empty.articles.put({"id": id, "title": id})
        live.settle()
        assert (ids(live.serve("u").items), ids(live.history("u"))) == (["b"], ["a"])


def test_a_click_changes_the_next_feed_and_the_trend_and_a_reload_counts_once(live):
    assert live.trending() == []
    for reader in "u1", "u2", "u3", "u1":
        live.click(reader, "jungles")
    assert "jungles" not in ids(live.serve("u1").items)
    first = live.serve("someone else").items[0]
    assert (first.article_id, first.why) == ("jungles", "Trending: 3 readers in the last 24 hours.")


def test_events_count_the_same_after_a_restart(paper):
    with paper.feed.live(build=False) as live:
        served = live.serve("u1")
        live.clicks([Click(reader, "comets") for reader in ("u2", "u3", "u4")])
        assert [item.score for item in live.trending()] == [3]
        live.click("u1", "comets", impression_id=served.impression_id)
        live.click("u2", "comets")
        assert [item.score for item in live.trending()] == [4]
    with paper.feed.live(build=False) as live:
        assert [item.score for item in live.trending()] == [4]
    log = paper.storage.logs.read("served").impressions.row(0, named=True)
    assert log["clicked"] == [id == "comets" for id in ids(served.items)]


def test_a_read_stays_read_when_its_event_is_no_longer_held(paper, monkeypatch):
    monkeypatch.setattr(loader, "MOST_EVENTS", 2)
    with paper.feed.live(build=False) as live:
        live.clicks([Click("u", name) for name in NAMES[:9]])
    with paper.feed.live(build=False) as live:
        assert len(live._refresher.current.loaded.snapshot.events) == 2
        assert ids(live.serve("u").items) == ["jungles"]


def test_after_a_second_read_the_served_history_is_the_logged_and_trained_one(
    paper, tmp_path, monkeypatch
):
    served, real_feed = [], pipeline.feed_with_propensities

    def feed(context, model, reader, *rest):
        if reader.id == "u":
            served.append([context.articles.ids[article] for article in reader.read])
        return real_feed(context, model, reader, *rest)

    monkeypatch.setattr(pipeline, "feed_with_propensities", feed)
    imported = [("u", "harps", hours_ago(0.5)), ("u", "islands", hours_ago(0.4))]
    header = "user_id", "article_id", "time"
    paper.articles.ingest(write_csv(tmp_path / "clicks.csv", header, imported))
    with paper.feed.live(build=False) as live:
        first = live.serve("u")
        # Two clicks in one impression, against the order of the list, and then two second reads.
        upper, lower = ids(first.items)[:2]
        for article in lower, upper:
            live.click("u", article, impression_id=first.impression_id)
        for article in lower, "harps":
            live.click("u", article)
        live.serve("u")
    # After a restart the feed's arrays hold those clicks too.
    with paper.feed.live(build=False) as live:
        live.serve("u")
        assert ids(live.history("u")) == ["harps", lower, upper, "islands"]

    whole = ["harps", "islands", lower, upper]
    assert served == [whole[:2], whole, whole]
    assert paper.articles.reader_data("u")["history"] == whole
    dataset = open_dataset(paper.storage)
    corpus = Corpus(dataset)
    trained = Activity(corpus, dataset.logs).listed.history
    assert [corpus.ids.gather(trained[row]).to_list() for row in range(len(trained))] == served


def test_a_click_from_the_future_is_taken_as_now_and_one_before_1970_refused(live):
    live.click("u", "drums", time=datetime(9999, 12, 31, 23, 59))
    with pytest.raises(NewskgError, match="after 1970"):
        live.clicks([Click("u", "harps"), Click("u", "eagles", time=datetime(1, 1, 1))])
    live.click("u", "apples", time=hours_ago(1))
    latest, earlier = live.history("u")
    assert (latest.article_id, earlier.title) == ("drums", "Apples")
    assert hours_ago(1) < latest.time <= hours_ago(0)


def test_what_another_program_removes_is_gone_before_any_renewal(paper, monkeypatch):
    monkeypatch.setattr(refresher.SnapshotRefresher, "refresh", lambda self: False)
    with paper.feed.live(build=False) as live:
        live.click("u", "apples")
        Workspace(paper.path).articles.remove("apples", wait=False)
        assert ids(live.serve(None).items) == NAMES[1:]
        assert live.history("u") == live.trending() == []


def test_a_forgotten_reader_is_new_at_once_whatever_log_held_them(paper, tmp_path, monkeypatch):
    rows = [("u", "apples", hours_ago(1)), ("v", "apples", hours_ago(1))]
    paper.articles.ingest(write_csv(tmp_path / "log.csv", ("user_id", "article_id", "time"), rows))
    monkeypatch.setattr(refresher.SnapshotRefresher, "refresh", lambda self: False)
    with paper.feed.live(build=False) as live:
        live.click("u", "bridges")
        assert ids(live.history("u")) == ["bridges", "apples"]
        live.forget("u")
        assert (live.history("u"), ids(live.history("v"))) == ([], ["apples"])
        assert len(live.serve("u").items) == 10
        # Another program's erasure may be finished before the feed next looks.
        Workspace(paper.path).articles.remove_reader("v")
        assert live.history("v") == []


def test_another_programs_edits_arrive_and_a_scheduled_article_waits_for_its_time(paper, live):
    other, due = Workspace(paper.path).articles, hours_ago(-3 / 3600)
    other.put({"id": "apples", "title": "Pears"})
    other.put({"id": "soon", "title": "Soon", "published_at": due})
    other.put({"id": "later", "title": "Later", "published_at": hours_ago(-1)})
    until(lambda: live.serve(None).items[0].article_id == "soon")
    assert datetime.now(UTC) >= due
    assert [item.title for item in live.serve(None, k=2).items] == ["Soon", "Pears"]
    live.click("prying", "later")
    assert live.history("prying") == []


def test_an_old_archive_keeps_its_trend_until_readers_return(tmp_path):
    old = Workspace(tmp_path / "old")
    rows = [(f"u{n}", "a2", "2025-03-06T12:00") for n in range(9)]
    clicks = write_csv(tmp_path / "log.csv", ("user_id", "article_id", "time"), rows)
    old.articles.ingest(write_stories(tmp_path), clicks)
    with old.feed.live(build=False) as live:
        assert [item.why for item in live.trending()] == ["Trending, with 9 readers in a day."]
        live.click("new", "a1")
        assert ids(live.trending()) == ["a1"]
        assert live.history("u1")[0].time == datetime(2025, 3, 6, 12, tzinfo=UTC)
        assert live.serve("new", max_age=48).items == []


def test_health_is_worked_out_from_what_was_served(live):
    assert live.health().total is None
    served = live.serve("u1", k=2)
    live.serve("u2", k=1)
    live.serve("u2", k=1)
    live.serve("u3", k=1)
    live.click("u1", "bridges", impression_id=served.impression_id)
    health = live.health()
    total = health.total
    assert (health.log, health.step) == ("live", "hour")
    assert (total.impressions, total.clicks, total.readers, total.click_rate) == (4, 1, 3, 0.25)
    # Of five places, `apples` had four; `bridges`, the most clicked of the ten articles, had one.
    assert (total.popularity_bias, total.coverage) == (0.2, 0.2)
    assert 1 <= total.freshness < 2
    assert sum(period.impressions for period in health.periods) == 4


def test_many_threads_lose_no_click_and_see_their_own(live, paper):
    def visit(reader):
        for _ in range(4):
            served = live.serve(f"u{reader}", k=2)
            live.click(f"u{reader}", ids(served.items)[0], impression_id=served.impression_id)
        paper.articles.put({"id": f"new{reader}", "title": f"New{reader}"})
        live.changed()
        return len(live.history(f"u{reader}"))

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(visit, range(6))) == [4] * 6
    live.settle()
    assert (live.health().total.clicks, live.state.articles, live.state.problem) == (24, 16, None)


def test_a_failed_build_is_reported_and_the_feed_goes_on(paper):
    paper.storage.rules.write_text("not TOML")
    with paper.feed.live() as live:
        paper.articles.put({"id": "new", "title": "New", "published_at": hours_ago(0)})
        live.changed()
        live.settle()
        assert live.state.problem.startswith("The build failed.")
        assert "rules.toml" in live.state.problem
        assert live.serve(None).items[0].article_id == "new"


def test_a_new_graph_and_model_are_picked_up_and_a_broken_model_done_without(workspace, tmp_path):
    workspace.articles.ingest(write_clicks(tmp_path))
    write_setting(workspace.path, "models.default", "usercf")
    with workspace.feed.live(build=False) as live:
        offered = {topic.name: topic for topic in live.topics()}
        weller, santos = offered["Tom Weller"], offered["Maria Santos"]
        assert (weller.kind, weller.articles) == ("Person", 2)
        assert sorted(ids(live.serve("new", topics=[weller.id], k=2).items)) == ["a2", "a3"]
        assert [(i.article_id, i.why) for i in live.related("a3", k=1)] == [
            ("a2", "Earlier in this story.")
        ]

        workspace.graph.curation.merge("Tom Weller", "Maria Santos")
        workspace.models.train("usercf")
        live.settle()
        assert live.state.model == "usercf"
        assert [topic.articles for topic in live.named_topics([weller.id])] == [4]
        assert live.named_topics([santos.id]) == live.named_topics([weller.id])

        (current_version(workspace.storage.models / "usercf") / "card.json").write_text("{")
        workspace.articles.put({"id": "a7", "title": "Calm returns"})
        live.settle()
        assert (live.state.model, "a7" in ids(live.serve("new").items)) == ("usercf", True)
        # A removal may have changed the model's files, so they are read again.
        workspace.articles.remove("a7", wait=False)
        live.settle()
        assert (live.state.model, "a6" in ids(live.serve("new").items)) == ("untrained", True)
        assert "cannot be read" in live.state.problem


def test_a_graph_that_cannot_be_read_is_a_problem_unless_a_build_is_running(workspace, monkeypatch):
    def overtaken(storage, wait):
        raise NewskgError("A build changed the graph while it was being read.")

    monkeypatch.setattr(loader, "read_model_graph", overtaken)
    with workspace.storage.lock("build"):
        assert loader.load_snapshot(workspace.storage, None, live=True).problem is None
    assert "changed the graph" in loader.load_snapshot(workspace.storage, None, live=True).problem


def test_after_a_publication_the_model_encodes_only_what_changed(paper, monkeypatch):
    encoded = []

    def title_lengths(corpus, articles):
        encoded.extend(corpus.ids.gather(articles))
        return torch.tensor(corpus.titles(articles).str.len_chars().to_list())[:, None].float()

    vectors = EmbeddingCache(title_lengths)
    model = SimpleNamespace(prepare=vectors.add, save_prepared=vectors.save, preload=len)
    monkeypatch.setattr(refresher, "default_model", lambda *_: model)
    monkeypatch.setattr(refresher, "warm", lambda *_: None)
    with paper.feed.live(build=False) as live:
        assert sorted(encoded) == NAMES
        paper.articles.put({"id": "comets", "title": "A comet"})
        paper.articles.put({"id": "ants", "title": "Ants"})
        paper.articles.put({"id": "drums", "url": "https://news.example/drums"})
        live.settle()
        corpus = live._refresher.current.loaded.snapshot.articles.corpus
    lengths = vectors.of(corpus, np.arange(11))[:, 0].tolist()
    assert lengths == [4, 6, 7, 7, 5, 6, 7, 8, 5, 7, 7]
    assert sorted(encoded[10:]) == ["ants", "comets"]


def test_the_command_gives_the_live_feed_and_takes_its_options(run, paper, live):
    def printed(*options):
        rows = run("--workspace", paper.path, "recommend", *options, "--format", "json").rows
        return [row["article_id"] for row in rows]

    for id in "harps", "islands":
        paper.articles.put({"id": id, "category": "Travel"})
    live.click("u", "apples")
    live.settle()
    assert printed("--user", "u") == ids(live.serve("u").items)
    assert printed("--topics", "travel", "-k", 3) == ["harps", "islands", "apples"]
    assert printed("--category", "Travel", "--exclude", "harps") == ["islands"]
    assert printed("--max-age", 2.9) == ["apples", "bridges"]
