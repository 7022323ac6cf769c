"""Which version of a model is live after a training, and the ways back."""

import json
from dataclasses import replace

import numpy as np
import pytest

from newsdata.errors import NewskgError
from newsdata.files import current_version
from newsdata.history import reads
from newsdata.tables import Log
from recommend import promotion, registry
from recommend.evaluation import evaluate, predict
from recommend.models.base import FitResult, Model
from recommend.models.popular import Popular
from recommend.models.usercf import UserCf
from recommend.training import train
from tests.recommend.simulated import ARTICLE_COUNT, clicks_of, impressions_of, with_dev

# No training chooses this k.
BAD = 49


@pytest.fixture(autouse=True)
def versions_alone(monkeypatch):
    """`test_replay.py` tests the check against most read. Here it would only take time."""
    monkeypatch.setattr(promotion, "FEWEST_FOR_MOST_READ", np.inf)
    monkeypatch.setattr(promotion, "REPLAYED_CLICKS", 60)


@pytest.fixture
def room(untrained):
    """With a good `usercf` as version 1. In `dev`, readers click unread articles of their topic."""
    read = set(reads(untrained.logs[:1]).select("user_id", "article_id").rows())
    history = {reader: " ".join(sorted(id for r, id in read if r == reader)) for reader, _ in read}
    own = ((f"u{r}", n) for n in range(ARTICLE_COUNT) for r in range(n % 4, 40, 4))
    unread = [(reader, n) for reader, n in own if (reader, f"a{n}") not in read]
    chosen = np.random.default_rng(0).permutation(len(unread))[:60]
    rows = [
        (reader, 72 + row / 3, history[reader], f"a{n ^ 1} a{n} a{n ^ 2}", f"a{n}")
        for row, (reader, n) in enumerate(unread[place] for place in chosen)
    ]
    dataset = with_dev(untrained, impressions_of("dev", *rows))
    train(dataset, "usercf", log="train")
    return dataset


@pytest.fixture
def spoil(monkeypatch):
    """Makes later trainings give a model that ranks the wrong way round, with a good validation."""

    def spoil():
        explain, outcome = UserCf.explain, FitResult(validation_auc=100)
        monkeypatch.setattr(UserCf, "fit", lambda training, config: (UserCf(config, BAD), outcome))
        monkeypatch.setattr(
            UserCf, "score", lambda m, q: explain(m, q).scores * (-1 if m.k == BAD else 1)
        )
        monkeypatch.setattr(UserCf, "explain", Model.explain)

    return spoil


def live(dataset):
    return registry.find(dataset.models, "usercf").version


def kept(dataset):
    return [card.version for card in registry.kept_versions(dataset.models, "usercf")]


def auc(dataset, name="usercf"):
    return evaluate(dataset, [name], log="dev", protocol="live")[0].auc


def bots(readers, articles, first, last):
    """5,000 clicks, shared by so many ids, on so many articles, between two hours."""
    draws = np.random.default_rng(0)
    clicked, hours = draws.integers(articles, size=5000), draws.uniform(first, last, 5000)
    rows = ((f"bot{n % readers}", f"a{clicked[n]}", hours[n]) for n in range(5000))
    return clicks_of("bots", *rows)


def test_a_version_that_is_no_worse_goes_live(room, caplog):
    caplog.set_level("INFO")
    card = train(room, "usercf")
    assert (card.version, card.live, live(room), kept(room)) == (2, True, 2, [1, 2])
    assert "Version 2 of 'usercf' is live. Its MRR@10 is" in caplog.text
    assert "60 recent clicks that neither trained on" in card.decision


def test_with_nothing_recent_comparable_data_is_enough(room):
    card = train(replace(room, logs=room.logs[:1]), "usercf", log="train")
    assert card.live
    assert "comparable data" in card.decision


def test_a_worse_version_is_kept_but_does_not_go_live(room, spoil, caplog):
    spoil()
    before = registry.live_version_id(room.models, "usercf")
    card = train(room, "usercf")
    assert (card.live, kept(room), registry.live_version_id(room.models, "usercf")) == (
        False,
        [1, 2],
        before,
    )
    assert "`newskg promote usercf 2`" in caplog.text
    assert auc(room, "usercf@2") < 50 < auc(room)
    assert "give the name usercf@2" in caplog.text


def test_three_clicks_do_not_replace_a_model(room):
    few = clicks_of("few", ("p", "a1", 80), ("p", "a5", 81), ("q", "a1", 82))
    card = train(replace(room, logs=[*room.logs, few]), "usercf", log="few")
    assert (card.live, card.decision) == (
        False,
        "It learnt from 3 impressions, and version 1 from 300.",
    )
    assert registry.find_to_evaluate(room.models, "usercf").version == 1


@pytest.mark.parametrize(
    "clicks",
    [bots(3, ARTICLE_COUNT, 100, 170), bots(2500, 4, 100, 170), bots(100, ARTICLE_COUNT, 100, 101)],
    ids=["few ids", "few articles", "a burst"],
)
def test_bots_that_make_all_of_the_recent_clicks_do_not_judge_their_own_model(room, clicks):
    card = train(replace(room, logs=[*room.logs, clicks]), "usercf")
    assert (card.live, live(room)) == (False, 1)


def test_a_version_that_learnt_from_bots_must_be_clearly_better(room, monkeypatch):
    monkeypatch.setattr(UserCf, "explain", lambda model, question: Popular().explain(question))
    card = train(replace(room, logs=[*room.logs, bots(2500, 4, 0, 72)]), "usercf")
    assert not card.live
    assert "Check the logs for bots. It is not clearly better" in card.decision


def test_known_readers_judge_though_bots_outnumber_them(room, spoil):
    spoil()
    dataset = replace(room, logs=[*room.logs, bots(2500, 4, 72, 96)])
    assert "over 60 recent clicks" in train(dataset, "usercf", log="train").decision


@pytest.mark.parametrize(
    "options", [{"seed": 1}, {"config": {"alpha": 0.1}}, {"log": "part"}], ids=str
)
def test_an_experiment_is_evaluated_and_predicted_though_it_is_not_live(
    room, spoil, options, tmp_path
):
    spoil()
    dataset = replace(room, logs=[*room.logs, Log("part", room.logs[0].impressions.head(250))])
    assert not train(dataset, "usercf", **{"log": "train"} | options).live
    assert auc(room) == auc(room, "usercf@2") < auc(room, "usercf@1")
    for name in ("usercf", "usercf@2"):
        predict(room, name, log="dev", output=tmp_path / f"{name}.txt")
    assert (tmp_path / "usercf.txt").read_text() == (tmp_path / "usercf@2.txt").read_text()
    registry.promote(room.models, "usercf", 1)
    assert auc(room) == auc(room, "usercf@1")


def test_going_back_skips_versions_that_were_never_live_however_many(room):
    model, card = registry.load(room.models, "usercf", "cpu"), registry.find(room.models, "usercf")
    for goes_live in [True, True] + [False] * 6:
        registry.save(room.models, replace(card, live=goes_live), model)
    assert (live(room), kept(room)) == (3, [2, 3, 5, 6, 7, 8, 9])
    assert registry.promote(room.models, "usercf", 6).version == live(room) == 6
    assert [registry.roll_back(room.models, "usercf").version for _ in range(2)] == [3, 2]
    with pytest.raises(NewskgError, match="No kept version of 'usercf' was live before"):
        registry.roll_back(room.models, "usercf")
    with pytest.raises(NewskgError, match=r"no version 1\. Kept versions: 2, 3, 5"):
        registry.promote(room.models, "usercf", 1)


def test_a_damaged_version_is_not_put_live_and_a_damaged_live_one_is_replaced(room, spoil):
    for path in current_version(room.models / "usercf").glob("usercf*"):
        path.write_text("cut off")
    spoil()
    assert train(room, "usercf").live
    with pytest.raises(NewskgError, match="'usercf@1' cannot be read"):
        registry.roll_back(room.models, "usercf")
    assert live(room) == 2


def test_a_card_from_before_versions_is_version_1_and_is_defended(room):
    path = current_version(room.models / "usercf") / "card.json"
    card = json.loads(path.read_text())
    later = "version", "decision", "spread", "variant_of"
    path.write_text(json.dumps({key: card[key] for key in card if key not in later}))
    (room.models / "usercf" / "history.json").unlink()
    assert not train(replace(room, logs=[*room.logs, bots(2500, 4, 100, 170)]), "usercf").live
    assert train(room, "usercf").live
    assert registry.roll_back(room.models, "usercf").version == 1
