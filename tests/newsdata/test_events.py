import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from newsdata.errors import NewskgError
from newsdata.history import impressions_log
from newsdata.sql.events import EVENTS
from newsdata.sql.recorder import Click
from newsdata.tables import CLICKS, IMPRESSIONS, Log
from newskg import Workspace


def at(minute):
    return datetime(2024, 3, 4, tzinfo=UTC) + timedelta(minutes=minute)


@pytest.fixture
def workspace(database, tmp_path):
    workspace = Workspace(tmp_path)
    workspace.storage.create()
    return workspace


def test_events_become_logs_with_the_history_of_the_moment(workspace):
    storage = workspace.storage
    old = [("1", "ann", at(-99), ["h"], ["i", "j"], [False, True])]
    storage.logs.add(Log("old", pl.DataFrame(old, IMPRESSIONS, orient="row")))
    with storage.catalogue.events.recording() as recorder:
        first = recorder.served("ann", ["a", "b"], at(0))
        recorder.served("bo", ["a"], at(1))
        # Its clock is behind the server's.
        recorder.clicked([Click("ann", "b", first, at(-1))])
        recorder.served("ann", ["a", "c"], at(2))
        recorder.served("ann", ["a", "d"], at(3))
        recorder.clicked([Click("ann", "c", time=at(4)), Click("bo", "b", first, at(5))])
        cursor = storage.catalogue.events.cursor()
        recorder.clicked([Click("ann", "d", time=at(64))])
        recorder.served("ann", ["e"], at(65))
        recorder.served("ann", [], at(66))

    rows = storage.logs.read("served").impressions.drop("impression_id").rows()
    assert rows == [
        ("ann", at(0), ["h", "j"], ["a", "b"], [False, True]),
        ("bo", at(1), [], ["a"], [False]),
        ("ann", at(2), ["h", "j", "b"], ["a", "c"], [False, True]),
        ("ann", at(3), None, ["a", "d"], [False, False]),
        ("ann", at(65), ["h", "j", "b", "c", "d"], ["e"], [False]),
    ]
    alone = [("bo", "b", at(5)), ("ann", "d", at(64))]
    assert storage.logs.read("served-clicks").clicks.rows() == alone
    assert [len(log.impressions) + len(log.clicks) for log in storage.logs.all(cursor)] == [1, 4, 1]
    assert storage.logs.size("served") == ("impressions", 5)
    assert storage.catalogue.events.since(cursor)["time"].to_list() == [at(64), at(65)]

    assert storage.catalogue.events.clicks_of("bo") == [("b", at(5).timestamp(), None, None)]

    data = workspace.articles.reader_data("ann")
    assert data["history"] == ["h", "j", "b", "c", "d"]
    first = {"article_id": "j", "time": "2024-03-03T22:21:00Z", "log": "old"}
    assert data["clicks"][0] == first | {"weight": None, "seconds": None}
    assert len(data["impressions"]) == 5


def test_a_first_impression_alone_is_a_log(workspace):
    with workspace.storage.catalogue.events.recording() as recorder:
        recorder.served("ann", ["a"])
    (log,) = workspace.storage.logs.all()
    assert log.impressions.select("history", "clicked").rows() == [([], [False])]
    with pytest.raises(NewskgError, match="--log NAME"):
        workspace.storage.logs.add(log)


def test_a_long_log_keeps_the_last_two_hundred_reads_of_each_history():
    """Long enough that work for each impression times each click would not fit in memory."""
    count, number = 70_000, pl.int_range(70_000)
    ids = number.cast(pl.String)
    reader = pl.when(number < 300).then(pl.lit("keen")).otherwise(ids)
    common = {"serial": number, "user_id": reader, "time": number, "impression_id": ids}
    common = dict.fromkeys(EVENTS) | common
    shown = pl.select(**common | {"shown": pl.concat_list(ids)}).cast(EVENTS)
    clicks = pl.select(**common | {"article_id": ids}).cast(EVENTS)
    histories = impressions_log(pl.concat([shown, clicks]), CLICKS.to_frame()).impressions[
        "history"
    ]
    assert histories[299].to_list() == [str(n) for n in range(99, 299)]
    assert histories[300:].to_list() == [[]] * (count - 300)


def test_a_cursor_misses_nothing_that_many_threads_record(catalogue):
    def read(number):
        user = f"reader {number}"
        recorder.clicked([Click(user, "a", impression_id=recorder.served(user, ["a"]))])

    seen, cursor = [], 0
    with catalogue.events.recording() as recorder, ThreadPoolExecutor(16) as threads:
        for _ in threads.map(read, range(48)):
            seen.append(catalogue.events.since(cursor))
            cursor = seen[-1]["serial"].max() or cursor
    assert pl.concat(seen)["impression_id"].value_counts()["count"].to_list() == [2] * 48


def test_a_bad_click_stores_none_of_its_batch(catalogue):
    with catalogue.events.recording() as recorder, pytest.raises(NewskgError, match="user_id"):
        recorder.clicked([Click("ann", "a"), Click("", "a")])
    assert catalogue.events.since().is_empty()


CLICKING = """
import itertools, pathlib, sys
from newsdata.catalogue import Catalogue
from newsdata.sql.recorder import Click
with Catalogue(pathlib.Path(sys.argv[1])).events.recording() as recorder:
    for article in map(str, itertools.count()):
        recorder.clicked([Click("ann", article, recorder.served("ann", [article]))])
        print(article, flush=True)
"""


def test_an_acknowledged_click_survives_a_kill_with_its_impression(workspace):
    command = [sys.executable, "-c", CLICKING, workspace.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        acknowledged = [process.stdout.readline().strip() for _ in range(20)]
        process.kill()
        acknowledged += process.stdout.read().split()
    served = workspace.storage.logs.read("served").impressions.explode("shown", "clicked")
    assert set(acknowledged) <= set(served.filter("clicked")["shown"])
