"""Which articles a request allows. Feeds, related lists and trending lists all ask here."""

from collections.abc import Iterator

import numpy as np

from newsdata.tables import LIST_FIELDS
from recommend.behaviour.histories import Reader
from recommend.feed.request import Request
from recommend.feed.snapshot import NOTHING, FeedContext

# In the unit of the scores.
DEMOTED = -1.0


class Filter:
    """Call it with positions in the article index, to get a mask of the allowed ones."""

    def __init__(self, context: FeedContext, request: Request, reader: Reader | None) -> None:
        self._context, self._request, index = context, request, context.articles
        read, excluded = reader.read if reader else NOTHING, index.places(request.exclude)
        self.excluded = excluded[excluded < len(index)]
        self.disliked = request.disliked
        self._seen_texts = np.zeros(len(index), dtype=bool)
        self._seen_texts[index.originals[np.append(read[read < len(index)], self.excluded)]] = True
        self._categories = index.topics.filed_as(request.categories) if request.categories else None
        asked = {field: names for field in LIST_FIELDS if (names := getattr(request, field))}
        self._named = {field: index.cards.having(field, names) for field, names in asked.items()}

    def __call__(self, articles: np.ndarray) -> np.ndarray:
        allowed = np.ones(len(articles), dtype=bool)
        for _, passing in self._checks(articles):
            allowed &= passing
        return allowed

    def everything(self) -> np.ndarray:
        """All the articles that it allows."""
        return np.flatnonzero(self(np.arange(len(self._context.articles))))

    def demoted(self, articles: np.ndarray) -> np.ndarray:
        """A mask of the articles that are buried, or clearly like one that the reader dislikes."""
        steering = self._request.steering
        return steering.lifts(articles) <= DEMOTED if steering else np.zeros(len(articles), bool)

    def failed_check(self, article: int) -> str | None:
        """The name of the first check that rules an article out."""
        checks = self._checks(np.array([article]))
        return next((name for name, passing in checks if not passing[0]), None)

    def _checks(self, articles: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """Each check's name, and a mask of the articles that pass it. Those for all come first."""
        context, index, request = self._context, self._context.articles, self._request
        yield "not out", context.visible[articles]
        yield "expired", index.cards.expires[articles] > context.now
        if (steering := request.steering) and steering.rules.blocks:
            yield "blocked", ~steering.rules.blocked[articles]
        if steering and steering.feedback:
            yield "hidden", ~steering.hidden[articles]
        yield "seen", ~self._seen_texts[index.originals[articles]]
        if self._categories is not None:
            yield "category", np.isin(index.categories[articles], self._categories)
        for field, having in self._named.items():
            yield field, having[articles]
        if request.paywalled is not None:
            yield "paywalled", index.cards.paywalled[articles] == request.paywalled
        if request.max_age is not None:
            yield (
                "max_age",
                index.dated[articles] & (context.true_ages(articles) <= request.max_age),
            )
