"""What a feed says of an article or a person is borne out by the articles."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from newsdata.errors import NewskgError
from recommend.behaviour.histories import Reader
from recommend.feed import Request, pipeline
from tests.recommend.feeds import Dictated, feed, ids, snapshot_of
from tests.recommend.simulated import articles_of, at, clicks_of, dataset_of, graph_of

PERSON, CLUB = "Una Brandt", "Iron League"
TIE = PERSON, "MEMBER_OF", CLUB
BY_GRAPH = Dictated(graph={"offered": 1})


def paper(folder, read, offered, sources, **others):
    """`sources` state the tie. The last name of each article is its subject."""
    mentions = {id: [PERSON, CLUB] for id in sources} | {"read": read, "offered": offered}
    rows = [{"id": id, "title": f"Title {id}"} | others.get(id, {}) for id in [*mentions, "spare"]]
    graph = graph_of(mentions, [TIE], stated=[(id, *TIE) for id in sources])
    kind = pl.when(pl.col("id") == PERSON).then(pl.lit("Person")).otherwise(pl.lit("Organization"))
    subject = pl.col("entity_id") == pl.col("entity_id").last().over("article_id")
    graph = replace(
        graph,
        entities=graph.entities.with_columns(type=kind),
        mentions=graph.mentions.with_columns(salience=pl.when(subject).then(1).otherwise(0.01)),
    )
    return dataset_of(folder, articles_of(*rows), graph=graph)


def offered(dataset):
    items = feed(dataset, BY_GRAPH, history=["read"], at=at(3))
    return next(item for item in items if item.article_id == "offered")


@pytest.mark.parametrize(
    ("sources", "others"),
    [
        ([], {}),
        (["s1", "s2"], {}),
        (["s1", "s2", "s3"], {"s3": {"title": "Title s1"}}),
        (["s1", "s2", "s3"], {"s3": {"published_at": at(99)}}),
    ],
    ids=["none", "two", "two and a copy", "two and one not out"],
)
def test_a_relation_that_few_other_articles_state_is_no_reason(tmp_path, sources, others):
    item = offered(paper(tmp_path, [PERSON], [CLUB], sources, **others))
    assert (PERSON in item.why, item.sentence, item.sentence_article_id) == (False, None, None)


@pytest.mark.parametrize(
    ("read", "names", "sources"),
    [
        ([PERSON], [CLUB], ["s1", "s2", "s3"]),
        ([CLUB], [CLUB, PERSON], ["offered"]),
        ([CLUB, PERSON], [CLUB], ["read"]),
    ],
)
def test_a_reason_that_states_a_relation_gives_its_sentence(tmp_path, read, names, sources):
    item, source = offered(paper(tmp_path, read, names, sources)), sources[0]
    assert "Una Brandt is a member of Iron League" in item.why
    assert (item.sentence, item.sentence_article_id) == (f"So says {source}.", source)
    assert item.fact_id == f"fact of {source}"


@pytest.mark.parametrize(
    ("read", "names", "source"),
    [([PERSON], [PERSON, CLUB], "offered"), ([PERSON, CLUB], [PERSON], "read")],
)
def test_what_one_article_says_is_not_said_of_a_namesake_in_another(tmp_path, read, names, source):
    assert CLUB not in offered(paper(tmp_path, read, names, [source])).why


def test_a_removed_article_is_not_quoted_while_the_graph_still_holds_it(tmp_path):
    dataset, now = paper(tmp_path, [PERSON], [CLUB], ["s1", "s2", "s3", "s4"]), at(3).timestamp()
    snapshot = snapshot_of(dataset)
    reader = Reader.untimed(snapshot.articles.places(["read"]))

    def quoted(*gone):
        context = snapshot.at(now, snapshot.articles.places(gone))
        return pipeline.feed(context, BY_GRAPH, reader, Request(1))[0].sentence

    assert (quoted(), quoted("s1"), quoted("s1", "s2")) == ("So says s1.", "So says s2.", None)


@pytest.mark.parametrize(
    ("title", "count", "salience", "why"),
    [
        ("A late try", 4, 0.8, "You follow Italy."),
        ("Italy hold on", 1, 0.8, "You follow Italy."),
        ("A late try", 1, 0.8, "Mentions Italy, one of your topics."),
        ("A late try", 2, 0.1, "Mentions Italy, one of your topics."),
    ],
)
def test_a_followed_name_in_passing_is_only_mentioned(tmp_path, title, count, salience, why):
    graph = graph_of({"a": ["Italy (team)"]})
    mentions = graph.mentions.with_columns(count=count, salience=salience, names=["Italy"])
    articles = articles_of({"id": "a", "title": title})
    dataset = dataset_of(tmp_path, articles, graph=replace(graph, mentions=mentions))
    assert feed(dataset, topics=["Italy (team)"])[0].why == why


@pytest.mark.parametrize("clicked", [False, True])
def test_an_undated_import_is_not_new(tmp_path, clicked):
    now = datetime.now(UTC)
    undated = {"published_at": None, "ingested_at": now}
    articles = articles_of(
        {"id": "today", "title": "Ferry fares rise", "published_at": now - timedelta(hours=5)},
        undated | {"id": "moon", "title": "Men walk on the Moon"},
    )
    clicks = clicks_of("log", ("u", "moon", 0)).clicks.with_columns(time=now - timedelta(hours=1))
    logs = [replace(clicks_of("log"), clicks=clicks)] if clicked else []
    dataset = dataset_of(tmp_path, articles, logs)
    whys = {item.article_id: item.why for item in feed(dataset, Dictated(fresh={"moon": 1}))}
    assert whys["moon"] == "Also in the paper."
    assert ids(feed(dataset, max_age=float("inf"))) == ["today"]
    assert clicked or ids(feed(dataset)) == ["today", "moon"]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        (["Sport", "Business"], {"Sport", "Business"}),
        ("sport, BUSINESS,", {"Sport", "Business"}),
        ("Arts, Culture", {"Arts, Culture"}),
        ("Sport,arts,culture", {"Sport", "Arts, Culture"}),
        (["Arts", "Sport"], {"Arts", "Sport"}),
    ],
)
def test_a_feed_may_be_of_several_categories(tmp_path, asked, expected):
    names = ["Sport", "Business", "Arts, Culture", "Arts"]
    articles = articles_of(
        *({"id": n, "title": f"t{i}", "category": n} for i, n in enumerate(names))
    )
    dataset = dataset_of(tmp_path, articles)
    assert set(ids(feed(dataset, category=asked))) == expected
    with pytest.raises(NewskgError, match="Did you mean 'Business'"):
        feed(dataset, category="Sport,Busines")
