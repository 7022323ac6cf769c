"""Simulated readers. Nothing that a model learns from them says how real people read."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from newsdata.tables import IMPRESSIONS, Log

LOG_NAME = "simulated"
START = datetime(2002, 1, 7, tzinfo=UTC)
HOURS = 5 * 24
READERS = 300
VISITS = 2_400
ENTITIES_FOLLOWED = 2
SHOWN = 12
# How much more than its own appeal an article draws a reader who follows one of its entities.
PULL = 4.0
HOURS_ON_THE_FRONT_PAGE = 36


def simulate(
    articles: Sequence[str], mentioned_in: Mapping[str, Sequence[str]], seed: int = 0
) -> Log:
    """Five days of visits by readers who each follow two entities, and like what others like.

    A third of the articles are there from the start, and fill the readers' first histories.
    `mentioned_in` gives the articles of each entity that a reader may follow.
    """
    random = np.random.default_rng(seed)
    ids = np.array(articles)
    about = np.array([np.isin(ids, mentioned_in[entity]) for entity in sorted(mentioned_in)])
    follows = [random.choice(len(about), ENTITIES_FOLLOWED, replace=False) for _ in range(READERS)]
    liking = PULL * np.array([about[entities].any(axis=0) for entities in follows])
    liking += random.normal(0, 0.8, len(ids))
    appears = random.uniform(-HOURS / 2, HOURS, len(ids))

    def pick(candidates: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
        """Draw without replacement, in proportion to exp(score)."""
        return candidates[np.argsort(-scores - random.gumbel(size=len(candidates)))[:count]]

    archive = np.flatnonzero(appears < 0)
    histories = [list(pick(archive, likes[archive], 4)) for likes in liking]
    rows = []
    for visit, hour in enumerate(np.sort(random.uniform(0, HOURS, VISITS))):
        reader = random.integers(READERS)
        history = histories[reader]
        unread = np.setdiff1d(np.flatnonzero(appears <= hour), history)
        shown = pick(unread, (appears[unread] - hour) / HOURS_ON_THE_FRONT_PAGE, SHOWN)
        (click,) = pick(shown, liking[reader, shown], 1)
        time = START + timedelta(seconds=int(hour * 3600))
        seen = ids[history].tolist(), ids[shown].tolist(), (shown == click).tolist()
        rows.append((str(visit + 1), f"simulated-{reader + 1}", time, *seen))
        history.append(click)
    return Log(LOG_NAME, impressions=pl.DataFrame(rows, schema=IMPRESSIONS, orient="row"))
