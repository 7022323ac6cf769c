"""Small files that would unpack to a great deal, and large ones, are refused by name."""

import gzip
import io
import zipfile

import polars as pl
import pytest
import xlsxwriter

from newsdata.readers import limits, worker
from tests.newsdata.writers import STORIES, WRITERS, channel, parquet, workbook


@pytest.fixture
def small_allowance(monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 100_000)


def zipped(content, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("a.csv", content)
    return file.getvalue()


BOMBS = {
    "a.csv.gz": lambda: gzip.compress(b"title\n" + b"a\n" * 10**6),
    "a.rss.gz": lambda: gzip.compress(b"<rss>" + b" " * 10**6),
    "a.zip": lambda: zipped(b"title\n" + b"a\n" * 10**6),
    "a.xlsx": lambda: workbook(a=[["title"], *[["a" * 30_000]] * 200]),
    "a.parquet": lambda: parquet(pl.select(title=pl.repeat(True, 10**6))),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused(saved, small_allowance, name):
    assert "limit of 200 times its size" in saved(name, BOMBS[name]()).cause


@pytest.mark.parametrize(
    ("limit", "name"),
    [
        *(("FILE_BYTES", name) for name in ("a.csv", "a.jsonl", "a.json", "a.parquet", "20240328")),
        *(("DOCUMENT_BYTES", name) for name in ("a.rss", "feed.json", "a.html")),
        *(("WHOLE_BYTES", name) for name in ("feed.json", "a.xlsx")),
    ],
)
def test_a_file_past_its_limit_is_refused_packed_or_not(saved, monkeypatch, limit, name):
    content = WRITERS[name](STORIES)
    monkeypatch.setattr(limits, limit, len(content) - 1)
    assert "larger than the limit" in saved(name, content).cause
    assert "more than the limit" in saved(f"{name}.gz", gzip.compress(content)).cause


def test_a_zip_is_refused_past_its_limit_or_if_it_cannot_be_bounded(saved, monkeypatch):
    assert "not packed with Deflate" in saved("a.zip", zipped("title\nA", zipfile.ZIP_BZIP2)).cause
    monkeypatch.setattr(limits, "ZIP_BYTES", 5)
    assert "unpacks to more than the limit" in saved("a.zip", zipped("title\nA")).cause


def test_a_stray_cell_in_a_sheets_far_corner_is_refused_before_room_is_made_for_it(saved):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "title")
        sheet.write("XFD5000", "stray")
    assert "limit of 50,000,000 cells" in saved("a.xlsx", file.getvalue()).cause


@pytest.mark.parametrize(
    "entities",
    [
        '<!ENTITY a "ha"><!ENTITY e "&a;&a;&a;">',
        '<!ENTITY a "ha"><!ENTITY e "&#x26;a;&#x26;a;">',
        '<!ENTITY e SYSTEM "secret.txt">',
        '<!ENTITY % p SYSTEM "secret.txt">%p;',
        f'<!ENTITY e "{"a" * 501}">',
    ],
    ids=["nested", "nested by number", "a file", "a file of declarations", "long"],
)
def test_xml_entities_that_could_expand_or_read_a_file_are_refused(saved, entities):
    result = saved("a.rss", f"<!DOCTYPE rss [{entities}]>" + channel("<title>&e;</title>"))
    assert result.articles == []
    assert "declares an XML entity" in result.cause


def test_a_plain_xml_entity_is_read_unless_it_is_repeated_past_the_limit(saved, small_allowance):
    feed = '<!DOCTYPE rss [<!ENTITY e "%s">]>' + channel("<title>%s</title>")
    assert saved("a.rss", feed % ("Caf&#233;", "&e; opens")).column("title") == ["Café opens"]
    assert "limit of 64 MiB" in saved("a.rss", feed % ("a" * 500, "&e;" * 140_000)).cause


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_may_be_nested_to_the_limit_and_no_further(saved, name):
    def nested(depth):
        return saved(name, '{"title": "A", "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}")

    assert nested(100).column("title") == ["A"]
    assert "limit of 100 levels" in nested(101).cause
    assert "limit of 100 levels" in nested(100_000).cause


def test_too_many_columns_or_elements_are_refused(saved):
    keys = "".join(f'{{"title": "A", "key{n}": 1}}\n' for n in range(5_000))
    assert "limit of 5,000 columns" in saved("a.jsonl", keys).cause
    assert "limit of 5,000 columns" in saved("a.csv", "title" + ",x" * 5_000 + "\nA").cause
    assert "limit of 100,000 elements" in saved("a.html", "<p>a</p>" * 100_001).cause


def test_a_page_too_deep_to_be_read_whole_is_refused(saved):
    assert "limit of 250 levels" in saved("a.html", "<html>" + "<div>Some words. " * 300).cause


def test_quotes_that_never_close_are_refused_rather_than_read_in_quadratic_time(saved):
    assert "in many rows" in saved("a.csv", "title,body\n" + 'a","b\n' * 3_000).cause


def test_a_feed_that_hangs_its_parser_is_given_up(saved, monkeypatch):
    monkeypatch.setattr(worker, "SECONDS", 0.2)
    crafted = "<?xml " + "encoding='a' " * 4_000 + "\n" + channel("<title>A</title>")
    assert "limit of 0.2 seconds" in saved("a.rss", crafted).cause
