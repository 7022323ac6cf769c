"""Writing at the desk: nothing typed is lost, and nothing is published but by the button."""

from datetime import UTC, datetime

import pytest
from lxml import html

from tests.web.conftest import PASSWORD
from tests.web.forms import audited, notices

FERRY = {"title": "Ferry fares rise", "body": "A ticket to Hirtshals will cost a tenth more."}
CHOIR = {"title": "Choir tours Japan", "body": "Forty singers leave for Osaka in the spring."}
NEW = "/desk/publish/"


@pytest.fixture
def desk(tab, staff):
    return tab.log_in(staff)


@pytest.fixture
def written(workspace):
    """Gives the articles that this test has added, by title, and removes them afterwards."""
    before = set(workspace.articles.table()["id"])

    def written():
        added = workspace.articles.many(set(workspace.articles.table()["id"]) - before)
        return sorted(added, key=lambda article: article.headline)

    yield written
    for article in written():
        workspace.articles.remove(article.id, wait=False)


@pytest.fixture
def article(workspace, written, staff):
    moment = datetime(2024, 3, 1, 12, 30, 45, tzinfo=UTC)
    fields = {"id": f"a/../{staff.username}?", "title": "A title", "body": "One.\r\n\r\nTwo.\n"}
    return workspace.articles.put(fields | {"published_at": moment, "source": "The wire"})


@pytest.fixture
def edit_page(article):
    from django.urls import reverse

    return reverse("desk:edit_article", args=[article.id])


def texts(articles):
    return [{"title": article.title, "body": article.body} for article in articles]


def test_a_time_is_in_the_sites_zone(desk, written):
    from django.test import override_settings

    with override_settings(TIME_ZONE="Europe/Oslo"):
        desk.press(NEW, "Publish", **FERRY, published_at="2024-07-01T12:00")
    assert [a.published_at for a in written()] == [datetime(2024, 7, 1, 10, tzinfo=UTC)]


def test_a_refused_article_keeps_what_was_typed(desk, staff):
    refused = desk.press(NEW, "Publish", abstract="Kept")
    assert (refused.status_code, "neither a title nor a body" in notices(refused)) == (400, True)
    assert desk.form(refused, "Publish")[1]["abstract"] == "Kept"
    assert audited(staff) == []


def test_a_page_sent_again_corrects_its_story_or_publishes_another(desk, written, workspace):
    page = desk.form(NEW, "Publish")
    desk.send_form(page, **FERRY | {"title": "Ferry fares rsie"})
    workspace.articles.put({"id": written()[0].id, "source": "A colleague"})
    desk.send_form(page, **FERRY)
    assert [(a.title, a.source) for a in written()] == [(FERRY["title"], "A colleague")]
    desk.send_form(page, **CHOIR | {"body": "Forty singers leave for Osaka in the sprng."})
    desk.send_form(page, **CHOIR)
    assert texts(written()) == [CHOIR, FERRY]


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        (("Port reopens", "Ships sail."), ("The harbour is open again", "Ships sail."), True),
        (("Port reopens", ""), ("Port reopens", "Ships sail at noon."), True),
        (("Port reopens", "Ships sail."), ("Port reopens", "Ships sail. Crews cheer."), True),
        (("Port reopnes today", ""), ("Port reopens today", ""), True),
        (("Weather", "Rain in the west all day."), ("Weather", "Frost and clear skies."), False),
        (("Bergen 2, Oslo 1", "Bergen won."), ("Bergen 0, Oslo 3", "Bergen lost."), False),
        (("Port reopens", ""), ("Mayor resigns", ""), False),
    ],
)
def test_only_what_is_plainly_the_same_story_is_a_correction(served, old, new, same):
    from newskg.web.desk.forms import is_correction

    assert is_correction(*({"title": title, "body": body} for title, body in (old, new))) is same


def test_an_edit_changes_only_what_was_touched(desk, staff, workspace, article, edit_page):
    desk.press(edit_page, "Save", title="Final", source="")
    saved = workspace.articles.get(article.id)
    assert (saved.title, saved.source) == ("Final", None)
    assert (saved.body, saved.published_at) == (article.body, article.published_at)
    assert "Nothing had changed" in notices(desk.press(edit_page, "Save"))
    assert audited(staff) == ["edit article"]


def test_a_conflict_shows_both_texts_and_keeps_the_colleagues_other_changes(
    desk, workspace, article, edit_page
):
    mine = desk.form(edit_page, "Save", title="Mine", category="ports")
    workspace.articles.put({"id": article.id, "title": "Her title", "body": "Her body"})
    refused = desk.send_form(mine)
    assert "Someone else saved a different title" in notices(refused)
    assert "Her title" in html.fromstring(refused.text).xpath("//form//dd/text()")
    assert workspace.articles.get(article.id).title == "Her title"
    desk.press(refused, "Save")
    saved = workspace.articles.get(article.id)
    assert (saved.title, saved.category, saved.body) == ("Mine", "ports", "Her body")


def test_an_edit_of_a_deleted_article_comes_back_as_a_new_one(
    desk, workspace, article, edit_page, written
):
    mine = desk.form(edit_page, "Save", **FERRY)
    workspace.articles.remove(article.id, wait=False)
    refused = desk.send_form(mine)
    assert ("was deleted while" in notices(refused), written()) == (True, [])
    desk.press(refused, "Publish")
    assert texts(written()) == [FERRY]


def test_an_article_survives_the_end_of_its_writers_session(desk, staff, written):
    form = desk.form(NEW, "Publish", **FERRY)
    del desk.cookies["newskg_session"]
    returned = desk.send_form(form)
    assert (
        html.fromstring(returned.text).xpath("//textarea[@name='body']")[0].value.strip()
        == FERRY["body"]
    )
    assert written() == []
    credentials = {"login-username": staff.username, "login-password": PASSWORD}
    desk.press(returned, "Log in and send it", **credentials)
    assert texts(written()) == [FERRY]


def test_an_earlier_version_is_shown_and_restored(desk, staff, workspace, article, edit_page):
    page = desk.press(edit_page, "Save", **FERRY)
    assert html.fromstring(page.text).xpath("//details//dd/text()") == ["A title", "One.\n\nTwo."]
    page = desk.press(page, "Restore")
    assert texts([workspace.articles.get(article.id)]) == texts([article])
    assert FERRY["body"] in page.text
    assert audited(staff) == ["edit article", "restore article"]


def test_a_preview_and_a_draft_stay_out_of_the_catalogue_until_published(desk, staff, written):
    preview = desk.press(NEW, "Preview", **CHOIR)
    assert html.fromstring(preview.text).xpath("//article//h1/text()") == [CHOIR["title"]]
    assert CHOIR["title"] not in desk.open("/desk/drafts/").text
    draft = desk.press(preview, "Save draft")
    assert (CHOIR["title"] in desk.open("/desk/drafts/").text, written()) == (True, [])
    stale = desk.form(draft, "Save draft", source="Too late")
    start = datetime.now(UTC)
    desk.press(draft.url.removeprefix(desk.served), "Publish")
    assert "cannot be saved as a draft" in notices(desk.send_form(stale))
    [article] = written()
    assert (texts([article]), article.source, article.published_at >= start) == (
        [CHOIR],
        None,
        True,
    )
    assert CHOIR["title"] not in desk.open("/desk/drafts/").text
    assert audited(staff) == ["save draft", "publish article"]


def test_deleting_a_draft_never_deletes_the_article_that_it_became(desk, written):
    pages = [desk.press(NEW, "Save draft", **story) for story in (CHOIR, FERRY)]
    addresses = [f"{page.url.removeprefix(desk.served)}delete/" for page in pages]
    deletions = [desk.form(address, "Delete the draft") for address in addresses]
    desk.press(pages[1], "Publish")
    said = [notices(desk.send_form(form)) for form in deletions]
    assert ("draft is deleted" in said[0], "not deleted" in said[1]) == (True, True)
    assert texts(written()) == [FERRY]
    assert CHOIR["title"] not in desk.open("/desk/drafts/").text


@pytest.mark.browser
def test_enter_publishes_nothing_and_back_mends_a_typo_or_starts_another_story(
    page, log_in, staff, written
):
    def publish(title, body):
        page.get_by_label("Title").fill(title)
        page.get_by_label("Body").fill(body)
        page.get_by_label("Section", exact=True).last.press("Enter")
        page.get_by_role("button", name="Publish").click()
        page.get_by_role("heading", name="Edit the article").wait_for()
        page.go_back()

    log_in(staff)
    page.goto(NEW)
    sent = []
    page.on("request", lambda request: sent.append(request.method))
    publish("Ferry fares rsie", FERRY["body"])
    publish(**FERRY)
    publish(**CHOIR)
    assert (texts(written()), sent.count("POST")) == ([CHOIR, FERRY], 3)
