from urllib.parse import quote

import pytest

from tests.web.newsroom import HTML_TITLE


def address(article_id):
    return f"/articles/{quote(article_id, safe='')}"


def test_articles_are_listed_newest_first_by_category_and_by_words(api):
    page = api("GET", "/articles?category=science&offset=1&limit=2").json()
    assert ([item["id"] for item in page["items"]], page["total"]) == (["battery", "comet"], 4)
    assert [item["id"] for item in api("GET", "/articles?q=sodium").json()["items"]] == ["battery"]
    assert api("GET", "/articles/html").json()["title"] == HTML_TITLE


def test_only_an_edit_key_sees_an_embargoed_article(api, keys):
    assert api("GET", "/articles/scheduled").ok
    assert api("GET", "/articles?q=embargoed").json()["total"] == 1
    for path in ("/articles/scheduled", "/articles/scheduled/related"):
        assert api("GET", path, key=keys["feed"]).status_code == 404
    assert api("GET", "/articles?q=embargoed", key=keys["feed"]).json()["total"] == 0


def test_related_articles_share_a_subject(api):
    [item] = api("GET", "/articles/final/related?k=1").json()["items"]
    assert item["article_id"] in ("coach", "injury")
    assert item["why"] == "Earlier in this story."


@pytest.mark.parametrize("article_id", ["https://x.example//a b?c#d%41", "007/related", "Zoë"])
def test_any_id_can_be_published_read_and_deleted(api, article_id):
    assert api("POST", "/articles", json={"id": article_id, "title": "T"}).status_code == 201
    assert api("GET", address(article_id)).json()["id"] == article_id
    assert api("GET", f"{address(article_id)}/related").ok
    assert api("DELETE", address(article_id)).status_code == 204
    assert api("GET", address(article_id)).status_code == 404
    assert api("DELETE", address(article_id)).status_code == 404


def test_a_correction_changes_only_the_fields_that_it_sends(api):
    from newskg.web.accounts.models import AuditEntry

    sent = {
        "title": "Old",
        "body": "Text.",
        "source": "S",
        "published_at": "2024-03-28T09:30+01:00",
    }
    created = api("PUT", "/articles/mended", json=sent)
    assert created.status_code == 201
    assert created.json()["published_at"] == "2024-03-28T08:30:00Z"
    assert api("PUT", "/articles/mended", json=created.json()).json() == created.json()
    changes = {"title": "New", "source": None}
    assert api("PUT", "/articles/mended", json=changes).json() == created.json() | changes
    api("DELETE", "/articles/mended")
    actions = AuditEntry.objects.filter(subject="mended").values_list("action", flat=True)
    assert [action.split()[0] for action in actions] == ["delete", "edit", "edit", "publish"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "/articles", {"id": "cod", "title": "Over it"}, 409, "PUT"),
        ("POST", "/articles", {"category": "sport"}, 422, "title"),
        ("PUT", "/articles/cod", {"id": "comet", "title": "Over it"}, 422, "comet"),
        ("PUT", "/articles/cod", {"headline": "Over it"}, 422, "headline: There is no such"),
        ("PUT", "/articles/cod", [{"title": "Over it"}], 422, "one JSON object"),
        ("PUT", "/articles/cod", {"title": "Over it", "published_at": "soon"}, 422, "soon"),
    ],
)
def test_a_faulty_article_is_refused_and_changes_nothing(api, method, path, body, status, cause):
    response = api(method, path, json=body)
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert api("GET", "/articles/cod").json()["title"] == "Cod move north as the sea warms"
