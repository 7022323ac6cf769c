"""WARC and NITF, and formats that are refused for their true cause."""

import gzip
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tests.newsdata.writers import STORIES, nitf, page, response

FIRST, SECOND = STORIES


def test_a_crawl_gives_each_pages_last_copy_and_counts_the_rest(saved):
    packed = "200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Encoding: gzip"
    records = [
        response(FIRST.url, page([replace(FIRST, title="Wrong")]), time="2024-03-28T10:00:00Z"),
        response(FIRST.url, gzip.compress(page([FIRST])), packed),
        response(SECOND.url, page([SECOND]), "404 Not Found\r\nContent-Type: text/html"),
        response("https://example.org/a.png", b"PNG", "200 OK\r\nContent-Type: image/png"),
        response("https://example.org/", b"<html><body></body></html>"),
    ]
    result = saved("a.warc.gz", b"".join(map(gzip.compress, records)))
    assert (result.column("title"), result.problems) == ([FIRST.title], [])
    assert sum(result.skipped.values()) == 3


def test_a_crawl_that_is_cut_off_gives_its_whole_pages_and_says_so(saved):
    whole = b"".join(response(story.url, page([story])) for story in STORIES)
    result = saved("a.warc", whole[: whole.index(b"cranes")])
    assert (result.column("title"), "cut off" in result.cause) == ([FIRST.title], True)


def test_nitf_gives_its_paragraphs_without_captions_or_notes_in_its_own_encoding(saved):
    more = "<hl2>Ships</hl2><p><org>Norvik</org>&nbsp;came.</p><note><p>Check this</p></note>"
    more += "<media><media-caption>A crane</media-caption></media></body.content>"
    text = nitf(STORIES).decode().replace("</body.content>", more)
    text = text.replace("?>", ' encoding="ISO-8859-1"?><!DOCTYPE nitf SYSTEM "nitf.dtd">')
    result = saved("a.xml", text.encode("latin-1"))
    assert result.column("body") == [f"{FIRST.body}\n\nShips\n\nNorvik came."]


def test_nitf_waits_for_its_release_and_a_withdrawn_story_is_left_out(saved):
    def with_status(status, release=""):
        text = nitf(STORIES).decode().replace('usable">', f'{status}">{release}')
        return saved("a.xml", text)

    embargoed = with_status("embargoed", '<date.release norm="21000101T090000+0100"/>')
    assert embargoed.column("published_at") == [datetime(2100, 1, 1, 8, tzinfo=UTC)]
    for status in ("embargoed", "withheld", "canceled"):
        assert with_status(status).articles == []


LOG = '203.0.113.9 - - [28/Mar/2024:09:10:00 +0000] "GET /port HTTP/1.1" 200 512\n'


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("access.log.1", LOG, "access log"),
        ("localhost_access_log.txt", LOG * 2, "access log"),
        ("u_ex240328.log", "#Version: 1.0\n#Fields: date time cs-uri-stem\n", "access log"),
        ("a.xml", '<?xml version="1.0"?><newsItem standard="NewsML-G2"/>', "is NewsML-G2"),
        ("a.xml", '<?xml version="1.0"?><stories><story/></stories>', "the root <stories>"),
    ],
)
def test_a_format_with_no_reader_is_named(saved, name, content, cause):
    result = saved(name, content)
    assert (result.articles, cause in result.cause, "log-in" in result.cause) == ([], True, False)
