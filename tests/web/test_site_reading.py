"""What counts as a click, what a reader is offered next, and keeping their place."""

import uuid
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.web.conftest import PASSWORD
from tests.web.forms import notices
from tests.web.process import PATIENCE
from tests.web.test_site_pages import FEED_LINKS, read, texts

RELATED = "//aside//h3"


def test_only_a_feeds_own_links_count_for_it(client, reader, workspace):
    client.force_login(reader)
    first, second, *_ = read(client, "/").xpath(f"{FEED_LINKS}/@href")
    read(client, first.partition("?")[0])
    read(client, second)
    clicks = workspace.articles.reader_data(reader.reader_id)["clicks"]
    assert [click["log"] for click in clicks] == ["served-clicks", "served"]


def test_staffs_visits_are_not_recorded(editor, staff, workspace):
    read(editor, read(editor, "/").xpath(f"{FEED_LINKS}/@href")[0])
    data = workspace.articles.reader_data(staff.reader_id)
    assert (data["impressions"], data["clicks"]) == ([], [])


def test_related_articles_leave_out_what_was_read(client, reader):
    chief = "Norvik names a new chief"
    assert chief in texts(read(client, "/articles/deal/"), RELATED)
    came_from = {"Referer": "http://localhost/articles/chief/?impression=1"}
    assert chief not in texts(read(client, "/articles/deal/", headers=came_from), RELATED)
    client.force_login(reader)
    read(client, "/articles/chief/")
    assert chief not in texts(read(client, "/articles/deal/"), RELATED)


@pytest.mark.parametrize(
    ("sentence", "links"),
    [
        (
            "Ada Quill, the chief executive of Norvik Inc., met staff in Oslo on Monday.",
            ["/articles/chief/#:~:text=Ada%20Quill%2C%20the%20chief,in%20Oslo%20on%20Monday."],
        ),
        ("Ada Quill owns Norvik Inc.", []),
    ],
)
def test_a_reason_links_to_its_sentence_while_the_article_has_it(
    client, monkeypatch, sentence, links
):
    from newskg.live import Prepared
    from newskg.web.runtime import live_feed

    item = replace(live_feed().related("deal")[0], sentence=sentence, sentence_article_id="chief")
    monkeypatch.setattr(live_feed(), "prepare_related", lambda *_, **__: Prepared.of([item]))
    assert read(client, "/articles/deal/").xpath("//*[@class='why']/a/@href") == links


def test_an_undated_import_is_not_among_the_latest(client):
    ferry = "The night ferry to Copenhagen will run all winter."
    assert ferry not in texts(read(client, "/"), "//section[h2='Latest']//h3")
    last = read(client, "/latest/?page=99")
    assert ferry in texts(last, "//h2[.='Undated']/following-sibling::div//h3")
    assert ferry not in texts(read(client, "/latest/"), "//h3")


def test_readers_see_a_team_by_its_plain_name(client, workspace, monkeypatch):
    team = {**workspace.graph.of_article("final")[0], "name": "Portugal (team)"}
    monkeypatch.setattr(workspace.graph, "of_article", lambda _: [team])
    assert texts(read(client, "/articles/final/"), "//a[@class='chip']") == ["Portugal"]


@pytest.mark.parametrize(
    ("name", "followed", "said"),
    [
        ("grace otieno", ["Grace Otieno"], "You follow Grace Otieno."),
        ("Science", ["science"], "You follow science."),
        ("Otieno", [], "Which do you mean by “Otieno”?"),
        ("Xyzzyq", [], "so it is not followed"),
    ],
)
def test_a_name_typed_on_topics_is_followed_or_offered(tab, reader, name, followed, said):
    from newskg.web.runtime import live_feed

    tab.log_in(reader)
    page = tab.press("/account/topics/", "Save topics", name=name, topics="category:sport")
    reader.refresh_from_db()
    assert [t.name for t in live_feed().named_topics(reader.topics)] == ["sport", *followed]
    assert said in notices(page)


def test_ticking_an_offered_name_follows_it(tab, reader):
    from newskg.web.runtime import live_feed

    [grace] = live_feed().named_topics(["Grace Otieno"])
    offer = tab.log_in(reader).press("/account/topics/", "Save topics", name="Otieno")
    assert grace.id in offer.text
    assert notices(tab.press(offer, "Save topics", topics=grace.id)) == "Your topics are saved."
    reader.refresh_from_db()
    assert reader.topics == [grace.id]


def test_logging_in_or_registering_from_an_article_returns_to_it(client, tab, reader):
    article = read(client, "/articles/comet/")
    log_in = article.xpath("//a[.='Log in']/@href")[0]
    page = tab.press(log_in, "Log in", username=reader.username, password=PASSWORD)
    assert page.url.endswith("/articles/comet/")
    tab.cookies.clear()
    register = read(client, log_in).xpath("//main//a[.='Register']/@href")[0]
    typed = {"username": uuid.uuid4().hex, "password1": PASSWORD, "password2": PASSWORD}
    page = tab.press(tab.press(register, "Register", **typed), "Save topics")
    assert page.url == f"{tab.served}/articles/comet/"


def test_a_readers_data_has_headlines_and_names(client, new_account):
    from newskg.web.runtime import live_feed

    [grace] = live_feed().named_topics(["Grace Otieno"])
    client.force_login(new_account(topics=[grace.id]))
    shown = texts(read(client, "/"), FEED_LINKS)
    read(client, "/articles/comet/")
    data = client.get("/account/data/export/").json()
    assert data["account"]["topic_names"] == ["Grace Otieno"]
    assert data["history_headlines"] == [data["clicks"][0]["headline"]]
    assert data["history_headlines"] == ["A comet is visible at dawn"]
    assert data["impressions"][0]["headlines"][0] == shown[0]


@pytest.mark.parametrize("typed", ["émilie", "EMILIE", "E\u0301MIL"])
def test_staff_find_a_reader_in_any_case_and_accents(editor, new_account, typed):
    account = new_account(nickname="Émilie Roux")
    assert account.username in editor.get("/desk/readers/", {"q": typed}).text
    assert account.username not in editor.get("/desk/readers/", {"q": "amélie"}).text


@pytest.mark.browser
def test_back_after_more_articles_keeps_the_list_and_the_place(page, log_in, reader, workspace):
    log_in(reader)
    page.emulate_media(reduced_motion="reduce")
    page.goto("/")
    headlines = page.locator("#feed .headline a")
    page.get_by_role("link", name="More articles").click()
    page.wait_for_url("/?continued")
    listed = headlines.all_inner_texts()
    headlines.nth(17).scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    headlines.nth(17).click()
    page.wait_for_url("/articles/**")
    page.go_back()
    expect(headlines.nth(17)).to_be_in_viewport(timeout=PATIENCE * 1000)
    assert headlines.all_inner_texts() == listed
    assert page.evaluate("scrollY") == pytest.approx(top, abs=50)
    impressions = workspace.articles.reader_data(reader.reader_id)["impressions"]
    assert [each["surface"] for each in impressions].count(None) == 2

    page.get_by_role("link", name="History").click()
    page.wait_for_url("/history/")
    page.context.clear_cookies()
    page.go_back()
    page.wait_for_url("/")
    expect(headlines).to_have_count(12, timeout=PATIENCE * 1000)
