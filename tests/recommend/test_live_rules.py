"""The rules that use logged feeds: impression discounting, click rates and trials; story order."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from recommend.feed import Request
from recommend.feed.exploration import draw_trial
from recommend.feed.pipeline import feed_with_propensities, select
from recommend.feed.replay import readers_of
from tests.recommend.feeds import Dictated, events_of, feed, ids, snapshot_of
from tests.recommend.simulated import articles_of, at, dataset_of

OLD = ["a", "b", "c", "d", "e"]
LEADERS = Dictated(appeal={id: 10 - n for n, id in enumerate(OLD)})


def shown(reader, hours, articles, **more):
    return {"user_id": reader, "time": at(hours), "shown": list(articles), **more}


def site(folder, *events, new=()):
    """`OLD` came out at hour 0, and the `new` articles at hour 47."""
    rows = [{"id": id, "title": id * 4} for id in OLD]
    rows += [{"id": id, "title": id, "published_at": at(47)} for id in new]
    return replace(dataset_of(folder, articles_of(*rows)), events=events_of(*events))


def losses(folder, *events):
    """What `a` and `e` lose for the reader `u` at hour 48."""
    model = Dictated(appeal={id: 50 - 10 * n for n, id in enumerate(OLD)})
    items = feed(site(folder, *events), model, user_id="u", at=at(48))
    return pytest.approx([50.01 - items[0].score, 10.01 - items[4].score], abs=1e-3)


def test_an_article_loses_by_position_and_age_but_not_for_one_showing(tmp_path):
    now, yesterday = shown("u", 47.9999, OLD), shown("u", 24, OLD)
    assert losses(tmp_path, now) == [0, 0]
    # The fifth place gets half of the first one's attention, and a day halves the loss.
    assert losses(tmp_path, now, now, now) == [1.2, 0.6]
    assert losses(tmp_path, yesterday, now) == [0.3, 0.15]


def test_only_the_readers_own_earlier_feeds_make_an_article_sink(tmp_path):
    others = [shown("v", 47, OLD), shown("u", 47, OLD, surface="related"), shown("u", 48, OLD)]
    assert losses(tmp_path, *others * 3) == [0, 0]


def clicked_feeds(count, articles, article):
    for n in range(count):
        both = {"user_id": f"r{n}", "impression_id": f"i{n}", "time": at(47.99)}
        yield from (both | {"shown": articles}, both | {"article_id": article})


def test_a_click_rate_is_clicks_over_those_expected_at_the_position(tmp_path):
    """The places get 1 and 0.8 of attention, so of nine clicks they expect five and four."""
    ignored = [shown(f"bot{n}", 47.99, ["b"]) for n in range(50)]
    dataset = site(tmp_path, *clicked_feeds(9, ["a", "b"], "b"), *ignored)
    rates = snapshot_of(dataset).at(at(48).timestamp()).click_rates
    assert rates.expected[:3] == pytest.approx([5, 4, 0])
    assert np.exp(rates.lifts[:3]) == pytest.approx([3 / 8, 12 / 7, 1], abs=0.002)
    assert ids(feed(dataset, LEADERS, at=at(48), k=2)) == ["b", "a"]
    assert ids(feed(dataset, LEADERS, at=at(47.98), k=2)) == ["a", "b"]


def test_click_rates_are_counted_again_when_an_earlier_event_arrives(tmp_path):
    snapshot, now = snapshot_of(site(tmp_path)), at(48).timestamp()
    assert snapshot.click_rates(now).feeds == 0
    assert snapshot.plus(events_of(shown("u", 47, OLD))).click_rates(now).feeds == 1


BUSY = [shown(f"r{n}", 47.5, OLD) for n in range(20)]


def outcomes(dataset, readers=200, **asked):
    """How many new readers got each feed, as its ids and its propensities."""
    context, found = snapshot_of(dataset).at(at(48).timestamp()), Counter()
    names = [f"u{n}" for n in range(readers)]
    for reader in map(readers_of(context.snapshot, names), names):
        items, chances = feed_with_propensities(context, LEADERS, reader, Request(4, **asked))
        found[" ".join(ids(items)), chances and tuple(chances)] += 1
    return found


def test_the_logged_propensities_are_the_shares_of_feeds_that_show_each_article(tmp_path):
    found = outcomes(site(tmp_path, *BUSY, new=["xylophone", "yacht"]))
    # Each count is within three standard deviations.
    assert found == {
        ("a b c d", (1, 1, 1, 0.8)): pytest.approx(160, abs=17),
        ("a b xylophone c", (1, 1, 0.1, 1)): pytest.approx(20, abs=13),
        ("a b yacht c", (1, 1, 0.1, 1)): pytest.approx(20, abs=13),
    }


@pytest.mark.parametrize(
    ("events", "asked"),
    [
        (BUSY[:19], {}),
        (BUSY, {"exclude": ["yacht"]}),
        ([*BUSY, *clicked_feeds(9, ["yacht", "a"], "a")], {}),
        ([*BUSY, shown("u0", 47.5, ["yacht"])], {}),
    ],
    ids=["too few feeds", "not allowed", "tried enough", "seen by this reader"],
)
def test_no_trial(tmp_path, events, asked):
    assert outcomes(site(tmp_path, *events, new=["yacht"]), 1, **asked) == {("a b c d", None): 1}


def test_a_trial_moves_no_pinned_article(tmp_path):
    context = snapshot_of(site(tmp_path, *BUSY, new=["yacht"])).at(at(48).timestamp())
    reader = context.snapshot.histories["u"]
    selection = select(context, LEADERS, reader, Request(5), explain=False)
    asked = selection.candidates, selection.allowed, [0, 1, 2, 3, 4]
    assert draw_trial(*asked, pinned=[2, 4]).places == [3]
    assert draw_trial(*asked, pinned=[2, 3, 4]) is None


def court_case(folder, *events, undated=()):
    """One story in the graph, in three texts with no word in common."""
    hours = {"arrest": 40, "hearing": 44, "verdict": 47}
    rows = [{"id": id, "title": id, "published_at": at(hour)} for id, hour in hours.items()]
    rows = [row | {"published_at": None} if row["id"] in undated else row for row in rows]
    dataset = site(folder, *events)
    groups = pl.DataFrame({"id": [*hours], "story": "s", "same_news": [*hours]})
    graph = replace(dataset.read_graph(), groups=groups)
    articles = dataset.articles.vstack(articles_of(*rows))
    return replace(dataset, articles=articles, read_graph=lambda: graph)


def test_a_story_does_not_run_backwards(tmp_path):
    def told(best, undated=(), **asked):
        items = feed(
            court_case(tmp_path, undated=undated), Dictated(appeal={best: 9}), k=6, **asked
        )
        return [id for id in ids(items) if id not in OLD]

    assert told("hearing") == ["hearing", "verdict"]
    assert told("verdict") == ["verdict"]
    assert told("arrest", history=["hearing"]) == ["verdict"]
    assert told("arrest", exclude=["hearing"]) == ["verdict"]
    assert told("arrest", undated=["arrest"], history=["verdict"]) == ["arrest"]


def test_only_a_feed_that_would_run_short_ends_with_earlier_articles_of_a_story(tmp_path):
    def after_five(**asked):
        model = Dictated(appeal={"verdict": 9, "hearing": 8, "arrest": 7})
        return ids(feed(court_case(tmp_path), model, **asked))[5:]

    assert after_five()[1:] == after_five(exclude=["verdict"]) == ["hearing", "arrest"]
    assert after_five(history=["verdict"]) == []


def test_no_trial_takes_a_story_backwards(tmp_path):
    found = outcomes(court_case(tmp_path, *BUSY), 40, exclude=["hearing"])
    assert {articles for articles, _ in found} == {"a b c d", "a b verdict c"}
