"""When a server trains again, and what comes of it. The clicks are simulated."""

import time
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from newsdata.settings import write_setting
from newsdata.sql.recorder import Click
from newsdata.tables import IMPRESSIONS, Log
from newskg.live import retraining
from newskg.live.jobs import Job
from newskg.live.retraining import Retraining, schedule
from tests.newskg.stories import write_clicks

DAY = timedelta(hours=24)


@pytest.fixture
def storage(workspace, tmp_path, monkeypatch):
    """180 old clicks. Three new ones are enough to train `usercf`."""
    workspace.articles.ingest(write_clicks(tmp_path))
    write_setting(workspace.path, "models.default", "usercf")
    write_setting(workspace.path, "serving.retrain_clicks", 3)
    monkeypatch.setattr(retraining, "SECONDS_BETWEEN_LOOKS", 0)
    return workspace.storage


def click(storage, count):
    with storage.catalogue.events.recording() as recorder:
        recorder.clicked(Click(uuid.uuid4().hex, "a1") for _ in range(count))


def due(storage, later=timedelta(0)):
    return schedule(storage, datetime.now(UTC) + later).due


def tend_until_idle(trainer):
    trainer.tend()
    while "running" in trainer.describe():
        time.sleep(0.05)
        trainer.tend()


def test_a_training_needs_both_the_time_and_the_clicks(workspace, storage):
    workspace.models.train("usercf")
    click(storage, 2)
    assert not due(storage, DAY)
    click(storage, 1)
    assert (due(storage, DAY - timedelta(minutes=1)), due(storage, DAY)) == (False, True)
    write_setting(storage.root, "serving.retrain_hours", 0)
    assert not due(storage, DAY)


def test_imported_clicks_count_if_they_are_newer_than_the_model(workspace, storage):
    workspace.models.train("usercf")
    now = datetime.now(UTC)
    rows = [
        (str(days), "u1", now + days * DAY, [], ["a1", "a2", "a3"], [True, False, True])
        for days in (-1, 0, 2)
    ]
    storage.logs.add(Log("nightly", pl.DataFrame(rows, IMPRESSIONS, orient="row")))
    assert schedule(storage, now + DAY).reason.endswith("New clicks so far: 2.")
    assert due(storage, 2 * DAY)


def test_only_the_servers_own_clicks_start_a_first_training(storage):
    assert not due(storage, DAY)
    click(storage, 3)
    assert due(storage)
    for name in ("popular", "unheard-of"):
        write_setting(storage.root, "models.default", name)
        assert not due(storage)


def test_the_demos_log_is_never_trained_on(storage):
    click(storage, 3)
    (storage.root / "logs" / "clicks.parquet").rename(storage.root / "logs" / "simulated.parquet")
    assert not due(storage, DAY)


def test_a_new_version_keeps_the_live_ones_settings_and_is_not_repeated(workspace, storage):
    first = workspace.models.train("usercf", name="mine", seed=7, config={"neighbours": [5]})
    write_setting(storage.root, "models.default", "mine")
    write_setting(storage.root, "serving.retrain_hours", 1e-9)
    click(storage, 3)
    # A card's time is rounded down to the second, so the next one must fall in a later second.
    time.sleep(1)
    with closing(Retraining(storage)) as trainer:
        with storage.lock("training"):
            trainer.tend()
        assert "running" not in trainer.describe(), "It must not queue behind another training."
        tend_until_idle(trainer)
        assert trainer.problem is None
    _, second = workspace.models.versions("mine")
    assert (second.model, second.seed, second.config) == ("usercf", 7, first.config)
    assert "version 1" in second.decision
    assert not due(storage, DAY), "A restarted server would train again."


@pytest.mark.parametrize(("fewest", "last_day"), [(2, 97), (10, 89), (50, 79), (101, 79)])
def test_a_short_holdout_is_a_day_or_enough_clicks_and_at_most_a_fifth(
    workspace, monkeypatch, fewest, last_day
):
    monkeypatch.setattr("recommend.behaviour.splits.SHORT_HOLDOUT_CLICKS", fewest)
    start = datetime(2025, 1, 1, tzinfo=UTC)
    rows = [
        (str(day), f"u{day}", start + day * DAY, [], ["a1", "a2"], [True, False])
        for day in range(100)
    ]
    workspace.storage.logs.add(Log("daily", pl.DataFrame(rows, IMPRESSIONS, orient="row")))
    card = workspace.models.train("usercf", short_holdout=True)
    assert datetime.fromisoformat(card.trained_until) == start + last_day * DAY


def test_a_training_ends_when_its_server_is_gone(storage):
    # It would wait for this lock for ever. A killed server's end of the pipe closes like this.
    with storage.lock("training"):
        job = Job(storage, "train", "usercf")
        job._input.close()
        assert job.finish() == "It was killed."


def test_a_failure_is_told_and_not_tried_again_at_once(storage, caplog):
    click(storage, 3)
    with closing(Retraining(storage, device="abacus")) as trainer:
        tend_until_idle(trainer)
        assert trainer.problem.startswith("The scheduled training failed. ")
        assert "abacus" in trainer.problem
        assert caplog.messages[-1] == f"{trainer.problem} It is tried again in 15 minutes."
        trainer.tend()
        assert "running" not in trainer.describe()
        write_setting(storage.root, "serving.retrain_hours", 0)
        trainer.tend()
        assert trainer.problem is None
