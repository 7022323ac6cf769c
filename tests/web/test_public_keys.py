"""Public keys over HTTP: origins, CORS, readers' tokens, signed impressions and rate limits."""

import uuid
from dataclasses import replace

import pytest
import requests
from lxml import html

from newsdata.errors import NewskgError
from newskg.live import Prepared
from tests.newsdata.sites import site

ORIGIN = "https://fjord.example"
ALLOW = "Access-Control-Allow-Origin"


def new_key(*origins):
    from newskg.web.accounts.access import create_key

    return create_key(uuid.uuid4().hex, "public", origins)


@pytest.fixture(scope="module")
def public_key(served):
    return new_key(ORIGIN)


@pytest.fixture
def call(api, public_key):
    """As a page at ORIGIN calls the API."""

    def call(method, path, token=None, key=public_key, origin=ORIGIN, **options):
        return api(method, path, key, {"Origin": origin, "Newskg-Reader": token}, **options)

    return call


@pytest.fixture
def token(call):
    return call("POST", "/reader").json()["token"]


def events_of(workspace, token):
    workspace.storage.catalogue.events.flush()
    return workspace.storage.catalogue.events.since(user_id=token.partition(":")[0])


def ids(answer):
    return [item["article_id"] for item in answer["items"]]


@pytest.mark.parametrize(
    ("scope", "origins", "cause"),
    [
        ("public", [], "needs 1 to 20 origins"),
        ("feed", [ORIGIN], "Only a public key"),
        *(
            ("public", [text], "not an origin")
            for text in ("fjord.example", f"{ORIGIN}/news", "https://*.example", "null", "*")
        ),
    ],
)
def test_a_key_with_wrong_origins_is_not_made(served, scope, origins, cause):
    from newskg.web.accounts.access import create_key, list_keys

    with pytest.raises(NewskgError, match=cause):
        create_key("wrong", scope, origins)
    assert "wrong" not in [key["name"] for key in list_keys()]


def test_an_origin_is_matched_exactly_as_a_browser_writes_it(call):
    key = new_key("HTTPS://Blåbær.example:443/")
    origins = {
        "https://xn--blbr-roah.example": 200,
        "http://xn--blbr-roah.example": 403,
        "https://xn--blbr-roah.example:8443": 403,
        "https://xn--blbr-roah.example.org": 403,
        ORIGIN: 403,
        "null": 403,
    }
    for origin, status in origins.items():
        answer = call("GET", "/trending", key=key, origin=origin)
        assert answer.status_code == status, origin
        assert answer.headers.get(ALLOW) == (origin if status == 200 else None)
        assert "Origin" in answer.headers["Vary"]


def test_a_page_on_the_servers_own_origin_needs_no_origin_header(api, served, public_key):
    same = {"Sec-Fetch-Site": "same-origin"}
    assert api("GET", "/trending", new_key(served), same).ok
    assert api("GET", "/trending", public_key, same).status_code == 403


def test_a_preflight_is_allowed_only_for_an_origin_of_a_key(api, public_key):
    def preflight(origin):
        asked = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        return api("OPTIONS", "/events", None, asked)

    allowed, refused = preflight(ORIGIN), preflight("https://other.example")
    assert (allowed.status_code, allowed.headers[ALLOW]) == (204, ORIGIN)
    assert "Access-Control-Allow-Credentials" not in allowed.headers
    assert (refused.status_code, refused.headers.get(ALLOW)) == (403, None)
    assert allowed.headers["Vary"] == refused.headers["Vary"] == "Origin"


def test_a_page_can_read_its_errors_but_nothing_of_a_secret_key(call, key, served, public_key):
    answers = {
        401: call("GET", "/feed", key="nkg_revoked"),
        403: call("GET", "/articles/cod"),
        404: call("GET", "/related?article_id=scheduled"),
        405: call("PUT", "/feed"),
        422: call("GET", "/feed?k=0"),
    }
    for status, answer in answers.items():
        assert (answer.status_code, answer.headers[ALLOW]) == (status, ORIGIN)
    assert ALLOW not in call("GET", "/feed", key=key).headers
    headers = {"Authorization": f"Bearer {public_key}", "Origin": ORIGIN}
    assert requests.get(f"{served}/metrics", headers=headers).status_code == 403


def test_a_public_key_cannot_name_a_reader(call, token):
    click = {"type": "click", "article_id": "cod", "user_id": "u1"}
    for sent in (None, token):
        for path in ("/feed?", "/trending?", "/related?article_id=cod&"):
            assert call("GET", f"{path}user_id=u1", sent).status_code == 403
        assert call("POST", "/events", sent, json=[click]).status_code == 403
    for forged in ("u1", f"u1:{token.partition(':')[2]}"):
        answer = call("GET", "/feed", forged)
        assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Newskg-Reader")


def test_nothing_is_stored_without_a_token_or_by_making_one(call, workspace):
    events = workspace.storage.catalogue.events
    events.flush()
    before = events.cursor()
    answers = [call("GET", path) for path in ("/feed", "/trending", "/related?article_id=chief")]
    assert [(a.json()["impression_id"], bool(ids(a.json()))) for a in answers] == [(None, True)] * 3
    answers.append(call("POST", "/events", json=[{"type": "click", "article_id": "cod"}]))
    assert answers[-1].status_code == 401
    answers.append(call("POST", "/reader"))
    assert call("GET", "/feed", answers[-1].json()["token"]).json()["impression_id"]
    events.flush()
    assert events.cursor() == before
    assert not any("Set-Cookie" in answer.headers for answer in answers)


def test_no_sentence_of_a_body_reaches_a_page(api, call, monkeypatch):
    from newskg.web.runtime import live_feed

    # No reason in so small a newsroom quotes a sentence.
    item = replace(live_feed().related("deal")[0], sentence="From the body.", fact_id="f1")
    monkeypatch.setattr(live_feed(), "prepare_feed", lambda **_: Prepared.of([item]))
    assert "From the body." in api("GET", "/feed").text
    (sent,) = call("GET", "/feed").json()["items"]
    assert (sent["title"], sent["sentence"], sent["fact_id"]) == (item.title, None, None)


def test_what_was_seen_is_logged_once_however_often_it_is_reported(call, token, workspace):
    served = call("GET", "/feed?k=4", token).json()
    first, second, third, _ = ids(served)
    seen = {"type": "impression", "impression_id": served["impression_id"]}
    for article_ids in ([second], [second], [second, first]):
        assert call("POST", "/events", token, json=seen | {"article_ids": article_ids}).ok
    click = {"type": "click", "article_id": third, "impression_id": served["impression_id"]}
    assert call("POST", "/events", token, json=click).json() == {"accepted": 1, "matched": 1}
    impression, clicked = events_of(workspace, token).to_dicts()
    assert impression["shown"] == [first, second, third]
    assert (clicked["article_id"], clicked["impression_id"]) == (third, impression["impression_id"])
    assert third not in ids(call("GET", "/feed?k=100", token).json())


def test_a_report_of_what_was_not_served_to_this_reader_stores_nothing(call, token, workspace):
    other = call("POST", "/reader").json()["token"]
    mine, theirs = (call("GET", "/feed?category=sport", t).json() for t in (token, other))

    def seen(impression_id, article_id):
        return {"type": "impression", "impression_id": impression_id, "article_ids": [article_id]}

    view = {"type": "click", "article_id": "cod"}
    refused = [
        seen(theirs["impression_id"], ids(theirs)[0]),
        seen(mine["impression_id"], "cod"),
        seen(mine["impression_id"][1:], ids(mine)[0]),
        seen(token, "cod"),
        view | {"impression_id": mine["impression_id"]},
        view | {"time": "2024-03-28T09:30Z"},
    ]
    for event in refused:
        batch = [seen(mine["impression_id"], ids(mine)[0]), view, event]
        assert call("POST", "/events", token, json=batch).status_code == 403, event
    assert call("POST", "/events", token, json=[view] * 21).status_code == 422
    assert events_of(workspace, token).is_empty()
    assert events_of(workspace, other).is_empty()


def test_a_view_is_kept_only_if_it_is_of_a_published_article(call, token, workspace):
    names = [f"{ORIGIN}/", f"{ORIGIN}/tag/cod", "scheduled", f"{ORIGIN}/science/0?utm_source=x"]
    answer = call("POST", "/events", token, json=[{"type": "click", "url": n} for n in names])
    assert answer.json() == {"accepted": 4, "matched": 1}
    assert events_of(workspace, token)["article_id"].to_list() == ["cod"]


def test_feedback_is_the_tokens_readers_alone(call, token):
    other, mute = call("POST", "/reader").json()["token"], {"action": "mute", "category": "sport"}
    assert call("POST", "/feedback", json=mute).status_code == 401
    assert call("POST", "/feedback", token, json=mute | {"user_id": "u1"}).status_code == 403
    assert call("GET", "/feedback?user_id=u1", token).status_code == 403
    given = call("POST", "/feedback", token, json=mute).json()
    assert not ids(call("GET", "/feed?category=sport", token).json())
    assert ids(call("GET", "/feed?category=sport", other).json())
    assert call("GET", "/feedback", other).json()["items"] == []
    assert call("DELETE", f"/feedback/{given['id']}", other).status_code == 404
    assert call("GET", "/feedback", token).json()["items"] == [given]
    call("DELETE", "/reader", token)
    assert call("GET", "/feedback", token).json()["items"] == []


def test_an_empty_related_list_is_final_only_when_no_build_is_running(call, monkeypatch):
    from newskg.live.background import BackgroundTasks
    from newskg.web.runtime import live_feed

    live_feed().settle()
    assert call("GET", "/related?article_id=chief&tags=none").status_code == 200
    monkeypatch.setattr(BackgroundTasks, "building", True)
    answer = call("GET", "/related?article_id=chief&tags=none")
    assert (answer.status_code, answer.headers["Retry-After"]) == (202, "2")
    assert call("GET", "/related?article_id=chief").status_code == 200


def test_withdrawing_forgets_the_reader_for_good(call, token, workspace):
    from newskg.web.accounts.models import AuditEntry

    audited = AuditEntry.objects.count()
    click = {"type": "click", "article_id": "cod"}
    call("POST", "/events", token, json=click)
    assert len(events_of(workspace, token)) == 1
    assert call("DELETE", "/reader").status_code == 401
    assert call("DELETE", "/reader", token).status_code == 204
    assert AuditEntry.objects.count() == audited
    call("POST", "/events", token, json=click)
    assert events_of(workspace, token).is_empty()


def test_an_address_past_its_rate_is_refused_and_others_go_on(client, public_key):
    from django.conf import settings
    from django.test import override_settings

    def send(method, path, address):
        headers = {"Authorization": f"Bearer {public_key}", "Origin": ORIGIN}
        return client.generic(method, f"/api/v1{path}", headers=headers, REMOTE_ADDR=address)

    limited = settings.SERVING.model_copy(update={"public_requests_per_minute": 2})
    with override_settings(SERVING=limited):
        answers = [send("GET", "/trending", f"192.0.2.{n}") for n in (1, 1, 1, 2)]
    assert [answer.status_code for answer in answers] == [200, 200, 429, 200]
    assert answers[2][ALLOW] == ORIGIN
    assert "Retry-After" in answers[2]["Access-Control-Expose-Headers"]
    statuses = [send("POST", "/reader", "192.0.2.3").status_code for _ in range(121)]
    assert statuses == [201] * 120 + [429]


def test_unknown_pages_are_limited_and_a_private_origin_is_not_asked(call, eventually):
    with site() as paper:
        key = new_key(origin := paper.url(""))

        def related(number):
            url = paper.url(f"/news/{number}")
            return call("GET", "/related", key=key, origin=origin, params={"url": url})

        answers = [related(number) for number in range(31)]
        assert [answer.status_code for answer in answers] == [202] * 30 + [429]
        assert answers[0].json()["items"] == []
        eventually(lambda: related(29).status_code == 404)
        assert "--intranet" in related(0).json()["detail"]
        assert paper.asked == []


def test_staff_make_see_and_revoke_a_public_key_at_the_desk(editor, call, keys):
    from newskg.web.accounts.models import ApiKey, AuditEntry

    def post(origins):
        return editor.post("/desk/widget/", {"name": "<b>desk", "origins": origins}, follow=True)

    assert b"not an origin" in post("fjord.example").content
    page = html.fromstring(post(f"{ORIGIN}, https://www.fjord.example").content)
    (section,) = page.xpath("//section[h2='<b>desk']")
    key = html.fromstring(section.findtext("pre")).xpath("//script/@data-key")[0]
    assert call("GET", "/trending", key=key, origin="https://www.fjord.example").ok
    assert AuditEntry.objects.filter(action="create key").first().actor.startswith("reader-")
    assert "tests-edit" not in page.text_content()
    editor.post(f"/desk/widget/{ApiKey.objects.get(name='tests-edit').id}/revoke/")
    editor.post(section.find(".//form").action)
    assert call("GET", "/trending", key=key).status_code == 401
    assert call("GET", "/trending", key=keys["edit"]).ok
