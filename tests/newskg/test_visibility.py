"""What commands, the Python API and the REST API show of a graph that lags behind the catalogue."""

from dataclasses import replace

import polars as pl
import pytest

from kg_build.tables import BuildOutput, table_path
from newsdata import graph_schema
from newsdata.errors import NotFound
from newsdata.files import current_version
from newskg.datasets import feed_dataset, read_graph
from tests.cypher.sample import frame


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

        # The words stay, and the speaker changes.
        assert [quote["speaker"] for quote in graph.quotes(article="a6")] == ["Maria Santos"]
        workspace.articles.put({"id": "a6", "body": "The port of Lisbon reopened, Ada Quill said."})
        workspace.articles.put({"id": "unbuilt", "body": "It waits for the next build."})
        assert graph.quotes(article="a6") == graph.events(article="unbuilt") == []

        workspace.articles.remove("a5", wait=False)
        assert (graph.search("Madrid"), graph.get(madrid)) == ([], None)
        assert "Madrid" not in [row["name"] for row in graph.entity("Lisbon").co_occurring]
        with pytest.raises(NotFound):
            graph.entity(madrid)


def test_a_feed_has_no_fact_to_quote_that_is_rejected_or_edited_away(workspace):
    storage = workspace.storage
    graph = read_graph(storage)

    def quotable():
        events = storage.catalogue.events.since()
        facts = (
            feed_dataset(storage, storage.catalogue.articles(), graph, events).read_graph().facts
        )
        return dict(facts["relation", "id"].iter_rows())

    before = quotable()
    assert set(before) == {"LEADS", "WORKS_FOR", "FOUNDED"}
    workspace.graph.curation.reject(before["LEADS"], wait=False)
    workspace.articles.put({"id": "a2", "body": "Profits rose."})
    workspace.articles.put({"id": "a3", "title": "Another headline"})
    assert set(quotable()) == {"FOUNDED"}


def test_a_feed_has_no_report_to_quote_that_is_rejected_or_edited_away(workspace):
    storage = workspace.storage
    graph = read_graph(storage)
    # The stories report no event twice, so their facts stand for reports. Rejections go by id.
    rejected = graph.facts.filter(relation="LEADS")["id"][0]
    of_event = pl.when(pl.col("relation") == "LEADS").then(pl.lit(rejected)).otherwise(pl.lit("e"))
    reports = graph.facts.with_columns(id="relation", event_id=of_event)
    workspace.graph.curation.reject(rejected, wait=False)
    workspace.articles.put({"id": "a2", "body": "Profits rose."})
    graph, events = replace(graph, told_reports=reports), storage.catalogue.events.since()
    dataset = feed_dataset(storage, storage.catalogue.articles(), graph, events)
    assert set(dataset.read_graph().told_reports["id"]) == {"FOUNDED"}


def test_a_feed_has_no_fact_to_quote_whose_sentence_reports_a_penalty(workspace):
    storage = workspace.storage
    facts = {fact["relation"]: fact for fact in BuildOutput(storage).table("facts").to_dicts()}
    reports = [facts["FOUNDED"] | {"kind": "penalty"}, facts["LEADS"] | {"kind": "deal"}]
    path = table_path(current_version(storage.graph_tables), "reports")
    frame(graph_schema.REPORTS, reports).write_parquet(path)
    assert set(read_graph(storage).facts["relation"]) == {"LEADS", "WORKS_FOR"}
