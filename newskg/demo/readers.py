"""Simulated readers for the demo. Their clicks say nothing about how real people read."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from kg_build.tables import BuildOutput
from newsdata.tables import IMPRESSIONS, Log
from recommend.graph import EDGES, ENTITIES, GROUPS, MENTIONS, REPORTS, GraphArrays, GraphFrames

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
# It gains these if it continues the story of one of the reader's articles, if it reports the same
# event as one, and if it is about an entity that a stated relation ties to the subject of one.
STORY_BONUS, EVENT_BONUS, TIE_BONUS = 2.5, 3.0, 2.0
# A reader may follow the commonest people and organisations, if they are in this many articles.
FOLLOWABLE, FEWEST_ARTICLES = 40, 6
# From this salience, an article is about an entity.
SUBJECT_SALIENCE = 0.5
# The utility of leaving without a click.
NO_CLICK_UTILITY = 3.0
# An article's chance of being shown falls by a factor of e in this many hours.
DECAY_HOURS = 30


@dataclass(frozen=True)
class Subjects:
    """What the graph says of the articles, as masks. The last three are [articles, articles]."""

    mentions: np.ndarray
    """[entities that a reader may follow, articles]"""
    same_story: np.ndarray
    same_event: np.ndarray
    tied: np.ndarray

    @classmethod
    def of(cls, built: BuildOutput, ids: pl.Series) -> Self:
        frames = GraphFrames(
            entities=built.table("entities", *ENTITIES),
            edges=built.table("relations", *EDGES),
            mentions=built.table("mentions", *MENTIONS),
            groups=built.table("articles", *GROUPS),
            reports=built.table("reports", *REPORTS),
        )
        graph = GraphArrays(frames, ids)
        salience = np.zeros((len(graph), len(ids)))
        salience[graph.mentioned.values, graph.mentioned.rows] = graph.mentions["salience"]
        actors = graph.entities["type"].is_in(["Person", "Organization"]).to_numpy()
        counts = np.count_nonzero(salience, axis=1) * actors
        commonest = np.argsort(-counts, kind="stable")[:FOLLOWABLE]
        about, stories = sparse.csr_array(salience >= SUBJECT_SALIENCE), graph.groups("story")
        return cls(
            salience[commonest[counts[commonest] >= FEWEST_ARTICLES]] > 0,
            (stories[:, None] == stories) & (stories > 0),
            (graph.events @ graph.events.T).toarray() > 0,
            (about.T @ graph.ties @ about).toarray() > 0,
        )


def simulate(articles: pl.DataFrame, subjects: Subjects, now: datetime) -> Log:
    """Six days of visits, up to `now`, by readers who each like a section and two entities.

    What a reader has read leads on to its story, its events and its ties. Articles from before
    those days fill the readers' first histories.
    """
    random, start = np.random.default_rng(0), now - timedelta(hours=HOURS)
    ids, sections = articles["id"].to_numpy(), articles["category"].to_numpy()
    mentions = subjects.mentions
    follows = [
        random.choice(len(mentions), ENTITIES_FOLLOWED, replace=False) for _ in range(READERS)
    ]
    utility = ENTITY_BONUS * np.array([mentions[entities].any(axis=0) for entities in follows])
    utility += SECTION_BONUS * (random.choice(np.unique(sections), (READERS, 1)) == sections)
    utility += random.normal(0, 0.6, len(ids))
    published = (articles["published_at"] - start).dt.total_seconds().to_numpy() / 3600
    continues = subjects.same_story & (published[:, None] < published)
    links = np.stack([continues, subjects.same_event, subjects.tied], axis=-1)
    bonuses = np.array([STORY_BONUS, EVENT_BONUS, TIE_BONUS])

    def sample(candidates: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
        """Draw without replacement, in proportion to exp(score)."""
        return candidates[np.argsort(-scores - random.gumbel(size=len(candidates)))[:count]]

    older = np.flatnonzero(published < 0)
    histories = [list(sample(older, row[older], INITIAL_HISTORY_LENGTH)) for row in utility]
    rows = []
    for visit, hour in enumerate(np.sort(random.uniform(0, HOURS, VISITS))):
        reader = random.integers(READERS)
        history = histories[reader]
        available = published <= hour
        available[history] = False
        unread = np.flatnonzero(available)
        shown = sample(unread, (published[unread] - hour) / DECAY_HOURS, IMPRESSION_SIZE)
        utilities = utility[reader, shown] + links[np.ix_(history, shown)].any(axis=0) @ bonuses
        (click,) = sample(np.append(shown, -1), np.append(utilities, NO_CLICK_UTILITY), 1)
        time = start + timedelta(seconds=int(hour * 3600))
        seen = ids[history].tolist(), ids[shown].tolist(), (shown == click).tolist()
        rows.append((str(visit + 1), f"simulated-{reader + 1}", time, *seen))
        if click >= 0:
            history.append(click)
    return Log(LOG_NAME, impressions=pl.DataFrame(rows, schema=IMPRESSIONS, orient="row"))
