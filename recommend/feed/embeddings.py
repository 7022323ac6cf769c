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
    mean: np.ndarray


class ArticleEmbeddings:
    """One thread may add to it while others read."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, dataset = corpus, corpus.dataset
        self.encoder = choose_encoder(dataset.sentence_encoder, dataset.articles)
        self._held = _Held(np.full(corpus.stored, -1), np.zeros((0, 0)), np.zeros(0))
        self._files_read: set[Path] = set()

    def __len__(self) -> int:
        return len(self._held.vectors)

    def centred(self, articles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[articles, width] of unit length, and a mask of the articles that have an embedding.

        Without their mean, unrelated texts have a cosine near 0, whatever the encoder.
        """
        held = self._held
        rows = held.rows[articles]
        vectors = np.zeros((len(articles), len(held.mean)), dtype=np.float32)
        vectors[rows >= 0] = normalize(held.vectors[rows[rows >= 0]] - held.mean)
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

    def inherit(self, earlier: "ArticleEmbeddings") -> None:
        """Take over the unchanged articles' embeddings. Call it before anything else."""
        held = earlier._held
        if len(held.vectors) and earlier._folder == self._folder:
            places = self._corpus.shared_with(earlier._corpus)[: self._corpus.stored]
            stored = (places >= 0) & (places < len(held.rows))
            articles = np.flatnonzero(stored)[held.rows[places[stored]] >= 0]
            self._add(articles, held.vectors[held.rows[places[articles]]])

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
        rows, before = self._held.rows.copy(), len(self)
        rows[articles] = before + np.arange(len(articles))
        vectors = vectors.astype(np.float16, copy=False)
        vectors = np.concatenate([self._held.vectors, vectors]) if before else vectors
        mean = vectors.sum(axis=0, dtype=np.float32) / (len(vectors) + MEAN_PRIOR)
        self._held = _Held(rows, vectors, mean)
