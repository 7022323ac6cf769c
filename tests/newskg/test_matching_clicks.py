"""Clicks find their articles by id or URL, and those of erased readers and articles stay out."""

from datetime import UTC, datetime

import polars as pl
import pytest

from newsdata.errors import Conflict, NotFound
from newsdata.sql.recorder import Click
from newsdata.tables import IMPRESSIONS, Log
from newskg import Workspace
from newskg.ingestion import match_clicks
from tests.newskg.stories import write_csv
from tests.newskg.traces import traces

SITE = "https://herald.example"
STORIES = [
    ("ferry-71", "Quillfish ferry cancelled", f"{SITE}/quillfish/"),
    ("atlas-72", "Museum buys atlas", f"{SITE}/atlas/"),
]
NOON = datetime(2025, 3, 3, 12, tzinfo=UTC)


@pytest.fixture
def empty(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def stories(tmp_path):
    return write_csv(tmp_path / "stories.csv", ("id", "title", "url"), STORIES)


@pytest.fixture
def clicks(tmp_path):
    rows = [
        ("reader-ann", "http://www.herald.example/quillfish?utm_source=mail", NOON),
        ("reader-ann", "/atlas", NOON),
        ("reader-bo", "ferry-71", NOON),
        ("reader-bo", f"{SITE}/", NOON),
    ]
    return write_csv(tmp_path / "visits.csv", ("user_id", "article_id", "time"), rows)


def read(workspace, reader):
    return sorted(workspace.articles.reader_data(reader)["history"])


def test_clicks_by_url_find_articles_that_come_later_in_the_command(run, empty, stories, clicks):
    outcome = run("ingest", clicks, stories, "--format", "json")
    assert outcome.rows[0]["matched"] == 3
    assert "3 of 4 clicks match" in outcome.err
    assert "Warning" not in outcome.err
    assert read(empty, "reader-ann") == ["atlas-72", "ferry-71"]
    assert empty.articles.ingest(clicks).tallies[0].unchanged == 4


def test_clicks_that_match_nothing_are_reported_and_wait_for_their_articles(run, empty, clicks):
    assert "0 of 4 clicks match an article. Warning" in run("ingest", clicks).err
    with empty.storage.catalogue.events.recording() as recorder:
        recorder.clicked([Click("reader-cy", f"{SITE}/atlas#top")])
    empty.articles.put(dict(zip(("id", "title", "url"), STORIES[1], strict=True)))
    match_clicks(empty.storage)
    assert "atlas-72" in read(empty, "reader-ann")
    assert read(empty, "reader-cy") == ["atlas-72"]


def test_an_amp_page_or_an_index_file_finds_its_article(empty, stories):
    empty.articles.ingest(stories)
    found = [empty.articles.find(f"{SITE}/atlas/{end}") for end in ("amp/?x=1", "index.html", "2")]
    assert [article and article.id for article in found] == ["atlas-72", "atlas-72", None]


def test_a_waiting_click_is_not_added_again_once_it_matches(empty, stories, clicks):
    empty.articles.ingest(clicks)
    assert empty.articles.ingest(stories, clicks).tallies[1].unchanged == 4


def test_a_live_click_by_url_counts_for_its_impression(empty, stories):
    empty.articles.ingest(stories)
    with empty.storage.catalogue.events.recording() as recorder:
        recorder.served("u", ["ferry-71", "atlas-72"])
        recorder.clicked([Click("u", f"{SITE}/atlas?fbclid=1")])
    assert empty.storage.logs.read("served").impressions["clicked"].to_list() == [[False, True]]


def test_what_is_erased_stays_out_until_it_is_let_in(run, empty, stories, clicks):
    articles, storage = empty.articles, empty.storage
    articles.ingest(clicks)
    articles.put(dict(zip(("id", "title", "url"), STORIES[0], strict=True)))
    articles.put({"id": "ferry-71", "title": "Ferry cancelled"})
    articles.remove_all(["ferry-71"], ["reader-bo"])

    report = articles.ingest(stories, clicks, replace=True)
    assert [tally.skipped for tally in report.tallies] == [1, 3]
    for again in ({"id": "ferry-71"}, {"url": "http://herald.example/quillfish?utm_medium=x"}):
        with pytest.raises(Conflict, match="newskg unremove --article"):
            articles.put({"title": "Ferry"} | again)
    shown = [
        ("1", "reader-bo", NOON, [], ["atlas-72"], [True]),
        ("2", "reader-ann", NOON, ["ferry-71"], ["ferry-71", "atlas-72"], [False, True]),
    ]
    storage.logs.add(Log("shown", pl.DataFrame(shown, IMPRESSIONS, orient="row")))
    with storage.catalogue.events.recording() as recorder:
        recorder.served("reader-bo", ["atlas-72"])
        recorder.clicked([Click("reader-bo", "atlas-72"), Click("reader-ann", "/quillfish/")])
    assert storage.logs.read("shown").impressions["clicked"].to_list() == [[True]]
    assert traces(empty.path, "ferry-71", "quillfish", "reader-bo") == set()

    assert run("unremove", "--article", "ferry-71", "--user", "reader-bo").status == 0
    assert [tally.added for tally in articles.ingest(stories, clicks).tallies] == [1, 3]
    with pytest.raises(NotFound, match="erased no reader"):
        articles.unremove(user_ids=["reader-bo"])


def test_a_reader_can_be_erased_before_their_clicks_arrive(empty, stories, clicks):
    empty.articles.ingest(stories)
    assert not empty.articles.remove_reader("reader-ann")
    empty.articles.ingest(clicks)
    assert (read(empty, "reader-ann"), len(read(empty, "reader-bo"))) == ([], 2)
