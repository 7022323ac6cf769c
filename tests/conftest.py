import gc
import os

import pytest

pytest_plugins = ["tests.cypher.servers"]

ON_THE_DEMO = "test_demo.py", "test_docs.py", "test_notebooks.py"
SLOWEST_FIRST = "demo", "web", "cypher", "recommend", "kg_build", "newskg", "newsdata"

# With torch and spaCy loaded, each full collection scans millions of objects.
gc.set_threshold(50_000, 20, 100)


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings():
    """The tests must never reach a developer's own server or workspace."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("NEO4J_", "NEWSKG_")) and not name.startswith("NEWSKG_TEST_"):
                patch.delenv(name)
        # A command's engine must not outlive its test.
        patch.setenv("NEWSKG_ENGINE_MINUTES", "0")
        # The machine's proxy stays for downloads of models, but cannot reach the tests' servers.
        own = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
        patch.setenv("no_proxy", ",".join(filter(None, [own, "127.0.0.1", "localhost", "::1"])))
        yield


@pytest.fixture(scope="session", autouse=True)
def _no_background_encoding():
    """A live feed in this process must not fetch and run MiniLM, or load spaCy, unasked.

    A server in another process needs `sentence_encoder = "none"`.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("newskg.live.encoding.REST_AT_START", float("inf"))
        patch.setattr("newskg.live.builds.SECONDS_BEFORE_WARM_UP", float("inf"))
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A group's tests share servers and trained models, so one worker takes them all.

    The slowest groups start first, so that the workers end together.
    """
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group_of(item)))
    order = {group: place for place, group in enumerate(SLOWEST_FIRST)}
    items.sort(key=lambda item: order.get(_group_of(item), len(order)))


def _group_of(item):
    return "demo" if item.path.name in ON_THE_DEMO else item.path.parent.name
