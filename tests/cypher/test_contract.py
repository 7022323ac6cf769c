"""What every store must do. Each test runs on the embedded store and on a real Neo4j."""

import math
from datetime import UTC, date, datetime, time, timedelta, timezone

import pytest

from cypher import open_store
from newsdata.errors import NewskgError
from newsdata.settings import GraphSettings
from tests.cypher.sample import ODD_NAMES, day

OSLO = {
    "labels": ["Entity", "Place"],
    "id": "oslo",
    "name": "Oslo",
    "aliases": [],
    "articles": 2,
    "qid": "Q585",
    "type": "Place",
}
LOCATED = {"type": "LOCATED_IN", "confidence": 1.0, "former": False, "origin": "imported"}


def value(store, expression, **parameters):
    return store.query(f"RETURN {expression} AS value", parameters)[0]["value"]


def test_state_names_the_build_and_counts_its_tables(store):
    state = store.state()
    assert (state.status, state.build_id, state.workspace_id) == ("finished", "build", "workspace")
    assert (state.counts["articles"], state.counts["facts"]) == (5, 6)


def test_nodes_and_relationships_are_plain_and_hide_bookkeeping(store):
    [row] = store.query("MATCH (n {id: 'oslo'})-[r:LOCATED_IN]->() RETURN n, r, properties(r) AS p")
    assert list(row["n"].items()) == list(OSLO.items())
    assert row["r"] == {**LOCATED, "support": 0}
    assert list(row["p"]) == ["confidence", "former", "origin", "support"]


def test_a_path_alternates_and_keeps_each_direction(store):
    [row] = store.query("MATCH p = ({id: 'norway'})<-[:LOCATED_IN]-() RETURN p")
    norway, step, oslo = row["p"]
    assert (norway["name"], oslo) == ("Norway", OSLO)
    assert step == {**LOCATED, "support": 0, "from": "oslo", "to": "norway"}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[1, 2.0, true, null, 'Zoë 😀']", [1, 2.0, True, None, "Zoë 😀"]),
        ("{b: {c: [1]}, a: 9007199254740993}", {"a": 9007199254740993, "b": {"c": [1]}}),
        ("1.0 / 0", math.inf),
        ("date('2024-02-29')", date(2024, 2, 29)),
        ("localdatetime('2024-02-29T10:30')", datetime(2024, 2, 29, 10, 30)),
        ("datetime('2024-02-29T10:30Z')", datetime(2024, 2, 29, 10, 30, tzinfo=UTC)),
        ("time('10:30+01:00')", time(10, 30, tzinfo=timezone(timedelta(hours=1)))),
        ("duration({months: 14, days: 2, seconds: 3723.5})", "P1Y2M2DT1H2M3.5S"),
        ("duration({seconds: -1.5})", "PT-1.5S"),
        ("duration({days: 0})", "PT0S"),
        ("point({x: 1, y: 2})", {"srid": 7203, "x": 1.0, "y": 2.0}),
    ],
)
def test_values_have_python_types(store, expression, expected):
    assert repr(value(store, expression)) == repr(expected)


def test_parameters_come_back_unchanged(store):
    noon = datetime(2024, 3, 1, 12, tzinfo=timezone(timedelta(hours=2)))
    sent = [7, 2.0, "007", True, None, {"at": noon}, date(2024, 3, 1), *ODD_NAMES]
    assert repr(value(store, "$sent", sent=sent)) == repr(sent)


def test_stored_times_equal_literals_and_parameters(store):
    rows = store.query(
        "MATCH (a:Article {id: '007'}) RETURN a.published_at = $at AS parameter, "
        "a.published_at = datetime('2024-03-01T12:00:00.00025Z') AS literal",
        {"at": day(1)},
    )
    assert rows == [{"parameter": True, "literal": True}]


def test_text_that_looks_like_a_date_stays_text(store):
    rows = store.query("MATCH (e:Concept) RETURN e.name AS name ORDER BY e.id")
    assert [row["name"] for row in rows] == ODD_NAMES


def test_a_missing_value_is_an_absent_property(store):
    [row] = store.query("MATCH (a:Article {id: 'ada'}) RETURN keys(a) AS keys")
    assert {key for key in row["keys"] if key[0] != "_"} == {"id", "title", "dated_at"}


def test_columns_keep_their_order_even_without_rows(store):
    rows = store.query("MATCH (e:Entity {id: 'nobody'}) RETURN e.name AS z, e.id, 1 AS a")
    assert (rows, rows.columns) == ([], ["z", "e.id", "a"])


def test_bookkeeping_adds_one_node_and_no_relationship(store):
    # 5 articles, 2 categories, 15 entities, 6 facts; 3 + 13 + 3 x 6 + 6 + 3 relationships.
    assert value(store, "COUNT { () }") == 28 + 1
    assert value(store, "COUNT { ()-->() }") == 43


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (:Intruder)",
        "MATCH (n) DETACH DELETE n",
        "MATCH (n:Entity) SET n.name = 'x' RETURN n",
        "MATCH (n:Entity) REMOVE n:Entity RETURN 1",
        "WITH 1 AS x MERGE (n:Intruder) RETURN n",
        "CALL () { CREATE (:Intruder) } RETURN 1",
        "UNWIND [1] AS x FOREACH (y IN [x] | CREATE (:Intruder))",
        "RETURN 1 AS x UNION CREATE (:Intruder) RETURN 1 AS x",
        "CREATE INDEX FOR (n:Entity) ON (n.name)",
        "SHOW USERS",
        "CALL dbms.listConfig()",
    ],
)
def test_only_reading_is_allowed(store, query):
    with pytest.raises(NewskgError, match="read-only"):
        store.query(query)
    assert value(store, "COUNT { (n:Entity) WHERE n.name <> 'x' } + COUNT { (:Intruder) }") == 15


@pytest.mark.parametrize("guarded", [True, False])
def test_files_cannot_be_read_even_without_the_guard(store, tmp_path, monkeypatch, guarded):
    if not guarded:
        monkeypatch.setattr("cypher.guard.check", lambda query, parameters: None)
    (tmp_path / "secret.csv").write_text("the secret\n")
    url = (tmp_path / "secret.csv").as_uri()
    with pytest.raises(NewskgError, match=r"(?i)LOAD ?CSV"):
        store.query("RETURN COLLECT { LOAD CSV FROM $url AS line RETURN line } AS x", {"url": url})


def test_dangerous_words_as_text_are_harmless(store):
    rows = store.query(
        "\N{BYTE ORDER MARK}// CREATE (n); LOAD CSV FROM 'x'\n"
        "WITH 'CALL dbms.listConfig(); DELETE' AS show /* SHOW USERS */ "
        "RETURN show AS `load csv from`, {set: 1}.set AS create ORDER BY show DESC;"
    )
    assert rows == [{"load csv from": "CALL dbms.listConfig(); DELETE", "create": 1}]


def test_the_labels_can_be_listed(store):
    assert {"label": "Person"} in store.query("CALL db.labels()")


@pytest.mark.parametrize(
    ("query", "parameters", "message"),
    [
        ("MATCH (n RETURN n", {}, "Invalid Cypher.*line 1"),
        ("RETURN nobody", {}, "Invalid Cypher.*nobody"),
        ("RETURN 1 / 0", {}, "The query failed.*zero"),
        ("RETURN $a, $b", {"a": 1}, r"needs a value for \$b\."),
        ("RETURN $a", {"a": 10**19}, "too large"),
        ("RETURN $a", {"a": {1, 2}}, "is a set"),
        pytest.param("RETURN '\ud83d'", {}, "query is not valid text", id="half in the text"),
        pytest.param("RETURN 1", {"\ud83d": 1}, "name is not valid text", id="half in a name"),
        ("RETURN $a", {"a": {"\ud83d": 1}}, "'a' is not valid text"),
        (r"RETURN '\uD83D'", {}, "half of a character"),
    ],
)
def test_a_mistake_is_one_clear_error(store, query, parameters, message):
    with pytest.raises(NewskgError, match=message) as error:
        store.query(query, parameters)
    assert "EXPLAIN" not in str(error.value)
    assert value(store, "1") == 1


def test_the_models_read_every_row_whatever_the_row_limit(built):
    with open_store(built, GraphSettings(query_rows=1)) as store:
        entities, edges, mentions = store.entities(), store.edges(), store.mentions()
    assert (len(entities), len(edges), len(mentions)) == (15, 9, 13)
    assert ("oslo", "Oslo", "Place", "Q585") in entities.rows()
    assert edges.rows()[:3] == [
        ("ada", "CO_OCCURS", None, "norvik", None, None, None, 2),
        ("ada", "CO_OCCURS", None, "oslo", None, None, None, 1),
        ("ada", "LEADS", None, "norvik", 0.97, "extracted", False, 2),
    ]
    assert mentions.row(0) == ("007", "ada", 2, 0.25, ["Ada Quill"])


def test_too_many_rows_are_refused_rather_than_cut(built):
    with open_store(built, GraphSettings(query_rows=3)) as store:
        assert len(store.query("UNWIND range(1, 3) AS n RETURN n")) == 3
        with pytest.raises(NewskgError, match="more than 3 rows"):
            store.query("UNWIND range(1, 1000000) AS n RETURN n")


def test_a_long_query_is_stopped_and_the_store_still_answers(built):
    # The filter needs all eight nodes, so no plan can apply it early.
    endless = """
        MATCH (a), (b), (c), (d), (e), (f), (g), (h)
        WHERE size(a.id + b.id + c.id + d.id + e.id + f.id + g.id + h.id) = 1
        RETURN a"""
    with open_store(built, GraphSettings(query_seconds=0.5)) as store:
        with pytest.raises(NewskgError, match=r"time limit of 0\.5 s"):
            store.query(endless)
        store.settings = GraphSettings()
        assert value(store, "1") == 1


def test_a_query_can_be_stopped_after_its_first_rows(store):
    assert store.query("UNWIND range(1, 1000000) AS n RETURN n", first=2) == [{"n": 1}, {"n": 2}]


def test_an_answer_too_large_for_memory_is_refused_and_the_store_still_answers(built):
    # 4,000 different texts of 64 kB are 256 MB.
    large = """
        WITH reduce(text = 'x', i IN range(1, 16) | text + text) AS text
        UNWIND range(1, 4000) AS n RETURN text + toString(n) AS text"""
    with open_store(built, GraphSettings(query_megabytes=64)) as store:
        with pytest.raises(NewskgError, match="memory limit of 64 MB"):
            store.query(large)
        assert value(store, "1") == 1


def test_a_returned_relationship_knows_its_ends(store):
    [row] = store.query("MATCH (o:Organization)<-[r:LEADS]-(p) RETURN o, r, p")
    assert row["r"].ends == (row["p"].element, row["o"].element)
    assert row["p"].element != row["o"].element
