"""Every feed here, and every link that is followed, is on a server that the test starts."""

import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from newsdata.fetching import client
from newsdata.readers import worker
from newskg import Workspace
from newskg.ingestion import follow as following
from tests.newsdata.sites import site
from tests.newsdata.writers import STORIES, channel, page


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "SECONDS_BEFORE_RETRIES", (0, 0))
    with site() as running:
        yield running


@pytest.fixture
def articles(tmp_path):
    return Workspace(tmp_path / "workspace").articles


@pytest.fixture
def follow(articles, server):
    """One round, by a follower that knows only what the workspace remembers."""

    def once(**options):
        (visit,) = articles.follow(server.url("/feed"), once=True, build=False, **options)
        return visit

    return once


def teaser(link, more=""):
    return f"<title>Port</title><link>{link}</link><description>Teaser</description>{more}"


def story(name, text):
    return f"<title>{name}</title><guid>{name}</guid><content:encoded>{text}</content:encoded>"


def bodies(articles):
    return articles.table().sort("title")["body"].to_list()


def test_a_second_run_asks_only_for_what_changed(server, follow):
    headers = {"ETag": '"v1"', "Last-Modified": "Thu, 28 Mar 2024 09:10:00 GMT"}
    server.pages["/feed"] = [(200, headers, channel(story("A", "Text"))), (304, {})]
    assert (follow().added, follow().state) == (1, "unchanged")
    asked = server.requests[-1].headers
    assert [asked["If-None-Match"], asked["If-Modified-Since"]] == list(headers.values())


def test_a_correction_reaches_the_graph(server, run):
    def leaders(text):
        server.pages["/feed"] = channel(story("A new chief", text))
        (visit,) = run("follow", server.url("/feed"), "--once", "--format", "json").rows
        rows = Workspace().graph.query("MATCH (p:Person)-[:LEADS]->() RETURN p.name AS who")
        return visit["added"], visit["updated"], [row["who"] for row in rows]

    text = "%s, the chief executive of Norvik Inc., spoke on Monday."
    assert leaders(text % "Maria Lopez") == (1, 0, ["Maria Lopez"])
    assert leaders(text % "Peter Hansen") == (0, 1, ["Peter Hansen"])


def test_an_edit_lasts_until_the_publisher_makes_one(server, follow, articles):
    server.pages["/feed"] = channel(story("A", "First"))
    follow()
    articles.put({"id": articles.table()["id"][0], "body": "Edited"})
    server.pages["/feed"] = channel(story("B", "Other"), story("A", "First"))
    follow()
    assert bodies(articles) == ["Edited", "Other"]
    server.pages["/feed"] = channel(story("A", "Second"))
    follow()
    assert bodies(articles) == ["Second", "Other"]


def test_an_edit_outlasts_a_new_guess_at_the_feeds_language(server, follow, articles):
    server.pages["/feed"] = channel(story("A", "Text"))
    follow()
    articles.put({"id": articles.table()["id"][0], "body": "Edited"})
    english = "The port reopened on Monday, after all of its cranes had been mended. " * 3
    server.pages["/feed"] = channel(story("A", "Text"), story("B", english))
    assert (follow().updated, bodies(articles)[0]) == (0, "Edited")


def test_a_long_description_that_is_retracted_goes(server, follow, articles):
    item = "<title>A</title><guid>a</guid><description>%s</description>"
    server.pages["/feed"] = [channel(item % ("Wrong. " * 200)), channel(item % "Retracted.")]
    follow()
    follow()
    assert articles.table().select("abstract", "body").rows() == [("Retracted.", None)]


def test_a_removed_article_does_not_come_back_nor_is_its_page_fetched(server, follow, articles):
    server.pages["/feed"] = channel(teaser("/port"))
    follow(pages=False)
    articles.remove(articles.table()["id"][0], wait=False)
    server.pages["/feed"] = channel(teaser("/port", "<guid>new</guid>"))
    assert (follow(intranet=True).skipped, len(articles)) == (1, 0)
    assert "/port" not in server.asked


def test_an_older_version_is_skipped_and_a_refused_item_is_reported(server, follow, articles):
    def version(text, day):
        return story("A", text) + f"<updated>2024-03-{day}T00:00Z</updated>"

    embargoed = story("B", "Text") + "<pubDate>next Tuesday</pubDate>"
    server.pages["/feed"] = [
        channel(version("Right", 29)),
        channel(version("Wrong", 28), embargoed),
    ]
    follow()
    visit = follow()
    assert (visit.updated, visit.skipped, bodies(articles)) == (0, 1, ["Right"])
    assert visit.problem.startswith("item 2: date 'next Tuesday' cannot be read")


def test_a_teaser_gets_its_pages_text_once_and_again_when_it_is_revised(server, follow, articles):
    server.pages |= {"/feed": channel(teaser("/port")), "/port": [page(STORIES), page(STORIES[1:])]}
    follow(intranet=True)
    follow(intranet=True)
    articles.ingest(server.url("/feed"))
    assert (bodies(articles), server.asked.count("/port")) == ([STORIES[0].body], 1)
    server.pages["/feed"] = channel(teaser("/port", "<updated>2024-03-29T00:00Z</updated>"))
    assert follow(intranet=True).updated == 1
    assert bodies(articles) == [STORIES[1].body]


def test_a_busy_page_is_tried_in_three_rounds_and_its_teaser_stands(server, follow, articles):
    server.pages |= {"/feed": channel(teaser("/port")), "/port": (503, {})}
    states = [follow(intranet=True).state for _ in range(4)]
    assert states == ["read", "unchanged", "unchanged", "unchanged"]
    assert (articles.table()["abstract"][0], server.asked.count("/port")) == ("Teaser", 3)


@pytest.mark.parametrize("intranet", [False, True])
def test_links_reach_no_file_and_no_private_address(server, follow, articles, tmp_path, intranet):
    (tmp_path / "secret.html").write_bytes(page(STORIES))
    with site() as inner:
        inner.pages["/"] = page(STORIES)
        links = [(tmp_path / "secret.html").as_uri(), inner.url(), "/hop"]
        server.pages["/feed"] = channel(*map(teaser, links))
        server.pages["/hop"] = 302, {"Location": inner.url()}
        assert follow(intranet=intranet).added == 3
    assert (inner.requests, bodies(articles)) == ([], [None] * 3)
    assert ("/hop" in server.asked) == intranet


def test_a_long_retry_after_holds_for_later_runs(server, follow):
    server.pages["/feed"] = 429, {"Retry-After": 3600}
    assert (follow().state, follow().state) == ("failed", "waiting")
    assert server.asked.count("/feed") == 1


@pytest.fixture
def clock(monkeypatch):
    """A clock that only pauses move."""
    clock = SimpleNamespace(now=1e9)
    clock.time = clock.monotonic = lambda: clock.now
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(client, "time", clock)
    monkeypatch.setattr(following, "time", clock)
    return clock


def test_a_crawl_delay_of_an_hour_gives_each_feed_its_turn(server, articles, clock):
    server.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 3600"
    server.pages |= {"/a": (301, {"Location": "/a/"}), "/a/": channel(story("A", "Text"))}
    server.pages["/b"] = channel(story("B", "Text"))
    states = []
    for pause in (600, 3000, 3600, 0):
        visits = articles.follow(server.url("/a"), server.url("/b"), once=True, build=False)
        states.append(" ".join(visit.state for visit in visits))
        clock.sleep(pause)
    assert states == ["read waiting", "waiting waiting", "waiting read", "unchanged waiting"]


def test_a_crawl_delay_of_a_minute_is_kept_and_every_page_comes(server, follow, articles, clock):
    times = []
    server.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 60"
    server.pages["/feed"] = channel(*(teaser(f"/port?n={n}") for n in range(5)))
    server.pages["/port"] = lambda request: times.append(clock.now - 1e9) or page(STORIES)
    for _ in range(3):
        follow(intranet=True)
        clock.sleep(480)
    assert bodies(articles) == [STORIES[0].body] * 5
    assert times == [60, 120, 660, 720, 1260]


def test_bad_feeds_do_not_stop_a_good_one(server, run, tmp_path):
    server.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/broken": lambda request: None,
        "/table": "id,title\n1,Overwritten",
        "/front": '<html><head><link rel="alternate" type="application/rss+xml" href="/feed">',
        "/feed": channel(story("A", "Text")),
    }
    causes = {
        "/broken": "cut off",
        "/gone": "404",
        "/private": "robots.txt",
        "/table": "not an RSS",
        "/front": f"follow {server.url('/feed')}",
    }
    listed = "".join(f"{server.url(path)}  # a note\n\n" for path in [*causes, "/feed"])
    (tmp_path / "feeds.txt").write_text(listed)
    outcome = run("follow", "--file", "feeds.txt", "--once", "--no-build", "--format", "json")
    *bad, good = json.loads(outcome.out)
    assert (outcome.status, good["added"]) == (1, 1)
    for visit, cause in zip(bad, causes.values(), strict=True):
        assert cause in visit["problem"]


def test_a_feed_that_hangs_its_parser_is_given_up_and_the_next_is_read(
    server, follow, monkeypatch, caplog
):
    undated = channel(story("A", "Text") + "<pubDate>Spring 2019</pubDate>")
    server.pages["/feed"] = ["<?xml " + "encoding='a' " * 4_000 + "\n" + undated, undated]
    with monkeypatch.context() as patch:
        patch.setattr(worker, "SECONDS", 0.5)
        assert "seconds to parse" in follow().problem
    assert follow().added == 1
    assert "1 left undated" in caplog.text


def test_rounds_go_on_after_a_failure(server, articles, clock):
    server.pages["/feed"] = [(404, {}), channel(story("A", "Text"))]
    pauses, rounds = [], []

    def sleep(seconds):
        clock.now += seconds
        pauses.extend([seconds] * (seconds > 0))
        if len(pauses) == 3:
            raise KeyboardInterrupt

    clock.sleep = sleep
    with pytest.raises(KeyboardInterrupt):
        articles.follow(server.url("/feed"), every=60, build=False, report=rounds.extend)
    assert [visit.state for visit in rounds] == ["failed", "read", "unchanged"]
    assert pauses == [60] * 3


def test_a_build_starts_between_rounds_when_an_embargo_passes(server, articles, clock, monkeypatch):
    due = datetime.now(UTC) + timedelta(hours=1)
    server.pages["/feed"] = channel(story("A", "Text") + f"<pubDate>{due.isoformat()}</pubDate>")
    builds, rounds = [], []

    def build(follower):
        builds.append(clock.now - 1e9)
        if len(builds) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(following.Follower, "_build", build)
    with pytest.raises(KeyboardInterrupt):
        articles.follow(server.url("/feed"), every=86_400, report=rounds.append)
    assert (round(builds[1] / 3600), len(rounds)) == (1, 1)


def test_a_private_feeds_address_reaches_no_message_and_no_file(server, run, tmp_path):
    feed = "/feeds/opensesame/rss.xml"
    address = server.url(f"{feed}?subscriber=marigold")
    head = f"<title>News for opensesame</title><link>{address}</link>"
    links = ["port", "gone", "#top", "/open?subscriber=marigold&amp;n=1"]
    server.pages |= {
        feed: channel(*map(teaser, links), head=head),
        "/feeds/opensesame/port": page(STORIES).replace(
            b"why.", f"why. Sent to {address} alone.".encode()
        ),
        "/opensesame.rss": "<html><body>Log in to read /opensesame.rss</body></html>",
    }
    urls = [address, server.url("/feeds/opensesame/old.xml"), server.url("/opensesame.rss")]
    outcomes = [run("follow", *urls, "--once", "--no-build", "--intranet"), run("ingest", *urls)]
    stored = Workspace().articles.table()
    assert stored["url"].drop_nulls().to_list() == [server.url("/open?n=1")]
    assert (len(stored), stored["body"].str.contains("alone").sum()) == (4, 1)
    files = [path for path in (tmp_path / "workspace").rglob("*") if path.is_file()]
    written = b"".join(path.read_bytes() for path in files).decode("latin-1")
    for text in (written, *(outcome.out + outcome.err for outcome in outcomes)):
        assert "opensesame" not in text
        assert "marigold" not in text


def test_passwords_reach_no_message_and_no_file(server, run, tmp_path):
    server.pages["/feed"] = channel(teaser("/port?token=hunter2hunter2"), teaser(""), "")
    urls = [server.url(f"{p}?key=hunter2hunter2", "desk:hunter2") for p in ("/feed", "/gone")]
    outcomes = [
        run("follow", *urls, "--once", "--no-build", "--intranet"),
        run("ingest", *urls, "desk:hunter2@127.0.0.1/feed"),
        run("follow", server.url("/feed", "desk:hunter2/x")),
    ]
    assert len(Workspace().articles) == 2
    assert all(o.status == 1 and "hunter2" not in o.out + o.err for o in outcomes)
    files = [path for path in (tmp_path / "workspace").rglob("*") if path.is_file()]
    assert not any(b"hunter2" in path.read_bytes() for path in files)


def test_a_teaser_gets_the_card_fields_that_it_lacks_from_its_page(server, follow, articles):
    stated = b'<meta property="og:image" content="/a.jpg"><meta name="author" content="Li Na">'
    server.pages["/port"] = page(STORIES).replace(b"</head>", stated + b"</head>")
    server.pages["/feed"] = channel(teaser(server.url("/port"), "<author>Ada Quill</author>"))
    follow(intranet=True)
    stored = articles.table().select("image_url", "authors").rows()
    assert stored == [(server.url("/a.jpg"), ["Ada Quill"])]
