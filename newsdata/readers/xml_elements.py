"""Streaming the elements of an XML file one at a time, for NITF and WordPress's export."""

from collections.abc import Iterator
from typing import Any

from lxml import etree
from w3lib.encoding import html_body_declared_encoding

from newsdata.readers import limits
from newsdata.readers.markup import CONTROL
from newsdata.readers.results import Problem, ReadOptions, UnreadableError
from newsdata.readers.source import Source

Element = Any


def elements(source: Source, options: ReadOptions, name: str) -> Iterator[Element | Problem]:
    """Yield each element with this name, in any namespace. Each is cleared before the next.

    If the XML is broken, the elements before the error are yielded, and then a problem.
    """
    if "<!ENTITY" in source.opening.partition("<![CDATA[")[0]:
        raise UnreadableError("declares an XML entity. Take out its <!DOCTYPE>.")
    parser = etree.XMLPullParser(
        tag=f"{{*}}{name}", encoding="utf-8", resolve_entities=False, huge_tree=True
    )
    try:
        for chunk in _chunks(source, options):
            parser.feed(chunk)
            yield from _finished(parser)
        parser.close()
    except etree.XMLSyntaxError as error:
        # lxml also reports an element that was cut off. Only that element has nothing after it.
        yield from (e for e in _finished(parser) if e.tail or e.getnext() is not None)
        cause = f"is cut off or is broken XML ({error.msg}). Nothing after that place is read."
        yield Problem(source.name, None, cause)


def _chunks(source: Source, options: ReadOptions) -> Iterator[bytes]:
    """The file in UTF-8, without the control characters that exporters write but XML forbids."""
    declared = html_body_declared_encoding(source.opening.partition(">")[0] + ">")
    with source.text((options.encoding == "utf-8" and declared) or options.encoding) as text:
        chunk = text.read(limits.MIB).lstrip("\ufeff \t\n")
        while chunk:
            yield CONTROL.sub("", chunk).encode()
            chunk = text.read(limits.MIB)


def _finished(parser: Any) -> Iterator[Element]:
    for _, element in parser.read_events():
        yield element
        element.clear()
