import uuid
from datetime import UTC, datetime

import pytest

from tests.web.newsroom import CLICKS, STORIES


@pytest.fixture
def user():
    return f"api-{uuid.uuid4().hex[:8]}"


def ids(response):
    assert response.status_code == 200, response.text
    return [item["article_id"] for item in response.json()["items"]]


def click(user, article, **more):
    return {"type": "click", "user_id": user, "article_id": article, **more}


def test_a_feed_gives_unread_articles_with_reasons(api, keys):
    response = api("GET", "/feed?user_id=u1", key=keys["feed"])
    assert len(set(ids(response))) == 10
    assert not {*CLICKS["u1"], "scheduled"} & set(ids(response))
    for item in response.json()["items"]:
        assert list(item)[:5] == ["article_id", "title", "score", "why", "sentence"]
        assert item["why"]


def test_a_click_takes_its_article_out_of_the_next_feed_and_is_logged(api, user):
    first = api("GET", "/feed", params={"user_id": user, "k": 3})
    article, impression = ids(first)[1], first.json()["impression_id"]
    answer = api("POST", "/events", json=[click(user, article, impression_id=impression)])
    assert answer.json() == {"accepted": 1, "matched": 1}
    known = api("GET", f"/readers/{user}").json()
    assert [(i["impression_id"], i["shown"]) for i in known["impressions"]] == [
        (impression, ids(first))
    ]
    assert known["history"] == [article]
    assert article not in ids(api("GET", "/feed", params={"user_id": user, "k": 100}))


def test_new_ids_in_one_request_count_as_one_and_a_reading_time_is_kept(api, user):
    names = [f"{user}-{n}" for n in range(3)]
    api("POST", "/events", json=[click(name, user, seconds=42.5) for name in names])
    stored = [api("GET", f"/readers/{name}").json()["clicks"][0] for name in names]
    assert [(c["weight"], c["seconds"]) for c in stored[1:]] == [(0, 42.5)] * 2
    assert api("POST", "/events", json=[click(user, "comet", seconds=-1)]).status_code == 422


def test_a_feed_for_nobody_is_no_impression(api):
    response = api("GET", "/feed?user_id=&k=&topics=&category=&exclude=&max_age=")
    assert len(ids(response)) == 10
    assert response.json()["impression_id"] is None


def test_a_new_reader_gets_a_feed_from_offered_topics(api, user):
    topics = {t["name"]: t["id"] for t in api("GET", "/topics?k=200").json()["items"]}
    feed = api("GET", "/feed", params={"user_id": user, "k": 3, "topics": topics["sport"]})
    assert set(ids(feed)) <= {story[0] for story in STORIES["sport"]}


@pytest.mark.parametrize(
    "narrowing",
    [
        "exclude=comet,vaccine",
        "exclude=comet&exclude=vaccine",
        "exclude=comet%2C+vaccine",
        "exclude=comet,vaccine,&_=1700000000",
    ],
)
def test_a_list_may_be_written_in_each_usual_way(api, narrowing):
    assert sorted(ids(api("GET", f"/feed?category=science&{narrowing}"))) == ["battery", "cod"]


def test_max_age_is_in_hours(api):
    published = datetime.fromisoformat(api("GET", "/articles/cod").json()["published_at"])
    hours = (datetime.now(UTC) - published).total_seconds() / 3600
    assert ids(api("GET", f"/feed?category=science&max_age={hours + 1}")) == ["cod"]


def test_a_number_is_an_id_and_a_time_without_a_zone_is_utc(api):
    assert api("POST", "/events", json=click(7007, 12, time="2024-03-28T09:30")).ok
    (stored,) = api("GET", "/readers/7007").json()["clicks"]
    assert stored["article_id"] == "12"
    assert datetime.fromisoformat(stored["time"]) == datetime(2024, 3, 28, 9, 30, tzinfo=UTC)


def test_one_bad_click_refuses_its_whole_batch_and_is_named(api, user):
    response = api("POST", "/events", json=[click(user, "cod"), click(user, " ")])
    assert response.status_code == 422
    assert response.json()["detail"].startswith("events[1].article_id:")
    assert api("GET", f"/readers/{user}").json()["clicks"] == []


def test_the_api_cannot_read_or_click_as_an_account_of_the_site(api, reader):
    assert api("GET", "/feed", params={"user_id": reader.reader_id}).status_code == 403
    assert api("POST", "/events", json=[click(f" {reader.reader_id}", "cod")]).status_code == 403


def test_a_deleted_reader_leaves_no_clicks_and_no_name_in_the_audit_log(api, user):
    from newskg.web.accounts.models import AuditEntry

    api("POST", "/events", json=[click(user, "comet")])
    assert api("DELETE", f"/readers/{user}").status_code == 204
    entry = AuditEntry.objects.first()
    assert (entry.actor, entry.action) == ("key tests-edit", "delete reader")
    assert user not in entry.subject
    assert api("GET", f"/readers/{user}").json()["clicks"] == []
    assert "comet" in ids(api("GET", f"/feed?user_id={user}&category=science"))


def test_deleting_a_reader_deletes_their_account(api, reader):
    api("DELETE", f"/readers/{reader.reader_id}")
    assert not type(reader).objects.filter(pk=reader.pk).exists()


def test_a_click_may_name_its_article_by_url_and_is_told_whether_it_matched(api, user):
    url = api("GET", "/articles/comet").json()["url"].replace("https:", "http:")
    urls = f"{url}/?utm_source=mail", "https://fjord.example/nowhere"
    events = [{"type": "click", "user_id": user, "url": url} for url in urls]
    assert api("POST", "/events", json=events).json() == {"accepted": 2, "matched": 1}
    assert "comet" not in ids(api("GET", f"/feed?user_id={user}&category=science"))


def test_a_click_does_not_tell_whether_an_article_is_scheduled(api, keys, user):
    url = api("GET", "/articles/scheduled").json()["url"]
    events = [click(user, name) for name in ("scheduled", url, "comet")]
    answer = api("POST", "/events", json=events, key=keys["feed"])
    assert answer.json() == {"accepted": 3, "matched": 1}


def test_related_and_trending_lists_are_impressions_that_take_the_feeds_filters(api, user):
    url = api("GET", "/articles/deal").json()["url"]
    related = api("GET", "/related", params={"url": f"{url}?utm_source=mail", "user_id": user})
    assert ids(related) == ids(api("GET", "/related?article_id=deal")) != []
    assert ids(related) == ids(api("GET", "/articles/deal/related"))
    trending = api("GET", "/trending", params={"user_id": user})
    known = api("GET", f"/readers/{user}").json()["impressions"]
    assert [(each["impression_id"], each["surface"]) for each in known] == [
        (related.json()["impression_id"], "related"),
        (trending.json()["impression_id"], "trending"),
    ]
    for path in "/feed?", "/trending?", "/related?article_id=deal&", "/articles/deal/related?":
        assert ids(api("GET", f"{path}authors=Nobody&paywalled=false")) == []


@pytest.mark.parametrize(
    ("query", "status"),
    [("", 422), ("article_id=deal&url=/deal", 422), ("article_id=scheduled", 404), ("url=/x", 404)],
)
def test_a_related_list_needs_one_published_article(api, query, status):
    assert api("GET", f"/related?{query}").status_code == status
