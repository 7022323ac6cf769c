"""WordPress's export (WXR). It looks like a feed, but holds every row of the table of posts."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from newsdata.fetching.secrets import Secrets
from newsdata.readers.name_lists import author_names
from newsdata.readers.records import read_records
from newsdata.readers.results import Part, Problem, ReadOptions, Record
from newsdata.readers.source import Source
from newsdata.readers.web.items import (
    Item,
    card_fields,
    item_id,
    public_fields,
    resolve_link,
    skip_items,
)
from newsdata.readers.xml_elements import Element, elements
from newsdata.tables import LIST_FIELDS

# Plug-ins keep orders, form entries and settings as "published" posts of types of their own.
ARTICLE_TYPE = re.compile(r"post|(.*[_-])?(article|story|stories|news|opinion|column)s?")
CONTENT = "{http://purl.org/rss/1.0/modules/content/}encoded"
FIELDS = ("title", "abstract", "body", "url", "category", "source", "language")


def read_wordpress(source: Source, options: ReadOptions) -> Iterator[Part]:
    others = defaultdict[str, list[Item]](list)
    records = _records(source, options, others)
    first = next(records, None)
    if first is None and len(others) <= 1:
        # There are no posts, and at most one other type. The user exported that type, so read it.
        others.clear()
        records = _records(source, options, None)
    if first or not others:
        records = chain([first] if first else [], records)
        # This module names the columns, so the user's `--column` choices do not apply.
        yield from read_records(source, records, replace(options, columns={}), "item")
    for kind, items in others.items():
        yield from skip_items(source.name, items, f"not articles (post_type: {kind[:40]})")


def _records(
    source: Source, options: ReadOptions, others: defaultdict[str, list[Item]] | None
) -> Iterator[Record | Problem]:
    """Yield the posts. If `others` is given, posts that are not articles are put there instead."""
    secrets, channel, ids = Secrets(source.user_url, source.url), None, set()
    pictures, authors = _attachments(source, options), {}
    for number, post in enumerate(elements(source, options, "item"), 1):
        if isinstance(post, Problem):
            yield post
            continue
        if channel is None:
            parent = next(post.iterancestors(), post)
            channel, authors = _channel(parent), _display_names(parent)
        item, kind = _item(post, channel, source), _text(post, "{*}post_type") or "post"
        if others is not None and not ARTICLE_TYPE.fullmatch(kind):
            others[kind].append(Item(item.title, url=item.url, guid=item.guid, site=item.site))
            continue
        # Use the id that the site's feed would give. A post that repeats a guid goes by its link.
        name = item_id(item)
        name = item_id(replace(item, guid="")) if name in ids else name
        ids.add(name)
        fields = public_fields(item, secrets)
        cells = {"id": name, **{field: fields[field] for field in FIELDS}, "post_type": kind}
        card = card_fields(source.name, _with_card(item, post, pictures, authors), secrets, options)
        cells["image_url"] = card["image_url"]
        cells |= {field: card[field] and json.dumps(card[field]) for field in LIST_FIELDS}
        cells["published_at"] = item.published_at
        cells["revised_at"] = _in_gmt(post, "post_modified_gmt")
        cells["post_status"] = _text(post, "{*}status")
        cells["post_password"] = "yes" if _text(post, "{*}post_password") else ""
        yield number, {column: cell or None for column, cell in cells.items()}


def _channel(channel: Element) -> Item:
    """The fields that all the site's posts share."""
    name = html.unescape(_text(channel, "title"))
    return Item(source=name, language=_text(channel, "language"), site=_text(channel, "link"))


def _item(post: Element, channel: Item, source: Source) -> Item:
    """A post's fields. The texts keep their markup, which `read_records` removes."""
    excerpts = [text.text for text in post.iterfind("{*}encoded") if text.tag != CONTENT]
    sections = [c.text for c in post.iterfind("category") if c.get("domain") in (None, "category")]
    stated = _text(post, "pubDate")
    # A post with no GMT date has the year -0001 in `pubDate`. Only its local time is known.
    stated = stated if re.search(r" [12]\d{3} ", stated) else _text(post, "{*}post_date")
    return replace(
        channel,
        title=_text(post, "title"),
        abstract=next(filter(None, excerpts), ""),
        body=_text(post, CONTENT),
        url=resolve_link(source, _text(post, "link"), channel.site),
        category=html.unescape(next(filter(None, sections), "")),
        published_at=_in_gmt(post, "post_date_gmt") or stated,
        guid=_text(post, "guid"),
    )


def _attachments(source: Source, options: ReadOptions) -> dict[str, str]:
    """Each attachment's URL, by its number. An attachment may come after the post that shows it."""
    posts = (post for post in elements(source, options, "item") if not isinstance(post, Problem))
    return {_text(p, "{*}post_id"): url for p in posts if (url := _text(p, "{*}attachment_url"))}


def _display_names(channel: Element) -> dict[str, str]:
    """Each author's name, by the login with which a post names them."""
    authors = channel.iterfind("{*}author")
    return {_text(a, "{*}author_login"): _text(a, "{*}author_display_name") for a in authors}


def _with_card(
    item: Item, post: Element, pictures: dict[str, str], authors: dict[str, str]
) -> Item:
    """A post's item with its featured picture, authors and tags."""
    meta = {
        _text(m, "{*}meta_key"): _text(m, "{*}meta_value") for m in post.iterfind("{*}postmeta")
    }
    logins = [(creator.text or "").strip() for creator in post.iterfind("{*}creator")]
    tags = [tag.text or "" for tag in post.iterfind("category") if tag.get("domain") == "post_tag"]
    return replace(
        item,
        image_url=pictures.get(meta["_thumbnail_id"], "") if "_thumbnail_id" in meta else "",
        base=item.url or item.site,
        authors=author_names([authors.get(login) or login for login in logins]),
        tags=[html.unescape(tag) for tag in tags],
    )


def _in_gmt(post: Element, name: str) -> str:
    time = _text(post, f"{{*}}{name}")
    return f"{time}Z" if time and not time.startswith("0000") else ""


def _text(parent: Element, path: str) -> str:
    return (parent.findtext(path) or "").strip()
