import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from kg_build import build
from newskg import Workspace
from tests.newskg.stories import STORIES, write_stories

EDGES = """
MATCH (s:Entity)-[r]->(o:Entity)
RETURN s.name AS subject, type(r) AS relation, o.name AS object, r.origin AS origin
ORDER BY subject, relation, object
"""


def edges(workspace):
    return [tuple(row.values()) for row in workspace.graph.query(EDGES)]


def graph_status(workspace):
    return next(part for part in workspace.status() if part.part == "graph")


def entity_id(workspace, name):
    return workspace.graph.named("profile", {"entity": name})[0]["id"]


def test_a_second_build_does_nothing(workspace):
    report = workspace.graph.build()
    assert (report.articles, report.parsed, report.written, report.deleted) == (6, 0, 0, 0)
    assert graph_status(workspace).state == "ready"


def test_an_answer_from_before_a_correction_says_so(workspace, tmp_path, caplog):
    graph = workspace.graph
    graph.path("Tom Weller", "Bergen")
    assert not caplog.messages
    workspace.articles.ingest(write_stories(tmp_path, [("a3", "Retracted", "This was wrong.")]))
    caplog.clear()
    graph.path("Tom Weller", "Bergen")
    graph.entity("Bergen")
    edges(workspace)
    assert caplog.messages == ["Changed since the last `newskg build`: articles."] * 3


def test_a_correction_is_parsed_alone_and_its_old_facts_go(workspace, tmp_path):
    assert ("Tom Weller", "LIVES_IN", "Bergen", "extracted") in edges(workspace)
    corrected = "a3", STORIES[2][1], STORIES[2][2].replace("Bergen", "Madrid")
    workspace.articles.ingest(write_stories(tmp_path, [corrected]))
    stale = graph_status(workspace)
    assert (stale.state, stale.next) == ("stale", "newskg build")
    assert stale.detail.endswith("changed since: articles")
    assert workspace.graph.build().parsed == 1
    after = edges(workspace)
    assert ("Tom Weller", "LIVES_IN", "Madrid", "extracted") in after
    assert not [edge for edge in after if "Bergen" in edge]


def test_builds_in_steps_and_at_once_give_one_graph(workspace, tmp_path):
    stepwise = Workspace(tmp_path / "a [b] *")
    for stories in (STORIES[3:], STORIES[:3]):
        stepwise.articles.ingest(write_stories(tmp_path, stories))
        with ThreadPoolExecutor() as pool:
            reports = list(pool.map(lambda _: stepwise.graph.build(), range(2)))
        assert sorted(report.parsed for report in reports) == [0, 3]
    assert edges(stepwise) == edges(workspace)


def test_curation_survives_the_loss_of_everything_derived(workspace):
    curation = workspace.graph.curation
    ids = {entity_id(workspace, name) for name in ("Oslo", "Bergen")}
    curation.merge("Oslo", "Bergen")
    (fact,) = workspace.graph.named("relations", {"entity": "Leeds"})
    rejection = curation.reject(fact["fact_id"])
    before = edges(workspace)

    shutil.rmtree(workspace.path / "graph")
    assert workspace.graph.build().parsed == 0
    assert edges(workspace) == before
    assert "BORN_IN" not in [edge[1] for edge in before]
    (survivor,) = {entity_id(workspace, old) for old in ids}
    assert survivor in ids

    curation.undo(rejection.id)
    assert ("Ada Quill", "BORN_IN", "Leeds", "extracted") in edges(workspace)
    assert [decision.kind for decision in curation.decisions()] == ["merge"]


def test_a_failed_build_leaves_the_last_graph(workspace, tmp_path, monkeypatch):
    before = edges(workspace)
    workspace.articles.ingest(
        write_stories(tmp_path, [("a7", "News", "Ada Quill lives in Paris.")])
    )
    with monkeypatch.context() as patch:
        patch.setattr(build, "load", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            workspace.graph.build()
    assert edges(workspace) == before
    assert graph_status(workspace).state == "stale"
    assert workspace.graph.build().parsed == 0
    assert ("Ada Quill", "LIVES_IN", "Paris", "extracted") in edges(workspace)


def test_analytics_outlast_a_plain_build_and_are_reported_stale(workspace, tmp_path):
    ranked = "MATCH (e:Entity) WHERE e.pagerank IS NOT NULL RETURN count(e) AS n"
    assert workspace.graph.query(ranked) == [{"n": 0}]
    entities = workspace.graph.build(analytics=True).entities
    workspace.articles.ingest(write_stories(tmp_path, [("a7", "Snow", "It snowed in Paris.")]))
    workspace.graph.build()
    assert workspace.graph.query(ranked) == [{"n": entities}]
    assert ("analytics", "stale") in [(part.part, part.state) for part in workspace.status()]


def test_imported_and_inferred_edges_reach_the_models(workspace, tmp_path):
    from newskg.datasets import read_graph

    (tmp_path / "places.ttl").write_text("""
        @prefix : <https://example.org/> .
        @prefix schema: <http://schema.org/> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :leeds a schema:City ; rdfs:label "Leeds" ; schema:containedInPlace :yorkshire .
        :yorkshire a schema:Place ; rdfs:label "Yorkshire" .
        :ada a schema:Person ; rdfs:label "Ada Quill" ; schema:spouse :sam .
        :sam a schema:Person ; rdfs:label "Sam Rowe" .
    """)
    workspace.graph.import_kb(tmp_path / "places.ttl")
    assert "knowledge bases" in graph_status(workspace).detail
    workspace.graph.build()
    graph = read_graph(workspace.storage)
    names = dict(graph.entities.select("id", "name").iter_rows())
    columns = graph.edges.select("subject_id", "relation", "object_id", "origin")
    found = {
        (names[s], relation, names[o], origin) for s, relation, o, origin in columns.iter_rows()
    }
    assert ("Leeds", "LOCATED_IN", "Yorkshire", "imported") in found
    assert ("Sam Rowe", "SPOUSE_OF", "Ada Quill", "inferred") in found
