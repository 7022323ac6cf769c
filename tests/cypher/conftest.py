import pytest

from cypher import open_store
from kg_build.loading import load
from newsdata.settings import GraphSettings
from tests.cypher.sample import sample_graph


@pytest.fixture(scope="module", params=["embedded", "neo4j"])
def built(request, tmp_path_factory):
    """A workspace with the sample graph, on each store in turn."""
    workspace = tmp_path_factory.mktemp("work [space]")
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "neo4j":
            server = request.getfixturevalue("neo4j_server")
            server.empty()
            server.point_at(patch)
        with open_store(workspace, GraphSettings()) as store:
            load(sample_graph(), store, "workspace", "build")
        yield workspace


@pytest.fixture(scope="module")
def store(built):
    with open_store(built, GraphSettings()) as store:
        yield store
