"""`entity` for a hub, whose rows a build has precomputed."""

from newsdata.settings import write_setting
from tests.newskg.traces import traces


def test_a_hub_is_shown_as_before_and_follows_an_edit_and_a_removal(workspace):
    def saved():
        folder = workspace.path / "graph" / "store"
        return "".join(file.read_text() for file in folder.rglob("hub.*"))

    queried = workspace.graph.entity("Norvik")
    assert "Weller works for Norvik" in repr([dict(row) for row in queried.relations])
    write_setting(workspace.path, "graph.hub_articles", 3)
    workspace.graph.build()
    assert "Weller works for Norvik" in saved()
    assert workspace.graph.entity("Norvik") == queried

    workspace.articles.put({"id": "a2", "body": "Profits rose at Norvik."})
    assert "Weller works for Norvik" in saved()
    relations = workspace.graph.entity("Norvik").relations
    assert "Weller works for Norvik" not in repr([dict(row) for row in relations])

    assert "Norvik names a new chief" in saved()
    workspace.articles.remove("a1")
    assert not traces(workspace.path, "Norvik names a new chief")
