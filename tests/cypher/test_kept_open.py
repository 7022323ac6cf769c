"""Stores that a server keeps open, on both engines."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest

from cypher import open_store
from cypher.opening import StorePool
from kg_build.loading import load
from newsdata.errors import NewskgError, Unavailable
from newsdata.settings import GraphSettings
from tests.cypher.sample import sample_graph

SETTINGS = GraphSettings()


@pytest.fixture(scope="module")
def pool(built):
    pool = StorePool(size=1, queue=8, seconds=120)
    yield pool
    pool.close()


def test_threads_that_share_a_store_each_get_their_own_answer(built, pool):
    def doubled(number):
        with pool.lend(built, SETTINGS) as store:
            return store, store.query("RETURN 2 * $n AS n", {"n": number})[0]["n"]

    with ThreadPoolExecutor(8) as threads:
        stores, answers = zip(*threads.map(doubled, range(40)), strict=True)
    assert answers == tuple(range(0, 80, 2))
    assert len(set(stores)) == 1


def test_a_thread_that_asks_again_goes_behind_one_that_waits(tmp_path):
    pool, order = StorePool(size=1, queue=8, seconds=120), []

    def use(name):
        with pool.lend(tmp_path, SETTINGS):
            order.append(name)

    with ThreadPoolExecutor(1) as threads:
        with pool.lend(tmp_path, SETTINGS):
            threads.submit(use, "waiting")
            while not pool._waiting:
                time.sleep(0.01)
        use("again")
    assert order == ["waiting", "again"]


def test_a_kept_store_follows_a_new_build(built, pool):
    def names():
        with pool.lend(built, SETTINGS) as store:
            return [row["name"] for row in store.named("search", {"name": "halden"})]

    assert names() == ["Halden"]
    graph = sample_graph()
    renamed = graph.entities.with_columns(graph.entities["name"].replace("Halden", "Halden AS"))
    with open_store(built, SETTINGS) as builder:
        load(replace(graph, entities=renamed), builder, "workspace", "later")
    assert names() == ["Halden AS"]


def test_a_kept_store_follows_the_settings_and_outlives_a_refusal(built, pool):
    query = "UNWIND [1, 2] AS n RETURN n"
    one_row = GraphSettings(query_rows=1)
    with pytest.raises(NewskgError, match="more than 1 rows"), pool.lend(built, one_row) as store:
        store.query(query)
    with pool.lend(built, SETTINGS) as store:
        assert len(store.query(query)) == 2


@pytest.mark.parametrize("built", ["embedded"], indirect=True)
def test_a_killed_engine_is_replaced(built, pool):
    with pool.lend(built, SETTINGS) as store:
        store.query("RETURN 1")
        engine = psutil.Process(store._engine._process.pid)
    engine.kill()
    engine.wait()
    with pool.lend(built, SETTINGS) as store:
        assert store.query("RETURN 1 AS n") == [{"n": 1}]


@pytest.mark.parametrize(("queue", "seconds"), [(0, threading.TIMEOUT_MAX), (1, 0.01)])
def test_a_full_pool_refuses_and_then_recovers(tmp_path, queue, seconds):
    pool = StorePool(1, queue, seconds)
    with (
        pool.lend(tmp_path, SETTINGS) as first,
        pytest.raises(Unavailable, match="busy"),
        pool.lend(tmp_path, SETTINGS),
    ):
        pass
    with pool.lend(tmp_path, SETTINGS) as again:
        assert again is first
