from datetime import UTC, datetime

import pytest

from tests.newsdata.sites import site
from tests.newsdata.writers import STORIES, channel, page, rss


def test_markup_becomes_paragraphs_without_captions_or_scripts(saved):
    body = (
        "<h2>Port</h2><p>It <b>re</b>opened\non&nbsp;Monday.<br>Ships came.</p>"
        "<figure><figcaption>A crane</figcaption></figure><script>track()</script>"
    )
    title = "<title>AT&amp;amp;T&amp;#8217;s &lt;i&gt;big&lt;/i&gt; day</title>"
    result = saved(
        "a.rss", channel(f"{title}<content:encoded><![CDATA[{body}]]></content:encoded>")
    )
    assert result.column("title") == ["AT&T’s big day"]
    assert result.column("body") == ["Port\n\nIt reopened on Monday.\n\nShips came."]


def test_a_description_is_the_abstract_unless_it_is_the_whole_article(saved):
    long = "A sentence. " * 100 + "End."
    items = (
        "<title>A</title><description>Teaser</description>",
        f"<title>B</title><description>{long}</description>",
        "<description>No title</description>",
        "<title>D</title><description>Same</description><content:encoded>Same</content:encoded>",
    )
    result = saved("a.rss", channel(*items))
    assert result.column("abstract") == ["Teaser", None, None, "Same"]
    assert result.column("body") == [None, long, "No title", None]


def test_a_photos_caption_is_not_the_articles_text(saved):
    photo = (
        '<media:content xmlns:media="http://search.yahoo.com/mrss/"><media:title>Crane</media:title>'
        "<media:description>A crane at dawn</media:description></media:content>"
    )
    own = "<title>Port</title><description>It opened.\n\nShips came.</description>"
    for inside in (own + photo, photo + own):
        (article,) = saved("a.rss", channel(inside)).articles
        texts = [article[field] for field in ("title", "abstract", "body")]
        assert texts == ["Port", "It opened.\n\nShips came.", None]


def test_an_emoji_in_two_halves_or_a_reference_to_nothing_loses_no_feed(saved):
    title = "<title>Won &#xD83D;&#56832;&#99999999999; &#38; lost&#xD800;</title>"
    assert saved("a.rss", channel(title)).column("title") == ["Won \U0001f600 & lost"]


def test_rss_1_is_a_feed_and_other_rdf_is_not(saved):
    rdf = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" %s>%s</rdf:RDF>'
    spaces = 'xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"'
    item = "<item><title>A</title><dc:date>2017-06-15T10:29:47-07:00</dc:date></item>"
    time = datetime(2017, 6, 15, 17, 29, 47, tzinfo=UTC)
    assert saved("a.rdf", rdf % (spaces, item)).column("published_at") == [time]
    assert "import-kb" in saved("b.rdf", rdf % ("", "")).cause


def test_a_publishers_slips_lose_no_article(saved, caplog):
    items = (
        "<title>Fish & chips: São Paulo</title><pubDate>Seg, 24 Set 2018 19:42:40 -0300</pubDate>",
        "<title>B</title><pubDate>Sat, Dec 16 2023 02:02:33 PM</pubDate>",
        "<title>C</title><pubDate>yesterday</pubDate>",
    )
    content = "\n " + channel(*items, head="<language>Klingon</language>")
    result = saved("a.rss", content.encode("cp1252"))
    assert result.column("title") == ["Fish & chips: São Paulo", "B", "C"]
    assert result.column("published_at") == [
        datetime(2018, 9, 24, 22, 42, 40, tzinfo=UTC),
        datetime(2023, 12, 16, 14, 2, 33, tzinfo=UTC),
        None,
    ]
    assert "1 left undated: date 'yesterday'" in caplog.text


def test_the_encoding_comes_from_the_feed_its_server_or_the_option(saved, reading):
    feed = channel("<title>Łódź</title>")
    declared = '\n<?xml version="1.0" encoding="ISO-8859-2"?>' + feed
    with site() as server:
        headers = {"Content-Type": "text/xml; charset=iso-8859-2"}
        server.pages["/feed.php"] = 200, headers, feed.encode("iso-8859-2")
        results = [
            saved("a.xml", declared.encode("iso-8859-2")),
            saved("b.xml", feed.encode("iso-8859-2"), encoding="iso-8859-2"),
            saved("c.xml", feed.encode("utf-16")),
            reading(server.url("/feed.php")),
        ]
    assert [result.column("title") for result in results] == [["Łódź"]] * 4


def test_a_cut_off_feed_gives_its_whole_items_and_says_so(saved):
    content = rss(STORIES)
    result = saved("a.rss", content[: content.index(b"cranes")])
    assert result.column("title") == [STORIES[0].title]
    assert "cut off" in result.cause


def item(title, link, guid=None):
    return f"<title>{title}</title><link>{link}</link>" + f"<guid>{guid}</guid>" * bool(guid)


def test_a_guid_is_unique_only_within_its_site(saved):
    def id_of(*fields):
        return saved("a.rss", channel(item(*fields))).column("id")

    first = id_of("A", "https://example.org/old-slug", "42")
    assert id_of("B", "https://www.example.org/new-slug", "42") == first
    assert id_of("A", "https://example.com/old-slug", "42") != first


@pytest.mark.parametrize(
    "items",
    [
        [item("A", "https://example.org/a", "same"), item("B", "https://example.org/b", "same")],
        [item("A", "https://example.org/"), item("B", "https://example.org/")],
        [
            item("A", "https://example.org/a", "https://example.org/a#0"),
            item("B", "https://example.org/b", "https://example.org/b#0"),
            item("A", "https://example.org/a", "https://example.org/a#3"),
        ],
    ],
    ids=["one guid", "one link", "one story twice"],
)
def test_careless_guids_and_links_give_each_story_once(saved, items):
    result = saved("a.rss", channel(*items))
    assert (result.column("title"), result.problems) == (["A", "B"], [])


def test_links_are_made_whole_and_only_web_links_are_kept(saved):
    items = item("A", "/a"), item("B", "file:///etc/hosts"), "<title>C</title><guid>42</guid>"
    result = saved("a.rss", channel(*items, head="<link>https://example.org/news</link>"))
    assert result.column("url") == ["https://example.org/a", None, None]


def test_a_feed_that_is_a_files_name_does_not_read_that_file(saved, tmp_path):
    saved("other.rss", rss(STORIES))
    assert "not an RSS or Atom feed" in saved("a.rss", str(tmp_path / "other.rss")).cause


def test_a_page_its_item_and_its_row_are_one_article(saved):
    from_page = saved("a.html", page(STORIES))
    assert (from_page.column("url"), from_page.column("language")) == ([STORIES[0].url], ["en"])
    assert saved("a.rss", rss(STORIES[:1])).column("id") == from_page.column("id")
    assert saved("a.csv", f"title,url\nA,{STORIES[0].url}").column("id") == from_page.column("id")


def test_a_downloaded_page_cannot_claim_another_sites_address(reading):
    with site() as server:
        server.pages["/story"] = page(STORIES)
        assert reading(server.url("/story", "u:p")).column("url") == [server.url("/story")]


def test_a_page_in_another_encoding_is_read_if_it_says_so(saved):
    text = page(STORIES).decode()
    declared = text.replace("<head>", '<head><meta charset="iso-8859-1">')
    assert saved("a.html", declared.encode("cp1252")).column("body") == [STORIES[0].body]
    wrong = declared.replace("iso-8859-1", "utf-8").encode("cp1252")
    assert "--encoding" in saved("a.html", wrong).cause
    assert saved("a.html", wrong, encoding="cp1252").column("body") == [STORIES[0].body]


def test_a_page_with_no_text_says_so(saved):
    assert "no article's text" in saved("a.html", "<html><body><div id=app></body></html>").cause


DANISH = [
    "Havnen i Aarhus åbner igen efter stormen",
    "Regeringen vil sætte skatten ned for de ældre",
    "Politiet efterlyser vidner til ulykken på motorvejen",
    "Landsholdet vandt kampen mod Sverige i aftes",
    "Mange børn har ikke fået plads i en børnehave",
    "Nu bliver det dyrere at køre med tog til København",
]


def test_a_feed_that_states_no_language_is_known_by_its_headlines_together(saved):
    items = [f"<title>{title}</title>" for title in DANISH]
    assert set(saved("a.rss", channel(*items)).column("language")) == {"da"}
    assert saved("a.rss", channel("<title>Port</title>")).column("language") == [None]


def test_a_long_item_keeps_its_own_language_in_a_feed_of_another(saved):
    english = f"<description>{STORIES[0].body} {STORIES[1].body.replace('<', '')}</description>"
    feed = channel(english, *(f"<title>{title}</title>" for title in DANISH))
    assert saved("a.rss", feed).column("language") == ["en", *["da"] * len(DANISH)]


def test_a_stated_language_is_believed(saved):
    feed = channel(*(f"<title>{t}</title>" for t in DANISH), head="<language>nb-NO</language>")
    assert set(saved("a.rss", feed).column("language")) == {"nb"}
    assert saved("a.html", page(STORIES).replace(b"en-GB", b"cy")).column("language") == ["cy"]
