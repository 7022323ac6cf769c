"""What feeds, related lists and trending lists share: items, filters and impressions."""

import json
import shutil
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta

import pytest

from newsdata.errors import NewskgError
from newskg import Workspace
from newskg.live import Click, Impression

NOON = datetime(2025, 3, 1, 12, tzinfo=UTC)
ARTICLES = {
    "port": {"title": "Harbour pilots strike over night pay at northern docks"},
    "ferry": {
        "title": "Harbour ferry timetable changes for summer",
        "url": "https://gazette.example/ferry",
        "image_url": "https://gazette.example/ferry.jpg",
        "category": "Travel",
        "authors": ["Ada Quill"],
        "tags": ["Boats"],
        "paywalled": True,
    },
    "choir": {"title": "Pilots form a choir and tour village churches", "tags": ["music"]},
    "offer": {"title": "Docks museum tickets half price", "expires_at": NOON + timedelta(days=1)},
}


def ids(items):
    return sorted(item.article_id for item in items)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    workspace = Workspace(path := tmp_path_factory.mktemp("lists") / "workspace")
    for id, fields in ARTICLES.items():
        # Alike enough to be related, and not so alike as to be one story.
        body = " ".join(
            ["quay crane tide cargo anchor berth"] * 4 + [f"{n}{id}" for n in "abcdefghijklmnop"]
        )
        workspace.articles.add({"id": id, "published_at": NOON, "body": body, **fields})
    return path


@pytest.fixture
def paper(stored, tmp_path):
    return Workspace(shutil.copytree(stored, tmp_path / "paper"))


@pytest.fixture
def live(paper):
    with paper.feed.live(build=False) as live:
        yield live


def test_an_item_has_its_articles_card(paper):
    [item] = paper.feed.recommend(tags=["boats"])
    card = {name: ARTICLES["ferry"][name] for name in ARTICLES["ferry"].keys() - {"tags"}}
    assert asdict(item).items() >= (card | {"published_at": NOON}).items()


def test_every_list_takes_the_same_filters_and_has_no_expired_article(live):
    live.clicks([Click("other", id) for id in ARTICLES])
    for filters, expected in [
        ({}, ["choir", "ferry"]),
        ({"tags": ["MUSIC", "unknown"]}, ["choir"]),
        ({"authors": ["ada quill"]}, ["ferry"]),
        ({"authors": ["Ada Quill"], "tags": ["music"]}, []),
        ({"paywalled": False}, ["choir"]),
        ({"paywalled": True}, ["ferry"]),
        ({"category": "travel"}, ["ferry"]),
        ({"max_age": 1}, []),
    ]:
        filters["exclude"] = ["port"]
        lists = live.serve(None, **filters).items, live.related("port", **filters)
        assert [*map(ids, lists), ids(live.trending(**filters))] == [expected] * 3, filters


def test_an_article_is_offered_until_it_expires(paper):
    assert "offer" in ids(paper.feed.recommend(at=NOON + timedelta(hours=23)))
    assert "offer" not in ids(paper.feed.recommend(at=NOON + timedelta(hours=24)))


def test_a_mistyped_filter_is_refused(paper):
    with pytest.raises(NewskgError, match="Did you mean 'boats'"):
        paper.feed.recommend(tags=["boat"])
    with pytest.raises(NewskgError, match="Give authors as a list"):
        paper.feed.recommend(authors="Ada Quill")


def test_other_lists_get_their_clicks_and_stay_out_of_the_log_of_feeds(paper, live):
    feed, related = live.serve("u"), live.serve_related("port", user="u")
    live.click("u", "ferry", impression_id=related.impression_id)
    trending = live.serve_trending(user="v")
    live.click("v", "ferry")
    logs, events = paper.storage.logs, paper.storage.catalogue.events.since()
    assert events.drop_nulls("article_id")["impression_id", "surface"].rows() == [
        (related.impression_id, "related"),
        (trending.impression_id, "trending"),
    ]
    assert logs.read("served").impressions["impression_id"].to_list() == [feed.impression_id]
    assert logs.read("served-clicks").clicks["user_id"].to_list() == ["u", "v"]
    assert [logs.size(name)[1] for name in ("served", "served-clicks")] == [1, 2]
    assert (live.health().total.impressions, live.health().total.clicks) == (1, 0)
    exported = paper.articles.reader_data("u")["impressions"]
    assert [each["surface"] for each in exported] == [None, "related"]


def test_a_prepared_list_is_logged_later_as_its_items_are_seen(paper, live):
    made = replace(live.prepare_feed("u").impression, propensities=[1, 0.5, 0.25], arm="b")
    impression, (first, _, third) = Impression(**json.loads(json.dumps(asdict(made)))), made.shown
    assert live.log("u", impression, seen=["not in the list"]) is None
    assert paper.articles.reader_data("u")["impressions"] == []
    for user, seen in ("u", [third]), ("u", [third, first]), ("someone else", made.shown):
        assert live.log(user, impression, seen) == made.id
    live.settle()
    events = paper.storage.catalogue.events.since()
    assert events["user_id", "shown", "propensities", "arm"].rows() == [
        ("u", [first, third], [1, 0.25], "b")
    ]
