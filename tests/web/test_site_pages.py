"""Reading: the feed, sections, search and articles, through Django's test client."""

import uuid

import pytest
from lxml import html

from newsdata.settings import write_setting
from newskg import Workspace
from tests.web.newsroom import HTML_NAME, HTML_TITLE, ODD_ID, STORIES

FEED_LINKS = "//*[@id='feed']//h3/a"


def read(client, address, status=200, **options):
    response = client.get(address, **options)
    assert response.status_code == status
    return html.fromstring(response.content.decode())


def texts(page, path):
    return [element.text_content().strip() for element in page.xpath(path)]


def address_of(article_id):
    from django.urls import reverse

    return reverse("site:article", args=[article_id])


@pytest.fixture
def publish(workspace):
    """Publishes articles for one test."""
    ids = []

    def publish(**fields):
        ids.append(workspace.articles.put({"id": uuid.uuid4().hex, **fields}).id)
        return ids[-1]

    yield publish
    for article_id in ids:
        workspace.articles.remove(article_id, wait=False)


def test_a_visitor_gets_a_front_page_with_reasons_and_leaves_no_trace(client, workspace):
    from newskg.web.runtime import live_feed

    events = workspace.storage.catalogue.events
    live_feed().settle()
    before = events.cursor()
    page = read(client, "/")
    assert len(page.xpath(FEED_LINKS)) == len(texts(page, "//*[@id='feed']//*[@class='why']")) == 12
    read(client, page.xpath(FEED_LINKS)[0].get("href"))
    live_feed().settle()
    assert events.cursor() == before
    assert not client.cookies


def test_opening_an_article_is_a_click_on_its_impression(client, reader, workspace):
    client.force_login(reader)
    link = read(client, "/").xpath(FEED_LINKS)[2]
    read(client, link.get("href"))
    events = workspace.storage.catalogue.events.since(user_id=reader.reader_id)
    impression, click = events.filter(events["surface"].is_null()).rows(named=True)
    assert click["impression_id"] == impression["impression_id"]
    assert link.get("href").endswith(f"?impression={impression['impression_id']}")
    assert click["article_id"] == impression["shown"][2]
    assert link.text not in texts(read(client, "/"), "//h3")
    assert texts(read(client, "/history/"), "//h3") == [link.text]


def test_a_shared_or_mangled_link_is_a_click_on_no_impression(client, new_account, workspace):
    client.force_login(new_account())
    shared = read(client, "/").xpath(FEED_LINKS)[0].get("href")
    client.force_login(friend := new_account())
    for address in (shared, *(f"/articles/comet/?impression={x}" for x in ("%00", "x" * 5000))):
        read(client, address)
    data = workspace.articles.reader_data(friend.reader_id)
    assert "comet" in data["history"]
    assert {each["surface"] for each in data["impressions"]} <= {"related"}
    events = workspace.storage.catalogue.events.since(user_id=friend.reader_id)
    assert events.drop_nulls("article_id")["impression_id"].to_list() == [None] * 3


def test_a_click_in_a_related_list_is_on_that_lists_impression(client, reader, workspace):
    client.force_login(reader)
    read(client, read(client, "/articles/deal/").xpath("//aside//h3/a/@href")[0])
    events = workspace.storage.catalogue.events.since(user_id=reader.reader_id)
    listed, click = (
        events.drop_nulls("shown").row(0, named=True),
        events.drop_nulls("article_id")[1],
    )
    assert (listed["surface"], listed["impression_id"]) == (
        "related",
        click["impression_id"].item(),
    )


def test_a_page_that_the_browser_fetches_ahead_is_not_a_click(client, reader):
    client.force_login(reader)
    read(client, "/articles/chief/", headers={"Sec-Purpose": "prefetch;prerender"})
    assert client.head("/articles/chief/").status_code == 200
    assert texts(read(client, "/history/"), "//h3") == []


def test_more_goes_on_without_repeats_to_the_end_without_javascript(client, reader):
    client.force_login(reader)
    page = read(client, "/")
    seen = texts(page, FEED_LINKS)
    while more := page.xpath("//a[.='More articles']/@href"):
        page = read(client, more[0])
        seen += texts(page, "//h3")
    assert len(seen) == len(set(seen)) > 20
    assert "That is all for now" in page.text_content()


def test_a_section_lists_its_articles_newest_first(client):
    page = read(client, "/sections/sport/")
    assert texts(page, "//main//h3[not(ancestor::aside)]") == [row[1] for row in STORIES["sport"]]
    assert "Sport 5 articles" in texts(read(client, "/sections/"), "//main//li")
    read(client, "/sections/no-such-section/", 404)


def test_pages_of_the_latest_hold_every_published_article_once(client, workspace):
    pages = [read(client, "/latest/")]
    while following := pages[-1].xpath("//a[@rel='next']/@href"):
        pages.append(read(client, f"/latest/{following[0]}"))
    links = [page.xpath("//h3/a/@href") for page in pages]
    every = [link for page in links for link in page]
    assert len(links[0]) == 20
    assert len(set(every)) == len(every) == workspace.articles.page().total
    for nonsense in ("x", "-1", "9" * 30):
        assert read(client, f"/latest/?page={nonsense}").xpath("//h3/a/@href") in links


def test_search_finds_articles_and_names(client):
    page = read(client, "/search/?q=okafor")
    assert set(texts(page, "//h3")) == {"Cod move north as the sea warms", "A battery made of salt"}
    assert texts(page, "//a[@class='chip']") == ["Helen Okafor"]
    assert "No article matches" in read(client, "/search/?q=zebra%22*").text_content()
    for refused in ("%00", "x" * 201, "+".join(map(str, range(51)))):
        assert read(client, f"/search/?q={refused}", 400).xpath("//*[@role='alert']")


def test_an_article_links_its_entities_its_source_and_related_articles(client):
    page = read(client, "/articles/chief/")
    links = page.xpath("//*[@class='article-text']//a")
    assert [link.text for link in links] == ["Ada Quill", "Norvik Inc.", "Oslo"]
    assert texts(page, "//*[@class='article-text']/p") == [STORIES["business"][0][2]]
    assert texts(read(client, links[0].get("href")), "//h1") == ["Ada Quill"]
    assert page.xpath("//*[@class='original']/a/@href") == ["https://fjord.example/business/0"]
    assert "Norvik buys a shipyard" in texts(page, "//aside//h3")


@pytest.mark.parametrize(
    ("url", "link"),
    [
        ("javascript:alert(1)", None),
        ("javascript://fjord.example/%0aalert(1)", None),
        ("//fjord.example/a", None),
        ("http://[broken", None),
        ("https://ada:secret@fjord.example/a?b=1", "https://fjord.example/a?b=1"),
    ],
)
def test_only_a_web_address_becomes_the_source_link(served, url, link):
    from newskg.web.site.articles import source_link

    assert (source_link(url) or {}).get("url") == link


def test_only_staff_see_an_article_before_its_time(client, reader, staff):
    client.force_login(reader)
    read(client, "/articles/scheduled/", 404)
    for address in ("/", "/latest/", "/sections/culture/", "/search/?q=award"):
        assert "embargoed" not in read(client, address).text_content()
    client.force_login(staff)
    assert "not published yet" in read(client, "/articles/scheduled/").text_content()


def test_an_undated_article_is_given_no_date(client):
    page = read(client, "/articles/untitled/")
    assert texts(page, "//h1") == ["The night ferry to Copenhagen will run all winter."]
    assert not page.xpath("//article[@class='story']//time")


def test_any_id_and_any_category_have_an_address(served, publish):
    import requests

    odd = [".", "..", "a//b/", "%2F", "a\\b", "Zoë 北京?#"]
    for name in odd:
        publish(id=name, title=f"Odd {name}", category=name)
    with requests.Session() as session:
        session.trust_env = False

        def get(address):
            return html.fromstring(session.get(served + address).text)

        for name in odd:
            page = get(address_of(name))
            assert texts(page, "//h1") == [f"Odd {name}"]
            section = get(page.xpath("//header/*[@class='kicker']/a/@href")[0])
            assert texts(section, "//h3") == [f"Odd {name}"]
        assert texts(get(address_of(ODD_ID)), "//h1") == ["Tagus Bank lends to wind farms"]


def test_markup_is_text_on_every_page(client, new_account, publish):
    markup = '"><img src=x>'
    fields = dict.fromkeys(("title", "abstract", "body", "source", "category"), markup)
    odd = publish(**fields, url=f"https://fjord.example/{markup}")
    client.force_login(new_account(nickname=markup))
    section = read(client, address_of(odd)).xpath("//header/*[@class='kicker']/a/@href")[0]
    expected = {
        "/articles/html/": [HTML_TITLE, HTML_NAME],
        "/history/": [HTML_TITLE],
        "/search/?q=onerror": [HTML_TITLE, HTML_NAME],
        "/sections/culture/": [HTML_TITLE],
    }
    others = [
        "/",
        "/latest/",
        "/sections/",
        "/account/",
        "/account/topics/",
        f"/search/?q={markup}",
    ]
    for address in (*expected, *others, section, address_of(odd)):
        page = read(client, address)
        assert not page.xpath("//img | //script[not(@src)] | //@onerror"), address
        for text in (markup, *expected.get(address, ())):
            assert text in page.text_content(), address


def test_a_workspace_with_no_graph_is_readable_from_its_first_article(
    client, reader, tmp_path, monkeypatch
):
    from django.test import override_settings

    new = Workspace(tmp_path)
    new.storage.create()
    write_setting(new.path, "serving.notice", "All of this is simulated.")
    client.force_login(reader)
    serving = Workspace(tmp_path).settings.serving
    with new.feed.live(build=False) as live, override_settings(WORKSPACE=new, SERVING=serving):
        monkeypatch.setattr("newskg.web.runtime._feed", live)
        assert "Nothing has been published" in read(client, "/").text_content()
        for address in ("/latest/", "/sections/", "/search/?q=a", "/history/", "/account/topics/"):
            assert texts(read(client, address), "//*[@class='site-notice']") == [serving.notice]
        new.articles.put({"id": "first", "title": "Hello", "published_at": "2024-03-01T12:00Z"})
        assert "Hello" in texts(read(client, "/"), "//h3")
        assert texts(read(client, "/articles/first/"), "//h1") == ["Hello"]
