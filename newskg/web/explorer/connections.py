"""How two entities connect: the paths between them, and the sentences that are the evidence."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import NamedTuple

import polars as pl
from django.core.paginator import Page, Paginator

from kg_build.assemble import SHARED_SENTENCES, naming_both
from kg_build.tables import BuildOutput
from newsdata.ontology import CO_OCCURS
from newsdata.sql.listing import Article
from newskg.visibility import Row, is_public
from newskg.web.explorer import drawings
from newskg.web.explorer.claims import Claim, Viewer, mark_entities
from newskg.web.explorer.news import Event, load_events
from newskg.web.site.articles import TextRun

PATHS = 4
# More paths are fetched than shown, because some may be hidden from this viewer.
PATHS_TRIED = 10
SENTENCES_A_PAGE = 25
ARTICLES = 8
ARTICLES_TRIED = 30
EVENTS = 10
ALTERNATIVES = 4
# A line break, or a full stop after a word that is too long to be "Mr." or "Inc.".
SENTENCE_END = re.compile(r'\n|(?<=[^\sA-Z.]{3}[.!?]) +|(?<=[.!?]["”]) +')
LONGEST_QUOTATION = 600


class NameMatch(NamedTuple):
    """The typed text, the entity that it was resolved to, and other candidates."""

    text: str
    entity: Row | None
    others: list[Row]


class EntityPath(NamedTuple):
    stops: list[Row]
    hops: list[Claim]


@dataclass(frozen=True)
class EntityConnection:
    paths: list[EntityPath]
    drawing: str
    events: list[Event]
    """The latest events in which both take part."""
    page: Page
    sentences: list[Claim]
    """This page of the sentences that relate the two entities."""
    articles: list[tuple[Article, list[TextRun]]]
    """The latest articles that mention both, each with a sentence that names both, if any."""


def resolve_name(viewer: Viewer, text: str, before: str = "") -> NameMatch:
    """Find an entity by id or label, or else by the best match. A misspelt name gets suggestions.

    `before` is the id that the field last resolved to. It wins over another entity of the same name
    until the text changes.
    """
    if not text:
        return NameMatch(text, None, [])
    if entity := viewer.graph.get(viewer.namesakes.find(text) or text):
        return NameMatch(text, entity, [])
    if before and (entity := viewer.graph.get(before)) and entity["name"] == text:
        return NameMatch(text, entity, [])
    found = viewer.graph.search(text, 1 + ALTERNATIVES)
    if found and not found[0]["guessed"]:
        return NameMatch(text, found[0], list(found[1:]))
    return NameMatch(text, None, list(found))


def find_connection(
    viewer: Viewer, first: Row, second: Row, number: str | None
) -> EntityConnection:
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
    quoted = [(article, sentence_naming(article, first, second)) for article in articles]
    facts = viewer.graph.named(
        "evidence_between", pair | {"limit": viewer.storage.settings.graph.query_rows}
    )
    visible = [fact for fact in facts if viewer.staff or is_public(fact["relation"], "extracted")]
    page = Paginator(visible, SENTENCES_A_PAGE).get_page(number)
    return EntityConnection(
        paths,
        drawings.of_claims(viewer, (hop for path in paths for hop in path.hops), first, second),
        load_events(viewer, EVENTS, entity=first["id"], other=second["id"]).items,
        page,
        viewer.relations(page.object_list),
        sorted(quoted, key=lambda pair: not pair[1])[:ARTICLES],
    )


class SharedSentences:
    """The sentences that name both entities, latest article first, as a sequence for Paginator."""

    def __init__(self, viewer: Viewer, first: Row, second: Row) -> None:
        self._viewer, self._pair = viewer, (first, second)
        built = BuildOutput(viewer.storage)
        found = built.use(
            SHARED_SENTENCES, partial(naming_both, first=first["id"], second=second["id"])
        )
        wanted = pl.col("id").is_in(found["article_id"].to_list())
        dates = built.use(
            "articles", lambda rows: rows.filter(wanted).select("id", "dated_at").collect()
        )
        self._places = found.join(dates, left_on="article_id", right_on="id").sort(
            "dated_at", "article_id", pl.col("field") == "body", "field", "sentence_start",
            descending=[True, False, False, True, False],
        )  # fmt: skip

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, part: slice) -> list[Claim]:
        """Leaves out sentences that were edited, moved or deleted since the last build."""
        places = self._places[part].to_dicts()
        articles = self._viewer.articles(place["article_id"] for place in places)
        claims = []
        for place in places:
            article = articles.get(place["article_id"])
            text = getattr(article, place["field"], None) or ""
            names = zip(place["text"], place["start"], strict=True)
            if all(text.startswith(name, start) for name, start in names):
                sentence = " ".join(text[place["sentence_start"] : place["sentence_end"]].split())
                claims.append(Claim(*self._pair, CO_OCCURS, sentence=sentence, article=article))
        return claims


def sentence_naming(article: Article, *entities: Row) -> list[TextRun]:
    """The article's first sentence that names all of these entities, if it has one."""
    for sentence in SENTENCE_END.split(f"{article.abstract or ''}\n{article.body or ''}"):
        if len(sentence) <= LONGEST_QUOTATION:
            runs = mark_entities(sentence, *entities)
            if sum(bool(run.entity_id) for run in runs) == len(entities):
                return runs
    return []


def _path(start: Row, hops: list[Claim]) -> EntityPath:
    stops = [start]
    for hop in hops:
        stops.append(hop.object if hop.subject["id"] == stops[-1]["id"] else hop.subject)
    return EntityPath(stops, hops)
