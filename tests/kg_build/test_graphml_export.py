import networkx as nx
from lxml import etree

from kg_build.exports import export_graph
from kg_build.tables import GraphTables
from newsdata import graph_schema
from tests.cypher.sample import news_graph
from tests.kg_build.knowledge_samples import entity, sample_graph, table


def read_back(graph, tmp_path):
    export_graph(graph, tmp_path / "graph.graphml", "first")
    return nx.read_graphml(tmp_path / "graph.graphml", force_multigraph=True)


def test_networkx_reads_typed_nodes_and_parallel_edges(tmp_path):
    graph = read_back(sample_graph(), tmp_path)
    assert (graph.number_of_nodes(), graph.number_of_edges()) == (4 + 1, 5 + 1 + 3)
    assert graph.nodes["entity:norvik"] == {
        "label": "Norvik",
        "type": "Organization",
        "qid": "Q901",
        "pagerank": 0.25,
        "community": 3,
    }
    edges = graph["entity:ada"]["entity:halden"].values()
    assert {(edge["relation"], edge["former"], edge["sentence"]) for edge in edges} == {
        ("FOUNDED", False, "Ada Quill founded Halden."),
        ("LEADS", True, "Ada Quill is the former chief of Halden."),
    }
    edges = graph["entity:ada"]["entity:norvik"].values()
    assert {edge["relation"]: edge["weight"] for edge in edges} == {"WORKS_FOR": 1, "CO_OCCURS": 4}


def test_events_quotes_offices_and_stories_are_nodes(tmp_path):
    graph = read_back(news_graph(), tmp_path)

    def around(node):
        edges = [*graph.in_edges(node, data="label"), *graph.out_edges(node, data="label")]
        return sorted(f"{label} {b if a == node else a}" for a, b, label in edges)

    event = graph.nodes["event:n1"]
    assert (event["label"], event["amount"]) == ("acquisition, happened", 10_300_000_000.5)
    assert around("event:n1") == [
        *("ACTOR entity:norvik", "PLACE entity:oslo"),
        *("REPORTS article:007", "REPORTS article:7", "TARGET entity:halden"),
    ]
    assert around("office:o1") == ["HOLDS entity:ada", "OF entity:norvik"]
    assert around("story:s1") == [f"PART_OF article:{id}" for id in ("007", "7", "a4")]
    assert "SPEAKER entity:ada" in around("quote:q1")
    assert all(kind for _, kind in graph.nodes(data="type"))


def test_parallel_edges_have_the_kinds_by_which_gephi_keeps_them_apart(tmp_path):
    export_graph(sample_graph(), tmp_path / "graph.graphml", "first")
    edges = list(etree.parse(tmp_path / "graph.graphml").iter("{*}edge"))
    kinds = {(edge.get("source"), edge.get("label"), edge.get("target")) for edge in edges}
    assert len(kinds) == len(edges)
    assert ("entity:ada", "FOUNDED", "entity:halden") in kinds


def test_odd_characters_leave_the_file_valid(tmp_path):
    odd = entity('"<&\x00', "AT&T </data> ]]> Zoë 😀\r\n\x0b\x00", "Organization")
    graph = GraphTables(
        entities=table(graph_schema.ENTITIES, odd),
        articles=table(graph_schema.ARTICLES, {"id": odd["id"]}),
    )
    labels = [label for _, label in read_back(graph, tmp_path).nodes(data="label")]
    assert labels == ["AT&T </data> ]]> Zoë 😀\r\n\ufffd\ufffd", '"<&\ufffd']


def test_an_empty_graph_is_valid(tmp_path):
    assert read_back(GraphTables(), tmp_path).number_of_nodes() == 0
