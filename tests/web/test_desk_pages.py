"""The desk, and who may use it."""

import re

import pytest

from newskg import Workspace
from newskg.web.charts import Point, make_chart

OPEN_TO_ALL = (
    *("connect", "entity", "facts", "home", "neighbours", "sentences", "suggestions", "timeline"),
    *("offices", "events", "entity_events", "event"),
    *("quotes", "quotes_about", "stories", "entity_stories", "story"),
)


@pytest.fixture
def article(workspace):
    article = workspace.articles.put({"id": "a/../note?", "title": "A note"})
    yield article
    workspace.articles.remove(article.id, wait=False)


def address(name, *arguments):
    from django.urls import reverse

    return reverse(name, args=arguments)


def logged(staff):
    from newskg.web.accounts.models import AuditEntry

    return list(AuditEntry.objects.filter(actor=staff.username).values_list("action", "subject"))


def test_every_staff_address_is_closed_to_visitors_and_readers(client, reader):
    from newskg.web.desk.urls import urlpatterns as desk
    from newskg.web.explorer.urls import urlpatterns as explorer

    closed = [("desk", each) for each in desk]
    closed += [("explorer", each) for each in explorer if each.name not in OPEN_TO_ALL]
    pages = [address(f"{app}:{p.name}", *[1] * len(p.pattern.converters)) for app, p in closed]
    assert len(pages) >= 19
    for page in pages:
        for send in (client.get, client.post):
            assert send(page).url.startswith("/login/?next="), page
    client.force_login(reader)
    for page in pages:
        assert (client.get(page).status_code, client.post(page).status_code) == (403, 403), page


def test_another_site_cannot_delete_through_an_editors_browser(staff, workspace, article):
    from django.test import Client

    client = Client(enforce_csrf_checks=True, headers={"host": "localhost"})
    client.force_login(staff)
    page = address("desk:delete_article", article.id)
    assert (client.get(page).status_code, client.post(page).status_code) == (200, 403)
    assert workspace.articles.get(article.id)


def test_staff_see_what_is_scheduled(editor):
    listed = editor.get("/desk/articles/", {"q": "embargoed", "section": "culture"}).text
    assert ("embargoed award" in listed, "Scheduled" in listed) == (True, True)


def test_a_reader_with_no_account_is_found_by_id_and_leaves_no_trace(editor, staff, workspace):
    from newskg.web.runtime import live_feed

    live_feed().click("crm/0042", "chief")
    assert "1 article read" in editor.get("/desk/readers/", {"q": "crm/0042"}).text
    editor.post(address("desk:delete_reader", "crm/0042"))
    assert workspace.articles.reader_data("crm/0042")["clicks"] == []
    assert [action for action, _ in logged(staff)] == ["delete reader", "search readers"]
    assert "0042" not in str(logged(staff))
    assert re.search(r"Delete reader</strong> [0-9a-f]{12}<", editor.get("/desk/").text)


def test_the_overview_says_how_many_clicks_weighed_nothing(editor, workspace):
    from newskg.web.runtime import live_feed

    readers = [f"private-window-{number}" for number in range(5)]
    for reader in readers * 2:
        live_feed().click(reader, "cod", source="one address")
    page = editor.get("/desk/").text
    clicks = workspace.storage.catalogue.events.since().to_dicts()
    weightless = {(c["user_id"], c["article_id"]) for c in clicks if c["weight"] == 0}
    for reader in readers:
        live_feed().forget(reader)
    assert f">{len(weightless)} clicks were not counted" in page


def test_staff_cannot_delete_themselves_here(editor, staff):
    refused = editor.post(address("desk:delete_reader", staff.reader_id), follow=True)
    assert "your own account" in refused.text


def test_the_charts_show_the_feeds_own_figures(editor, monkeypatch):
    from newskg.web.runtime import live_feed

    # The very reading that the page was made from: the feed goes on changing in the background.
    health, readings = live_feed().health, {}
    monkeypatch.setattr(live_feed(), "health", lambda n: readings.setdefault(n, health(n)))
    served = live_feed().serve("charted")
    live_feed().click("charted", served.items[0].article_id, impression_id=served.impression_id)
    page = editor.get("/desk/", {"days": "2"}).text
    shown = re.findall(r'class="figure-value">([\d.]+)', page)
    total = readings[2].total
    measured = (
        100 * total.click_rate,
        total.freshness,
        100 * total.popularity_bias,
        100 * total.coverage,
    )
    assert list(map(float, shown)) == pytest.approx(measured, rel=0.01, abs=0.1)
    assert page.count("<svg") == 4


def test_an_undated_import_does_not_make_the_feed_look_fresh(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.articles.put({"id": "wall", "title": "The wall opens"})
    with workspace.feed.live(build=False) as live:
        assert len(live.serve("u1").items) == 1
        total = live.health().total
    assert (total.impressions, total.freshness) == (1, None)


def test_a_chart_is_scaled_to_a_round_number_and_breaks_at_a_gap():
    values = [30, 15, None, 0]
    drawn = make_chart([Point(f"day {n}", value) for n, value in enumerate(values)], "{:g}".format)
    assert drawn.levels == [(100, "0"), (50, "20"), (0, "40")]
    assert [(mark.x, mark.y) for mark in drawn.marks] == [(12.5, 25), (37.5, 62.5), (87.5, 100)]
    assert [(one.text, two.text) for one, two in drawn.segments] == [("30", "15")]
