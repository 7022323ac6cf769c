"""`/metrics`, and the log of requests."""

import logging
import re
from datetime import UTC, datetime

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

READER = "private-reader"


@pytest.fixture
def scrape(served, keys):
    """Gives each sample's value, by its name and then its labels' values in their names' order."""

    def scrape():
        headers = {"Authorization": f"Bearer {keys['feed']}"}
        response = requests.get(f"{served}/metrics", headers=headers, timeout=60)
        assert response.headers["Content-Type"].startswith("text/plain; version=")
        return {
            (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
            for family in text_string_to_metric_families(response.text)
            for sample in family.samples
        }

    return scrape


def test_metrics_need_a_key(served):
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        response = requests.get(f"{served}/metrics", headers=headers, timeout=60)
        assert (response.status_code, "newskg_" in response.text) == (401, False)


def test_requests_are_counted_by_route_whatever_their_ids(served, api, scrape):
    before = scrape()
    for article in ("deal", "final", "absent"):
        api("GET", f"/articles/{article}")
    requests.request("BREW", f"{served}/no/such/{READER}", timeout=60)
    after, route = scrape(), "/api/v1/articles/<id>"
    expected = {
        ("newskg_requests_total", "GET", route, "200"): 2,
        ("newskg_requests_total", "GET", route, "404"): 1,
        ("newskg_request_duration_seconds_count", "GET", route): 3,
        ("newskg_requests_total", "OTHER", "unmatched", "404"): 1,
    }
    assert {key: after[key] - before.get(key, 0) for key in expected} == expected
    assert not re.search(f"absent|BREW|{READER}", str(after))


def test_the_gauges_give_the_graphs_age_and_the_click_rate(api, workspace, scrape):
    from django.core.cache import cache

    before = scrape()
    cache.clear()
    for number in range(4):
        feed = api("GET", "/feed", params={"user_id": f"rated-{number}"}).json()
    click = {"type": "click", "user_id": "rated-3", "article_id": feed["items"][0]["article_id"]}
    assert api("POST", "/events", json=[click]).ok
    built_at = workspace.graph.built_at()
    earliest, samples = datetime.now(UTC) - built_at, scrape()
    latest = datetime.now(UTC) - built_at
    assert (
        earliest.total_seconds() <= samples["newskg_graph_age_seconds",] <= latest.total_seconds()
    )
    assert ("newskg_model_age_seconds",) not in samples
    assert samples["newskg_failing", "feed"] == 0

    # Other tests have been served feeds too.
    feeds = before["newskg_recent_feeds",]
    clicked = feeds * before.get(("newskg_click_rate",), 0)
    assert samples["newskg_recent_feeds",] == feeds + 4
    assert samples["newskg_click_rate",] == pytest.approx((clicked + 1) / (feeds + 4))


def test_each_request_is_logged_with_no_id_token_key_or_address(served, api, key, reader, caplog):
    from newskg.web.accounts.access import password_path

    caplog.set_level(logging.INFO)
    link = password_path(reader)
    api("GET", "/feed", params={"user_id": READER})
    api("GET", f"/readers/{READER}")
    api("GET", f"/readers/{READER}", key="wrong")
    requests.post(f"{served}{link}", timeout=60)
    requests.get(f"{served}/{READER}", timeout=60)
    requests.get(f"{served}/static/site/site.css", timeout=60)
    pattern = r"\d{4}-\d\d-\d\dT[\d:]{8}Z (.*) \d+\.\dms"
    assert [re.fullmatch(pattern, message)[1] for message in caplog.messages] == [
        "GET /api/v1/feed 200",
        "GET /api/v1/readers/<id> 200",
        "GET /api/v1/readers/<id> 401",
        "POST /password/<uidb64>/<token>/ 403",
        "GET unmatched 404",
        "GET /static/<file> 200",
    ]


def test_the_log_of_requests_can_be_turned_off(api, caplog):
    from django.conf import settings
    from django.test import override_settings

    caplog.set_level(logging.INFO)
    with override_settings(SERVING=settings.SERVING.model_copy(update={"log_requests": False})):
        assert api("GET", "/feed").ok
    assert not caplog.messages


def test_a_crash_is_logged_with_its_place_but_not_its_reader(api, workspace, monkeypatch, caplog):
    def look_up(reader_id):
        try:
            return {}[reader_id]
        except KeyError as error:
            raise ValueError(f"no {reader_id}") from error

    monkeypatch.setattr(workspace.articles, "reader_data", look_up)
    assert api("GET", f"/readers/{READER}").status_code == 500
    for part in ("GET /api/v1/readers/<id> failed.", "in look_up", "\nKeyError", "\nValueError"):
        assert part in caplog.text
    assert READER not in caplog.text


def test_a_crash_outside_django_names_no_reader_either(api, monkeypatch, caplog):
    from django.core.handlers.wsgi import WSGIHandler

    monkeypatch.setattr(WSGIHandler, "__call__", lambda _, environ, __: {}[environ["PATH_INFO"]])
    assert api("GET", f"/readers/{READER}").status_code == 500
    assert "Exception while serving ...\nTraceback" in caplog.text
    assert READER not in caplog.text
