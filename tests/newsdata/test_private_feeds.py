"""No link or text keeps a secret of its feed's address, and public feeds keep their links."""

import json

import pytest

from newsdata.fetching.secrets import Secrets
from tests.newsdata.sites import site
from tests.newsdata.writers import STORIES, channel, page

SITE = "https://example.org"


@pytest.mark.parametrize(
    ("feed", "link", "kept"),
    [
        ("/feeds/opensesame/rss.xml", "/feeds/opensesame/port", None),
        ("/feeds/open%20sesame/rss.xml", "/feeds/open%20sesame/port", None),
        ("/u/3f9a1c0e7b2d/rss.xml", "/read/3f9a1c0e7b2d/port", None),
        ("/SESAME/rss.xml", "/read/SESAME/port", None),
        ("/opensesame.rss", "/opensesame.rss#port", None),
        ("/feeds/opensesame/rss.xml", "/port?via=opensesame&n=1", "/port?n=1"),
        ("/rss?subscriber=opensesame", "/port?s=opensesame", "/port"),
        ("/rss?subscriber=opensesame", "/opensesame/port", None),
        ("/rss?who=opensesame", "/port#who=opensesame", "/port"),
        ("/rss?opensesame", "/port?opensesame", "/port"),
        ("/harbour/feed/", "/harbour/port", "/harbour/port"),
        ("/rss/harbour.xml", "/harbour/port", "/harbour/port"),
        ("/euro2024/rss", "/euro2024/port", "/euro2024/port"),
        ("/harbour.php?format=feed", "/harbour.php?id=7", "/harbour.php?id=7"),
        ("/rss?section=harbour", "/a?section=harbour&id=7", "/a?section=harbour&id=7"),
    ],
)
def test_a_whole_link_loses_only_what_repeats_a_secret(feed, link, kept):
    assert Secrets(SITE + feed).public_link(SITE + link) == (SITE + kept if kept else "")


def test_a_text_keeps_the_words_of_a_public_address_and_loses_a_key():
    secrets = Secrets(f"{SITE}/feeds/harbour/rss?q=Norvik&team=Halden&key=opensesame")
    text = "Norvik and Halden share the harbour. Your key is opensesame."
    assert secrets.redacted(text) == "Norvik and Halden share the harbour. Your key is ***."


def test_relative_links_take_nothing_secret_from_the_feeds_address(reading):
    def rss(home="/"):
        items = ("<title>A</title><link>a</link>", "<title>B</title><link>/b</link>")
        return channel(*items, head=f"<link>{server.url(home)}</link>")

    with site() as server:
        based = f'<feed xml:base="{server.url("/opensesame/")}"><entry><title>A</title>'
        items = [{"id": "1", "url": "a", "title": "A"}]
        server.pages |= {
            "/opensesame/rss": rss(),
            "/moved": (302, {"Location": "/opensesame/rss"}),
            "/opensesame/atom": f'{based}<link href="a"/></entry></feed>',
            "/opensesame/json": json.dumps({"version": "jsonfeed.org/version/1", "items": items}),
            "/news/rss": rss(),
            "/harbour/rss": rss("/harbour/"),
        }
        links = {path: reading(server.url(path)).column("url") for path in server.pages}
        top = server.url("/b")
        assert links == {
            "/opensesame/rss": [None, top],
            "/moved": [None, top],
            "/opensesame/atom": [None],
            "/opensesame/json": [None],
            "/news/rss": [server.url("/news/a"), top],
            "/harbour/rss": [server.url("/harbour/a"), top],
        }


def test_a_downloaded_page_keeps_its_address_without_the_readers_key(reading):
    with site() as server:
        server.pages["/c4g0d3x1"] = page(STORIES)
        result = reading(server.url("/c4g0d3x1?id=123456789&subscriber=opensesame"))
        assert result.column("url") == [server.url("/c4g0d3x1?id=123456789")]
