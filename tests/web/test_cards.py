"""An article's picture, authors, tags, flags and time of expiry: in the API, the desk and pages."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
from lxml import html

CARD = {
    "image_url": 'https://gazette.example/port.jpg?"><b>',
    "authors": ["Ada <b>Quill</b>", "Tom Reyes"],
    "tags": ["Oil, gas"],
    "paywalled": False,
    "sensitive": True,
    "expires_at": "2020-04-03T09:30:15Z",
}
TEXT = {"title": "Port reopens", "abstract": "It was shut.", "body": "Ships sail at noon."}


@pytest.fixture
def article(workspace, staff):
    fields = {"id": staff.username, "published_at": "2020-04-01", "category": staff.username}
    yield workspace.articles.put(fields | TEXT | CARD)
    workspace.articles.remove(staff.username, wait=False)


def test_the_api_takes_and_gives_the_fields(api, article):
    path = f"/articles/{article.id}"
    assert api("GET", path).json().items() >= CARD.items()
    changed = api("PUT", path, json={"tags": ["a"], "sensitive": None}).json()
    assert changed.items() >= (CARD | {"tags": ["a"], "sensitive": None}).items()
    assert api("GET", f"{path}/versions").json()["items"][0].items() >= CARD.items()
    refused = api("PUT", path, json={"image_url": "javascript:alert(1)"})
    assert (refused.status_code, "image_url" in refused.json()["detail"]) == (422, True)


def test_an_expired_article_has_its_page_with_picture_and_byline(client, article):
    for address in (f"/articles/{article.id}/", f"/sections/{article.category}/"):
        answer = client.get(address)
        page = html.fromstring(answer.text)
        picture = page.find_class("picture")[0]
        assert picture.get("src") == CARD["image_url"]
        assert (picture.get("loading"), picture.get("referrerpolicy")) == ("lazy", "no-referrer")
        assert "By Ada <b>Quill</b> and Tom Reyes" in page.text_content()
    assert "img-src 'self' data: https: http:;" in answer["Content-Security-Policy"]


def test_the_site_shows_no_paywalled_body(client, workspace, article):
    workspace.articles.put({"id": article.id, "paywalled": True, "abstract": None})
    for address in (f"/articles/{article.id}/", f"/sections/{article.category}/"):
        page = client.get(address).text
        assert ("subscribers" in page, "Ships sail" in page) == (True, False)


def test_a_reasons_link_quotes_no_paywalled_body(workspace, article):
    from newskg.web.runtime import live_feed
    from newskg.web.site.articles import recommendation_teasers

    def links(sentence):
        item = replace(
            live_feed().related("deal")[0], sentence=sentence, sentence_article_id=article.id
        )
        return bool(recommendation_teasers([item])[0].sentence_url)

    assert links(TEXT["body"])
    workspace.articles.put({"id": article.id, "paywalled": True})
    assert (links(TEXT["abstract"]), links(TEXT["body"])) == (True, False)


def test_an_articles_page_that_is_asked_for_as_a_picture_is_no_click(client, reader, workspace):
    client.force_login(reader)
    assert client.get("/articles/chief/", headers={"accept": "image/*"}).status_code == 200
    assert workspace.articles.reader_data(reader.reader_id)["history"] == []


def test_the_desk_saves_only_the_fields_that_were_changed(tab, staff, workspace, article):
    desk = tab.log_in(staff)
    address, values = desk.form(f"/desk/articles/{article.id}/", "Save", paywalled="on")
    del values["sensitive"]
    desk.send_form((address, values), authors="By Li Na and Tom Reyes")
    stored = workspace.articles.get(article.id)
    assert (stored.paywalled, stored.sensitive) == (True, False)
    assert (stored.authors, stored.tags) == (["Li Na", "Tom Reyes"], ["Oil, gas"])
    assert stored.expires_at == datetime(2020, 4, 3, 9, 30, 15, tzinfo=UTC)


def test_a_draft_keeps_the_fields_until_it_is_published(tab, staff, workspace):
    from newskg.web.accounts.models import Draft

    Draft(staff.username, {"title": "Saved by an earlier release", "body": ""}, "ada").save()
    desk, page = tab.log_in(staff), f"/desk/articles/{staff.username}/"
    desk.press(page, "Save draft", authors="Li Na", sensitive="on", expires_at="2031-04-03T09:30")
    assert "By Li Na" in html.fromstring(desk.press(page, "Preview").text).text_content()
    desk.press(page, "Publish")
    stored = workspace.articles.get(staff.username)
    workspace.articles.remove(staff.username, wait=False)
    assert (stored.authors, stored.sensitive, stored.expires_at.year) == (["Li Na"], True, 2031)
