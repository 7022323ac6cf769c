"""Reasons that tell of a story, an event or a tie, and what they must never tell."""

from dataclasses import replace

import polars as pl
import pytest

from newsdata.graph_schema import REPORTS
from newskg.datasets import told_reports
from recommend.feed import Request
from recommend.feed.lists import most_read
from recommend.graph import ENTITIES, GROUPS
from tests.recommend.feeds import Dictated, feed, snapshot_of
from tests.recommend.simulated import articles_of, at, clicks_of, dataset_of, graph_of

HOURS = {"first": 0, "read": 1, "offered": 2, "other": 3}
TITLES = {"first": "Pilots vote", "read": "Ports shut", "offered": "Ports open", "other": "Rain"}
FILLER = "Also in the news, in Business."
TIE = "Ada Quill", "LEADS", "Norvik"


def paper(folder, graph, **fields):
    rows = (
        {"id": id, "title": TITLES[id], "published_at": at(hours), "category": "business"}
        | fields.get(id, {})
        for id, hours in HOURS.items()
    )
    clicks = [(f"u{n}", id, 3) for n in range(5) for id in ("read", "offered")]
    return dataset_of(folder, articles_of(*rows), [clicks_of("clicks", *clicks)], graph)


def offered(dataset, history=("read",), **rises):
    model = Dictated(**{name: {"offered": rise} for name, rise in rises.items()})
    items = feed(dataset, model, history=list(history), at=at(4))
    return next(item for item in items if item.article_id == "offered")


def story_of(*ids, graph=None):
    groups = pl.DataFrame([(id, "s", None) for id in ids], GROUPS, orient="row")
    return replace(graph or graph_of({}), groups=groups)


def reports_of(*changes, graph=None, **usual):
    """One event, reported by `read` and `offered`. Each change is a further report."""
    usual = {"event_id": "e", "kind": "acquisition", "status": "planned", "confidence": 0.9} | usual
    rows = [
        {"actor_id": "Norvik", "target_id": "Halden", "sentence": f"So says {row['article_id']}."}
        | usual
        | row
        | {"id": f"r{n}"}
        for n, row in enumerate([{"article_id": "read"}, {"article_id": "offered"}, *changes])
    ]
    types = {"Norvik": "Organization", "Halden": "Organization", "Ada Quill": "Person"}
    entities = pl.DataFrame([(n, n, t, None) for n, t in types.items()], ENTITIES, orient="row")
    told = told_reports(entities, pl.DataFrame(rows, REPORTS).lazy())
    return replace(graph or graph_of({}), told_reports=told)


@pytest.mark.parametrize(
    ("rise", "start"), [(0.1, "A later report"), (0.09, "Trending"), (-1, "Trending")]
)
def test_a_story_beats_a_stronger_trend_only_if_it_lifted_the_article(tmp_path, rise, start):
    dataset = paper(tmp_path, story_of("read", "offered"))
    assert offered(dataset, trend=4, story=rise).why.startswith(start)


@pytest.mark.parametrize(
    ("story", "history", "why"),
    [
        ("first read offered", "first read", "The latest in a story that you follow, after"),
        ("first read offered", "read", "A later report on the story of"),
        ("first read offered other", "first read", "A later report on the story of"),
    ],
)
def test_latest_and_follow_are_said_only_when_true(tmp_path, story, history, why):
    dataset = paper(tmp_path, story_of(*story.split()))
    assert offered(dataset, history.split(), story=1).why == f"{why} “Ports shut”."


def test_an_undated_article_is_only_on_the_same_story(tmp_path):
    dataset = paper(tmp_path, story_of("read", "offered"), offered={"published_at": None})
    assert offered(dataset, story=1).why == "On the same story as “Ports shut”."


@pytest.mark.parametrize("signal", ["story", "event", "ties"])
def test_a_signal_with_no_evidence_is_not_claimed(tmp_path, signal):
    graph = story_of("first", "offered", graph=graph_of({"read": ["Oslo"], "offered": ["Oslo"]}))
    assert offered(paper(tmp_path, graph), **{signal: 1}).why == FILLER


def test_a_tie_is_told_as_a_tie_though_a_name_is_shared_too(tmp_path):
    mentions = {"read": ["Norvik"], "offered": ["Norvik", "Ada Quill"]}
    graph = graph_of(mentions, [TIE], stated=[("offered", *TIE)])
    item = offered(paper(tmp_path, graph), ties=0.2, trend=3)
    assert item.why == "Ada Quill leads Norvik, and you read about Norvik in “Ports shut”."
    assert item.sentence == "So says offered."


def test_an_event_comes_with_its_status_and_its_sentence(tmp_path):
    item = offered(paper(tmp_path, reports_of()), event=0.2, trend=3)
    assert (
        item.why == "Acquisition of Halden by Norvik (planned): more on this, after “Ports shut”."
    )
    assert (item.sentence, item.sentence_article_id) == ("So says offered.", "offered")
    assert item.fact_id is None


@pytest.mark.parametrize(
    "graph",
    [
        reports_of(actor_id="Ada Quill"),
        reports_of(target_id=None),
        reports_of(kind="bankruptcy"),
        reports_of({"article_id": "first", "status": "denied", "confidence": 0.3}),
        reports_of({"article_id": "other", "status": "happened"}),
    ],
    ids=["a person", "one party", "hurtful", "denied elsewhere", "outdated"],
)
def test_a_doubtful_event_is_left_to_the_articles_own_sentence(tmp_path, graph):
    item = offered(paper(tmp_path, graph), event=1)
    assert item.why == "Tells of a planned event that you read about in “Ports shut”."
    assert item.sentence == "So says offered."


@pytest.mark.parametrize(
    "graph",
    [
        *(reports_of(kind=kind) for kind in ("charge", "penalty", "attack", "acquittal")),
        *(reports_of(kind=kind) for kind in ("lawsuit", "criticism", "death")),
        reports_of(status="alleged"),
        reports_of(confidence=0.5),
        reports_of({"article_id": "offered", "event_id": "in that sentence", "kind": "charge"}),
    ],
)
def test_a_damaging_or_unsure_event_is_never_told(tmp_path, graph):
    item = offered(paper(tmp_path, graph), event=1)
    assert (item.why, item.sentence) == (FILLER, None)


def everything_in_common(folder, sensitive):
    mentions = {"read": ["Norvik", "Ada Quill"], "offered": ["Norvik", "Ada Quill"]}
    graph = graph_of(mentions, [TIE], stated=[(sensitive, *TIE)])
    graph = reports_of(graph=story_of("read", "offered", graph=graph))
    return paper(folder, graph, **{sensitive: {"sensitive": True}})


@pytest.mark.parametrize(
    "signal", ["story", "event", "ties", "graph", "text", "category", "readers"]
)
def test_a_sensitive_read_is_never_quoted(tmp_path, signal):
    item = offered(everything_in_common(tmp_path, "read"), **{signal: 1})
    assert ("Ports shut" in item.why, item.sentence) == (False, None)


@pytest.mark.parametrize("signal", ["event", "ties", "trend", "readers", "appeal"])
def test_a_sensitive_article_gets_no_sentence_and_no_reason_of_clicks(tmp_path, signal):
    item = offered(everything_in_common(tmp_path, "offered"), **{signal: 1})
    assert (item.why, item.sentence) == (FILLER, None)


def test_the_most_read_do_not_count_a_sensitive_articles_readers(tmp_path):
    context = snapshot_of(everything_in_common(tmp_path, "offered")).at(at(4).timestamp())
    whys = {item.article_id: item.why for item in most_read(context, Request(5))}
    assert whys.pop("read") == "Trending: 5 readers in the last 24 hours."
    assert set(whys.values()) <= {FILLER}
