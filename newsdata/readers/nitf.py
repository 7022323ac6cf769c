"""NITF, the IPTC's News Industry Text Format: one story in a file."""

import json
from collections.abc import Iterator
from dataclasses import replace

from lxml import etree

from newsdata.readers import limits
from newsdata.readers.markup import one_line, plain
from newsdata.readers.name_lists import author_names
from newsdata.readers.records import read_records
from newsdata.readers.results import Part, Problem, ReadOptions, Record
from newsdata.readers.source import Source
from newsdata.readers.xml_elements import Element, elements
from newsdata.text import language_code

# The paths that may hold each field, the best first. `date.release` is the end of an embargo.
ATTRIBUTES = {
    "id": ["head/docdata/doc-id/@id-string"],
    "url": ["head/pubdata/@ex-ref[starts-with(., 'http')]"],
    "category": ["head/pubdata/@position.section", "head//@tobject.subject.type"],
    "published_at": [
        "head/docdata/date.release/@norm",
        "head/docdata/date.issue/@norm",
        "head/pubdata/@date.publication",
        "body/body.head/dateline/story.date/@norm",
    ],
    "revised_at": ["head/docdata/date.issue/@norm"],
    "source": ["head/pubdata/@name", "head/docdata/doc.copyright/@holder"],
    "language": ["@xml:lang", "body/@xml:lang", "head/docdata/@xml:lang"],
    "image_url": [
        "body//media[@media-type='image']/media-reference/@source",
        "body//media-reference[starts-with(@mime-type, 'image')]/@source",
    ],
    "expires_at": ["head/docdata/date.expire/@norm"],
    "pubstatus": ["head/docdata/@management-status"],
}
# Captions and editors' notes.
NOT_TEXT = ("media", "note", "ed-msg", "credit", "nitf-table-metadata")
HTML_NAMES = {"hl2": "h2", "block": "div", "bq": "blockquote"}


def read_nitf(source: Source, options: ReadOptions) -> Iterator[Part]:
    source.check_size(limits.DOCUMENT_BYTES)
    stories = elements(source, options, "nitf")
    records = (story if isinstance(story, Problem) else _record(story) for story in stories)
    return read_records(source, records, replace(options, columns={}), "story")


def _record(story: Element) -> Record:
    for element in story.iter(etree.Element):
        name = element.tag.rpartition("}")[2]
        element.tag = HTML_NAMES.get(name, name)
    cells: dict[str, str | None] = {}
    for field, paths in ATTRIBUTES.items():
        values = (value.strip() for path in paths for value in story.xpath(path))
        cells[field] = next(filter(None, values), None)
    etree.strip_elements(story, *NOT_TEXT, "byttl", with_tail=False)
    people = story.xpath("body/body.head/byline/person") or story.xpath("body/body.head/byline")
    authors = author_names(["".join(person.itertext()) for person in people])
    tags = story.xpath("head/docdata/key-list/keyword/@key")
    cells["authors"] = json.dumps(authors) if authors else None
    cells["tags"] = json.dumps(tags) if tags else None
    cells["language"] = language_code(cells["language"] or "")
    cells["title"] = one_line(_text(story, "body/body.head/hedline/hl1", "head/title")) or None
    cells["abstract"] = _text(story, "body/body.head/abstract", "body/body.head/hedline/h2") or None
    # The New York Times repeats the lead paragraph in a block before the full text.
    cells["body"] = _text(story, "body//div[@class='full_text']", "body/body.content") or None
    return 1, cells


def _text(story: Element, *paths: str) -> str:
    """The text at the first of these paths that has any."""
    for path in paths:
        for element in (found := story.xpath(path)):
            element.tag = "div"
        markup = (etree.tostring(e, encoding=str, method="html", with_tail=False) for e in found)
        if text := plain("".join(markup)):
            return text
    return ""
