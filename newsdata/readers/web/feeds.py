"""RSS, Atom and JSON Feed."""

import html
import io
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from newsdata.fetching.secrets import Secrets
from newsdata.fetching.urls import is_url, without_credentials
from newsdata.readers import limits
from newsdata.readers.markup import one_line, paragraphs, plain
from newsdata.readers.name_lists import author_names, texts_of
from newsdata.readers.results import Part, Problem, ReadOptions, UnreadableError
from newsdata.readers.source import Source
from newsdata.readers.web.feed_images import entry_image, first_image
from newsdata.readers.web.items import Item, read_items, resolve_link, skip_items

# A longer description is taken as the body, since many feeds put the whole article there.
LONGEST_ABSTRACT = 1_000
ROOT = re.compile(rb"<(?:\w{1,30}:)?(rss|feed|RDF)[\s>]")
ITEM = re.compile(rb"<(/?)(?:\w{1,30}:)?(?:item|entry)[\s>]")
ENTITY = re.compile(rb"""<!ENTITY\s+(\w+)\s+(?:"([^"<%]*)"|'([^"'<%]*)')\s*>""")
MEDIA = re.compile(rb"(</?media:)(?=(?:title|description|category|keywords)[\s/>])")
REFERENCES = re.compile(rb"(?:&#(?:[0-9]{1,20}|[xX][0-9a-fA-F]{1,20});)+")
UTF8 = {"content-type": "application/xml; charset=utf-8"}
# In Blogger's older exports, a category with this prefix gives an entry's kind, such as `post`.
BLOGGER_KIND = "http://schemas.google.com/blogger/2008/kind#"


def read_feed(source: Source, options: ReadOptions) -> Iterator[Part]:
    import feedparser
    from feedparser.encodings import convert_to_utf8

    charset = source.charset_override(options.encoding)
    headers = {"content-type": "application/xml" + f"; charset={charset}" * bool(charset)}
    data = source.whole(limits.DOCUMENT_BYTES)
    try:
        # A blank line before the XML declaration would hide the encoding that it names.
        data = convert_to_utf8(headers, data.lstrip(b" \t\r\n"), {})
        if not (root := ROOT.search(data)):
            source.refuse_error_page("a feed")
            raise UnreadableError("is not an RSS or Atom feed." if source.opening else "is empty.")
        body, complete = _complete_items(_repair(data[root.start() :]), root[1])
        # Pass a stream, because feedparser may take bytes as the name of a file to open.
        stream = io.BytesIO(_safe_doctype(data[: root.start()], body) + body)
        feed = feedparser.parse(
            stream, response_headers=UTF8, sanitize_html=False, resolve_relative_uris=False
        )
    except (ValueError, LookupError, AttributeError, TypeError, OverflowError, AssertionError):
        raise UnreadableError("is XML too broken to read as a feed.") from None
    # An entry of Atom inherits the feed's authors. In RSS those are the feed's editors.
    authors = feed.feed.get("authors") if root[1] == b"feed" else None
    items: list[Item] = []
    left_out = defaultdict[str, list[Item]](list)
    for entry in feed.entries:
        reason = _skip_reason(entry)
        (left_out[reason] if reason else items).append(
            _feed_item(entry, feed.feed, authors, source)
        )
    # A feed that was saved to a file still gives its own URL, which may hold secrets.
    own = [_text(link, "href") for link in feed.feed.get("links", []) if link.get("rel") == "self"]
    secrets = Secrets(source.user_url, source.url, *own[:1])
    yield from read_items(source.name, items, options, secrets)
    for reason, others in left_out.items():
        yield from skip_items(source.name, others, reason)
    if not complete:
        cause = f"is cut off after {len(feed.entries)} items. Get it again."
        yield Problem(source.name, None, cause)


def is_json_feed(value: object) -> bool:
    return isinstance(value, dict) and "jsonfeed.org/version" in str(value.get("version"))


def read_json_feed(source: Source, feed: dict[str, Any], options: ReadOptions) -> Iterator[Part]:
    source.check_size(limits.DOCUMENT_BYTES)
    if not isinstance(entries := feed.get("items"), list):
        raise UnreadableError("is a JSON Feed with no list of items.")
    items = [_json_item(e if isinstance(e, dict) else {}, feed, source) for e in entries]
    secrets = Secrets(source.user_url, source.url, _text(feed, "feed_url"))
    yield from read_items(source.name, items, options, secrets)


def _safe_doctype(prolog: bytes, body: bytes) -> bytes:
    """A new DOCTYPE with the prolog's XML entities. Any entity but short plain text is refused."""
    found = ENTITY.findall(prolog)
    declared = {name: html.unescape((one or other).decode()).encode() for name, one, other in found}
    if len(found) < prolog.count(b"<!ENTITY") or any(
        len(text.decode()) > limits.ENTITY_CHARACTERS or re.search(rb'[&<>"%]', text)
        for text in declared.values()
    ):
        raise UnreadableError(
            "declares an XML entity that names a file, markup or another entity, or is past the "
            f"limit of {limits.ENTITY_CHARACTERS} characters. Take out its <!DOCTYPE>."
        )
    if not declared:
        return b""
    uses = Counter(re.findall(rb"&(\w+);", body))
    size = len(body) + sum(uses[name] * len(text) for name, text in declared.items())
    limits.check_size(size, len(body), limits.DOCUMENT_BYTES)
    lines = [b'<!ENTITY %s "%s">\n' % pair for pair in declared.items()]
    return b"<!DOCTYPE feed [\n%s]>\n" % b"".join(lines)


def _repair(body: bytes) -> bytes:
    """Work around two faults of feedparser.

    It takes a photo's caption for the article's text. And it stops at a reference to an invalid
    character, such as either half of an emoji's surrogate pair.
    """
    return REFERENCES.sub(_characters, MEDIA.sub(rb"\1unused-", body))


def _characters(references: re.Match[bytes]) -> bytes:
    numbers = references[0].lower().replace(b"&#", b"").split(b";")[:-1]
    codes = (int(n[1:], 16) if n.startswith(b"x") else int(n) for n in numbers)
    halves = "".join(chr(code) for code in codes if code <= sys.maxunicode)
    text = halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    return b"".join(b"&#%d;" % ord(character) for character in text)


def _complete_items(body: bytes, root: bytes) -> tuple[bytes, bool]:
    """The feed without a last item that is cut off, and whether the feed was complete.

    The shortened item would otherwise be stored as a correction.
    """
    tags = list(ITEM.finditer(body))
    closing = re.compile(rb"</(?:\w{1,30}:)?%s\s*>" % root)
    if closing.search(body, tags[-1].end() if tags else 0):
        return body, True
    return (body[: tags[-1].start()] if tags and not tags[-1][1] else body), False


def _skip_reason(entry: Any) -> str | None:
    """Why an entry is skipped, if it is. A blog's export also has drafts, comments and settings."""
    terms = [_text(tag, "term") for tag in entry.get("tags", [])]
    kinds = [term.removeprefix(BLOGGER_KIND) for term in terms if term.startswith(BLOGGER_KIND)]
    kind = (kinds[0] if kinds else _text(entry, "blogger_type") or "post").lower()
    if kind != "post":
        return f"not articles ({kind[:40]})"
    status = _text(entry, "blogger_status").lower() or "live"
    # RFC 5023's app:draft. feedparser keeps whatever prefix the feed gives it.
    if any(key.rpartition("_")[2] == "draft" and _text(entry, key) == "yes" for key in entry):
        status = "draft"
    elif _text(entry, "blogger_trashed"):
        status = "trash"
    return None if status == "live" else f"not published ({status[:40]})"


def _feed_item(entry: Any, feed: Any, feed_authors: object, source: Source) -> Item:
    guid, link = _text(entry, "id"), _text(entry, "link")
    # feedparser uses the guid as a missing link, even a guid such as 42.
    link = "" if link == guid and "://" not in link else link
    contents = [_plain_text(content) for content in entry.get("content", [])]
    # feedparser copies the content to a missing summary, but gives that copy no `summary_detail`.
    summary = _plain_text(entry["summary_detail"]) if "summary_detail" in entry else ""
    title = _plain_text(entry["title_detail"]) if "title_detail" in entry else ""
    details = entry.get("title_detail") or entry.get("summary_detail") or {}
    tags = [_text(tag, "label") or _text(tag, "term") for tag in entry.get("tags", [])]
    tags = [tag for tag in tags if not tag.startswith(BLOGGER_KIND)]
    name = one_line(html.unescape(_text(feed, "title")))
    item = Item(
        title=one_line(title),
        url=resolve_link(source, link, _text(feed, "link")),
        category=one_line(html.unescape(next(filter(None, tags), ""))),
        published_at=_text(entry, "published") or _text(entry, "updated"),
        revised=_text(entry, "updated"),
        source=one_line(_text(entry.get("source"), "title")) or name,
        language=_text(entry, "language") or _text(details, "language") or _text(feed, "language"),
        guid=without_credentials(guid, source.user_url) if "://" in guid else guid,
        site=_text(feed, "link") or _text(feed, "id") or name,
        # feedparser has already joined a link to the feed's xml:base.
        relative=not is_url(link) or bool(_text(details, "base")),
        image_url=entry_image(entry),
        base=_text(details, "base")
        or source.url
        or (link if is_url(link) else _text(feed, "link")),
        authors=author_names(_authors(entry), feed_authors),
        tags=[html.unescape(tag) for tag in tags],
        expires_at=_text(entry, "validity_end") or _text(entry, "expired"),
    )
    return _with_text(item, summary, max(contents, key=len, default=""))


def _authors(entry: Any) -> object:
    """An entry's authors. feedparser may leave the end of an email address in a name."""
    authors = entry.get("authors", [])
    return _text(entry, "author") if len(authors) == 1 and "email" in authors[0] else authors


def _json_item(entry: dict[str, Any], feed: dict[str, Any], source: Source) -> Item:
    guid, home, tags = _text(entry, "id"), _text(feed, "home_page_url"), entry.get("tags")
    link = _text(entry, "url") or (guid if "://" in guid else "")
    first = tags[0] if isinstance(tags, list) and tags else ""
    item = Item(
        title=one_line(_text(entry, "title")),
        url=resolve_link(source, link, home),
        category=one_line(first) if isinstance(first, str) else "",
        published_at=_text(entry, "date_published") or _text(entry, "date_modified"),
        revised=_text(entry, "date_modified"),
        source=_text(feed, "title"),
        language=_text(entry, "language") or _text(feed, "language"),
        guid=without_credentials(guid, source.user_url) if "://" in guid else guid,
        site=home or _text(feed, "title"),
        relative=not is_url(link),
        image_url=_text(entry, "image")
        or _text(entry, "banner_image")
        or first_image(_raw(entry, "content_html")),
        base=source.url or (link if is_url(link) else home),
        authors=author_names(
            *(each.get(k) for each in (entry, feed) for k in ("authors", "author"))
        ),
        tags=texts_of(tags),
    )
    content = plain(_raw(entry, "content_html")) or paragraphs(_raw(entry, "content_text"))
    return _with_text(item, _text(entry, "summary"), content)


def _with_text(item: Item, summary: str, content: str) -> Item:
    """Decide which text is the abstract and which is the body. Feeds put either in either place."""
    if content and content != summary:
        item.abstract, item.body = summary, content
    elif len(summary) > LONGEST_ABSTRACT or not item.title:
        item.body = summary
    else:
        item.abstract = summary
    return item


def _plain_text(details: Any) -> str:
    """The plain text of a title, summary or content, according to its content type."""
    kind, value = _text(details, "type"), _raw(details, "value")
    if "html" in kind:
        return plain(value)
    return paragraphs(value) if kind.startswith("text") else ""


def _text(record: object, key: str) -> str:
    return one_line(_raw(record, key))


def _raw(record: object, key: str) -> str:
    # Use `dict.get`, because feedparser's own `get` may return another key's value, with a warning.
    value = dict.get(record, key) if isinstance(record, dict) else None
    return value if isinstance(value, str) else ""
