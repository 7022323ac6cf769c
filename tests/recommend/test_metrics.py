import numpy as np
import pytest
from sklearn.metrics import ndcg_score, roc_auc_score

from recommend.metrics import auc, mrr, ndcg, ranks_of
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
