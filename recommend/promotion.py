"""Deciding whether a newly trained version of a model replaces the live one.

The two versions are compared by AUC on recent clicks that neither was trained on. Bots may have
made most of those clicks, and a version that learnt from bots predicts bots well. So:

- The comparison prefers readers who were already in the live version's logs.
- AUC is averaged by reader and by article, so that none of them outweighs another.
- If the new version's training data looks like the work of bots, it must do clearly better.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from newsdata import progress
from newsdata.errors import NewskgError
from recommend import registry
from recommend.behaviour.activity import Activity
from recommend.behaviour.impressions import Impressions
from recommend.behaviour.protocols import Question
from recommend.behaviour.splits import CHECKED
from recommend.behaviour.trends import Trends
from recommend.dataset import Corpus
from recommend.metrics import auc
from recommend.models.base import Model
from recommend.ranking import BatchRanker
from recommend.versions import Card

# A comparison needs at least this many readers and impressions.
FEWEST_READERS, FEWEST_IMPRESSIONS = 10, 50
# It uses the latest impressions: at most this many of one reader, and this many in all.
MOST_OF_ONE_READER, MOST_IMPRESSIONS = 20, 20_000
# A loss of AUC within two standard errors is tolerated as noise. These are the bounds of that
# tolerance, in points of AUC.
LEAST_TOLERANCE, MOST_TOLERANCE = 0.1, 1.0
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


def decide(corpus: Corpus, new: Card, model: Model, device: str) -> PromotionDecision:
    """Whether `model`, which has been trained but not yet saved, should go live."""
    models = corpus.dataset.models
    if registry.live_version_id(models, new.name) is None:
        return PromotionDecision(True, "It is the first.")
    try:
        live = registry.find(models, new.name)
        if live is None:
            return PromotionDecision(True, "It has nothing to learn.")
        live_ranker = BatchRanker(live.reference, registry.load(models, live.reference, device))
    except NewskgError:
        return PromotionDecision(True, "The version that was live cannot be read.")

    activity = Activity(corpus, corpus.dataset.logs)
    problem = _data_problem(activity, new, live)
    if new.validation_auc is None and live.validation_auc is not None:
        reason = problem or "It has too few clicks to be validated on."
        return PromotionDecision(False, reason, comparable=False)
    start = np.nextafter(max(new.until, live.until), np.inf)
    recent = activity.impressions(corpus.dataset.logs, since=start)
    recent = recent.where(recent.telling)
    known = recent.about["reader"].is_in(_readers_of(activity, live).implode()).to_numpy()
    sample = _sample(recent.where(known))
    if sample is None and problem is None:
        sample = _sample(recent)
    if sample is None:
        few = f"Known readers have too few new clicks to compare it with version {live.version}."
        similar = "It learnt from comparable data."
        return PromotionDecision(problem is None, f"{few} {problem or similar}", problem is None)

    question = Question.live(Trends(activity), sample)
    new_aucs = _aucs(BatchRanker(new.name, model), question)
    try:
        live_aucs = _aucs(live_ranker, question)
    except NewskgError:
        reason = "The version that was live cannot rank this workspace's articles."
        return PromotionDecision(True, reason)
    passed, result = _compare(sample, new_aucs, live_aucs, live.version, must_gain=bool(problem))
    if problem and not passed:
        result = f"{problem} It is not clearly better either. {result}"
    return PromotionDecision(passed, result, problem is None)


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


def _sample(impressions: Impressions) -> Impressions | None:
    """The impressions to compare the versions on, or None if there are too few."""
    latest = (
        impressions.about.with_row_index("row")
        .sort("time", descending=True, maintain_order=True)
        .filter(pl.int_range(pl.len()).over("reader") < MOST_OF_ONE_READER)
        .head(MOST_IMPRESSIONS)
    )
    if len(latest) < FEWEST_IMPRESSIONS or latest["reader"].n_unique() < FEWEST_READERS:
        return None
    return impressions.take(latest["row"].sort().to_numpy().astype(np.int64))


def _aucs(ranker: BatchRanker, question: Question) -> np.ndarray:
    impressions = question.impressions
    with progress.task(f"Checking {ranker.name} on recent clicks", len(impressions)) as advance:
        return 100 * auc(ranker.ranks(question, advance), impressions.clicked)


def _compare(
    sample: Impressions, new_aucs: np.ndarray, live_aucs: np.ndarray, live: int, must_gain: bool
) -> tuple[bool, str]:
    """Whether the new version is no worse (with `must_gain`, clearly better), and a message.

    It must pass twice. Averaged by reader, a few busy bots count for little. Averaged by article,
    many bots that click the same articles count for little.
    """
    table = pl.DataFrame({"new": new_aucs, "live": live_aucs}).with_columns(
        reader=sample.about["reader"], article=sample.chosen.head(1).values
    )
    basis = f"{len(sample):,} recent impressions that neither trained on"
    reasons = []
    for unit in ("reader", "article"):
        means = table.group_by(unit).agg(pl.col("new", "live").mean()).drop(unit).to_numpy()
        losses, (new_auc, live_auc) = means[:, 1] - means[:, 0], means.mean(axis=0)
        noise = max(2 * losses.std() / np.sqrt(len(losses)), LEAST_TOLERANCE)
        reasons.append(
            f"Its AUC is {new_auc:.1f} against {live_auc:.1f} for version {live}, "
            f"averaged by {unit} over {basis}."
        )
        if losses.mean() > (-noise if must_gain else min(noise, MOST_TOLERANCE)):
            return False, reasons[-1]
    return True, reasons[0]
