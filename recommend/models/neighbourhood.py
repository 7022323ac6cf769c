"""Each reader's nearest readers by what both have read, and what those have read besides.

    similarity(u, v) = (sum of term(i) over the articles that both read) / sqrt(|N(u)| |N(v)|)
    term(i) = (1 - alpha) / ln(1 + readers of i) + alpha * (recency(u, i) + recency(v, i)) / 2

A read's recency is (t - t0) / (now - t0), where t0 is the first timed read; it is 0 if untimed.
"""

import zlib
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse

from recommend.batching import batches
from recommend.behaviour.activity import Activity
from recommend.behaviour.impressions import HOUR, Impressions
from recommend.graph import positions
from recommend.ragged import Ragged

# These bound the memory of one step: impressions, and (read, other reader of it) pairs.
IMPRESSIONS_AT_ONCE = 256
PAIRS_AT_ONCE = 4_000_000


class Readership:
    """Every read in the logs, with the readers numbered."""

    def __init__(self, activity: Activity) -> None:
        self.activity = activity
        listed, reads, chosen = activity.listed, activity.reads, activity.listed.chosen
        # Of equally near readers the highest numbers are taken. Ids often follow the time of a
        # first visit, so numbering by them would bring in a time decay of its own.
        order = np.argsort([zlib.crc32(id.encode()) for id in activity.readers], kind="stable")
        self.ids, numbers = activity.readers.gather(order), np.argsort(order)
        keys = ["reader", "article", "time"]
        in_lists = listed.about[chosen.rows].with_columns(article=chosen.values.astype(np.int64))
        clicks = pl.concat(
            frame.select(*keys, alone=alone)
            for frame, alone in ((activity.clicks, True), (in_lists, False))
        ).unique(keys, keep="first")
        clicks = clicks.with_columns(reader=positions(clicks["reader"], self.ids))
        reads = (
            reads.cast({"article": pl.Int64})
            .with_columns(reader=numbers[reads["reader"].to_numpy()])
            .join(clicks, on=keys, how="left")
            .sort("reader", "article")
        )
        self.readers, self.articles, self.times = (reads[key].to_numpy() for key in keys)
        self.timed = reads["alone"].is_not_null().to_numpy()
        """A read that only a history tells of has no time of its own."""
        self.alone = reads["alone"].fill_null(False).to_numpy()
        self._keys = self.readers * len(activity.corpus) + self.articles

    def find(self, readers: np.ndarray, articles: np.ndarray) -> np.ndarray:
        """Where these reads stand, or -1."""
        keys = readers * len(self.activity.corpus) + articles
        first, last = (np.searchsorted(self._keys, keys, side) for side in ("left", "right"))
        return np.where(last > first, first, -1)


class Neighbourhood:
    """Who had read what before an hour, as sparse matrices."""

    def __init__(self, readership: Readership, hour: int, alpha: float) -> None:
        self.readership, self.hour, self.alpha = readership, hour, alpha
        now, times = hour * HOUR, readership.times
        known = times < now
        first = times[known & readership.timed].min(initial=now - 1)
        # A later click that came alone is in a history only if the protocol allows it. A later
        # click in an impression is a label, which must not reach the score.
        dated = np.where(known, readership.timed, readership.alone)
        self._recency = np.append(((times - first) / (now - first)).clip(0, 1) * dated, 0)
        articles, readers = readership.articles[known], readership.readers[known]
        shape = len(readership.activity.corpus), len(readership.ids)

        def matrix(values: np.ndarray) -> sparse.csr_array:
            places = articles.astype(np.int32), readers.astype(np.int32)
            return sparse.csr_array((values, places), shape=shape)

        scale = 1 / np.sqrt(np.bincount(readers)[readers])
        self._read = matrix(np.ones(len(readers))).T.tocsr()
        self._theirs = matrix(scale + 1j * scale * self._recency[:-1][known])
        self._counts = np.diff(self._theirs.indptr)

    def scores(self, impressions: Impressions, ks: Sequence[int]) -> np.ndarray:
        """[ks, articles shown]"""
        history, shown = _distinct(impressions.history), impressions.shown
        own = positions(impressions.about["reader"], self.readership.ids)
        scores = np.zeros((len(ks), len(shown.values)))
        # A reader often asks again with the same history, and the neighbours are found only once.
        askers = _askers(history, own)
        pairs = history.holding(self._counts[history.values]).sums()
        order = np.flatnonzero(pairs)[np.argsort(askers[pairs > 0], kind="stable")]
        costs = pairs[order] * (np.diff(askers[order], prepend=-1) > 0)
        for rows in batches(order, costs, PAIRS_AT_ONCE, IMPRESSIONS_AT_ONCE):
            _, firsts, asker = np.unique(askers[rows], return_index=True, return_inverse=True)
            asking, candidates = rows[firsts], shown.take(rows)
            alike = self._alike(history.take(asking), own[asking])
            readers, weights = _nearest(alike, own[asking], max(ks))
            distinct, back = np.unique(candidates.values, return_inverse=True)
            neighbours, among = np.unique(readers.values, return_inverse=True)
            read = self._read[neighbours][:, distinct]
            for index, k in enumerate(ks):
                near = readers.columns < k
                places = readers.rows[near], among[near]
                votes = sparse.csr_array((weights[near], places), (len(asking), len(neighbours)))
                votes = (votes @ read).toarray()
                scores[index, shown.places(rows)] = votes[asker[candidates.rows], back]
        return scores

    def _alike(self, history: Ragged, own: np.ndarray) -> sparse.csr_array:
        """[impressions, readers]; the real part is the similarity.

        The real part of (a - ib)(c + id) is ac + bd, so one product adds both readers' terms.
        """
        recency = self._recency[self.readership.find(own[history.rows], history.values)]
        rarity = 1 / np.log1p(np.maximum(self._counts[history.values], 1))
        terms = (1 - self.alpha) * rarity + self.alpha / 2 * (recency - 1j)
        places = history.rows.astype(np.int32), history.values.astype(np.int32)
        ours = terms / np.sqrt(history.lengths[history.rows]), places
        return sparse.csr_array(ours, shape=(len(history), len(self._counts))) @ self._theirs


def _distinct(history: Ragged) -> Ragged:
    keys = history.rows * (history.values.max(initial=0) + 1) + history.values
    keep = np.zeros(len(keys), dtype=bool)
    keep[np.unique(keys, return_index=True)[1]] = True
    return history.where(keep)


def _askers(history: Ragged, own: np.ndarray) -> np.ndarray:
    """One number for all the impressions of one reader with one history."""
    numbers: dict[tuple[int, bytes], int] = {}
    keys = ((reader, history[row].tobytes()) for row, reader in enumerate(own.tolist()))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def _nearest(alike: sparse.csr_array, own: np.ndarray, k: int) -> tuple[Ragged, np.ndarray]:
    """Each row's nearest other readers, nearest first, and their similarities."""
    # Floats that are not negative sort as their bits do, so one integer holds both a similarity
    # and its reader. Single precision also hides the order in which the terms were added.
    packed = alike.data.real.astype(np.float32).view(np.int32).astype(np.int64) << 32
    packed |= alike.indices
    kept, most = [], k + 1
    for row, reader in enumerate(own.tolist()):
        keys = packed[alike.indptr[row] : alike.indptr[row + 1]]
        keys = np.sort(np.partition(keys, -most)[-most:] if len(keys) > most else keys)[::-1]
        kept.append(keys[keys.astype(np.int32) != reader])
    keys = np.concatenate(kept)
    readers = Ragged(keys.astype(np.int32), np.array([len(row) for row in kept]))
    return readers, (keys >> 32).astype(np.int32).view(np.float32).astype(np.float64)
