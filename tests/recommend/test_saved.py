"""A training that is cut off, and a saved model that someone has tampered with."""

import json
import os
import pickle
import shutil
import zlib
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file, save

from newsdata.errors import NewskgError
from newsdata.files import current_version
from newsdata.tables import Log
from recommend import checkpoints, registry
from recommend.neural import training_loop
from recommend.training import train
from recommend.versions import CARD
from tests.recommend.simulated import scores_of, small


@pytest.fixture
def steps(monkeypatch):
    """Counts the steps, saves after each, and is interrupted when `left` has run out."""

    class Steps:
        taken, left = 0, np.inf

    def step(trainer, batch, step=training_loop.Trainer.step):
        if Steps.left < 1:
            raise KeyboardInterrupt
        Steps.taken, Steps.left = Steps.taken + 1, Steps.left - 1
        step(trainer, batch)

    monkeypatch.setattr(checkpoints, "SECONDS_APART", 0)
    monkeypatch.setattr(training_loop.Trainer, "step", step)
    return Steps


def cut_off(dataset, model, steps, after, **options):
    """The card, if the training ended within so many steps."""
    steps.left = after
    with suppress(KeyboardInterrupt):
        options = {"config": small(model), "device": "cpu"} | options
        return train(dataset, model, log="train", **options)
    return None


@pytest.mark.parametrize("model", ["ancnn", "pad-mpfn", "naml", "fusion"])
def test_a_training_cut_off_again_and_again_ends_as_an_undisturbed_one(untrained, steps, model):
    config = small(model) | {"learning_rate": 0.01}
    whole = cut_off(untrained, model, steps, np.inf, config=config, name="whole")
    needed, steps.taken = steps.taken, 0
    runs = (cut_off(untrained, model, steps, needed // 3, config=config) for _ in range(5))
    card = next(filter(None, runs))
    assert (steps.taken, card.epochs) == (needed, whole.epochs)
    for path in current_version(untrained.models / "whole").glob("*.safetensors"):
        assert (
            path.read_bytes()
            == (current_version(untrained.models / model) / path.name).read_bytes()
        )
    assert not list((untrained.models / registry.CHECKPOINTS).iterdir())


@pytest.mark.parametrize("change", ["seed", "log", "checkpoint"])
def test_a_checkpoint_is_used_only_for_the_very_same_training(trained, untrained, steps, change):
    other, log = untrained, untrained.logs[0]
    if change == "log":
        frame = log.impressions.with_columns(log.impressions["clicked"].list.reverse())
        other = replace(untrained, logs=[Log("train", frame)])
    assert cut_off(other, "nrms", steps, 3, seed=int(change == "seed")) is None
    if change == "checkpoint":
        (untrained.models / registry.CHECKPOINTS / "nrms" / "2.safetensors").write_bytes(b"cut off")
    cut_off(untrained, "nrms", steps, np.inf)
    np.testing.assert_array_equal(
        scores_of(untrained, "nrms").values, scores_of(trained, "nrms").values
    )


def test_a_training_that_diverges_saves_nothing(untrained, monkeypatch):
    def step(trainer, batch):
        next(trainer.network.parameters()).data.fill_(np.nan)

    monkeypatch.setattr(training_loop.Trainer, "step", step)
    with pytest.raises(NewskgError, match="Lower `learning_rate`"):
        train(untrained, "nrms", log="train", config=small("nrms"))
    assert registry.saved_models(untrained.models) == []


def test_a_reader_removed_during_training_is_not_in_the_new_model(untrained):
    untrained.models.mkdir()
    with registry.training_lock(untrained.models):
        registry.forget(untrained.models, {"u17"}, set())
        train(untrained, "pad-mpfn", log="train", config=small("pad-mpfn"))
    readers = registry.load(untrained.models, "pad-mpfn", "cpu").readers
    assert ("u17" in readers, len(readers)) == (False, 39)


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def edited(change):
    return lambda path: json.dumps(change(json.loads(path.read_bytes()))).encode()


def arrays(change):
    return lambda path: save({name: change(array) for name, array in load_file(path).items()})


def setting(**values):
    return edited(lambda card: card | {"config": card["config"] | values})


TAMPERINGS = {
    "pickle": ("network.safetensors", lambda path: pickle.dumps(Payload(path.with_name("ran")))),
    "not numbers": ("network.safetensors", arrays(lambda array: array * np.nan)),
    "other shapes": ("network.safetensors", arrays(lambda array: array[:1])),
    "few vectors": ("vocabulary.safetensors", arrays(lambda array: array[:3])),
    "repeated word": ("vocabulary.json", edited(lambda v: {"words": ["a"] * len(v["words"])})),
    "deep nesting": ("vocabulary.json", lambda path: b"[" * 100_000),
    "few readers": ("tables.json", edited(lambda tables: tables | {"readers": []})),
    "no tables": ("tables.json", edited(lambda tables: [])),
    "huge width": ("card.json", setting(head_width=10**9)),
    "no time": ("card.json", edited(lambda card: card | {"trained_until": "yesterday"})),
    "wrong type": ("card.json", edited(lambda card: card | {"logs": 7})),
}


@pytest.mark.parametrize(("file", "tamper"), TAMPERINGS.values(), ids=TAMPERINGS)
def test_a_forged_model_is_refused_though_its_checksums_fit(trained, tmp_path, file, tamper):
    shutil.copytree(trained.models / "pad-mpfn", tmp_path / "pad-mpfn")
    folder = current_version(tmp_path / "pad-mpfn")
    (folder / file).write_bytes(contents := tamper(folder / file))
    if file != CARD:
        card = json.loads((folder / CARD).read_bytes())
        card["checksums"][file] = zlib.crc32(contents)
        (folder / CARD).write_text(json.dumps(card))
    with pytest.raises(NewskgError, match="cannot be read") as error:
        registry.load(tmp_path, "pad-mpfn", "cpu")
    assert "has changed" not in str(error.value)
    assert not (folder / "ran").exists()


def test_a_model_that_points_elsewhere_is_refused_and_hides_no_other(trained, tmp_path, caplog):
    for name in ("nrms", "naml", "dkn"):
        shutil.copytree(trained.models / name, tmp_path / name)
    (tmp_path / "nrms" / "CURRENT").write_text(str(current_version(tmp_path / "dkn")))
    weights = current_version(tmp_path / "naml") / "network.safetensors"
    weights.rename(tmp_path / "elsewhere")
    weights.symlink_to(tmp_path / "elsewhere")
    for name in ("nrms", "naml"):
        with pytest.raises(NewskgError, match="outside itself"):
            registry.load(tmp_path, name, "cpu")
    assert [card.name for card in registry.saved_models(tmp_path)] == ["dkn"]
    assert "Delete the folder" in caplog.text
