"""`newskg evaluate`: several models on the same impressions or clicks, and their differences.

Ablations and further seeds are trained when they are first needed. Each is saved as an ordinary
model, such as `fusion.no-graph.seed-1`, and reused.
"""

import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from newsdata.errors import NewskgError, unknown
from recommend import registry
from recommend.behaviour.impressions import Impressions
from recommend.behaviour.protocols import PROTOCOLS
from recommend.behaviour.splits import when
from recommend.dataset import Dataset
from recommend.devices import check_device
from recommend.estimates import Estimate
from recommend.evaluation.evaluation_set import EvaluationPeriod, check_leakage
from recommend.evaluation.measures import FullRanking, ImpressionRanking, Measures
from recommend.evaluation.replay import (
    MOST_REPLAYED_CLICKS,
    REPLAY,
    REPLAYED_CLICKS,
    UNTRAINED_FEED,
    FeedReplay,
)
from recommend.evaluation.results import Evaluation
from recommend.feed.replay import sample
from recommend.feed.request import LONGEST_FEED
from recommend.models import MODELS, UNTRAINED
from recommend.ranking import BatchRanker
from recommend.replayed_feeds import MOST_READ
from recommend.training import train
from recommend.versions import Card

logger = logging.getLogger(__name__)

BASELINES = ("popular", "content", "nrms", "naml", "dkn")
SEED_SUFFIX = re.compile(r"\.seed-\d+$")

BOTH = "both"
MOST_CUTOFFS, LONGEST_CUTOFF, MOST_SEEDS = 20, 1_000_000, 100


@dataclass(frozen=True)
class ModelVariant:
    """One row of the results: a model, or one of its ablations."""

    name: str
    seeds: Sequence[str]
    """The names of the saved models, one for each seed. Their figures are averaged."""
    baseline: bool = False
    ablation_of: str | None = None


# This baseline is nearly free to run, so every model is compared with it even if it is not named.
POPULAR = ModelVariant("popular", ["popular"], baseline=True)
# Every replay ends with these rows.
FEED_BASELINES = {name: ModelVariant(name, [name], True) for name in (UNTRAINED_FEED, MOST_READ)}

Evaluator = ImpressionRanking | FullRanking | FeedReplay


@dataclass
class _Run:
    """One variant's figures, and for each paired metric, every list's value and reader."""

    auc_by_seed: list[float] = field(default_factory=list)
    figures: dict[str, Estimate] = field(default_factory=dict)
    paired: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def minus(self, other: "_Run", scope: str) -> dict[str, Estimate]:
        return {
            f"{scope}.{name}": Estimate.of(values - other.paired[name][0], readers)
            for name, (values, readers) in self.paired.items()
        }


def evaluate(
    dataset: Dataset,
    names: Sequence[str],
    *,
    log: str | None = None,
    replay: bool | None = None,
    clicks: int | None = None,
    protocol: str | None = None,
    cutoffs: Sequence[int] = (5, 10),
    ablations: bool = False,
    seeds: int = 1,
    lists: int | None = None,
    device: str = "auto",
) -> list[Evaluation]:
    """A result for each protocol and model, all on the same impressions or replayed clicks."""
    _check(protocol, cutoffs, seeds, lists, clicks)
    check_device(device)
    replay = _replay_asked(replay, clicks, protocol, lists)
    built_in = {name for name in FEED_BASELINES if not registry.is_ready(dataset.models, name)}
    cards = {n: registry.find_to_evaluate(dataset.models, n) for n in names if n not in built_in}
    period = EvaluationPeriod(dataset, log, [card for card in cards.values() if card])
    replay = period.mostly_clicks if replay is None else replay
    if replay and max(cutoffs) > LONGEST_FEED:
        raise NewskgError(f"A replayed feed holds at most {LONGEST_FEED:,}. Give a lower cut-off.")
    if not replay and (wrong := sorted(built_in & {*names})):
        raise NewskgError(f"'{wrong[0]}' is measured only in a replay. Add `--replay`.")
    if replay:
        # A user's model may have a baseline's name. Its row then has its version too.
        cards = {c.reference if c and n in FEED_BASELINES else n: c for n, c in cards.items()}
    # This raises if there is nothing to evaluate on, so it comes before any training.
    data = period.clicks() if replay else period.impressions()
    leaked = [name for name, c in cards.items() if c and check_leakage(c, log, period.start)]
    variants = _variants_of(dataset, cards, ablations, seeds, device)
    comparison = _Comparison(period, variants, leaked, sorted({*cutoffs}), device)
    if isinstance(data, Impressions):
        protocols = PROTOCOLS if protocol == BOTH else [protocol or "frozen"]
        return [result for name in protocols for result in comparison.ranked(data, name, lists)]
    replayable, skipped = data
    return list(comparison.replayed(sample(replayable, clicks or REPLAYED_CLICKS), skipped))


@dataclass(frozen=True)
class _Comparison:
    period: EvaluationPeriod
    variants: Sequence[ModelVariant]
    leaked: Sequence[str]
    cutoffs: list[int]
    device: str

    def ranked(
        self, impressions: Impressions, protocol: str, lists: int | None
    ) -> Iterator[Evaluation]:
        """The results of ranking each impression's articles."""
        test_set = self.period.evaluation_set(impressions, protocol)
        evaluators: list[ImpressionRanking | FullRanking]
        evaluators = [ImpressionRanking(test_set, self.cutoffs)]
        if test_set.sampled.any() and lists != 0:
            evaluators.append(FullRanking(test_set, self.cutoffs, lists))

        def measure(complete: bool, name: str) -> Iterator[Measures]:
            model = registry.load(self.period.corpus.dataset.models, name, self.device)
            return (one.measure(BatchRanker(name, model), complete) for one in evaluators)

        named = any(variant.name == POPULAR.name for variant in self.variants)
        measured = self.variants if named else [*self.variants, POPULAR]
        runs = {v.name: _run(v, evaluators, partial(measure, v is not POPULAR)) for v in measured}
        about, sampled = test_set.question.impressions.about, int(test_set.sampled.sum())
        facts = self._facts(protocol, about, test_set.skipped, sampled)
        return self._results(self.variants, measured, runs, facts)

    def replayed(self, clicks: pl.DataFrame, skipped: int) -> Iterator[Evaluation]:
        """The results of replaying the feed before each click."""
        evaluator = FeedReplay(self.period.corpus, clicks, self.cutoffs)
        measures = evaluator.measure([name for v in self.variants for name in v.seeds], self.device)
        rows = [*self.variants, *FEED_BASELINES.values()]
        runs = {row.name: _run(row, [evaluator], lambda name: [measures[name]]) for row in rows}
        return self._results(rows, rows, runs, self._facts(REPLAY, clicks, skipped, 0))

    def _facts(
        self, protocol: str, about: pl.DataFrame, skipped: int, sampled: int
    ) -> dict[str, Any]:
        """The fields of an `Evaluation` that are the same for every model."""
        return {
            "log": ", ".join(about["log"].unique().sort()),
            "protocol": protocol,
            "start": when(self.period.start),
            "impressions": len(about),
            "readers": about["reader"].n_unique(),
            "skipped": skipped,
            "sampled": sampled,
            "cutoffs": self.cutoffs,
        }

    def _results(
        self,
        rows: Sequence[ModelVariant],
        measured: Sequence[ModelVariant],
        runs: Mapping[str, _Run],
        facts: Mapping[str, Any],
    ) -> Iterator[Evaluation]:
        """Each row's figures, with its paired differences from the first row and the baselines."""
        references = [rows[0].name, *(variant.name for variant in measured if variant.baseline)]
        for variant in rows:
            run = runs[variant.name]
            figures = dict(run.figures)
            for reference in dict.fromkeys(references):
                if reference != variant.name:
                    figures |= run.minus(runs[reference], f"vs_{reference}")
            if variant.ablation_of:
                figures |= run.minus(runs[variant.ablation_of], "change")
            yield Evaluation(
                model=variant.name,
                hindsight=(variant.ablation_of or variant.name) in self.leaked,
                ablation_of=variant.ablation_of,
                auc_by_seed=run.auc_by_seed,
                figures=figures,
                **facts,
            )


def default_models(dataset: Dataset, first: str) -> list[str]:
    """The models to evaluate if none is named: all that are ready, except ablations and seeds."""
    cards = registry.saved_models(dataset.models)
    ablated = {name for card in cards for name in _ablations(card)}
    trained = [c.name for c in cards if c.name not in ablated and not SEED_SUFFIX.search(c.name)]
    untrained = [name for name in UNTRAINED if name != "content" or len(dataset.articles)]
    return sorted(dict.fromkeys([*trained, *untrained]), key=lambda name: name != first)


def _replay_asked(
    replay: bool | None, clicks: int | None, protocol: str | None, lists: int | None
) -> bool | None:
    """What the options ask for, or None if they leave it to the log."""
    wanted = bool(replay) or clicks is not None
    ruled_out = replay is False or protocol is not None or lists is not None
    if wanted and ruled_out:
        raise NewskgError(
            "`--replay` and `--clicks` ask for a replay, so they do not go with `--no-replay`, "
            "`--protocol` or `--lists`."
        )
    return wanted if wanted or ruled_out else None


def _check(
    protocol: str | None, cutoffs: Sequence[int], seeds: int, lists: int | None, clicks: int | None
) -> None:
    if clicks is not None and not 1 <= clicks <= MOST_REPLAYED_CLICKS:
        raise NewskgError(f"Replay from 1 to {MOST_REPLAYED_CLICKS:,} clicks, not {clicks:,}.")
    if protocol is not None and protocol not in (*PROTOCOLS, BOTH):
        raise unknown("protocol", protocol, [*PROTOCOLS, BOTH])
    if not 1 <= len(cutoffs) <= MOST_CUTOFFS or not all(1 <= n <= LONGEST_CUTOFF for n in cutoffs):
        raise NewskgError(f"Give 1 to {MOST_CUTOFFS} cut-offs, each from 1 to {LONGEST_CUTOFF:,}.")
    if not 1 <= seeds <= MOST_SEEDS:
        raise NewskgError(f"The number of seeds must be from 1 to {MOST_SEEDS}, not {seeds}.")
    if lists is not None and lists < 0:
        raise NewskgError(f"The number of lists must be 0 or more, not {lists}.")


def _variants_of(
    dataset: Dataset, cards: Mapping[str, Card | None], ablations: bool, seeds: int, device: str
) -> list[ModelVariant]:
    """The named models and their ablations. It trains any ablation or seed that is missing."""

    def with_seeds(card: Card, name: str, config: dict[str, Any]) -> list[str]:
        first = card.reference
        if name != card.name:
            first = _trained_variant(dataset, card, name, config, card.seed, device)
        return [first] + [
            _trained_variant(dataset, card, f"{name}.seed-{seed}", config, seed, device)
            for seed in range(card.seed + 1, card.seed + seeds)
        ]

    variants = {}
    for name, card in cards.items():
        if card is None:
            variants[name] = ModelVariant(name, [name], name in BASELINES)
        elif name not in variants:
            own = with_seeds(card, card.name, card.config)
            variants[name] = ModelVariant(name, own, card.model in BASELINES)
            for label, config in _ablations(card).items() if ablations else ():
                ablated = with_seeds(card, label, config)
                variants[label] = ModelVariant(label, ablated, ablation_of=name)
    if ablations and not any(variant.ablation_of for variant in variants.values()):
        logger.warning("None of these models has a part that can be left out.")
    return list(variants.values())


def _ablations(card: Card) -> dict[str, dict[str, Any]]:
    """The name and the settings of each ablation that differs from the model itself."""
    parts = MODELS[card.model]().ablations if card.model in MODELS else {}
    # A round trip through JSON makes the changes comparable with a saved card's settings.
    configs = {
        f"{card.name}.{part}": card.config | json.loads(json.dumps(dict(changes)))
        for part, changes in parts.items()
    }
    return {name: config for name, config in configs.items() if config != card.config}


def _trained_variant(
    dataset: Dataset, original: Card, name: str, config: dict[str, Any], seed: int, device: str
) -> str:
    """The reference of a model like `original` with this config and seed. Trains it if needed."""
    card = registry.find(dataset.models, name) if registry.is_ready(dataset.models, name) else None
    recipe = original.model, original.logs, original.until, config, seed
    if card and (card.model, card.logs, card.until, card.config, card.seed) != recipe:
        if card.variant_of is None and card.trained_at > original.trained_at:
            raise NewskgError(
                f"The name '{name}' is needed for a variant of '{original.name}', but a model with "
                f"other settings or data has it. Rename or delete {dataset.models / name}."
            )
        card = None
    if card is None or card.trained_at < original.trained_at:
        logger.info("Training '%s', which is kept for the next time.", name)
        log = original.logs[0] if len(original.logs) == 1 else None
        options: dict[str, Any] = {"log": log, "until": original.until, "device": device}
        options["variant_of"] = original.reference
        card = train(dataset, original.model, config=config, seed=seed, name=name, **options)
    if card.impressions != original.impressions:
        logger.warning(
            "'%s' was trained on %d impressions and '%s' on %d, so the logs have changed. For a "
            "fair comparison, train '%s' again.",
            *(name, card.impressions, original.name, original.impressions, original.name),
        )
    return card.reference


def _run(
    variant: ModelVariant,
    evaluators: Sequence[Evaluator],
    measure: Callable[[str], Iterable[Measures]],
) -> _Run:
    """The means over a variant's seeds. `measure` gives a saved model's figures by evaluator."""
    run = _Run()
    means: list[Measures] = [{} for _ in evaluators]
    for saved_name in variant.seeds:
        for measures, mean in zip(measure(saved_name), means, strict=True):
            for name, values in measures.items():
                mean[name] = mean.get(name, 0) + values / len(variant.seeds)
                if name == "auc":
                    run.auc_by_seed.append(round(float(values.mean()), 2))
    for evaluator, mean in zip(evaluators, means, strict=True):
        readers = evaluator.readers
        run.figures |= {name: Estimate.of(values, readers) for name, values in mean.items()}
        run.paired |= {name: (mean[name], readers) for name in evaluator.paired if name in mean}
    return run
