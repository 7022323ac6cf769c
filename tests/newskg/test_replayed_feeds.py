"""A feed that is replayed at its time equals the one that was served."""

from datetime import UTC, datetime, timedelta

import pytest

from newsdata.sql.impressions import Impression
from newsdata.sql.recorder import FEEDS_OF
from newskg import Workspace
from newskg.live import Click
from tests.newskg.stories import write_csv


def ago(minutes):
    return datetime.now(UTC) - timedelta(minutes=minutes)


@pytest.fixture
def paper(tmp_path):
    """Forty articles of the last ten hours, imported clicks, and thirty logged feeds."""
    rows = [(f"a{n}", f"Report{n}", ago(20 + 15 * n)) for n in range(40)]
    articles = write_csv(tmp_path / "articles.csv", ("id", "title", "published_at"), rows)
    rows = [(f"u{n % 9}", f"a{10 + n % 7}", ago(70 + n)) for n in range(40)]
    clicks = write_csv(tmp_path / "clicks.csv", ("user_id", "article_id", "time"), rows)
    paper = Workspace(tmp_path / "paper")
    paper.articles.ingest(articles, clicks)
    with paper.storage.catalogue.events.recording() as recorder:
        feeds = [recorder.served(f"v{n}", ["a10", "a11", "a20"], ago(10)) for n in range(30)]
        recorder.clicked([Click(f"v{n}", "a20", feeds[n], ago(9)) for n in range(4)])
    return paper


def test_a_replayed_feed_equals_the_served_one(paper, monkeypatch):
    # Impressions then stay in the buffer until a click stores them.
    monkeypatch.setattr("newsdata.sql.recorder.FLUSH_INTERVAL_SECONDS", 600)
    monkeypatch.setattr("recommend.behaviour.histories.LATEST_FEEDS", 8)
    monkeypatch.setattr("newsdata.sql.recorder.FEEDS_OF", FEEDS_OF.limit(8))
    served = []
    with paper.feed.live(build=False) as live:
        for turn in range(36):
            user = ["u1", "new"][turn % 2]
            served.append((user, feed := live.serve(user, k=6)))
            live.serve_trending(user=user)
            if turn % 7 == 6:
                live.click(user, feed.items[1].article_id, impression_id=feed.impression_id)
                opened = user, feed.items[1].article_id
            elif turn % 7 == 1 and turn > 7:
                live.click(*opened, seconds=turn / 2)
                live.clicks([Click(f"bot{turn}-{n}", "a30", source="batch") for n in range(5)])
    logged = paper.storage.catalogue.events.since().drop_nulls("shown")
    logged = logged.rows_by_key("impression_id", named=True, unique=True)
    trials = 0
    for user, feed in served:
        row = logged[feed.impression_id]
        assert paper.feed.recommend(user, k=6, at=row["time"]) == feed.items
        is_trial = "trying it out" in feed.items[2].why
        assert (row["propensities"][2] < 1) == is_trial
        trials += is_trial
    assert 0 < trials < 18


def test_the_twelfth_feed_has_moved_on_from_the_first(paper):
    with paper.feed.live(build=False) as live:
        tops = [{item.article_id for item in live.serve("u1").items[:5]} for _ in range(12)]
    assert len(tops[0] & tops[1]) >= 4
    assert len(tops[0] & tops[11]) <= 2


def test_propensities_are_exported_and_stay_with_their_articles_after_an_erasure(paper):
    with paper.storage.catalogue.events.recording() as recorder:
        recorder.log("ann", Impression(["a1", "a2", "a3"], propensities=[1, 0.1, 0.8]))
    paper.articles.remove("a2")
    (impression,) = paper.articles.reader_data("ann")["impressions"]
    assert (impression["shown"], impression["propensities"]) == (["a1", "a3"], [1, 0.8])
