"""The resident process that runs a server's builds."""

import psutil

from newsdata.settings import write_setting
from newskg.live.builds import Builds


def builders():
    children = psutil.Process().children()
    alive = (child for child in children if child.status() != psutil.STATUS_ZOMBIE)
    return [child for child in alive if "newskg.live.builder" in " ".join(child.cmdline())]


def test_one_process_builds_again_and_again_with_the_rules_of_the_moment(workspace, monkeypatch):
    def built(article, name):
        workspace.articles.put(article)
        while builds.tend():
            pass
        assert builds.problem is None
        return workspace.graph.named("lookup", {"name": name})[0]["type"]

    monkeypatch.setattr("newskg.live.builds.SECONDS_BEFORE_WARM_UP", 0)
    others, builds = builders(), Builds(workspace.storage)
    try:
        assert not builds.tend()
        (first,) = set(builders()) - set(others)
        assert built({"id": "n1", "body": "Maria Lindqvist visited Oslo."}, "Maria Lindqvist")
        workspace.storage.rules.write_text('[names]\n"blue kettle" = "Product"\n')
        sold = {"id": "n2", "body": "Norvik sells the blue kettle."}
        assert built(sold, "blue kettle") == "Product"
        assert set(builders()) - set(others) == {first}

        # A new category needs no spaCy, so the next process is quick.
        first.kill()
        workspace.articles.put({"id": "n1", "category": "travel"})
        for _ in "a try that may meet the dying process", "the next":
            builds.want()
            while builds.tend():
                pass
        assert workspace.graph.query("MATCH (c:Category {name: 'travel'}) RETURN c")

        write_setting(workspace.path, "graph.builder_minutes", 0)
        builds.tend()
        assert builders() == others
    finally:
        builds.close()
