"""The file that `predict` writes, and that nothing in it comes from an impression's future."""

import json
import zipfile
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import ndcg_score, roc_auc_score

from newsdata.tables import Log
from newskg import Workspace
from recommend.behaviour.protocols import PROTOCOLS
from recommend.evaluation import evaluate, predict
from recommend.evaluation.evaluation_set import EvaluationPeriod
from recommend.models.usercf import UserCf, UserCfConfig
from tests.recommend.simulated import at, clicks_of, impressions_of, with_dev

counting_models = pytest.mark.parametrize("model", ["popular", "usercf", "fusion"])


@pytest.fixture
def ranks(tmp_path):
    def ranks(dataset, impressions, model, protocol):
        dataset, output = with_dev(dataset, Log("dev", impressions)), tmp_path / "out.txt"
        predict(dataset, model, log="dev", output=output, protocol=protocol, device="cpu")
        lines = (line.split(" ") for line in output.read_text().splitlines())
        return {id: json.loads(listed) for id, listed in lines}

    return ranks


def test_evaluate_gives_scikit_learns_figures_for_the_file(untrained, ranks):
    dev = untrained.logs[1].impressions.reverse()
    written = ranks(untrained, dev, "content", "frozen")
    assert list(written) == dev["impression_id"].to_list()
    pairs = list(zip(dev["clicked"].to_list(), -np.array([*written.values()]), strict=True))
    result = evaluate(untrained, ["content"], log="dev", cutoffs=[2])[0]
    assert result.auc == round(100 * np.mean([roc_auc_score(*pair) for pair in pairs]), 2)
    assert result["ndcg@2"] == round(100 * ndcg_score(*zip(*pairs, strict=True), k=2), 2)


def test_a_zip_holds_prediction_txt_and_clicks_alone_get_no_line(untrained, tmp_path):
    log = impressions_of("dev", ("u", 80, "a1", "a2 a5", None), ("v", 79, "", "", None))
    log = replace(log, clicks=clicks_of("dev", ("w", "a3", 81)).clicks)
    output = tmp_path / "entry.ZIP"
    assert predict(with_dev(untrained, log), "content", log="dev", output=output) == 2
    with zipfile.ZipFile(output) as archive:
        held = {name: archive.read(name) for name in archive.namelist()}
    assert held == {"prediction.txt": b"1 [2,1]\n2 []\n"}


@counting_models
def test_other_labels_or_none_move_no_frozen_prediction(trained, ranks, model):
    dev, clicked = trained.logs[1].impressions, pl.col("clicked")
    expected = ranks(trained, dev, model, "frozen")
    for labels in (clicked.list.eval(~pl.element()), pl.when(False).then(clicked)):
        assert ranks(trained, dev.with_columns(clicked=labels), model, "frozen") == expected


@counting_models
def test_other_labels_move_live_predictions_only_from_the_next_hour(trained, ranks, model):
    dev, clicked = trained.logs[1].impressions, pl.col("clicked")
    flipped = pl.when(pl.col("time") >= at(84)).then(clicked.list.eval(~pl.element()))
    before = ranks(trained, dev, model, "live")
    after = ranks(trained, dev.with_columns(clicked=flipped.otherwise(clicked)), model, "live")
    moved = dev.filter(pl.Series([before[id] != after[id] for id in before]))
    assert len(moved)
    assert moved["time"].min() >= at(85)


@counting_models
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_dropping_later_impressions_moves_no_earlier_prediction(trained, ranks, model, protocol):
    dev = trained.logs[1].impressions
    early = ranks(trained, dev.head(25), model, protocol)
    assert early.items() < ranks(trained, dev, model, protocol).items()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_of_clicks_alone_frozen_knows_none_and_live_only_the_earlier_ones(untrained, protocol):
    past = clicks_of("past", ("u", "a1", 1), ("v", "a1", 1), ("v", "a2", 1))
    dev = [("v", "a3", 5), ("v", "a4", 7.1), ("u", "a3", 7.2), ("u", "a4", 7.3), ("u", "a2", 7.4)]
    dataset = replace(untrained, logs=[past, clicks_of("dev", *dev)])
    period = EvaluationPeriod(dataset, "dev", [])
    question = period.evaluation_set(period.impressions(), protocol).question
    impressions = question.impressions
    votes = UserCf(UserCfConfig(), 5).explain(question).signals["readers"]
    live = protocol == "live"
    assert (votes[impressions.clicked.values > 0][2:] > 0).tolist() == [live, False, True]
    assert impressions.history.lengths[2:].tolist() == ([1, 2, 3] if live else [1, 1, 1])


@pytest.mark.parametrize("given", [[8, 0, 0, 0], [8, 3, 9, 5]], ids=["test", "validation"])
def test_ebnerds_leaderboard_gets_its_own_ids_in_predictions_txt(tmp_path, given):
    day = datetime(2023, 6, 1, 8)
    files = {
        "articles": {
            "article_id": [41, 42],
            "title": ["Færgen sejler igen", "Ny bro åbner"],
            "subtitle": ["", ""],
            "published_time": [day.replace(hour=1), day.replace(hour=2)],
            "subcategory": [[1], [2]],
        },
        "test/history": {
            "user_id": [1],
            "article_id_fixed": [[41]],
            "impression_time_fixed": [[day.replace(hour=3)]],
        },
        "test/behaviors": {
            "impression_id": given,
            "user_id": [4, 3, 2, 1],
            "impression_time": [day.replace(minute=minute) for minute in (9, 1, 7, 3)],
            "article_ids_inview": [[41, 42], [42, 41], [42], [41, 42]],
        },
    }
    (tmp_path / "set" / "test").mkdir(parents=True)
    for name, columns in files.items():
        pl.DataFrame(columns).write_parquet(tmp_path / "set" / f"{name}.parquet")
    workspace = Workspace(tmp_path / "workspace")
    workspace.articles.ingest(tmp_path / "set")
    workspace.models.predict("popular", log="test", output=tmp_path / "entry.zip")
    with zipfile.ZipFile(tmp_path / "entry.zip") as archive:
        held = {name: archive.read(name).decode() for name in archive.namelist()}
    assert held == {"predictions.txt": "{} [2,1]\n{} [1,2]\n{} [1]\n{} [2,1]\n".format(*given)}
