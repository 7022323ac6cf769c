"""Checking a newly trained version of a model: against most read, and against the live version.

Both checks replay feeds before recent clicks, and compare the reciprocal rank of the clicked
article. Bots may have made most of those clicks, and a version that learnt from bots predicts bots
well. So:

- No reader has more than a few of the clicks.
- The comparison of versions prefers readers who were already in the live version's logs.
- It averages by reader and by article, so that none of them outweighs another.
- If the new version's training data looks like the work of bots, it must do clearly better.
"""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from newsdata.errors import NewskgError
from recommend import registry
from recommend.behaviour.activity import Activity
from recommend.behaviour.impressions import Impressions
from recommend.behaviour.splits import CHECKED
from recommend.dataset import Corpus
from recommend.estimates import Estimate, clusters_of
from recommend.feed.replay import sample
from recommend.feed.snapshot import FeedSnapshot
from recommend.models.base import Model
from recommend.replayed_feeds import (
    MOST_READ,
    ModelFailed,
    logged_clicks,
    replay_feeds,
    replayable,
    snapshot_to_replay,
)
from recommend.versions import Card

logger = logging.getLogger(__name__)

FEED_LENGTH = 10
# A comparison needs this many readers, and this many clicks: of two versions, and with most read.
FEWEST_READERS, FEWEST_CLICKS, FEWEST_FOR_MOST_READ = 10, 50, 100
# It takes at most this many of one reader's clicks, and replays a sample of the latest of those.
MOST_OF_ONE_READER, LATEST_CLICKS, REPLAYED_CLICKS = 20, 20_000, 1_000
# A loss of MRR within two standard errors is tolerated as noise. These are the bounds of that
# tolerance, in points of MRR.
LEAST_TOLERANCE, MOST_TOLERANCE = 0.1, 2.0
# Training data is comparable if it has at least this share of the live version's impressions, and
# of each of its spreads (see `spread_of`).
COMPARABLE = 0.5
# Random clicks have a wide spread but cannot be predicted, so they show as a fall in validation AUC
# of more than these points. A short log's AUC is noisy, so it may also fall by two standard errors.
# Those assume this standard deviation for the AUC of one impression.
MOST_VALIDATION_LOSS, AUC_DEVIATION = 5.0, 30.0
# The spread that is assumed if the live version's card has none and its logs are gone.
UNKNOWN_SPREAD = 20.0


@dataclass(frozen=True)
class PromotionDecision:
    live: bool
    reason: str
    comparable: bool = True
    """Whether the new version's training data is comparable to the live version's."""


class Gate:
    """The checks of a model that has been trained but not yet saved."""

    def __init__(
        self, corpus: Corpus, snapshot: Callable[[], FeedSnapshot], model: Model, device: str
    ) -> None:
        self._corpus, self._load_snapshot = corpus, snapshot
        self._model, self._device = model, device
        self._activity = Activity(corpus, corpus.dataset.logs)

    def against_most_read(self, new: Card) -> Card:
        """The card with the result. A version loses if its whole 95% interval is below zero."""
        clicks = _sample(self._clicks_after(new.until), FEWEST_FOR_MOST_READ)
        basis = "clicks after its training data"
        if clicks is None:
            learnt = logged_clicks(self._activity, new.logs, -np.inf)
            learnt = learnt.filter(pl.col("time") <= new.until)
            end = replayable(self._activity, learnt.tail(int(CHECKED * len(learnt))))
            clicks = _sample(end, FEWEST_FOR_MOST_READ)
            basis = "clicks from the end of its own training data, which flatters it"
        if clicks is None:
            return replace(new, against_most_read="Too few clicks to compare it with most read.")
        ranks = self._reciprocal_ranks(clicks, {new.model: self._model})
        own, rival = ranks[new.model], ranks[MOST_READ]
        gain = Estimate.of(own - rival, clusters_of(clicks["reader"]))
        return replace(
            new,
            loses_to_most_read=bool(gain.beyond_zero and own.mean() < rival.mean()),
            replay_mrr=round(float(own.mean()), 2),
            most_read_mrr=round(float(rival.mean()), 2),
            against_most_read=f"Its MRR@{FEED_LENGTH} is {own.mean():.1f} against "
            f"{rival.mean():.1f} for most read ({gain.value:+z.1f} ±{gain.margin:.1f}), on "
            f"{len(clicks):,} {basis}.",
        )

    def decide(self, new: Card) -> PromotionDecision:
        """Whether it should go live. `new` is from `against_most_read`."""
        models = self._corpus.dataset.models
        if registry.live_version_id(models, new.name) is None:
            return PromotionDecision(True, "It is the first.")
        try:
            live = registry.find(models, new.name)
            if live is None:
                return PromotionDecision(True, "It has nothing to learn.")
            live_model = registry.load(models, live.reference, self._device)
        except NewskgError:
            return PromotionDecision(True, "The version that was live cannot be read.")

        problem = _data_problem(self._activity, new, live)
        if new.validation_auc is None and live.validation_auc is not None:
            reason = problem or "It has too few clicks to be validated on."
            return PromotionDecision(False, reason, comparable=False)
        if new.loses_to_most_read and not live.loses_to_most_read:
            reason = " ".join(filter(None, [problem, "It loses to most read."]))
            return PromotionDecision(False, reason, problem is None)
        if live.loses_to_most_read and new.loses_to_most_read is False and problem is None:
            reason = f"Version {live.version} loses to most read, and this one does not."
            return PromotionDecision(True, reason)
        return self._against_live(new, live, live_model, problem)

    def _against_live(
        self, new: Card, live: Card, live_model: Model, problem: str | None
    ) -> PromotionDecision:
        recent = self._clicks_after(max(new.until, live.until))
        known = pl.col("reader").is_in(_readers_of(self._activity, live).implode())
        clicks = _sample(recent.filter(known), FEWEST_CLICKS)
        if clicks is None and problem is None:
            clicks = _sample(recent, FEWEST_CLICKS)
        if clicks is None:
            few = (
                f"Known readers have too few new clicks to compare it with version {live.version}."
            )
            similar = "It learnt from comparable data."
            return PromotionDecision(
                problem is None, f"{few} {problem or similar}", problem is None
            )
        models = {new.model: self._model, live.reference: live_model}
        try:
            ranks = self._reciprocal_ranks(clicks, models)
        except ModelFailed as error:
            if error.name != live.reference:
                raise
            reason = "The version that was live cannot rank this workspace's articles."
            return PromotionDecision(True, reason)
        table = clicks.with_columns(new=ranks[new.model], live=ranks[live.reference])
        passed, result = _compare(table, live.version, must_gain=bool(problem))
        if problem and not passed:
            result = f"{problem} It is not clearly better either. {result}"
        return PromotionDecision(passed, result, problem is None)

    def _clicks_after(self, time: float) -> pl.DataFrame:
        logs = [log.name for log in self._corpus.dataset.logs]
        clicks = logged_clicks(self._activity, logs, np.nextafter(time, np.inf))
        return replayable(self._activity, clicks)

    def _reciprocal_ranks(
        self, clicks: pl.DataFrame, models: Mapping[str, Model]
    ) -> dict[str, np.ndarray]:
        feeds = replay_feeds(self._snapshot, clicks, models, FEED_LENGTH)
        return {name: own.reciprocal_ranks(FEED_LENGTH) for name, own in feeds.items()}

    @cached_property
    def _snapshot(self) -> FeedSnapshot:
        """A model that needs no graph must not be lost because the graph store is down."""
        try:
            return self._load_snapshot()
        except NewskgError as error:
            logger.warning("The new version is checked without the graph. %s", error)
            return snapshot_to_replay(Corpus(replace(self._corpus.dataset, built=False)))


def spread_of(impressions: Impressions) -> dict[str, float]:
    """The effective number of readers, clicked articles and hours (the inverse Simpson index).

    It is n if n of them have equal shares, and near 1 if one has most of the clicks.
    """
    columns = {
        "readers": impressions.about["reader"],
        "articles": pl.Series(impressions.chosen.values),
        "hours": pl.Series(impressions.hours),
    }
    shares = {name: (column.unique_counts() / len(column)) for name, column in columns.items()}
    return {name: round(1 / float((share**2).sum()), 1) for name, share in shares.items()}


def _data_problem(activity: Activity, new: Card, live: Card) -> str | None:
    """A message on how the new version's training data is worse than the live one's, if it is."""
    other = f"version {live.version}"
    if new.impressions < COMPARABLE * live.impressions:
        amount = f"{new.impressions:,} impression{'s' * (new.impressions != 1)}"
        return f"It learnt from {amount}, and {other} from {live.impressions:,}."
    for kind, spread in (live.spread or _spread_from_logs(activity, live)).items():
        if (count := new.spread.get(kind, spread)) < COMPARABLE * spread:
            return (
                f"Its clicks are concentrated in about {count:,.0f} {kind}, and those of {other} "
                f"in {spread:,.0f}. Check the logs for bots."
            )
    new_auc, live_auc = new.validation_auc, live.validation_auc
    noise = 2 * AUC_DEVIATION * sum(1 / (CHECKED * c.impressions) for c in (new, live)) ** 0.5
    tolerance = max(MOST_VALIDATION_LOSS, noise)
    if new_auc is not None and live_auc is not None and new_auc < live_auc - tolerance:
        return f"Its validation AUC is {new_auc:.1f}, and that of {other} was {live_auc:.1f}."
    return None


def _spread_from_logs(activity: Activity, card: Card) -> dict[str, float]:
    """The spreads of a version whose card does not record them."""
    logs = [log for log in activity.corpus.dataset.logs if log.name in card.logs]
    learnt = activity.impressions(logs)
    learnt = learnt.where(learnt.telling & (learnt.times <= card.until))
    if not len(learnt):
        return dict.fromkeys(("readers", "articles", "hours"), UNKNOWN_SPREAD)
    return spread_of(learnt)


def _readers_of(activity: Activity, card: Card) -> pl.Series:
    """The readers who appear in a version's training data."""
    learnt = pl.col("log").is_in(card.logs), pl.col("time") <= card.until
    frames = activity.listed.about, activity.clicks
    return pl.concat([frame.filter(*learnt)["reader"].unique() for frame in frames])


def _sample(clicks: pl.DataFrame, fewest: int) -> pl.DataFrame | None:
    """The clicks to replay, by time, or None if there are too few."""
    from_the_end = pl.int_range(pl.len()).reverse().over("reader")
    latest = clicks.filter(from_the_end < MOST_OF_ONE_READER).tail(LATEST_CLICKS)
    if len(latest) < fewest or latest["reader"].n_unique() < FEWEST_READERS:
        return None
    return sample(latest, REPLAYED_CLICKS)


def _compare(clicks: pl.DataFrame, live: int, must_gain: bool) -> tuple[bool, str]:
    """Whether the new version is no worse (with `must_gain`, clearly better), and a message.

    `clicks` has each version's reciprocal ranks, as `new` and `live`. The new one must pass twice.
    Averaged by reader, a few busy bots count for little. Averaged by article, many bots that click
    the same articles count for little.
    """
    basis = f"{len(clicks):,} recent clicks that neither trained on"
    reasons = []
    for unit in ("reader", "article"):
        means = clicks.group_by(unit).agg(pl.col("new", "live").mean()).drop(unit).to_numpy()
        losses, (new_mrr, live_mrr) = means[:, 1] - means[:, 0], means.mean(axis=0)
        noise = max(2 * losses.std() / np.sqrt(len(losses)), LEAST_TOLERANCE)
        reasons.append(
            f"Its MRR@{FEED_LENGTH} is {new_mrr:.1f} against {live_mrr:.1f} for version {live}, "
            f"averaged by {unit} over {basis}."
        )
        if losses.mean() > (-noise if must_gain else min(noise, MOST_TOLERANCE)):
            return False, reasons[-1]
    return True, reasons[0]
