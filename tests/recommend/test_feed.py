from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from newsdata.errors import NewskgError
from recommend.feed import Request
from recommend.feed.candidates import CANDIDATES
from recommend.feed.related import related
from recommend.models.popular import Popular
from tests.recommend.feeds import Dictated, feed, ids, snapshot_of
from tests.recommend.simulated import (
    articles_of,
    at,
    clicks_of,
    dataset_of,
    graph_of,
    impressions_of,
    topic_of,
)


@pytest.fixture
def room(tmp_path):
    articles = articles_of(
        *({"id": id, "title": f"Story {id}", "published_at": at(n)} for n, id in enumerate("abcd"))
    )
    clicks = [(f"u{n}", "a", 5) for n in range(4)] + [(f"u{n}", "b", 48) for n in range(3)]
    return dataset_of(tmp_path, articles, [clicks_of("clicks", *clicks, ("x", "gone", 48))])


def test_before_any_model_a_new_reader_gets_the_trend_and_then_the_newest(room):
    order = ids(feed(room))
    assert order[0] == "b"
    assert order.index("d") < order.index("c")


def test_before_any_model_a_feed_follows_the_history(untrained):
    items = feed(untrained, history=["a2", "a6", "a10"], k=5)
    assert [topic_of(id) for id in ids(items)] == [2] * 5


def test_at_hides_later_articles_and_later_clicks(room):
    assert ids(feed(room, at=at(1.5))) == ["b", "a"]
    assert ids(feed(room, Popular(), user_id="u0", at=at(5).replace(tzinfo=None))) == list("dcb")
    with pytest.raises(NewskgError, match="No article was out by 2024-02-29"):
        feed(room, at=at(-1))


def test_a_future_article_is_not_served_and_does_not_move_the_clock(room):
    later = {"id": "embargoed", "title": "Soon", "published_at": datetime.now(UTC) + timedelta(1)}
    more = replace(room, articles=room.articles.vstack(articles_of(later)))
    assert [(i.article_id, i.why) for i in feed(more)] == [
        (i.article_id, i.why) for i in feed(room)
    ]


def test_a_click_stamped_in_the_future_still_counts_as_read(room):
    ahead = clicks_of("clicks", ("u", "d", 24 * 365 * 200))
    assert ids(feed(replace(room, logs=[ahead]), user_id="u")) == ["c", "b", "a"]


def test_a_text_stands_once_and_not_at_all_if_it_was_read(tmp_path):
    body = "The harbour bridge reopened on Monday. " * 20
    articles = articles_of(
        {"id": "a", "title": "Rates rise"},
        {"id": "a2", "title": "RATES  RISE"},
        {"id": "b", "title": "Bridge reopens", "body": body},
        {"id": "b2", "title": "Traffic flows again", "body": body},
        {"id": "c", "title": "Weather", "body": "Rain."},
        {"id": "c2", "title": "Weather", "body": "Sun."},
    )
    dataset = dataset_of(tmp_path, articles)
    assert sorted(ids(feed(dataset))) == ["a", "b", "c", "c2"]
    assert sorted(ids(feed(dataset, history=["a", "b2"]))) == ["c", "c2"]
    assert feed(dataset, history=["a", "b", "c", "c2"]) == []


def one_story(folder, hours=0, names=("Norvik", "Norvik")):
    told = "buys the Halden shipyard for two billion crowns and guarantees every job"
    articles = articles_of(
        {"id": "first", "title": f"{names[0]} {told}"},
        {"id": "second", "title": f"Deal done: {names[1]} {told}", "published_at": at(hours)},
        {"id": "rain", "title": "Rain closes mountain passes"},
        {"id": "cup", "title": "Rovers lift cup"},
    )
    graph = graph_of({"first": [names[0]], "second": [names[1]]})
    return dataset_of(folder, articles, graph=graph)


FIRST_IS_BEST = Dictated(appeal={"first": 9, "second": 3, "rain": 2})


def test_a_story_stands_once_with_no_analytics_and_an_excluded_one_not_at_all(tmp_path):
    assert ids(feed(one_story(tmp_path), FIRST_IS_BEST)) == ["first", "rain", "cup"]
    assert ids(feed(one_story(tmp_path), FIRST_IS_BEST, exclude=["first"])) == ["rain", "cup"]


def test_a_second_account_of_what_was_read_is_left_out_but_a_sequel_is_not(tmp_path):
    assert "second" not in ids(feed(one_story(tmp_path, hours=1), history=["first"]))
    assert "second" in ids(feed(one_story(tmp_path, hours=13), history=["first"]))


def test_what_came_before_a_read_on_its_story_is_left_out(tmp_path):
    assert "first" not in ids(feed(one_story(tmp_path, hours=13), history=["second"]))


@pytest.mark.parametrize(("hours", "expected"), [(1, []), (13, ["second"])])
def test_an_article_is_related_to_its_sequel_but_not_to_a_second_account(tmp_path, hours, expected):
    context = snapshot_of(one_story(tmp_path, hours)).at(at(24).timestamp())
    assert ids(related(context, context.articles.position["first"], None, Request(5))) == expected


def test_a_story_is_told_by_its_latest_article(tmp_path):
    assert ids(feed(one_story(tmp_path, hours=13), FIRST_IS_BEST)) == ["second", "rain", "cup"]


@pytest.mark.parametrize("other", [{"hours": 24 * 60}, {"names": ("Norvik", "Skyreach")}])
def test_the_same_words_months_later_or_of_other_names_are_another_story(tmp_path, other):
    assert len(feed(one_story(tmp_path, **other))) == 4


def test_a_story_that_analytics_found_stands_once(tmp_path):
    dataset = one_story(tmp_path)
    groups = pl.DataFrame({"id": ["rain", "cup", "deleted"], "story": "r", "same_news": "s"})
    graph = replace(dataset.read_graph(), groups=groups)
    assert ids(feed(replace(dataset, read_graph=lambda: graph), FIRST_IS_BEST)) == ["first", "rain"]


def test_a_close_second_of_another_category_goes_first(tmp_path):
    filed = {"goal": "sport", "race": "sport", "rates": "money", "dull": "money"}
    articles = articles_of(*({"id": id, "title": id, "category": c} for id, c in filed.items()))
    model = Dictated(appeal={"goal": 10, "race": 9.9, "rates": 9.85})
    items = feed(dataset_of(tmp_path, articles), model)
    assert ids(items) == ["goal", "rates", "race", "dull"]
    assert [item.score for item in items] == sorted((item.score for item in items), reverse=True)


def test_a_category_is_one_topic_in_any_case_and_is_offered_before_its_namesake(tmp_path):
    filed = {"a": "World", "b": "World", "c": "World", "d": "Sport", "e": "sport"}
    articles = articles_of(*({"id": id, "title": id, "category": c} for id, c in filed.items()))
    graph = graph_of({id: ["Sport"] for id in "abc"})
    graph = replace(graph, entities=graph.entities.with_columns(type=pl.lit("Organization")))
    topics = snapshot_of(dataset_of(tmp_path, articles, graph=graph)).articles.topics
    offered = topics.offered(np.arange(len(filed)), 10)
    assert [(t.id, t.articles) for t in offered] == [("category:World", 3), ("category:Sport", 2)]
    assert topics.find("category:sport") == topics.find("sport") == topics.find("category:Sport")


def test_a_new_reader_gets_only_their_topics_and_each_of_them(untrained):
    model = Dictated(appeal={f"a{n}": 100 for n in range(0, 120, 4)})
    items = feed(untrained, model, topics=["ines varga", "category:space"], k=6)
    topics = [topic_of(id) for id in ids(items)]
    assert set(topics) == set(topics[:2]) == {2, 3}
    assert all("Ines Varga" in item.why or "Space" in item.why for item in items)


@pytest.fixture
def long_running(tmp_path):
    """300 articles of this week, and three of last year."""
    new = [{"id": f"n{n}", "title": f"n{n}", "published_at": at(n / 4)} for n in range(300)]
    old = [
        {"id": f"chess{n}", "title": f"c{n}", "category": "Chess", "published_at": at(-9000)}
        for n in range(3)
    ]
    return dataset_of(tmp_path, articles_of(*new, *old))


def test_a_quiet_category_or_topic_is_served_from_the_archive(long_running):
    chess = ["chess0", "chess1", "chess2"]
    assert not set(chess) & set(ids(feed(long_running, k=50)))
    assert sorted(ids(feed(long_running, category="chess"))) == chess
    assert sorted(ids(feed(long_running, topics=["chess"]))[:3]) == chess
    assert len(feed(long_running, k=1000)) == 303


def test_max_age_is_in_hours(long_running):
    assert ids(feed(long_running, max_age=0.6, at=at(10))) == ["n40", "n39", "n38"]


def test_the_model_scores_only_what_was_recalled(long_running):
    model = Dictated()
    assert len(feed(long_running, model)) == 10
    assert model.asked == [CANDIDATES]


def test_each_source_recalls_what_no_other_would(long_running):
    """The five are the week's oldest, so freshness passes them over."""
    articles = long_running.articles.vstack(
        articles_of(
            {"id": "read", "title": "Harbour pilots strike"},
            {"id": "text", "title": "Harbour pilots return"},
            *({"id": id, "title": id} for id in ("graph", "readers", "trend", "none")),
        )
    )
    graph = graph_of({"read": ["Norvik"], "graph": ["Ada"]}, [("Ada", "LEADS", "Norvik")])
    log = clicks_of("log", ("v", "read", 69), ("v", "readers", 69.1), ("w", "trend", 70))
    dataset = replace(long_running, articles=articles, logs=[log], read_graph=lambda: graph)
    wanted = ("text", "graph", "readers", "trend", "none")
    items = feed(dataset, Dictated(appeal=dict.fromkeys(wanted, 1)), history=["read"])
    assert set(ids(items)) & set(wanted) == set(wanted) - {"none"}


def test_an_undated_article_is_as_old_as_the_archive_that_it_came_with(tmp_path):
    now = datetime.now(UTC)
    undated = {"published_at": None, "ingested_at": now - timedelta(hours=2)}
    articles = articles_of(
        *(undated | {"id": id, "title": id} for id in ("first", "last", "never logged")),
        undated | {"id": "added", "title": "added", "ingested_at": now - timedelta(hours=1)},
    )
    log = impressions_of("log", ("u", 1, "", "first", ""), ("v", 30, "", "last", ""))
    dataset = dataset_of(tmp_path, articles, [log])
    assert ids(feed(dataset, at=now))[:2] == ["added", "last"]


def test_unknown_readers_and_articles_are_reported(room, caplog):
    assert feed(room, user_id="nobody") == feed(room, history=["typo"])
    assert "No click by 'nobody'" in caplog.text
    assert "no such article: typo" in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"k": 0}, "from 1 to 1000"),
        ({"k": 10**6}, "from 1 to 1000"),
        ({"max_age": float("nan")}, "hours above 0"),
        ({"topics": "sport"}, "as a list"),
        ({"exclude": ["a"] * 5001}, "at most 5,000"),
        ({"user_id": "u", "history": ["a"]}, "not both"),
        ({"category": "sprot"}, "Did you mean 'sport'"),
        ({"topics": ["Nobody"]}, "neither a category nor"),
    ],
)
def test_a_senseless_request_is_refused(untrained, options, cause):
    with pytest.raises(NewskgError, match=cause):
        feed(untrained, **options)
