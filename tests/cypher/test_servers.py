"""Choosing a store, failing to reach it, and the private server's life."""

import json
import os
import shutil
import socket
import stat
import subprocess
import sys

import neo4j
import psutil
import pytest

from cypher import open_store
from cypher.neo4j import private_server
from newsdata.errors import NewskgError
from newsdata.settings import GraphSettings


def ask(workspace, **settings):
    with open_store(workspace, GraphSettings(**settings)) as store:
        return store.query("RETURN 1")


@pytest.fixture
def closed_port():
    """A port that is ours, and that nothing listens on."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def test_a_store_that_was_never_built_says_to_build(tmp_path):
    with pytest.raises(NewskgError, match=r"no graph in the embedded store yet.*newskg build"):
        ask(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_the_environment_wins_over_the_settings(tmp_path, neo4j_env):
    with pytest.raises(NewskgError, match=f"no graph in Neo4j at {neo4j_env.uri} yet"):
        ask(tmp_path, store="private")


def test_a_stopped_private_server_says_how_to_go_on(tmp_path):
    with pytest.raises(NewskgError, match=r"stopped.*newskg neo4j start.*embedded"):
        ask(tmp_path, store="private")


def test_an_own_server_needs_an_address(tmp_path):
    with pytest.raises(NewskgError, match="Set NEO4J_URI"):
        ask(tmp_path, store="neo4j")


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("NEO4J_PASSWORD", "hunter2-wrong", "refused the password of 'neo4j'.*NEO4J_PASSWORD"),
        ("NEO4J_PASSWORD", "", "NEO4J_PASSWORD"),
        ("NEO4J_DATABASE", "missing", "has no database 'missing'"),
        ("NEO4J_URI", "bolt://127.0.0.1:{port}", "Cannot reach Neo4j at bolt://127.0.0.1"),
        ("NEO4J_URI", "neo4j://127.0.0.1:{port}", "Cannot reach Neo4j at neo4j://127.0.0.1"),
        ("NEO4J_URI", "http://127.0.0.1:{port}", "is not a Neo4j address"),
        ("NEO4J_URI", "bolt://neo4j:hunter2@127.0.0.1:{port}", "holds a user name or password"),
    ],
)
def test_a_wrong_login_is_explained_without_the_password(
    tmp_path, neo4j_env, monkeypatch, closed_port, variable, value, message
):
    monkeypatch.setenv(variable, value.format(port=closed_port))
    with pytest.raises(NewskgError, match=message) as error:
        ask(tmp_path)
    assert "hunter2" not in str(error.value)
    assert neo4j_env.password not in str(error.value)


def test_a_transaction_that_the_server_times_out_names_the_setting(tmp_path, neo4j_env):
    endless = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a + b)"
    with (
        open_store(tmp_path, GraphSettings()) as store,
        pytest.raises(NewskgError, match=r"time limit.*db\.transaction\.timeout"),
        store._connection.session() as session,
    ):
        session.run(neo4j.Query(endless, timeout=0.1)).consume()


def test_starting_again_finds_the_running_server(neo4j_server, neo4j_workspace, closed_port):
    running = private_server.status(neo4j_workspace)
    assert private_server.start(neo4j_workspace) == running
    with pytest.raises(NewskgError, match=f"already running, on port {running.port}"):
        private_server.start(neo4j_workspace, closed_port)
    with open_store(neo4j_workspace, GraphSettings(store="private")) as store:
        assert store.description == f"Neo4j at {running.uri}"
        store.state()


def test_the_server_is_private(neo4j_server, neo4j_workspace):
    server = private_server.status(neo4j_workspace)
    process = psutil.Process(server.pid)
    listening = [c.laddr for c in process.net_connections() if c.status == psutil.CONN_LISTEN]
    assert [(ip.removeprefix("::ffff:"), port) for ip, port in listening] == [
        ("127.0.0.1", server.port)
    ]
    assert stat.S_IMODE(server.password_file.stat().st_mode) == 0o600
    assert server.password() not in " ".join(process.cmdline())
    # Closing the terminal that started it signals only that terminal's session.
    assert os.getsid(server.pid) == server.pid


def test_the_server_takes_no_plug_in_from_the_workspace(neo4j_server):
    (setting,) = neo4j_server.run("SHOW SETTINGS 'server.directories.plugins' YIELD value")
    assert setting["value"].endswith("no-plugins")


def test_a_copied_workspace_does_not_own_the_server(neo4j_server, neo4j_workspace, tmp_path):
    (tmp_path / "neo4j").mkdir()
    shutil.copy(neo4j_workspace / "neo4j" / "server.json", tmp_path / "neo4j")
    assert not private_server.stop(tmp_path)
    assert private_server.status(neo4j_workspace)


def test_a_stale_process_number_is_never_signalled(tmp_path):
    home = tmp_path / "neo4j"
    home.mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", "input()"], stdin=subprocess.PIPE, cwd=home
    ) as other:
        (home / "server.json").write_text(json.dumps({"pid": other.pid, "port": 1}))
        assert private_server.status(tmp_path) is None
        assert not private_server.stop(tmp_path)
        other.communicate(b"\n")
    assert other.returncode == 0


def test_a_taken_port_is_refused_at_once(tmp_path, closed_port):
    with pytest.raises(NewskgError, match=f"Cannot listen on port {closed_port}"):
        private_server.start(tmp_path, closed_port)
