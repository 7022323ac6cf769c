"""Logs of clicks alone, for which histories and negatives have to be made."""

from dataclasses import replace

import numpy as np
import pytest

from newsdata.errors import NewskgError
from recommend.behaviour.activity import Activity
from recommend.dataset import Corpus
from recommend.evaluation import evaluate, predict
from recommend.training import train
from tests.recommend.simulated import SMALL, articles_of, at, clicks_of, dataset_of


def made(dataset, **options):
    """Each click's history and negatives, as ids."""
    corpus = Corpus(dataset)
    found = Activity(corpus, dataset.logs).impressions(dataset.logs, **options)
    passed = found.shown.where(found.clicked.values == 0)
    return [
        [corpus.ids.gather(p[row]).to_list() for row in range(len(p))]
        for p in (found.history, passed)
    ]


@pytest.fixture
def small(tmp_path):
    articles = articles_of(
        *({"id": id, "title": id} for id in "abcd"),
        {"id": "late", "title": "x", "published_at": at(5.5)},
    )
    clicks = ("u", "c", 5), ("u", "a", 1), ("v", "d", 2), ("u", "b", 3), ("u", "gone", 3)
    return dataset_of(tmp_path, articles, [clicks_of("log", *clicks)])


def test_a_history_is_the_readers_strictly_earlier_clicks(small):
    assert made(small)[0] == [["a", "b", "gone"], [], [], ["a"], ["a"]]


def test_a_reload_is_not_another_click(small):
    again = clicks_of("log", ("u", "a", 1), ("u", "b", 2), ("u", "a", 3))
    assert made(replace(small, logs=[again]))[0] == [[], ["a"]]


def test_a_frozen_history_stops_at_the_cut(small):
    assert made(small, reads_until=at(2).timestamp())[0][0] == ["a"]


def test_negatives_were_out_at_the_time_and_never_read_by_the_reader(small):
    negatives = made(small)[1]
    assert negatives[0] == ["d"]
    assert sorted(negatives[2]) == ["a", "b", "c"]


def test_a_model_that_cannot_tell_articles_apart_scores_as_chance(tmp_path):
    articles = articles_of(*({"id": f"a{n}", "title": "x"} for n in range(50)))
    log = clicks_of("log", *((f"u{n}", f"a{n % 50}", 1) for n in range(400)))
    result = evaluate(dataset_of(tmp_path, articles, [log]), ["popular"], log="log", replay=False)[
        0
    ]
    assert result.auc == pytest.approx(50, abs=5)


def test_fusion_learns_from_clicks_alone_and_is_judged_on_their_end(untrained, caplog):
    draws = np.random.default_rng(0)
    orders = [draws.permutation(30) for _ in range(40)]
    rows = [(f"u{n % 40}", f"a{4 * orders[n % 40][n // 40] + n % 4}", n / 4) for n in range(400)]
    dataset = replace(untrained, logs=[clicks_of("clicks", *rows, ("u1", "gone", 2))])
    card = train(dataset, "fusion", config=SMALL)
    fusion, popular = evaluate(dataset, ["fusion", "popular"], replay=False)
    assert (card.impressions, fusion.impressions, popular.impressions) == (320, 81, 81)
    assert fusion.auc > 80 > 65 > popular.auc
    assert "1 of the" in caplog.text


def test_clicks_alone_cannot_be_predicted(small, tmp_path):
    with pytest.raises(NewskgError, match="lists no impressions"):
        predict(small, "popular", log="log", output=tmp_path / "out.txt")
