"""The elements of an XML file, one at a time."""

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
    """Each element of a name, in any namespace. It is emptied when the next is asked for.

    Where the XML is broken, the elements before that place are followed by a problem.
    """
    if "<!ENTITY" in source.opening.partition("<![CDATA[")[0]:
        raise UnreadableError("declares an XML entity. Take out its <!DOCTYPE>.")
    parser = etree.XMLPullParser(
        tag=f"{{*}}{name}", encoding="utf-8", resolve_entities=False, huge_tree=True
    )
    try:
        for piece in _pieces(source, options):
            parser.feed(piece)
            yield from _finished(parser)
        parser.close()
    except etree.XMLSyntaxError as error:
        # lxml also reports the end of an element that was cut off. Nothing follows that one.
        yield from (e for e in _finished(parser) if e.tail or e.getnext() is not None)
        cause = f"is cut off or is broken XML ({error.msg}). Nothing after that place is read."
        yield Problem(source.name, None, cause)


def _pieces(source: Source, options: ReadOptions) -> Iterator[bytes]:
    """As UTF-8, without what exporters write though XML forbids it."""
    declared = html_body_declared_encoding(source.opening.partition(">")[0] + ">")
    with source.text((options.encoding == "utf-8" and declared) or options.encoding) as text:
        piece = text.read(limits.MIB).lstrip("\ufeff \t\n")
        while piece:
            yield CONTROL.sub("", piece).encode()
            piece = text.read(limits.MIB)


def _finished(parser: Any) -> Iterator[Element]:
    for _, element in parser.read_events():
        yield element
        element.clear()
