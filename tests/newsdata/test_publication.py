"""Only an export's published rows are articles."""

import json

import pytest

from newskg import Workspace
from tests.newsdata.writers import lines, parquet, workbook


def table(column, *values):
    return f"id,title,{column}\n" + "".join(f"{n},Story {n},{v}\n" for n, v in enumerate(values))


@pytest.mark.parametrize(
    ("column", "public", "others"),
    [
        ("status", "publish", ["draft", "private", "trash", "pending", "with the lawyers"]),
        ("Post Status", "Published", ["auto-draft", "inherit"]),
        ("status", "", ["Second draft", "legal review"]),
        ("state", "live", ["Draft", "spiked"]),
        ("Stage", "LIVE", ["DRAFT"]),
        ("statut", "publié", ["brouillon"]),
        ("status", "1", ["0"]),
        ("state", "1.0", ["0.0", "-2.0"]),
        ("published", "TRUE", ["FALSE"]),
        ("live", "True", ["False"]),
        ("is_active", "t", ["f"]),
        ("Editorial status", "corrected", ["draft"]),
        ("is_draft", "no", ["yes"]),
        ("deleted_at", "NULL", ["2024-03-04"]),
        ("visibility", "public", ["members", "paid", "tiers"]),
        ("subscribers_only", "0", ["1"]),
        ("post_password", "", ["hunter2"]),
        ("post_type", "review", ["attachment", "page", "nav_menu_item", "wp_global_styles"]),
    ],
)
def test_rows_that_are_not_public_are_counted_and_not_read(saved, column, public, others):
    result = saved("a.csv", table(column, public, *others))
    assert (result.articles, result.problems) == ([{"id": "0", "title": "Story 0"}], [])
    assert sum(result.skipped.values()) == len(result.withdrawn) == len(others)
    assert "hunter2" not in str(result.skipped)


def test_a_status_counts_in_every_format(saved):
    columns = {"id": ["a", "b"], "title": ["Out", "Secret"], "draft": [False, True]}
    rows = list(zip(*columns.values(), strict=True))
    files = {
        "a.parquet": parquet(columns),
        "a.xlsx": workbook(posts=[list(columns), *rows]),
        "a.jsonl": lines([dict(zip(columns, row, strict=True)) for row in rows]),
    }
    for name, content in files.items():
        result = saved(name, content)
        assert (result.column("id"), result.skipped) == (["a"], {"not published (draft)": 1})


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("status", ["200", "404", "0"]),
        ("state", ["Ohio", "Iowa"]),
        ("stage", ["1", "2"]),
        ("type", ["page", "video"]),
    ],
)
def test_a_column_of_the_same_name_about_something_else_drops_nothing(saved, column, values):
    result = saved("a.csv", table(column, *values))
    assert (len(result.articles), result.skipped) == (len(values), {})
    assert ("does not say what is published" in result.notes) == (column == "status")


def test_statuses_that_are_all_unknown_are_not_taken_for_published(saved):
    content = table("status", "Freigegeben", "In Arbeit")
    refused = saved("a.csv", content)
    assert not refused.articles
    assert "may mark drafts: freigegeben, inarbeit" in refused.cause
    assert len(saved("a.csv", content, columns={"status": ""}).articles) == 2


def test_a_word_for_a_revision_does_not_make_drafts_of_the_other_rows(saved):
    assert "may mark drafts" in saved("a.csv", table("status", "updated", "breaking")).cause
    assert len(saved("a.csv", table("status", "updated", "final")).articles) == 2


@pytest.mark.parametrize("column", ["go_live_at", "publish_on"])
def test_a_time_to_go_live_holds_an_article_back(saved, column):
    assert saved("a.csv", table(column, "2199-01-01")).column("published_at")[0].year == 2199


def test_a_placeholder_states_no_language(saved):
    result = saved("a.csv", table("language", "*", "und", "de-DE"))
    assert result.column("language") == [None, None, "de"]


def test_sanitys_drafts_are_known_by_their_ids(saved):
    rows = [{"_id": name, "_type": "post", "title": "A"} for name in ("a", "drafts.a", "drafts.b")]
    assert saved("a.jsonl", lines(rows)).column("id") == ["a"]


def test_a_scheduled_post_is_kept_only_with_a_date_that_holds_it_back(saved):
    content = "id,title,status,date\na,A,future,2199-01-01\nb,B,scheduled,\nc,C,future,2020-01-01\n"
    result = saved("a.csv", content)
    assert [(a["id"], a["published_at"].year) for a in result.articles] == [("a", 2199)]
    assert (sum(result.skipped.values()), result.withdrawn) == (2, [])


def test_a_drafts_faults_are_no_problems_and_it_does_not_withdraw_its_published_version(saved):
    rows = "a,Out,publish,2024-03-04\na,Next,draft,0000-00-00 00:00:00\nb,,draft,soon\n"
    result = saved("a.csv", "id,title,status,date\n" + rows)
    assert (result.column("title"), result.problems) == (["Out"], [])
    assert result.withdrawn == ["b"]


def test_an_embargo_holds_an_article_back_and_one_that_is_no_date_is_a_bad_row(saved):
    rows = "a,A,2024-03-04,2199-01-01\nb,B,2024-03-04,no\nc,C,2024-03-04,until the verdict\n"
    result = saved("a.csv", "id,title,date,embargo\n" + rows)
    assert [time.year for time in result.column("published_at")] == [2199, 2024]
    assert "embargo 'until the verdict' is not a whole date" in result.cause


def test_a_stored_article_leaves_as_a_draft_and_returns_when_it_is_published_again(tmp_path):
    articles = Workspace(tmp_path / "workspace").articles

    def ingest(status, day):
        row = f"a,The dam holds,<p>Rain fell.</p>,{status},2024-03-0{day} 09:00:00"
        (tmp_path / "a.csv").write_text(f"id,title,content,status,modified_gmt\n{row}\n")
        assert articles.ingest(tmp_path / "a.csv").problems == []
        return len(articles)

    steps = [("publish", 2), ("draft", 1), ("trash", 3), ("publish", 2), ("publish", 4)]
    assert [ingest(*step) for step in steps] == [1, 1, 0, 0, 1]


def test_a_file_of_drafts_alone_gives_no_article(saved):
    result = saved("a.csv", table("status", "draft", "draft"))
    assert (result.articles, result.skipped) == ([], {"not published (status: draft)": 2})


def test_options_name_the_status_or_let_members_posts_in(saved):
    assert saved("a.csv", table("Stand", "live", "x"), columns={"status": "Stand"}).column(
        "id"
    ) == ["0"]
    content = "id,title,status,visibility\na,A,published,paid\nb,B,draft,paid\nc,C,live,private\n"
    assert saved("a.csv", content, columns={"paywall": ""}).column("id") == ["a"]


DAY = "2024-03-04T09:00:00Z"
OUT_AND_DRAFT = {
    "WordPress": [
        {"id": 1, "title": {"rendered": "Out"}, "content": {"rendered": "", "protected": False}},
        {"id": 2, "title": {"rendered": "B"}, "content": {"rendered": "", "protected": True}},
    ],
    "Strapi 4": [
        {"id": 1, "attributes": {"title": "Out", "createdAt": DAY, "publishedAt": DAY}},
        {"id": 2, "attributes": {"title": "B", "createdAt": DAY, "publishedAt": None}},
    ],
    "Strapi 5": [
        {"id": 1, "documentId": "x", "title": "Out", "createdAt": DAY, "publishedAt": DAY},
        {"id": 2, "documentId": "y", "title": "B", "createdAt": DAY, "publishedAt": None},
    ],
    "Contentful": [
        {"sys": {"id": 1, "version": 3, "publishedVersion": 2},
         "fields": {"title": {"en-US": "Out"}}},
        {"sys": {"id": 2, "version": 1}, "fields": {"title": {"en-US": "B"}}},
    ],
    "Arc": [
        {"_id": 1, "headlines": {"basic": "Out"}, "revision": {"published": True}},
        {"_id": 2, "headlines": {"basic": "B"}, "revision": {"published": False}},
    ],
    "Drupal": [
        {"id": 1, "type": "node--article", "attributes": {"title": "Out", "status": True}},
        {"id": 2, "type": "node--article", "attributes": {"title": "B", "status": False}},
    ],
}  # fmt: skip


@pytest.mark.parametrize("system", OUT_AND_DRAFT)
def test_a_nested_mark_of_a_draft_counts_too(saved, system):
    result = saved("a.json", json.dumps({"data": OUT_AND_DRAFT[system]}))
    assert (result.column("title"), result.withdrawn) == (["Out"], ["2"])
