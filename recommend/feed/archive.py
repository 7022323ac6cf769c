"""What the feed knows of the articles themselves. It changes only with them or with the graph."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from newsdata.logs import without
from newsdata.tables import Log, or_opening
from recommend.behaviour.activity import Activity
from recommend.dataset import Corpus, Dataset
from recommend.feed.paths import Facts
from recommend.feed.texts import originals, word_vectors
from recommend.feed.timeline import Timeline, date_the_undated
from recommend.feed.topics import Topics


class Archive:
    """Its arrays are by position in the corpus, and cover the stored articles."""

    def __init__(
        self, activity: Activity, timeline: Timeline, now: float, stories: Mapping[str, str]
    ) -> None:
        self.corpus = corpus = activity.corpus
        self.timeline = timeline
        articles = corpus.articles.head(corpus.stored)
        self.ids: list[str] = articles["id"].to_list()
        self.titles = articles.select(or_opening("title").fill_null("")).to_series()
        self.position = {id: place for place, id in enumerate(corpus.ids)}
        """Of the articles that only a log names, too."""
        self.dated = ~np.isnan(corpus.published[: corpus.stored])
        """Whether it came with a date. The others' dates are guesses, which only order them."""
        self.dormant = date_the_undated(activity, now)[: corpus.stored]
        """Dated by guess, and never shown or clicked."""
        self.words, self.originals = word_vectors(articles), originals(articles)
        self.subjects = corpus.graph.subjects[: corpus.stored]
        self.named = np.diff(self.subjects.indptr) > 0
        firsts: dict[str, int] = {}
        self.stories = self.originals.copy()
        """Equal for one text, and for one story where the graph's analytics have found them."""
        for id, story in stories.items():
            if (place := self.position.get(id, len(self))) < len(self):
                self.stories[place] = firsts.setdefault(story, self.originals[place])
        self.facts = Facts(corpus.graph, self.titles, self.originals)
        self.topics = Topics(corpus)

    def __len__(self) -> int:
        return len(self.ids)

    def places(self, ids: Iterable[str]) -> np.ndarray:
        """Of those that the corpus knows, once each."""
        known = (self.position[id] for id in dict.fromkeys(ids) if id in self.position)
        return np.fromiter(known, np.int64)

    def known(self, logs: Sequence[Log]) -> list[Log]:
        """Later logs with no histories: by the feed's clock, and without articles it lacks."""
        named = [log.impressions["shown"].explode().cast(pl.String) for log in logs]
        named += [log.clicks["article_id"] for log in logs]
        strange = {id for id in pl.concat(named).drop_nulls().unique() if id not in self.position}
        return self.timeline.logs([without(log, set(), strange) for log in logs])


def open_archive(
    dataset: Dataset, now: float, stories: Mapping[str, str], *, serving: bool
) -> tuple[Archive, Activity]:
    """With the activity of the dataset's logs. `stories` maps article ids to their stories'."""
    timeline = Timeline.of(dataset, now, serving=serving)
    dataset = timeline.dataset(dataset)
    activity = Activity(Corpus(dataset), dataset.logs)
    return Archive(activity, timeline, now, stories), activity
