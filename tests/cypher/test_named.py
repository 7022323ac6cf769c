"""The shipped queries on both stores, against answers worked out from the sample graph."""

import logging
import re
from math import log, sqrt

import pytest

from cypher import guard, named_queries
from cypher.spelling import misspellings
from newsdata.errors import NewskgError
from tests.cypher.sample import NEWS_LABELS, ODD_NAMES, day
from tests.newskg.manual.blocks import ROOT, blocks_of


def pick(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def ids(rows, column="id"):
    return [row[column] for row in rows]


@pytest.mark.parametrize("query", named_queries().values(), ids=lambda query: query.name)
def test_a_header_declares_exactly_the_parameters_of_a_read_only_query(query):
    declared = {parameter.name for parameter in query.parameters}
    assert declared == set(re.findall(r"\$(\w+)", re.sub(r"//.*", "", query.text)))
    assert query.description
    guard.check(query.text, declared)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        *((name, f"odd{number}") for number, name in enumerate(ODD_NAMES)),
        ("  ada  QUILL ", "ada"),
        ("norvik inc.", "norvik"),
        ("q585", "oslo"),
        ("holdings", "holdings"),
        ("O’Brien", "odd2"),
        ("ZOE\N{COMBINING DIAERESIS}", "odd3"),
        ("ZOE", "zoe"),
        ("Nórway", "norway"),
        ("detach delete", "odd4"),
    ],
)
def test_an_entity_is_found_as_people_type_it(store, typed, expected):
    assert store.resolve(typed) == expected


def test_a_shared_name_means_the_most_mentioned_and_the_others_are_noted(store, caplog):
    with caplog.at_level(logging.INFO, "cypher"):
        assert store.resolve("Quill") == "ada"
    assert "Tom Quill (Person, tom)" in caplog.text


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("relations", {"entity": "Ada Qull"}, "No entity is called 'Ada Qull'"),
        ("relations", {"entity": "Hald"}, "No entity is called 'Hald'"),
        ("relations", {"entity": " "}, "must be a name"),
        ("relations", {}, "needs -p entity=VALUE"),
        ("relations", {"entty": "Oslo"}, "Did you mean 'entity'"),
        ("relation", {}, "Did you mean 'relations'"),
        ("top_entities", {"limit": "ten"}, "limit must be a whole number"),
        ("top_entities", {"limit": "-1"}, "limit must be a whole number"),
        ("top_entities", {"type": "Persons"}, "Did you mean 'Person'"),
        ("trending", {"at": "03/04/2024"}, "at must be a date or time"),
        ("related_articles", {"article": "07"}, "no article with the id '07'"),
        ("evidence", {"fact": "ada"}, "no fact with the id 'ada'"),
    ],
)
def test_a_wrong_name_or_value_is_explained(store, name, parameters, message):
    with pytest.raises(NewskgError, match=message):
        store.named(name, parameters)


def test_a_correction_takes_only_a_whole_name_that_one_entity_has(store):
    typed = ["ms. quill", "tom", "Zoe", "Zoë", "Q585"]
    found = [store.resolve(name, exact=True) for name in typed]
    assert found == ["ada", "tom", "zoe", "odd3", "oslo"]
    with pytest.raises(NewskgError, match=r"may mean Ada Quill \(Person, ada\), Tom Quill"):
        store.resolve("Quill", exact=True)
    with pytest.raises(NewskgError, match="No entity is called"):
        store.resolve("detach delete", exact=True)


@pytest.mark.parametrize(
    ("query", "hints"),
    [
        ("MATCH (p:Persn) RETURN p", ["label 'Persn'. Did you mean 'Person'?"]),
        ("MATCH (p) WHERE p:Place|organisation RETURN p", ["Did you mean 'Organization'?"]),
        ("MATCH ()-[:OWNS|LEEDS*1..2]->() RETURN 1", ["type 'LEEDS'. Did you mean 'LEADS'?"]),
        ("MATCH (p {nmae: 'x'}) RETURN p.artcles", ["mean 'name'?", "mean 'articles'?"]),
        ("MATCH (a) WHERE EXISTS { (a)--(:`Zebra`) } RETURN a", ["label 'Zebra'. To list"]),
        ("MATCH (w:Work)-[:ADVISES]-(a) RETURN ':Persn', a.published_at.year // :Persn", []),
        (
            "MATCH (e) WITH collect({nam: e, b: 1.5}) AS l RETURN [x IN l WHERE x:Entity | x.nam]",
            [],
        ),
    ],
)
def test_a_name_that_the_graph_lacks_is_pointed_out(store, query, hints):
    found = misspellings(query, store.query)
    assert len(found) == len(hints), found
    assert all(hint in message for hint, message in zip(hints, found, strict=True)), found


def test_no_name_that_the_graph_has_is_called_a_misspelling(store):
    [row] = store.query(
        "MATCH (a)-[r]-() RETURN collect([keys(a) + keys(r), labels(a), type(r)]) AS all"
    )
    properties = {f"n.{key}" for keys, _, _ in row["all"] for key in keys if key[0] != "_"}
    kinds = {f"n:{name}" for _, labels, kind in row["all"] for name in [*labels, kind]}
    for names in (properties, kinds):
        assert misspellings(f"MATCH (n) RETURN {', '.join(names)}", store.query) == []


def test_search_finds_part_of_a_name(store):
    assert ids(store.named("search", {"name": "NORV"})) == ["norvik", "holdings"]
    assert store.named("search", {"name": "odd"}) == [], "part of an id is not part of a name"


def test_search_puts_the_beginning_of_a_word_before_its_middle(store):
    # Norvik is in more articles than O'Brien.
    assert ids(store.named("search", {"name": "o", "limit": 3})) == ["oslo", "odd2", "norvik"]


def test_an_articles_entities_come_with_its_spellings(store):
    rows = store.named("article_entities", {"article": "a4"})
    assert pick(rows, "id", "type", "names") == [
        ("ada", "Person", ["Ada Quill"]),
        ("holdings", "Organization", ["Norvik Holdings"]),
    ]


def test_neighbours_are_counted_as_entities_and_listed_as_edges(store):
    # Ada: 1 + 3 x 2 and two sentences. Oslo: 1 + 3 x 1. Halden: two verbs.
    rows = store.named("neighbours", {"entity": "Norvik", "limit": 2})
    assert pick(rows, "id", "relation", "sentence", "article_id") == [
        ("ada", "LEADS", "Norvik's chief is Ada Quill.", "7"),
        ("ada", "CO_OCCURS", "Ada Quill heads Norvik.", "007"),
        ("oslo", "BASED_IN", "Norvik is based in Oslo.", "007"),
    ]
    rest = store.named("neighbours", {"entity": "Norvik", "skip": 2})
    assert pick(rest, "id", "predicate") == [("halden", "pay"), ("halden", "sue")]


def test_edges_among_entities_stay_among_them(store):
    rows = store.named("among", {"ids": "oslo,norway,ada,nobody"})
    assert pick(rows, "subject_id", "relation", "object_id") == [
        ("ada", "CO_OCCURS", "oslo"),
        ("oslo", "LOCATED_IN", "norway"),
    ]


def test_relations_can_be_counted_chosen_and_paged(store):
    counts = store.named("relation_counts", {"entity": "Norvik"})
    assert pick(counts, "relation", "relations") == [
        ("BASED_IN", 1),
        ("LEADS", 1),
        ("RELATED_TO", 2),
    ]
    chosen = {"entity": "Norvik", "relation": "leads,based_in", "skip": 1}
    assert ids(store.named("relations", chosen), "relation") == ["BASED_IN"]


def test_activity_is_by_the_quarter_of_an_hour(store):
    rows = store.named("activity", {"entity": "Ada Quill", "until": day(21)})
    assert pick(rows, "epoch_seconds", "articles") == [(int(day(n).timestamp()), 1) for n in (1, 2)]


def test_shared_articles_mention_both(store):
    rows = store.named("shared_articles", {"from": "Ada Quill", "to": "Norvik"})
    assert ids(rows, "article_id") == ["7", "007"]


def test_the_latest_facts_are_typed(store):
    assert ids(store.named("latest_facts", {"articles": 2}), "fact_id") == ["f6", "f2"]


def test_witnesses_are_articles_that_mention_an_entity(store):
    [row] = store.witnesses(["tom", "007"])
    assert (row["id"], len(row["witnesses"]), "a3" in row["witnesses"]) == ("tom", 2, True)


def test_a_store_tells_whether_it_has_names_from_any_of_some_articles(store):
    assert store.has_mentions_in(["missing", "a3"])
    assert not store.has_mentions_in(["missing", "tom"])


def test_top_entities_go_by_articles(store):
    rows = store.named("top_entities", {"type": "person", "limit": "5"})
    assert pick(rows, "id", "articles") == [("ada", 3), ("tom", 2)]


def test_a_profile_is_of_the_entity_and_not_the_article_with_its_id(store):
    rows = store.named("profile", {"entity": "ada"})
    columns = "name", "articles", "mentions", "facts", "first_seen", "last_seen"
    assert pick(rows, *columns) == [("Ada Quill", 3, 6, 2, day(1), day(21))]
    unmentioned = store.named("profile", {"entity": "Norway"})
    assert pick(unmentioned, *columns) == [("Norway", 0, 0, 0, None, None)]


def test_relations_come_typed_first_with_their_surest_sentence(store):
    rows = store.named("relations", {"entity": "Norvik"})
    assert pick(rows, "subject", "relation", "predicate", "object", "sentence") == [
        ("Ada Quill", "LEADS", None, "Norvik", "Norvik's chief is Ada Quill."),
        ("Norvik", "BASED_IN", None, "Oslo", "Norvik is based in Oslo."),
        ("Norvik", "RELATED_TO", "pay", "Halden", "Norvik paid Halden."),
        ("Norvik", "RELATED_TO", "sue", "Halden", "Norvik sued Halden."),
    ]
    imported = store.named("relations", {"entity": "Oslo", "relation": "located_in"})
    assert pick(imported, "object", "origin", "sentence") == [("Norway", "imported", None)]


def test_two_stated_relations_beat_one_shared_sentence(store):
    rows = store.named("paths", {"from": "Oslo", "to": "Ada Quill"})
    assert pick(rows, "path", "hop", "subject", "relation", "object", "fact_id", "article_id") == [
        (1, 1, "Norvik", "BASED_IN", "Oslo", "f3", "007"),
        (1, 2, "Ada Quill", "LEADS", "Norvik", "f2", "7"),
        (2, 1, "Oslo", "CO_OCCURS", "Ada Quill", None, "007"),
    ]
    assert rows[2]["sentence"] == "Oslo woke before Ada Quill."


def test_a_path_may_take_four_hops(store):
    rows = store.named("paths", {"from": "Tom Quill", "to": "Norway"})
    assert pick(rows, "path", "relation", "sentence") == [
        (1, "ADVISES", "Tom Quill advises Halden."),
        (1, "RELATED_TO", "Norvik paid Halden."),
        (1, "BASED_IN", "Norvik is based in Oslo."),
        (1, "LOCATED_IN", None),
    ]


@pytest.mark.parametrize("other", ["C++", "Oslo"])
def test_no_path_gives_no_rows(store, other):
    assert store.named("paths", {"from": "Oslo", "to": other}) == []


def test_a_timeline_is_latest_first_and_can_be_bounded(store):
    rows = store.named("timeline", {"entity": "Ada Quill"})
    assert pick(rows, "published_at", "article_id", "facts") == [
        (day(21), "a4", []),
        (day(2), "7", ["Norvik's chief is Ada Quill."]),
        (day(1), "007", ["Ada Quill heads Norvik."]),
    ]
    # 13:00 at +02:00 is before noon in UTC.
    window = {"entity": "ada", "since": "2024-03-02T13:00+02:00", "until": "2024-03-21"}
    assert ids(store.named("timeline", window), "article_id") == ["7"]


def test_co_occurrence_is_ranked_by_npmi(store):
    def npmi(both, one, other):
        return round(log((both / 5) / (one / 5 * other / 5)) / -log(both / 5), 3)

    rows = store.named("co_occurring", {"entity": "Ada Quill"})
    assert pick(rows, "id", "sentences", "npmi") == [
        ("norvik", 2, npmi(2, 3, 2)),
        ("oslo", 1, npmi(1, 3, 2)),
    ]


def test_trends_count_back_from_the_latest_article_or_from_at(store):
    # Two recent and two earlier articles count; the near-duplicate does not.
    assert pick(store.named("trending"), "id", "recent", "earlier", "score") == [
        ("tom", 2, 0, 2.0),
        ("odd3", 1, 0, 1.0),
    ]
    then = store.named("trending", {"at": "2024-03-03", "days": "1"})
    assert pick(then, "id", "recent", "earlier") == [("halden", 1, 0)]


def test_related_articles_share_rare_entities(store):
    rows = store.named("related_articles", {"article": "007"})
    rare, common = sqrt(0.25 * 0.25) * log(1 + 5 / 2), sqrt(0.25 * 0.25) * log(1 + 5 / 3)
    assert pick(rows, "article_id", "score", "shared") == [
        ("7", round(rare + common, 3), ["Norvik", "Ada Quill"]),
        ("a3", round(rare, 3), ["Oslo"]),
        ("a4", round(common, 3), ["Ada Quill"]),
    ]
    assert ids(store.named("related_articles", {"article": "7"}), "article_id") == ["007", "a3"]


def test_evidence_is_found_by_fact_and_by_edge(store):
    rows = store.named("evidence", {"fact": "f1"})
    assert pick(rows, "sentence", "article_id") == [("Ada Quill heads Norvik.", "007")]
    between = store.named("evidence_between", {"from": "Norvik", "to": "Ada Quill"})
    assert ids(between, "fact_id") == ["f2", "f1"]


def test_likely_duplicates_do_not_include_people_who_share_a_surname(store):
    assert pick(store.named("duplicates"), "id", "other_id", "reason") == [
        ("norvik", "holdings", "shorter name")
    ]


def test_stories_and_near_duplicates(store):
    assert ids(store.named("story", {"article": "7"}), "article_id") == ["007", "7", "a4"]
    assert ids(store.named("story", {"article": "a3"}), "article_id") == ["a3"]
    assert pick(store.named("duplicate_articles"), "article_id", "duplicate_of") == [("a4", "7")]


def test_the_manual_lists_every_query_with_its_parameters(pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "graph.md").read_text(encoding="utf-8")
    for query in named_queries().values():
        listed = ", ".join(f"**{p.name}**" if p.required else p.name for p in query.parameters)
        assert re.search(rf"\| `{query.name}` \|.*\| {re.escape(listed)} \|", manual), query.name


def test_the_cookbook_finds_the_same_in_either_store(store):
    recipes = [b.code for b in blocks_of(ROOT / "docs" / "graph.md") if b.language == "cypher"]
    recipes = [recipe for recipe in recipes if not re.search(NEWS_LABELS, recipe)]
    names = {"name": "Ada Quill", "other": "Tom Quill", "who": "ada"}
    found = [len(store.query(recipe, names)) for recipe in recipes]
    assert found == [1, 2, 4, 0, 0, 0, 2, 2, 0, 1, 2]
