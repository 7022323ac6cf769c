"""Why an article is in a feed. A reason states only what the graph, the text or the log shows."""

import time
from datetime import UTC, datetime

import numpy as np

from recommend.impressions import HOUR
from recommend.models.base import Model
from recommend.paths import GraphPath, PathFinder
from recommend.trends import Moments, Trends

TREND_HOURS = 24
FEWEST_CLICKS = 3
# A trending article is among this share of those that were clicked at all.
TRENDING_SHARE = 0.25
LONGEST_TITLE = 80


class Reasons:
    def __init__(self, trends: Trends, model: Model, history: np.ndarray, hour: int) -> None:
        self.trends, self.corpus, self.model, self.hour = trends, trends.corpus, model, hour
        self.history = history
        self.paths = PathFinder(self.corpus.graph, self.history) if len(self.history) else None

    def explain(self, articles: np.ndarray) -> list[str]:
        hours = np.full(len(articles), self.hour)
        clicks = self.trends.clicks_between(self.hour - TREND_HOURS, self.hour)
        bar = np.quantile(clicks[clicks > 0], 1 - TRENDING_SHARE) if clicks.any() else 0
        at = Moments(articles, hours, hours)
        ever = self.trends.clicks(at)
        alike = self.model.nearest_reads(self.corpus, articles, self.history)
        period = f"the last {TREND_HOURS} hours"
        if time.time() > (self.hour + 1) * HOUR:
            period = f"the {TREND_HOURS} hours to {_date(self.hour * HOUR):%Y-%m-%d %H:%M} UTC"
        reasons = []
        for index, article in enumerate(articles.tolist()):
            path = self.paths.best(article) if self.paths else None
            trend = f"{_count(clicks[article], 'click')} in {period}."
            choices = (
                path and not path.through_hub and self._told(path),
                clicks[article] >= max(bar, FEWEST_CLICKS) and f"Trending: {trend}",
                alike[index] >= 0
                and f"Its text is like {self._title(alike[index])}, which you read.",
                path and self._told(path),
                self._category(article),
                clicks[article] > 0 and f"Being read: {trend}",
                ever[index] > 0
                and f"Read by others earlier: {_count(ever[index], 'click')} so far.",
            )
            reasons.append(next(filter(None, choices), None) or self._age(article))
        return reasons

    def _told(self, path: GraphPath) -> str:
        opening = f"You read {self._title(path.read)}, which mentions {path.start}"
        if path.fact is None:
            return f"{opening}; so does this."
        return f"{opening}; {path.fact}; this mentions {path.end}".removesuffix(".") + "."

    def _category(self, article: int) -> str | None:
        categories = self.corpus.categories
        same = np.count_nonzero(categories[self.history] == categories[article])
        if not categories[article] or not same:
            return None
        name = self.corpus.articles["category"][article]
        return f"Filed under {name}, like {same} of your last {_count(len(self.history), 'read')}."

    def _age(self, article: int) -> str:
        verb = "First seen" if np.isnan(self.corpus.published[article]) else "Published"
        since = _date(self.trends.activity.available[article])
        ranked = "its text and its age" if self.model.personal else "its age"
        return f"{verb} on {since:%Y-%m-%d}. It has no clicks yet, so it is ranked by {ranked}."

    def _title(self, article: int) -> str:
        title = self.corpus.titles(np.array([article]))[0] or self.corpus.ids[int(article)]
        if len(title) > LONGEST_TITLE:
            title = title[:LONGEST_TITLE].rsplit(" ", 1)[0] + "…"
        return f"“{title}”"


def _date(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _count(number: float, noun: str) -> str:
    return f"{round(number):,} {noun}{'' if round(number) == 1 else 's'}"
