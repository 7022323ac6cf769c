"""What `fuzz.py` runs: for each parser, a check of one input, and inputs to start from.

These are the readers of files. The parsers of short texts are in `fuzz_texts.py`.
"""

import gzip
import io
import json
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.fuzz_texts import TEXT_TARGETS
from cypher import guard
from cypher.spelling import misspellings
from kg_build.knowledge.importing.importer import read_triples
from newsdata.errors import NewskgError
from newsdata.fetching import urls
from newsdata.fetching.client import retry_after
from newsdata.fetching.secrets import Secrets, redact_url
from newsdata.readers import read
from newsdata.readers.dates import parse_dates
from newsdata.readers.results import ArticleBatches, ArticleTable, NumberedRows, ReadOptions
from newsdata.tables import ARTICLES, CLICKS, IMPRESSIONS, TIME, Log
from tests.newsdata import test_analytics, test_press_downloads, writers
from tests.newsdata.writers import STORIES, WRITERS

WORDS = [
    *("title", "body", "url", "language", "date", "time", "user_id", "article_id", "clicked"),
    *("null", "true", "[]", "{}", '""', "\\ud83d", "\\u0000", "1e999", "-1", "9" * 20, "^.*$", "*"),
    *("<![CDATA[", "]]>", "<!--", "&#0;", "&#xD800;", "&#99999999999;", "&amp;", "</item>"),
    *("http://", "//", "[::1]", "@", "%2F", "?token="),
    *("\ufeff", "\u2028", "İ", "٣", "²", "\r", "\t"),
    *("03/04/2024", "09:30", "+0100", "GMT", "PM", "Set", "E+18"),
]
PASSWORD = "hunter2hunter2"


def reading(name: str, folder: Path, data: bytes) -> None:
    (folder / name).write_bytes(data)
    for part in read(folder / name, ReadOptions()):
        if isinstance(part, ArticleTable | ArticleBatches):
            for table in [part.table] if isinstance(part, ArticleTable) else part.tables:
                assert all(table.schema[c] == ARTICLES[c] for c in table.columns if c in ARTICLES)
                assert isinstance(part, ArticleBatches) or table["id"].is_unique().all()
                for row in table.iter_rows(named=True):
                    assert row["id"]
                    assert row.get("title") or row.get("body")
                    assert "" not in row.values()
        elif isinstance(part, Log):
            assert (part.clicks.schema, part.impressions.schema) == (CLICKS, IMPRESSIONS)
            assert not any(part.clicks.null_count().row(0))


def json_or_table(folder: Path, data: bytes) -> None:
    reading("a.json" if data.startswith((b"{", b"[")) else "a.csv", folder, data)


def text_or_page(folder: Path, data: bytes) -> None:
    reading("a.html" if data.startswith(b"<") else "a.txt", folder, data)


def workbook(folder: Path, data: bytes) -> None:
    """The input is a sheet's XML, since a changed zip would only fail its checksum."""
    reading("a.xlsx", folder, zipped(WORKBOOK | {SHEET: data}))


def ebnerd(folder: Path, data: bytes) -> None:
    """The input is the files' columns as JSON, for the same reason."""
    try:
        files = [writers.parquet(columns) for columns in json.loads(data)]
        articles, history, behaviors = files
    except BaseException:
        return
    (folder / "train").mkdir(exist_ok=True)
    (folder / "articles.parquet").write_bytes(articles)
    (folder / "train/history.parquet").write_bytes(history)
    reading("train/behaviors.parquet", folder, behaviors)


def dates(folder: Path, data: bytes) -> None:
    text = data.decode(errors="replace")
    rows = NumberedRows("", pl.DataFrame({"time": text.split("\n")}).with_row_index("line"), [])
    with suppress(NewskgError):
        parse_dates(rows, "time", ReadOptions(timezone="Europe/Oslo"))
        assert rows.table.schema["time"] == TIME
    assert (wait := retry_after(text)) is None or wait >= 0


def addresses(folder: Path, data: bytes) -> None:
    """Parsing alone: nothing is fetched."""
    text = data.decode(errors="replace")
    if link := urls.absolute_url(text, "https://example.org/a/b"):
        assert urls.parse_url(link).scheme in ("http", "https")
        assert urls.parse_url(urls.without_credentials(link, "")).authorization is None
    if PASSWORD not in text:
        typed = f"https://reader:{PASSWORD}{text}@example.org/feed?token={PASSWORD}"
        assert PASSWORD not in redact_url(typed) + urls.without_credentials(typed, typed)
        assert PASSWORD not in Secrets(typed).public_link(urls.without_credentials(typed, typed))


def query(folder: Path, data: bytes) -> None:
    with suppress(NewskgError):
        guard.check(text := data.decode(errors="replace"), ["name"])
        misspellings(text, lambda listing: [])


def knowledge(name: str, folder: Path, data: bytes) -> None:
    """Whatever is read must be text that a table can hold."""
    (folder / name).write_bytes(data)
    with suppress(NewskgError):
        read_triples(folder / name, lambda *triple: "".join(filter(None, triple[:5])).encode())


def zipped(files: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def as_bytes(*seeds: bytes | str) -> list[bytes]:
    return [seed if isinstance(seed, bytes) else seed.encode() for seed in seeds]


def file_target(name: str, *seeds: bytes | str):
    return partial(reading, name), as_bytes(*seeds)


FILES = {name: write(STORIES) for name, write in WRITERS.items()}
SHEET = "xl/worksheets/sheet1.xml"
with zipfile.ZipFile(io.BytesIO(FILES["a.xlsx"])) as book:
    WORKBOOK = {name: book.read(name) for name in book.namelist()}
ENTITY = {"Label": "Norway", "Type": "G", "WikidataId": "Q20", "SurfaceForms": ["Norway"]}
PROFILE = [{"item": "tromsø", "groups": [{"group": "location", "count": 1}]}]
CLAIM = {"rank": "normal", "mainsnak": {"snaktype": "value", "datavalue": {"value": {"id": "Q2"}}}}
SPLIT = [
    {"article_id": [1], "title": ["A"], "subtitle": [""], "subcategory": [[1]], "category": [9]},
    {"user_id": [5], "article_id_fixed": [[2, 1]], "impression_time_fixed": [[9, 8]]},
    {"impression_id": [1, 2], "user_id": [5, 6], "impression_time": ["2023-05-18", "2023-05-19"]}
    | {"article_ids_inview": [[1, 2], [2]], "article_ids_clicked": [[2], []]},
]
POST = writers.post(
    "Port opens",
    '[caption id="1"]<img src="a.jpg" /> A crane[/caption]\n\n<b>Open</b>',
    more='<link>/a?p=1</link><category domain="post_tag">Sea</category><wp:creator>ada</wp:creator>'
    "<pubDate>Thu, 28 Mar 2024 09:10:00 +0000</pubDate><excerpt:encoded>Open.</excerpt:encoded>"
    "<wp:postmeta><wp:meta_key>_thumbnail_id</wp:meta_key><wp:meta_value>7</wp:meta_value>"
    "</wp:postmeta>",
    post_modified_gmt="2024-03-29 09:10:00",
)
PICTURE = writers.post("P", post_type="attachment", post_id=7, attachment_url="/a.jpg")
NITF = """<nitf xml:lang="en"><head><title>A</title><pubdata ex-ref="http://example.org/a"
name="Daily" position.section="Sea"/><docdata><date.release norm="20240328T091000+0100"/>
<date.expire norm="20250101"/><key-list><keyword key="port"/></key-list></docdata></head><body>
<body.head><byline><person>Ada Quill</person><byttl>Editor</byttl></byline><abstract>B</abstract>
</body.head><body.content><block class="full_text"><hl2>C</hl2><p>D</p><media media-type="image">
<media-reference source="a.jpg"/></media></block></body.content></body></nitf>"""
REST_POST = {
    **{"id": 1, "date_gmt": "2024-03-28T09:10:00", "status": "publish", "link": "http://a.org/1"},
    **{"title": {"rendered": "A"}, "content": {"rendered": "<p>B</p>", "protected": False}},
    "_embedded": {"author": [{"name": "Ada"}], "wp:featuredmedia": [{"source_url": "/a.jpg"}]},
}
GHOST = {
    "posts": [
        {"id": "1", "title": "A", "html": "<p>B</p>", "status": "published", "type": "post"}
        | {"visibility": "members", "published_at": 1711617000000, "feature_image": "/a.png"}
    ],
    "tags": [{"id": "t", "name": "Sea"}],
    "posts_tags": [{"post_id": "1", "tag_id": "t"}],
}
EXPORTS = [
    *(seed for name, seed in test_analytics.EXPORTS.items() if not name.endswith(".parquet")),
    json.dumps([REST_POST]),
    json.dumps({"db": [{"meta": {"version": "5"}, "data": GHOST}]}),
    "title,body,author,tags,image,paywalled,expires_at,status\nA,NA,Ada,a;b,/a.jpg,1,never,draft\n",
]
PRESS = [
    test_press_downloads.written(getattr(test_press_downloads, layout))
    for layout in ("lexis", "nexis_uni", "factiva", "factiva_with_codes", "proquest")
]
# Targets that have had equal time take their turns in this order: the newest parsers first.
TARGETS = {
    "wordpress": file_target("a.wxr", FILES["export.xml"], writers.export(POST, PICTURE)),
    "nitf": file_target("a.nitf", FILES["story.xml"], NITF),
    "press": (text_or_page, as_bytes(*PRESS, test_press_downloads.as_page(PRESS[2]))),
    "warc": file_target(
        "a.warc",
        writers.response(STORIES[0].url, FILES["a.html"]),
        writers.response(
            STORIES[0].url,
            b"5\r\n<p>Hi\r\n0\r\n\r\n",
            "200 OK\r\nContent-Type: text/html; charset=latin-1\r\nTransfer-Encoding: chunked",
        ),
    ),
    "exports": (json_or_table, as_bytes(*EXPORTS)),
    **TEXT_TARGETS,
    "delimited": file_target(
        "a.csv",
        FILES["a.csv"],
        FILES["a.tsv"],
        "Export\n\nUser;Article;Date;Time;Clicked\nu;a;28/03/2024;09:30;1\n",
        "headline|text|content|url|lang\nA|B||http://u:p@example.org/|en-GB\n",
    ),
    "json": file_target(
        "a.json",
        FILES["a.jsonl"],
        FILES["a.json"],
        FILES["feed.json"],
        '{"status": 1, "articles": [{"title": "A", "source": {"name": "B"}, "lang": "da"}]}',
    ),
    "feed": file_target(
        "a.xml",
        FILES["a.rss"],
        FILES["a.atom"],
        '<!DOCTYPE rss [<!ENTITY p "Daily">]>'
        + writers.channel("<title>&p;</title><guid>1</guid><description>&lt;p>A</description>"),
    ),
    "page": file_target("a.html", FILES["a.html"]),
    "mind": file_target(
        "a.tsv",
        f"N1\tnews\tx\tIn Norway\t\t\t{json.dumps([ENTITY | {'OccurrenceOffsets': [3]}])}\t[]\n",
        "1\tU1\t11/12/2019 1:05:58 PM\tN2 N9\tN1-1 N2-0\n2\tU2\t11/13/2019 1:00:00 AM\t\tN2 N1\n",
    ),
    "vectors": file_target("entity_embedding.vec", "Q20\t0.5\t-1\t\nQ30\t0\t1e-3\t\n"),
    "adressa": file_target(
        "20170101",
        FILES["20240328"],
        writers.lines([writers.event("u", 1483225202, id="a", title="Tromsø", profile=PROFILE)]),
    ),
    "archive": file_target(
        "download",
        zipped({"news/a.txt": FILES["a.txt"], "news/b.csv.gz": gzip.compress(FILES["a.csv"])}),
        gzip.compress(FILES["a.jsonl"]),
    ),
    "workbook": (workbook, [WORKBOOK[SHEET]]),
    "ebnerd": (ebnerd, [json.dumps(SPLIT).encode()]),
    "dates": (
        dates,
        [
            b"2024-03-28T09:10:00.5+01:00\n1711617000000\n28.03.24 9:10 PM\n20240328",
            b"Seg, 24 Set 2018 19:42:40 -0300",
            b"Thu, 28 Mar 2024 05:10:00 GMT",
        ],
    ),
    "urls": (addresses, [b"https://u:p@example.org:8080/a?key=abcdefgh&x=1#y", b"../c", b"a/b"]),
    "cypher": (query, [b"MATCH (e:`A b` {name: $name}) /* x */ RETURN toLower('a\\''), [1] // y"]),
    "json-ld": (
        partial(knowledge, "a.jsonld"),
        [
            b'{"@context": ["https://schema.org", {"@import": "http://schema.org/", "a": "b:"}],'
            b'"@graph": [{"id": "a:1", "name": {"@value": "A", "@language": "en"}, "url": "_:b"}]}'
        ],
    ),
    "rdflib": (
        lambda folder, data: [
            knowledge(f"a.{kind}", folder, data) for kind in ("rdf", "n3", "hext")
        ],
        [
            b'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="a:">'
            b'<r:Description r:about="b"><name xml:lang="en">A</name></r:Description></r:RDF>',
            b'@prefix : <a:> . :b :name "A\\u00e9"@en, 1 ; :p [ :q (:c) ] . { :b :p :c } => {} .',
            b'["a:b", "a:name", "A", "http://www.w3.org/2001/XMLSchema#string", "", ""]',
        ],
    ),
    "wikidata": (
        partial(knowledge, "dump.json"),
        [
            b"[\n%s\n]"
            % json.dumps(
                {"id": "Q1", "type": "item", "labels": {"en": {"language": "en", "value": "A"}}}
                | {"aliases": {"en": [{"value": "B"}]}, "claims": {"P31": [CLAIM]}}
            ).encode()
        ],
    ),
}
