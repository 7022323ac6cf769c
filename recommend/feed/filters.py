"""Which articles a request allows. Feeds, related lists and trending lists all ask here."""

import numpy as np

from newsdata.tables import LIST_FIELDS
from recommend.behaviour.histories import Reader
from recommend.feed.request import Request
from recommend.feed.snapshot import NOTHING, FeedContext


class Filter:
    """Call it with positions in the article index, to get a mask of the allowed ones."""

    def __init__(self, context: FeedContext, request: Request, reader: Reader | None) -> None:
        self._context, self._request, index = context, request, context.articles
        read, excluded = reader.read if reader else NOTHING, index.places(request.exclude)
        self.excluded = excluded[excluded < len(index)]
        self._seen_texts = np.zeros(len(index), dtype=bool)
        self._seen_texts[index.originals[np.append(read[read < len(index)], self.excluded)]] = True
        self._categories = index.topics.filed_as(request.categories) if request.categories else None
        asked = {field: names for field in LIST_FIELDS if (names := getattr(request, field))}
        self._named = {field: index.cards.having(field, names) for field, names in asked.items()}

    def __call__(self, articles: np.ndarray) -> np.ndarray:
        context, index, request = self._context, self._context.articles, self._request
        allowed = context.visible[articles] & ~self._seen_texts[index.originals[articles]]
        allowed &= index.cards.expires[articles] > context.now
        for having in self._named.values():
            allowed &= having[articles]
        if request.paywalled is not None:
            allowed &= index.cards.paywalled[articles] == request.paywalled
        if self._categories is not None:
            allowed &= np.isin(index.categories[articles], self._categories)
        if request.max_age is not None:
            allowed &= context.true_ages(articles) <= request.max_age
        return allowed

    def everything(self) -> np.ndarray:
        """All the articles that it allows."""
        return np.flatnonzero(self(np.arange(len(self._context.articles))))
