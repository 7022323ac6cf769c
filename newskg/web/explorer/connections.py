"""How two entities connect, and the sentences that prove it."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from django.core.paginator import Page, Paginator

from newsdata.sql.listing import Article
from newskg.visibility import is_public
from newskg.web.explorer import drawings
from newskg.web.explorer.claims import Claim, Row, Viewer, marked
from newskg.web.site.text import Run

PATHS = 4
# Some of the best paths may not be for this viewer.
PATHS_TRIED = 10
SENTENCES_A_PAGE = 25
ARTICLES = 8
ARTICLES_TRIED = 30
ALTERNATIVES = 4
# A line's end, or a stop after a word that is too long to be "Mr." or "Inc.".
SENTENCE_END = re.compile(r'\n|(?<=[^\sA-Z.]{3}[.!?]) +|(?<=[.!?]["”]) +')
LONGEST_QUOTATION = 600


class Named(NamedTuple):
    """What was typed, the entity that it was taken for, and others that it may mean."""

    text: str
    entity: Row | None
    others: list[Row]


class Path(NamedTuple):
    stops: list[Row]
    hops: list[Claim]


@dataclass(frozen=True)
class Connection:
    paths: list[Path]
    drawing: str
    page: Page
    sentences: list[Claim]
    """Those on this page, of the sentences that relate the two."""
    articles: list[tuple[Article, list[Run]]]
    """The latest that mention both. Those with a sentence that names both come first, with it."""


def named(viewer: Viewer, text: str, before: str = "") -> Named:
    """By id, or else the best match. A misspelt name is only given suggestions.

    `before` is the id that the field last meant. It holds over a namesake until the text changes.
    """
    if not text:
        return Named(text, None, [])
    if entity := viewer.graph.get(text):
        return Named(text, entity, [])
    if before and (entity := viewer.graph.get(before)) and entity["name"] == text:
        return Named(text, entity, [])
    found = viewer.graph.search(text, 1 + ALTERNATIVES)
    if found and not found[0]["guessed"]:
        return Named(text, found[0], list(found[1:]))
    return Named(text, None, list(found))


def connection(viewer: Viewer, first: Row, second: Row, number: str | None) -> Connection:
    pair = {"from": first["id"], "to": second["id"]}
    rows = viewer.graph.named("paths", pair | {"limit": PATHS_TRIED})
    paths = []
    for _, group in groupby(zip(rows, viewer.claims(rows), strict=True), lambda h: h[0]["path"]):
        hops = [claim for _, claim in group]
        if all(hops):
            paths.append(_path(first, list(filter(None, hops))))
    del paths[PATHS:]
    shared = viewer.graph.named("shared_articles", pair | {"limit": ARTICLES_TRIED})
    articles = viewer.articles(row["article_id"] for row in shared).values()
    quoted = [(article, _naming_both(article, first, second)) for article in articles]
    facts = viewer.graph.named(
        "evidence_between", pair | {"limit": viewer.storage.settings.graph.query_rows}
    )
    told = [fact for fact in facts if viewer.staff or is_public(fact["relation"], "extracted")]
    page = Paginator(told, SENTENCES_A_PAGE).get_page(number)
    return Connection(
        paths,
        drawings.of_claims((hop for path in paths for hop in path.hops), first, second),
        page,
        viewer.relations(page.object_list),
        sorted(quoted, key=lambda pair: not pair[1])[:ARTICLES],
    )


def _naming_both(article: Article, first: Row, second: Row) -> list[Run]:
    for sentence in SENTENCE_END.split(f"{article.abstract or ''}\n{article.body or ''}"):
        if len(sentence) <= LONGEST_QUOTATION:
            runs = marked(sentence, first, second)
            if sum(bool(run.entity_id) for run in runs) == 2:
                return runs
    return []


def _path(start: Row, hops: list[Claim]) -> Path:
    stops = [start]
    for hop in hops:
        stops.append(hop.object if hop.subject["id"] == stops[-1]["id"] else hop.subject)
    return Path(stops, hops)
