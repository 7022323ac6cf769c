"""Articles' vectors, kept for as long as their corpus is in use."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from recommend.dataset import Corpus

# Bounds the memory that articles take as words and entities.
ARTICLES_AT_ONCE = 20_000


@dataclass(frozen=True)
class _Table:
    vectors: Tensor
    filled: np.ndarray


class EmbeddingCache:
    """Threads may share it. None waits while another encodes; at worst both encode an article."""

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
        """[articles, width], for at least one."""
        self.add(corpus, articles)
        vectors = self._tables[corpus].vectors
        return vectors[torch.tensor(articles, device=vectors.device)]

    def _carried_over(self, corpus: Corpus) -> _Table | None:
        earlier = corpus.earlier() if corpus.earlier else None
        if earlier is None or (table := self._tables.get(earlier)) is None:
            return None
        places = corpus.shared_with(earlier)
        with self._lock:
            vectors = table.vectors[torch.tensor(places, device=table.vectors.device)]
            carried = _Table(vectors, table.filled[places] & (places >= 0))
            return self._tables.setdefault(corpus, carried)
