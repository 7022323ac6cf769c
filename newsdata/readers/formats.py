"""Which format a file is in: by its extension, and by its opening where that settles nothing."""

import re
from enum import Enum

from newsdata.readers.columns import recognise
from newsdata.readers.results import ReadOptions, UnreadableError
from newsdata.readers.source import Source


class Format(Enum):
    DELIMITED = "a table"
    JSON = "JSON"
    PARQUET = "Parquet"
    WORKBOOK = "a workbook"
    TEXT = "text"
    VECTORS = "vectors"
    FEED = "a feed"
    PAGE = "a page"


SUFFIXES = {
    suffix: kind
    for kind, suffixes in {
        Format.DELIMITED: ".csv .tsv .tab",
        Format.JSON: ".json .jsonl .ndjson",
        Format.PARQUET: ".parquet",
        Format.WORKBOOK: ".xlsx .xlsm",
        Format.TEXT: ".txt .text",
        Format.FEED: ".rss .atom",
        Format.PAGE: ".html .htm .xhtml",
    }.items()
    for suffix in suffixes.split()
}
MIND_VECTORS = ("entity_embedding.vec", "relation_embedding.vec")
# In a folder, files with these extensions are read if their opening shows a format.
UNSETTLED = ("", ".xml", ".rdf")
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
ELEMENT = re.compile(r"<(?:[A-Za-z][\w.-]{0,30}:)?([A-Za-z][\w.-]*)")
MARKUP = re.compile(r"<(?:\?xml|!doctype|!--|html|head|body|error)", re.IGNORECASE)
RSS_1 = re.compile(r"purl\.org/rss/1\.0/[\"']|my\.netscape\.com/rdf")
HTML_ROOTS = ("html", "head", "meta", "title", "body", "main", "article", "div")


def format_of(source: Source, options: ReadOptions, named: bool) -> Format | None:
    """None for a file that no reader takes. `named` is false inside a folder or a zip."""
    kind = SUFFIXES.get(source.suffix)
    if str(source.plain_name).lower() in MIND_VECTORS:
        return Format.VECTORS
    if kind is None and not named and source.suffix not in UNSETTLED:
        return None
    opening = source.opening
    if kind is Format.TEXT:
        # Spreadsheets save tab-separated tables as .txt.
        return Format.DELIMITED if _has_header(opening, options, lines=1) else kind
    root = _root(opening) if opening.startswith("<") else None
    if root in ("rss", "feed") or (root == "rdf" and RSS_1.search(opening)):
        return Format.FEED
    if kind not in (None, Format.FEED, Format.PAGE):
        refuse_error_page(source, kind.value)
        return kind
    if re.match(r"[\[\s]*\{\s*\"|\[\s*\]\s*\Z", opening):
        return Format.JSON
    if kind:
        return kind
    if root in HTML_ROOTS or opening[:14].lower() == "<!doctype html":
        return Format.PAGE
    if not named:
        return None
    if root != "rdf":
        refuse_error_page(source, "a feed or an article")
    if opening.startswith(("PAR1", "PK\x03\x04")):
        return Format.PARQUET if opening.startswith("PAR1") else Format.WORKBOOK
    return Format.DELIMITED if not source.suffix or _has_header(opening, options, 50) else None


def refuse_error_page(source: Source, expected: str) -> None:
    """Servers answer a refused download with a page, which gets saved under the file's name."""
    if MARKUP.match(source.opening):
        start = " ".join(source.opening[:150].split())
        raise UnreadableError(
            f"is an XML or HTML page, not {expected}: it begins {start!r}. "
            "Check that its address needs no log-in, and download it again."
        )


def _root(opening: str) -> str | None:
    found = ELEMENT.search(COMMENT.sub("", opening))
    return found[1].lower() if found else None


def _has_header(opening: str, options: ReadOptions, lines: int) -> bool:
    return any(
        len(recognise(re.split(r"[,;\t|]", line), options.columns)) > 1
        for line in opening.splitlines()[:lines]
        if len(line) < 5_000 and not line.rstrip().endswith((".", "?", "!"))
    )
