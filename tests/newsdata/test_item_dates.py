"""A feed's or a page's date is its own, and a doubtful one never ends an embargo early."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.newsdata.writers import STORIES, channel

SOON = datetime.now(UTC) + timedelta(days=2)


@pytest.fixture
def dated(saved):
    def read(*spellings, **options):
        items = (f"<title>T{n}</title><pubDate>{s}</pubDate>" for n, s in enumerate(spellings))
        return saved("a.rss", channel(*items), **options)

    return read


def test_an_unknown_zone_waits_for_the_last_zone_and_then_keeps_its_day(dated, caplog):
    times = {
        "Fri, 01 Jan 2100 09:00:00 IST": datetime(2100, 1, 1, 21),
        "1 January 2100 6:00 pm India Standard Time": datetime(2100, 1, 2, 6),
        "Fri Jan 01 09:00:00 AST 2100": datetime(2100, 1, 1, 21),
        "2100-01-01 09:00 (мск)": datetime(2100, 1, 1, 21),
        "28 Mar 2024 09:00 IST": datetime(2024, 3, 28, 21),
        "28 Mar 2024 18:00 IST": datetime(2024, 3, 28, 23, 59, 59),
    }
    assert dated(*times).column("published_at") == [t.replace(tzinfo=UTC) for t in times.values()]
    assert "--timezone" in caplog.text


def test_an_unreadable_date_that_may_be_an_embargo_keeps_its_item_out(dated):
    doubtful = ["Spring 2100", "tomorrow", "Embargoed", "03/04/2100", f"{SOON:%B %Y}", "32.13.2100"]
    past = ["Spring 2019", "2 hours ago", "03/04/2024", "Invalid Date", "0001-01-01T00:00:00Z"]
    result = dated(*doubtful, *past, "2024-03-28T09:10Z")
    assert result.column("published_at") == [*[None] * len(past), STORIES[0].time]
    assert [problem.line for problem in result.problems] == [1, 2, 3, 4, 5, 6]
    assert all("may be an embargo" in problem.cause for problem in result.problems)


def test_of_two_entries_with_one_id_the_later_revision_is_taken(saved):
    entry = "<entry><id>a</id><title>%s</title><updated>2024-03-%sT00:00:00Z</updated></entry>"
    feed = f"<feed>{entry % ('Wrong', 27)}{entry % ('Right', 28)}</feed>"
    (article,) = saved("a.atom", feed).articles
    assert (article["title"], article["revised_at"]) == ("Right", datetime(2024, 3, 28, tzinfo=UTC))


OTHER = '<time itemprop="datePublished" datetime="2024-05-01T10:00:00Z">1 May 2024</time>'
COMMENT = {"@type": "Comment", "datePublished": "2024-05-01T10:00:00Z"}
OWN = '<time datetime="2024-03-28T09:10:00Z">Thursday</time>'


def linked(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


@pytest.mark.parametrize(
    ("head", "inside", "time"),
    [
        ('<meta name="DC.date" content="2024-03-28T09:10Z">', "", STORIES[0].time),
        ('<meta name="date" content="2100-01-01">', "", datetime(2100, 1, 1, tzinfo=UTC)),
        (
            linked({"@type": "NewsArticle", "comment": COMMENT, "datePublished": "2024-03-28"}),
            "",
            datetime(2024, 3, 28, tzinfo=UTC),
        ),
        ("", f"<footer>{OWN}</footer>", STORIES[0].time),
        (linked([COMMENT]), "", None),
    ],
    ids=["meta", "future", "linked data", "in the article", "none"],
)
def test_a_page_has_its_own_date_or_none(saved, head, inside, time):
    html = f"""<html><head><title>Port</title>{head}</head><body class="has-sidebar">
    <header><p class="date">{OTHER}</p></header>
    <article class="has-comments"><h1>Port</h1><p>{STORIES[0].body}</p>{inside}
    <div class="comment">{OTHER}<p>Good.</p></div></article>
    <ul><li><a href="/b">Another story</a>{OTHER}</li></ul></body></html>"""
    assert saved("a.html", html).column("published_at") == [time]
