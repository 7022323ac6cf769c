"""A whole workspace on Neo4j. It stands here so that one test worker alone starts a server."""

import pytest

from newskg import NewskgError, Workspace
from tests.newskg.stories import write_stories
from tests.newskg.test_builds import edges, graph_status


def test_moving_to_neo4j_needs_no_spacy_and_never_answers_from_an_older_graph(
    tmp_path, request, monkeypatch
):
    workspace = Workspace(tmp_path / "workspace")
    workspace.articles.ingest(write_stories(tmp_path))
    workspace.graph.build()
    embedded = edges(workspace)
    request.getfixturevalue("neo4j_env")
    assert graph_status(workspace).state == "missing"
    assert workspace.graph.build().parsed == 0
    assert edges(workspace) == embedded

    other = Workspace(tmp_path / "other")
    other.articles.ingest(write_stories(tmp_path))
    for attempt in (other.graph.build, lambda: edges(other)):
        with pytest.raises(NewskgError, match="another workspace"):
            attempt()

    workspace.graph.curation.merge("Oslo", "Bergen")
    merged = edges(workspace)
    monkeypatch.delenv("NEO4J_URI")
    with pytest.raises(NewskgError, match="holds an older graph"):
        edges(workspace)
    workspace.graph.build()
    assert edges(workspace) == merged != embedded
