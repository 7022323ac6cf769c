"""What an HTML page states about its article, in <meta> elements and in JSON-LD."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from newsdata.fetching.urls import absolute_url
from newsdata.readers.card_values import URL_KEYS, image_link, read_flag
from newsdata.readers.name_lists import author_names, split_tags, texts_of
from newsdata.readers.web.items import Item
from newsdata.readers.xml_elements import Element

ARTICLE_TYPE = re.compile("Article|Posting|Page|Report|Review")
# Names of <meta> elements, in lower case, the best first.
IMAGE = ("og:image:secure_url", "og:image", "og:image:url")
OTHER_IMAGE = ("twitter:image", "twitter:image:src")
AUTHOR = ("author", "article:author", "byl", "parsely-author", "dc.creator", "citation_author")
KEYWORDS = ("news_keywords", "keywords")


class PageMetadata:
    def __init__(self, tree: Element) -> None:
        self.meta = [
            ((meta.get("property") or meta.get("name") or "").lower(), meta.get("content", ""))
            for meta in tree.iter("meta")
        ]
        nodes = list(_json_ld_nodes(tree))
        self.articles = [n for n in nodes if ARTICLE_TYPE.search(str(n.get("@type", "Article")))]
        """The top-level JSON-LD nodes that describe the page or its article."""
        self.types = " ".join(str(node.get("@type", "")) for node in nodes)
        """The types of all top-level JSON-LD nodes."""
        self._by_id = {str(node["@id"]): node for node in nodes if "@id" in node}
        self._base = next(iter(tree.xpath("//base/@href")), "")

    def values(self, *names: str) -> list[str]:
        """The contents of the <meta> elements with these names, in the order of the names."""
        return [text for name in names for key, text in self.meta if key == name and text.strip()]

    def with_card(self, item: Item, page_url: str) -> Item:
        """The item with the page's picture, authors, tags, paywall and time of expiry."""
        base = absolute_url(self._base, page_url) or page_url
        pictures = [
            *self.values(*IMAGE),
            *(link for value in self._stated("image") for link in texts_of(value, URL_KEYS)),
            *self.values(*OTHER_IMAGE),
        ]
        expiry = [*self.values("article:expiration_time"), *self._texts("expires")]
        return replace(
            item,
            image_url=next(filter(None, (image_link(link, base) for link in pictures)), ""),
            authors=author_names(*self._stated("author"), *map(self.values, AUTHOR)),
            tags=self._tags(),
            paywalled=self._is_paywalled(),
            expires_at=next(iter(expiry), ""),
        )

    def _tags(self) -> list[str]:
        lists = (self.values("article:tag"), *self._stated("keywords"), *map(self.values, KEYWORDS))
        texts = [html.unescape(text) for text in next(filter(None, map(texts_of, lists)), [])]
        # Where each tag has an element or an item of its own, a comma is part of the tag.
        return split_tags(texts[0]) if len(texts) == 1 else texts

    def _is_paywalled(self) -> bool | None:
        """None if the page does not say. If its statements differ, the article is paywalled."""
        stated = (value for values in self._stated("isAccessibleForFree") for value in values)
        free = [read_flag("paywalled", str(value).rpartition("/")[2]) for value in stated]
        paid = [not flag for flag in free if flag is not None]
        tiers = (read_flag("paywalled", tier) for tier in self.values("article:content_tier"))
        return max([*paid, *(flag for flag in tiers if flag is not None)], default=None)

    def _texts(self, key: str) -> list[str]:
        return [text for value in self._stated(key) for text in texts_of(value)]

    def _stated(self, key: str) -> Iterator[list[Any]]:
        """Each article node's values of a property, with references to other nodes followed."""
        for node in self.articles:
            values = node[key] if isinstance(node.get(key), list) else [node.get(key)]
            yield [
                self._by_id.get(str(value.get("@id")), {}) | value
                if isinstance(value, dict)
                else value
                for value in values
            ]


def _json_ld_nodes(tree: Element) -> Iterator[dict[str, Any]]:
    for script in tree.xpath("//script[@type='application/ld+json']/text()"):
        try:
            data = json.loads(script, strict=False)
        except (ValueError, RecursionError):
            continue
        nodes = data.get("@graph", data) if isinstance(data, dict) else data
        yield from (
            n for n in (nodes if isinstance(nodes, list) else [nodes]) if isinstance(n, dict)
        )
