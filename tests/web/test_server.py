import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial

import pytest
import requests

from newsdata.errors import NewskgError
from newsdata.settings import write_setting
from newskg import Workspace
from newskg.web.dispatch import THREADS
from newskg.web.server import serving
from newskg.web.settings import allowed_hosts
from tests.web.conftest import PASSWORD
from tests.web.process import newskg, serve


def test_pages_carry_their_guards(served):
    headers = requests.get(f"{served}/", timeout=60).headers
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert (headers["X-Frame-Options"], headers["X-Content-Type-Options"]) == ("DENY", "nosniff")
    assert "private" in headers["Cache-Control"]


def test_a_stranger_s_name_for_this_machine_is_refused(api):
    response = api("GET", "/feed", headers={"Host": "rebound.example"})
    assert response.status_code == 400
    assert "public_url" in response.json()["detail"]
    assert "*" not in allowed_hosts("0.0.0.0", None)
    assert socket.gethostname() in allowed_hosts("0.0.0.0", None)


def test_only_the_owner_can_read_the_secret_and_the_accounts(served, workspace):
    folder = workspace.path / "web"
    for path in (folder, folder / "secret", folder / "accounts.sqlite"):
        assert path.stat().st_mode & 0o077 == 0


def test_a_busy_port_is_named(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(NewskgError, match=f"Port {port} is in use"):
            serving(workspace, port=port).__enter__()


def test_a_mistyped_workspace_is_named_and_not_made(tmp_path):
    done = newskg(tmp_path / "typo", "serve", "--port", "0")
    assert done.stderr.startswith("Error: There is no workspace at")
    assert not (tmp_path / "typo").exists()


def block(graph, method, monkeypatch):
    """Make the method wait. Returns a semaphore that each call releases, and the event to set."""
    arrived, released = threading.Semaphore(0), threading.Event()

    def wait(*_, **__):
        arrived.release()
        released.wait()
        return []

    monkeypatch.setattr(graph, method, wait)
    return arrived, released


def test_slow_queries_keep_no_feed_waiting(served, key, api, workspace, monkeypatch):
    arrived, released = block(workspace.graph, "search", monkeypatch)
    url, headers = f"{served}/api/v1/entities?q=a", {"Authorization": f"Bearer {key}"}
    with ThreadPoolExecutor(THREADS) as pool:
        try:
            for _ in range(THREADS):
                pool.submit(requests.get, url, headers=headers)
                assert arrived.acquire(timeout=60)
            assert api("GET", "/feed").ok
        finally:
            released.set()


def test_queries_queue_apart_from_the_site_and_are_refused_past_a_limit(
    served, key, api, workspace, monkeypatch
):
    arrived, released = block(workspace.graph, "path", monkeypatch)
    url, headers = f"{served}/api/v1/paths?from=a&to=b", {"Authorization": f"Bearer {key}"}
    # Six are answered at a time, and 64 wait.
    with ThreadPoolExecutor(71) as pool:
        ask = partial(pool.submit, requests.get, url, headers=headers)
        try:
            asked = [ask() for _ in range(6)]
            assert all(arrived.acquire(timeout=60) for _ in asked)
            asked += [ask() for _ in range(65)]
            refused = next(as_completed(asked)).result()
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
            assert "more requests than it can answer" in refused.json()["detail"]
            assert requests.get(f"{served}/explore/", timeout=60).status_code == 503
            assert requests.get(f"{served}/articles/chief/", timeout=60).ok
        finally:
            released.set()
    assert sum(answer.result().ok for answer in asked) == 70
    monkeypatch.setattr("newskg.web.dispatch.LONGEST_WAIT", 0)
    assert api("GET", "/feed").status_code == 503


@pytest.fixture(scope="module")
def after_a_kill(staffed, tmp_path_factory):
    """A server behind a proxy, started again after `kill -9`, and the clicks it had accepted."""
    path, key = staffed
    path = shutil.copytree(path, tmp_path_factory.mktemp("killed") / "workspace")
    write_setting(path, "serving.public_url", "https://news.example.org")
    write_setting(path, "serving.proxy", "127.0.0.1")
    write_setting(path, "models.default", "mine")
    clicks = {}
    with serve(path, key, "--no-build") as server:
        for user in map(str, range(20)):
            feed = server.api("GET", f"/feed?user_id={user}").json()
            clicks[user] = feed["items"][int(user) % 3]["article_id"]
            event = {"type": "click", "user_id": user, "article_id": clicks[user]}
            event["impression_id"] = feed["impression_id"]
            assert server.api("POST", "/events", json=[event]).ok
        server.process.kill()
    with serve(path, key) as server:
        yield server, Workspace(path), clicks
    assert server.process.returncode == 0, "SIGTERM must end it cleanly."
    assert "Traceback" not in server.log.read_text()


def test_an_acknowledged_click_survives_kill_9(after_a_kill):
    server, _, clicks = after_a_kill
    for user, article in clicks.items():
        assert server.api("GET", f"/readers/{user}").json()["history"] == [article]
    feed = server.api("GET", "/feed?user_id=19&k=100").json()["items"]
    assert clicks["19"] not in [item["article_id"] for item in feed]


def test_what_was_served_trains_a_model_that_serves_without_a_restart(after_a_kill, eventually):
    server, workspace, clicks = after_a_kill
    served = workspace.storage.logs.read("served").impressions.explode("shown", "clicked")
    logged = dict(served.filter("clicked").select("user_id", "shown").rows())
    # New readers who crowd on to three articles count for less, and some stay out of the log.
    assert len(logged) >= 10
    assert logged.items() <= clicks.items()
    assert server.health().json()["model"] == "untrained"
    workspace.models.train("usercf", log="served", name="mine")
    eventually(lambda: server.health().json()["model"] == "mine")
    assert len(server.api("GET", "/feed?user_id=0").json()["items"]) == 10


def test_behind_a_proxy_each_reader_has_their_own_limit_and_a_secure_cookie(after_a_kill):
    server, origin = after_a_kill[0], "news.example.org"
    proxied = {"Host": origin, "Origin": f"https://{origin}", "X-Forwarded-Proto": "https"}

    def log_in(password, forwarded_for):
        return server.log_in("ada", password, **proxied, **{"X-Forwarded-For": forwarded_for})

    # Only the last address is the proxy's own word.
    guesses = [log_in("guess", f"203.0.113.{n}, 192.0.2.1").status_code for n in range(6)]
    assert guesses[-2:] == [200, 429]
    owner = log_in(PASSWORD, "192.0.2.2")
    assert owner.status_code == 302
    assert all(cookie.secure for cookie in owner.cookies)
    assert "Strict-Transport-Security" in owner.headers
    assert PASSWORD not in server.log.read_text()


def test_publishing_editing_and_deleting_reach_the_feed_and_the_graph(after_a_kill, eventually):
    api = after_a_kill[0].api
    leaders = (
        "MATCH (a:Article)-[:STATES]->(:Fact {relation: 'LEADS'})-[:SUBJECT]->(p) "
        "WHERE a.id IN ['line', 'bank', 'vote'] RETURN p.name AS name ORDER BY name"
    )

    def graph():
        return [
            row["name"] for row in api("POST", "/cypher", json={"query": leaders}).json()["rows"]
        ]

    def feed(category):
        return {item["title"] for item in api("GET", f"/feed?category={category}").json()["items"]}

    assert graph() == ["Erik Lund", "Maria Santos"]
    assert "Parliament passes the energy bill" in feed("politics")
    for article, name in {"line": "Karen Voss", "bank": "Peter Dahl"}.items():
        body = f"{name}, the chief executive of Skarv Lines Inc., spoke on Monday."
        api("PUT", f"/articles/{article}", json={"title": name, "body": body, "category": "ships"})
    api("DELETE", "/articles/vote")
    assert "Parliament passes the energy bill" not in feed("politics")
    eventually(lambda: feed("ships") == {"Karen Voss", "Peter Dahl"})
    eventually(lambda: graph() == ["Karen Voss", "Peter Dahl"])
