"""The parts that only `fusion` has: its features and its trees."""

import re
import tomllib
from dataclasses import asdict, replace
from pathlib import Path

import lightgbm
import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.metrics import roc_auc_score

from benchmarks import mind_arrays
from recommend import registry
from recommend.evaluation import evaluate
from recommend.features import similarity
from recommend.features.behavioural import exposure_features
from recommend.features.plda import PldaProjection
from recommend.features.similarity import Bags, ImpressionLists, cosine_features
from recommend.matrices import normalize
from recommend.models.boosted_trees import Pairs, best_tree_count, fit_trees
from recommend.models.fusion import FusionModel
from recommend.models.tree_scoring import BoostedTrees
from recommend.neural.arrays import NO_ARTICLES
from recommend.neural.batches import DeviceData
from recommend.neural.fusion import NETWORK_FEATURES, Fusion, FusionConfig, grouped_scores
from recommend.neural.network import score_in_batches
from recommend.neural.settings import KnowledgeConfig
from recommend.ragged import Ragged
from recommend.training import train
from tests.recommend.simulated import (
    articles_of,
    dataset_of,
    impressions_of,
    question_of,
    small,
)


def test_tastes_are_the_axes_that_part_readers_and_not_those_that_vary_most():
    draws, readers, reads = np.random.default_rng(0), 400, 8
    vectors = draws.normal(size=(readers * reads, 4)) * [3, 1, 1, 1]
    vectors[:, 2] += draws.normal(size=readers).repeat(reads)
    histories = Ragged(np.arange(len(vectors)), np.full(readers, reads))
    tastes = PldaProjection.fit(vectors.astype(np.float32), histories, kept=1)
    assert abs(tastes.axes[2, 0]) > 0.95 * np.linalg.norm(tastes.axes)
    # Tastes vary by 1, reads by 2, and the ridge is 4 times the mean variance of 13 / 4.
    assert tastes.shares[0] == pytest.approx(1 / (2 + 13), rel=0.2)


def test_a_taste_is_trusted_more_as_reads_add_up():
    tastes = PldaProjection(np.zeros(1), np.ones((1, 1)), np.array([0.25]))
    history, shown = Ragged.of([[], [0], [0, 0, 0]]), Ragged.of([[0], [0], [0]])
    assert tastes.matches(np.ones((1, 1)), history, shown) == pytest.approx([0, 1 / 4, 1 / 2])


def test_cosine_summaries_agree_with_each_impression_taken_alone():
    """Short and long histories share a padded batch. Some impressions have no reads."""
    draws = np.random.default_rng(0)
    vectors = normalize(draws.normal(size=(30, 4))).astype(np.float32)
    history, shown = (
        Ragged.of([draws.integers(30, size=draws.integers(most)) for _ in range(60)])
        for most in (12, 6)
    )
    found = cosine_features("x", vectors, ImpressionLists(np.arange(30), history, history, shown))
    for place, (row, article) in enumerate(zip(shown.rows, shown.values, strict=True)):
        read, expected = vectors[history[row]], [0] * 5
        if len(cosines := read @ vectors[article]):
            centre, best = normalize(read.mean(axis=0)) @ vectors[article], np.sort(cosines)
            expected = [cosines.mean(), centre, cosines[-5:].mean(), best[-1], best[-3:].mean()]
        assert [column[place] for column in found.values()] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("cells", [5, 1000])
def test_overlaps_agree_with_dense_products(monkeypatch, cells):
    monkeypatch.setattr(similarity, "CELLS_AT_ONCE", cells)
    draws = np.random.default_rng(0)
    subjects, links = (draws.random(size) * (draws.random(size) < 0.3) for size in [(9, 7), (7, 7)])
    bags = Bags.rows_of(sparse.csr_array(subjects), np.arange(9))
    history, shown = Ragged.of([[0, 1, 1], [], [8]]), Ragged.of([[2, 1], [3], [4, 5, 8]])
    profiles = np.stack([subjects[history[row]].sum(axis=0) for row in range(3)])
    steps = links / np.maximum(np.linalg.norm(links, axis=1, keepdims=True), 1e-9)
    for found, dense in [
        (bags, profiles),
        (bags.through(sparse.csr_array(links)), profiles @ steps),
    ]:
        expected = (dense[shown.rows] * subjects[shown.values]).sum(axis=1)
        assert found.overlap(bags, history, shown) == pytest.approx(expected)


@pytest.fixture
def visits(tmp_path):
    articles = articles_of(
        *({"id": id, "title": id, "category": "news" if id < "c" else "sport"} for id in "abcd")
    )
    log = impressions_of(
        "dev",
        ("u", 0.5, "", "a c", "a"),
        ("v", 0.6, "", "b d", "b"),
        ("u", 7.1, "", "c d", "d"),
        ("u", 7.2, "", "a b c d", "b"),
    )
    return dataset_of(tmp_path, articles, [log])


@pytest.mark.parametrize("protocol", ["live", "frozen"])
def test_exposure_features_come_from_the_readers_own_visits_of_earlier_hours(visits, protocol):
    last = {k: v[-4:] for k, v in exposure_features(question_of(visits, "dev", protocol)).items()}
    assert np.expm1(last["seen"]) == pytest.approx([1, 0, 1, 0])
    assert np.expm1(last["seen_lately"]) == pytest.approx([0.5, 0, 0.5, 0])
    live = protocol == "live"
    assert last["read_before"].tolist() == [live, False, False, False]
    rates = [3 / 2.5, 3 / 2.5, 2 / 2.5, 2 / 2.5] if live else [1] * 4
    assert np.exp(last["category_clicked"]) == pytest.approx(rates)


def pairs_of(seed, count, rule):
    features = np.random.default_rng(seed).normal(size=(count, 2, 3)).astype(np.float32)
    clicked = np.eye(2, dtype=np.int8)[rule(features).argmax(axis=1)]
    labels = Ragged(clicked.ravel(), np.full(count, 2))
    return Pairs.of(features.reshape(-1, 3), np.zeros(2 * count), labels, seed), labels.values


def test_trees_find_what_no_line_can_and_credit_the_feature_behind_it():
    def middling(features):
        return -np.abs(features[..., 1])

    (learn, _), (check, labels) = pairs_of(0, 1500, middling), pairs_of(1, 300, middling)
    count, added = best_tree_count(learn, check, most=40, seed=0)
    trees = BoostedTrees(fit_trees(learn, count, seed=0), np.eye(3))
    np.testing.assert_allclose(trees.added(check.features), added, atol=1e-6)
    assert roc_auc_score(labels, added) > 0.8
    parts = trees.parts(check.features)
    np.testing.assert_allclose(parts.sum(axis=0), added, atol=1e-5)
    assert parts[1].std() > 5 * max(parts[0].std(), parts[2].std())


def test_a_small_log_grows_no_tree():
    learn, check = (pairs_of(seed, 12, lambda features: features[..., 0])[0] for seed in (0, 1))
    assert best_tree_count(learn, check, most=40, seed=0)[0] == 0


def test_with_every_part_left_out_it_still_learns_and_never_reads_the_graph(untrained):
    dataset = replace(untrained, read_graph=lambda: pytest.fail("It was read."), built=False)
    off = {k: v for settings in FusionModel.ablations.values() for k, v in settings.items()}
    train(dataset, "fusion", log="train", config=small("fusion") | off)
    assert evaluate(dataset, ["fusion"], log="dev")[0].auc > 85
    signals = registry.load(dataset.models, "fusion", "cpu").explain(question_of(dataset)).signals
    assert [signals[name].any() for name in ("graph", "trend", "text")] == [False, False, True]


def test_the_documented_settings_are_the_defaults():
    page = (Path(__file__).parents[2] / "docs/fusion.md").read_text(encoding="utf-8")
    values = tomllib.loads(page.split("```toml")[1].split("```")[0])
    assert {**asdict(KnowledgeConfig()), **values} == asdict(FusionConfig())


@pytest.mark.parametrize(("leaves", "least_in_leaf"), [(15, 5), (4, 5), (15, 5000)])
def test_trees_are_scored_as_lightgbm_scores_them(leaves, least_in_leaf, monkeypatch):
    """Full trees, small ones and a lone leaf; and features on both sides of each threshold."""
    monkeypatch.setattr("recommend.models.tree_scoring.CELLS_AT_ONCE", 32 * 1001)
    draws = np.random.default_rng(0)
    features = draws.standard_normal((2500, 5), dtype=np.float32)
    features[:, 3] = features[:, 3].round()
    data = lightgbm.Dataset(features, 2 + np.sin(3 * features).prod(axis=1) + features[:, 3] ** 2)
    settings = {
        "num_leaves": leaves,
        "min_data_in_leaf": least_in_leaf,
        "feature_pre_filter": False,
    }
    booster = lightgbm.train(settings | {"verbose": -1, "num_threads": 1}, data, 20)
    text = booster.model_to_string()
    edges = np.array(" ".join(re.findall("^threshold=(.*)", text, re.M)).split(), np.float32)
    # LightGBM reads a feature within 1e-35 of zero as zero.
    edges = edges[abs(edges) > 1e-30]
    near = np.concatenate([edges, np.nextafter(edges, 9), np.nextafter(edges, -9)])
    features = np.vstack([features, near[:, None].repeat(5, axis=1)])
    trees = BoostedTrees(text, np.eye(5))
    np.testing.assert_allclose(trees.added(features), booster.predict(features), atol=1e-12)
    np.testing.assert_allclose(trees.parts(features).sum(0), booster.predict(features), atol=1e-4)


@pytest.mark.parametrize("head", [0, 1])
def test_scores_by_groups_add_up_to_those_that_training_computes(head, monkeypatch):
    """On simulated arrays, with random weights and the click graph's term left at zero."""
    for name, count in {"ARTICLES": 50, "READERS": 9}.items():
        monkeypatch.setattr(mind_arrays, name, count)
    monkeypatch.setattr("recommend.neural.fusion.READS_AT_ONCE", 200)
    config = FusionConfig(width=8, entity_width=4, hidden=4)
    network = Fusion(config, torch.ones(2, 8), torch.ones(2, 4), torch.empty(0, 0), 64).eval()
    torch.manual_seed(0)
    for values in network.state_dict().values():
        values.normal_(std=0.3)
    network.heads.spread.uniform_(0.5, 2), network.clicks.output.weight.data.zero_()
    examples = mind_arrays.simulated_examples(np.random.default_rng(0), 30, config.width)
    examples = replace(examples, features=examples.features[:1])
    data, news = DeviceData(NO_ARTICLES, examples, torch.device("cpu")), torch.randn(50, 12)
    groups = torch.eye(3)[torch.arange(64 + len(NETWORK_FEATURES)) % 3]

    def by_group(batch):
        return (network.heads(network.all_features(news, batch))[head] @ groups).T

    found = grouped_scores(network, news, torch.zeros(50, 8), data, head, groups)
    np.testing.assert_allclose(found, score_in_batches(by_group, data, np.arange(30)), atol=1e-4)
