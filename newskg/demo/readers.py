"""Simulated readers for the demo. Their clicks say nothing about how real people read."""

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
INITIAL_HISTORY_LENGTH = 4
IMPRESSION_SIZE = 10
# A click is drawn in proportion to exp(utility). An article's utility gains these bonuses if it
# mentions an entity that the reader follows, and if it is in the reader's favourite section.
ENTITY_BONUS, SECTION_BONUS = 3.0, 2.0
# The utility of leaving without a click.
NO_CLICK_UTILITY = 3.0
# An article's chance of being shown falls by a factor of e in this many hours.
DECAY_HOURS = 30


def simulate(
    articles: pl.DataFrame, mentioned_in: Mapping[str, Sequence[str]], now: datetime
) -> Log:
    """Six days of visits, up to `now`, by readers who each like a section and two entities.

    Articles from before those days fill the readers' first histories. `mentioned_in` gives the
    articles of each entity that a reader may follow.
    """
    random, start = np.random.default_rng(0), now - timedelta(hours=HOURS)
    ids, sections = articles["id"].to_numpy(), articles["category"].to_numpy()
    mentions = np.array([np.isin(ids, mentioned_in[entity]) for entity in sorted(mentioned_in)])
    follows = [
        random.choice(len(mentions), ENTITIES_FOLLOWED, replace=False) for _ in range(READERS)
    ]
    utility = ENTITY_BONUS * np.array([mentions[entities].any(axis=0) for entities in follows])
    utility += SECTION_BONUS * (random.choice(np.unique(sections), (READERS, 1)) == sections)
    utility += random.normal(0, 0.6, len(ids))
    published = (articles["published_at"] - start).dt.total_seconds().to_numpy() / 3600

    def sample(candidates: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
        """Draw without replacement, in proportion to exp(score)."""
        return candidates[np.argsort(-scores - random.gumbel(size=len(candidates)))[:count]]

    older = np.flatnonzero(published < 0)
    histories = [list(sample(older, row[older], INITIAL_HISTORY_LENGTH)) for row in utility]
    rows = []
    for visit, hour in enumerate(np.sort(random.uniform(0, HOURS, VISITS))):
        reader = random.integers(READERS)
        history = histories[reader]
        unread = np.setdiff1d(np.flatnonzero(published <= hour), history)
        shown = sample(unread, (published[unread] - hour) / DECAY_HOURS, IMPRESSION_SIZE)
        (click,) = sample(
            np.append(shown, -1), np.append(utility[reader, shown], NO_CLICK_UTILITY), 1
        )
        time = start + timedelta(seconds=int(hour * 3600))
        seen = ids[history].tolist(), ids[shown].tolist(), (shown == click).tolist()
        rows.append((str(visit + 1), f"simulated-{reader + 1}", time, *seen))
        if click >= 0:
            history.append(click)
    return Log(LOG_NAME, impressions=pl.DataFrame(rows, schema=IMPRESSIONS, orient="row"))
