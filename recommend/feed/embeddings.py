"""The articles' sentence embeddings, as far as the workspace's cache has them.

Nothing here encodes a text, so no request can wait for an encoder. `newskg encode` fills the cache.
"""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from recommend.dataset import Corpus
from recommend.matrices import normalize
from recommend.text.sentence_embeddings import cache_folder, choose_encoder, text_keys

# Only this many of the newest articles get an embedding. MiniLM's then take 150 MB.
MOST_EMBEDDED = 200_000
# The mean is shrunk as if this many more vectors were zero. Two articles less their own mean would
# be opposites, however alike they are.
MEAN_PRIOR = 20


class _Held(NamedTuple):
    rows: np.ndarray
    """Each article's row of `vectors`, or -1."""
    vectors: np.ndarray
    total: np.ndarray
    used: int
    """The sum and the number of the rows in use. An edit leaves a row unused."""


class ArticleEmbeddings:
    """One thread may add to it while others read."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, dataset = corpus, corpus.dataset
        self.encoder = choose_encoder(dataset.sentence_encoder, dataset.articles)
        self._held = _Held(np.full(corpus.stored, -1), np.zeros((0, 0)), np.zeros(0), 0)
        self._files_read: set[Path] = set()

    def __len__(self) -> int:
        return self._held.used

    def centred(self, articles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[articles, width] of unit length, and a mask of the articles that have an embedding.

        Without their mean, unrelated texts have a cosine near 0, whatever the encoder.
        """
        held = self._held
        rows = held.rows[articles]
        vectors = np.zeros((len(articles), len(held.total)), dtype=np.float32)
        mean = (held.total / (held.used + MEAN_PRIOR)).astype(np.float32)
        vectors[rows >= 0] = normalize(held.vectors[rows[rows >= 0]] - mean)
        return vectors, rows >= 0

    @cached_property
    def missing(self) -> pl.DataFrame:
        """`article` and the `key` of its text, for those that still need one; the newest first."""
        corpus = self._corpus
        dates = np.where(np.isnan(corpus.published), corpus.ingested, corpus.published)
        newest = np.argsort(-dates[: corpus.stored], kind="stable")
        newest = newest[: MOST_EMBEDDED if self.encoder else 0]
        articles = newest[self._held.rows[newest] < 0]
        return pl.DataFrame({"article": articles, "key": text_keys(corpus.texts(articles))})

    def inherit(self, earlier: "ArticleEmbeddings", origins: np.ndarray) -> None:
        """Take over the unchanged articles' embeddings. Call it before anything else.

        `origins` has each article's earlier position, or -1 if its text is new.
        """
        held = earlier._held
        if held.used and earlier._folder == self._folder:
            lost = np.delete(held.rows, origins[origins >= 0])
            lost = held.vectors[lost[lost >= 0]]
            rows, total = np.append(held.rows, -1)[origins], held.total - _sum(lost)
            self._held = _Held(rows, held.vectors, total, held.used - len(lost))

    def read_cache(self) -> None:
        """Add what the cache has gained since the last call."""
        if not self._folder or self.missing.is_empty():
            return
        if paths := sorted(set(self._folder.glob("*.parquet")) - self._files_read):
            wanted = pl.col("key").is_in(self.missing["key"].implode())
            cached = pl.scan_parquet(paths, glob=False).filter(wanted).collect()
            found = self.missing.join(cached.unique("key"), on="key")
            self._add(found["article"].to_numpy(), found["vector"].to_numpy())
            self.missing = self.missing.join(found, on="key", how="anti", maintain_order="left")
            self._files_read.update(paths)

    @cached_property
    def _folder(self) -> Path | None:
        return cache_folder(self._corpus.dataset.cache, self.encoder) if self.encoder else None

    def _add(self, articles: np.ndarray, vectors: np.ndarray) -> None:
        if not len(articles):
            return
        held, vectors = self._held, vectors.astype(np.float16, copy=False)
        order = np.append(np.flatnonzero(held.rows >= 0), articles)
        rows, total = np.full(len(held.rows), -1), _sum(vectors)
        rows[order] = np.arange(len(order))
        if held.used:
            vectors = np.concatenate([held.vectors[held.rows[held.rows >= 0]], vectors])
            total += held.total
        self._held = _Held(rows, vectors, total, len(order))


def _sum(vectors: np.ndarray) -> np.ndarray:
    return vectors.sum(axis=0, dtype=np.float64)
