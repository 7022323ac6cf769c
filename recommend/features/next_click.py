"""The features of a feed's candidates, exact to the second.

A live feed, `evaluate --replay` and the training of `fusion` all call `next_click_features`, on a
`FeedContext` that knows nothing after its moment. So there is no leakage, and no skew between
training and serving.

To add a feature, add it to one of the functions below, with a name that starts with its group in
`SIGNAL_OF_GROUP`. Values must be finite, also for an empty history and a site with no clicks. A
saved model lists its features by name, so it ignores a new one. Add a changed formula under a new
name, because a saved model would score wrongly with it, and with no error.
"""

import numpy as np

from recommend.behaviour.histories import Reader
from recommend.behaviour.stream import DAY, HOUR, MINUTE, NONE, VISIT_GAP, RecentClicks, latest
from recommend.features.profile import ContentProfile, CoReading
from recommend.features.similarity import Columns
from recommend.feed.snapshot import FeedContext
from recommend.matrices import row_products, summed
from recommend.ragged import spans

# A feature's name starts with its group. The signal is what a reason may credit it to.
SIGNAL_OF_GROUP = {
    "trend": "trend",
    "age": "fresh",
    "passed": "other",
    "readers": "readers",
    "category": "category",
    "text": "text",
    "entities": "graph",
    "ties": "ties",
    "story": "story",
    "event": "event",
    # These describe the reader and the moment, and are the same for all candidates.
    "context": "other",
}
GRAPH_GROUPS = ("entities", "ties", "story", "event")
# These weights rank a feed until a model is trained, and are where its training starts.
UNTRAINED_WEIGHTS = {
    "trend_mix": 1.4,
    "readers_after_last_lift": 0.9,
    "readers_by_history": 0.3,
    "passed_earlier": -0.4,
    "passed_last": -0.4,
    "age_fresh": 1.5,
    "text": 2.0,
    "entities": 1.0,
    "ties": 0.5,
    "story": 0.3,
    "event": 0.3,
    "category_share": 1.4,
}

HALF_LIVES = {"1m": MINUTE, "5m": 5 * MINUTE, "30m": 30 * MINUTE, "3h": 3 * HOUR, "12h": 12 * HOUR}
# `trend_mix` is the share of clicks, averaged over these half-lives. The added clicks keep the
# few latest clicks of a quiet site from looking like a trend.
TREND_MIX, ADDED_CLICKS = {"5m": 0.6, "30m": 0.3, "3h": 0.07, "12h": 0.03}, 10
# Decay by the number of later clicks, with a half-life of 40, suits any amount of traffic.
BY_RANK = np.exp2(np.arange(-399, 1) / 40)
# What the site showed at a reader's click is inferred from this many clicks just before it.
CLICKS_BEFORE, OWN_CLICKS = 100, 30
# Smoothing: the site's shares of categories count as much as this many of a reader's reads.
PRIOR_READS = 5
# Longer times between clicks count as these.
LONGEST_PAUSE, LONGEST_GAP = 6 * HOUR, 30 * DAY


def next_click_features(
    context: FeedContext,
    reader: Reader,
    articles: np.ndarray,
    profile: ContentProfile,
    co_reading: CoReading,
) -> dict[str, np.ndarray | float]:
    """Each feature has a value for each of `articles`, or one value for all of them."""
    counter = _Counter(context, articles)
    times = np.minimum(reader.click_times, context.now)
    visit = reader.visit_length(context.now)
    return {
        **_trend(context.recent, counter, context.now - times[-1] if len(times) else np.inf),
        **_age(context, profile.read, times, visit, articles),
        **_passed_over(context.recent, reader, visit, counter),
        **_readers(context.recent, co_reading, counter),
        **_categories(context, reader, visit, articles),
        **_content(context, profile, articles),
        **_context(context, reader, times, visit),
    }


def group_of(feature: str) -> str:
    return feature.partition("_")[0]


def signal_of(feature: str) -> str:
    return SIGNAL_OF_GROUP[group_of(feature)]


class _Counter:
    """Sums the weights of the window's clicks for each candidate."""

    def __init__(self, context: FeedContext, articles: np.ndarray) -> None:
        self.size = len(articles) + 1
        # 0 stands for any other article, and the last cell for `NONE`.
        self.table = np.zeros(len(context.articles.corpus) + 1, dtype=np.int64)
        self.table[articles] = np.arange(1, self.size)
        self.table[context.uncounted] = 0
        self.slots = self.table[context.recent.clicks.articles]
        recent = context.recent
        self.counts = {name: self(recent.decayed(span)) for name, span in HALF_LIVES.items()}
        self.totals = {name: recent.total(span) for name, span in HALF_LIVES.items()}
        self.shares = {n: (self.counts[n] + 0.03) / (self.totals[n] + 1) for n in HALF_LIVES}

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        """`weights` are those of the latest clicks."""
        return np.bincount(latest(self.slots, len(weights)), weights, self.size)[1:]

    def of(self, articles: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self.table[articles], weights, self.size)[1:]


def _trend(recent: RecentClicks, counter: _Counter, gap: float) -> Columns:
    """Shares of the site's clicks, and who made them. `gap` is since the reader's last click."""
    clicks, counts, totals = recent.clicks, counter.counts, counter.totals
    columns = {f"trend_{name}": np.log(share) for name, share in counter.shares.items()}
    mix = sum(part * counts[n] / (totals[n] + ADDED_CLICKS) for n, part in TREND_MIX.items())
    columns["trend_mix"] = np.log1p(mix / (0.001 + 2 / (totals["12h"] + ADDED_CLICKS)))
    ranked = np.sort(columns["trend_mix"])
    ahead = len(ranked) - ranked.searchsorted(columns["trend_mix"], side="right")
    columns["trend_rank"] = np.log1p(ahead)
    last = latest(clicks.weights, len(BY_RANK))
    columns["trend_40_clicks"] = np.log(counter(last * latest(BY_RANK, len(last))) + 0.03)
    columns["trend_window"] = np.log1p(counter(clicks.weights))
    idle = np.full(counter.size, 2 * DAY, dtype=np.float32)
    np.minimum.at(idle, counter.slots, recent.ages)
    columns["trend_idle"] = np.log1p(idle[1:])
    weights = recent.decayed(HALF_LIVES["30m"])
    gaps = latest(clicks.gaps, len(weights))
    # An article that starts visits is on the front page, or comes from outside links.
    for name, kind in ("entry", gaps > VISIT_GAP), ("newcomers", gaps == np.inf):
        usual = (own := weights * kind).sum() / (totals["30m"] + 1e-9)
        columns[f"trend_{name}"] = (counter(own) + usual) / (counts["30m"] + 1)
    # Those who click after a similar pause are at a similar point of their visits.
    apart = np.log(
        (np.minimum(gaps, LONGEST_PAUSE) + 10) / np.float32(min(gap, LONGEST_PAUSE) + 10)
    )
    alike = np.exp(-apart * apart)
    for name in "5m", "30m":
        weights = recent.decayed(HALF_LIVES[name])
        own = weights * latest(alike, len(weights))
        columns[f"trend_same_pause_{name}"] = np.log((counter(own) + 0.1) / (own.sum() + 1))
    weights = recent.decayed(HALF_LIVES["3h"])
    onwards = weights * (latest(clicks.gaps, len(weights)) <= VISIT_GAP)
    continued = counter.of(latest(clicks.previous, len(weights)), onwards)
    columns["trend_continued"] = (continued + 0.5) / (counts["3h"] + 1)
    return columns


def _age(
    context: FeedContext, read: np.ndarray, times: np.ndarray, visit: int, articles: np.ndarray
) -> Columns:
    """The article's age, and whether it came out after the reader's last click and last visit."""
    dates = context.articles.dates[articles]
    behind = np.maximum(context.newest - dates, 0) if context.newest > -np.inf else dates * 0
    columns = {"age": np.log1p(context.ages(articles)), "age_fresh": 1 / (1 + behind / DAY)}
    for name, earlier in ("click", times), ("visit", times[: len(times) - visit]):
        since = dates - earlier[-1] if len(earlier) else dates * 0
        columns[f"age_since_{name}"] = np.sign(since) * np.log1p(np.abs(since) / MINUTE)
    # Front pages and lists put articles of the same age side by side.
    apart = np.abs(dates - context.articles.dates[read[-1]]) if len(read) else dates * 0
    columns["age_from_last_read"] = np.log1p(apart / MINUTE)
    return columns


def _passed_over(recent: RecentClicks, reader: Reader, visit: int, counter: _Counter) -> Columns:
    """How prominent each candidate was when the reader chose other articles.

    A log of clicks does not say what was shown, but what others clicked just then was on display.
    """
    clicks, times = recent.clicks, latest(reader.click_times, OWN_CLICKS)
    ends = clicks.times.searchsorted(times)
    lengths = np.minimum(ends, CLICKS_BEFORE)
    rows, own = spans(ends - lengths, lengths), np.arange(len(times)).repeat(lengths)
    weights = clicks.weights[rows]
    cells = np.bincount(
        own * counter.size + counter.slots[rows], weights, len(times) * counter.size
    )
    seen = np.log1p(cells.astype(np.float32).reshape(-1, counter.size)[:, 1:])
    earlier, now = np.split(seen, [max(len(times) - visit, 0)])
    chosen = latest(reader.read[reader.timed], OWN_CLICKS)
    agreeing = np.bincount(own, weights * (clicks.articles[rows] == chosen[own]), len(times))
    # Some readers take what everyone takes, and some seek out other things.
    mainstream = np.log(agreeing[lengths > 0] + 0.5) if lengths.any() else np.ones(1)
    return {
        "passed_this_visit": np.log1p(now.sum(axis=0)),
        "passed_earlier": np.log1p(earlier.sum(axis=0)),
        "passed_most": earlier.max(axis=0, initial=0),
        "passed_last": seen[-1:].sum(axis=0),
        "passed_times": np.log1p(np.count_nonzero(seen, axis=0)),
        "context_mainstream": mainstream.mean(keepdims=True),
        "context_last_mainstream": mainstream[-1:],
    }


def _readers(recent: RecentClicks, co_reading: CoReading, counter: _Counter) -> Columns:
    """What others read after, before and beside the reader's articles, against its usual share."""
    clicks, (rows, weights, is_last) = co_reading.clicks, co_reading.transitions
    on_last, last_weights = co_reading.on_last_read
    after, before = clicks.articles[rows], clicks.previous[on_last]
    lately = is_last * np.exp2(-latest(recent.ages, len(clicks))[rows] / HALF_LIVES["30m"])
    columns = {}
    for name, articles, own, span in (
        ("after_last", after, weights * is_last, "3h"),
        ("after_last_lately", after, clicks.weights[rows] * lately, "30m"),
        ("after_earlier", after, weights * ~is_last, "3h"),
        ("before_last", before, last_weights * (before != NONE), "3h"),
    ):
        counts, expected = counter.of(articles, own), own.sum() * counter.shares[span]
        columns[f"readers_{name}"] = np.log1p(3 * counts)
        columns[f"readers_{name}_lift"] = np.log((counts + 1) / (expected + 1))
    for name, own in zip(("visit", "history"), co_reading.similar_readers, strict=True):
        total, one_click = own.sum(), 1 / (counter.totals["3h"] + 1)
        lift = (counter(own) / (total + 1e-9) + one_click) / (counter.shares["3h"] + one_click)
        columns[f"readers_by_{name}"] = np.log(lift) * (total > 0)
    continued, opened = (weights * is_last).sum(keepdims=True), last_weights.sum(keepdims=True)
    columns["context_last_readers"] = np.log1p(opened)
    columns["context_last_continued"] = (continued + 0.4) / (opened + 1)
    return columns


def _categories(context: FeedContext, reader: Reader, visit: int, articles: np.ndarray) -> Columns:
    """The category's share of the reader's reads, against its share of everyone's."""
    index, clicks = context.articles, context.recent.clicks[-2000:]
    weights = clicks.weights
    if len(context.uncounted):
        weights = weights * ~np.isin(clicks.articles, context.uncounted, kind="table")
    site = np.bincount(index.categories[clicks.articles], weights, index.category_count)
    own = index.categories[articles]
    usual, filed = (site[own] + 1) / (site.sum() + len(site)), own > 0
    columns = {"trend_category": np.log(usual) * filed}
    for name, count in ("long", 200), ("recent", 15), ("visit", visit), ("last", 1):
        read = index.categories[latest(reader.read, count)]
        same = np.bincount(read, minlength=len(site))[own]
        ratio = (same / usual + PRIOR_READS) / (len(read) + PRIOR_READS)
        columns[f"category_{name}"] = np.log(ratio) * filed
    return columns


def _content(context: FeedContext, profile: ContentProfile, articles: np.ndarray) -> Columns:
    """Words, entities, ties, stories and events in common with the reads."""
    index, last, one = context.articles, profile.read[-1:], np.ones(len(profile.read[-1:]))
    words = row_products(index.words, articles, profile.words, summed(index.words, last, one))
    entities = profile.entities, summed(index.subjects, last, one), profile.ties
    names = "text", "text_last", "entities", "entities_last", "ties"
    products = [*words, *row_products(index.subjects, articles, *entities)]
    return {
        **{name: np.sqrt(np.minimum(p, 1)) for name, p in zip(names, products, strict=True)},
        "story": np.log1p(profile.stories(articles)),
        "event": np.log1p(row_products(index.events, articles, profile.events)[0]),
        "category_share": profile.categories[index.categories[articles]],
    }


def _context(
    context: FeedContext, reader: Reader, times: np.ndarray, visit: int
) -> dict[str, float]:
    now, index = context.now, context.articles

    def log_gap(earlier: np.ndarray, end: float) -> float:
        return np.log1p(min(end - earlier[-1], LONGEST_GAP) if len(earlier) else LONGEST_GAP)

    clicked = latest(reader.read[reader.timed], OWN_CLICKS)
    stored = clicked < len(index)
    ages = latest(times, OWN_CLICKS)[stored] - index.dates[clicked[stored]]
    ages = np.log1p(np.maximum(ages, 0) if len(ages) else [HOUR])
    return {
        "context_history": np.log1p(len(reader.read)),
        "context_today": np.log1p(np.count_nonzero(times > now - DAY)),
        "context_visit": np.log1p(visit),
        "context_since_click": log_gap(times, now),
        "context_since_visit": log_gap(times[: len(times) - visit], now),
        "context_last_gap": log_gap(times[:-1], times[-1] if len(times) else now),
        "context_read_age": ages.mean(),
        "context_last_read_age": ages[-1],
        "context_traffic": np.log1p(context.recent.total(HALF_LIVES["30m"])),
    }
