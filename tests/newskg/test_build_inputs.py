"""What a build is made from, and when another is needed."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from kg_build import build
from newsdata.errors import NewskgError
from newskg import Workspace
from newskg.datasets import open_dataset
from newskg.live.builds import Builds

NEXT_YEAR = datetime.now(UTC) + timedelta(days=365)
LEEDS = """
@prefix schema: <http://schema.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
<https://example.org/leeds> a schema:City ; rdfs:label "Leeds" .
"""


def graph_state(workspace):
    return next(part.state for part in workspace.status() if part.part == "graph")


def a_server_would_build(workspace):
    """One that has just started, and so knows only what the workspace holds."""
    return Builds(Workspace(workspace.path).storage).pending()


def birth(workspace):
    return workspace.graph.facts().filter(relation="BORN_IN")["id"].item()


def before(monkeypatch, step, action):
    """Do something each time that a build comes to this step."""
    original = getattr(build, step)

    def interrupted(*arguments):
        action()
        return original(*arguments)

    monkeypatch.setattr(build, step, interrupted)


def test_what_is_changed_and_undone_during_a_build_stays_out_of_it(
    workspace, tmp_path, monkeypatch
):
    graph, storage, fact = workspace.graph, workspace.storage, birth(workspace)
    (tmp_path / "leeds.ttl").write_text(LEEDS)

    def change():
        graph.curation.reject(fact, wait=False)
        graph.curation.merge("Oslo", "Bergen", wait=False)
        graph.import_kb(tmp_path / "leeds.ttl")
        storage.rules.write_text("[names]\nLeeds = 'Organization'")

    def undo():
        for decision in graph.curation.decisions():
            graph.curation.undo(decision.id, wait=False)
        for path in [storage.rules, *storage.knowledge.glob("*.parquet")]:
            path.unlink()

    workspace.articles.put({"id": "later", "title": "Later", "published_at": NEXT_YEAR})
    before(monkeypatch, "open_extraction", change)
    before(monkeypatch, "load", undo)
    report = graph.build()
    assert (report.parsed, report.written, report.deleted) == (0, 0, 0)
    assert graph_state(workspace) == "ready"


def test_a_change_during_a_build_leaves_it_stale(workspace, monkeypatch):
    fact = birth(workspace)
    before(
        monkeypatch, "open_extraction", lambda: workspace.graph.curation.reject(fact, wait=False)
    )
    workspace.graph.build()
    assert (graph_state(workspace), a_server_would_build(workspace)) == ("stale", True)


def test_a_stopped_build_is_resumed_even_if_its_cause_is_undone(workspace, monkeypatch):
    curation, oslo = workspace.graph.curation, workspace.graph.entity("Oslo").entity
    bergen = workspace.graph.entity("Bergen").entity
    assert not a_server_would_build(workspace)
    merge = curation.merge("Oslo", "Bergen", wait=False)
    with monkeypatch.context() as patch:
        before(patch, "load", lambda: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            workspace.graph.build()
    curation.undo(merge.id, wait=False)
    assert (graph_state(workspace), a_server_would_build(workspace)) == ("unfinished", True)

    workspace.graph.build()
    # The stopped build had already made one id lead to the other.
    assert [workspace.graph.entity(each["id"]).entity for each in (oslo, bergen)] == [oslo, bergen]
    assert (graph_state(workspace), a_server_would_build(workspace)) == ("ready", False)


def test_a_first_build_outlasts_a_restart_once_it_has_been_asked_for(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.articles.put({"title": "The first story"})
    assert not a_server_would_build(workspace)
    Builds(workspace.storage).want()
    assert a_server_would_build(workspace)


def test_the_graph_is_stale_when_a_scheduled_article_is_published(workspace, monkeypatch):
    due = datetime.now(UTC) + timedelta(seconds=1)
    workspace.articles.put({"id": "soon", "title": "Soon", "published_at": due})
    with monkeypatch.context() as patch:
        # However slow the machine is, this build begins before the article is due.
        clock = type("Clock", (), {"now": lambda _: due - timedelta(seconds=1)})
        patch.setattr("kg_build.inputs.datetime", clock)
        assert workspace.graph.build().articles == 6
    time.sleep(max(due.timestamp() - time.time(), 0))
    assert (graph_state(workspace), a_server_would_build(workspace)) == ("stale", True)


def test_no_model_learns_from_an_article_that_is_dated_in_the_future(workspace):
    workspace.articles.put({"id": "a3", "published_at": NEXT_YEAR})
    dataset = open_dataset(workspace.storage)
    assert dataset.articles["id"].to_list() == ["a1", "a2", "a4", "a5", "a6"]
    with pytest.raises(NewskgError, match="dated in the future"):
        dataset.read_graph()


def test_a_running_feed_drops_an_article_as_soon_as_it_is_dated_in_the_future(workspace):
    with workspace.feed.live(build=False) as live:
        assert live.topics()
        workspace.articles.put({"id": "a3", "published_at": NEXT_YEAR})
        assert "a3" not in [item.article_id for item in live.serve(None).items]
        live.settle()
        assert not live.topics()
