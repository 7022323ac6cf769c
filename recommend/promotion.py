"""Whether a newly trained version of a model goes live in place of the live one.

The best evidence is recent clicks that neither version trained on. Bots can make most of those,
and a version that learnt from bots predicts bots well. So readers whom the live version's logs
already knew are asked first, no reader or article outweighs another, and a version whose data looks
like bots' must do clearly better.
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

# A comparison needs this many readers and impressions. It takes the latest, up to these numbers.
FEWEST_READERS, FEWEST_IMPRESSIONS = 10, 50
MOST_OF_ONE_READER, MOST_IMPRESSIONS = 20, 20_000
# A loss of AUC within two standard errors is noise. It is allowed, but never beyond these points.
LEAST_TOLERANCE, MOST_TOLERANCE = 0.1, 1.0
# Comparable data has this share of the live version's impressions, and of each of its spreads.
COMPARABLE = 0.5
# Clicks at random have a wide spread, but cannot be predicted: the validation AUC falls by more.
# A short log's is noisy, so it may also fall by two standard errors of this standard deviation.
MOST_VALIDATION_LOSS, AUC_DEVIATION = 5.0, 30.0
# Assumed for a live version whose card has no spreads and whose logs are gone.
UNKNOWN_SPREAD = 20.0


@dataclass(frozen=True)
class PromotionDecision:
    live: bool
    reason: str
    comparable: bool = True
    """Whether the new version learnt from data like the live one's."""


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


def decide(corpus: Corpus, new: Card, model: Model, device: str) -> PromotionDecision:
    """For `model`, which has been trained but not saved."""
    models = corpus.dataset.models
    if registry.live_version_id(models, new.name) is None:
        return PromotionDecision(True, "It is the first.")
    try:
        live = registry.find(models, new.name)
        if live is None:
            return PromotionDecision(True, "It has nothing to learn.")
        rival = BatchRanker(live.reference, registry.load(models, live.reference, device))
    except NewskgError:
        return PromotionDecision(True, "The version that was live cannot be read.")

    activity = Activity(corpus, corpus.dataset.logs)
    difference = _difference(activity, new, live)
    if new.validation_auc is None and live.validation_auc is not None:
        return PromotionDecision(
            False, difference or "It has too few clicks to be validated on.", False
        )
    start = np.nextafter(max(new.until, live.until), np.inf)
    recent = activity.impressions(corpus.dataset.logs, since=start)
    recent = recent.where(recent.telling)
    known = recent.about["reader"].is_in(_readers_of(activity, live).implode()).to_numpy()
    sample = _sample(recent.where(known))
    if sample is None and difference is None:
        sample = _sample(recent)
    if sample is None:
        few = f"Known readers have too few new clicks to compare it with version {live.version}."
        similar = "It learnt from comparable data."
        return PromotionDecision(
            difference is None, f"{few} {difference or similar}", difference is None
        )

    question = Question.live(Trends(activity), sample)
    ours = _aucs(BatchRanker(new.name, model), question)
    try:
        theirs = _aucs(rival, question)
    except NewskgError:
        return PromotionDecision(
            True, "The version that was live cannot rank this workspace's articles."
        )
    passed, result = _compared(sample, ours, theirs, live.version, must_gain=bool(difference))
    if difference and not passed:
        result = f"{difference} It is not clearly better either. {result}"
    return PromotionDecision(passed, result, difference is None)


def _difference(activity: Activity, new: Card, live: Card) -> str | None:
    """How the new version's data falls short of the live one's, if it does."""
    theirs = f"version {live.version}"
    if new.impressions < COMPARABLE * live.impressions:
        own = f"{new.impressions:,} impression{'s' * (new.impressions != 1)}"
        return f"It learnt from {own}, and {theirs} from {live.impressions:,}."
    for kind, spread in (live.spread or _spread_from_logs(activity, live)).items():
        if (count := new.spread.get(kind, spread)) < COMPARABLE * spread:
            return (
                f"Its clicks are concentrated in about {count:,.0f} {kind}, and those of {theirs} "
                f"in {spread:,.0f}. Check the logs for bots."
            )
    ours, reached = new.validation_auc, live.validation_auc
    noise = 2 * AUC_DEVIATION * sum(1 / (CHECKED * c.impressions) for c in (new, live)) ** 0.5
    if (
        ours is not None
        and reached is not None
        and ours < reached - max(MOST_VALIDATION_LOSS, noise)
    ):
        return f"Its validation AUC is {ours:.1f}, and that of {theirs} was {reached:.1f}."
    return None


def _spread_from_logs(activity: Activity, card: Card) -> dict[str, float]:
    logs = [log for log in activity.corpus.dataset.logs if log.name in card.logs]
    learnt = activity.impressions(logs)
    learnt = learnt.where(learnt.telling & (learnt.times <= card.until))
    if not len(learnt):
        return dict.fromkeys(("readers", "articles", "hours"), UNKNOWN_SPREAD)
    return spread_of(learnt)


def _readers_of(activity: Activity, card: Card) -> pl.Series:
    """Those in a version's logs by the time that its training data ends."""
    learnt = pl.col("log").is_in(card.logs), pl.col("time") <= card.until
    frames = activity.listed.about, activity.clicks
    return pl.concat([frame.filter(*learnt)["reader"].unique() for frame in frames])


def _sample(impressions: Impressions) -> Impressions | None:
    """The ones to compare on, or None if there are too few."""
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


def _compared(
    sample: Impressions, ours: np.ndarray, theirs: np.ndarray, live: int, must_gain: bool
) -> tuple[bool, str]:
    """Whether the new version is no worse, or clearly better, averaged by reader and by article.

    A few busy bots count for little among readers, and many bots that push the same articles count
    for little among articles.
    """
    table = pl.DataFrame({"ours": ours, "theirs": theirs}).with_columns(
        reader=sample.about["reader"], article=sample.chosen.head(1).values
    )
    clicks = f"{len(sample):,} recent impressions that neither trained on"
    reasons = []
    for unit in ("reader", "article"):
        means = table.group_by(unit).agg(pl.col("ours", "theirs").mean()).drop(unit).to_numpy()
        losses, (own, rival) = means[:, 1] - means[:, 0], means.mean(axis=0)
        noise = max(2 * losses.std() / np.sqrt(len(losses)), LEAST_TOLERANCE)
        reasons.append(
            f"Its AUC is {own:.1f} against {rival:.1f} for version {live}, averaged by {unit} "
            f"over {clicks}."
        )
        if losses.mean() > (-noise if must_gain else min(noise, MOST_TOLERANCE)):
            return False, reasons[-1]
    return True, reasons[0]
