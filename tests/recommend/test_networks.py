"""The papers' models: their settings files, their ablations, and what they alone keep."""

import re
import tomllib
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

from recommend import registry
from recommend.config import make_config
from recommend.dataset import Corpus
from recommend.evaluation import evaluate
from recommend.models import MODELS
from recommend.neural import training_loop
from recommend.text.tokens import article_fields
from recommend.training import train
from tests.recommend.simulated import (
    NETWORKS,
    articles_of,
    dataset_of,
    impressions_of,
    question_of,
    scores_of,
    small,
    with_dev,
)

PAPERS = [model for model in NETWORKS if model != "fusion"]


def config_of(model, **values):
    return make_config(MODELS[model]().Config, model, values)


def no_graph():
    raise AssertionError("The graph was read.")


def test_the_papers_files_hold_the_papers_numbers():
    pad, ancnn = (config_of(model, preset="paper") for model in ("pad-mpfn", "ancnn"))
    assert (pad.history, pad.words, pad.width, pad.heads * pad.head_width) == (50, 30, 300, 400)
    assert (pad.negatives, pad.neighbours, pad.followers, pad.batch_size) == (4, 5, 8, 32)
    assert (pad.learning_rate, pad.warmup, pad.epochs) == (2e-4, 0.1, 5)
    assert (ancnn.pooling, ancnn.epochs, ancnn.weight_decay) == ("pairs", 30, 0.001)


@pytest.mark.parametrize("model", PAPERS)
def test_a_papers_set_up_learns_at_small_sizes(untrained, model):
    quick = {"preset": "paper", "learning_rate": 0.01, "batch_size": 32, "epochs": 4}
    train(untrained, model, log="train", config=small(model) | quick)
    assert evaluate(untrained, [model], log="dev")[0].auc > 75


@pytest.mark.parametrize(
    ("model", "values"),
    [
        *(
            pytest.param(model, values, id=f"{model}.{name}")
            for model in PAPERS
            for name, values in MODELS[model]().ablations.items()
        ),
        pytest.param("ancnn", {"aggregator": "graphsage"}, id="graphsage"),
        pytest.param("ancnn", {"translation": "transr"}, id="transr"),
    ],
)
def test_a_variant_learns_and_scores_otherwise(trained, tmp_path, model, values):
    dataset = replace(trained, models=tmp_path)
    if values == {"graph": False}:
        dataset = replace(dataset, read_graph=no_graph)
    card = train(dataset, model, log="train", config=small(model) | values)
    assert card.validation_auc > 80
    assert np.abs(scores_of(dataset, model).values - scores_of(trained, model).values).max() > 1e-4


@pytest.mark.parametrize("model", ["pad-mpfn", "sub-attention", "nrms", "naml"])
def test_a_model_of_text_alone_needs_no_build(trained, model):
    assert np.isfinite(scores_of(replace(trained, read_graph=no_graph), model).values).all()


def test_an_articles_words_are_divided_into_its_fields(tmp_path):
    articles = articles_of(
        {"id": "a", "title": "One two", "abstract": "three four five", "category": "Arts"},
        {"id": "b", "body": "Only a body"},
        {"id": "c", "title": "..."},
    )
    corpus, rows = Corpus(dataset_of(tmp_path, articles)), np.arange(3)
    assert article_fields(corpus, rows, 5)[1].tolist() == [[1, 2, 2], [0, 0, 3], [0, 0, 1]]
    titles = article_fields(corpus, rows, 5, category=False, abstract=False)[0]
    assert titles.to_list() == [["one", "two"], ["only", "a", "body"], [""]]


def test_with_per_click_every_click_is_a_sample_once_at_a_rate_that_warms_up(
    untrained, monkeypatch
):
    rows = [(f"u{n}", n, "a0", "a1 a2 a3 a4 a5 a6", "a2 a5") for n in range(200)]
    samples, rates = [], []

    def step(trainer, batch):
        shown, labels = (part.values[batch.shown.values] for part in data_of(trainer))
        assert batch.shown.lengths.tolist() == [4] * len(batch.rows)
        samples.extend(zip(batch.rows.tolist(), shown[labels > 0].tolist(), strict=True))
        rates.append(trainer.optimizer.param_groups[0]["lr"])

    def data_of(trainer):
        return trainer.data.examples.shown, trainer.data.examples.clicked

    monkeypatch.setattr(training_loop.Trainer, "step", step)
    config = {"preset": "paper", "epochs": 1, "negatives": 3, "batch_size": 34, "warmup": 0.4}
    dataset = replace(untrained, logs=[impressions_of("train", *rows)])
    train(dataset, "nrms", log="train", config=small("nrms") | config)
    # The last 15% are kept for stopping early.
    assert sorted(samples) == [(row, click) for row in range(170) for click in (2, 5)]
    assert rates == pytest.approx([0.25e-4, 0.5e-4, 0.75e-4] + [1e-4] * 7)


def test_training_stops_when_the_end_of_the_log_gets_no_better(untrained, monkeypatch):
    aucs, weights = iter([0.6, 0.7, 0.69, 0.7, 0.99]), []

    def check(trainer, *split, check=training_loop.Trainer._validate):
        weights.append(trainer.network.newcomer.reader.clone())
        check(trainer, *split)

    monkeypatch.setattr("recommend.neural.network.auc", lambda *_: next(aucs))
    monkeypatch.setattr(training_loop.Trainer, "_validate", check)
    monkeypatch.setattr(training_loop.Trainer, "single_pass", lambda *_: None)
    card = train(untrained, "nrms", log="train", config=small("nrms") | {"epochs": 9}, device="cpu")
    assert (card.epochs, card.validation_auc, len(weights)) == (1, 70, 4)
    assert torch.equal(
        registry.load(untrained.models, "nrms", "cpu").network.newcomer.reader, weights[1]
    )


def test_pad_mpfn_never_takes_a_reader_for_their_own_neighbour(trained):
    frame = trained.logs[0].impressions.filter(pl.col("history").list.len() > 2)
    latest = frame.filter(pl.col("time").is_in(_last_times(trained))).row(0, named=True)
    reader, history = latest["user_id"], " ".join(latest["history"])
    log = impressions_of("dev", *((who, 80, history, "a1 a2", None) for who in (reader, "twin")))
    model, question = (
        registry.load(trained.models, "pad-mpfn", "cpu"),
        question_of(with_dev(trained, log)),
    )
    own, twin = model.score(question).reshape(2, 2)
    assert np.abs(own - twin).max() > 1e-4
    np.testing.assert_allclose(
        model.without({reader}, set()).score(question), [*own, *own], atol=1e-5
    )


def _last_times(dataset):
    return dataset.logs[0].impressions.group_by("user_id").agg(pl.max("time"))["time"].implode()


def test_pad_mpfn_trains_on_no_edge_to_the_click_that_it_predicts(untrained, monkeypatch):
    # Each click has an edge of its own, from a0 to it, and the first hour has no earlier one.
    rows = [(f"u{n}", n // 30, "a0", f"a{n + 1} a119", f"a{n + 1}") for n in range(60)]
    seen = []
    monkeypatch.setattr(
        training_loop.Trainer, "single_pass", lambda trainer, rows: seen.append(trainer.data)
    )
    dataset = replace(untrained, logs=[impressions_of("train", *rows)])
    train(dataset, "pad-mpfn", log="train", config=small("pad-mpfn") | {"followers": 64})
    examples = seen[0].examples
    graph = examples.click_graph
    followers = [set(graph.articles[graph.followers[node]]) for node in graph.reads]
    assert [len(after) for after in followers] == [0] * 30 + [30] * 30
    assert not any(examples.shown[row][0] in after for row, after in enumerate(followers))


@pytest.mark.parametrize("model", PAPERS)
def test_the_documented_settings_are_all_there_with_their_defaults(model):
    page = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")
    values = {}
    for models, block in re.findall(r"```toml\n# for (.*)\n([^`]*)```", page):
        if models == "all" or model in models.split(", "):
            values |= tomllib.loads(block)
    assert config_of(model, **values) == config_of(model)
    assert {*values, "word_vectors", "batch_size"} == set(asdict(config_of(model)))
