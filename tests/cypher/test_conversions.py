"""A query's nodes and relationships in networkx and torch-geometric, from each store."""

import math

import pytest
import torch

from newsdata.errors import NewskgError
from newskg.results import Results
from newskg.results.conversions import PropertyGraph
from tests.cypher.sample import day, news_graph, sample_graph

EVERYTHING = "MATCH (a) OPTIONAL MATCH (a)-[r]->() RETURN a, r"


def result(rows):
    return Results(rows, rows.columns)


def ties(network):
    return [(a, edge.get("predicate", edge["type"]), b) for a, b, edge in network.edges(data=True)]


def test_each_store_gives_the_graph_that_was_loaded_in_the_same_order(store):
    network = result(store.query(EVERYTHING)).to_networkx()
    loaded = PropertyGraph.of_graph(sample_graph()).to_networkx()
    assert list(network.nodes(data=True)) == list(loaded.nodes(data=True))
    assert list(network.edges(data=True)) == list(loaded.edges(data=True))
    # Articles, categories, entities and facts; then IN_CATEGORY, MENTIONS, three edges for each
    # fact, relations and CO_OCCURS.
    assert (len(network), network.size()) == (5 + 2 + 15 + 6, 3 + 13 + 3 * 6 + 6 + 3)
    assert network.nodes["Article:ada"] == {
        "labels": ["Article"],
        "id": "ada",
        "title": "Title ada",
        "dated_at": day(22),
    }
    assert network.nodes["Entity:ada"]["name"] == "Ada Quill"
    assert {"Article:007", "Article:7", "Category:sport"} < set(network)


def test_the_whole_graph_has_its_events_quotes_offices_and_stories():
    data = PropertyGraph.of_graph(news_graph()).to_torch_geometric()
    assert data.names["NewsEvent"] == ["acquisition, happened", "charge, happened"]
    assert data["Quote"].x.tolist() == [[0] * 13 + [1, 0, 0]]
    assert data["Article", "PART_OF", "Story"].num_edges == 3
    assert data["Entity", "PART_OF", "Entity"].num_edges == 1
    assert data["Entity", "HOLDS", "Office"].former.tolist() == [0, 1]


def test_parallel_edges_stay_and_one_that_many_rows_hold_counts_once(store):
    query = """MATCH p = (:Entity {id: 'halden'})<-[r:RELATED_TO]-()<-[:LEADS]-()
               RETURN {deep: [p]} AS nested, r"""
    assert ties(result(store.query(query)).to_networkx()) == [
        ("Entity:ada", "LEADS", "Entity:norvik"),
        ("Entity:norvik", "pay", "Entity:halden"),
        ("Entity:norvik", "sue", "Entity:halden"),
    ]


def test_a_shipped_querys_edges_convert_and_a_hop_of_two_paths_is_one_edge(store):
    hops = result(store.named("paths", {"from": "ada", "to": "norway"}))
    assert [hop["relation"] for hop in hops].count("LOCATED_IN") == 1
    again = Results([*hops, *(hop | {"path": 9} for hop in hops)], hops.columns)
    assert ties(again.to_networkx()) == [
        ("Entity:ada", "CO_OCCURS", "Entity:oslo"),
        ("Entity:oslo", "LOCATED_IN", "Entity:norway"),
    ]
    network = result(store.named("neighbours", {"entity": "ada", "limit": 1})).to_networkx()
    edge = network["Entity:ada"]["Entity:norvik"][1]
    assert (edge["type"], edge["sentence"]) == ("LEADS", "Norvik's chief is Ada Quill.")
    assert not {"id", "name", "articles"} & set(edge)


def test_hetero_data_maps_back_to_ids_and_has_the_numbers_as_tensors(store):
    data = result(store.query(EVERYTHING)).to_torch_geometric()
    assert data.validate()
    assert data.ids["Article"] == ["007", "7", "a3", "a4", "ada"]
    assert data["Article"].published_at[0].item() == pytest.approx(day(1).timestamp(), abs=1e-6)
    assert math.isnan(data["Article"].published_at[4])
    names = data.names["Entity"]
    verbs = data["Entity", "RELATED_TO", "Entity"]
    assert [[names[n] for n in ends] for ends in verbs.edge_index] == [
        ["Norvik", "Norvik"],
        ["Halden", "Halden"],
    ]
    assert verbs.confidence.tolist() == pytest.approx([0.6, 0.5])
    ada = data.ids["Entity"].index("ada")
    assert data["Entity"].x[ada].tolist() == [0, 0, 1, 0, 1, *[0] * 11]
    assert data["Entity"].articles[ada].item() == 3
    part = data.subgraph({"Article": torch.tensor([4, 1])})
    assert [part.ids["Article"][n] for n in part["Article"].n_id] == ["ada", "7"]
    loaded = PropertyGraph.of_graph(sample_graph()).to_torch_geometric()
    assert (data.metadata(), data.ids) == (loaded.metadata(), loaded.ids)
    for edges in data.edge_types:
        assert data[edges].edge_index.equal(loaded[edges].edge_index)


def test_hetero_data_goes_through_transforms_batches_and_a_layer():
    data = PropertyGraph.of_graph(sample_graph()).to_torch_geometric()
    from torch_geometric.data import Batch
    from torch_geometric.loader.utils import filter_hetero_data
    from torch_geometric.nn import HeteroConv, SimpleConv
    from torch_geometric.transforms import ToUndirected

    both_ways = ToUndirected()(data)
    layer = HeteroConv({edges: SimpleConv() for edges in both_ways.edge_types})
    summed = layer(both_ways.x_dict, both_ways.edge_index_dict)
    # Article 007 has a category, two facts, and three entities: a person, a company and a place.
    assert summed["Article"][0].tolist() == [0, 1, 3, 2, 1, 1, 1, *[0] * 9]
    assert Batch.from_data_list([data, data]).num_edges == 2 * data.num_edges
    # The last step of a NeighborLoader, whose sampler needs a compiled extension.
    sampled = filter_hetero_data(data, {"Article": torch.tensor([2])}, {}, {}, {})
    assert sampled.ids["Article"][sampled["Article"].n_id] == "a3"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("MATCH (p:Person) RETURN p.name AS name", "no graph in the columns name.*RETURN a, r, b"),
        ("MATCH (a)-[r:LEADS]->() RETURN a, r", "LEADS relationship without its nodes"),
    ],
)
def test_a_result_that_is_no_graph_says_what_to_return(store, query, message):
    with pytest.raises(NewskgError, match=message):
        result(store.query(query)).to_networkx()


@pytest.mark.parametrize("query", ["MATCH (n:Event) RETURN n", "MATCH (n:Event) RETURN collect(n)"])
def test_no_match_is_an_empty_graph(store, query):
    nothing = result(store.query(query))
    assert len(nothing.to_networkx()) == 0
    assert nothing.to_torch_geometric().node_types == []
