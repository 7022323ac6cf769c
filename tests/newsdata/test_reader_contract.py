"""What every reader of articles must do. A new format needs a writer in `writers.py`."""

import gzip
import io
import re
import sys
import zipfile
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from newsdata.readers.formats import FORMATS, format_of
from newsdata.readers.results import ReadOptions
from newsdata.readers.source import on_disk
from tests.newsdata.sites import site
from tests.newsdata.writers import STORIES, WRITERS, Story

ONE_TO_A_FILE = ("a.html", "a.txt", "story.xml")
# The formats that are known by their content, which is all that a pipe has.
PIPED = ("delimited", "json", "parquet", "workbook", "feed", "page")
PIPED += ("wordpress", "nitf", "warc", "press")
UNDATED = ("a.txt", "news.tsv")
quick = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=15,
    suppress_health_check=list(HealthCheck),
)


def told(result):
    return [
        (a["title"], a.get("body") or a.get("abstract"), a.get("published_at"))
        for a in result.articles
    ]


def expected(name, stories):
    if name == "factiva.txt":
        stories = [replace(s, time=s.time.replace(hour=0, minute=0, second=0)) for s in stories]
    return [
        (s.title, None if name.isdigit() else s.body, None if name in UNDATED else s.time)
        for s in (stories[:1] if name in ONE_TO_A_FILE else stories)
    ]


@pytest.fixture(params=WRITERS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def server():
    with site() as running:
        yield running


def test_every_format_of_articles_is_in_this_suite(tmp_path):
    for name, write in WRITERS.items():
        (tmp_path / name).write_bytes(write(STORIES))
    found = {format_of(on_disk(tmp_path / name, name), ReadOptions(), True) for name in WRITERS}
    assert found == {*FORMATS, "text"} - {"vectors"}


def test_it_gives_each_title_text_and_time(saved, name):
    result = saved(name, WRITERS[name](STORIES))
    assert (told(result), result.problems) == (expected(name, STORIES), [])


def test_a_correction_keeps_its_id(saved, name):
    corrected = [replace(s, title="Corrected", body=s.body + " Not so.") for s in STORIES]
    ids = saved(name, WRITERS[name](STORIES)).column("id")
    assert saved(name, WRITERS[name](corrected)).column("id") == ids
    assert len(set(ids)) == len(expected(name, STORIES))


def test_it_reads_the_same_packed_piped_or_downloaded(
    saved, reading, server, tmp_path, monkeypatch, name
):
    content = WRITERS[name](STORIES)
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"news/{name}", content)
    server.pages[f"/{name}"] = content
    results = [
        saved(f"{name}.gz", gzip.compress(content)),
        reading(tmp_path / "all.zip"),
        reading(server.url(f"/{name}")),
    ]
    if format_of(on_disk(tmp_path / f"{name}.gz", name), ReadOptions(), True) in PIPED:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(content))))
        results.append(reading("-"))
    for result in results:
        assert (told(result), result.problems) == (expected(name, STORIES), [])


def test_an_empty_file_or_an_error_page_gets_one_message(saved, name):
    error = '<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>'
    for content in ["", error][: 1 if name.endswith((".html", ".txt")) else 2]:
        result = saved(name, content)
        assert result.articles == []
        assert "AccessDenied" in result.cause or not content
        assert result.problems[0].file.endswith(name)


WORDS = st.text(st.sampled_from("aZé中ß0\"',;|\\<>&=%#*-."), min_size=1, max_size=6)
PHRASES = st.lists(WORDS, min_size=1, max_size=4).map(lambda words: f"A {' '.join(words)} Z")
# What looks like a character reference or a tag is read as one.
PHRASES = PHRASES.filter(lambda text: not re.search(r"&#?\w+;|<\w+ \S+=", text))
TIMES = st.datetimes(datetime(1996, 1, 1), datetime(2025, 1, 1), timezones=st.just(UTC))


@quick
@given(st.lists(st.tuples(PHRASES, PHRASES, TIMES), min_size=1, max_size=3))
def test_any_articles_come_back_as_written(saved, name, drawn):
    stories = [
        Story(str(n), title, f"{body} {STORIES[0].body}", time.replace(microsecond=0))
        for n, (title, body, time) in enumerate(drawn)
    ]
    result = saved(name, WRITERS[name](stories))
    assert (told(result), result.problems) == (expected(name, stories), [])


@quick
@given(st.floats(0, 1), st.integers(0, 20) | st.just(10**6), st.binary(max_size=4))
def test_a_damaged_file_gives_valid_articles_or_a_message(saved, name, place, lost, junk):
    content = WRITERS[name](STORIES)
    start = int(place * len(content))
    result = saved(name, content[:start] + junk + content[start + lost :])
    assert result.articles or result.problems or result.logs
    assert all(a["id"] and (a.get("title") or a.get("body")) for a in result.articles)
