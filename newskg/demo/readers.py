"""Simulated readers. Nothing that a model learns from them says how real people read."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from newsdata.tables import IMPRESSIONS, Log

LOG_NAME = "simulated"
HOURS = 6 * 24
READERS = 400
VISITS = 2_400
ENTITIES_FOLLOWED = 2
FIRST_READS = 4
SHOWN = 10
# How much more than its own appeal an article draws a reader who follows one of its entities, and
# one who likes its section.
ENTITY_PULL, SECTION_PULL = 3.0, 2.0
# An article that pulls this much is as likely to be opened as the reader is to leave.
LEAVING = 3.0
HOURS_ON_THE_FRONT_PAGE = 30


def simulate(
    articles: pl.DataFrame, mentioned_in: Mapping[str, Sequence[str]], now: datetime, seed: int = 0
) -> Log:
    """Six days of visits, up to `now`, by readers who each like a section and two entities.

    Articles from before those days fill the readers' first histories. `mentioned_in` gives the
    articles of each entity that a reader may follow.
    """
    random, start = np.random.default_rng(seed), now - timedelta(hours=HOURS)
    ids, sections = articles["id"].to_numpy(), articles["category"].to_numpy()
    about = np.array([np.isin(ids, mentioned_in[entity]) for entity in sorted(mentioned_in)])
    follows = [random.choice(len(about), ENTITIES_FOLLOWED, replace=False) for _ in range(READERS)]
    liking = ENTITY_PULL * np.array([about[entities].any(axis=0) for entities in follows])
    liking += SECTION_PULL * (random.choice(np.unique(sections), (READERS, 1)) == sections)
    liking += random.normal(0, 0.6, len(ids))
    appears = (articles["published_at"] - start).dt.total_seconds().to_numpy() / 3600

    def pick(candidates: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
        """Draw without replacement, in proportion to exp(score)."""
        return candidates[np.argsort(-scores - random.gumbel(size=len(candidates)))[:count]]

    archive = np.flatnonzero(appears < 0)
    histories = [list(pick(archive, likes[archive], FIRST_READS)) for likes in liking]
    rows = []
    for visit, hour in enumerate(np.sort(random.uniform(0, HOURS, VISITS))):
        reader = random.integers(READERS)
        history = histories[reader]
        unread = np.setdiff1d(np.flatnonzero(appears <= hour), history)
        shown = pick(unread, (appears[unread] - hour) / HOURS_ON_THE_FRONT_PAGE, SHOWN)
        (click,) = pick(np.append(shown, -1), np.append(liking[reader, shown], LEAVING), 1)
        time = start + timedelta(seconds=int(hour * 3600))
        seen = ids[history].tolist(), ids[shown].tolist(), (shown == click).tolist()
        rows.append((str(visit + 1), f"simulated-{reader + 1}", time, *seen))
        if click >= 0:
            history.append(click)
    return Log(LOG_NAME, impressions=pl.DataFrame(rows, schema=IMPRESSIONS, orient="row"))
