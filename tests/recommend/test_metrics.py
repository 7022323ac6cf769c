import numpy as np
import pytest
from sklearn.metrics import f1_score, ndcg_score, roc_auc_score

from recommend.metrics import auc, mrr, ndcg, pooled, ranks_of
from recommend.ragged import Ragged


def test_mrr_averages_over_all_clicks():
    assert mrr(Ragged.of([[1, 2, 3, 4]]), Ragged.of([[1, 0, 0, 1]])).tolist() == [0.625]


def test_a_tie_goes_to_the_article_listed_first():
    assert ranks_of(Ragged.of([[5, 7, 5], [], [1, 1]])).values.tolist() == [2, 1, 3, 1, 2]


def test_auc_and_ndcg_agree_with_scikit_learn():
    draws = np.random.default_rng(0)
    labels = [[1, 0, *draws.integers(2, size=size)] for size in range(15)]
    scores = [draws.permutation(len(row)) for row in labels]
    ranks, clicked = ranks_of(Ragged.of(scores)), Ragged.of(labels)
    pairs = list(zip(labels, scores, strict=True))
    assert auc(ranks, clicked) == pytest.approx([roc_auc_score(y, s) for y, s in pairs])
    assert ndcg(ranks, clicked, 5) == pytest.approx([ndcg_score([y], [s], k=5) for y, s in pairs])


def test_pooled_auc_agrees_with_scikit_learn_ties_included():
    draws = np.random.default_rng(0)
    clicked = draws.random(500) < 0.1
    scores = draws.integers(8, size=500) + 2.0 * clicked
    assert pooled(scores, clicked)[0] == pytest.approx(roc_auc_score(clicked, scores))


def test_pooled_f1_is_that_of_calling_the_upper_half_clicks_when_the_classes_are_even():
    draws = np.random.default_rng(0)
    clicked = np.arange(200) < 100
    scores = draws.normal(size=200) + clicked
    expected = f1_score(clicked, scores > np.median(scores))
    assert pooled(scores, clicked)[1] == pytest.approx(expected)
    thrice = np.append(np.arange(200), np.arange(100, 200).repeat(2))
    assert pooled(scores[thrice], clicked[thrice])[1] == pytest.approx(expected)
