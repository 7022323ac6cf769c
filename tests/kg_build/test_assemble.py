from datetime import UTC, datetime

import polars as pl

from kg_build import assemble, tables
from kg_build.rules import Rules
from newsdata import graph_schema
from newsdata.tables import ARTICLES, CLICKS

COLUMNS = "article_id", "field", "sentence", "sentence_start", "sentence_end", "start", "entity_id"


def day(number):
    return datetime(2025, 3, number, tzinfo=UTC)


def mentions(*rows):
    return pl.DataFrame(rows, schema=COLUMNS, orient="row").with_columns(
        name="entity_id", text="entity_id"
    )


def pairs_of(mentions, texts):
    return assemble.quoted(assemble.pairs(assemble.shared_sentences(mentions).lazy()), texts)


def articles(*rows):
    return pl.DataFrame(rows, schema=ARTICLES)


def test_salience_is_a_share_of_the_heaviest_entity():
    edges = assemble.mention_edges(
        mentions(
            ("a", "title", 0, 0, 9, 0, "x"),
            ("a", "body", 1, 0, 9, 0, "x"),
            ("a", "body", 4, 20, 29, 20, "y"),
        )
    )
    # x weighs 3 * 1.5 + 1.25 = 5.75, and y weighs 1.1.
    assert edges.select("entity_id", "count", "salience").rows() == [("x", 2, 1.0), ("y", 1, 0.191)]


def test_a_pair_counts_once_a_sentence_and_quotes_the_closest():
    texts = articles({"id": "a", "body": "X and X, then Y. Y\nmet X. Z."})
    pairs = pairs_of(
        mentions(
            *(
                ("a", "body", 0, 0, 16, start, name)
                for start, name in [(0, "x"), (6, "x"), (14, "y")]
            ),
            *(("a", "body", 1, 17, 25, start, name) for start, name in [(17, "y"), (23, "x")]),
            ("a", "body", 2, 26, 28, 26, "z"),
        ),
        texts,
    )
    assert assemble.co_occurrences(pairs).rows() == [("x", "y", 2, "a", "Y met X.")]


def test_a_pair_in_several_parts_is_summed_and_quotes_the_first_of_the_closest():
    rows = [("x", "y", 2, "a", "Far", 9), ("x", "y", 1, "c", "Late", 4), ("x", "y", 3, "b", "B", 4)]
    pairs = pl.DataFrame(rows, schema=[*graph_schema.CO_OCCURRENCES, "gap"], orient="row")
    assert assemble.co_occurrences(pairs).rows() == [("x", "y", 6, "b", "B")]


def test_a_list_of_names_makes_no_pairs():
    def pairs(count):
        names = mentions(*(("a", "body", 0, 0, 4, n, f"e{n}") for n in range(count)))
        return len(pairs_of(names, articles({"id": "a", "body": "Team"})))

    assert (pairs(15), pairs(16)) == (105, 0)


def test_an_undated_article_counts_from_its_first_click_or_else_its_ingest():
    texts = articles(
        {"id": "a", "published_at": day(1), "ingested_at": day(9)},
        {"id": "b", "ingested_at": day(9)},
        {"id": "c", "ingested_at": day(9)},
    )
    logged = pl.DataFrame([("u", "a", day(5)), ("u", "b", day(5))], schema=CLICKS, orient="row")
    nodes = assemble.article_nodes(assemble.headings(texts), logged.drop("user_id"))
    assert nodes["dated_at"].to_list() == [day(1), day(5), day(9)]
    assert nodes["published_at"].to_list() == [day(1), None, None]


def test_a_fact_that_the_type_of_either_end_rules_out_is_dropped():
    kinds = ["Person", "Organization", "Place", "Concept"]
    named = pl.DataFrame({"id": kinds, "type": kinds})
    possible = [
        ("Person", "CITIZEN_OF", "Place"),
        ("Concept", "CITIZEN_OF", "Place"),
        ("Organization", "BASED_IN", "Place"),
        ("Place", "RELATED_TO", "Person"),
    ]
    impossible = [
        ("Organization", "CITIZEN_OF", "Place"),
        ("Person", "BASED_IN", "Place"),
        ("Person", "LIVES_IN", "Person"),
        ("Person", "SPOUSE_OF", "Organization"),
    ]
    columns = ["subject_id", "relation", "object_id"]
    facts = pl.DataFrame(possible + impossible, schema=columns, orient="row")
    assert assemble.with_valid_types(facts, named, Rules()).rows() == possible
    own = Rules.model_validate({"relations": {"BASED_IN": {"subject": ["Person"], "nouns": ["x"]}}})
    assert assemble.with_valid_types(facts, named, own).rows() == [*possible, impossible[1]]


def test_a_rule_named_like_a_newer_relation_keeps_its_default_of_any_type():
    named = pl.DataFrame({"id": ["a", "b"], "type": ["Place", "Organization"]})
    facts = pl.DataFrame({"subject_id": ["a"], "relation": ["CREATED"], "object_id": ["b"]})
    own = {name: {"verbs": ["create"]} for name in ("CREATED", "PART_OF", "HOLDS", "OF", "TARGET")}
    assert assemble.with_valid_types(facts, named, Rules()).is_empty()
    assert assemble.with_valid_types(facts, named, Rules(relations=own)).equals(facts)


def test_same_news_and_copies_are_renamed_when_their_earliest_article_goes():
    def graph(*rows):
        columns = "id", "same_news", "duplicate_of"
        rows = [dict(zip(columns, row, strict=False)) for row in rows]
        dated = [r | {"dated_at": datetime(2025, 3, 1 + n, tzinfo=UTC)} for n, r in enumerate(rows)]
        return tables.GraphTables(articles=pl.DataFrame(dated, graph_schema.ARTICLES))

    old = graph("aa", "zaa", "ca", "daa", "xx", "yxx", "q")
    carried = assemble.with_analytics_of(old, graph(*"zcdyq")).articles
    assert carried.select("id", "same_news", "duplicate_of").rows() == [
        ("z", "z", None),
        ("c", "z", None),
        ("d", "z", "z"),
        ("y", None, None),
        ("q", None, None),
    ]
