"""Precomputed rows for hubs, on both stores. The expected rows are the store's own answers."""

from dataclasses import replace

import polars as pl
import pytest

from cypher import hubs, open_store
from kg_build.loading import load
from newsdata.errors import NewskgError
from newsdata.settings import GraphSettings
from tests.cypher.sample import news_graph

LISTS = [name for name in hubs.PROFILE_QUERIES if name != "profile"]
PAGES = [{}, {"limit": 1}, {"limit": 2}, {"limit": 3}]
CASES = [
    ("profile", {}),
    *((name, page) for name in LISTS for page in PAGES),
    ("timeline", {"limit": 1, "skip": 1}),
    ("timeline", {"limit": 1, "skip": 2}),
    ("timeline", {"since": "2100"}),
    ("relations", {"relation": "LEADS"}),
    ("co_occurring", {"min_sentences": 2}),
]


@pytest.fixture
def store(built):
    # Ada Quill is in three articles, and Oslo in two.
    with open_store(built, GraphSettings(hub_articles=3)) as store:
        load(news_graph(), store, "workspace", "news")
        yield store


def answers(store):
    results = (store.named(name, {"entity": "ada"} | values) for name, values in CASES)
    return [(rows.columns, list(rows)) for rows in results]


@pytest.mark.parametrize("saved_rows", [2, 200])
def test_every_page_and_filter_gives_the_rows_that_the_store_has(store, monkeypatch, saved_rows):
    monkeypatch.setattr(hubs, "SAVED_ROWS", saved_rows)
    monkeypatch.setitem(hubs.PAGING, "limit", saved_rows)
    expected = answers(store)
    store.precompute_hubs()
    assert answers(store) == expected


def test_only_a_hubs_rows_are_saved_and_they_answer_in_place_of_the_store(store):
    store.precompute_hubs()
    files = list(store.manifest_folder.rglob("hub.*"))
    for file in files:
        file.write_text('[["name"], [{"name": "saved"}]]')
    assert store.named("profile", {"entity": "Ada Quill"}) == [{"name": "saved"}]
    assert store.named("profile", {"entity": "oslo"})[0]["name"] == "Oslo"
    for file in files:
        file.write_text("[[")
    assert store.named("profile", {"entity": "ada"})[0]["name"] == "Ada Quill"


def test_the_limit_on_rows_holds_for_saved_rows(store):
    store.precompute_hubs()
    store.settings = GraphSettings(query_rows=2)
    with pytest.raises(NewskgError, match="more than 2 rows"):
        store.named("timeline", {"entity": "ada"})


@pytest.mark.parametrize("during", [False, True], ids=["after", "during"])
def test_a_load_leaves_no_saved_text_of_the_graph_before(store, monkeypatch, during):
    graph, save = news_graph(), store.write_lock
    retitled = replace(graph, articles=graph.articles.with_columns(title=pl.lit("Corrected")))

    def correct():
        with open_store(store.workspace, store.settings) as builder:
            load(retitled, builder, "workspace", "later")

    if during:
        monkeypatch.setattr(store, "write_lock", lambda: correct() or save())
    store.precompute_hubs()
    if not during:
        assert list(store.manifest_folder.rglob("hub.*"))
        correct()
    assert not list(store.manifest_folder.rglob("hub.*"))
    assert {row["title"] for row in store.named("timeline", {"entity": "ada"})} == {"Corrected"}
