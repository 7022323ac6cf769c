"""Ingesting the pages that readers visit, from a simulated newspaper on loopback."""

import time
from contextlib import closing

import pytest

from newsdata.errors import NotFound
from newskg import Workspace
from newskg.ingestion import on_demand
from tests.newsdata.sites import site

TEXT = (
    "The harbour board met on Monday and agreed to dredge the northern channel before the winter. "
    "Ferries have twice run aground there this year, and their owners had threatened to leave."
)
DATED = '<meta property="article:published_time" content="2025-03-10T09:30:00Z">'
OG_ARTICLE = '<meta property="og:type" content="article">'
JSON_LD = '<script type="application/ld+json">{"@type": "%s"}</script>'
TEASERS = "".join(
    f'<div><h2><a href="/news/{n}">Story {n}</a></h2><p>Part {n}. {TEXT}</p></div>'
    for n in range(4)
)


def page(title="Channel to be dredged", head=DATED, canonical=None, body=f"<p>{TEXT}</p>"):
    link = f'<link rel="canonical" href="{canonical}">' if canonical else ""
    text = f"""<html lang="en"><head><title>{title}</title>{head}{link}</head>
        <body><article><h1>{title}</h1>{body}</article></body></html>"""
    return 200, {"Content-Type": "text/html; charset=utf-8"}, text


@pytest.fixture
def paper():
    with site() as paper:
        yield paper


@pytest.fixture
def ws(tmp_path):
    (workspace := Workspace(tmp_path / "workspace")).storage.create()
    return workspace


@pytest.fixture
def visit(ws, paper):
    """Gives the article that a URL or a path leads to, once its page has been fetched."""
    with closing(on_demand.PageFetcher(ws.storage, True, lambda: None)) as fetcher:

        def visit(url):
            url, deadline = paper.url(url) if url[0] == "/" else url, time.monotonic() + 120
            asked = ws.storage, fetcher, url, (paper.url(""),), lambda: None
            while not (found := on_demand.find_article(*asked)):
                assert time.monotonic() < deadline
                time.sleep(0.01)
            return ws.articles.get(found)

        yield visit


def test_all_forms_of_a_url_give_one_article(visit, paper, ws):
    paper.pages = {
        "/news/1": page(),
        "/print/1": page(canonical="/news/1", body=f"<p>{TEXT} Printed.</p>"),
        "/short": (301, {"Location": "/news/1?utm_medium=short"}),
        "/news/1/any-words": page(canonical="/news/1/any-words"),
    }
    article = visit("/news/1?utm_source=mail&newsletter=7#top")
    assert (article.title, article.body) == ("Channel to be dredged", TEXT)
    assert (article.url, article.published_at.day) == (paper.url("/news/1"), 10)
    assert paper.asked == ["/robots.txt", "/news/1"]
    for path in ("/news/1/?fbclid=2", "/print/1", "/short", "/news/1/any-words"):
        assert visit(path) == article
    assert len(ws.articles) == 1


def test_an_unusual_parameter_is_kept_only_if_the_page_calls_it_canonical(visit, paper):
    def view(request):
        number = request.path.partition("doc=")[2]
        return (
            page(f"Story {number}", canonical=request.path * (number != "3"))
            if number
            else (404, {})
        )

    paper.pages["/view"] = view
    assert [visit(f"/view?doc={n}").title for n in (1, 2)] == ["Story 1", "Story 2"]
    with pytest.raises(NotFound, match="unknown parameters"):
        visit("/view?doc=3")


def test_a_page_can_neither_change_an_article_nor_take_its_url(visit, paper, ws):
    stored = ws.articles.add({"id": "a", "title": "Mine", "url": paper.url("/news/1")})
    paper.pages = {
        "/news/2": page("Real"),
        "/blog/1": page("Impostor", canonical="/news/1"),
        "/blog/2": page("Impostor", canonical="/news/2"),
    }
    assert visit("/blog/1") == stored
    assert visit("/blog/2").title == "Real"
    # The article keeps the id that its first URL gave it.
    moved = ws.articles.put({"id": visit("/news/2").id, "url": paper.url("/news/3")})
    paper.pages["/news/2"] = page("Another story", body=f"<p>New. {TEXT}</p>")
    with pytest.raises(NotFound):
        visit("/news/2")
    assert ws.articles.many(["a", moved.id]) == [stored, moved]
    assert len(ws.articles) == 2


NO_ARTICLES = {
    "/": page(),
    "/index.html?utm_source=x": page(),
    "/tag/harbour-board-news?sort=new": page(),
    "/news/page/2": page(),
    "/harbour-board-news": page(head=OG_ARTICLE, body=TEASERS),
    "/sport": page(head='<meta property="og:type" content="website">'),
    "/topic/2025": page(head=DATED + JSON_LD % "CollectionPage"),
    "/about": page(head=OG_ARTICLE),
    "/preview/1": page(head=DATED + '<meta name="robots" content="noindex, follow">'),
    "/moved/1": page(canonical="/"),
    "/data/1": (200, {"Content-Type": "text/csv"}, f"id,title,body\na,Hello,{TEXT}"),
    "/embargo/1": (404, {}),
    "/private/1": page(),
}


def test_a_page_that_is_no_article_is_refused_and_not_asked_for_again(visit, paper, ws):
    paper.pages = {path.partition("?")[0]: answer for path, answer in NO_ARTICLES.items()}
    paper.pages["/robots.txt"] = "User-agent: *\nDisallow: /private/"
    for path in [*NO_ARTICLES, *NO_ARTICLES, "/sport?utm_source=again"]:
        with pytest.raises(NotFound):
            visit(path)
    assert paper.asked == ["/robots.txt", *list(NO_ARTICLES)[4:-1]]
    assert len(ws.articles) == 0


@pytest.mark.parametrize(
    "head",
    ["", OG_ARTICLE, JSON_LD % "NewsArticle"],
)
def test_an_article_needs_little_markup(visit, paper, head):
    paper.pages["/channel-to-be-dredged"] = page(
        head=head, body=f"<p>{TEXT}</p><aside>{TEASERS}</aside>"
    )
    assert visit("/channel-to-be-dredged").title == "Channel to be dredged"


def test_a_missing_page_is_tried_again_once_its_wait_is_over(visit, paper, monkeypatch):
    paper.pages["/news/1"] = [(404, {}), page()]
    monkeypatch.setattr(on_demand, "FIRST_WAIT", 0)
    assert visit("/news/1").body == TEXT


def test_nothing_is_asked_of_another_origin(visit, paper, ws):
    with site() as other:
        other.pages["/news/1"] = page()
        paper.pages = {
            "/news/1": (302, {"Location": other.url("/news/1")}),
            "/news/2": page(canonical=other.url("/news/1")),
        }
        disguised = other.url("/news/1", login=f"127.0.0.1:{paper.server_port}")
        for url in (other.url("/news/1"), disguised, "/news/1", "/news/2"):
            with pytest.raises(NotFound, match="not an allowed origin"):
                visit(url)
        assert (other.asked, len(ws.articles)) == ([], 0)


def test_a_scheduled_an_erased_and_a_shared_url_are_not_fetched(visit, paper, ws):
    for number, name in enumerate(("erased", "scheduled", "shared", "shared")):
        time = "2199-01-01" if name == "scheduled" else "2025-03-10"
        url = paper.url(f"/news/{name}")
        ws.articles.add(
            {"id": number, "title": f"Story {number}", "url": url, "published_at": time}
        )
    ws.articles.remove("0", wait=False)
    for name in ("erased", "scheduled", "shared"):
        with pytest.raises(NotFound, match="not the URL of one published article"):
            visit(f"/news/{name}?utm_source=x")
    assert paper.asked == []
