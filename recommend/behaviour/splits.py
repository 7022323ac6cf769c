"""Cutting logs by time, so that a model is never judged on what it was trained on."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
import polars as pl

from newsdata.errors import NewskgError
from newsdata.tables import Log
from recommend.behaviour.impressions import HOUR, Impressions
from recommend.dataset import seconds

# Of all that there is, when no log is named.
HELD_OUT = 0.2
# A short hold-out is the last day, or this many clicks if the day has fewer. The check of a new
# version replays 1,000, and takes only a few from each reader.
SHORT_HOLDOUT_SECONDS, SHORT_HOLDOUT_CLICKS = 24 * HOUR, 2_000
# Of the training impressions, to stop early on.
CHECKED = 0.15
FEWEST_CHECKED = 20


def end_starts(times: np.ndarray, share: float) -> float:
    """The time from which about this share of the times lie; infinite if all are the same."""
    times = np.sort(times)
    later = times[times > times[0]]
    return float(max(times[int(len(times) * (1 - share))], later[0])) if len(later) else np.inf


def short_holdout_starts(click_times: np.ndarray) -> float:
    """The time from which a short hold-out lies; minus infinity if there are too few clicks."""
    if len(click_times) < SHORT_HOLDOUT_CLICKS:
        return -np.inf
    times = np.sort(click_times)
    return float(min(times[-SHORT_HOLDOUT_CLICKS], times[-1] - SHORT_HOLDOUT_SECONDS))


def before(log: Log, end: float) -> Log:
    """What a log held before a time."""
    impressions, clicks = (
        frame.filter(pl.Series(seconds(frame["time"]) < end))
        for frame in (log.impressions, log.clicks)
    )
    return Log(log.name, impressions, clicks)


def bearing_on(logs: Sequence[Log], asked: Sequence[Log]) -> list[Log]:
    """Without the logs of impressions that begin after the last hour of those asked about.

    No score may know of those, so counting them is waste. Clicks alone do need them: the negatives
    drawn for one are articles that its reader never reads.
    """
    if any(len(log.clicks) for log in asked):
        return list(logs)
    ends = (seconds(log.impressions["time"]).max(initial=-np.inf) for log in asked)
    end = max(ends, default=-np.inf) + HOUR
    return [
        log for log in logs if len(log.clicks) or (seconds(log.impressions["time"]) < end).any()
    ]


def when(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S} UTC"


def telling(impressions: Impressions, logs: Sequence[Log], purpose: str) -> Impressions:
    """Those that can tell a good ranking from a bad one, or the reason why there are none."""
    if impressions.telling.any():
        return impressions.where(impressions.telling)
    names = ", ".join(f"'{log.name}'" for log in logs)
    if not len(impressions):
        raise NewskgError(f"There is no log to {purpose}. Ingest clicks or impressions first.")
    if not impressions.labelled.any():
        raise NewskgError(
            f"The impressions of {names} do not say what was clicked, so there is nothing to "
            f"{purpose}. Name a log that does with `--log`; `newskg predict` ranks this one."
        )
    raise NewskgError(
        f"No impression of {names} has both a click and an article that was passed over, so "
        f"there is nothing to {purpose}. Ingest a longer log, or more articles of its time."
    )
