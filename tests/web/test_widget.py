"""widget.js in Chromium, on a simulated newspaper that has another origin than the server."""

import json
import uuid

import pytest
from playwright.sync_api import expect

from tests.newsdata.sites import site
from tests.web.newsroom import HTML_TITLE

pytestmark = pytest.mark.browser

CHIEF = "https://fjord.example/business/0"
CONSENT = "value => { document.documentElement.dataset.newskgConsent = value }"
# A headless browser has no tab to switch to.
SET_VISIBILITY = """value => {
    Object.defineProperty(document, "visibilityState", {value, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""
# The strictest policy that docs/widget.md says is enough. The mock's own style needs its nonce.
POLICY = "default-src 'none'; script-src {0}; connect-src {0}; img-src 'self'; style-src 'nonce-a'"


class Newspaper:
    def __init__(self, server, key, paper, page, workspace):
        self.server, self.key, self.paper, self.page = server, key, paper, page
        self._events = workspace.storage.catalogue.events

    def open(self, body, consent=None, canonical=CHIEF, style=""):
        said = f'data-newskg-consent="{consent}"' if consent else ""
        text = f"""<!doctype html><html lang="en-GB" {said}><meta charset="utf-8">
            <script async src="{self.server}/widget.js" data-key="{self.key}"></script>
            <link rel="canonical" href="{canonical}"><style nonce="a">{style}</style>{body}"""
        policy = POLICY.format(self.server)
        headers = {"Content-Type": "text/html", "Content-Security-Policy": policy}
        self.paper.pages["/story"] = 200, headers, text
        self.page.goto(self.paper.url("/story?utm_source=mail"))

    def stored(self):
        return self.page.evaluate("Object.values(localStorage).map(text => JSON.parse(text))")

    def reader(self):
        return next((s["token"].partition(":")[0] for s in self.stored() if "token" in s), None)

    def events(self, reader):
        # Playwright handles the browser's events only while it is being called.
        self.page.evaluate("0")
        self._events.flush()
        return self._events.since(user_id=reader).to_dicts()


@pytest.fixture
def news(served, browser, workspace):
    from newskg.web.accounts.access import create_key

    expect.set_options(timeout=30_000)
    with site() as paper, browser.new_context(viewport={"width": 360, "height": 640}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        key = create_key(uuid.uuid4().hex, "public", [paper.url("")])
        yield Newspaper(served, key, paper, page, workspace)
        assert not faults
        assert context.cookies() == []


def titles(api, path):
    return [item["title"] for item in api("GET", path).json()["items"]]


def test_boxes_follow_the_page_and_their_attributes_and_store_nothing(news, api):
    page, requests = news.page, []
    page.on("request", lambda request: requests.append(request.method))
    news.open("<newskg-box></newskg-box>", style="body {font-family: cursive} a {color: #c00}")
    links = page.get_by_role("navigation", name="Related").get_by_role("link")
    expect(links).to_have_text(titles(api, "/related?article_id=chief"))
    expect(links.first).to_have_css("color", "rgb(204, 0, 0)")
    expect(links.first).to_have_css("font-family", "cursive")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.evaluate("document.querySelector('link').href = 'https://fjord.example/sport/0'")
    expect(links).to_have_text(titles(api, "/related?article_id=final"))
    page.evaluate("document.querySelector('newskg-box').remove()")
    late = '<newskg-box id="late" type="for-you" category="sport" k="9"></newskg-box>'
    page.evaluate("text => document.body.insertAdjacentHTML('beforeend', text)", late)
    expect(page.locator("#late a")).to_have_text(titles(api, "/feed?category=sport&exclude=final"))
    page.evaluate("""() => {
        late.setAttribute('type', 'trending');
        late.setAttribute('k', 1);
        late.setAttribute('category', 'business');
    }""")
    trending = page.get_by_role("navigation", name="Trending").get_by_role("link")
    expect(trending).to_have_text(titles(api, "/trending?category=business&k=1"))
    assert requests == ["GET"] * 6
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_a_later_box_leaves_out_what_an_earlier_one_shows_and_is_still_full(news):
    page, box = news.page, '<newskg-box type="for-you" k="2"></newskg-box>'
    news.open(box * 2)
    links = page.locator("newskg-box a")
    expect(links).to_have_count(4)
    assert len(set(links.all_inner_texts())) == 4

    # A box that is added before them takes the first one's articles, and both ask again.
    page.evaluate("text => document.body.insertAdjacentHTML('afterbegin', text)", box)
    expect(links).to_have_count(6)
    for text in links.all_inner_texts():
        expect(page.get_by_role("link", name=text, exact=True)).to_have_count(1)
    expect(links).to_have_count(6)


def test_only_what_was_on_screen_is_an_impression(news, api, eventually):
    page, style = news.page, ".gap {height: 2000px} newskg-box .newskg-item {height: 400px}"
    boxes = """<newskg-box id="top" k="3"></newskg-box><div class="gap"></div>
        <newskg-box type="for-you"></newskg-box>"""
    news.open(boxes, "true", style=style)
    reader = eventually(news.reader)

    def impressions():
        return [(e["surface"], e["shown"]) for e in news.events(reader) if e["shown"]]

    related = [i["article_id"] for i in api("GET", "/related?article_id=chief&k=3").json()["items"]]
    # Each title is at the top of its item, so two fit on the screen.
    assert eventually(impressions) == [("related", related[:2])]
    page.evaluate("addEventListener('click', event => event.preventDefault())")
    page.locator("#top a").nth(2).click()
    eventually(lambda: any(event["article_id"] == related[2] for event in news.events(reader)))
    view, impression, click = news.events(reader)
    assert (view["article_id"], impression["shown"]) == ("chief", related)
    assert click["impression_id"] == impression["impression_id"]


def test_reading_time_counts_while_visible_and_is_sent_on_leaving(news, eventually):
    page = news.page
    page.clock.install()
    news.open("<p>A page with no box.</p>", "true")
    reader = eventually(news.reader)
    assert [event["article_id"] for event in eventually(lambda: news.events(reader))] == ["chief"]

    def minutes():
        return max((event["seconds"] or 0) // 60 for event in news.events(reader))

    page.clock.fast_forward("10:00")
    page.evaluate(SET_VISIBILITY, "hidden")
    assert 10 <= eventually(minutes) < 15
    page.clock.fast_forward("05:00:00")
    page.evaluate(SET_VISIBILITY, "visible")
    page.clock.fast_forward("20:00")
    page.goto("about:blank")
    eventually(lambda: minutes() > 15)
    assert 30 <= minutes() < 35


def test_consent_starts_the_record_and_withdrawal_erases_it_even_after_an_outage(news, eventually):
    page = news.page
    news.open("<newskg-box></newskg-box>")
    expect(page.locator("newskg-box a").first).to_be_visible()
    page.evaluate(CONSENT, "true")
    reader = eventually(news.reader)
    eventually(lambda: len(news.events(reader)) == 2)

    # A page that says nothing neither uses the token nor withdraws it.
    with page.expect_request("**/related?*") as asked:
        news.open("<newskg-box></newskg-box>")
    assert "newskg-reader" not in asked.value.headers
    assert news.reader() == reader

    page.context.set_offline(True)
    with page.expect_event("requestfailed", lambda request: request.method == "DELETE"):
        page.evaluate(CONSENT, "false")
    assert news.reader() is None
    assert news.events(reader)
    page.context.set_offline(False)
    news.open("<newskg-box></newskg-box>")
    eventually(lambda: not news.stored())
    assert news.events(reader) == []
    expect(page.locator("newskg-box a").first).to_be_visible()


def test_an_editors_choice_says_so_with_reasons_off(news, workspace):
    rules = workspace.feed.rules
    added = [rules.add("pin", article_id="ski"), rules.add("boost", article_id="coach")]
    try:
        news.open('<newskg-box type="for-you" category="sport"></newskg-box>')
        said = ["Pinned by the editors.", "Promoted by the editors."]
        expect(news.page.locator(".newskg-why")).to_have_text(said)
    finally:
        for rule in added:
            rules.delete(rule.id)


def test_a_token_that_the_server_does_not_know_is_replaced(news, eventually):
    news.open("")
    old = json.dumps({"token": "web-old:signature"})
    news.page.evaluate(f"localStorage.setItem('newskg {news.server}/api/v1/', '{old}')")
    news.open("<newskg-box></newskg-box>", "true")
    eventually(lambda: news.reader() not in (None, "web-old"))
    expect(news.page.locator("newskg-box a").first).to_be_visible()


def test_titles_stay_text_and_a_box_that_fails_takes_no_room(news, workspace):
    page, category = news.page, workspace.articles.get("html").category
    box = f'<newskg-box type="for-you" k="50" category="{category}" reasons></newskg-box>'
    news.open(box, style="newskg-box {border: 9px solid; padding: 9px}")
    expect(page.get_by_role("link", name=HTML_TITLE, exact=True)).to_be_visible()
    assert page.locator("body img, body script").count() == 0

    page.context.set_offline(True)
    page.evaluate("document.querySelector('newskg-box').setAttribute('k', 3)")
    expect(page.locator("newskg-box")).to_have_attribute("state", "error")
    assert page.evaluate("document.body.offsetHeight") == 0

    # The server refuses most such URLs itself, so this answer is made up.
    urls = ["javascript:alert(1)", "data:text/html,x", " javascript:x", None, news.paper.url("/a")]
    items = [{"article_id": "a", "title": "A", "url": u, "image_url": urls[1]} for u in urls]
    page.evaluate("items => { window.fetch = async () => Response.json({items}) }", items)
    page.evaluate("document.querySelector('newskg-box').setAttribute('k', 4)")
    expect(page.get_by_role("link")).to_have_attribute("href", urls[-1])
    assert page.locator("img").count() == 0
