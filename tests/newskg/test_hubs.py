"""`entity` for a hub, whose shortcuts a build has precomputed."""

from newsdata.settings import write_setting


def test_a_hub_is_shown_as_before_and_follows_an_edit_and_a_removal(workspace):
    def saved():
        folder = workspace.path / "graph" / "store"
        return "".join(file.read_text() for file in folder.rglob("hub.*"))

    queried = workspace.graph.entity("Norvik")
    assert "Weller works for Norvik" in repr([dict(row) for row in queried.relations])
    write_setting(workspace.path, "graph.hub_articles", 2)
    workspace.graph.build()
    assert "Article:a1" in saved()
    assert "Norvik" not in saved()
    assert workspace.graph.entity("Norvik") == queried

    workspace.articles.put({"id": "a2", "body": "Profits rose at Norvik."})
    relations = workspace.graph.entity("Norvik").relations
    assert "Weller works for Norvik" not in repr([dict(row) for row in relations])

    workspace.articles.remove("a1")
    assert "Article:a2" in saved()
    assert "Article:a1" not in saved()
