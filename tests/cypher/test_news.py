"""Events, quotes, offices and stories as `Workspace.graph` gives them, and on both stores."""

import re
from contextlib import contextmanager
from dataclasses import replace

import polars as pl
import pytest

from cypher import open_store
from kg_build.loading import load
from newsdata.decisions import record, undo
from newsdata.errors import NewskgError, NotFound, Unavailable
from newsdata.settings import GraphSettings
from newskg import Workspace
from newskg.cli import graph_output
from tests.cypher.sample import NEWS_LABELS, day, frame, news_graph
from tests.newskg.manual.blocks import ROOT, blocks_of

QUESTIONED = "Police questioned Tom Quill about the accounts."
CLEARED = "A court cleared Tom Quill."


def more_news():
    """The takeover n1 and the charge n2, then an acquittal, a fine, an attack and a denial."""
    graph = news_graph()
    columns = "id", "kind", "status", "actor_id", "target_id", "article_id", "sentence"
    events = [
        dict(zip(columns, row, strict=True), support=1, confidence=0.9, field="body")
        for row in [
            ("n3", "acquittal", "happened", None, "tom", "a4", CLEARED),
            ("n4", "penalty", "happened", "oslo", "halden", "a3", "Oslo fined Halden."),
            ("n5", "attack", "alleged", "ada", "tom", "a4", "Ada Quill may have hit Tom Quill."),
            (
                "n6",
                "lawsuit",
                "denied",
                "ada",
                "holdings",
                "a4",
                "Quill won't sue Norvik Holdings.",
            ),
        ]
    ]
    reports = [event | {"id": f"r-{event['id']}", "event_id": event["id"]} for event in events]
    quote = {"id": "q2", "article_id": "a3", "text": "the issue is closed", "direct": False}
    added = {"events": events, "reports": reports, "quotes": [quote | {"speaker_id": "tom"}]}
    tables = {name: getattr(graph, name) for name in added}
    tables = {name: pl.concat([t, frame(t.schema, added[name])]) for name, t in tables.items()}
    titles = pl.col("title").replace("Title 7", "Norvik buys Halden")
    return replace(graph, articles=graph.articles.with_columns(titles), **tables)


def articles_of(graph):
    """For each article of the graph, one that has all its sentences."""
    texts = [graph.facts, graph.reports, graph.co_occurrences, graph.quotes]
    texts = pl.concat(t.select("article_id", text=pl.col("^(sentence|text)$")) for t in texts)
    for row in graph.articles.to_dicts():
        body = " ".join(texts.filter(article_id=row["id"])["text"])
        yield {name: row[name] for name in ("id", "title", "published_at")} | {"body": body}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("news"))
    for article in articles_of(tables := more_news()):
        workspace.articles.put(article)
    with open_store(workspace.path, GraphSettings()) as store:
        load(tables, store, workspace.storage.catalogue.workspace_id, "build")
    with workspace.graph.keep_open():
        yield workspace


@pytest.fixture
def graph(workspace):
    return workspace.graph


@contextmanager
def edited(workspace, article_id, **fields):
    before = workspace.articles.get(article_id)
    workspace.articles.put({"id": article_id, **fields})
    try:
        yield
    finally:
        workspace.articles.put({name: getattr(before, name) for name in ["id", *fields]})


@contextmanager
def rejected(workspace, **ids):
    decision = record(workspace.storage.catalogue, "reject", "wrong", **ids)
    try:
        yield
    finally:
        undo(workspace.storage.catalogue, decision.id)


def ids(rows):
    return " ".join(row["id"] for row in rows)


def pick(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def test_an_event_shows_its_course_and_the_sentence_of_its_status(graph):
    event = graph.event("n1")
    assert pick([event], "summary", "status", "place", "sentence", "article_id") == [
        ("Acquisition of Halden by Norvik", "happened", "Oslo", "Norvik bought Halden.", "7")
    ]
    assert pick(event["reports"], "status", "amount", "published_at") == [
        ("planned", 4e7, day(1)),
        ("happened", None, day(2)),
    ]


def test_events_are_filtered(graph):
    for filters, expected in [
        ({}, "n3 n5 n6 n2 n4 n1"),
        ({"order": "largest", "limit": 1}, "n1"),
        ({"entity": "Oslo"}, "n4 n1"),
        ({"entity": "Halden", "other": "Norvik Inc."}, "n1"),
        ({"kind": "Charge, penalty"}, "n2 n4"),
        ({"kind": ["attack", "lawsuit"], "status": "denied"}, "n6"),
        ({"words": "HALDEN bid"}, "n1"),
        ({"words": "won’t"}, "n6"),
        ({"words": '"tom quill" $40m'}, ""),
        ({"since": "2024-03-20", "until": "2024-03-21"}, "n2 n4"),
        # The takeover has a date of its own, so the date of its first report does not count.
        ({"until": "2024-03-02"}, ""),
        ({"since": "2024-03", "until": "2024-03-02T08:00"}, "n1"),
        ({"story": "s1", "order": "earliest", "entity": "Ada Quill"}, "n5 n6"),
        ({"article": "a3", "entity": "Tom Quill"}, "n2"),
    ]:
        assert ids(graph.events(**filters)) == expected, filters


def test_a_page_says_whether_there_is_another(graph):
    pages = [graph.events(limit=3, skip=skip) for skip in (0, 3)]
    assert [(ids(page), page.truncated) for page in pages] == [
        ("n3 n5 n6", True),
        ("n2 n4 n1", False),
    ]


def test_a_bad_filter_is_told_its_cause(graph):
    for filters, message in [
        ({"kind": "lawsuits"}, "Did you mean 'lawsuit'. Choices: acquisition, acquittal"),
        ({"status": "done"}, "Choices: alleged, denied, happened, planned"),
        ({"since": "last week"}, "since must be a date"),
        ({"since": "2024", "until": "2024"}, "since must be before until"),
        ({"words": '""'}, "words must be"),
        ({"entity": "Oslo", "other": "Q585"}, "two different ones"),
        ({"story": "007"}, "no story with the id '007'"),
        ({"article": "07"}, "no article with the id '07'"),
    ]:
        with pytest.raises(NewskgError, match=message):
            graph.events(**filters)


def test_quotes_are_filtered(graph):
    for filters, expected in [
        ({}, "q2 q1"),
        ({"entity": "Ada Quill", "about": "Oslo"}, "q1"),
        ({"entity": "Halden"}, ""),
        ({"direct": False}, "q2"),
        ({"words": "sue"}, ""),
        ({"words": "thriv", "story": "s1"}, "q1"),
        ({"since": day(3)}, "q2"),
    ]:
        assert ids(graph.quotes(**filters)) == expected, filters
    assert graph.quote("q1")["about"] == ["Halden", "Oslo"]


def test_an_office_is_found_by_its_holder_its_body_or_its_name(graph):
    chief = [("Ada Quill", "chief executive", "Norvik", "Norvik's chief is Ada Quill.")]
    for found in (graph.offices("Ada Quill"), graph.offices("Norvik"), graph.offices(former=False)):
        assert pick(found, "holder", "office", "of", "sentence") == chief
    assert pick(graph.offices(office="Treasurer"), "holder", "former") == [("Tom Quill", True)]


def test_a_story_has_its_articles_and_events_in_order(graph):
    assert pick(graph.stories("Halden", words="buys"), "id", "articles") == [("s1", 3)]
    assert graph.stories("Tom Quill") == graph.stories(since="2024-04") == []
    story = graph.story("a4")
    assert (story.id, story.title, ids(story.events)) == ("s1", "Norvik buys Halden", "n1 n3 n5 n6")
    assert [article["article_id"] for article in story.articles] == ["007", "7", "a4"]


def test_a_path_takes_an_event_unless_it_is_an_accusation(graph):
    hops = graph.path("Halden", "Norvik", limit=1)
    assert pick(hops, "subject", "relation", "summary", "status", "sentence") == [
        ("Norvik", "EVENT", "Acquisition of Halden by Norvik", "happened", "Norvik bought Halden.")
    ]
    assert pick(graph.path("Ada Quill", "Norvik Holdings", 1), "event_id", "status") == [
        ("n6", "denied")
    ]
    hops = graph.path("Ada Quill", "Tom Quill", 20) + graph.path("Oslo", "Halden", 20)
    assert {hop["event_id"] for hop in hops} == {None, "n1", "n6"}


def test_a_visitor_gets_an_accusation_only_as_its_sentence_with_the_acquittal(graph):
    charge = graph.event("n2", public=True)
    assert (charge["status"], charge["sentence"]) == ("happened", QUESTIONED)
    assert [report["sentence"] for report in charge["acquittals"]] == [CLEARED]
    # Neither the kind, nor the offence, nor who has which role.
    assert [word for word in ("charge", "fraud", "'tom'") if word in repr(charge).lower()] == []
    shown = graph.events(public=True)
    assert ids(event for event in shown if not event["kind"]) == "n3 n5 n2"
    assert ids(graph.events(kind="charge,penalty,attack", public=True)) == "n4"
    assert graph.event("n5")["acquittals"] == [], "the victim's acquittal is not the attacker's"


def test_an_acquittal_long_before_a_charge_is_not_its_acquittal(workspace, graph):
    with edited(workspace, "a4", published_at="2023-03-21"):
        assert graph.event("n2")["acquittals"] == []


def test_a_correction_takes_its_sentence_and_what_it_gave_out_of_an_event(workspace, graph):
    with edited(workspace, "7", title="A bid", body="Norvik's chief is Ada Quill."):
        event = graph.event("n1")
        assert pick([event], "status", "amount", "date", "support", "actor", "place") == [
            ("planned", 4e7, None, 1, "Norvik", None)
        ]
        assert graph.events("Halden", kind="acquisition", status="happened") == []
        assert "bought" not in repr(graph.path("Halden", "Norvik"))


def test_what_is_rejected_is_hidden_at_once(workspace, graph):
    with rejected(workspace, events=["n1"], reports=["r-n3"], quotes=["q1"], facts=["f7"]):
        assert (ids(graph.events()), ids(graph.quotes())) == ("n5 n6 n2 n4", "q2")
        assert graph.event("n2")["acquittals"] == graph.offices("Tom Quill") == []
        assert "n1" not in [hop["event_id"] for hop in graph.path("Halden", "Norvik")]
        with pytest.raises(NotFound, match="`newskg events` shows the ids"):
            graph.event("n1")


def test_a_scheduled_articles_events_and_quotes_are_hidden_at_once(workspace, graph):
    with edited(workspace, "7", published_at="2199-01-01"):
        assert (graph.event("n1")["status"], ids(graph.quotes())) == ("planned", "q2")
        assert pick(graph.stories(), "title", "articles") == [("Title 007", 2)]
        with pytest.raises(Unavailable):
            graph.events(public=True)


def test_the_shell_shows_each_status_and_never_puts_reported_speech_in_marks(graph, capsys):
    graph_output.print_profile(graph.entity("Tom Quill"))
    graph_output.print_profile(graph.entity("Norvik"))
    graph_output.print_quotes(graph.quotes("Ada Quill"))
    text = " ".join(capsys.readouterr().out.split())
    for line in [
        "Attack on Tom Quill by Ada Quill: alleged [event n5]",
        f"See also this acquittal (happened): > {CLEARED} [a4, 2024-03-21]",
        "Tom Quill (reported speech): the issue is closed [a3, 2024-03-20, quote q2]",
        "Tom Quill: treasurer (no longer)",
        "by Norvik: happened (USD 10.3bn, in Oslo, 2024-03-02, 2 articles)",
        "> (planned, USD 40m) Norvik bid $40m for Halden.",
        "Ada Quill leads Norvik (chief, since 2020-01-01, 2 articles)",
        "Norvik Holdings holds Norvik (12.5%)",
        "Ada Quill: “Halden will thrive in Oslo”",
    ]:
        assert line in text


def test_both_stores_give_the_same_rows(graph, request, tmp_path):
    """Neo4j makes a new plan for each set of filters, so each call gives it many at once."""
    period = {"since": "2024-03", "until": "2024-04", "entity": "ada"}
    calls = [
        ("events", {}),
        ("events", period | {"story": "s1", "words": "won’t", "kind": "lawsuit,deal"}),
        ("quotes", period | {"about": "oslo", "words": "THRIV", "direct": True}),
        ("offices", {"entity": "norvik", "office": "chief"}),
        ("stories", period | {"words": "buys"}),
        ("paths", {"from": "holdings", "to": "oslo", "limit": 9}),
    ]
    blocks = blocks_of(ROOT / "docs" / "graph.md")
    recipes = [block.code for block in blocks if block.language == "cypher"]
    recipes = [recipe for recipe in recipes if re.search(NEWS_LABELS, recipe)]

    def answers(source):
        named = [source.named(*call) for call in calls]
        return named + [source.query(recipe, {"name": "Ada Quill"}) for recipe in recipes]

    embedded = answers(graph)
    assert all(embedded)
    request.getfixturevalue("neo4j_env")
    # A new server on a busy machine is slow to plan its first queries.
    with open_store(tmp_path, GraphSettings(query_seconds=300)) as store:
        load(more_news(), store, "workspace", "build")
        assert answers(store) == embedded
