"""Rules and feedback through the API, the desk and the site."""

import uuid

import pytest
from lxml import html

from tests.web.forms import audited, notices
from tests.web.newsroom import HTML_NAME, ODD_ID, STORIES

SPORT = {story[0] for story in STORIES["sport"]}


@pytest.fixture(autouse=True)
def _no_rule_is_left(workspace):
    yield
    for rule in workspace.feed.rules.list():
        workspace.feed.rules.delete(rule.id)


def feed(api, **asked):
    items = api("GET", "/feed", params={"k": 100, **asked}).json()["items"]
    return [item["article_id"] for item in items]


def texts(page, path):
    return [
        " ".join(each.text_content().split()) for each in html.fromstring(page.text).xpath(path)
    ]


def test_a_rule_by_the_api_holds_at_once_and_is_audited(api):
    from newskg.web.accounts.models import AuditEntry

    sent = {
        "action": "pin",
        "article_id": "film",
        "position": 2,
        "ends_at": "2199-01-01T01:00+01:00",
    }
    added = api("POST", "/rules", json=sent)
    rule = added.json()
    assert (added.status_code, rule["ends_at"]) == (201, "2199-01-01T00:00:00Z")
    assert api("GET", "/rules").json() == {"items": [rule]}
    second = api("GET", "/feed").json()["items"][1]
    assert (second["article_id"], second["rule"]) == ("film", "pin")
    assert [api("DELETE", f"/rules/{rule['id']}").status_code for _ in "12"] == [204, 404]
    assert feed(api)[1] != "film"
    entries = AuditEntry.objects.filter(
        subject__startswith=f"rule {rule['id']}: pin article film at"
    )
    assert [(entry.actor, entry.action) for entry in entries] == [
        ("key tests-edit", "delete rule"),
        ("key tests-edit", "add rule"),
    ]


@pytest.mark.parametrize(
    ("sent", "status", "cause"),
    [
        ({"action": "hide", "article_id": "film"}, 422, "'pin'"),
        ({"action": "pin"}, 422, "exactly one"),
        ({"action": "pin", "article_id": "film", "position": True}, 422, "position"),
        ({"action": "pin", "article_id": "film", "until": "2199-01-01"}, 422, "no such field"),
        ({"action": "pin", "article_id": "nothing"}, 404, "no article"),
    ],
)
def test_a_bad_rule_is_refused(api, sent, status, cause):
    answer = api("POST", "/rules", json=sent)
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True)
    assert api("GET", "/rules").json() == {"items": []}


def test_feedback_by_the_api_is_listed_exported_undone_and_erased(api, keys, reader):
    user, as_app = f"api-{uuid.uuid4().hex[:8]}", {"key": keys["feed"]}
    mute = {"user_id": user, "action": "mute", "category": "sport"}
    given = api("POST", "/feedback", json=mute, **as_app).json()
    assert SPORT & set(feed(api))
    assert not SPORT & set(feed(api, user_id=user))
    assert api("GET", f"/feedback?user_id={user}", **as_app).json() == {"items": [given]}
    assert [f["category"] for f in api("GET", f"/readers/{user}").json()["feedback"]] == ["sport"]
    for whose, status in ("another", 404), (reader.reader_id, 403), (user, 204):
        assert api("DELETE", f"/feedback/{given['id']}?user_id={whose}").status_code == status
    assert SPORT & set(feed(api, user_id=user))
    api("POST", "/feedback", json=mute)
    api("DELETE", f"/readers/{user}")
    assert api("GET", f"/feedback?user_id={user}").json() == {"items": []}


def test_an_editor_adds_a_rule_sees_its_effect_and_deletes_it(tab, staff, workspace):
    tab.log_in(staff)
    refused = tab.press("/desk/rules/", "Add rule", target="Norvik")
    assert (refused.status_code, "Several headlines" in notices(refused)) == (400, True)
    tab.press("/desk/rules/", "Add rule", target="film about whalers")
    page = tab.press("/desk/rules/", "Add rule", action="block", kind="entity_id", target=HTML_NAME)
    assert texts(page, "//td[@class='chief']") == [HTML_NAME, "A film about whalers"]
    workspace.storage.catalogue.events.flush()
    logged = workspace.storage.catalogue.events.cursor()
    preview = tab.open("/desk/preview/?topics=sport&history=final&article_id=html&k=3")
    assert f"blocks {HTML_NAME}." in notices(preview)
    assert texts(preview, "//td/a[@class='row-title']")[0] == "A film about whalers"
    assert texts(preview, "//td[3]") == ["Culture", "Sport", "Sport"]
    assert "not published yet" in notices(tab.open("/desk/preview/?article_id=scheduled"))
    assert tab.open("/desk/preview/?topics=Nobody").status_code == 400
    workspace.storage.catalogue.events.flush()
    assert workspace.storage.catalogue.events.cursor() == logged
    workspace.feed.rules.delete(workspace.feed.rules.list()[1].id)
    assert "No rule is in force" in tab.press("/desk/rules/", "Delete").text
    assert audited(staff) == ["add rule", "add rule", "delete rule"]


def test_a_reader_asks_for_less_mutes_and_undoes_it(tab, reader):
    from django.urls import reverse

    def offered():
        return texts(tab.open("/"), "//*[contains(@class, 'headline')]")

    tab.log_in(reader)
    page = tab.open(reverse("site:article", args=[ODD_ID]))
    [form] = html.fromstring(page.text).xpath("//article[@class='story']//form[@class='less']")
    values = dict(form.form_values()) | {"article_id": form.xpath("button/@value")[0]}
    page = tab.send_form((tab.served + form.action, values))
    assert texts(page, "//ul[@class='muted-list']//a") == ["Tagus Bank lends to wind farms"]
    assert "Mute Tagus Bank" in texts(page, "//button")
    tab.press(page, "Undo")
    assert "Norvik names a new chief" in offered()
    page = tab.press(page, "Mute the section Business")
    assert not {title for _, title, _ in STORIES["business"]} & set(offered())
    [exported] = tab.open(reverse("accounts:export")).json()["feedback"]
    assert (exported["category"], exported["name"]) == ("business", "business")
    tab.press(page, "Undo")
    assert "Norvik names a new chief" in offered()
