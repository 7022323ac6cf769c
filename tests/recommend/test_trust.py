"""What clicks count for, on a clock that the tests set."""

from dataclasses import replace

import pytest

from recommend.behaviour.stream import HOUR
from recommend.behaviour.trust import Arrival, Trust
from tests.recommend.feeds import events_of, feed, ids, snapshot_of
from tests.recommend.simulated import articles_of, at, dataset_of

NOW, ADDRESS = 1e9, "203.0.113.7"


@pytest.fixture
def trust():
    """Of a site where regulars have just made 1,000 clicks, five of them on `popular`."""
    trust = Trust()
    for n in range(1000):
        total(trust, [(f"regular{n}", "popular" if n < 5 else f"a{n}", None, 0)])
    return trust


def total(trust, clicks, now=NOW, has_log=False):
    """From rows of (reader, article, source, time of the reader's first click)."""
    return sum(trust.weigh(Arrival(*click), now, has_log=has_log) for click in clicks)


def new(count, article, source):
    return [(f"new{n}", article, source.format(n=n), None) for n in range(count)]


@pytest.mark.parametrize(
    ("clicks", "expected"),
    [
        (new(20, "x", ADDRESS), 1),
        (new(20, "x", "2001:db8::/64"), 1),
        (new(500, "x", "one request"), 1),
        (new(500, "x", "request {n}"), 2),
        # Two for any article, and two for each of the five regulars.
        (new(500, "popular", "request {n}"), 12),
        # Two in full, and the others by half.
        (new(40, "x", "203.0.113.{n}"), 21),
        ([(f"new{n}", f"x{n}", ADDRESS, None) for n in range(500)], 20),
        ([(f"old{n}", "x", ADDRESS, 0) for n in range(20)], 3),
        ([(f"old{n}", "x", "one request", 0) for n in range(100)], 100),
        ([("old", f"x{n}", f"request {n}", 0) for n in range(500)], 15),
    ],
)
def test_what_a_burst_counts_for(trust, clicks, expected):
    assert total(trust, clicks) == pytest.approx(expected, abs=0.05)


def test_a_flood_takes_no_room_from_an_honest_batch_that_follows(trust):
    total(trust, new(500, "x", "request {n}"))
    batch = [(f"u{n}", "x", "batch", None if n % 3 == 2 else 0) for n in range(90)]
    assert total(trust, batch) == 90


def test_a_trickle_counts_for_little_too(trust):
    """Two at once, and then 2 ln 2 in each three hours."""
    clicks = enumerate(new(180, "x", "request {n}"))
    assert sum(total(trust, [click], NOW + 60 * n) for n, click in clicks) < 2 + 1.39


def test_a_click_dated_long_ago_makes_no_regular_until_an_hour_after_it_arrived(trust):
    total(trust, [(f"u{n}", f"old{n}", f"request {n}", None) for n in range(30)])
    assert total(trust, [(f"u{n}", "x", f"next {n}", 0) for n in range(30)]) == pytest.approx(
        2, 0.01
    )
    assert total(trust, [(f"u{n}", "y", f"last {n}", 0) for n in range(30)], NOW + HOUR) == 30


def test_on_a_new_site_a_batch_of_new_readers_counts_if_it_is_spread_over_articles():
    assert total(Trust(), [(f"u{n}", f"a{n % 10}", "batch", None) for n in range(500)]) == 500
    assert total(Trust(), new(500, "x", "batch")) == 1
    assert total(Trust(), new(500, "x", "request {n}")) == 10
    assert total(Trust(), new(500, "x", "request {n}"), has_log=True) == 2


def click(reader, article, hours, **more):
    return {"user_id": reader, "article_id": article, "time": at(hours), **more}


def site(folder, *events):
    titles = {"a": "Comet seen", "b": "Harbour strike", "c": "Comet gone", "d": "Harbour reopens"}
    articles = articles_of(*({"id": id, "title": title} for id, title in titles.items()))
    return replace(dataset_of(folder, articles), events=events_of(*events))


def test_a_bounce_counts_for_a_quarter_from_when_it_is_told_until_a_longer_read_is(tmp_path):
    events = click("u", "a", 1), click("u", "a", 2, seconds=3), click("u", "a", 3, seconds=40)
    whole, grown = snapshot_of(site(tmp_path, *events)), snapshot_of(site(tmp_path))
    for event in events:
        grown = grown.plus(events_of(event))
    for snapshot in whole, grown:
        for hours, weight in (1.5, 1), (2.5, 0.25), (3.5, 1):
            context = snapshot.at(at(hours).timestamp())
            counts = context.clicks_today[0], context.readers_of(0), *context.recent.clicks.weights
            assert counts == (weight,) * 3


def test_a_bounce_says_less_about_its_reader_than_a_read(tmp_path):
    events = click("u", "a", 1), click("u", "b", 2), click("u", "b", 3, seconds=2)
    assert ids(feed(site(tmp_path, *events), user_id="u", at=at(2.5))) == ["d", "c"]
    assert ids(feed(site(tmp_path, *events), user_id="u", at=at(3.5))) == ["c", "d"]


def test_clicks_that_count_for_nothing_push_no_other_out_of_the_window(tmp_path, monkeypatch):
    monkeypatch.setattr("recommend.behaviour.stream.WINDOW", 5)
    flood = [click(f"bot{n}", "b", 2, weight=0) for n in range(9)]
    context = snapshot_of(site(tmp_path, click("u", "a", 1), *flood)).at(at(3).timestamp())
    assert context.recent.clicks.articles.tolist() == [0]
