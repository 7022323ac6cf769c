import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from newsdata.errors import NewskgError
from newsdata.files import current_version
from recommend.evaluation import evaluate, predict
from recommend.models.ranker import AncnnModel
from recommend.registry import saved_models
from recommend.training import train
from tests.recommend.simulated import SMALL, articles_of, impressions_of, with_dev


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "ancn"}, "Unknown model 'ancn'. Did you mean 'ancnn'?"),
        ({"log": "trian"}, "Did you mean 'train'?"),
        ({"config": {"epoch": 2}}, "Did you mean 'epochs'?"),
        ({"config": {"epochs": "2"}}, "epochs: Input should be a valid integer"),
        ({"config": {"epochs": 0}}, "epochs must be at least 1"),
        ({"config": {"dropout": 1}}, "dropout must be below 1"),
        ({"config": {"aggregator": "sum"}}, "'gcn' or 'graphsage'"),
        ({"config": {"windows": []}}, "windows must list"),
        ({"config": {"width": 10**9}}, "width must be at most 1024"),
        ({"config": {"preset": "papers"}}, "Did you mean 'paper'?"),
        ({"model": "fusion", "config": {"preset": "paper"}}, "no paper's settings"),
        ({"device": "gpu"}, "Unknown device 'gpu'"),
        ({"device": "cuda:99"}, "There is no device 'cuda:99'"),
        ({"name": "../out"}, "cannot name a model"),
        ({"name": "popular"}, "another kind of model"),
        ({"seed": -1}, "The seed must be"),
    ],
)
def test_a_wrong_option_is_named(untrained, options, message):
    with pytest.raises(NewskgError) as error:
        train(untrained, **{"model": "ancnn"} | options)
    assert message in str(error.value)
    assert saved_models(untrained.models) == []


def test_training_needs_a_log_and_its_articles(untrained):
    with pytest.raises(NewskgError, match="no log to train on"):
        train(replace(untrained, logs=[]), "fusion")
    with pytest.raises(NewskgError, match="None of the clicked articles"):
        train(replace(untrained, articles=articles_of({"id": "x", "title": "x"})), "fusion")


def test_with_no_log_named_the_end_is_kept_for_evaluation(untrained):
    config = SMALL | {
        "hops": 2,
        "aggregator": "graphsage",
        "translation": "transr",
        "windows": [2, 4],
    }
    card = train(untrained, "ancnn", config=config)
    result = evaluate(untrained, ["ancnn"])[0]
    assert (card.impressions, result.impressions, result.log) == (288, 72, "dev, train")
    assert evaluate(untrained, ["popular"])[0].impressions == 72
    assert evaluate(untrained, ["ancnn"], log="train")[0].impressions == 12


def test_of_a_log_too_long_for_memory_the_latest_impressions_are_used(untrained, caplog):
    card = train(untrained, "fusion", log="train", config=SMALL | {"candidates": 60})
    assert card.impressions == 10
    assert "latest 10 of 300 impressions" in caplog.text
    assert "With 10 impressions, too few" in caplog.text


def test_a_model_is_not_evaluated_on_what_it_was_trained_on(trained):
    with pytest.raises(NewskgError, match="'fusion' was trained on train up to"):
        evaluate(trained, ["popular", "fusion"], log="train")
    assert evaluate(trained, ["fusion"])[0].log == "dev"


def test_a_log_from_the_time_of_training_draws_a_warning(trained, tmp_path, caplog):
    evaluate(with_dev(trained, replace(trained.logs[0], name="copy")), ["ancnn"], log="copy")
    predict(trained, "ancnn", log="train", output=tmp_path / "out.txt")
    assert caplog.text.count("will be too good") == 2


def test_popular_needs_no_training_and_the_others_say_that_they_do(untrained):
    assert evaluate(untrained, ["popular"], log="dev")[0].impressions == 60
    with pytest.raises(NewskgError, match="Run `newskg train fusion`"):
        evaluate(untrained, ["fusion"], log="dev")


def test_evaluate_gives_the_figures_of_predicts_file_ties_included(untrained, tmp_path):
    log = impressions_of("dev", ("u", 1, "", "p q r s", "p s"), ("v", 1, "", "p q", "q"))
    dataset, output = replace(untrained, logs=[log]), tmp_path / "prediction.txt"
    predict(dataset, "popular", log="dev", output=output)
    assert output.read_text() == "1 [1,2,3,4]\n2 [1,2]\n"
    row = evaluate(dataset, ["popular"], log="dev")[0].row()
    # nDCG: (1 + 1/log2(5)) / (1 + 1/log2(3)) = 0.8772, and 1/log2(3) = 0.6309.
    assert (row["auc"], row["mrr"], row["ndcg@5"]) == (25, 56.25, 75.41)


def test_a_failed_save_leaves_the_last_model(untrained, monkeypatch):
    first = train(untrained, "ancnn", log="train", config=SMALL)
    monkeypatch.setattr(AncnnModel, "save", lambda self, folder: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train(untrained, "ancnn", log="train", config=SMALL, seed=1)
    assert [card.seed for card in saved_models(untrained.models)] == [first.seed]
    folder = current_version(untrained.models / "ancnn")
    (folder / "network.safetensors").write_bytes(b"cut off")
    with pytest.raises(NewskgError, match=r"cannot be read.*newskg train ancnn"):
        evaluate(untrained, ["ancnn"], log="dev")
    card = json.loads((folder / "card.json").read_text())
    (folder / "card.json").write_text(json.dumps(card | {"format": 0}))
    with pytest.raises(NewskgError, match="another version"):
        evaluate(untrained, ["ancnn"], log="dev")


def imported_by(modules):
    code = f"import sys, {modules}; print(*sys.modules)"
    options = {"cwd": Path(__file__).parents[2], "check": True}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.stderr == ""
    return {name.partition(".")[0] for name in done.stdout.split()} - sys.stdlib_module_names


def test_popular_and_evaluation_do_not_import_torch():
    assert "torch" not in imported_by(
        "recommend.feed.offline, recommend.evaluation, recommend.training, recommend.torchrun, "
        "recommend.models.popular"
    )


def test_a_model_is_loaded_without_the_libraries_that_take_seconds_to_import():
    found = imported_by("recommend.models.fusion, recommend.models.ranker")
    assert not found & {"torch_geometric", "lightgbm", "sklearn", "pandas", "sympy"}
