"""A reader's, an editor's and an analyst's main jobs in Chromium, on each set of databases.

The server is a process of its own and builds by itself, as in production.
"""

import shutil
import time
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode

import psycopg
import pytest
from filelock import FileLock
from playwright.sync_api import expect

from kg_build.inputs import needs_build
from newskg import Workspace
from tests.newsdata import servers
from tests.web.conftest import PASSWORD, browser, pristine, staffed  # noqa: F401
from tests.web.newsroom import STORIES
from tests.web.process import PATIENCE, serve

pytestmark = pytest.mark.browser
expect.set_options(timeout=PATIENCE * 1000)

# Published a second time. Its parse is cached, so the builds need not load spaCy.
_, TITLE, BODY = STORIES["science"][3]


@pytest.fixture(params=["defaults", "postgresql-and-redis", "neo4j"])
def installation(request, staffed, tmp_path, monkeypatch):  # noqa: F811
    """A built workspace, with the environment that names its databases."""
    workspace = Workspace(shutil.copytree(staffed[0], tmp_path / "workspace"))
    with ExitStack() as stack:
        if request.param == "neo4j":
            request.getfixturevalue("neo4j_env")
            workspace.graph.build()
        elif request.param == "postgresql-and-redis":
            url = stack.enter_context(servers.pgbouncer(stack.enter_context(servers.postgresql())))
            monkeypatch.setenv("NEWSKG_DATABASE_URL", url)
            monkeypatch.setenv("NEWSKG_CACHE_URL", stack.enter_context(servers.redis()))
            stack.callback(assert_pool_is_as_it_was, url)
        yield workspace


def assert_pool_is_as_it_was(url):
    with psycopg.connect(url, autocommit=True, prepare_threshold=None) as other:
        paths = {other.execute("SHOW search_path").fetchone()[0] for _ in range(20)}
        tables = other.execute("SELECT * FROM pg_tables WHERE schemaname = 'public'").fetchall()
    assert (paths, tables) == ({'"$user", public'}, [])


class Person:
    """A browser profile. Its cookies are the host's, so they outlast a change of port."""

    def __init__(self, chromium, server):
        self.page, self.server = chromium.new_context().new_page(), server
        self.page.set_default_timeout(PATIENCE * 500)
        self.main = self.page.get_by_role("main")

    def open(self, path, **query):
        return self.page.goto(f"{self.server.url}{path}?{urlencode(query)}")

    def fill(self, **fields):
        for label, text in fields.items():
            self.page.get_by_label(label.replace("_", " "), exact=True).fill(text)

    def press(self, name):
        with self.page.expect_navigation():
            self.main.get_by_role("button", name=name).first.click()

    def follow(self, name):
        self.main.get_by_role("link", name=name, exact=True).first.click()

    def look_up(self, name):
        self.open("/explore/", q=name)
        self.follow(name)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)


@contextmanager
def builds_held(workspace):
    """Stops a build before it loads the store. Yields a function that waits until one has."""
    tables = workspace.path / "graph" / "tables"
    before = set(tables.glob("*/relations.parquet"))
    with FileLock(workspace.path / "graph" / "store" / "lock"):
        yield lambda: wait_until(lambda: set(tables.glob("*/relations.parquet")) - before)


def graph_is_ready(workspace):
    return next(part.state for part in workspace.status() if part.part == "graph") == "ready"


def test_work_survives_corrections_during_a_build_and_a_restart(installation, staffed, browser):  # noqa: F811
    workspace, key = installation, staffed[1]
    with ExitStack() as first_run:
        server = first_run.enter_context(serve(workspace.path, key))
        reader, editor = Person(browser, server), Person(browser, server)

        reader.open("/register/")
        reader.fill(Username="rita", Password=PASSWORD, Password_again=PASSWORD)
        reader.press("Register")
        reader.page.get_by_label("Sport", exact=True).check()
        reader.press("Save topics")
        lead = reader.page.locator(".lead-story .headline a")
        read = lead.inner_text()
        lead.click()
        expect(reader.page.get_by_role("heading", level=1)).to_have_text(read)

        editor.open("/desk/")
        editor.fill(Username="ada", Password=PASSWORD)
        editor.press("Log in")
        editor.look_up("Grace Otieno")
        editor.follow("Reject: Grace Otieno lives in Nairobi")
        with builds_held(workspace) as wait_for_a_build:
            editor.press("Reject the ticked sentences")
            wait_for_a_build()
            # That build has read the rejection, and will finish after it is undone.
            editor.press("Undo")
            editor.open("/desk/")
            editor.follow("Publish an article")
            editor.fill(Title=TITLE, Body=BODY)
            editor.press("Publish")
        wait_until(lambda: graph_is_ready(workspace) and not server.health().json()["building"])
        editor.look_up("Nils Aker")
        editor.follow("Reject: Nils Aker was born in Oslo")
        with builds_held(workspace) as wait_for_a_build:
            editor.press("Reject the ticked sentences")
            wait_for_a_build()
            first_run.close()
    assert not graph_is_ready(workspace)

    with serve(workspace.path, key) as server:
        reader.server = editor.server = server
        wait_until(lambda: not needs_build(workspace.storage))
        assert graph_is_ready(workspace)

        reader.open("/history/")
        expect(reader.page.locator(".headline")).to_have_text([read])
        reader.open("/")
        assert read not in reader.page.locator("#feed .headline a").all_inner_texts()
        reader.look_up("David Chen")
        # The first list has the story that the two articles form.
        stories, articles = (reader.page.locator(".entries").nth(n) for n in (0, 1))
        expect(stories.get_by_role("link", name=TITLE)).to_have_count(1)
        expect(articles.get_by_role("link", name=TITLE)).to_have_count(2)
        reader.open("/explore/connect/", **{"from": "Zoë Marsh", "to": "Halden Marine"})
        expect(reader.page.locator(".path").first).to_contain_text("is married to Tom Brandt.")

        editor.open("/explore/console/")
        editor.fill(
            Query="MATCH (p:Person)-[:LIVES_IN|BORN_IN]->(c) "
            "WHERE p.name IN ['Grace Otieno', 'Nils Aker'] RETURN c.name"
        )
        editor.page.keyboard.press("Control+Enter")
        expect(editor.page.locator("#table tbody tr")).to_have_text(["Nairobi"])

        editor.open("/desk/readers/")
        editor.follow("Delete rita")
        editor.press("Delete the reader")
        reader.open("/history/")
        expect(reader.page.get_by_role("button", name="Log in")).to_be_visible()
        assert server.health().json()["failing"] == []
    assert "Traceback" not in server.log.read_text()
