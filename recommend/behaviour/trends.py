"""How articles were faring at an impression's hour. Nothing here looks past that hour.

These counts serve the benchmarks' protocols. Feeds count by the second, in `stream`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from recommend.behaviour.activity import Activity
from recommend.behaviour.impressions import HOUR, hour_of
from recommend.behaviour.tally import HOURS, Tally
from recommend.ragged import Ragged, renumbered

HALF_LIVES = (1.0, 6.0, 48.0)
EXPOSURE_HALF_LIVES = (0.25, *HALF_LIVES, np.inf)
SALIENT_ENTITIES = 8
DENSE_STAMPS = 32

# A / T for an article of age A, and the mean time of its clicks as a share of A, falling.
_SPANS = np.geomspace(0.5, 200, 200)
_MEAN_SHARES = 1 / _SPANS - 1 / np.expm1(_SPANS)


@dataclass(frozen=True)
class Moments:
    """Articles, each at an hour. Exposure counts before `now`, and clicks before `known`."""

    articles: np.ndarray
    now: np.ndarray
    known: np.ndarray

    def distinct(self) -> tuple["Moments", np.ndarray]:
        """Without repeats, and where each went. The hour settles `known`."""
        hours, width = self.now - self.now.min(initial=HOURS), self.articles.max(initial=0) + 1
        stamps = hours * width + self.articles
        # A table of all stamps is quicker than a sort, unless they lie far apart.
        close = stamps.max(initial=0) < DENSE_STAMPS * len(stamps)
        found, back = renumbered(stamps) if close else np.unique(stamps, return_inverse=True)
        first = np.empty(len(found), dtype=np.int64)
        first[back] = np.arange(len(back))
        return Moments(self.articles[first], self.now[first], self.known[first]), back


def lift(counts: np.ndarray, prior: float = 1.0) -> np.ndarray:
    """A smoothed log click rate: clicks over the clicks that chance would have given.

    [n, (clicks, expected), half-lives] -> [n, half-lives]. Clicks that came with no impression
    add nothing to `expected`, so there it is the log of the count.
    """
    return np.log((counts[:, 0] + prior) / (counts[:, 1] + prior))


def saturation(clicks: np.ndarray, mean_time: np.ndarray, age: np.ndarray) -> np.ndarray:
    """Fit C(t) = eta (1 - exp(-t / T)) by maximum likelihood; gives [(eta, T), articles].

    The likelihood needs only the number of clicks and their mean time, which can be had as of
    any hour. Clicks that have not begun to slow are given a T of twice the age.
    """
    span = np.interp(-mean_time / age, -_MEAN_SHARES, _SPANS)
    return np.stack([clicks / -np.expm1(-span), age / span])


class Trends:
    def __init__(self, activity: Activity) -> None:
        self.activity, self.corpus = activity, activity.corpus

    def age(self, at: Moments) -> np.ndarray:
        """Hours since publication, or else since the first logged time, or else since ingestion."""
        shown, read = self._firsts[:, at.articles]
        logged = np.fmin(
            np.where(shown < (at.now + 1) * HOUR, shown, np.nan),
            np.where(read < at.known * HOUR, read, np.nan),
        )
        undated = np.where(np.isnan(logged), self.corpus.ingested[at.articles], logged)
        published = self.corpus.published[at.articles]
        return np.fmax(at.now - np.where(np.isnan(published), undated, published) / HOUR, 0)

    def lift(self, at: Moments) -> np.ndarray:
        """[articles, half-lives]"""
        return lift(self._clicks.at(at.articles, at.known, at.now))

    def clicks(self, at: Moments) -> np.ndarray:
        """All of each article's clicks so far."""
        return self._totals.at(at.articles, at.known, at.now)[:, 0, 0]

    def popularity(self, at: Moments) -> np.ndarray:
        """PAD-MPFN's Eq. 18; for an article with no timed click, ln(1 + readers so far)."""
        eta, time_constant = self._saturation(at)
        timed = np.log1p(eta / np.where(eta > 1, 3 * time_constant, 1))
        return np.where(eta > 0, timed, np.log1p(self._readers(at)))

    def category_share(self, at: Moments) -> np.ndarray:
        """Of all reads so far, smoothed."""
        filed = self._category_reads.at(self.corpus.categories[at.articles], at.known, at.now)
        every = self._all_reads.at(np.zeros_like(at.articles), at.known, at.now)
        return (filed[:, 0, 0] + 1) / (every[:, 0, 0] + 10)

    def features(self, moments: Moments, graph: bool = True) -> dict[str, np.ndarray]:
        """What a model may know of each candidate's own trend."""
        at, back = moments.distinct()
        clicks = self._clicks.at(at.articles, at.known, at.now)
        all_clicks = self._all_clicks.at(np.zeros_like(at.articles), at.known, at.now)[:, 0]
        age, (eta, time_constant) = self.age(at), self._saturation(at)
        category = self._category_clicks.at(self.corpus.categories[at.articles], at.known, at.now)
        columns = {
            "age": np.log1p(age),
            "fresh": np.exp2(-age / 3),
            "readers": np.log1p(np.maximum(self._readers(at) - self.clicks(at), 0)),
            "saturation": np.log1p(eta / (3 * time_constant)),
            "clicks_to_come": np.log1p(eta * np.exp(-age / time_constant)),
            "category_lift": lift(category, prior=10)[:, -1],
            "staleness": np.log1p(at.now - at.known),
            **self._exposure_features(at),
            **(self._entity_features(at, all_clicks) if graph else {}),
        }
        rates, last_known = lift(clicks), lift(self._clicks.at(at.articles, at.known, at.known))
        for index, hours in enumerate(HALF_LIVES):
            columns |= {
                f"lift_{hours:g}": rates[:, index],
                f"lift_as_known_{hours:g}": last_known[:, index],
                f"click_share_{hours:g}": _share(clicks[:, 0, index], all_clicks[:, index]),
            }
        return {name: values.astype(np.float32)[back] for name, values in columns.items()}

    def _exposure_features(self, at: Moments) -> dict[str, np.ndarray]:
        views, prominence = self._exposure.at(at.articles, at.now, at.now).transpose(1, 2, 0)
        traffic = self._traffic.at(np.zeros_like(at.articles), at.now, at.now)[:, 0].T
        columns = {
            "views": np.log1p(views[-1]),
            "views_as_known": np.log1p(self._exposure.at(at.articles, at.known, at.now)[:, 0, -1]),
        }
        for index, hours in enumerate(EXPOSURE_HALF_LIVES[:-1]):
            columns |= {
                f"exposure_{hours:g}": np.log1p(100 * views[index] / (traffic[index] + 10)),
                f"prominence_{hours:g}": np.log((prominence[index] + 0.1) / (views[index] + 4)),
            }
        return columns

    def _entity_features(self, at: Moments, all_clicks: np.ndarray) -> dict[str, np.ndarray]:
        """The trend of what an article is about, which is all that a brand-new one has."""
        entities = self._salient.take(at.articles)
        rows, count = entities.rows, np.maximum(entities.lengths, 1)
        clicks = self._entity_clicks.at(entities.values, at.known[rows], at.now[rows])
        share = _share(clicks[:, 0, 1], all_clicks[rows, 1])
        return {
            "entity_lift": entities.with_values(lift(clicks, prior=3)[:, -1]).sums() / count,
            "entity_click_share": entities.with_values(share).sums() / count,
        }

    def _saturation(self, at: Moments) -> np.ndarray:
        clicks, hours = self._totals.at(at.articles, at.known, at.now)[:, :, 0].T
        age = self.age(at)
        mean_time = hours / np.maximum(clicks, 1) - (at.now - age)
        return saturation(clicks, mean_time, np.maximum(age - (at.now - at.known), 1))

    def _readers(self, at: Moments) -> np.ndarray:
        return self._reads.at(at.articles, at.known, at.now)[:, 0, 0]

    @cached_property
    def _firsts(self) -> np.ndarray:
        """[(shown, read), articles]"""
        return np.stack([self.activity.first_shown, self.activity.first_read])

    @cached_property
    def _hourly(self) -> dict[str, np.ndarray]:
        """Of the hours whose clicks are known."""
        hourly = self.activity.hourly.filter("labelled")
        return {name: hourly[name].to_numpy() for name in ("article", "hour", "clicks", "expected")}

    def _clicks_by(self, keys: np.ndarray, rows: np.ndarray | slice = slice(None)) -> Tally:
        hourly = self._hourly
        weights = hourly["clicks"][rows], hourly["expected"][rows]
        return Tally(keys, hourly["hour"][rows], weights, HALF_LIVES)

    @cached_property
    def _clicks(self) -> Tally:
        return self._clicks_by(self._hourly["article"])

    @cached_property
    def _all_clicks(self) -> Tally:
        return self._clicks_by(np.zeros_like(self._hourly["article"]))

    @cached_property
    def _category_clicks(self) -> Tally:
        return self._clicks_by(self.corpus.categories[self._hourly["article"]])

    @cached_property
    def _salient(self) -> Ragged:
        return self.corpus.graph.mentioned.head(SALIENT_ENTITIES)

    @cached_property
    def _entity_clicks(self) -> Tally:
        entities = self._salient.take(self._hourly["article"])
        return self._clicks_by(entities.values, entities.rows)

    @cached_property
    def _totals(self) -> Tally:
        articles, hours, clicks = (self._hourly[name] for name in ("article", "hour", "clicks"))
        return Tally(articles, hours, (clicks, clicks * (hours + 0.5)), [np.inf])

    @cached_property
    def _hourly_reads(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Articles, hours, and how many read each in that hour."""
        reads = self.activity.reads
        stamps = hour_of(reads["time"].to_numpy()) * len(self.corpus) + reads["article"].to_numpy()
        stamps, counts = np.unique(stamps, return_counts=True)
        hours, articles = np.divmod(stamps, len(self.corpus))
        return articles, hours, counts

    def _reads_by(self, keys: np.ndarray) -> Tally:
        """`keys` has one for each article of the corpus."""
        articles, hours, counts = self._hourly_reads
        return Tally(keys[articles], hours, [counts], [np.inf])

    @cached_property
    def _reads(self) -> Tally:
        return self._reads_by(np.arange(len(self.corpus)))

    @cached_property
    def _category_reads(self) -> Tally:
        return self._reads_by(self.corpus.categories)

    @cached_property
    def _all_reads(self) -> Tally:
        return self._reads_by(np.zeros_like(self.corpus.categories))

    @cached_property
    def _exposure(self) -> Tally:
        """Views, and prominence: a place in a short list is worth more than one in a long list."""
        shown = self.activity.hourly.filter(pl.col("views") > 0)
        articles, hours, *weights = (
            shown[name].to_numpy() for name in ("article", "hour", "views", "prominence")
        )
        return Tally(articles, hours, weights, EXPOSURE_HALF_LIVES)

    @cached_property
    def _traffic(self) -> Tally:
        hours = self.activity.listed.hours
        return Tally(np.zeros_like(hours), hours, [np.ones(len(hours))], EXPOSURE_HALF_LIVES)


def _share(clicks: np.ndarray, of: np.ndarray) -> np.ndarray:
    return np.log1p(200 * clicks / (of + 20))
