"""A reader's feed: recall, rank, rerank, and a reason for each article."""

from collections.abc import Iterator, Sequence

import numpy as np

from recommend.feed.edition import MOST_CURRENT, Edition, Shelf
from recommend.feed.rank import rank
from recommend.feed.readers import Reader
from recommend.feed.reasons import Reason, Reasons
from recommend.feed.recall import recall
from recommend.feed.request import Recommendation, Request
from recommend.feed.rerank import rerank

CANDIDATES = 150
# For each place in a long feed; and how many times as many if those did not fill it.
CANDIDATES_A_PLACE, WIDER = 3, 6
# The reads that shape recall and the reasons.
RECENT_READS = 50
# Until a reader has read this much, a topic with little news is filled from the archive.
NEW_READER = 5
NOTHING = np.zeros(0, dtype=np.int64)


def feed(
    edition: Edition, reader: Reader, request: Request, gone: np.ndarray = NOTHING
) -> list[Recommendation]:
    """`gone` are articles that were deleted since the edition was made."""
    archive = edition.archive
    if len(gone):
        reader = Reader(reader.id, reader.read[~np.isin(reader.read, gone)])
    read, excluded = (a[a < len(archive)] for a in (reader.read, archive.places(request.exclude)))
    topics = archive.topics.numbers(request.topics)
    barred = _Barred(edition, request, np.append(read, excluded), gone)
    # A model that takes no notice of the history is given no candidates or reasons from it.
    personal = edition.model is None or edition.model.personal
    # A click on an article that is not out yet must not put its title in a reason.
    recent = read[edition.out[read]][-RECENT_READS:] if personal else NOTHING
    items: list[Recommendation] = []
    for shelf, count in _attempts(
        edition, request.k, barred, topics if len(read) < NEW_READER else []
    ):
        allowed = barred.allows(shelf.articles)
        if not allowed.any():
            continue
        candidates = recall(edition, shelf, Reader(reader.id, recent), topics, allowed, count)
        scored = rank(edition, reader, candidates)
        picks = rerank(edition, candidates, scored.scores, recent, excluded, request.k)
        reasons = Reasons(edition, recent, topics, gone)
        items = [
            item(
                edition,
                candidates.articles[pick.candidate],
                pick.score,
                reasons.why(pick, candidates, scored.signals),
            )
            for pick in picks
        ]
        if len(items) == request.k or len(candidates.articles) == len(barred.everything_else()):
            break
    return items


def warm(edition: Edition) -> None:
    """Work out what an edition and its model leave until it is first needed."""
    feed(edition, Reader("", edition.shelf.articles[:1]), Request(k=1))


def item(edition: Edition, article: int, score: float, reason: Reason) -> Recommendation:
    archive, fact = edition.archive, reason.fact
    title = archive.titles[int(article)]
    source = (fact.sentence, archive.ids[fact.article], fact.id) if fact else ()
    return Recommendation(archive.ids[article], title, round(float(score), 4), reason.text, *source)


class _Barred:
    """What a request rules out."""

    def __init__(
        self, edition: Edition, request: Request, seen: np.ndarray, gone: np.ndarray
    ) -> None:
        self._edition, self._request, self._gone = edition, request, gone
        self._texts = np.zeros(len(edition.archive), dtype=bool)
        self._texts[edition.archive.originals[seen]] = True

    def allows(self, articles: np.ndarray) -> np.ndarray:
        edition, archive, request = self._edition, self._edition.archive, self._request
        allowed = edition.out[articles] & ~self._texts[archive.originals[articles]]
        if len(self._gone):
            allowed &= ~np.isin(articles, self._gone)
        if request.categories:
            wanted = archive.topics.filed_as(request.categories)
            allowed &= np.isin(archive.corpus.categories[articles], wanted)
        if request.max_age is not None:
            allowed &= edition.true_age(articles) <= request.max_age
        return allowed

    def everything_else(self) -> np.ndarray:
        return np.flatnonzero(self.allows(np.arange(len(self._texts))))


def _attempts(
    edition: Edition, k: int, barred: _Barred, topics: Sequence[int]
) -> Iterator[tuple[Shelf, int]]:
    """Shelves, each with how many to take from it: the current articles, then the archive."""
    count, shelf, extra = max(CANDIDATES, CANDIDATES_A_PLACE * k), edition.shelf, [NOTHING]
    for topic in topics:
        articles = edition.archive.topics.articles[topic]
        extra.append(edition.liveliest(articles[barred.allows(articles)], 2 * k // len(topics) + 2))
    if topics and not np.isin(more := np.concatenate(extra), shelf.articles).all():
        shelf = Shelf(edition, np.union1d(shelf.articles, more))
    yield shelf, count
    rest = barred.everything_else()
    yield Shelf(edition, edition.liveliest(rest, count)), count
    yield Shelf(edition, edition.liveliest(rest, max(MOST_CURRENT, WIDER * count))), WIDER * count
