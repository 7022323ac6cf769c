"""Rows that arrive under stored ids: corrections, old versions and other stories."""

import json
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from newsdata.errors import Conflict, NewskgError, NotFound
from newsdata.same_story import Verdict, compare
from newskg import Workspace

FERRY = {
    "title": "Island ferry cancelled",
    "body": "The morning ferry to Skarholm was cancelled on Sunday after its engine caught fire in "
    "the harbour. Captain Irene Walsh said that nobody was hurt, and repairs would take a month.",
}
MUSEUM = {
    "title": "Museum buys rare atlas",
    "body": "The city museum has bought a rare atlas at an auction in Ghent. Its director, Paolo "
    "Brandt, called the hand-coloured maps the finest that survive from the printer's workshop.",
}
CHOIR = {"title": "School choir wins prize", "body": "Forty pupils sang at the national final."}
BUDGET = {"title": "Council passes budget", "body": "Parking charges rise in April."}
MENDED = FERRY | {"body": FERRY["body"].replace("Walsh", "Welsh")}
FOOTER = " Subscribe to our newsletter for the best local journalism. Copyright Skarholm Herald."
NEXT_WEEK = (datetime.now(UTC) + timedelta(days=7)).replace(microsecond=0)


@pytest.fixture
def articles(tmp_path):
    return Workspace(tmp_path / "workspace").articles


@pytest.fixture
def csv(tmp_path):
    def write(*rows):
        path = tmp_path / f"{len(list(tmp_path.glob('*.csv')))}.csv"
        pl.DataFrame(rows).write_csv(path)
        return path

    return write


def numbered(*stories):
    return [{"id": str(number), **story} for number, story in enumerate(stories, 1)]


def titles(articles):
    return dict(articles.table().select("id", "title").rows())


@pytest.mark.parametrize(
    ("old", "new", "different"),
    [
        (FERRY, MUSEUM, True),
        (CHOIR, BUDGET, True),
        ({"title": FERRY["title"]}, {"title": MUSEUM["title"]}, True),
        ({"body": FERRY["body"]}, {"body": MUSEUM["body"]}, True),
        ({"title": "港口的渡轮因火灾停航"}, {"title": "博物馆购得珍贵地图集"}, True),
        (
            CHOIR | {"body": CHOIR["body"] + FOOTER},
            BUDGET | {"body": BUDGET["body"] + FOOTER},
            True,
        ),
        (
            FERRY | {"title": "Briefing", "url": "/monday"},
            MUSEUM | {"title": "Briefing", "url": "/tuesday"},
            True,
        ),
        (FERRY, MENDED, False),
        (FERRY, {"title": "Editor's note", "body": "This story has been retracted."}, False),
        (FERRY, {"title": "Withdrawn bill returns to parliament"}, True),
        (FERRY, FERRY | {"title": "Blaze strands commuters"}, False),
        (FERRY, {"title": "Engine fire halts Skarholm sailings"}, False),
        (FERRY, FERRY | {"body": "We have withdrawn this report."}, False),
        ({"title": "Blaze in port", "abstract": "An engine fire halts the ferry."}, FERRY, False),
        ({"title": "Ferry cancelled"}, {"title": "Ferry delayed"}, False),
        ({"title": "港口的渡轮因火灾停航"}, {"title": "港口的渡轮因大火停航"}, False),
        (
            FERRY,
            {
                "title": "Arson suspected",
                "body": "Police suspect that the fire on the Skarholm ferry was deliberate. "
                "Irene Walsh, its captain, saw a man run from the engine room to the harbour.",
            },
            False,
        ),
        (
            {"title": "Ferry cancelled", "url": "https://herald.example/news/4417"},
            {"title": "Islanders stranded", "url": "https://herald.example/news/4417"},
            False,
        ),
    ],
)
def test_another_story_is_told_from_a_correction(old, new, different):
    assert (compare(old, new) is Verdict.DIFFERENT) is different


def test_a_second_file_that_numbers_its_stories_from_one_is_refused(run, articles, csv):
    first, second = csv(*numbered(FERRY, CHOIR)), csv(*numbered(MUSEUM, BUDGET))
    outcome = run("ingest", first, second)
    assert outcome.status == 1
    assert all(word in outcome.err for word in ("--keep-both", "--replace", MUSEUM["title"]))
    assert titles(articles) == {"1": FERRY["title"], "2": CHOIR["title"]}

    assert run("ingest", second, "--keep-both").status == 0
    mended = MUSEUM | {"title": "Museum buys rare atlases"}
    (tally,) = articles.ingest(csv(*numbered(mended, BUDGET)), keep_both=True).tallies
    assert (tally.added, tally.updated, tally.unchanged) == (0, 1, 1)
    assert titles(articles) == {
        "1": FERRY["title"],
        "1~2": mended["title"],
        "2": CHOIR["title"],
        "2~2": BUDGET["title"],
    }


def test_a_slight_likeness_does_not_pass_among_other_stories(articles, csv):
    articles.ingest(csv(*numbered(CHOIR, BUDGET, {"title": "Mayor opens bridge", "body": None})))
    others = numbered(FERRY, MUSEUM, {"title": "Mayor faces inquiry", "body": None})
    assert len(articles.ingest(csv(*others)).problems) == 3


def test_one_refused_row_does_not_hold_up_a_new_headline(articles, csv):
    articles.ingest(csv(*numbered(CHOIR, BUDGET)))
    report = articles.ingest(
        csv(*numbered({"title": "Otters return"}, {"title": "Parking dearer"}))
    )
    assert [problem.line for problem in report.problems] == [2]
    assert titles(articles) == {"1": CHOIR["title"], "2": "Parking dearer"}


def test_two_stories_under_one_id_in_one_file(articles, csv):
    file = csv(*({"id": "1"} | story for story in (FERRY, MENDED, MUSEUM)))
    (problem,) = articles.ingest(file).problems
    assert (problem.line, articles.get("1").body) == (4, MENDED["body"])
    assert not articles.ingest(file, keep_both=True).problems
    assert titles(articles) == {"1": FERRY["title"], "1~2": MUSEUM["title"]}


def test_an_atom_entry_with_an_older_time_is_skipped(articles, tmp_path):
    for story, day in ((MENDED, 2), (FERRY, 1)):
        (tmp_path / "feed.atom").write_text(
            '<feed xmlns="http://www.w3.org/2005/Atom"><title>Herald</title><entry><id>ferry</id>'
            f"<title>{story['title']}</title><updated>2024-05-0{day}T08:00:00Z</updated>"
            f"<content>{story['body']}</content></entry></feed>"
        )
        (tally,) = articles.ingest(tmp_path / "feed.atom").tallies
    assert (tally.skipped, articles.table()["body"].item()) == (1, MENDED["body"])


def test_a_story_that_replaces_another_keeps_nothing_of_it(articles, csv):
    articles.ingest(csv(*numbered(FERRY | {"url": "https://a.example/f", "date": "2024-05-01"})))
    articles.ingest(csv(*numbered(MUSEUM)), replace=True)
    stored = articles.get("1")
    assert (stored.title, stored.url, stored.published_at) == (MUSEUM["title"], None, None)
    assert articles.versions("1")[0].body == FERRY["body"]


@pytest.mark.parametrize("url", ["https://herald.example/", "https://herald.example/local/news"])
def test_a_shared_url_does_not_make_two_stories_one(articles, csv, url):
    report = articles.ingest(csv(CHOIR | {"url": url}), csv(BUDGET | {"url": url}))
    assert "--keep-both" in report.problems[0].cause
    with pytest.raises(Conflict, match="id of its own"):
        articles.put(BUDGET | {"url": url})
    assert list(titles(articles).values()) == [CHOIR["title"]]


def test_a_replaced_version_is_skipped_and_can_be_restored(run, articles, csv):
    original = csv(*numbered(FERRY))
    articles.ingest(original, csv(*numbered(MENDED)))
    (tally,) = run("ingest", original, "--format", "json").rows
    assert (tally["updated"], tally["skipped"]) == (0, 1)
    assert "skipped" in run("ingest", csv(*numbered(FERRY | {"section": "local"}))).out
    assert articles.get("1").body == MENDED["body"]

    (version,) = run("versions", "1", "--format", "json").rows
    assert (version["number"], version["body"]) == (1, FERRY["body"])
    assert run("restore", "1", "1").status == 0
    assert articles.get("1").body == FERRY["body"]
    assert articles.put({"id": "1", **MENDED}).body == MENDED["body"]
    assert articles.ingest(original, replace=True).tallies[0].updated == 1
    assert [version.number for version in articles.versions("1")] == [4, 3, 2, 1]
    with pytest.raises(NotFound, match="from 1 to 4"):
        articles.restore("1", 9)


def test_an_empty_cell_keeps_its_value_and_an_embargo(articles, csv):
    articles.ingest(csv(*numbered(FERRY | {"date": NEXT_WEEK.isoformat()})))
    bare = csv({"id": "1", "title": "Island ferry halted", "body": None, "date": None})
    articles.ingest(bare)
    stored = articles.get("1")
    assert (stored.title, stored.body) == ("Island ferry halted", FERRY["body"])
    assert stored.published_at == NEXT_WEEK
    articles.ingest(bare, clear_empty=True)
    assert (articles.get("1").body, articles.get("1").published_at) == (None, None)


def test_nothing_but_a_date_or_an_explicit_clearing_ends_an_embargo(articles, csv):
    articles.put({"id": "1", **FERRY})
    articles.put({"id": "1", **MENDED, "published_at": NEXT_WEEK})
    with pytest.raises(NewskgError, match="embargo"):
        articles.put({"id": "1", "published_at": ""})
    articles.put({"id": "1", "published_at": float("nan")})
    assert articles.restore("1").body == FERRY["body"]
    articles.ingest(csv(*numbered(MUSEUM)), replace=True)
    assert (articles.get("1").published_at, articles.page().total) == (NEXT_WEEK, 0)
    assert articles.put({"id": "1", "published_at": None}).published_at is None


def test_a_teaser_does_not_erase_a_body(articles, tmp_path):
    url = "https://herald.example/ferry"
    stored = articles.put(FERRY | {"url": url})
    item = {"id": url, "url": url, "title": FERRY["title"], "summary": "No boat today."}
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "Herald", "items": [item]}
    (tmp_path / "feed.json").write_text(json.dumps(feed))
    articles.ingest(tmp_path / "feed.json")
    stored = articles.get(stored.id)
    assert (stored.abstract, stored.body) == ("No boat today.", FERRY["body"])


def test_add_never_overwrites(articles):
    articles.add({"id": "ferry", "url": "https://herald.example/ferry/", **FERRY})
    for taken in ({"id": "ferry"}, {"url": "http://www.herald.example/ferry?utm_source=app"}):
        with pytest.raises(Conflict, match="'ferry'"):
            articles.add(MENDED | taken)
    assert articles.table()["body"].to_list() == [FERRY["body"]]


def test_undated_articles_are_listed_after_dated_ones(articles):
    articles.put({"id": "dated", "published_at": "1951-02-01", **FERRY})
    articles.put({"id": "undated", **MUSEUM})
    assert [article.id for article in articles.page().articles] == ["dated", "undated"]
