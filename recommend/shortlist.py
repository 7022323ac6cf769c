"""The few hundred articles that are worth a model's time, out of however many there are."""

import numpy as np
import polars as pl

from newsdata.tables import TEXT_FIELDS
from recommend.corpus import Corpus
from recommend.impressions import HOUR
from recommend.trends import Moments, Trends

FROM_EACH_SOURCE = 200
# The archive is drawn on only if the last week has fewer than this many times what was asked for.
LIVE_HOURS, LIVE_ENOUGH = 7 * 24, 5
# An article of this age in hours needs twice the overlap of a new one.
RELATED_AGE = 72


def shortlist(
    trends: Trends, out: np.ndarray, read: np.ndarray, followed: np.ndarray, hour: int, k: int
) -> np.ndarray:
    """Of the articles that are `out`: the newest, the trending, and those near `followed`.

    It holds no article that was read, and no text twice, nor a text that was read.
    """
    corpus = trends.corpus
    out = np.setdiff1d(out, read)
    live = out[trends.activity.last_live[out] >= (hour - LIVE_HOURS) * HOUR]
    if len(live) >= LIVE_ENOUGH * k:
        out = live
    hours = np.full(len(out), hour)
    at = Moments(out, hours, hours)
    age, recent = trends.age(at), trends.recent_clicks(at)
    merits = [-age, np.where(recent > 0, recent, np.nan)]
    if len(followed):
        subjects = corpus.graph.subjects
        interest = subjects[followed].sum(axis=0)
        related = (subjects @ (interest + 0.2 * (interest @ corpus.graph.adjacency)))[out]
        categories = corpus.categories
        filed = np.bincount(categories[followed], minlength=categories.max() + 1)[categories[out]]
        for merit in (related, filed * (categories[out] > 0)):
            merits.append(np.where(merit > 0, merit / (1 + age / RELATED_AGE), np.nan))
    orders = [out[np.argsort(-m, kind="stable")[: np.isfinite(m).sum()]] for m in merits]
    count = max(FROM_EACH_SOURCE, k)
    while True:
        chosen = np.unique(np.concatenate([order[:count] for order in orders]))
        chosen = chosen[~np.isin(_fingerprints(corpus, chosen), _fingerprints(corpus, read))]
        if len(without_repeats(corpus, chosen)) >= k or count >= len(out):
            return chosen
        count *= 4


def without_repeats(corpus: Corpus, articles: np.ndarray) -> np.ndarray:
    """The places of the first article with each text."""
    return np.sort(np.unique(_fingerprints(corpus, articles), return_index=True)[1])


def _fingerprints(corpus: Corpus, articles: np.ndarray) -> np.ndarray:
    """Equal for texts that differ only in case and spacing, or for one body under two titles."""
    whole = pl.concat_str(TEXT_FIELDS, separator=" ", ignore_nulls=True)
    # A short body may be a stock line, such as a notice to subscribers, that many articles share.
    text = pl.when(pl.col("body").str.len_chars() > 400).then("body").otherwise(whole)
    plain = text.str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()
    return corpus.articles[articles].select(plain.hash()).to_series().to_numpy()
