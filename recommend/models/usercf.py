"""MERGED: write one docstring.

Each reader's nearest readers by what both have read, and what those have read besides.

    similarity(u, v) = (sum of term(i) over the articles that both read) / sqrt(|N(u)| |N(v)|)
    term(i) = (1 - alpha) / ln(1 + readers of i) + alpha * (recency(u, i) + recency(v, i)) / 2

A read's recency is (t - t0) / (now - t0), where t0 is the first timed read; it is 0 if untimed.

`usercf`: user-based collaborative filtering with time decay.

A candidate's score is the summed similarity of those of the k nearest readers who read it. The
readers are counted from the logs as of each impression's hour, so a saved model holds only k.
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

# These bound the memory of one step: impressions, and (read, other reader of it) pairs.
IMPRESSIONS_AT_ONCE = 256
PAIRS_AT_ONCE = 4_000_000


class ReadIndex:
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

    def __init__(self, readership: ReadIndex, hour: int, alpha: float) -> None:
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
        pairs = history.with_values(self._counts[history.values]).sums()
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


FILE = "usercf.json"
MOST_CHECKED = 10_000
# Far below any similarity, so that the trend orders only articles that the neighbours leave tied.
TIE_WEIGHT = 1e-9


@dataclass(frozen=True)
class UserCfConfig:
    alpha: float = 0.4
    """The weight of how recent two reads are, against how rare their article is."""
    neighbours: tuple[int, ...] = (10, 20, 50, 100, 200, 500, 1000)
    """The values of k that are tried. With too short a log to try them on, the middle one."""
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
    _last: Neighbourhood | None = field(default=None, repr=False)
    """Feeds ask about the same hour again and again."""

    @classmethod
    def fit(cls, training: TrainingData, config: UserCfConfig) -> tuple[Self, FitResult]:
        ks = sorted(config.neighbours)
        model = cls(config, ks[len(ks) // 2])
        late = np.flatnonzero(training.impressions.times >= training.check_from)
        if not len(late):
            return model, FitResult()
        checked = training.impressions.take(late[:: -(-len(late) // MOST_CHECKED)])
        # Live alone: the histories of a log of clicks run up to each click, as no frozen one does.
        question = Question.live(training.trends, checked)
        with progress.task("Choosing the number of neighbours"):
            tried = model._votes(question, ks) + model._ties(question)
        aucs = [auc(ranks_of(checked.shown.with_values(s)), checked.clicked).mean() for s in tried]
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
            around = self._neighbourhood(question.trends.activity, hour)
            scores[:, impressions.shown.places(rows)] = around.scores(impressions.take(rows), ks)
        return scores

    def _ties(self, question: Question) -> np.ndarray:
        if self.config.popular_ties:
            return TIE_WEIGHT * Popular().score(question)
        return np.zeros(len(question.impressions.shown.values))

    def _neighbourhood(self, activity: Activity, hour: int) -> Neighbourhood:
        last = self._last
        if last is None or last.readership.activity is not activity:
            last = Neighbourhood(ReadIndex(activity), hour, self.config.alpha)
        elif last.hour != hour:
            last = Neighbourhood(last.readership, hour, self.config.alpha)
        self._last = last
        return last
