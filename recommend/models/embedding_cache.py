"""A cache of articles' embeddings.

A feed gets a new corpus with every publication and every build. Its embeddings are therefore kept
by the articles' signatures, so that only an article whose input has changed is encoded again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from recommend.array_files import array_file, map_arrays, write_arrays
from recommend.dataset import Corpus

# Limits the memory that the articles' words and entities take during encoding.
ARTICLES_AT_ONCE = 20_000
# A feed's store has this share of spare rows. When they are used up, outdated rows are dropped.
SPARE = 0.1
# The file is written again once this share of the embeddings is not in it.
UNSAVED = 0.02
FILES_KEPT = 4


@dataclass
class _Store:
    """Rows are only ever added, so the tables of several corpora can share it."""

    keys: np.ndarray
    vectors: Tensor
    used: int

    def rows_of(self, keys: np.ndarray) -> np.ndarray:
        """-1 for a key that it lacks."""
        if not (used := self.used):
            return np.full(len(keys), -1)
        order = np.argsort(self.keys[:used])
        rows = order[self.keys[order].searchsorted(keys).clip(max=used - 1)]
        return np.where(self.keys[rows] == keys, rows, -1)

    def take(self, rows: np.ndarray) -> Tensor:
        return self.vectors.index_select(0, torch.from_numpy(rows).to(self.vectors.device))

    def append(self, keys: np.ndarray, vectors: Tensor) -> np.ndarray:
        first, end = self.used, self.used + len(keys)
        self.keys[first:end], self.vectors[first:end] = keys, vectors
        self.used = end
        return np.arange(first, end)


@dataclass(frozen=True)
class _Table:
    """The arrays are by position in one corpus."""

    keys: np.ndarray
    store: _Store
    rows: np.ndarray

    def compacted(self, like: Tensor, spare: float) -> "_Table":
        """With a store of its own, which has room for every article."""
        size, filled = int(len(self.keys) * (1 + spare)) + 1, self.rows >= 0
        store = _Store(np.zeros(size, np.uint64), like.new_empty(size, like.shape[1]), 0)
        rows = self.rows.copy()
        if filled.any():
            rows[filled] = store.append(self.keys[filled], self.store.take(rows[filled]))
        return _Table(self.keys, store, rows)


def _empty_store() -> _Store:
    return _Store(np.zeros(0, np.uint64), torch.empty(0, 0), 0)


class EmbeddingCache:
    """Thread-safe. No thread waits while another encodes, so two may encode the same article."""

    def __init__(
        self,
        encode: Callable[[Corpus, np.ndarray], Tensor],
        signatures: Callable[[Corpus], np.ndarray] = Corpus.signatures,
        saved_as: str | None = None,
        device: torch.device | None = None,
    ) -> None:
        """`encode` gives [articles, width] for distinct articles, in order.

        `signatures` gives a hash of its input for each article, by default of the text alone.
        `saved_as` names it in the file that `save` writes, which is later read to `device`.
        """
        self._encode, self._signatures = encode, signatures
        self._saved_as, self._device = saved_as, device
        self._lock, self._unsaved = Lock(), 0
        self._tables: WeakKeyDictionary[Corpus, _Table] = WeakKeyDictionary()
        self._latest: _Store | None = None

    def add(self, corpus: Corpus, articles: np.ndarray) -> None:
        table = self._table(corpus)
        if not len(missing := articles[table.rows[articles] < 0]):
            return
        missing = np.unique(missing)
        if corpus.changing:
            # They may have been encoded for an earlier corpus in the meantime.
            found = table.store.rows_of(table.keys[missing])
            table.rows[missing[found >= 0]], missing = found[found >= 0], missing[found < 0]
        for first in range(0, len(missing), ARTICLES_AT_ONCE):
            part = missing[first : first + ARTICLES_AT_ONCE]
            self._keep(corpus, part, self._encode(corpus, part))

    def of(self, corpus: Corpus, articles: np.ndarray) -> Tensor:
        """The embeddings [articles, width] of one or more articles. Missing ones are encoded."""
        # Another thread may have moved the corpus to a new store in between.
        while ((table := self._table(corpus)).rows[articles] < 0).any():
            self.add(corpus, articles)
        return table.store.take(table.rows[articles])

    def save(self, corpus: Corpus) -> None:
        """Keep the corpus's embeddings for the next start, if enough of them are new.

        They are then read from the file, so that a server's workers share one copy. One process
        at a time may call this.
        """
        if not (path := self._file(corpus)) or self._unsaved <= UNSAVED * len(corpus):
            return
        self._unsaved, table = 0, self._table(corpus)
        own, saved = table.keys[table.rows >= 0], self._read(corpus)
        # Another worker may have saved the same articles.
        if not saved or (saved.rows_of(own) < 0).sum() > UNSAVED * len(corpus):
            store = table.compacted(table.store.vectors, SPARE).store
            # Unused memory may hold anything.
            store.vectors[store.used :] = 0
            arrays = {"keys": store.keys[: store.used], "vectors": store.vectors.cpu().numpy()}
            write_arrays(path, arrays, FILES_KEPT)
            saved = self._read(corpus)
        if saved and corpus.changing:
            with self._lock:
                self._latest = saved
                self._tables[corpus] = _Table(table.keys, saved, saved.rows_of(table.keys))

    def _table(self, corpus: Corpus) -> _Table:
        if (table := self._tables.get(corpus)) is not None:
            return table
        keys, store = np.zeros(len(corpus), np.uint64), _empty_store()
        if corpus.changing:
            self._latest = store = self._latest or self._read(corpus) or store
            keys = self._signatures(corpus)
        table = _Table(keys, store, store.rows_of(keys))
        with self._lock:
            return self._tables.setdefault(corpus, table)

    def _keep(self, corpus: Corpus, articles: np.ndarray, vectors: Tensor) -> None:
        # A store that was made in inference mode could not be written outside it.
        with self._lock, torch.inference_mode(False), torch.no_grad():
            table = self._tables[corpus]
            if not (new := table.rows[articles] < 0).all():
                articles, vectors = articles[new], vectors[torch.from_numpy(new)]
            if table.store.used + len(articles) > len(table.store.keys):
                table = self._tables[corpus] = table.compacted(vectors, SPARE * corpus.changing)
                self._latest = table.store if corpus.changing else self._latest
            table.rows[articles] = table.store.append(table.keys[articles], vectors)
            self._unsaved += len(articles)

    def _file(self, corpus: Corpus) -> Path | None:
        name = self._saved_as
        return array_file(corpus.dataset.cache, "embeddings", name) if name else None

    def _read(self, corpus: Corpus) -> _Store | None:
        if not (path := self._file(corpus)) or not (arrays := map_arrays(path)):
            return None
        keys, vectors = arrays["keys"], arrays["vectors"]
        with torch.inference_mode(False):
            on_device = torch.from_numpy(vectors).to(self._device)
        return _Store(np.pad(keys, (0, len(vectors) - len(keys))), on_device, len(keys))
