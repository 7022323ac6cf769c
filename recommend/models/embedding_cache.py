"""A cache of articles' embeddings, kept in memory for as long as their corpus is in use."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from recommend.dataset import Corpus

# Limits the memory that the articles' words and entities take during encoding.
ARTICLES_AT_ONCE = 20_000


@dataclass(frozen=True)
class _Table:
    vectors: Tensor
    filled: np.ndarray


class EmbeddingCache:
    """Thread-safe. No thread waits while another encodes, so two may encode the same article."""

    def __init__(self, encode: Callable[[Corpus, np.ndarray], Tensor]) -> None:
        """`encode` gives [articles, width] for distinct articles, in order."""
        self._encode, self._lock = encode, Lock()
        self._tables: WeakKeyDictionary[Corpus, _Table] = WeakKeyDictionary()

    def add(self, corpus: Corpus, articles: np.ndarray) -> None:
        table = self._tables.get(corpus) or self._carried_over(corpus)
        missing = np.unique(articles if table is None else articles[~table.filled[articles]])
        for first in range(0, len(missing), ARTICLES_AT_ONCE):
            part = missing[first : first + ARTICLES_AT_ONCE]
            vectors = self._encode(corpus, part)
            with self._lock:
                if (table := self._tables.get(corpus)) is None:
                    empty = vectors.new_empty(len(corpus), vectors.shape[1])
                    table = self._tables[corpus] = _Table(empty, np.zeros(len(corpus), dtype=bool))
                table.vectors[torch.tensor(part, device=vectors.device)] = vectors
                table.filled[part] = True

    def of(self, corpus: Corpus, articles: np.ndarray) -> Tensor:
        """The embeddings [articles, width] of one or more articles. Missing ones are encoded."""
        self.add(corpus, articles)
        vectors = self._tables[corpus].vectors
        return vectors[torch.tensor(articles, device=vectors.device)]

    def _carried_over(self, corpus: Corpus) -> _Table | None:
        """Reuse the embeddings of the articles that have not changed since the previous corpus."""
        earlier = corpus.earlier() if corpus.earlier else None
        if earlier is None or (table := self._tables.get(earlier)) is None:
            return None
        places = corpus.shared_with(earlier)
        with self._lock:
            vectors = table.vectors[torch.tensor(places, device=table.vectors.device)]
            carried = _Table(vectors, table.filled[places] & (places >= 0))
            return self._tables.setdefault(corpus, carried)
