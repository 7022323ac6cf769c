"""What commands, the Python API and the REST API show of a graph that lags behind the catalogue."""

import pytest

from newsdata.errors import NotFound
from newskg.datasets import feed_dataset, read_graph


def relations(workspace, name):
    return [row["relation"] for row in workspace.graph.entity(name).relations]


def test_what_the_next_build_will_drop_is_hidden_at_once(workspace):
    graph = workspace.graph
    with graph.keep_open():
        [birth] = graph.entity("Leeds").relations
        assert {"WORKS_FOR", "FOUNDED"} <= set(relations(workspace, "Tom Weller"))
        madrid = graph.entity("Madrid").entity["id"]

        graph.curation.reject(birth["fact_id"], wait=False)
        assert relations(workspace, "Leeds") == []
        assert "BORN_IN" not in [hop["relation"] for hop in graph.path("Ada Quill", "Leeds")]

        workspace.articles.put({"id": "a2", "title": "Corrected", "body": "Profits rose."})
        weller = graph.entity("Tom Weller")
        assert "WORKS_FOR" not in relations(workspace, "Tom Weller")
        assert "FOUNDED" in relations(workspace, "Tom Weller")
        shown = repr([list(weller.timeline), list(graph.neighbours("Tom Weller"))])
        assert ("works for" in shown, "Profits rise" in shown) == (False, False)

        workspace.articles.remove("a5", wait=False)
        assert (graph.search("Madrid"), graph.get(madrid)) == ([], None)
        assert "Madrid" not in [row["name"] for row in graph.entity("Lisbon").co_occurring]
        with pytest.raises(NotFound):
            graph.entity(madrid)


def test_a_feed_has_no_fact_to_quote_that_is_rejected_or_edited_away(workspace):
    storage = workspace.storage
    graph = read_graph(storage)

    def quotable():
        facts = feed_dataset(storage, storage.catalogue.articles(), graph, []).read_graph().facts
        return dict(facts["relation", "id"].iter_rows())

    before = quotable()
    assert set(before) == {"LEADS", "WORKS_FOR", "FOUNDED"}
    workspace.graph.curation.reject(before["LEADS"], wait=False)
    workspace.articles.put({"id": "a2", "body": "Profits rose."})
    workspace.articles.put({"id": "a3", "title": "Another headline"})
    assert set(quotable()) == {"FOUNDED"}
