from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from newsdata.errors import NewskgError
from recommend import shortlist
from recommend.feed import feed
from recommend.models.fusion import FusionModel
from tests.recommend.simulated import (
    articles_of,
    at,
    clicks_of,
    graph_of,
    impressions_of,
    newsroom_of,
)


def ids(items):
    return [item.article_id for item in items]


@pytest.fixture
def room(tmp_path):
    articles = articles_of(
        *({"id": id, "title": f"Story {id}", "published_at": at(n)} for n, id in enumerate("abcd"))
    )
    clicks = [(f"u{n}", "a", 5) for n in range(4)] + [(f"u{n}", "b", 60) for n in range(3)]
    return newsroom_of(tmp_path, articles, [clicks_of("clicks", *clicks, ("x", "gone", 60))])


def test_before_any_model_the_feed_is_the_trend_and_then_the_newest(room):
    items = feed(room, "fusion", fall_back=True)
    assert ids(items) == ["b", "a", "d", "c"]
    assert [item.why for item in items[:3]] == [
        "Trending: 3 clicks in the 24 hours to 2024-03-03 13:00 UTC.",
        "Read by others earlier: 4 clicks so far.",
        "Published on 2024-03-01. It has no clicks yet, so it is ranked by its age.",
    ]
    with pytest.raises(NewskgError, match="has not been trained"):
        feed(room, "fusion")


def test_at_hides_later_articles_and_later_clicks(room):
    assert ids(feed(room, "popular", at=at(1.5))) == ["b", "a"]
    assert ids(feed(room, "popular", user_id="u0", at=at(5).replace(tzinfo=None))) == [
        "d",
        "c",
        "b",
    ]
    with pytest.raises(NewskgError, match="No article was out by 2024-02-29"):
        feed(room, "popular", at=at(-1))


def test_a_future_article_is_not_served_and_does_not_move_the_clock(room):
    later = {"id": "embargoed", "title": "Soon", "published_at": datetime.now(UTC) + timedelta(1)}
    more = replace(room, articles=room.articles.vstack(articles_of(later)))
    assert feed(more, "popular") == feed(room, "popular")


def test_a_click_stamped_in_the_future_still_counts_as_read(room):
    ahead = clicks_of("clicks", ("u", "d", 24 * 365 * 200))
    assert ids(feed(replace(room, logs=[ahead]), "popular", user_id="u")) == ["c", "b", "a"]


def test_a_text_stands_once_and_not_at_all_if_it_was_read(tmp_path):
    body = "The harbour bridge reopened on Monday. " * 20
    articles = articles_of(
        {"id": "a", "title": "Rates rise"},
        {"id": "a2", "title": "RATES  RISE"},
        {"id": "b", "title": "Bridge reopens", "body": body},
        {"id": "b2", "title": "Traffic flows again", "body": body},
        {"id": "c", "title": "Weather", "body": "Rain."},
        {"id": "c2", "title": "Weather", "body": "Sun."},
    )
    newsroom = newsroom_of(tmp_path, articles)
    assert ids(feed(newsroom, "popular")) == ["a", "b", "c", "c2"]
    assert ids(feed(newsroom, "popular", history=["a", "b2"])) == ["c", "c2"]
    assert feed(newsroom, "popular", history=["a", "b", "c", "c2"]) == []


def test_what_only_histories_hold_is_the_archive(tmp_path):
    names = [f"n{n}" for n in range(5)]
    articles = articles_of(
        *({"id": id, "title": id, "published_at": None} for id in ["old", *names])
    )
    log = impressions_of("log", ("u", 1, "", " ".join(names), ""), ("v", 9, "old", "n0", ""))
    assert ids(feed(newsroom_of(tmp_path, articles, [log]), "popular", k=1)) == ["n0"]


def test_unknown_readers_and_articles_are_reported(room, caplog):
    assert feed(room, "popular", user_id="nobody") == feed(room, "popular", history=["typo"])
    assert "No click by 'nobody'" in caplog.text
    assert "no such article: typo" in caplog.text


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 10**6}, {"user_id": "u", "history": ["a"]}])
def test_a_senseless_request_is_refused(room, options):
    with pytest.raises(NewskgError):
        feed(room, "popular", **options)


def test_the_network_scores_only_a_shortlist(trained, monkeypatch):
    sizes = []

    def score(self, question):
        sizes.append(len(question.impressions.shown.values))
        return np.zeros(sizes[-1])

    monkeypatch.setattr(shortlist, "FROM_EACH_SOURCE", 10)
    monkeypatch.setattr(FusionModel, "score", score)
    assert len(feed(trained, "fusion", user_id="u1", k=10)) == 10
    assert sizes[0] <= 40


def reason(trained, mentions, edges=(), model="fusion", titles=("Harbour talks", "Dock vote")):
    """Of `new`, for a reader of `old`. Twenty other articles mention the hub Erewhon."""
    filler = {f"f{n}": ["Erewhon"] for n in range(20)}
    articles = articles_of(
        *({"id": id, "title": title} for id, title in zip(("old", "new"), titles, strict=True)),
        *({"id": id, "title": id} for id in filler),
    )
    graph = graph_of(filler | dict(zip(("old", "new"), mentions, strict=True)), edges)
    newsroom = replace(trained, articles=articles, logs=[], read_graph=lambda: graph)
    items = feed(newsroom, model, history=["old"], k=30)
    return next(item.why for item in items if item.article_id == "new")


def test_a_reason_names_an_entity_in_common(trained):
    assert reason(trained, (["Erewhon", "Norvik"], ["Erewhon", "Norvik"])) == (
        "You read “Harbour talks”, which mentions Norvik; so does this."
    )


def test_a_fact_beats_a_hub_and_is_told_the_right_way_round(trained):
    mentions = ["Erewhon", "Norvik"], ["Erewhon", "Ada Quill"]
    assert reason(trained, mentions, [("Ada Quill", "LEADS", "Norvik")]) == (
        "You read “Harbour talks”, which mentions Norvik; Ada Quill leads Norvik; "
        "this mentions Ada Quill."
    )
    assert "mentions Erewhon" in reason(trained, mentions)


@pytest.mark.parametrize(
    ("relation", "details"),
    [
        ("KILLED", {}),
        ("RELATED_TO", {"predicate": "defraud"}),
        ("CONVICTED_BY", {}),
        ("LEADS", {"former": True}),
        ("LEADS", {"confidence": 0.3}),
    ],
)
def test_a_damaging_ended_or_doubtful_fact_is_never_a_reason(trained, relation, details):
    why = reason(
        trained, (["Ada Quill"], ["Tom Reyes"]), [("Ada Quill", relation, "Tom Reyes", details)]
    )
    assert why.startswith("Published on")


def test_a_like_text_is_a_reason(trained):
    titles = "Harbour pilots strike", "Harbour pilots return"
    assert "“Harbour pilots strike”, which you read" in reason(trained, ([], []), titles=titles)


def test_popular_claims_no_reason_from_the_history(trained):
    assert "You read" not in reason(trained, (["Norvik"], ["Norvik"]), model="popular")
