"""Models read the whole graph, in several queries, while a build may be loading it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cypher import GraphStore, open_store
from cypher.loading import GraphWriter
from kg_build.loading import load
from newsdata.storage import WorkspaceStorage
from newskg.datasets import read_graph
from tests.cypher.sample import sample_graph
from tests.cypher.test_loading import changed_graph

PATIENCE = 120


@pytest.fixture(params=["embedded", "neo4j"])
def storage(request, tmp_path):
    if request.param == "neo4j":
        request.getfixturevalue("neo4j_env")
    storage = WorkspaceStorage(tmp_path)
    storage.create()
    put(storage, sample_graph())
    return storage


def put(storage, graph):
    with open_store(storage.root, storage.settings.graph) as store:
        load(graph, store, storage.catalogue.workspace_id, "build")


def test_a_read_that_a_load_overtakes_gives_the_new_graph_whole(storage, monkeypatch):
    edges, loads = GraphStore.edges, [changed_graph()]

    def edges_after_a_load(store):
        if loads:
            put(storage, loads.pop())
        return edges(store)

    monkeypatch.setattr(GraphStore, "edges", edges_after_a_load)
    graph = read_graph(storage)
    assert "tom" not in graph.entities["id"]
    assert "new" in graph.mentions["article_id"]


@pytest.mark.parametrize("storage", ["neo4j"], indirect=True)
def test_a_read_waits_for_a_load_that_is_half_done(storage, monkeypatch):
    write_lock, remove_nodes = GraphStore.write_lock, GraphWriter._remove_nodes
    waiting, reads = threading.Event(), []

    def announced_lock(store):
        if threading.current_thread() is not threading.main_thread():
            waiting.set()
        return write_lock(store)

    def remove_nodes_while_read(*arguments):
        reads.append(threads.submit(read_graph, storage))
        assert waiting.wait(PATIENCE)
        return remove_nodes(*arguments)

    monkeypatch.setattr(GraphStore, "write_lock", announced_lock)
    monkeypatch.setattr(GraphWriter, "_remove_nodes", remove_nodes_while_read)
    with ThreadPoolExecutor(1) as threads:
        put(storage, changed_graph())
    assert "tom" not in reads[0].result().entities["id"]
