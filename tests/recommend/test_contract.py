"""What every model in the table must do."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from torch.nn.modules.module import register_module_forward_hook

from encoders.entities import EntityEncoder
from newsdata.errors import NewskgError
from newsdata.files import current_version
from newsdata.tables import Log
from recommend import registry
from recommend.behaviour.protocols import PROTOCOLS
from recommend.config import make_config
from recommend.evaluation import evaluate, predict
from recommend.graph import GraphFrames
from recommend.models import MODELS, UNTRAINED
from recommend.models.base import SIGNALS
from recommend.training import train
from tests.recommend import feeds
from tests.recommend.simulated import (
    articles_of,
    at,
    clicks_of,
    impressions_of,
    question_of,
    scores_of,
    small,
    topic_of,
    with_dev,
)

PERSONAL = [model for model in MODELS if MODELS[model]().personal]
READING = [model for model in PERSONAL if MODELS[model]().reads_text]
COUNTING_CLICKS = {"fusion", "pad-mpfn", "popular", "usercf"}

every_model = pytest.mark.parametrize("model", MODELS)
personal_models = pytest.mark.parametrize("model", PERSONAL)
reading_models = pytest.mark.parametrize("model", READING)
trained_models = pytest.mark.parametrize("model", [m for m in MODELS if m not in UNTRAINED])
networks = pytest.mark.parametrize("model", [m for m in READING if m not in UNTRAINED])
both_protocols = pytest.mark.parametrize("protocol", PROTOCOLS)


def same(one, other):
    np.testing.assert_allclose(one, other, atol=1e-4)


def feed(dataset, model, k, **reader):
    return feeds.feed(dataset, registry.load(dataset.models, model, "cpu"), k=k, **reader)


@personal_models
@both_protocols
def test_a_model_finds_each_readers_topic(trained, model, protocol):
    # One reader in nine has no history, so 94 is about the best there is.
    assert evaluate(trained, [model], log="dev", protocol=protocol)[0].auc > 85


@every_model
@pytest.mark.parametrize(
    "row",
    [
        ("u1", 80, "", "a1 a2", "a1"),
        ("stranger", 80, "a5", "a1 a2", "a1"),
        (None, 80, "a5", "a1 a2", "a1"),
        ("u1", 80, "gone a5", "a1 lost", "a1"),
        ("u1", 80, "gone", "lost mislaid", "lost"),
    ],
    ids=["empty history", "new reader", "no reader id", "unknown articles", "nothing known"],
)
def test_what_training_never_saw_is_scored(trained, model, row):
    scores = scores_of(with_dev(trained, impressions_of("dev", row)), model)
    assert np.isfinite(scores.values).tolist() == [True, True]


@reading_models
def test_new_articles_about_new_entities_are_ranked_by_their_subject(trained, model):
    graph = trained.read_graph()
    graph = replace(
        graph,
        entities=graph.entities.vstack(
            graph.entities.head(1).with_columns(id=pl.lit("E9"), name=pl.lit("Zed"))
        ),
        edges=graph.edges.vstack(
            graph.edges.head(1).with_columns(subject_id=pl.lit("E9"), relation=pl.lit("COACHES"))
        ),
        mentions=graph.mentions.vstack(
            graph.mentions.head(1).with_columns(
                article_id=pl.lit("new1"), entity_id=pl.lit("E9"), names=["Zed"]
            )
        ),
    )
    new = articles_of(
        {"id": "new1", "title": "Zed wins cup final with late goal", "category": "sport"},
        {"id": "new2", "body": "The bank raised rates, and shares fell.", "category": "money"},
    )
    log = impressions_of(
        "dev", ("x", 80, "a0 a4 a8", "new1 new2", None), ("y", 80, "a1 a5 a9", "new1 new2", None)
    )
    dataset = replace(
        with_dev(trained, log), articles=trained.articles.vstack(new), read_graph=lambda: graph
    )
    scores = scores_of(dataset, model)
    assert (scores[0].argmax(), scores[1].argmax()) == (0, 1)


@every_model
def test_a_saved_model_does_not_depend_on_ids_or_on_the_order_of_rows(trained, model):
    graph = trained.read_graph()

    def renumbered(frame):
        ids = [
            name
            for name in frame.columns
            if name.endswith("id") and name not in ("qid", "article_id")
        ]
        return frame.with_columns(pl.col(ids).str.reverse()).reverse()

    frames = graph.entities, graph.edges, graph.co_occurrences, graph.mentions
    more = articles_of({"id": "0", "title": "Aardvarks abound", "category": "animals"})
    other = replace(
        trained,
        articles=trained.articles.vstack(more).reverse(),
        read_graph=lambda: GraphFrames(*map(renumbered, frames)),
    )
    same(scores_of(other, model).values, scores_of(trained, model).values)


@every_model
def test_a_batch_of_short_and_long_histories_scores_as_one_by_one(trained, model):
    question, scorer = question_of(trained), registry.load(trained.models, model, "cpu")
    lengths = question.impressions.history.lengths
    rows = np.unique(lengths, return_index=True)[1][[3, 0, -1, 1]]
    alone = [scorer.score(question.take(row[None])) for row in rows]
    same(scorer.score(question.take(rows)), np.concatenate(alone))


@every_model
def test_the_evaluated_labels_move_no_frozen_score(trained, model):
    other = trained.logs[1].impressions.with_columns(pl.col("clicked").list.reverse())
    changed = with_dev(trained, Log("dev", other))
    np.testing.assert_array_equal(
        scores_of(changed, model).values, scores_of(trained, model).values
    )


@every_model
def test_a_label_moves_live_scores_only_in_later_hours(trained, model):
    frame = trained.logs[1].impressions
    other = pl.when(pl.col("time") >= at(84)).then(pl.col("clicked").list.reverse())
    changed = with_dev(trained, Log("dev", frame.with_columns(other.otherwise("clicked"))))
    before, after = scores_of(trained, model, "live"), scores_of(changed, model, "live")
    early = (frame["time"] < at(85)).to_numpy()[before.rows]
    same(before.values[early], after.values[early])
    assert (np.abs(before.values - after.values).max() > 1e-3) == (model in COUNTING_CLICKS)


@every_model
@both_protocols
def test_dropping_later_impressions_moves_no_earlier_score(trained, model, protocol):
    undated = replace(
        trained,
        articles=trained.articles.with_columns(published_at=pl.lit(None, pl.Datetime("us", "UTC"))),
    )
    shorter = with_dev(undated, Log("dev", trained.logs[1].impressions.head(25)))
    early = scores_of(shorter, model, protocol).values
    same(early, scores_of(undated, model, protocol).values[: len(early)])


@every_model
def test_a_log_without_labels_is_predicted_but_not_evaluated(trained, model, tmp_path):
    log = impressions_of("dev", ("u1", 81, "a1", "a2 a5 a3", None), ("u2", 80, "", "", None))
    dataset, output = with_dev(trained, log), tmp_path / "prediction.txt"
    assert predict(dataset, model, log="dev", output=output) == 2
    first, second = output.read_text().splitlines()
    assert (first[:3], sorted(first[3:-1].split(",")), second) == ("1 [", ["1", "2", "3"], "2 []")
    with pytest.raises(NewskgError, match=r"do not say what was clicked.*predict"):
        evaluate(dataset, [model], log="dev")


@every_model
def test_an_impression_with_no_click_is_skipped_and_counted(trained, model):
    log = impressions_of("dev", ("u1", 80, "a1", "a2 a5", "a5"), ("u1", 81, "a1", "a2 a3", ""))
    result = evaluate(with_dev(trained, log), [model], log="dev")[0]
    assert (result.impressions, result.skipped, result.protocol) == (1, 1, "frozen")


@every_model
def test_a_clicked_article_is_gone_from_the_next_feed(trained, model):
    first = feed(trained, model, user_id="u3", k=3)[0].article_id
    after = with_dev(trained, clicks_of("live", ("u3", first, 97)))
    assert first not in [item.article_id for item in feed(after, model, user_id="u3", k=200)]


@personal_models
def test_a_feed_follows_the_history(trained, model):
    items = feed(trained, model, history=["a2", "a6", "a10"], k=6)
    topics = [topic_of(item.article_id) for item in items]
    # Chance would give 1.5, and the feed gives places to other topics for variety.
    assert topics[0] == 2
    assert topics.count(2) >= 3
    assert all(item.why for item in items)


@every_model
def test_signals_are_known_ones_and_account_for_the_ranking(trained, model):
    scorer, question = (
        registry.load(trained.models, model, "cpu"),
        question_of(trained, "dev", "live"),
    )
    scored = scorer.explain(question)
    same(scored.scores, scorer.score(question))
    assert set(scored.signals) <= set(SIGNALS)
    assert np.corrcoef(sum(scored.signals.values()), scored.scores)[0, 1] > 0.95


@every_model
def test_preparing_in_parts_in_another_thread_changes_no_score(trained, model):
    scorer, question = registry.load(trained.models, model, "cpu"), question_of(trained)
    corpus = question.trends.corpus
    with ThreadPoolExecutor(1) as pool:
        parts = np.array_split(np.arange(len(corpus))[::-1], 3)
        preparing = [pool.submit(scorer.prepare, corpus, part) for part in (parts[0][:0], *parts)]
        meanwhile = scorer.explain(question).scores
        for part in preparing:
            part.result()
    expected = scores_of(trained, model).values
    same(meanwhile, expected)
    same(scorer.explain(question).scores, expected)


@reading_models
def test_a_loaded_model_sees_a_corrected_article(trained, model):
    scorer = registry.load(trained.models, model, "cpu")
    before = scorer.score(question_of(trained))
    title = pl.when(pl.col("category") == "sport").then(pl.lit("rocket bank")).otherwise("title")
    corrected = replace(trained, articles=trained.articles.with_columns(title=title))
    after = scorer.score(question_of(corrected))
    same(after, scores_of(corrected, model).values)
    assert np.abs(after - before).max() > 0.01


@networks
def test_a_seed_gives_the_same_model_again_and_another_seed_another(trained, untrained, model):
    for seed in (0, 1):
        options = {"config": small(model), "seed": seed, "name": f"s{seed}", "device": "cpu"}
        train(untrained, model, log="train", **options)
    expected = scores_of(trained, model).values
    same(scores_of(untrained, "s0").values, expected)
    assert np.abs(scores_of(untrained, "s1").values - expected).max() > 0.01


@pytest.mark.parametrize("model", ["ancnn", "dkn", "fusion"])
@pytest.mark.parametrize("channel", [0, 1], ids=["entity", "context"])
def test_zeroing_a_knowledge_channel_changes_the_score(trained, model, channel):
    def zero(module, inputs, parts):
        if isinstance(module, EntityEncoder):
            return tuple(part * (i != channel) for i, part in enumerate(parts))
        return None

    with register_module_forward_hook(zero):
        zeroed = scores_of(trained, model).values
    assert np.abs(zeroed - scores_of(trained, model).values).max() > 1e-4


@trained_models
def test_one_impression_and_no_graph_are_enough_to_train(untrained, model):
    log = impressions_of("train", ("u1", 1, "", "a1 a2", "a1"))
    dataset = replace(untrained, logs=[log, untrained.logs[1]], read_graph=GraphFrames)
    assert train(dataset, model, log="train", config=small(model)).validation_auc is None
    assert evaluate(dataset, [model], log="dev", protocol="live")[0].auc > 70


@every_model
def test_each_ablation_is_a_setting_that_differs_from_the_default(model):
    kind = MODELS[model]()
    configs = [make_config(kind.Config, model, values) for values in ({}, *kind.ablations.values())]
    assert len(set(configs)) == len(configs)


@every_model
def test_only_open_formats_are_saved(trained, model):
    files = [path for path in (trained.models / model).rglob("*") if path.is_file()]
    assert {path.suffix for path in files} <= {".json", ".safetensors", ""}
    assert "card.json" in [path.name for path in files]


@trained_models
def test_a_removed_reader_and_article_leave_no_id_in_a_saved_model(trained, model, tmp_path):
    shutil.copytree(trained.models / model, tmp_path / model)
    registry.forget(tmp_path, {"u17"}, {"a117"})
    for path in (tmp_path / model).rglob("*.json"):
        assert not {"u17", "a117"} & set(path.read_text(encoding="utf-8").split('"'))
    assert evaluate(replace(trained, models=tmp_path), [model], log="dev")[0].auc > 85


@trained_models
def test_any_file_that_is_changed_or_missing_gets_a_clear_error(trained, model, tmp_path):
    shutil.copytree(trained.models / model, tmp_path / model)
    for path in current_version(tmp_path / model).iterdir():
        whole = path.read_bytes()
        path.unlink()
        for damaged in (None, whole[:-2] + bytes([whole[-2] ^ 1]) + whole[-1:]):
            if damaged:
                path.write_bytes(damaged)
            with pytest.raises(NewskgError, match=r"cannot be read.*[Tt]rain (it )?again"):
                registry.load(tmp_path, model, "cpu")
        path.write_bytes(whole)
