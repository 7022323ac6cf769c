"""What publishing systems, news APIs and R write is read with no option."""

import hashlib
import json
from datetime import UTC, datetime

import polars as pl
import pytest

from tests.newsdata.writers import lines, parquet

TITLE, ONE, TWO = "Dam holds", "Ines Roth said so.", "The river fell."
HTML, ISO = f"<p>{ONE}</p><p>{TWO}</p>", "2024-03-28T09:10:00Z"
LONG = "The river rose through the night, and by the morning it stood a foot below the dam. " * 2


def blocks(kind, inner, text):
    return [{kind: "paragraph", inner: [{kind: "text", text: words}]} for words in (ONE, TWO)]


WORDPRESS = {
    "id": "a", "date": "2024-03-28T11:10:00", "date_gmt": "2024-03-28T09:10:00", "categories": [4],
    "guid": {"rendered": "https://post.example/?p=1"}, "title": {"rendered": TITLE},
    "content": {"rendered": HTML, "protected": False},
}  # fmt: skip
ANSWERS = {
    "WordPress": [WORDPRESS],
    "Ghost": {"db": [{"meta": {}, "data": {
        "snippets": [{"name": "Footer", "html": "<p>Subscribe</p>"}],
        "posts": [{"id": "a", "uuid": "b", "title": TITLE, "html": HTML, "published_at": ISO}],
    }}]},
    "NYT": {"response": {"docs": [{
        "_id": "a", "headline": {"main": TITLE, "kicker": "Floods"}, "pub_date": ISO,
        "snippet": LONG, "lead_paragraph": f"{ONE}\n\n{TWO}",
    }]}},
    "Guardian": {"response": {"status": "ok", "results": [{
        "id": "a", "type": "article", "webTitle": TITLE, "webPublicationDate": ISO,
        "fields": {"body": HTML, "bodyText": f"{ONE} {TWO}"},
    }]}},
    "Drupal": {"data": [{"id": "a", "attributes": {
        "title": TITLE, "created": ISO, "langcode": "und", "body": {"value": HTML, "summary": ""},
    }}], "included": [{"attributes": {"name": "Floods"}}]},
    "Strapi": {"data": [{
        "id": "a", "Title": TITLE, "publishedAt": ISO,
        "content": blocks("type", "children", "text"),
    }]},
    "Contentful": {"items": [{"sys": {"id": "a", "createdAt": ISO}, "fields": {
        "title": TITLE,
        "body": {"nodeType": "document", "content": blocks("nodeType", "content", "value")},
    }}], "includes": {"Asset": [{"fields": {"title": "A picture"}}]}},
    "Arc": {"_id": "a", "type": "story", "headlines": {"basic": TITLE}, "display_date": ISO,
            "content_elements": [
                {"type": "text", "content": ONE}, {"type": "image", "caption": "Lu Wen"},
                {"type": "text", "content": f"<i>{TWO}</i>"}]},
    "Elasticsearch": {"hits": {"hits": [
        {"_id": "a", "_source": {"title": TITLE, "body": [ONE, TWO], "date": ISO}}]}},
    "pages of an answer": [
        {"page": 1, "content": [{"id": "a", "title": TITLE, "body": HTML, "date": ISO}]},
        {"page": 2, "items": []}],
}  # fmt: skip


def story(article):
    return [article[name] for name in ("id", "title", "body", "published_at")]


STORY = ["a", TITLE, f"{ONE}\n\n{TWO}", datetime(2024, 3, 28, 9, 10, tzinfo=UTC)]


@pytest.mark.parametrize("system", ANSWERS)
def test_nested_fields_and_wrapped_rows_are_found(saved, system):
    result = saved("a.json", json.dumps(ANSWERS[system]), timezone="Asia/Tokyo")
    assert (result.problems, [*map(story, result.articles)]) == ([], [STORY])
    assert result.articles[0].get("category") is None


def test_parquet_is_nested_as_json_is(saved):
    assert story(*saved("a.parquet", parquet(pl.DataFrame([WORDPRESS]))).articles) == STORY


def test_the_local_time_counts_where_wordpress_has_none_in_gmt(saved):
    content = "post_title,post_date,post_date_gmt\nA,2024-03-28 10:10:00,0000-00-00 00:00:00\n"
    assert saved("a.csv", content, timezone="Europe/Oslo").column("published_at") == STORY[-1:]


def test_an_aggregators_placeholders_and_marks_are_left_out(saved):
    kept = {"title": "Dam holds - Post", "content": "Said Ines Ro… [+912 chars]"}
    gone = {"title": "[Removed]", "content": "[Removed]", "publishedAt": "1970-01-01T00:00:00Z"}
    rows = [row | {"source": {"id": None, "name": "Post"}} for row in (kept, gone)]
    result = saved("a.json", json.dumps({"status": "ok", "articles": rows}))
    assert [(a["title"], a["body"], a["source"]) for a in result.articles] == [
        (TITLE, "Said Ines…", "Post")
    ]
    assert result.skipped == {"removed by their source": 1}


@pytest.mark.parametrize("other", ["title", "url"])
def test_the_one_column_of_long_text_is_the_body_and_a_note_says_so(saved, other):
    row = {other: "A", "Artikel": LONG, "picture": "https://post.example/" + "a" * 200}
    text = ",".join(row) + "\n" + ",".join(f'"{cell}"' for cell in row.values())
    for result in (saved("a.csv", text), saved("a.jsonl", lines([row]))):
        assert result.column("body") == [LONG]
        assert "column 'Artikel' is read as the body" in result.notes


def test_of_two_columns_of_long_text_neither_is_guessed_to_be_the_body(saved):
    result = saved("a.jsonl", lines([{"title": "A", "Artikel": LONG, "Kommentar": LONG}]))
    assert "body" not in result.articles[0]
    assert "--column body=" in result.notes


def test_an_editors_notes_or_an_apis_complaint_are_no_body(saved):
    assert "body" not in saved("a.jsonl", lines([{"title": "A", "legal_notes": LONG}])).articles[0]
    assert "has neither articles" in saved("a.json", json.dumps({"id": 7, "message": LONG})).cause


def test_rs_missing_value_is_empty_unless_it_is_quoted(saved):
    rows = '"a","NA",NA,NA\n"b",NA,"Said ""NA"",\ntwice","NA"\n'
    assert saved("a.csv", '"id","title","body","section"\n' + rows).articles == [
        {"id": "a", "title": "NA", "body": None, "category": None},
        {"id": "b", "title": None, "body": 'Said "NA",\ntwice', "category": "NA"},
    ]
    assert saved("b.csv", "title,body,section\nNA,A,B\nNA,C,NA\n").column("title") == ["NA", None]


def test_a_derived_id_depends_on_neither_markup_nor_a_column_known_by_an_alias(saved):
    row = {"title": "A", "body": "<p>B</p>", "excerpt": "C", "canonical_url": "https://a.example/1"}
    digest = hashlib.sha256(b"A\0\0<p>B</p>\0\0").hexdigest()[:16]
    assert saved("a.jsonl", lines([row])).column("id") == [digest]


def test_rows_that_give_the_home_page_as_their_url_are_different_articles(saved):
    result = saved("a.csv", "title,url\nA,https://post.example/\nB,https://post.example/\n")
    assert (len(set(result.column("id"))), result.problems) == (2, [])
