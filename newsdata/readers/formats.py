"""The table of file formats, and format detection by a file's extension and first bytes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pkgutil import resolve_name

from newsdata.readers.press import is_press_download
from newsdata.readers.results import Part, ReadOptions, UnreadableError
from newsdata.readers.source import Source
from newsdata.readers.tabular.columns import recognise_header


@dataclass(frozen=True)
class Format:
    label: str
    """The format's name in messages."""
    suffixes: str
    reader: str
    """`module:function` in this package, imported when a file needs it."""
    timed: bool = False
    """Whether crafted input can make the parser hang. If so, it runs in `worker.py`'s process."""

    def read(self, source: Source, options: ReadOptions) -> Iterator[Part]:
        return resolve_name(f"newsdata.readers.{self.reader}")(source, options)


FORMATS = {
    "delimited": Format("a table", ".csv .tsv .tab", "delimited:read_delimited"),
    "json": Format("JSON", ".json .jsonl .ndjson", "json_files:read_json"),
    "parquet": Format("Parquet", ".parquet", "parquet:read_parquet"),
    "workbook": Format("a workbook", ".xlsx .xlsm", "excel:read_workbook"),
    "feed": Format("a feed", ".rss .atom", "web.feeds:read_feed", timed=True),
    "page": Format("a page", ".html .htm .xhtml", "web.pages:read_page", timed=True),
    "wordpress": Format("a WordPress export", ".wxr", "wordpress:read_wordpress"),
    "nitf": Format("NITF", ".nitf", "nitf:read_nitf"),
    "warc": Format("a WARC file", ".warc", "web.warc:read_warc"),
    "press": Format("a press database's download", "", "press:read_press_text"),
    "vectors": Format("vectors", "", "mind:read_vectors"),
}
# Text files are not in `FORMATS`, since all the text files of a folder are read together.
SUFFIXES = {suffix: name for name, kind in FORMATS.items() for suffix in kind.suffixes.split()}
SUFFIXES |= {".txt": "text", ".text": "text"}
MIND_VECTORS = ("entity_embedding.vec", "relation_embedding.vec")
# In a folder, a file with one of these extensions is read only if its content shows a format.
AMBIGUOUS_SUFFIXES = ("", ".xml", ".rdf")
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
ELEMENT = re.compile(r"<(?:[A-Za-z][\w.-]{0,30}:)?([A-Za-z][\w.-]*)")
RSS_1 = re.compile(r"purl\.org/rss/1\.0/[\"']|my\.netscape\.com/rdf")
HTML_ROOTS = ("html", "head", "meta", "title", "body", "main", "article", "div")
ERROR_ROOTS = ("error", "errors", "errorresponse", "fault")
WORDPRESS = re.compile(r"""xmlns:\w+\s*=\s*["']https?://wordpress\.org/export/""")
# The root elements of news formats that have no reader.
UNREAD_XML = dict.fromkeys(["newsitem", "newsmessage", "packageitem"], "NewsML-G2")
UNREAD_XML |= {"newsml": "NewsML 1"}
UNREAD_XML |= dict.fromkeys(["urlset", "sitemapindex"], "a sitemap")
# A line in the Common Log Format of nginx and Apache, or the header of the W3C's and IIS's.
ACCESS_LOG = re.compile(
    r'(\S+ ){3,5}\[\d\d/\w{3}/\d{4}:[^\]\n]{8,20}\] "|(#.*\n){0,5}#Fields: .*cs-uri'
)


def format_of(source: Source, options: ReadOptions, named: bool) -> str | None:
    """A key of `FORMATS`, or `text`, or None for a file to skip.

    `named` is true if the user named the file itself, and false inside a folder or a zip.
    """
    kind = SUFFIXES.get(source.suffix)
    if str(source.plain_name).lower() in MIND_VECTORS:
        return "vectors"
    if kind is None and not named and source.suffix not in AMBIGUOUS_SUFFIXES:
        return None
    opening = source.opening
    if ACCESS_LOG.match(opening) and kind in (None, "text", "delimited"):
        raise UnreadableError(
            "is a web server's access log. That names no readers: many share an address, and "
            "robots have one too. Export page views from your analytics, or write a table with "
            "the columns user_id, url and time."
        )
    if kind == "text":
        # Spreadsheets save tab-separated tables as .txt.
        if _has_header(opening, options, lines=1):
            return "delimited"
        return "press" if is_press_download(opening) else kind
    if opening.startswith("WARC/"):
        return "warc"
    root = _root_element(opening) if opening.startswith("<") else None
    if root == "rss" and WORDPRESS.search(opening.partition("<![CDATA[")[0]):
        return "wordpress"
    if root in ("rss", "feed") or (root == "rdf" and RSS_1.search(opening)):
        return "feed"
    if root == "nitf":
        return "nitf"
    if kind not in (None, "feed", "page"):
        source.refuse_error_page(FORMATS[kind].label)
        return kind
    if re.match(r"[\[\s]*\{\s*\"|\[\s*\]\s*\Z", opening):
        return "json"
    if kind:
        return kind
    if root in HTML_ROOTS or opening[:14].lower() == "<!doctype html":
        return "page"
    if not named:
        return None
    if root in ERROR_ROOTS:
        source.refuse_error_page("a feed or an article")
    if root not in (None, "rdf"):
        raise UnreadableError(
            f"is {UNREAD_XML.get(root, f'XML with the root <{root[:40]}>')}, which newskg does not "
            "read. Of XML it reads RSS, Atom, NITF and WordPress's export. Get the articles in "
            "one of those, or as a table."
        )
    if opening.startswith(("PAR1", "PK\x03\x04")):
        return "parquet" if opening.startswith("PAR1") else "workbook"
    if not _has_header(opening, options, lines=1) and is_press_download(opening):
        return "press"
    return "delimited" if not source.suffix or _has_header(opening, options, 50) else None


def _root_element(opening: str) -> str | None:
    found = ELEMENT.search(COMMENT.sub("", opening))
    return found[1].lower() if found else None


def _has_header(opening: str, options: ReadOptions, lines: int) -> bool:
    return any(
        len(recognise_header(re.split(r"[,;\t|]", line), options.columns)) > 1
        for line in opening.splitlines()[:lines]
        if len(line) < 5_000 and not line.rstrip().endswith((".", "?", "!"))
    )
