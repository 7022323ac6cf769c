"""`usercf` and `content`, against their formulas."""

from dataclasses import replace
from math import log, sqrt

import numpy as np
import pytest

from newsdata.errors import NewskgError
from recommend import registry
from recommend.models import usercf
from recommend.models.usercf import UserCf, UserCfConfig
from recommend.training import train
from tests.recommend.simulated import (
    articles_of,
    clicks_of,
    dataset_of,
    impressions_of,
    question_of,
    scores_of,
)

NO_ARTICLES = articles_of()


def votes(folder, clicks, asked, k=10, alpha=0.4):
    dataset = dataset_of(
        folder, NO_ARTICLES, [clicks_of("past", *clicks), impressions_of("dev", *asked)]
    )
    model = UserCf(UserCfConfig(alpha=alpha, popular_ties=False), k)
    return model.score(question_of(dataset))


def test_a_score_is_the_formula_worked_by_hand(tmp_path):
    clicks = [("u", "a", 0), ("u", "b", 5), ("v", "a", 2), ("v", "b", 8), ("v", "c", 9)]
    clicks += [("w", "a", 4), ("w", "d", 6), ("x", "e", 1)]
    # From hour 0 to hour 10; three readers have read a, and two b.
    v = (0.6 / log(4) + 0.4 * (0 + 0.2) / 2 + 0.6 / log(3) + 0.4 * (0.5 + 0.8) / 2) / sqrt(2 * 3)
    w = (0.6 / log(4) + 0.4 * (0 + 0.4) / 2) / sqrt(2 * 2)
    asked = [("u", 10, "a b", "c d e", None)]
    assert votes(tmp_path, clicks, asked) == pytest.approx([v, w, 0])
    assert votes(tmp_path, clicks, asked, k=1) == pytest.approx([v, 0, 0])


def test_time_decay_prefers_the_neighbour_who_read_lately(tmp_path):
    clicks = [("early", "a", 0), ("early", "x", 5), ("late", "a", 9), ("late", "y", 5)]
    asked = [("u", 10, "a", "x y", None)]
    early, late = votes(tmp_path, clicks, asked)
    assert late - early == pytest.approx(0.4 * 0.9 / 2 / sqrt(2))
    assert len(set(votes(tmp_path, clicks, asked, alpha=0))) == 1


@pytest.mark.parametrize("at_once", [3, 256])
def test_the_sparse_products_agree_with_plain_loops(tmp_path, monkeypatch, at_once):
    monkeypatch.setattr(usercf, "IMPRESSIONS_AT_ONCE", at_once)
    draws = np.random.default_rng(0)
    reads = {
        f"u{n}": {f"a{a}": draws.uniform(0, 20) for a in draws.choice(15, 1 + n % 6, replace=False)}
        for n in range(30)
    }
    first = min(time for own in reads.values() for time in own.values())

    def similarity(u, v):
        def term(a):
            readers = sum(a in own for own in reads.values())
            return 0.6 / log(1 + readers) + 0.4 * ((u[a] + v[a]) / 2 - first) / (20 - first)

        return sum(map(term, u.keys() & v.keys())) / sqrt(len(u) * len(v))

    shown, asking, expected = [f"a{a}" for a in range(15)], [*reads, *reads], []
    for name in asking:
        others = [(similarity(reads[name], v), v) for other, v in reads.items() if other != name]
        nearest = sorted(others, key=lambda pair: -pair[0])[:4]
        expected += [sum(weight for weight, v in nearest if a in v) for a in shown]
    clicks = [(name, a, time) for name, own in reads.items() for a, time in own.items()]
    asked = [(name, 20, " ".join(reads[name]), " ".join(shown), None) for name in asking]
    assert votes(tmp_path, clicks, asked, k=4) == pytest.approx(expected, rel=1e-5)


def test_k_is_the_one_that_ranks_the_end_of_the_training_log_best(tmp_path):
    """One twin has read `good`. Five distant readers, who together outvote it, have read `bad`."""
    rows = [("twin", 0, "a b c", "good other", "good")]
    rows += [(f"far{n}", 0, f"a x{n}", "bad other", "bad") for n in range(5)]
    rows += [(f"early{n}", 1, "", "p q", "p") for n in range(100)]
    rows += [(f"late{n}", 5, "a b c", "bad good", "good") for n in range(30)]
    dataset = dataset_of(tmp_path, NO_ARTICLES, [impressions_of("train", *rows)])
    config = {"neighbours": [50, 1, 20], "alpha": 0}
    assert train(dataset, "usercf", log="train", config=config).validation_auc == 100
    assert registry.load(dataset.models, "usercf", "cpu").k == 1


def test_a_reader_with_no_history_gets_what_is_popular_unless_the_paper_is_followed(tmp_path):
    past = impressions_of("train", *((f"u{n}", 1, "", "a b", "b") for n in range(3)))
    asked = impressions_of("dev", ("new", 2, "", "a b", None))
    dataset = dataset_of(tmp_path, NO_ARTICLES, [past, asked])
    train(dataset, "usercf", log="train")
    train(dataset, "usercf", log="train", config={"preset": "paper"}, name="paper")
    assert scores_of(dataset, "usercf").values.argmax() == 1
    assert scores_of(dataset, "paper").values.tolist() == [0, 0]


def test_a_reader_taken_out_of_the_logs_is_no_ones_neighbour_any_more(tmp_path):
    clicks = [("leaver", "a", 1), ("leaver", "secret", 2), ("v", "a", 1), ("v", "b", 2)]
    asked = impressions_of("dev", ("u", 5, "a", "secret b", None))
    dataset = dataset_of(tmp_path, NO_ARTICLES, [clicks_of("past", *clicks), asked])
    model = UserCf(UserCfConfig(), 10)
    assert model.explain(question_of(dataset)).signals["readers"].all()
    rest = replace(dataset, logs=[clicks_of("past", *clicks[2:]), asked])
    assert (model.explain(question_of(rest)).signals["readers"] > 0).tolist() == [False, True]


@pytest.mark.parametrize("config", [{"alpha": 1.5}, {"neighbours": []}, {"neighbours": [0]}])
def test_impossible_settings_are_refused(untrained, config):
    with pytest.raises(NewskgError, match=f"{next(iter(config))} must"):
        train(untrained, "usercf", config=config)


def test_content_is_the_cosine_with_the_mean_of_the_reads(tmp_path):
    titles = {"a": "red fox", "b": "blue owl", "c": "red fox", "d": "blue owl", "e": "hen"}
    articles = articles_of(*({"id": id, "title": title} for id, title in titles.items()))
    asked = impressions_of("dev", ("u", 1, "a", "c d gone", None), ("v", 1, "a b", "c e", None))
    scores = scores_of(dataset_of(tmp_path, articles, [asked]), "content")
    assert scores.values == pytest.approx([1, 0, 0, sqrt(0.5), 0])
