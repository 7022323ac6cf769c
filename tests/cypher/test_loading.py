"""Loading, on both stores: what differs is written, and nothing else is touched."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from cypher import open_store
from cypher.embedded.process import Engine
from cypher.loading import GraphWriter, LoadChanges
from cypher.neo4j import private_server
from cypher.store import RELEASE
from kg_build.loading import load
from kg_build.tables import GraphTables
from newsdata import graph_schema
from newsdata.errors import NewskgError
from newsdata.files import current_version
from newsdata.settings import GraphSettings
from tests.cypher.line import Line
from tests.cypher.sample import day, frame, news_graph, sample_graph
from tests.cypher.simulated import simulated_graph

# Loads the sample, and kills itself once the nodes and some of the edges are written.
KILLED_LOAD = """
import os, signal, sys
from pathlib import Path
from cypher import open_store
from cypher.loading import GraphWriter
from kg_build.loading import load
from newsdata.settings import GraphSettings
from tests.cypher.sample import sample_graph

put_edges = GraphWriter._put_edges
def dying(self, kind, *rows):
    put_edges(self, kind, *rows)
    if kind == "MENTIONS":
        os.kill(os.getpid(), signal.SIGKILL)
GraphWriter._put_edges = dying
load(sample_graph(), open_store(Path(sys.argv[1]), GraphSettings()), "workspace", "killed")
"""


@pytest.fixture(params=["embedded", "neo4j"])
def store(request, tmp_path):
    if request.param == "neo4j":
        request.getfixturevalue("neo4j_env")
    with open_store(tmp_path, GraphSettings()) as store:
        yield store


@pytest.fixture
def shared(neo4j_env, tmp_path):
    """A store in a Neo4j that the user also writes to."""
    with open_store(tmp_path, GraphSettings()) as store:
        yield store


def put(graph, store, build="build"):
    return load(graph, store, "workspace", build)


def contents(store):
    """Every node, and every relationship as seen from each of its ends."""
    queries = (
        "MATCH (n) RETURN n",
        "MATCH (a) WITH a MATCH (a)-[r]->(b) RETURN a._key, r, b._key",
        "MATCH (b) WITH b MATCH (b)<-[r]-(a) RETURN a._key, r, b._key",
    )
    return [sorted(map(repr, store.query(query))) for query in queries]


def changed_graph():
    """The sample without Tom and his article `a3`, with Halden retyped, and with some edits."""
    graph = sample_graph()
    halden = pl.col("id") == "halden"
    new = {"id": "new", "title": "New", "dated_at": day(23), "category": "business"}
    mention = {"article_id": "new", "entity_id": "halden", "count": 1, "salience": 1.0, "names": []}
    return GraphTables(
        pl.concat(
            [graph.articles.filter(pl.col("id") != "a3"), frame(graph_schema.ARTICLES, [new])]
        ),
        graph.entities.filter(pl.col("id") != "tom").with_columns(
            type=pl.when(halden).then(pl.lit("Place")).otherwise("type"),
            qid=pl.lit(None, pl.String),
        ),
        pl.concat(
            [
                graph.mentions.filter(pl.col("article_id") != "a3", pl.col("entity_id") != "tom"),
                frame(graph_schema.MENTION_EDGES, [mention]),
            ]
        ),
        graph.facts.filter(~pl.col("id").is_in(["f4", "f6"])),
        graph.relations.filter(
            pl.col("relation") != "ADVISES", pl.col("predicate").ne_missing("sue")
        ).with_columns(last_seen=pl.lit(day(23))),
        graph.co_occurrences.filter(pl.col("target_id") != "tom"),
    )


@pytest.fixture(scope="module")
def loaded_afresh(tmp_path_factory):
    """The changed graph in an embedded store that never held another."""
    with open_store(tmp_path_factory.mktemp("afresh"), GraphSettings()) as store:
        put(changed_graph(), store)
        return contents(store)


def test_a_second_load_writes_nothing_whatever_the_order_of_rows(store):
    graph = sample_graph()
    assert put(graph, store) == LoadChanges(nodes_written=28, edges_written=43)
    version, writer = current_version(store.folder), store.state().writer
    shuffled = GraphTables(*(table.reverse() for table in vars(graph).values()))
    assert not put(shuffled, store, "second")
    assert (current_version(store.folder), store.state().writer) == (version, writer)
    assert store.state().build_id == "second"


def test_changes_leave_what_a_fresh_load_would(loaded_afresh, store):
    put(sample_graph(), store)
    # Written: `new`, Halden and Oslo; two edges of `new` and the four remaining relations.
    # Deleted: `a3`, its category, Tom and two facts; 1 + 4 + 6 + 2 + 1 edges.
    assert put(changed_graph(), store) == LoadChanges(3, 5, 6, 14)
    assert contents(store) == loaded_afresh
    assert not put(changed_graph(), store)


def test_events_quotes_offices_and_stories_come_and_go_and_stay_out_of_the_models_tables(store):
    def answers():
        return store.mentions().rows(), store.edges().filter(subject_id="ada").rows()

    def rows(query):
        return [tuple(row.values()) for row in store.query(query)]

    put(sample_graph(), store)
    before, plain = answers(), contents(store)
    put(news_graph(), store)
    assert not put(news_graph(), store)
    assert answers() == before
    assert rows(
        "MATCH (a:Article)-[r:REPORTS]->(e:NewsEvent {kind: 'acquisition'})-[:TARGET]->(t) "
        "MATCH (who)<-[:ACTOR]-(e)-[:PLACE]->(place) "
        "RETURN a.id, r.status, r.amount, e.date, e.amount, who.id, t.id, place.id ORDER BY a.id"
    ) == [
        ("007", "planned", 4e7, "2024-03-02", 10_300_000_000.5, "norvik", "halden", "oslo"),
        ("7", "happened", None, "2024-03-02", 10_300_000_000.5, "norvik", "halden", "oslo"),
    ]
    assert rows(
        "MATCH (a)-[:QUOTES]->(q:Quote)-[:SPEAKER]->(p) "
        "RETURN a.id, q.text, q.direct, p.id, COUNT { (q)-[:ABOUT]->() }"
    ) == [("7", "Halden will thrive in Oslo", True, "ada", 2)]
    assert rows(
        "MATCH (p:Person)-[h:HOLDS]->(o:Office) OPTIONAL MATCH (o)-[:OF]->(e) "
        "RETURN p.id, h.since, o.name, e.id ORDER BY p.id"
    ) == [("ada", "2020-01-01", "chief executive", "norvik"), ("tom", None, "treasurer", None)]
    assert store.named("evidence", {"fact": "f7"})[0]["object"] == "treasurer"
    # These were changed in place, and a date stays text.
    assert rows("MATCH (f:Fact {id: 'f2'}) RETURN f.since") == [("2020-01-01",)]
    assert rows("MATCH ()-[r:LEADS]->() RETURN r.role, r.since") == [("chief", "2020-01-01")]
    # The user's own relations share the names of fixed edge types.
    assert rows("MATCH (a)-[:PART_OF]->(b) RETURN a.id, b.id, b:Story ORDER BY a.id") == [
        *((article, "s1", True) for article in ("007", "7", "a4")),
        ("halden", "holdings", False),
    ]
    own = store.edges().filter(pl.col("relation").is_in(["HOLDS", "PART_OF"]))
    assert own["subject_id", "object_id"].rows() == [("halden", "holdings"), ("holdings", "norvik")]
    put(sample_graph(), store)
    assert contents(store) == plain


def test_tables_on_disk_load_in_slices_what_those_in_memory_would(
    loaded_afresh, store, tmp_path, monkeypatch
):
    monkeypatch.setattr("kg_build.table_changes.SLICE_ROWS", 4)
    put(sample_graph(), store)
    for name, table in vars(changed_graph()).items():
        table.write_parquet(tmp_path / f"{name}.parquet")
    assert put(tmp_path, store) == LoadChanges(3, 5, 6, 14)
    assert contents(store) == loaded_afresh


def test_a_store_is_read_back_only_when_the_manifest_is_not_its_own(
    loaded_afresh, store, tmp_path, monkeypatch
):
    put(changed_graph(), store)
    older = shutil.copytree(store.manifest_folder, tmp_path / "older")
    with monkeypatch.context() as patch:
        patch.setattr("cypher.neo4j.writer.Neo4jWriter._read", None)
        patch.setattr("cypher.embedded.writer.EmbeddedWriter._read", None)
        assert put(sample_graph(), store) == LoadChanges(7, 1, 18, 2)
    shutil.copytree(older, store.manifest_folder, dirs_exist_ok=True)
    assert put(changed_graph(), store) == LoadChanges(3, 5, 6, 14)
    assert contents(store) == loaded_afresh


def test_loads_of_only_the_changed_rows_leave_nothing_for_a_comparison_of_all(store, monkeypatch):
    monkeypatch.setattr("cypher.embedded.spare.MIN_BYTES", 0)
    with monkeypatch.context() as patch, open_store(store.workspace, GraphSettings()) as reader:
        patch.setattr("cypher.neo4j.writer.Neo4jWriter._read", None)
        patch.setattr("cypher.embedded.writer.EmbeddedWriter._read", None)
        for numbers in range(20), range(26), range(13, 26), range(11, 28):
            assert put(simulated_graph(numbers), store)
            # Between its queries, the reader's engine has the files open that two loads write to.
            if numbers.stop != 26:
                ids = {row["a.id"] for row in reader.query("MATCH (a:Article) RETURN a.id")}
                assert ids == {f"a{number}" for number in numbers}
    shutil.rmtree(store.manifest_folder)
    assert not put(simulated_graph(numbers), store)


@pytest.mark.parametrize("store", ["embedded"], indirect=True)
def test_a_change_too_large_to_hold_is_found_from_the_store(loaded_afresh, store, monkeypatch):
    monkeypatch.setattr("kg_build.table_changes.MAX_CHANGED_ROWS", 5)
    put(sample_graph(), store)
    assert put(changed_graph(), store) == LoadChanges(3, 5, 6, 14)
    assert contents(store) == loaded_afresh


def test_an_edge_that_ends_at_no_node_is_refused(tmp_path):
    graph = sample_graph()
    graph = replace(graph, entities=graph.entities.filter(pl.col("id") != "norway"))
    with pytest.raises(ValueError, match="LOCATED_IN edge ends at no node: Entity:norway"):
        put(graph, open_store(tmp_path, GraphSettings()))


def test_an_empty_graph_loads_and_empties_a_store(store):
    assert not put(GraphTables(), store)
    assert store.named("trending") == store.named("duplicates") == []
    put(sample_graph(), store)
    assert put(GraphTables(), store) == LoadChanges(nodes_deleted=28, edges_deleted=43)
    assert store.query("MATCH (n) RETURN n") == [{"n": {"labels": ["NewskgBuild"]}}]
    assert store.edges().is_empty()


def test_a_killed_load_is_mended_by_the_next_even_with_another_target(
    loaded_afresh, store, tmp_path, pytestconfig
):
    put(changed_graph(), store, "good")
    command = [sys.executable, "-c", KILLED_LOAD, tmp_path]
    assert subprocess.run(command, cwd=pytestconfig.rootpath).returncode == -9
    if current_version(store.folder):
        assert (store.state().status, store.state().build_id) == ("finished", "good")
        assert contents(store) == loaded_afresh
    else:
        assert store.state().status == "unfinished"
        with pytest.raises(NewskgError, match="unfinished"):
            store.entities()
    put(changed_graph(), store)
    assert store.state().finished
    assert contents(store) == loaded_afresh


def test_a_load_that_loses_its_server_says_so_and_is_mended_by_the_next(
    loaded_afresh, shared, neo4j_env, tmp_path, monkeypatch
):
    put(sample_graph(), shared)
    put_edges = GraphWriter._put_edges

    def cut_off(writer, kind, *rows):
        if kind == "MENTIONS":
            line.cut()
        put_edges(writer, kind, *rows)

    with monkeypatch.context() as patch, Line(neo4j_env.uri) as line:
        patch.setenv("NEO4J_URI", line.uri)
        patch.setattr("cypher.neo4j.connection.RETRY_SECONDS", 0)
        patch.setattr(GraphWriter, "_put_edges", cut_off)
        with (
            pytest.raises(NewskgError, match="Cannot reach Neo4j"),
            open_store(tmp_path, GraphSettings()) as store,
        ):
            put(changed_graph(), store)
    assert shared.state().status == "unfinished"
    assert shared.named("search", {"name": "norvik"})
    put(changed_graph(), shared)
    assert contents(shared) == loaded_afresh


def test_two_loads_at_once_write_each_edge_once(store, tmp_path, monkeypatch):
    monkeypatch.setattr(GraphWriter, "batch_rows", 1_000)
    names = [f"e{number:03}" for number in range(142)]
    pairs = [{"source_id": a, "target_id": b, "count": 1} for a in names for b in names if a < b]
    graph = GraphTables(
        entities=frame(
            graph_schema.ENTITIES, [{"id": n, "name": n, "type": "Person"} for n in names]
        ),
        co_occurrences=frame(graph_schema.CO_OCCURRENCES, pairs),
    )

    def build(_):
        with open_store(tmp_path, GraphSettings()) as own:
            return put(graph, own).edges_written

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(build, range(2))) == [0, 10_011]
    assert store.query("MATCH ()-[r]->() RETURN count(r) AS edges") == [{"edges": 10_011}]


def test_a_reader_answers_during_a_build_and_then_follows_it(tmp_path, monkeypatch):
    def answer():
        return reader.query("MATCH (e:Entity {id: 'halden'}) RETURN e.type AS type")[0]["type"]

    during = []
    monkeypatch.setattr(GraphWriter, "_remove_nodes", lambda *_: during.append(answer()))
    with (
        open_store(tmp_path, GraphSettings()) as reader,
        open_store(tmp_path, GraphSettings()) as builder,
    ):
        with monkeypatch.context() as first:
            first.setattr(GraphWriter, "_remove_nodes", lambda *_: None)
            put(sample_graph(), builder)
        with pytest.raises(NewskgError, match="changed the graph"), reader.consistent_read():
            put(changed_graph(), builder)
        assert (during, answer()) == (["Organization"], "Place")
    assert len(list(reader.folder.glob("*/database"))) == 1


@pytest.mark.parametrize("name", ["X]->() DELETE n //", "advises", "MENTIONS"])
def test_a_bad_relation_type_is_refused_before_anything_is_written(tmp_path, name):
    graph = sample_graph()
    graph = replace(graph, relations=graph.relations.with_columns(relation=pl.lit(name)))
    with pytest.raises(NewskgError, match="cannot be a relation type"):
        put(graph, open_store(tmp_path, GraphSettings()))
    assert list(tmp_path.iterdir()) == []


def test_what_the_user_wrote_survives(shared, neo4j_env):
    neo4j_env.run(
        "CREATE (:Person:Entity {id: 'tom', name: 'Tom'})<-[:MENTIONS]-(:Article {id: '7'})"
    )
    put(sample_graph(), shared)
    neo4j_env.run(
        "MATCH (tom:Newskg {id: 'tom'}), (n:Newskg {id: 'norvik'}), (o:Newskg {id: 'oslo'}), "
        "(a:Newskg {id: 'a3'}) CREATE (:Note)-[:ABOUT]->(tom), (n)-[:BASED_IN {mine: true}]->(o) "
        "SET o.desk = 'Nordic', a.checked = true"
    )
    put(changed_graph(), shared)
    assert [row["id"] for row in shared.named("search", {"name": "tom"})] == []
    assert neo4j_env.run("MATCH (n:Place {desk: 'Nordic'}) RETURN n.id") == [{"n.id": "oslo"}]

    put(GraphTables(), shared)
    assert neo4j_env.run(
        "MATCH (a)-[r]->(b) RETURN a.id AS a, type(r) AS r, b.id AS b ORDER BY r"
    ) == [
        {"a": None, "r": "ABOUT", "b": "tom"},
        {"a": "norvik", "r": "BASED_IN", "b": "oslo"},
        {"a": "7", "r": "MENTIONS", "b": "tom"},
    ]
    assert shared.query("MATCH (n {checked: true}) RETURN n") == [
        {"n": {"labels": ["NewskgRemoved"], "id": "a3", "checked": True}}
    ]

    put(sample_graph(), shared)
    assert shared.query("MATCH (:Note)-->(e) RETURN e.name, e:Person, e:NewskgRemoved") == [
        {"e.name": "Tom Quill", "e:Person": True, "e:NewskgRemoved": False}
    ]


def test_what_the_user_deleted_is_written_again(shared, neo4j_env):
    put(sample_graph(), shared)
    neo4j_env.run("MATCH (n:Newskg {id: 'norway'}) DETACH DELETE n")
    assert put(sample_graph(), shared) == LoadChanges(nodes_written=1, edges_written=1)


def test_the_users_constraint_is_named_when_it_forbids_our_node(shared, neo4j_env):
    neo4j_env.run("CREATE CONSTRAINT theirs FOR (p:Person) REQUIRE p.name IS UNIQUE")
    try:
        neo4j_env.run("CREATE (:Person {name: 'Ada Quill'})")
        with pytest.raises(NewskgError, match=r"constraint of yours.*Ada Quill"):
            put(sample_graph(), shared)
    finally:
        neo4j_env.run("DROP CONSTRAINT theirs")


def test_a_second_workspace_is_refused_until_the_first_is_released(shared, neo4j_env):
    put(sample_graph(), shared)
    with pytest.raises(NewskgError, match="another workspace") as error:
        load(GraphTables(), shared, "other", "build")
    assert RELEASE in str(error.value)
    assert len(shared.entities()) == 15
    with neo4j_env.driver.session() as session:
        session.run(RELEASE).consume()
    load(GraphTables(), shared, "other", "build")
    assert shared.state().workspace_id == "other"


def test_a_load_from_another_machine_takes_over(loaded_afresh, shared, tmp_path, monkeypatch):
    put_edges = GraphWriter._put_edges

    def overtaken(writer, kind, *rows):
        monkeypatch.setattr(GraphWriter, "_put_edges", put_edges)
        with open_store(tmp_path / "elsewhere", GraphSettings()) as other:
            put(changed_graph(), other)
        put_edges(writer, kind, *rows)

    monkeypatch.setattr(GraphWriter, "_put_edges", overtaken)
    with pytest.raises(NewskgError, match="taken over"):
        put(sample_graph(), shared)
    assert contents(shared) == loaded_afresh


def test_an_embedded_graph_of_an_earlier_catalogue_counts_as_never_built(tmp_path):
    with open_store(tmp_path, GraphSettings()) as store:
        put(GraphTables(), store)
        assert store.own_state("other").status == "never built"
        load(GraphTables(), store, "other", "build")
        assert store.own_state("other").finished


def test_a_large_first_load_is_imported_unless_the_user_has_data_there(
    neo4j_server, neo4j_workspace, monkeypatch
):
    monkeypatch.setattr("cypher.neo4j.writer.MIN_IMPORTED_ROWS", 0)
    graph, before = sample_graph(), private_server.status(neo4j_workspace)
    awkward = pl.lit(['a;b\n"c"', " é\\ "])
    graph = replace(graph, mentions=graph.mentions.with_columns(names=awkward))
    neo4j_server.empty()
    neo4j_server.run("CREATE (:Note)")
    with open_store(neo4j_workspace, GraphSettings(store="private")) as store:
        put(graph, store)
        neo4j_server.run("MATCH (n:Note) DELETE n")
        assert private_server.status(neo4j_workspace) == before
        over_bolt = contents(store)

        neo4j_server.empty()
        assert put(graph, store) == LoadChanges(nodes_written=28, edges_written=43)
        after = private_server.status(neo4j_workspace)
        assert (after.port, after.pid != before.pid) == (before.port, True)
        assert contents(store) == over_bolt
        dated = "MATCH (a {dated_at: datetime('2024-03-01T12:00:00.00025Z')}) RETURN a.id"
        assert neo4j_server.run(dated) == [{"a.id": "007"}]
        assert not put(graph, store)
    assert not list(neo4j_workspace.glob("neo4j/import*"))


def test_the_engine_leaves_nothing_in_the_current_folder(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Engine, "take", Engine)
    with open_store(Path("Zoë *"), GraphSettings()) as store:
        put(GraphTables(), store)
    assert [path.name for path in tmp_path.iterdir()] == ["Zoë *"]
    assert capfd.readouterr() == ("", "")
