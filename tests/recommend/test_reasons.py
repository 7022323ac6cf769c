import itertools
from dataclasses import replace

import polars as pl
import pytest

from recommend.models.popular import Popular
from tests.recommend.feeds import Dictated, feed
from tests.recommend.simulated import articles_of, at, clicks_of, dataset_of, graph_of


def reason(folder, model, mentions=([], []), edges=(), readers=0, kind="Concept", salience=0.5):
    """Of `new`, for a reader of `old`. Twenty other articles mention the hub Erewhon."""
    filler = {f"f{n}": ["Erewhon"] for n in range(20)}
    articles = articles_of(
        {"id": "old", "title": "Harbour pilots strike", "category": "business"},
        {"id": "new", "title": "Harbour pilots return", "category": "business"},
        *({"id": id, "title": id} for id in filler),
    )
    stated = [(id, *edge[:3]) for edge in edges for id in ("f0", "f1", "f2")]
    mentions = filler | dict(zip(("old", "new"), mentions, strict=True))
    graph = graph_of(mentions, edges, stated=stated)
    graph = replace(
        graph,
        entities=graph.entities.with_columns(type=pl.lit(kind)),
        mentions=graph.mentions.with_columns(salience=salience),
    )
    clicks = [(f"u{n}", id, 1) for n in range(readers) for id in ("old", "new")]
    dataset = dataset_of(folder, articles, [clicks_of("clicks", *clicks)], graph)
    items = feed(dataset, model, history=["old"], k=30, at=at(3))
    return next(item.why for item in items if item.article_id == "new")


def raised_by(signal):
    return Dictated(**{signal: {"new": 1}})


@pytest.mark.parametrize(
    ("signal", "why"),
    [
        ("graph", "More on Norvik, after “Harbour pilots strike”."),
        ("text", "Similar to “Harbour pilots strike”, which you read."),
        ("category", "More from Business, like “Harbour pilots strike”."),
        ("readers", "Readers of “Harbour pilots strike” also read this."),
        ("trend", "Trending: 5 readers in the last 24 hours."),
        ("fresh", "New: published 3 hours ago."),
        ("appeal", "Opened by 5 readers so far."),
    ],
)
def test_of_many_true_things_the_reason_is_the_one_that_raised_the_score(tmp_path, signal, why):
    mentions = ["Erewhon", "Norvik"], ["Erewhon", "Norvik"]
    assert reason(tmp_path, raised_by(signal), mentions, readers=5) == why


def test_a_signal_that_lowered_the_score_is_no_reason(tmp_path):
    model = Dictated(graph={"new": -5}, fresh={"new": 9})
    assert reason(tmp_path, model, (["Norvik"], ["Norvik"])).startswith("New")


def test_a_fact_beats_a_hub_and_is_told_the_right_way_round(tmp_path):
    mentions = ["Erewhon", "Norvik"], ["Erewhon", "Ada Quill"]
    assert reason(tmp_path, raised_by("graph"), mentions, [("Ada Quill", "LEADS", "Norvik")]) == (
        "Ada Quill leads Norvik, and you read about Norvik in “Harbour pilots strike”."
    )
    assert "Erewhon" in reason(tmp_path, raised_by("graph"), mentions)


@pytest.mark.parametrize(
    ("relation", "details"),
    [
        ("KILLED", {}),
        ("RELATED_TO", {"predicate": "defraud"}),
        ("CONVICTED_BY", {}),
        ("LOCATED_IN", {}),
        ("BORN_IN", {}),
        ("LEADS", {"former": True}),
        ("LEADS", {"confidence": 0.3}),
    ],
)
def test_a_damaging_hollow_ended_or_doubtful_fact_is_never_a_reason(tmp_path, relation, details):
    edges = [("Ada Quill", relation, "Tom Reyes", details)]
    why = reason(tmp_path, raised_by("graph"), (["Ada Quill"], ["Tom Reyes"]), edges)
    assert why == "Also in the news, in Business."


def test_a_nationality_or_a_faith_is_no_reason(tmp_path):
    why = reason(tmp_path, raised_by("graph"), (["Islamic"], ["Islamic"]), kind="Group")
    assert why == "Also in the news, in Business."


def test_an_article_is_not_said_to_be_about_what_it_only_mentions(tmp_path):
    why = reason(tmp_path, raised_by("graph"), (["Norvik"], ["Norvik"]), salience=0.1)
    assert why == "Mentions Norvik, as does “Harbour pilots strike”."


def test_a_reason_does_not_give_away_what_one_or_two_others_read(tmp_path):
    assert "Harbour" not in reason(tmp_path, raised_by("readers"), readers=2)


def test_popular_claims_no_reason_from_the_history(tmp_path):
    why = reason(tmp_path, Popular(), (["Norvik"], ["Norvik"]), readers=5)
    assert why == "Trending: 5 readers in the last 24 hours."


def test_neighbours_in_a_feed_never_have_the_same_words(untrained):
    whys = [item.why for item in feed(untrained, history=["a2", "a6", "a10"])]
    assert all(one != other for one, other in itertools.pairwise(whys))
    assert len(set(whys)) >= 6
