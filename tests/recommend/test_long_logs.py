"""A long log is worked through in parts, which must change no result."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch

from newsdata import history
from recommend import ragged
from recommend.behaviour import counting, protocols
from recommend.behaviour.activity import Activity
from recommend.behaviour.splits import bearing_on
from recommend.dataset import Corpus
from recommend.models import fusion
from recommend.ragged import Ragged
from tests.recommend.simulated import (
    articles_of,
    clicks_of,
    dataset_of,
    impressions_of,
    question_of,
    scores_of,
)


@pytest.fixture
def in_small_parts(monkeypatch):
    def shrink():
        monkeypatch.setattr(ragged, "VALUES_AT_ONCE", 50)
        monkeypatch.setattr(protocols, "VALUES_AT_ONCE", 50)
        monkeypatch.setattr(counting, "READS_AT_ONCE", 50)
        monkeypatch.setattr(counting, "VIEWS_AT_ONCE", 200)

    return shrink


def test_rows_are_cut_as_lists_are(in_small_parts):
    in_small_parts()
    draws = np.random.default_rng(0)
    lists = [draws.integers(9, size=size).tolist() for size in [0, 0, 120, *range(30), 0]]
    rows, order = Ragged.of(lists), draws.integers(len(lists), size=80)
    for found, expected in [
        (rows.take(order), [lists[row] for row in order]),
        (rows.head(7), [row[:7] for row in lists]),
        (rows.tail(7), [row[-7:] for row in lists]),
        (rows.where(rows.values > 5), [[n for n in row if n > 5] for row in lists]),
    ]:
        assert [found[row].tolist() for row in range(len(found))] == expected


def test_histories_on_arrays_are_those_of_the_rule_on_ids(untrained, in_small_parts):
    in_small_parts()
    later = clicks_of("later", ("u3", "a0", 99), ("new", "a1", 80), ("new", "a2", 81))
    # A second read, and reads that tie with those of other logs.
    again = clicks_of("again", ("new", "a1", 82), ("new", "a3", 81))
    ties = untrained.logs[1].impressions.select("user_id", article_id=pl.lit("a4"), time="time")
    logs = [untrained.logs[1], later, again, replace(again, name="all", clicks=ties)]
    activity = Activity(Corpus(replace(untrained, logs=logs)), logs)
    readers, articles = activity.reads["reader"], activity.reads["article"]
    by_id = history.reads(logs)
    assert activity.readers.gather(readers).to_list() == by_id["user_id"].to_list()
    assert activity.corpus.ids.gather(articles).to_list() == by_id["article_id"].to_list()


def test_trends_are_the_same_when_counted_in_parts(untrained, in_small_parts):
    def counted():
        question = question_of(untrained, "dev", "live")
        features = question.trends.features(question.candidates)
        return np.concatenate(
            [*features.values(), question.popularity(question.impressions.history)]
        )

    whole = counted()
    in_small_parts()
    assert counted() == pytest.approx(whole, abs=1e-6)


def test_fusion_scores_the_same_on_several_cores(trained, monkeypatch):
    whole, threads = scores_of(trained, "fusion").values, torch.get_num_threads()
    monkeypatch.setattr(fusion, "CANDIDATES_FOR_A_CORE", 100)
    torch.set_num_threads(2)
    try:
        assert scores_of(trained, "fusion").values == pytest.approx(whole, abs=1e-4)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)


def test_only_later_impressions_have_no_bearing_on_a_log():
    early, dev, within, test = (
        impressions_of(name, ("u", hours, "", "a b", "a"))
        for name, hours in [("early", 1), ("dev", 5.1), ("within", 5.9), ("test", 7)]
    )
    logs = [early, dev, within, test, clicks_of("clicks", ("u", "a", 9))]
    assert [log.name for log in bearing_on(logs, [dev])] == ["early", "dev", "within", "clicks"]
    assert len(bearing_on(logs, [clicks_of("clicks", ("u", "a", 0))])) == len(logs)


def test_an_id_that_is_coded_after_the_corpus_was_made_is_unknown_to_it(tmp_path):
    corpus = Corpus(dataset_of(tmp_path, articles_of({"id": "b"}, {"id": "a"})))
    assert corpus.listed(pl.Series([["b", "a"]])).values.tolist() == [1, 0]
    assert corpus.listed(pl.Series([[tmp_path.name, "b"]])).values.tolist() == [-1, 1]
