from datetime import UTC, datetime

import pytest

from newsdata.readers import limits
from tests.newsdata.sites import site
from tests.newsdata.writers import STORIES, export, post, rss, wordpress

MIXED = export(
    post("Published"),
    *(post(status, status=status) for status in ("draft", "pending", "private", "trash")),
    post("Locked", post_password="sesame"),
    *(post(kind, post_type=kind) for kind in ("attachment", "revision", "page", "booking")),
    post("Our own type", post_type="local_news"),
)


def test_only_published_posts_are_articles_and_the_rest_is_counted(saved, reading):
    with site() as server:
        server.pages["/export.php"] = MIXED
        downloaded = reading(server.url("/export.php"))
    for result in (saved("a.xml", MIXED), saved("a.rss", "\n" + MIXED), downloaded):
        assert (result.column("title"), result.problems) == (["Published", "Our own type"], [])
        assert sum(result.skipped.values()) == 9
        assert len(result.withdrawn) == 9
        assert "sesame" not in str(result.skipped)


def test_an_export_of_one_custom_type_gives_that_type(saved):
    assert saved("a.xml", export(post("A", post_type="match"))).column("title") == ["A"]
    assert saved("a.xml", export(post("A", post_type="attachment"))).articles == []


def test_a_post_is_dated_in_gmt_and_by_local_time_only_if_it_has_no_other(saved):
    local, never = "2024-03-28 10:10:00", "<pubDate>Mon, 30 Nov -0001 00:00:00 +0000</pubDate>"
    posts = (
        post("A", post_date="2024-03-28 18:10:00", post_date_gmt="2024-03-28 09:10:00"),
        post("B", post_date=local, post_date_gmt="0000-00-00 00:00:00", more=never),
    )
    result = saved("a.xml", export(*posts), timezone="Europe/Oslo")
    assert result.column("published_at") == [datetime(2024, 3, 28, 9, 10, tzinfo=UTC)] * 2


def test_the_classic_editors_text_is_paragraphs_and_a_tag_is_no_section(saved):
    body = '[caption id="1"]<img src="a.jpg" /> A crane[/caption]\n\n<b>Open</b>\n\nShips\x0b came.'
    more = (
        '<category domain="post_tag">Cranes</category><category domain="category">Sea</category>'
        "<excerpt:encoded>It is open.</excerpt:encoded>"
    )
    (article,) = saved("a.xml", export(post("A", body, more=more))).articles
    told = [article[field] for field in ("body", "abstract", "category")]
    assert told == ["Open\n\nShips came.", "It is open.", "Sea"]


def test_a_post_has_the_id_of_its_item_in_the_sites_feed_at_any_size(saved, monkeypatch):
    ids = saved("a.rss", rss(STORIES)).column("id")
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 100)
    assert saved("a.xml", wordpress(STORIES)).column("id") == ids


def test_a_draft_that_is_cut_off_before_its_status_is_not_read(saved):
    whole = export(post("Published"), post("Secret", status="draft"))
    result = saved("a.xml", whole[: whole.rindex("<wp:status>")])
    assert (result.column("title"), "cut off" in result.cause) == (["Published"], True)


KIND = '<category term="http://schemas.google.com/blogger/2008/kind#%s"/>'


@pytest.mark.parametrize(
    ("mark", "reason"),
    [
        ("<app:control><app:draft>yes</app:draft></app:control>", "not published (draft)"),
        ('<control xmlns="http://www.w3.org/2007/app"><draft>yes</draft></control>', None),
        ("<blogger:status>DRAFT</blogger:status>", None),
        ("<blogger:trashed>2024-03-28T09:10:00Z</blogger:trashed>", "not published (trash)"),
        ("<blogger:type>COMMENT</blogger:type>", "not articles (comment)"),
        (KIND % "settings", "not articles (settings)"),
    ],
)
def test_atoms_drafts_and_bloggers_other_entries_are_counted(saved, mark, reason):
    live = KIND % "post" + "<app:draft>no</app:draft><blogger:trashed/>"
    result = saved(
        "blog.xml",
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:app="http://purl.org/atom/app#" '
        'xmlns:blogger="http://schemas.google.com/blogger/2018">'
        f"<entry><title>A</title>{live}</entry><entry><title>B</title>{mark}</entry></feed>",
    )
    assert (result.column("title"), result.column("category")) == (["A"], [None])
    assert result.skipped == {reason or "not published (draft)": 1}
    assert len(result.withdrawn) == 1
