"""One small workspace, built once and served once by the real server, and one Chromium.

The server runs in this process, so tests may use the ORM and `runtime`. Django is configured by
the `served` fixture: import models inside tests, not at the top of a file. Every test shares the
workspace, so it makes its own readers and articles, and leaves those of `newsroom.py` as they are.
"""

import os
import shutil
import time
import uuid
from pathlib import Path

import pytest
import requests

from newskg import Workspace
from tests import chromium
from tests.web.newsroom import build_newsroom
from tests.web.process import PATIENCE, newskg

PASSWORD = "correct horse battery"


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    """The workspace as it was built. Copy it to have one of your own.

    To build it only once over many runs, name a folder to keep it in: NEWSKG_TEST_NEWSROOM.
    """
    folder = Path(os.environ.get("NEWSKG_TEST_NEWSROOM") or tmp_path_factory.mktemp("newsroom"))
    if not (folder / "workspace").exists():
        folder.mkdir(exist_ok=True)
        build_newsroom(folder)
    return folder / "workspace"


@pytest.fixture(scope="session")
def staffed(pristine, tmp_path_factory):
    """To copy and serve in a process: a workspace with the admin `ada`, and its `edit` key."""
    path = shutil.copytree(pristine, tmp_path_factory.mktemp("staffed") / "workspace")
    key = newskg(path, "create-key", "app", "--scope", "edit").stdout.strip()
    made = newskg(path, "create-admin", "Ada", typed=f"{PASSWORD}\r\n")
    assert made.returncode == 0, made.stderr
    assert PASSWORD not in made.stdout + made.stderr
    return path, key


@pytest.fixture(scope="session")
def workspace(pristine, tmp_path_factory):
    return Workspace(shutil.copytree(pristine, tmp_path_factory.mktemp("served") / "workspace"))


@pytest.fixture(scope="package")
def served(workspace):
    """The server's address, with no slash at its end.

    It stops after this folder's tests. Others name their databases in the environment, and its
    threads would follow them there.
    """
    from django.test import override_settings

    from newskg.web.server import serving

    with pytest.MonkeyPatch.context() as patch, serving(workspace, port=0, build=False) as url:
        # Playwright keeps an event loop in this thread, which Django takes for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        # A real hash takes a quarter of a second, by design.
        with override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]):
            yield url


@pytest.fixture(autouse=True)
def _unthrottled(request):
    """Every test comes from one address, and its new readers would use up the room of the next."""
    if "served" in request.fixturenames:
        request.getfixturevalue("served")
        from django.core.cache import cache

        from newskg.web.runtime import live_feed
        from recommend.behaviour.trust import Trust

        cache.clear()
        live_feed()._clicks._trust = Trust()


@pytest.fixture
def new_account(served):
    """Makes accounts, whose password is PASSWORD."""
    from newskg.web.accounts.models import Account

    def new_account(**fields):
        return Account.objects.create_user(f"reader-{uuid.uuid4().hex[:8]}", PASSWORD, **fields)

    return new_account


@pytest.fixture
def reader(new_account):
    return new_account()


@pytest.fixture
def staff(new_account):
    return new_account(is_staff=True)


@pytest.fixture
def client(served):
    """Django's test client: a visitor, until `client.force_login(reader)`. It skips CSRF checks."""
    from django.test import Client

    return Client(headers={"host": "localhost"})


@pytest.fixture
def editor(client, staff):
    client.force_login(staff)
    return client


@pytest.fixture
def tab(served):
    """A visitor who sends the pages' own forms over HTTP, CSRF tokens and all."""
    from tests.web.forms import Browser

    with Browser(served) as tab:
        yield tab


@pytest.fixture(scope="package")
def keys(served):
    """An API key of each scope."""
    from newskg.web.accounts.access import SCOPES, create_key

    return {scope: create_key(f"tests-{scope}", scope) for scope in SCOPES}


@pytest.fixture(scope="package")
def key(keys):
    return keys["edit"]


@pytest.fixture(scope="package")
def api(served, key):
    """`api("GET", "/feed", params=...)` over HTTP, with the `edit` key unless told another."""
    with requests.Session() as session:
        session.trust_env = False

        def api(method, path, key=key, headers=(), **options):
            headers = {"Authorization": key and f"Bearer {key}", **dict(headers)}
            url = f"{served}/api/v1{path}"
            return session.request(method, url, headers=headers, timeout=PATIENCE, **options)

        yield api


@pytest.fixture(scope="session")
def eventually():
    """Waits until a function gives something true, and returns that."""

    def eventually(condition):
        deadline = time.monotonic() + 3 * PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline, "It never happened."
            time.sleep(0.1)
        return result

    return eventually


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = chromium.launch(playwright)
        yield browser
        browser.close()


@pytest.fixture
def page(served, browser):
    """A visitor's tab, where `page.goto("/")` is the site.

    The test fails if a script throws, breaks the content security policy or sets `window.hacked`,
    or if anything is asked of another host.
    """
    context = browser.new_context(base_url=served)
    context.set_default_timeout(PATIENCE * 1000)
    page, faults = context.new_page(), []

    def on_console(message):
        if "Content Security Policy" in message.text or message.text == "hacked":
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith((f"{served}/", "data:", "blob:")):
            faults.append(f"asked for {request.url}")

    page.add_init_script("Object.defineProperty(window, 'hacked', {set() {console.log('hacked')}})")
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", on_console)
    page.on("request", on_request)
    yield page
    context.close()
    assert not faults


@pytest.fixture
def log_in(served, page):
    """`log_in(staff)` logs `page` in without the form."""
    from django.test import Client

    def log_in(account):
        client = Client()
        client.force_login(account)
        cookies = [
            {"name": c.key, "value": c.value, "url": served} for c in client.cookies.values()
        ]
        page.context.add_cookies(cookies)

    return log_in
