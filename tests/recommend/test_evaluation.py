"""The figures of `evaluate`, on logs small enough to work out by hand."""

from dataclasses import replace
from math import log2

import numpy as np
import polars as pl
import pytest
from scipy import stats

from newsdata.errors import NewskgError
from newsdata.sql.events import SERVED
from recommend import ranking, registry
from recommend.estimates import Estimate
from recommend.evaluation import evaluate
from recommend.evaluation.comparison import default_models
from recommend.models.popular import Popular
from recommend.training import train
from tests.recommend.simulated import articles_of, at, clicks_of, dataset_of, impressions_of


def row_of(folder, *logs, articles=None, model="popular", **options):
    dataset = dataset_of(folder, articles_of() if articles is None else articles, logs)
    return evaluate(dataset, [model], **{"log": logs[-1].name} | options)[0].row()


def test_with_one_impression_a_reader_the_interval_is_students():
    values = np.random.default_rng(0).normal(size=12)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert Estimate.of(values, np.arange(12)).margin == pytest.approx((high - low) / 2)


def test_repeating_each_readers_impression_does_not_narrow_the_interval():
    values, readers = np.random.default_rng(0).normal(size=12), np.arange(12)
    repeated = Estimate.of(values.repeat(50), readers.repeat(50))
    assert repeated.margin == pytest.approx(Estimate.of(values, readers).margin)


def test_the_interval_holds_the_true_mean_95_times_in_100_when_readers_differ():
    draws, held = np.random.default_rng(0), []
    for _ in range(1000):
        readers = np.arange(200).repeat(draws.geometric(0.2, 200))
        figure = Estimate.of(
            draws.normal(size=200)[readers] + draws.normal(size=len(readers)), readers
        )
        held.append(not figure.beyond_zero)
    assert np.mean(held) == pytest.approx(0.95, abs=0.02)


def test_figures_at_any_cutoff_and_the_impressions_that_are_skipped(tmp_path):
    rows = [("u", 1, "", "p q r s", "p s"), ("u", 1, "", "p q", "q")]
    rows += [("v", 1, "", "p q", ""), ("v", 1, "", "p q", "p q"), ("v", 1, "", "p q", None)]
    row = row_of(tmp_path, impressions_of("dev", *rows), cutoffs=[3, 1])
    ndcg3 = (1 / (1 + 1 / log2(3)) + 1 / log2(3)) / 2
    expected = {"auc": 25, "mrr": 56.25, "ndcg@1": 50, "ndcg@3": round(100 * ndcg3, 2)}
    expected |= {"precision@3": 33.33, "recall@3": 75, "f1@3": 45, "recall@1": 25}
    expected |= {"impressions": 2, "skipped": 3, "readers": 1, "auc_95": None}
    assert {name: row[name] for name in expected} == expected


def test_an_end_that_was_kept_back_but_has_no_click_is_named_as_the_cause(tmp_path):
    rows = [("u", hour, "", "p q", "p" if hour < 4 else "") for hour in range(5)]
    articles = articles_of({"id": "p", "title": "Rain"}, {"id": "q", "title": "Sun"})
    dataset = dataset_of(tmp_path, articles, [impressions_of("feeds", *rows)])
    train(dataset, "usercf")
    with pytest.raises(NewskgError, match="nothing later has both a click"):
        evaluate(dataset, ["usercf"])


def test_variety_tail_and_freshness_of_the_top(tmp_path):
    titles = {"a": "red fox", "b": "red fox", "c": "blue owl", "d": "old hen", "e": "shy elk"}
    articles = articles_of(
        *(
            {"id": id, "title": title, "published_at": at(0 if id == "a" else 90)}
            for id, title in titles.items()
        )
    )
    past = clicks_of("past", *((f"r{n}", "a", 99) for n in range(5)))
    dev = impressions_of("dev", ("u", 100, "", "b e a", "a"), ("v", 100, "", "c d a", "a"))
    row = row_of(tmp_path, past, dev, articles=articles, cutoffs=[2])
    # The lists are a, b and a, c. The tail is b, c, d and e.
    assert (row["ilmd@2"], row["tail_coverage@2"]) == (50, 50)
    assert (row["freshness@2"], row["median_age@2"]) == (50, 55)


def test_slices_by_earlier_clicks_and_among_unseen_articles(tmp_path):
    past = impressions_of("past", ("x", 0, "", "old other", "old"))
    dev = impressions_of(
        "dev",
        ("u", 1, "", "old new1 new2", "new1"),
        ("v", 1, "a b c d e", "old new1", "old"),
        ("w", 1, "a b c d e f", "old new1", "new1"),
    )
    row = row_of(tmp_path, past, dev)
    scopes = "clicks_0", "clicks_1", "clicks_5", "clicks_0-5", "clicks_6+", "unseen"
    assert [row[f"{scope}.auc"] for scope in scopes] == [50, None, 100, 75, 0, 100]
    assert [row[f"{scope}.impressions"] for scope in scopes] == [1, 0, 1, 2, 1, 1]


def test_differences_are_paired_with_the_first_model_and_the_baselines(untrained):
    train(untrained, "usercf", log="train")
    train(untrained, "usercf", log="train", name="twin")
    first, twin, content = evaluate(untrained, ["usercf", "twin", "content"], log="dev")
    popular = evaluate(untrained, ["popular"], log="dev")[0]
    # An interval that was not paired would be about as wide as each model's own.
    assert (twin["vs_usercf.auc"], twin.row()["vs_usercf.auc_95"]) == (0, 0)
    assert first.row()["auc_95"] > 1
    assert first["vs_popular.auc"] == pytest.approx(first.auc - popular.auc, abs=0.011)
    assert first["vs_content.mrr"] == -content["vs_usercf.mrr"] != 0
    assert "vs_twin.auc" not in first.row()


def test_both_protocols_in_one_run_are_the_two_runs(untrained):
    def rows(protocol):
        return [r.row() for r in evaluate(untrained, ["popular"], log="dev", protocol=protocol)]

    assert rows("both") == rows("frozen") + rows("live")
    assert rows("frozen")[0]["auc"] != rows("live")[0]["auc"]


def test_scoring_in_small_steps_changes_no_figure(untrained, monkeypatch):
    shuffled = untrained.logs[1].impressions.sample(fraction=1, shuffle=True, seed=0)
    logs = [untrained.logs[0], replace(untrained.logs[1], impressions=shuffled)]
    dataset, sizes, score = replace(untrained, logs=logs), [], Popular.score
    whole = evaluate(dataset, ["popular"], log="dev", protocol="live")
    monkeypatch.setattr(ranking, "CANDIDATES_AT_ONCE", 40)
    monkeypatch.setattr(
        Popular, "score", lambda self, q: sizes.append(len(q.impressions)) or score(self, q)
    )
    assert evaluate(dataset, ["popular"], log="dev", protocol="live") == whole
    assert (max(sizes), sum(sizes)) == (7, 60)


def test_clicks_alone_are_looked_for_among_all_articles_live_before_their_hour(tmp_path):
    past = [(f"r{n}", id, 99) for id, count in [("a", 4), ("b", 3), ("c", 2)] for n in range(count)]
    past += [(f"r{n}", "stale", 1) for n in range(9)] + [("u", "a", 99)]
    visits = [("u", "b", 100.1), ("u", "brand-new", 100.2), ("v", "c", 100.3)]
    logs = clicks_of("past", *past), clicks_of("dev", *visits)
    row = row_of(tmp_path, *logs, cutoffs=[1, 9], replay=False)
    # u has read a and gets b, c. v gets a, b, c. No list can hold what no one had clicked yet.
    assert (row["full.lists"], row["sampled"]) == (2, 3)
    assert (row["full.precision@1"], row["full.recall@1"], row["full.f1@1"]) == (50, 25, 33.33)
    assert row["full.recall@9"] == 75
    assert row_of(tmp_path, *logs, lists=1)["full.lists"] == 1
    assert "full.lists" not in row_of(tmp_path, *logs, lists=0)


def test_frozen_leaves_the_periods_clicks_out_of_the_histories_of_served_feeds(tmp_path):
    served = impressions_of(SERVED, ("u", 2, "a", "c d", "c"), ("u", 1, "", "a b", "a"))
    assert row_of(tmp_path, served, protocol="frozen")["clicks_0.impressions"] == 2
    assert row_of(tmp_path, served, protocol="live")["clicks_0.impressions"] == 1


def test_ablations_and_seeds_are_trained_once_on_their_models_own_data(untrained, caplog):
    caplog.set_level("INFO")
    whole = train(untrained, "usercf", config={"neighbours": [5]}, seed=3)
    later = impressions_of("later", *(("u1", 200 + n, "a1", "a2 a5", "a5") for n in range(200)))
    dataset = replace(untrained, logs=[*untrained.logs, later])
    results = evaluate(dataset, ["usercf"], log="dev", ablations=True, seeds=2)
    assert [(result.model, result.ablation_of) for result in results] == [
        ("usercf", None),
        ("usercf.no-decay", "usercf"),
        ("usercf.no-popular-ties", "usercf"),
    ]
    assert results[1]["change.auc"] == pytest.approx(results[1].auc - results[0].auc, abs=0.011)
    card = registry.find(dataset.models, "usercf.no-decay.seed-4")
    assert (card.seed, card.impressions, card.until) == (4, whole.impressions, whole.until)
    assert (card.config["alpha"], card.config["neighbours"]) == (0, [5])
    assert evaluate(dataset, ["usercf"], log="dev", ablations=True, seeds=2) == results
    assert caplog.text.count("which is kept") == 5
    assert default_models(dataset, first="content") == ["content", "usercf", "popular"]

    train(untrained, "usercf", config={"neighbours": [7]}, seed=3)
    evaluate(untrained, ["usercf"], ablations=True)
    assert registry.find(dataset.models, "usercf.no-decay").config["neighbours"] == [7]


def test_an_ablation_does_not_overwrite_the_users_own_model_of_that_name(untrained):
    train(untrained, "usercf", log="train")
    own = train(untrained, "usercf", log="train", name="usercf.no-decay", config={"alpha": 1})
    own = replace(own, trained_at="9999-01-01T00:00:00+00:00")
    registry.save(untrained.models, own, registry.load(untrained.models, own.name, "cpu"))
    with pytest.raises(NewskgError, match="Rename or delete"):
        evaluate(untrained, ["usercf"], log="dev", ablations=True)
    assert registry.find(untrained.models, own.name).config["alpha"] == 1


def test_several_seeds_give_their_mean(untrained, monkeypatch):
    train(untrained, "usercf", log="train")
    load = registry.load
    other = {"usercf.seed-1@1": "popular"}
    monkeypatch.setattr(
        registry, "load", lambda models, n, device: load(models, other.get(n, n), device)
    )
    one, two = evaluate(untrained, ["usercf", "popular"], log="dev")
    mean = evaluate(untrained, ["usercf"], log="dev", seeds=2)[0]
    assert mean.auc_by_seed == [one.auc, two.auc]
    assert mean["mrr"] == pytest.approx((one["mrr"] + two["mrr"]) / 2, abs=0.011)


def test_a_copy_of_the_training_log_is_marked_in_the_results_too(untrained, caplog):
    train(untrained, "usercf", log="train")
    dataset = replace(untrained, logs=[*untrained.logs, replace(untrained.logs[0], name="copy")])
    results = evaluate(dataset, ["usercf", "popular"], log="copy")
    assert [result.hindsight for result in results] == [True, False]
    assert "will be too good" in caplog.text
    assert not evaluate(dataset, ["usercf"], log="dev")[0].hindsight


def test_a_model_that_ties_everything_is_pointed_out(untrained, caplog):
    evaluate(untrained, ["content"], log="dev")
    assert "alike" not in caplog.text
    evaluate(replace(untrained, articles=untrained.articles.filter(pl.lit(False))), ["content"])
    assert "'content' scores all candidates alike in 100%" in caplog.text


def test_scores_that_are_no_numbers_are_refused(untrained, monkeypatch):
    monkeypatch.setattr(Popular, "score", lambda self, q: q.impressions.shown.values * np.nan)
    with pytest.raises(NewskgError, match="not numbers"):
        evaluate(untrained, ["popular"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoffs": [0]}, "cut-offs, each from 1"),
        ({"seeds": 0}, "seeds must be"),
        ({"lists": -1}, "lists must be"),
        ({"protocol": "boht"}, "Did you mean 'both'"),
    ],
)
def test_impossible_options_are_refused(untrained, options, message):
    with pytest.raises(NewskgError, match=message):
        evaluate(untrained, ["popular"], **options)
