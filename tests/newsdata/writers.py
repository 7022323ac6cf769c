"""The same articles in every format that holds articles, written without newskg's help."""

import csv
import io
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import format_datetime
from html import escape

import polars as pl
import xlsxwriter


@dataclass(frozen=True)
class Story:
    id: str
    title: str
    body: str
    time: datetime

    @property
    def url(self):
        return f"https://example.org/{self.id}"


STORIES = [
    Story(
        "007",
        'Zoë Quill wins; Norvik & Halden say "no"',
        'She said "yes", twice, and then left the hall in Tromsø before anyone could ask her why.',
        datetime(2024, 3, 28, 9, 10, tzinfo=UTC),
    ),
    Story(
        "7",
        "NA",
        "The port reopened on Monday, as 3 < 4 of its cranes had been mended over the weekend.",
        datetime(2024, 3, 4, tzinfo=UTC),
    ),
]
HEADER = ["id", "title", "body", "published_at"]


def rows(stories):
    return [[s.id, s.title, s.body, s.time.isoformat()] for s in stories]


def objects(stories):
    return [dict(zip(HEADER, row, strict=True)) for row in rows(stories)]


def delimited(stories, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([HEADER, *rows(stories)])
    return text.getvalue().encode()


def lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values).encode()


def parquet(columns):
    file = io.BytesIO()
    pl.DataFrame(columns).write_parquet(file)
    return file.getvalue()


def workbook(**sheets):
    """A sheet for each list of rows. One named `hidden` is."""
    file = io.BytesIO()
    options = {"in_memory": True, "remove_timezone": True, "default_date_format": "dd/mm/yy"}
    options |= {"strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(file, options) as book:
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(table):
                sheet.write_row(number, 0, row)
            if name == "hidden":
                sheet.hide()
    return file.getvalue()


def channel(*items, head="<title>The Daily Graph</title>"):
    inside = "\n".join(f"<item>{item}</item>" for item in items)
    return (
        '<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/">\n'
        f"<channel>{head}\n{inside}\n</channel></rss>"
    )


def rss(stories):
    items = (
        f"<title>{escape(s.title)}</title><link>{escape(s.url)}</link>"
        f"<pubDate>{format_datetime(s.time)}</pubDate><category>World</category>"
        f"<content:encoded><![CDATA[<p>{escape(s.body)}</p>]]></content:encoded>"
        for s in stories
    )
    return ('<?xml version="1.0" encoding="UTF-8"?>\n' + channel(*items)).encode()


def atom(stories):
    entries = "\n".join(
        f"<entry><id>tag:example.org,2024:{escape(s.id)}</id><title>{escape(s.title)}</title>"
        f'<link href="{escape(s.url)}"/><updated>{s.time.isoformat()}</updated>'
        f'<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>{escape(s.body)}</p>'
        "</div></content></entry>"
        for s in stories
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="en">\n{entries}</feed>'.encode()


def json_feed(stories):
    items = [
        {"id": s.id, "url": s.url, "title": s.title, "content_html": f"<p>{escape(s.body)}</p>"}
        | {"date_published": s.time.isoformat()}
        for s in stories
    ]
    feed = {"items": items, "title": "Daily", "version": "https://jsonfeed.org/version/1.1"}
    return json.dumps(feed, ensure_ascii=False).encode()


def page(stories):
    story = stories[0]
    return f"""<!DOCTYPE html>
<html lang="en-GB"><head><title>{escape(story.title)}</title>
<link rel="canonical" href="{escape(story.url)}">
<meta property="article:published_time" content="{story.time.isoformat()}">
</head><body><nav><a href="/">Home</a> <a href="/sport">Sport</a></nav>
<article><h1>{escape(story.title)}</h1><p>{escape(story.body)}</p></article>
<footer>All rights reserved.</footer></body></html>""".encode()


def post(title, body="Text", **fields):
    """An item of WordPress's export. `fields` are its wp: elements, or with `more`, any others."""
    more, wp = fields.pop("more", ""), {"status": "publish", "post_type": "post"} | fields
    inside = "".join(f"<wp:{name}><![CDATA[{value}]]></wp:{name}>" for name, value in wp.items())
    return (
        f"<item><title><![CDATA[{title}]]></title>{more}"
        f"<content:encoded><![CDATA[{body}]]></content:encoded>{inside}</item>"
    )


def export(*posts):
    return (
        '<?xml version="1.0" encoding="UTF-8" ?>\n<rss version="2.0"\n'
        'xmlns:content="http://purl.org/rss/1.0/modules/content/"\n'
        'xmlns:excerpt="http://wordpress.org/export/1.2/excerpt/"\n'
        'xmlns:wp="http://wordpress.org/export/1.2/">\n'
        "<channel><title>The Daily Graph</title><link>https://example.org</link>\n"
        + "\n".join(posts)
        + "\n</channel></rss>"
    )


def wordpress(stories):
    posts = (
        post(
            escape(s.title),
            f"<p>{escape(s.body)}</p>",
            more=f"<link>{s.url}</link><guid>{s.url}</guid>",
            post_date_gmt=f"{s.time:%Y-%m-%d %H:%M:%S}",
        )
        for s in stories
    )
    return export(*posts).encode()


def nitf(stories):
    story = stories[0]
    return f"""<?xml version="1.0"?>
<nitf xmlns="http://iptc.org/std/NITF/2006-10-18/"><head><docdata management-status="usable">
<doc-id id-string="{story.id}"/><date.issue norm="{story.time:%Y%m%dT%H%M%SZ}"/></docdata></head>
<body><body.head><hedline><hl1>{escape(story.title)}</hl1></hedline></body.head>
<body.content><p>{escape(story.body)}</p></body.content></body></nitf>""".encode()


def response(url, body, head="200 OK\r\nContent-Type: text/html", time="2025-01-01T00:00:00Z"):
    """A record of a WARC file."""
    block = f"HTTP/1.1 {head}\r\n\r\n".encode() + body
    fields = f"WARC-Type: response\r\nWARC-Target-URI: {url}\r\nWARC-Date: {time}\r\n"
    return (
        f"WARC/1.0\r\n{fields}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"
    )


def factiva(stories):
    return "".join(
        f"{s.title}\n20 words\n{s.time:%d %B %Y}\nThe Daily Graph\nDGRAPH\nEnglish\n"
        f"Copyright The Daily Graph\n\n{s.body}\n\nDocument DGRAPH0020240328{s.id:x>9}\n\n"
        for s in stories
    ).encode()


def mind(stories):
    return "".join(
        f"N{s.id}\tnews\tworld\t{s.title}\t{s.body}\t\t[]\t[]\n" for s in stories
    ).encode()


def ebnerd(stories):
    return parquet(
        [
            {"article_id": s.id, "title": s.title, "subtitle": "", "body": s.body}
            | {"published_time": s.time.replace(tzinfo=None), "subcategory": [1]}
            for s in stories
        ]
    )


def event(user, time, **article):
    session = {"eventId": 1, "sessionStart": True, "sessionStop": False}
    return {"userId": user, "time": time, "url": "http://example.org/", **session, **article}


def adressa(stories):
    return lines(
        event("cx:1", 1711617000, id=s.id, title=s.title, publishtime=s.time.isoformat())
        for s in stories
    )


WRITERS = {
    "a.csv": delimited,
    "a.tsv": lambda stories: delimited(stories, "\t"),
    "a.jsonl": lambda stories: lines(objects(stories)),
    "a.json": lambda stories: json.dumps(objects(stories), indent=1, ensure_ascii=False).encode(),
    "a.parquet": lambda stories: parquet(objects(stories)),
    "a.xlsx": lambda stories: workbook(
        news=[HEADER, *([s.id, s.title, s.body, s.time] for s in stories)]
    ),
    "a.rss": rss,
    "a.atom": atom,
    "feed.json": json_feed,
    "a.html": page,
    "export.xml": wordpress,
    "story.xml": nitf,
    "a.warc": lambda stories: b"".join(response(s.url, page([s])) for s in stories),
    "factiva.txt": factiva,
    "a.txt": lambda stories: f"{stories[0].title}\n{stories[0].body}\n".encode(),
    "news.tsv": mind,
    "articles.parquet": ebnerd,
    "20240328": adressa,
}
