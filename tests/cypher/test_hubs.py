"""The hubs' shortcuts, on both stores. The expected rows are the store's answers without them."""

import json

import pytest

from cypher import hubs, open_store
from kg_build.hubs import precompute_hubs
from kg_build.loading import load
from newsdata.settings import GraphSettings
from tests.cypher.simulated import simulated_graph

LISTS = [name for name in hubs.KEPT_FROM if name != "profile"]
PAGES = [{}, {"limit": 0}, {"limit": 1}, {"limit": 4}, {"limit": 6}]
CASES = [
    ("profile", {}),
    *((name, page) for name in LISTS for page in PAGES),
    *((name, {"limit": 2, "skip": 3}) for name in ("timeline", "events", "quotes", "relations")),
    ("timeline", {"limit": 2, "skip": 5}),
    ("timeline", {"limit": 2, "until": "2024-03-02"}),
    ("events", {"limit": 2, "order": "earliest"}),
    ("relations", {"limit": 2, "relation": "RELATED_TO"}),
    ("co_occurring", {"limit": 2, "min_sentences": 5}),
]


@pytest.fixture(scope="module")
def store(built):
    with open_store(built, GraphSettings(hub_articles=10)) as store:
        load(simulated_graph(range(40)), store, "workspace", "simulated")
        yield store


def saved_files(store):
    return list(store.manifest_folder.rglob("hub.*"))


@pytest.mark.parametrize("saved_rows", [6, 200])
def test_every_page_and_filter_gives_the_rows_that_the_store_has(store, monkeypatch, saved_rows):
    def answers():
        for hub in "e0", "e2":
            for name, values in CASES:
                rows = store.named(name, {"entity": hub} | values)
                yield hub, name, values, rows.columns, list(rows)
        for name in "events", "stories", "quotes":
            for values in *PAGES, {"limit": 2, "skip": 1}, {"since": "2024-03-02"}:
                yield name, values, list(store.named(name, values))

    monkeypatch.setattr(hubs, "SAVED_ROWS", saved_rows)
    before, expected = len(saved_files(store)), list(answers())
    precompute_hubs(store)
    assert len(saved_files(store)) >= before + 3
    assert list(answers()) == expected


def test_a_hubs_queries_start_from_what_is_saved_unless_that_is_damaged(store):
    def shown(entity):
        return [row["article_id"] for row in store.named("timeline", {"entity": entity})]

    precompute_hubs(store)
    whole = shown("e0")
    for file in saved_files(store):
        file.write_text(json.dumps({"timeline": {"first": [f"Article:{whole[3]}"]}}))
    assert (shown("e0"), shown("only7")) == ([whole[3]], ["a7"])
    for file in saved_files(store):
        file.write_text("[[")
    assert shown("e0") == whole


def test_a_load_deletes_the_shortcuts_of_the_graph_before(store):
    precompute_hubs(store)
    assert saved_files(store)
    load(simulated_graph(range(1, 41)), store, "workspace", "later")
    assert not saved_files(store)
