"""Training `fusion` on what it will serve: the feed's own candidates just before each click.

The clicks are replayed, and each one's candidates are kept with their features. The network starts
as the untrained ranking, and `recommend.neural.next_click_stages` trains it on those arrays.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import polars as pl

from newsdata import progress
from recommend.behaviour.splits import FEWEST_CHECKED
from recommend.features.next_click import GRAPH_GROUPS, UNTRAINED_WEIGHTS, group_of
from recommend.feed.filters import Filter
from recommend.feed.pipeline import candidate_lists
from recommend.feed.rank import rank
from recommend.feed.replay import clicks_in, replay, sample
from recommend.feed.request import Request
from recommend.feed.snapshot import FeedSnapshot
from recommend.models.base import TrainingData
from recommend.models.fusion_inputs import FusionInputs
from recommend.models.network_training import seeded, trainer_for
from recommend.models.next_click import NextClickRanker
from recommend.neural.arrays import Examples
from recommend.neural.batches import DeviceData
from recommend.neural.fusion import Fusion, FusionConfig
from recommend.neural.network import BaseNetwork
from recommend.neural.next_click import NextClickNetwork
from recommend.neural.next_click_stages import HEAD, SAMPLED, run_stages
from recommend.neural.training_loop import Trainer
from recommend.ragged import Ragged, renumbered

# The clicks are drawn from the latest of the log, this many times as many.
SPAN = 6


@dataclass(frozen=True)
class ReplayedExamples:
    """One example for each click that was among its candidates, in the order of time."""

    articles: np.ndarray
    """The positions in the corpus that the examples' indices stand for."""
    examples: Examples
    names: list[str]
    times: np.ndarray


def train_next_click(
    inputs: FusionInputs, training: TrainingData, start: Fusion
) -> tuple[NextClickRanker | None, int]:
    """The ranker and its kept epochs; None if too few clicks are left to validate on.

    The news encoder starts from that of `start`, which is pretrained on the readers' histories.
    """
    config, corpus = inputs.config, training.trends.corpus
    clicks = clicks_in(training.impressions).tail(SPAN * config.clicks)
    clicks = sample(clicks, config.clicks, training.seed)
    if (clicks["time"] >= training.validation_from).sum() < FEWEST_CHECKED:
        return None, 0
    replayed = replayed_examples(training.snapshot(), clicks, config, training.seed)
    rows = np.arange(len(replayed.times))
    train, validation = np.split(rows, [replayed.times.searchsorted(training.validation_from)])
    if min(len(train), len(validation)) < FEWEST_CHECKED:
        return None, 0
    data = DeviceData(inputs.arrays(corpus, replayed.articles), replayed.examples, inputs.device)

    @contextmanager
    def stage(name: str, size: int, part: BaseNetwork, settings: FusionConfig) -> Iterator[Trainer]:
        with progress.task(name, size) as advance:
            yield trainer_for(part, data, training, settings, advance)

    with seeded(training.seed, inputs.device):
        vectors = *inputs.lexicon.start_vectors(), start.axes.detach().cpu()
        network = NextClickNetwork(config, *vectors, replayed.names).to(inputs.device)
        network.news.load_state_dict(start.news.state_dict())
        network.start_from(data.features[0, :, :-1], UNTRAINED_WEIGHTS)
        epochs = run_stages(network, data, train, validation, stage)
    return NextClickRanker(inputs, network), epochs


def replayed_examples(
    snapshot: FeedSnapshot, clicks: pl.DataFrame, config: FusionConfig, seed: int
) -> ReplayedExamples:
    rng, request, names = np.random.default_rng(seed), Request(), list[str]()
    histories, shown, times, features, end = [], [], [], np.empty((0, 0), dtype=np.float32), 0
    with progress.task("Replaying clicks", len(clicks)) as advance:
        for (context, reader, article), time in zip(
            replay(snapshot, clicks), clicks["time"], strict=True
        ):
            advance(1)
            lists = candidate_lists(context, reader, request, Filter(context, request, reader))
            if (candidates := next(lists, None)) is None or article not in candidates.articles:
                continue
            if not names:
                left_out = () if config.graph else GRAPH_GROUPS
                names = [name for name in candidates.features if group_of(name) not in left_out]
                features = np.empty((len(clicks) * (HEAD + SAMPLED), len(names) + 1), np.float32)
            order = np.argsort(-rank(None, candidates).scores, kind="stable")
            kept, offsets = _sampled(order, int(np.argmax(candidates.articles == article)), rng)
            if len(kept) > 1:
                rows, end = slice(end, end + len(kept)), end + len(kept)
                features[rows, :-1], features[rows, -1] = candidates.matrix(names)[kept], offsets
                histories.append(reader.read[-config.history :])
                shown.append(candidates.articles[kept])
                times.append(time)
    history, listed = _ragged(histories), _ragged(shown)
    articles, numbers = renumbered(np.append(history.values, listed.values))
    reads, offered = np.split(numbers, [len(history.values)])
    clicked = listed.with_values((listed.columns == 0).astype(np.int8))
    examples = Examples(
        history.with_values(reads), listed.with_values(offered), clicked, features[None, :end]
    )
    return ReplayedExamples(articles, examples, names, np.array(times))


def _sampled(
    order: np.ndarray, click: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates to keep, with the click first, and the offset of each one's score."""
    head, tail = order[:HEAD], order[HEAD:]
    in_tail = click in tail
    drawn = rng.permutation(tail[tail != click])[: SAMPLED - in_tail]
    kept = np.concatenate([[click], head[head != click], drawn])
    offset = np.log(len(tail) / (len(drawn) + in_tail)) if len(tail) else 0
    offsets = np.where(np.arange(len(kept)) < len(kept) - len(drawn), 0, offset)
    offsets[0] = offset * in_tail
    return kept, offsets


def _ragged(rows: list[np.ndarray]) -> Ragged:
    lengths = np.array([len(row) for row in rows], dtype=np.int64)
    return Ragged(np.concatenate([np.zeros(0, dtype=np.int64), *rows]), lengths)
