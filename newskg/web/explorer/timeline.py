"""When an entity was in the news: a chart, and the articles with what they state of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from django.core.paginator import Page, Paginator
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format

from newsdata.sql.listing import Article
from newskg.visibility import says
from newskg.web.charts import Chart, Point, chart
from newskg.web.explorer.claims import Row, Viewer, marked
from newskg.web.site.text import Run

DAY = timedelta(days=1)
# No zone's midnight on these days lies outside what a datetime can hold.
FIRST_DAY, LAST_DAY = date(2, 1, 1), date(9997, 12, 31)
# Each bar's length, the longest span in days that it is used for, and how it is named.
STEPS = (("day", 70, "j M Y"), ("week", 400, "j M Y"), ("month", 2200, "M Y"), ("year", 10**7, "Y"))
QUOTES = 2


class Entry(NamedTuple):
    article: Article
    mentions: int
    quotes: list[list[Run]]


@dataclass(frozen=True)
class Timeline:
    chart: Chart | None
    """None while everything lies on one day."""
    step: str
    page: Page
    entries: list[Entry]


def timeline(
    viewer: Viewer,
    entity: Row,
    length: int,
    number: str | None = None,
    first: date | None = None,
    last: date | None = None,
) -> Timeline:
    """`first` and `last` are days in the site's time zone. The chart always shows all of time."""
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
        Entry(article, row["mentions"], _quotes(article, row["facts"], entity))
        for row in rows
        if (article := articles.get(row["article_id"]))
    ]
    return Timeline(*_chart(days, entity["id"]), page, entries)


def _quotes(article: Article, sentences: list[str], entity: Row) -> list[list[Run]]:
    kept = [each for each in sentences if each != article.title and says(article, each)]
    return [marked(sentence, entity) for sentence in kept[:QUOTES]]


def _chart(days: Counter[date], entity_id: str) -> tuple[Chart | None, str]:
    if len(days) < 2:
        return None, "day"
    span = (max(days) - min(days)).days
    step, _, form = next(each for each in STEPS if span <= each[1])
    counts: Counter[date] = Counter()
    for day, count in days.items():
        counts[_start(day, step)] += count
    address = reverse("explorer:timeline", args=[entity_id])
    points = [
        Point(
            date_format(start, form), counts[start] or None, f"{address}?first={start}&last={end}"
        )
        for start, end in _periods(min(days), max(days), step)
    ]
    return chart(points, "{:,.0f}".format, least_top=2), step


def _periods(first: date, last: date, step: str) -> Iterator[tuple[date, date]]:
    start, longest = _start(first, step), {"day": 1, "week": 7, "month": 31, "year": 366}[step]
    while start <= last:
        following = _start(start + longest * DAY, step)
        yield start, following - DAY
        start = following


def _start(day: date, step: str) -> date:
    return {
        "day": day,
        "week": day - day.weekday() * DAY,
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }[step]


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_current_timezone())
