"""A pytest plugin: one real Neo4j for the whole run, started as `newskg neo4j start` does it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

import neo4j
import pytest

from cypher.neo4j import private_server

VARIABLES = ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE")


@dataclass(frozen=True)
class Neo4j:
    """The test server, as its administrator sees it."""

    uri: str
    password: str = field(repr=False)
    driver: neo4j.Driver

    def run(self, text: str, **parameters: object) -> list[dict]:
        # A bookmark would not outlast an import.
        result = self.driver.execute_query(text, parameters, bookmark_manager_=None)
        return [row.data() for row in result.records]

    def empty(self) -> None:
        self.run("MATCH (n) DETACH DELETE n")

    def point_at(self, patch: pytest.MonkeyPatch) -> None:
        patch.setenv("NEO4J_URI", self.uri)
        patch.setenv("NEO4J_USERNAME", "neo4j")
        patch.setenv("NEO4J_PASSWORD", self.password)


def pytest_configure() -> None:
    # A developer's own server must never be reached by a test.
    for name in VARIABLES:
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def neo4j_workspace(tmp_path_factory):
    """The workspace whose private server the tests share."""
    folder = tmp_path_factory.mktemp("neo4j [server]")
    return folder / ".." / folder.name


@pytest.fixture(scope="session")
def neo4j_server(neo4j_workspace) -> Iterator[Neo4j]:
    with pytest.MonkeyPatch.context() as patch:
        # On tiny graphs, Java's optimising compiler would take more time than the server itself.
        patch.setenv("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1")
        try:
            server = private_server.start(neo4j_workspace)
            login = "neo4j", server.password()
            with neo4j.GraphDatabase.driver(server.uri, auth=login) as driver:
                yield Neo4j(server.uri, server.password(), driver)
        finally:
            private_server.stop(neo4j_workspace)


@pytest.fixture
def neo4j_env(neo4j_server, monkeypatch) -> Neo4j:
    """An empty server, which the NEO4J_* variables name."""
    neo4j_server.empty()
    neo4j_server.point_at(monkeypatch)
    return neo4j_server
