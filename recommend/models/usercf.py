"""`usercf`: user-based collaborative filtering with time decay.

A candidate's score is the summed similarity of those of the k nearest readers who read it:

    similarity(u, v) = (sum of term(i) over the articles that both read) / sqrt(|N(u)| |N(v)|)
    term(i) = (1 - alpha) / ln(1 + readers of i) + alpha * (recency(u, i) + recency(v, i)) / 2

N(u) is the set of u's reads. A read's recency is (t - t0) / (now - t0), where t0 is the earliest
time of any read. A read with no time has the recency 0. Reads are counted from the logs as of each
impression's hour, so a saved model holds only k.
"""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from scipy import sparse

from newsdata import progress
from recommend.behaviour.activity import Activity
from recommend.behaviour.impressions import HOUR, Impressions
from recommend.behaviour.protocols import Question
from recommend.graph import positions
from recommend.metrics import auc, ranks_of
from recommend.models.base import FitResult, Model, Scored, TrainingData
from recommend.models.popular import Popular
from recommend.ragged import Ragged, batches

FILE = "usercf.json"
MAX_VALIDATION_IMPRESSIONS = 10_000
# Far below any similarity, so that popularity only breaks ties.
TIE_WEIGHT = 1e-9
# Limits on the memory of one batch: impressions, and pairs of (read, other reader of the article).
IMPRESSIONS_AT_ONCE = 256
PAIRS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class UserCfConfig:
    alpha: float = 0.4
    """The weight of the two reads' recency. The article's rarity has the weight 1 - alpha."""
    neighbours: tuple[int, ...] = (10, 20, 50, 100, 200, 500, 1000)
    """The values of k to try. If the log is too short for validation, the middle one is used."""
    popular_ties: bool = True
    """Whether `popular` orders tied articles, such as all of a new reader's."""

    def __post_init__(self) -> None:
        if not 0 <= self.alpha <= 1:
            raise ValueError("alpha must be from 0 to 1")
        if min(self.neighbours, default=0) < 1:
            raise ValueError("neighbours must list numbers of at least 1")


@dataclass
class UserCf(Model):
    Config = UserCfConfig
    reads_text: ClassVar[bool] = False
    ablations: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "no-decay": {"alpha": 0.0},
        "no-popular-ties": {"popular_ties": False},
    }

    config: UserCfConfig
    k: int
    _last: "_UserItemMatrix | None" = field(default=None, repr=False)
    """The last matrix built. It is kept because a feed scores the same hour many times."""

    @classmethod
    def fit(cls, training: TrainingData, config: UserCfConfig) -> tuple[Self, FitResult]:
        ks = sorted(config.neighbours)
        model = cls(config, ks[len(ks) // 2])
        late = training.validation_rows
        if not len(late):
            return model, FitResult()
        validation = training.impressions.take(late[:: -(-len(late) // MAX_VALIDATION_IMPRESSIONS)])
        # Validate only under `live`. In a log of clicks, each history runs up to its click, which
        # the `frozen` protocol would not allow.
        question = Question.live(training.trends, validation)
        with progress.task("Choosing the number of neighbours"):
            tried = model._votes(question, ks) + model._ties(question)
        clicked = validation.clicked
        aucs = [auc(ranks_of(clicked.with_values(scores)), clicked).mean() for scores in tried]
        best = int(np.argmax(aucs))
        return cls(config, ks[best]), FitResult(validation_auc=round(100 * float(aucs[best]), 2))

    def score(self, question: Question) -> np.ndarray:
        return self.explain(question).scores

    def explain(self, question: Question) -> Scored:
        votes, ties = self._votes(question, [self.k])[0], self._ties(question)
        return Scored(votes + ties, {"readers": votes, "trend": ties})

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps({"k": self.k}), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, config: UserCfConfig, device: str) -> Self:
        return cls(config, json.loads((folder / FILE).read_text(encoding="utf-8"))["k"])

    def _votes(self, question: Question, ks: Sequence[int]) -> np.ndarray:
        impressions = question.impressions
        scores = np.zeros((len(ks), len(impressions.shown.values)))
        for hour in np.unique(question.known).tolist():
            rows = np.flatnonzero(question.known == hour)
            matrix = self._matrix(question.trends.activity, hour)
            scores[:, impressions.shown.places(rows)] = matrix.scores(impressions.take(rows), ks)
        return scores

    def _ties(self, question: Question) -> np.ndarray:
        if self.config.popular_ties:
            return TIE_WEIGHT * Popular().score(question)
        return np.zeros(len(question.impressions.shown.values))

    def _matrix(self, activity: Activity, hour: int) -> "_UserItemMatrix":
        last = self._last
        if last is None or last.index.activity is not activity:
            last = _UserItemMatrix(_ReadIndex(activity), hour, self.config.alpha)
        elif last.hour != hour:
            last = _UserItemMatrix(last.index, hour, self.config.alpha)
        self._last = last
        return last


class _ReadIndex:
    """Every read in the logs, sorted by reader and article."""

    def __init__(self, activity: Activity) -> None:
        self.activity = activity
        listed, reads, chosen = activity.listed, activity.reads, activity.listed.chosen
        # Ties between equally similar readers go to the highest number. Ids often follow the time
        # of a first visit, so numbering by id would add a second time decay. Use a hash.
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
        """False for a read that appears only in a history, and so has no time of its own."""
        self.standalone = reads["alone"].fill_null(False).to_numpy()
        """True for a click that was logged without an impression."""
        self._keys = self.readers * len(activity.corpus) + self.articles

    def find(self, readers: np.ndarray, articles: np.ndarray) -> np.ndarray:
        """The index of each (reader, article) pair, or -1 if there is no such read."""
        keys = readers * len(self.activity.corpus) + articles
        first, last = (np.searchsorted(self._keys, keys, side) for side in ("left", "right"))
        return np.where(last > first, first, -1)


class _UserItemMatrix:
    """Which reader had read which article before an hour, as sparse matrices."""

    def __init__(self, index: _ReadIndex, hour: int, alpha: float) -> None:
        self.index, self.hour, self.alpha = index, hour, alpha
        now, times = hour * HOUR, index.times
        known = times < now
        first = times[known & index.timed].min(initial=now - 1)
        # A later standalone click may have a recency: it is in a history only if the protocol
        # allows that. A later click in an impression is a label, which must not leak.
        dated = np.where(known, index.timed, index.standalone)
        self._recency = np.append(((times - first) / (now - first)).clip(0, 1) * dated, 0)
        articles, readers = index.articles[known], index.readers[known]
        shape = len(index.activity.corpus), len(index.ids)

        def matrix(values: np.ndarray) -> sparse.csr_array:
            places = articles.astype(np.int32), readers.astype(np.int32)
            return sparse.csr_array((values, places), shape=shape)

        scale = 1 / np.sqrt(np.bincount(readers)[readers])
        self._read = matrix(np.ones(len(readers))).T.tocsr()
        self._reader_terms = matrix(scale + 1j * scale * self._recency[:-1][known])
        self._counts = np.diff(self._reader_terms.indptr)

    def scores(self, impressions: Impressions, ks: Sequence[int]) -> np.ndarray:
        """[ks, articles shown]"""
        history, shown = _distinct(impressions.history), impressions.shown
        own = positions(impressions.about["reader"], self.index.ids)
        scores = np.zeros((len(ks), len(shown.values)))
        # A reader often returns with the same history. Find the neighbours only once for those.
        query_ids = _query_ids(history, own)
        pairs = history.with_values(self._counts[history.values]).sums()
        order = np.flatnonzero(pairs)[np.argsort(query_ids[pairs > 0], kind="stable")]
        costs = pairs[order] * (np.diff(query_ids[order], prepend=-1) > 0)
        for rows in batches(order, costs, PAIRS_AT_ONCE, IMPRESSIONS_AT_ONCE):
            _, firsts, query_of = np.unique(query_ids[rows], return_index=True, return_inverse=True)
            queries, candidates = rows[firsts], shown.take(rows)
            similarities = self._similarities(history.take(queries), own[queries])
            readers, weights = _nearest(similarities, own[queries], max(ks))
            distinct, inverse = np.unique(candidates.values, return_inverse=True)
            neighbours, among = np.unique(readers.values, return_inverse=True)
            read = self._read[neighbours][:, distinct]
            for row, k in enumerate(ks):
                near = readers.columns < k
                places = readers.rows[near], among[near]
                votes = sparse.csr_array((weights[near], places), (len(queries), len(neighbours)))
                votes = (votes @ read).toarray()
                scores[row, shown.places(rows)] = votes[query_of[candidates.rows], inverse]
        return scores

    def _similarities(self, history: Ragged, own: np.ndarray) -> sparse.csr_array:
        """[impressions, readers]; the real part is the similarity.

        Complex numbers let one sparse product do the work of two: the real part of
        (a - ib)(c + id) is ac + bd, which adds the terms of both readers.
        """
        recency = self._recency[self.index.find(own[history.rows], history.values)]
        rarity = 1 / np.log1p(np.maximum(self._counts[history.values], 1))
        terms = (1 - self.alpha) * rarity + self.alpha / 2 * (recency - 1j)
        places = history.rows.astype(np.int32), history.values.astype(np.int32)
        query_terms = terms / np.sqrt(history.lengths[history.rows]), places
        queries = sparse.csr_array(query_terms, shape=(len(history), len(self._counts)))
        return queries @ self._reader_terms


def _distinct(history: Ragged) -> Ragged:
    keys = history.rows * (history.values.max(initial=0) + 1) + history.values
    keep = np.zeros(len(keys), dtype=bool)
    keep[np.unique(keys, return_index=True)[1]] = True
    return history.where(keep)


def _query_ids(history: Ragged, own: np.ndarray) -> np.ndarray:
    """A number for each impression, equal for those with the same reader and the same history."""
    numbers: dict[tuple[int, bytes], int] = {}
    keys = ((reader, history[row].tobytes()) for row, reader in enumerate(own.tolist()))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def _nearest(similarities: sparse.csr_array, own: np.ndarray, k: int) -> tuple[Ragged, np.ndarray]:
    """Each row's nearest other readers, nearest first, and their similarities."""
    # Non-negative floats sort in the same order as their bits, so one integer can hold a similarity
    # and its reader. Rounding to float32 also hides the order of summation.
    packed = similarities.data.real.astype(np.float32).view(np.int32).astype(np.int64) << 32
    packed |= similarities.indices
    kept, most = [], k + 1
    for row, reader in enumerate(own.tolist()):
        keys = packed[similarities.indptr[row] : similarities.indptr[row + 1]]
        keys = np.sort(np.partition(keys, -most)[-most:] if len(keys) > most else keys)[::-1]
        kept.append(keys[keys.astype(np.int32) != reader])
    keys = np.concatenate(kept)
    readers = Ragged(keys.astype(np.int32), np.array([len(row) for row in kept]))
    return readers, (keys >> 32).astype(np.int32).view(np.float32).astype(np.float64)
