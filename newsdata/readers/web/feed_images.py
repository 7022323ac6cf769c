"""The picture of a feed's item."""

import re
from typing import Any

from lxml import etree

from newsdata.readers.card_values import IMAGE_FILE
from newsdata.readers.name_lists import texts_of

# An <img> that is narrower than this is an icon, or counts the feed's readers.
NARROWEST_PICTURE = 50
OTHER_MEDIA_FILE = re.compile(
    r"(?i)\.(mp[34]|m4[av]|m3u8|mov|webm|og[agv]|wav|flv|swf|pdf|zip)($|[?#])"
)


def entry_image(entry: Any) -> str:
    """The widest picture that an RSS or Atom entry attaches, or else the first in its text."""
    enclosures = [link for link in entry.get("links", []) if link.get("rel") == "enclosure"]
    attached = [media for media in entry.get("media_content", []) + enclosures if _is_image(media)]
    for pictures in (attached, entry.get("media_thumbnail", []), [entry.get("image")]):
        widest_first = sorted(
            (p for p in pictures if isinstance(p, dict)), key=_width, reverse=True
        )
        if links := texts_of(widest_first, ("url", "href")):
            return links[0]
    texts = texts_of([*entry.get("content", []), entry.get("summary_detail")], ("value",))
    return next(filter(None, map(first_image, texts)), "")


def first_image(markup: str) -> str:
    """The address of the first picture in some HTML."""
    if "<img" not in markup:
        return ""
    tree = etree.HTML(markup.encode(errors="ignore"), etree.HTMLParser(encoding="utf-8"))
    for image in () if tree is None else tree.iter("img"):
        link, is_small = image.get("src", ""), 0 < _width(image) < NARROWEST_PICTURE
        if IMAGE_FILE.search(link) and not is_small and "emoji" not in link:
            return str(link)
    return ""


def _is_image(media: dict[str, str]) -> bool:
    """Media RSS need not state a type. Such a file is a picture, unless its name says otherwise."""
    if kind := media.get("medium") or media.get("type"):
        return kind.lower().startswith("image")
    link = media.get("url") or media.get("href") or ""
    return not OTHER_MEDIA_FILE.search(link)


def _width(picture: Any) -> int:
    digits = re.match(r"[0-9]{1,6}", picture.get("width") or "")
    return int(digits[0]) if digits else 0
