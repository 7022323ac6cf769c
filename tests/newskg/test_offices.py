"""Offices, events and quotes, from the articles' text to the store and the exports."""

import json

HOLDERS = """MATCH (p:Person)-[h:HOLDS]->(:Office {name: 'chief executive'})-[:OF]->(body)
MATCH (p)-[r:LEADS]->(body)
RETURN p.name, h.former, r.former, h.since, h.until ORDER BY p.name"""


def test_an_appointment_ends_the_predecessor_until_a_correction_withdraws_it(workspace, tmp_path):
    def holders():
        return [tuple(row.values()) for row in workspace.graph.query(HOLDERS)]

    def exported(what):
        workspace.graph.export(what, tmp_path / "rows.jsonl")
        rows = map(json.loads, (tmp_path / "rows.jsonl").read_text().splitlines())
        return [row for row in rows if row["article_id"] == "new"]

    body = 'Norvik appointed Tom Reed as its CEO on Tuesday. "We will grow," Reed said.'
    workspace.articles.put({"id": "new", "body": body, "published_at": "2025-04-02"})
    workspace.graph.build()
    assert holders() == [
        ("Ada Quill", True, True, None, "2025-04-01"),
        ("Tom Reed", False, False, "2025-04-01", None),
    ]
    (event,), (quote,) = exported("events"), exported("quotes")
    assert body[event["actor_start"] : event["actor_end"]] == "Tom Reed"
    assert body[quote["start"] : quote["end"]] == quote["text"]
    assert quote["speaker_id"] == event["actor_id"]

    workspace.articles.put({"id": "new", "body": "Tom Reed visited Oslo."})
    workspace.graph.build()
    assert holders() == [("Ada Quill", False, False, None, None)]
    assert exported("events") == exported("quotes") == []
    assert not workspace.graph.query("MATCH (:Article {id: 'new'})-[r:REPORTS|QUOTES]->() RETURN r")
