"""The three parts of an entity's page: its neighbourhood, its facts and its timeline."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from django.core.paginator import Page, Paginator
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format

from newsdata.ontology import OPEN_RELATION, relation_phrase
from newsdata.sql.listing import Article
from newskg.visibility import Row, is_public, says
from newskg.web.charts import Chart, Point, make_chart
from newskg.web.explorer import drawings
from newskg.web.explorer.claims import Claim, Viewer, mark_entities
from newskg.web.explorer.news import event_claims
from newskg.web.site.articles import TextRun

NEIGHBOURS_PER_STEP = 12
LINES_BETWEEN_NEIGHBOURS = 10
DAY = timedelta(days=1)
# In every time zone, midnight on these days is still within the range of a datetime.
FIRST_DAY, LAST_DAY = date(2, 1, 1), date(9997, 12, 31)
# For the chart: the period of a bar, the longest span in days that uses it, and its date format.
STEPS = (("day", 70, "j M Y"), ("week", 400, "j M Y"), ("month", 2200, "M Y"), ("year", 10**7, "Y"))
QUOTES = 2


@dataclass(frozen=True)
class EntityNeighbourhood:
    centre: Row
    neighbours: list[tuple[Row, Claim]]
    """Each neighbour, with the most specific claim about the pair that this viewer may see."""
    drawing: str
    skip: int
    more: int | None
    """The `skip` of the next step, or None if there are no more neighbours."""


@dataclass(frozen=True)
class FactPage:
    kinds: list[tuple[str, str, int]]
    """Each relation type that this viewer may see: its name, its phrase and its count."""
    page: Page
    claims: list[Claim]

    @property
    def total(self) -> int:
        return sum(count for _, _, count in self.kinds)


class TimelineEntry(NamedTuple):
    article: Article
    mentions: int
    quotes: list[list[TextRun]]


@dataclass(frozen=True)
class EntityTimeline:
    chart: Chart | None
    """None if all the articles are from one day."""
    step: str
    page: Page
    entries: list[TimelineEntry]


def load_neighbourhood(viewer: Viewer, centre: Row, skip: int = 0) -> EntityNeighbourhood:
    """An entity's closest neighbours, after the first `skip`, and their drawing."""
    rows = viewer.graph.named(
        "neighbours", {"entity": centre["id"], "limit": NEIGHBOURS_PER_STEP + 1, "skip": skip}
    )
    ids = list(dict.fromkeys(row["id"] for row in rows))
    rows_shown = [row for row in rows if row["id"] in ids[:NEIGHBOURS_PER_STEP]]
    known: dict[str, list[Claim]] = {}
    for row, claim in zip(rows_shown, viewer.claims(rows_shown), strict=True):
        if claim:
            known.setdefault(row["id"], []).append(claim)
    # An event says more of a pair than that they share a sentence.
    for claim in event_claims(viewer, centre["id"]):
        other = claim.object if claim.subject["id"] == centre["id"] else claim.subject
        if other["id"] in known:
            known[other["id"]].append(claim)
    best = {key: min(claims, key=_vagueness) for key, claims in known.items()}
    neighbours = [(c.subject if c.subject["id"] == key else c.object, c) for key, c in best.items()]
    among = viewer.graph.named("among", {"ids": ",".join(best), "limit": LINES_BETWEEN_NEIGHBOURS})
    # An inferred relation often only mirrors a stated one, as "is married to" does.
    others = [claim for claims in known.values() for claim in claims if claim.origin != "inferred"]
    lines = [*best.values(), *sorted(others, key=_vagueness), *viewer.co_occurrences(among)]
    more = skip + NEIGHBOURS_PER_STEP if ids[NEIGHBOURS_PER_STEP:] else None
    drawing = drawings.of_claims(viewer, lines, centre)
    return EntityNeighbourhood(centre, neighbours, drawing, skip, more)


def load_facts(
    viewer: Viewer, entity_id: str, length: int, number: str | None = None, only: str | None = None
) -> FactPage:
    """Page `number` of an entity's relations. With `only`, those of that one type."""
    stored: Counter[str] = Counter()
    visible: Counter[str] = Counter()
    for row in viewer.graph.named("relation_counts", {"entity": entity_id}):
        if viewer.staff or is_public(row["relation"], None):
            stored[row["relation"]] += row["relations"]
            if viewer.staff or is_public(row["relation"], row["origin"]):
                visible[row["relation"]] += row["relations"]
    wanted = [kind for kind in visible if only in (None, kind)]
    page = Paginator(range(sum(stored[kind] for kind in wanted)), length).get_page(number)
    claims = []
    if wanted:
        asked = {"entity": entity_id, "relation": ",".join(wanted), "limit": length}
        claims = viewer.relations(viewer.graph.named("relations", asked | {"skip": page[0]}))
    kinds = [
        (kind, "other verbs" if kind == OPEN_RELATION else relation_phrase(kind), count)
        for kind, count in visible.items()
    ]
    return FactPage(kinds, page, claims)


def load_timeline(
    viewer: Viewer,
    entity: Row,
    length: int,
    number: str | None = None,
    first: date | None = None,
    last: date | None = None,
) -> EntityTimeline:
    """Page `number` of the articles that mention an entity, and a chart of their dates.

    `first` and `last` are days in the site's time zone. They limit the list, but not the chart.
    """
    days: Counter[date] = Counter()
    zone, earliest, latest = timezone.get_current_timezone(), *map(_midnight, (FIRST_DAY, LAST_DAY))
    for row in viewer.graph.named("activity", {"entity": entity["id"]}):
        seconds = min(max(row["epoch_seconds"], earliest.timestamp()), latest.timestamp())
        days[datetime.fromtimestamp(seconds, zone).date()] += row["articles"]
    total = sum(n for day, n in days.items() if (first or day) <= day <= (last or day))
    page = Paginator(range(total), length).get_page(number)
    window = {"since": first and _midnight(first), "until": last and _midnight(last + DAY)}
    paging = {"limit": length, "skip": (page.number - 1) * length}
    rows = viewer.graph.named("timeline", {"entity": entity["id"], **window, **paging})
    articles = viewer.articles(row["article_id"] for row in rows)
    entries = [
        TimelineEntry(article, row["mentions"], _quotes(article, row["facts"], entity))
        for row in rows
        if (article := articles.get(row["article_id"]))
    ]
    return EntityTimeline(*_timeline_chart(days, entity["id"]), page, entries)


def _vagueness(claim: Claim) -> tuple[int, bool, int]:
    """A sort key: typed relations first, then events, then co-occurrences, then free verbs."""
    rank = 1 if claim.event_id else 2 if claim.is_co_occurrence else 3 if claim.predicate else 0
    return rank, not claim.sentence, -(claim.support or 0)


def _quotes(article: Article, sentences: list[str], entity: Row) -> list[list[TextRun]]:
    kept = [each for each in sentences if each != article.title and says(article, each)]
    return [mark_entities(sentence, entity) for sentence in kept[:QUOTES]]


def _timeline_chart(days: Counter[date], entity_id: str) -> tuple[Chart | None, str]:
    if len(days) < 2:
        return None, "day"
    span = (max(days) - min(days)).days
    step, _, form = next(each for each in STEPS if span <= each[1])
    counts: Counter[date] = Counter()
    for day, count in days.items():
        counts[_period_start(day, step)] += count
    address = reverse("explorer:timeline", args=[entity_id])
    points = [
        Point(
            date_format(start, form), counts[start] or None, f"{address}?first={start}&last={end}"
        )
        for start, end in _periods(min(days), max(days), step)
    ]
    return make_chart(points, "{:,.0f}".format, min_top=2), step


def _periods(first: date, last: date, step: str) -> Iterator[tuple[date, date]]:
    start = _period_start(first, step)
    longest = {"day": 1, "week": 7, "month": 31, "year": 366}[step]
    while start <= last:
        following = _period_start(start + longest * DAY, step)
        yield start, following - DAY
        start = following


def _period_start(day: date, step: str) -> date:
    return {
        "day": day,
        "week": day - day.weekday() * DAY,
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }[step]


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_current_timezone())
