"""New ids that click one article, on a real workspace whose regulars come from an imported log."""

from datetime import UTC, datetime, timedelta

import pytest

from newskg import Workspace, loader
from newskg.datasets import open_dataset
from newskg.live import Click
from recommend.behaviour.activity import Activity
from recommend.dataset import Corpus
from recommend.feed.replay import clicks_in
from tests.newskg.stories import write_csv


def ago(minutes):
    return datetime.now(UTC) - timedelta(minutes=minutes)


@pytest.fixture
def paper(tmp_path):
    rows = [(f"a{n}", f"Report{n}", None, ago(100 + n)) for n in range(12)]
    rows.append(("advert", "Advert", "https://news.example/advert", ago(600)))
    articles = write_csv(tmp_path / "articles.csv", ("id", "title", "url", "published_at"), rows)
    rows = [(f"u{n}", f"a{n % 4}", ago(n / 4)) for n in range(40)]
    clicks = write_csv(tmp_path / "clicks.csv", ("user_id", "article_id", "time"), rows)
    paper = Workspace(tmp_path / "paper")
    paper.articles.ingest(articles, clicks)
    return paper


def examples(paper):
    """The readers of the live clicks that training takes."""
    dataset = open_dataset(paper.storage)
    live = [log for log in dataset.logs if log.name.startswith("served")]
    return sorted(clicks_in(Activity(Corpus(dataset), dataset.logs).impressions(live))["reader"])


def test_fresh_ids_move_neither_feeds_nor_training_and_regulars_do(paper):
    with paper.feed.live(build=False) as live:
        for article in "a0", "https://news.example/advert?utm_source={}":
            live.clicks([Click(f"bot{n}", article.format(n), source="batch") for n in range(100)])
        served = live.serve("bot50", k=20)
        live.click("bot50", "advert", impression_id=served.impression_id)
        # The advert has the first id's click, and a quarter for the one that counted on `a0`.
        assert {item.article_id: item.score for item in live.trending(20)}["advert"] == 1.25
        feed = live.serve("u0", k=20).items
        assert "advert" not in [item.article_id for item in feed[:3]]
        (why,) = (item.why for item in feed if item.article_id == "advert")
        assert not any(word in why for word in ("Trending", "Readers of", "like you"))
        assert live.history("bot50")[0].article_id == "advert"
        assert examples(paper) == ["bot0", "bot0"]

        live.clicks([Click(f"u{n}", "a9", source="next batch") for n in range(30)])
        assert live.serve("u39").items[0].article_id == "a9"
    assert b"batch" not in (paper.path / "catalogue.sqlite").read_bytes()


def test_a_flood_pushes_no_event_out_of_a_feed_that_starts_again(paper, monkeypatch):
    monkeypatch.setattr(loader, "MOST_EVENTS", 5)
    with paper.feed.live(build=False) as live:
        live.click("u0", "a9")
        live.clicks([Click(f"bot{n}", "advert", source="batch") for n in range(20)])
    with paper.feed.live(build=False) as live:
        assert "a9" in [item.article_id for item in live.trending(20)]


def test_a_restart_gives_new_ids_no_new_room_and_keeps_what_regulars_earned(paper):
    def counted(*clicks):
        with paper.feed.live(build=False) as live:
            live.clicks(clicks)
        return paper.storage.catalogue.events.since().tail(len(clicks))["weight"].sum()

    def bots(name, article, **options):
        return [Click(f"{name}{n}", article, **options) for n in range(20)]

    assert counted(*(Click(f"u{n}", "a9") for n in range(3))) == 3
    assert counted(*bots("early", "advert", time=ago(600))) == 2
    assert counted(*bots("late", "advert")) == 0
    # Room for 2, for 2 more for each of 3 regulars, and for 0.25 * (10 / 13) ** 2 of those 2.
    # Two of these ids have clicks dated ten hours ago. They must not count as regulars.
    assert counted(*bots("early", "a9")) == pytest.approx(8.3, abs=0.5)


def test_a_reading_time_joins_its_click_and_a_bounce_is_no_example(paper):
    with paper.feed.live(build=False) as live:
        for reader, seconds in ("u1", 3), ("u2", 60):
            live.serve(reader, k=20)
            live.click(reader, "a9")
            live.clicks([Click(reader, "a9", infer_impression=False, seconds=seconds)])
        assert {item.article_id: item.score for item in live.trending(20)}["a9"] == 1.25
    assert examples(paper) == ["u2"]
    told = paper.articles.reader_data("u1")["clicks"][-1]
    assert (told["log"], told["weight"], told["seconds"]) == ("served", 1, 3)
