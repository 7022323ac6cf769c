from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from newsdata.tables import Log
from recommend.behaviour.click_graph import around_reads, click_edges
from recommend.behaviour.protocols import Question
from recommend.behaviour.tally import Tally
from recommend.behaviour.trends import saturation
from recommend.ragged import Ragged
from tests.recommend.simulated import (
    articles_of,
    at,
    clicks_of,
    dataset_of,
    graph_of,
    impressions_of,
    question_of,
)


def test_a_tally_agrees_with_summing_the_earlier_events():
    draws = np.random.default_rng(0)
    keys, hours, weights = (
        draws.integers(4, size=300),
        draws.integers(-20, 60, 300),
        draws.random(300),
    )
    asked, before = draws.integers(6, size=50), draws.integers(-30, 70, 50)
    sums = Tally(keys, hours, [weights], [6, np.inf]).at(asked, before, before + 3)
    for (faded, whole), key, hour in zip(sums[:, 0], asked, before, strict=True):
        mine = (keys == key) & (hours < hour)
        assert whole == pytest.approx(weights[mine].sum())
        assert faded == pytest.approx(weights[mine] @ 0.5 ** ((hour + 2 - hours[mine]) / 6))


def test_the_saturation_curve_is_recovered_from_its_first_hours():
    times = np.random.default_rng(0).exponential(5, 20_000)
    seen = times[times < 8]
    eta, time_constant = saturation(np.array([len(seen)]), np.array([seen.mean()]), np.array([8.0]))
    assert (eta[0], time_constant[0]) == pytest.approx((20_000, 5), rel=0.05)


def test_lift_is_clicks_over_what_chance_would_give(tmp_path):
    log = impressions_of(
        "dev",
        ("u", 0.5, "", "a b c d", "a"),
        ("v", 0.6, "", "a b", "a"),
        ("w", 1.2, "", "a b", "b"),
    )
    question = question_of(dataset_of(tmp_path, articles_of(), [log]), protocol="live")
    lift = question.trends.lift(question.candidates)[:, 0]
    assert lift == pytest.approx([0] * 6 + [np.log(3 / 1.75), np.log(1 / 1.75)])


def test_age_counts_from_publication_or_first_showing_or_ingestion(tmp_path):
    articles = articles_of(
        {"id": "dated", "title": "x", "published_at": at(2)},
        {"id": "shown", "title": "x", "published_at": None},
        {"id": "unlogged", "title": "x", "published_at": None, "ingested_at": at(7)},
    )
    log = impressions_of("dev", ("u", 4, "", "dated shown", ""))
    question = question_of(dataset_of(tmp_path, articles, [log]))
    hours = np.full(3, question.known[0] + 6)
    moments = replace(question.candidates, articles=np.arange(3), now=hours, known=hours)
    assert question.trends.age(moments).tolist() == [8, 6, 3]


def test_a_new_article_takes_a_prior_from_its_entities(tmp_path):
    articles = articles_of(*({"id": id, "title": id} for id in ("hot", "cold", "x", "y")))
    graph = graph_of({"hot": ["Norvik"], "x": ["Norvik"], "cold": ["Halden"], "y": ["Halden"]})
    logs = [
        impressions_of("train", *[("u", 0, "", "hot cold", "hot")] * 5),
        impressions_of("dev", ("u", 1, "", "x y", None)),
    ]
    question = question_of(dataset_of(tmp_path, articles, logs, graph))
    lift = question.trends.features(question.candidates)["entity_lift"]
    assert lift == pytest.approx(np.log([8 / 5.5, 3 / 5.5]))


def test_training_features_know_nothing_of_their_own_hour_or_later(untrained):
    frame = untrained.logs[0].impressions
    flipped = pl.when(pl.col("time") >= at(40)).then(pl.col("clicked").list.reverse())
    other = frame.with_columns(flipped.otherwise("clicked")).filter(pl.col("time") < at(41))

    def features(log):
        live = question_of(replace(untrained, logs=[Log("train", log)]), "train", "live")
        both = live, Question.stale(live.trends, live.impressions, at(5).timestamp())
        return np.vstack([list(q.trends.features(q.candidates).values()) for q in both])

    early = features(other)
    np.testing.assert_allclose(early, features(frame)[:, : early.shape[1]], atol=1e-6)


def test_the_click_graph_keeps_the_heaviest_edges_from_before_a_time(tmp_path):
    reads = [
        ("u", "a", 0),
        ("u", "b", 1),
        ("v", "a", 0),
        ("v", "c", 1),
        ("w", "a", 0),
        ("w", "c", 1),
    ]
    log = clicks_of("dev", *reads, ("w", "b", 9))
    reads = question_of(dataset_of(tmp_path, articles_of(), [log])).trends.activity.reads
    assert click_edges(reads, at(5).timestamp(), 8).T.tolist() == [[0, 2, 2], [0, 1, 1]]
    assert click_edges(reads, np.inf, 1).T.tolist() == [[0, 2, 2], [2, 1, 1]]


def test_each_history_follows_the_click_graph_of_its_own_time():
    early, late = np.array([[4], [5], [1]]), np.array([[4, 4], [7, 5], [3, 1]])
    arrays = around_reads([early, late], np.array([0, 1]), Ragged.of([[4], [4]]), lambda ids: ids)
    followers = [
        arrays.vectors[arrays.articles[arrays.followers[n]]].tolist() for n in arrays.reads
    ]
    assert followers == [[5], [7, 5]]
    assert arrays.weights.tolist() == [1, 0.75, 0.25]


def test_a_missing_history_is_that_of_the_readers_previous_impression(tmp_path):
    rows = [("u", 2, "", "x", "x"), ("u", 1, "a b", "x", "x"), ("v", 3, "", "x", "x")]
    frame = impressions_of("dev", *rows).impressions
    frame = frame.with_columns(pl.when(pl.col("history").list.len() > 0).then("history"))
    question = question_of(dataset_of(tmp_path, articles_of(), [Log("dev", frame)]))
    assert question.impressions.history.lengths.tolist() == [2, 2, 0]
