"""A snapshot that has taken in changes equals one that is made anew. What is cached can go."""

import threading
from dataclasses import fields
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from scipy import sparse

from newsdata.errors import Unavailable
from newsdata.settings import write_setting
from newskg import loader
from newskg.datasets import read_graph, read_model_graph
from newskg.live import Click
from recommend.feed import Request, pipeline, snapshot
from recommend.feed.words import TermCounts
from recommend.graph import GraphArrays
from tests.newskg.stories import write_clicks, write_csv
from tests.newskg.test_live import hours_ago, until


def loaded_anew(workspace):
    return loader.load_snapshot(workspace.storage, None, live=True)


def assert_same(changed, anew, now):
    def both(value_of):
        return [value_of(each.snapshot) for each in (changed, anew)]

    def feeds(made):
        asked = [(f"u{n}", topics) for n in range(4) for topics in ([], ["Norvik"], ["sport"])]
        context = made.at(now)
        return [
            pipeline.feed(context, None, made.histories[reader], Request(topics=topics))
            for reader, topics in asked
        ]

    arrays = [
        lambda s: s.articles.words @ s.articles.words.T,
        lambda s: s.articles.subjects,
        lambda s: s.articles.originals,
        lambda s: s.articles.dates,
        lambda s: s.articles.facts.about,
        lambda s: s.articles.facts.sources.values,
        lambda s: s.articles.topics.articles.values,
        lambda s: s.clicks.articles,
        lambda s: s.clicks.previous,
    ]
    for value_of in arrays:
        one, other = (v.toarray() if sparse.issparse(v) else v for v in both(value_of))
        np.testing.assert_allclose(one, other, rtol=1e-12 if one.dtype == float else 1e-5)
    np.testing.assert_array_equal(*both(lambda s: s.articles.corpus.signatures(2)))
    one, other = both(feeds)
    assert one == other


def test_a_snapshot_that_takes_in_changes_equals_a_new_one(workspace, tmp_path, monkeypatch):
    header, logged = ("user_id", "article_id", "time"), [("u1", "a35", "2025-03-09")]
    workspace.articles.ingest(write_clicks(tmp_path), write_csv(tmp_path / "b.csv", header, logged))
    with workspace.storage.catalogue.events.recording() as recorder:
        recorder.clicked([Click("v", "a0"), Click("w", "https://news.example/late")])
    changes = [
        {"id": "a0", "title": "Zebras visit Norvik", "category": "Sport"},
        # Until now only a log named it.
        {"id": "a35", "title": "Profits fall", "published_at": "2025-03-05"},
        {"id": "a3", "title": "Bergen has a new start"},
        {"id": "a2", "body": "Profits rose."},
        {"id": "z", "title": "Zebras visit Norvik", "url": "https://news.example/late"},
        {"id": "a5", "url": "https://news.example/rain"},
        {"id": "z", "published_at": datetime.now(UTC) + timedelta(days=1)},
    ]
    loaded, tokenised, count = loaded_anew(workspace), [], TermCounts.of
    for change in changes:
        pipeline.warm(loaded.snapshot.at(hours_ago(0).timestamp()), None)
        workspace.articles.put(change)
        with monkeypatch.context() as patch:
            patch.setattr(
                TermCounts, "of", lambda table: tokenised.extend(table["id"]) or count(table)
            )
            loaded = loader.with_new_articles(workspace.storage, loaded)
        assert_same(loaded, loaded_anew(workspace), hours_ago(0).timestamp())
    assert tokenised == ["a0", "a35", "a3", "a2", "z"]


def test_the_tables_give_the_graph_that_the_store_has(workspace):
    ids = workspace.articles.table()["id"]
    readers = read_graph(workspace.storage), read_model_graph(workspace.storage, wait=False)
    stored, built = (GraphArrays(frames, ids) for frames in readers)
    for name in "entities", "mentions", "triples", "facts":
        assert len(getattr(stored, name))
        assert getattr(stored, name).equals(getattr(built, name))


def test_the_saved_summary_is_used_mended_and_erased_with_a_reader(
    workspace, tmp_path, monkeypatch
):
    workspace.articles.ingest(write_clicks(tmp_path))
    first = loaded_anew(workspace).snapshot.logs
    (file,) = (workspace.storage.cache / "feed").iterdir()
    assert b'"u59"' in file.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(type(first), "of", lambda _: pytest.fail("The logs were read."))
        saved = loaded_anew(workspace)
    file.unlink()
    file.write_bytes(b"damaged")
    for other in saved.snapshot.logs, loaded_anew(workspace).snapshot.logs:
        for field in fields(first):
            np.testing.assert_array_equal(getattr(first, field.name), getattr(other, field.name))

    workspace.articles.remove_reader("u59")
    assert not file.parent.exists()
    with pytest.raises(Unavailable, match="logs have just changed"):
        saved.snapshot.imported  # noqa: B018
    assert len(loaded_anew(workspace).snapshot.histories["u59"].read) == 0
    assert b'"u59"' not in next(file.parent.iterdir()).read_bytes()


def test_hourly_trends_are_counted_in_the_background(workspace, monkeypatch):
    write_setting(workspace.path, "models.default", "popular")
    threads, count = [], snapshot.Trends
    with workspace.feed.live(build=False) as live:
        monkeypatch.setattr(
            snapshot,
            "Trends",
            lambda logs: threads.append(threading.current_thread().name) or count(logs),
        )
        live.click("early", "a1", time=hours_ago(2))
        assert len(live.serve("u").items) == 6
        until(lambda: threads)
    assert (live.state.model, threads) == ("popular", ["refresh"])
