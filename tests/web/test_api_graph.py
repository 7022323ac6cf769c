import pytest


def test_an_entity_is_found_by_part_of_its_name_and_shown_with_its_evidence(api):
    (found,) = api("GET", "/entities?q=quil").json()["items"]
    assert (found["name"], found["type"]) == ("Ada Quill", "Person")
    profile = api("GET", f"/entities/{found['id']}").json()
    (leads,) = [row for row in profile["relations"] if row["relation"] == "LEADS"]
    assert "the chief executive of Norvik" in leads["sentence"]
    assert api("GET", "/entities/Ada%20Quill").json() == profile


def test_a_path_has_a_sentence_for_each_hop(api):
    asked = {"from": "Zoë Marsh", "to": "Halden Marine Ltd.", "limit": 1}
    hops = api("GET", "/paths", params=asked).json()["items"]
    assert [hop["relation"] for hop in hops] == ["SPOUSE_OF", "FOUNDED"]
    assert hops[0]["sentence"] == "Zoë Marsh is married to Tom Brandt."


@pytest.mark.parametrize("path", ["/entities/Ada Quil", "/paths?from=Oslo&to=Ada Quil"])
def test_an_unknown_entity_is_not_found_and_a_near_one_is_offered(api, path):
    response = api("GET", path)
    assert response.status_code == 404
    assert "Did you mean Ada Quill" in response.json()["detail"]


def test_cypher_takes_parameters_and_gives_plain_json(api):
    query = (
        "MATCH (a:Article {id: $id}) "
        "RETURN a.title AS title, 1.0 / 0.0 AS infinite, date('2024-03-28') AS day"
    )
    answer = api("POST", "/cypher", json={"query": query, "parameters": {"id": "opera"}}).json()
    assert answer == {
        "columns": ["title", "infinite", "day"],
        "rows": [{"title": "The opera reopens", "infinite": None, "day": "2024-03-28"}],
    }


def test_cypher_only_reads(api):
    response = api("POST", "/cypher", json={"query": "MATCH (a:Article) DETACH DELETE a"})
    assert response.status_code == 422
    assert "read-only" in response.json()["detail"]


def test_an_event_is_listed_with_its_status_and_its_reports(api):
    asked = {
        "entity": "Norvik",
        "kind": "acquisition,deal",
        "status": "happened",
        "words": "acquired",
    }
    page = api("GET", "/news-events", params=asked).json()
    (event,) = page["items"]
    assert (event["target"], event["article_id"], page["more"]) == (
        "Halden Marine Ltd.",
        "deal",
        False,
    )
    assert api("GET", f"/news-events/{event['id']}").json() == event
    assert event in api("GET", "/entities/Norvik").json()["events"]
    refused = api("GET", "/news-events?kind=takeover")
    assert refused.status_code == 422
    assert "Choices: acquisition" in refused.json()["detail"]


def test_quotes_and_stories_are_listed(api):
    (quote,) = api("GET", "/quotes?entity=David Chen&direct=false").json()["items"]
    assert "the vaccine protects children" in quote["text"]
    (listed,) = api("GET", "/stories?words=storm").json()["items"]
    story = api("GET", f"/stories/{listed['id']}?public=true").json()
    assert {"storm", "storm-wire"} <= {article["article_id"] for article in story["articles"]}
    assert api("GET", "/stories/nothing").status_code == 404
