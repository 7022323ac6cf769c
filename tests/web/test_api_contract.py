"""What holds for every call: keys, limits, errors, and the description in OpenAPI."""

import json
import re
from pathlib import Path

import pytest

from newskg.web import limits

CLICK = {"type": "click", "user_id": "u", "article_id": "a"}
NEEDS_EDIT = {
    *("GET /readers/{id}", "DELETE /readers/{id}"),
    *("GET /rules", "POST /rules", "DELETE /rules/{id}"),
    *("POST /articles", "PUT /articles/{id}", "DELETE /articles/{id}"),
    *("GET /articles/{id}/versions", "POST /articles/{id}/versions/{number}/restore"),
    *("DELETE /tombstones/articles/{id}", "DELETE /tombstones/readers/{id}"),
}
NEEDS_GRAPH = {
    *("GET /entities", "GET /entities/{id}", "GET /paths", "POST /cypher"),
    *("GET /news-events", "GET /news-events/{id}", "GET /quotes", "GET /offices"),
    *("GET /stories", "GET /stories/{id}"),
}
ONLY_PUBLIC = {"POST /reader", "DELETE /reader"}
ALSO_PUBLIC = {
    *("GET /feed", "GET /related", "GET /trending", "POST /events"),
    *("GET /feedback", "POST /feedback", "DELETE /feedback/{id}"),
}


@pytest.fixture(scope="module")
def calls(api):
    paths = api("GET", "/openapi.json", key=None).json()["paths"]
    return {f"{verb.upper()} {p.removeprefix('/api/v1')}" for p in paths for verb in paths[p]}


def test_the_manual_lists_every_call(calls):
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `([A-Z]+ /\S+)`", manual, re.MULTILINE)) == calls


def test_each_call_needs_a_key_of_its_scope(api, keys, calls):
    from newskg.web.accounts.access import create_key

    def refused(key, status, **headers):
        answers = {call: api(*call.split(), key=key, headers=headers) for call in calls}
        return {call for call, answer in answers.items() if answer.status_code == status}

    assert refused(None, 401) == refused("nkg_made-up", 401) == calls
    assert refused(keys["feed"], 403) == NEEDS_EDIT | NEEDS_GRAPH | ONLY_PUBLIC
    assert refused(keys["graph"], 403) == NEEDS_EDIT | ONLY_PUBLIC
    public = create_key("tests-contract", "public", ["https://fjord.example"])
    assert calls - refused(public, 403, Origin="https://fjord.example") == ONLY_PUBLIC | ALSO_PUBLIC
    assert refused(public, 403, Origin="https://other.example") == refused(public, 403) == calls


def test_a_session_of_the_staff_is_no_key(api, client, staff):
    client.force_login(staff)
    cookies = {name: cookie.value for name, cookie in client.cookies.items()}
    assert api("DELETE", "/articles/cod", key=None, cookies=cookies).status_code == 401


def test_a_key_past_its_rate_is_told_when_to_return_and_others_go_on(api, keys):
    from django.conf import settings
    from django.test import override_settings

    with override_settings(SERVING=settings.SERVING.model_copy(update={"requests_per_minute": 2})):
        answers = [api("GET", "/articles/cod") for _ in range(3)]
        assert api("GET", "/articles/cod", key=keys["feed"]).ok
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert 1 <= int(answers[-1].headers["Retry-After"]) <= 60


FAULTS = {
    "a range": ("GET /feed?k=0", None, 422, "k: Input should be greater than or equal to 1."),
    "a misspelling": ("GET /feed?userid=u1", None, 422, "Did you mean 'user_id'?"),
    "a NUL": ("GET /feed?user_id=a%00", None, 422, "user_id: "),
    "a missing value": ("GET /paths?to=Oslo", None, 422, "from: Field required."),
    "many parameters": (f"GET /feed?{'k=1&' * limits.FIELDS}", None, 422, "6,000 parameters"),
    "an address": ("POST /nothing", None, 404, "/api/v1/docs"),
    "a method": ("POST /feed", None, 405, "only GET"),
    "no body": ("POST /events", None, 422, "events: Field required."),
    "no reader": ("POST /events", '{"type": "click", "url": "a"}', 422, "[0].user_id: Field req"),
    "no reader's id": ("GET /feedback", None, 422, "user_id: Field required."),
    "cut JSON": ("POST /events", '[{"type": ', 400, "line 1 column 11"),
    "NaN": ("POST /events", "[NaN]", 400, "NaN is not a number"),
    "Latin-1": ("POST /articles", b'{"title": "Zo\xeb"}', 400, "UTF-8"),
    "half a character": ("POST /articles", r'{"title": "\ud83d"}', 422, "surrogate"),
    "a compact date": ("POST /events", json.dumps([CLICK | {"time": "20240328"}]), 422, "1970"),
    "nesting": ("POST /events", "[" * 33 + "]" * 33, 400, "over 32 deep"),
    "endless nesting": ("POST /events", "[" * 100_000, 400, "over 32 deep"),
    "a batch": ("POST /events", json.dumps([CLICK] * 1_001), 422, "at most 1000 items"),
    "a size": ("POST /events", " " * (limits.BODY_BYTES + 1), 413, "up to 8 MB"),
}


@pytest.mark.parametrize(("call", "body", "status", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_bad_request_is_told_its_cause(api, call, body, status, cause):
    response = api(*call.split(), data=body)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_a_fault_of_the_server_is_logged_and_not_shown(api, workspace, monkeypatch, caplog):
    def fail(_):
        raise RuntimeError("something inside")

    monkeypatch.setattr(workspace.articles, "get", fail)
    response = api("GET", "/articles/cod")
    assert response.status_code == 500
    assert "something inside" not in response.json()["detail"]
    assert "something inside" in caplog.text
