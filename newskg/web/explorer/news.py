"""Events, quotes and stories, ready for display.

`Graph` decides what a viewer may see. For a visitor, an event that is `sentence_only` comes without
its kind, parties and values, so no template can put it into our own words.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from newsdata.errors import NotFound
from newsdata.ontology import EVENT_KINDS
from newsdata.sql.listing import Article
from newskg.event_visibility import PARTIES
from newskg.visibility import EVENT_HOP, SENSITIVE_EVENT_KINDS, Row
from newskg.web.explorer import wording
from newskg.web.explorer.claims import Claim, Viewer, mark_entities, summary_runs
from newskg.web.site.articles import TextRun
from newskg.wording import money

HARMLESS_KINDS = tuple(kind for kind in EVENT_KINDS if kind not in SENSITIVE_EVENT_KINDS)
EVENTS_DRAWN = 60
QUOTATION_MARKS = frozenset('"“”«»„‘')
LAST_PAGE = 1_000_000
T = TypeVar("T")


@dataclass(frozen=True)
class OpenPage(Generic[T]):
    """A page of a list that is too costly to count. It has what `pager.html` needs."""

    items: list[T]
    number: int
    has_next: bool

    @property
    def has_previous(self) -> bool:
        return self.number > 1

    @property
    def has_other_pages(self) -> bool:
        return self.has_previous or self.has_next

    @property
    def previous_page_number(self) -> int:
        return self.number - 1

    @property
    def next_page_number(self) -> int:
        return self.number + 1


@dataclass(frozen=True)
class Report:
    id: str
    status: str
    sentence_only: bool
    details: list[str]
    sentence: str
    runs: list[TextRun]
    article: Article

    @property
    def status_words(self) -> str:
        return wording.status_words(self.status, self.sentence_only)


@dataclass(frozen=True)
class Event:
    id: str
    status: str
    sentence_only: bool
    """Whether this viewer may see only its sentences. It then has no summary and no details."""
    title: str
    summary: list[TextRun]
    details: list[str]
    date: str
    place: Row | None
    latest: Report
    """The report that best shows its status."""
    reports: list[Report]
    acquittals: list[Report]

    @property
    def status_words(self) -> str:
        return wording.status_words(self.status, self.sentence_only)


@dataclass(frozen=True)
class Quote:
    id: str
    text: str
    direct: bool
    speaker: Row | None
    attribution: str | None
    """What the article calls the speaker there, such as "she" or "a spokesman"."""
    article: Article

    @property
    def through(self) -> str | None:
        """The article's words for whoever spoke for an organization, or for an unknown speaker."""
        names = [self.speaker["name"], *self.speaker["aliases"]] if self.speaker else []
        is_person = self.speaker and self.speaker["type"] == "Person"
        return None if is_person or self.attribution in names else self.attribution

    @property
    def has_marks(self) -> bool:
        """Whether reported speech has some exact words in it."""
        return not QUOTATION_MARKS.isdisjoint(self.text)


def page_number(text: str | None) -> int:
    """The first page, unless `text` is a sensible number."""
    text = text or ""
    return int(text) if text.isdecimal() and len(text) < 8 and 0 < int(text) <= LAST_PAGE else 1


def load_events(
    viewer: Viewer, length: int, number: str | None = None, **filters: Any
) -> OpenPage[Event]:
    page = page_number(number)
    rows = viewer.graph.events(
        limit=length, skip=(page - 1) * length, public=not viewer.staff, **filters
    )
    return OpenPage(_events(viewer, rows), page, rows.truncated)


def load_event(viewer: Viewer, event_id: str) -> Event:
    return _only(_events(viewer, [viewer.graph.event(event_id, public=not viewer.staff)]))


def event_claims(viewer: Viewer, entity_id: str) -> list[Claim]:
    """The entity's latest harmless events with another party, as edges to draw."""
    rows = viewer.graph.events(
        entity_id, kind=HARMLESS_KINDS, limit=EVENTS_DRAWN, public=not viewer.staff
    )
    pairs = [row for row in rows if entity_id in (row["actor_id"], row["target_id"])]
    entities, articles = _entities(viewer, pairs), viewer.articles(r["article_id"] for r in pairs)
    relation, origin = EVENT_HOP
    return [
        Claim(
            *(actor, target, relation),
            origin=origin,
            **{name: row[name] for name in ("kind", "status", "support", "sentence")},
            event_id=row["id"],
            article=article,
        )
        for row in pairs
        if (actor := entities.get(row["actor_id"]))
        and (target := entities.get(row["target_id"]))
        and (article := articles.get(row["article_id"]))
    ]


def load_quotes(
    viewer: Viewer, length: int, number: str | None = None, **filters: Any
) -> OpenPage[Quote]:
    page = page_number(number)
    rows = viewer.graph.quotes(limit=length, skip=(page - 1) * length, **filters)
    return OpenPage(_quotes(viewer, rows), page, rows.truncated)


def load_quote(viewer: Viewer, quote_id: str) -> Quote:
    return _only(_quotes(viewer, [viewer.graph.quote(quote_id)]))


def load_stories(
    viewer: Viewer, length: int, number: str | None = None, **filters: Any
) -> OpenPage[Row]:
    page = page_number(number)
    rows = viewer.graph.stories(limit=length, skip=(page - 1) * length, **filters)
    return OpenPage(list(rows), page, rows.truncated)


def load_story(viewer: Viewer, article_id: str) -> tuple[Row, list[Article]]:
    """The story of an article, and its articles in order. A story's id is its first article's."""
    story = _only(viewer.graph.stories(article=article_id))
    return story, list(viewer.articles(story["article_ids"]).values())


def _events(viewer: Viewer, rows: Sequence[Row]) -> list[Event]:
    entities = _entities(viewer, rows)
    reports = (report for row in rows for report in (*row["reports"], *row["acquittals"]))
    articles = viewer.articles(report["article_id"] for report in reports)
    events = (_event(row, entities, articles) for row in rows)
    return [event for event in events if event]


def _event(row: Row, entities: Mapping[str, Row], articles: Mapping[str, Article]) -> Event | None:
    """None if its articles were deleted since the row was read."""
    actor, target, place = (entities.get(row[f"{party}_id"]) for party in PARTIES)
    sentence_only = row["kind"] is None

    def reports_of(listed: Sequence[Row]) -> list[Report]:
        return [
            Report(
                *(report["id"], report["status"], sentence_only),
                details=[*_details(report), *filter(None, [wording.date_words(report["date"])])],
                sentence=report["sentence"],
                runs=mark_entities(report["sentence"], *filter(None, (actor, target))),
                article=articles[report["article_id"]],
            )
            for report in listed
            if report["article_id"] in articles
        ]

    if not (reports := reports_of(row["reports"])):
        return None
    evidence = row["article_id"], row["sentence"]
    return Event(
        *(row["id"], row["status"], sentence_only),
        title=row["summary"] or "What the articles say",
        summary=[] if sentence_only else summary_runs(row["kind"], actor, target),
        details=_details(row),
        date=wording.date_words(row["date"]),
        place=place,
        latest=next((r for r in reports if (r.article.id, r.sentence) == evidence), reports[-1]),
        reports=reports,
        acquittals=reports_of(row["acquittals"]),
    )


def _details(row: Row) -> list[str]:
    """An event's or a report's post, score or offence, its stake and its sum."""
    texts = (
        row["detail"],
        row.get("share") and f"a stake of {wording.percent_words(row['share'])}",
        row["amount"] and money(row["amount"], row["currency"]),
    )
    return [text for text in texts if text]


def _entities(viewer: Viewer, events: Sequence[Row]) -> Mapping[str, Row]:
    return viewer.graph.many(filter(None, (e[f"{p}_id"] for e in events for p in PARTIES)))


def _quotes(viewer: Viewer, rows: Sequence[Row]) -> list[Quote]:
    speakers = viewer.graph.many(filter(None, (row["speaker_id"] for row in rows)))
    articles = viewer.articles(row["article_id"] for row in rows)
    return [
        Quote(
            *(row["id"], row["text"], row["direct"]),
            *(speakers.get(row["speaker_id"]), row["attribution"], article),
        )
        for row in rows
        if (article := articles.get(row["article_id"])) and viewer.may_read(article, row["text"])
    ]


def _only(found: Sequence[T]) -> T:
    if not found:
        raise NotFound("It is no longer in the graph.")
    return found[0]
