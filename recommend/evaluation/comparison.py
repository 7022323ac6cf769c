"""`newskg evaluate`: several models on the same impressions, and their paired differences.

Ablations and further seeds are trained when they are first needed. Each is saved as an ordinary
model, such as `fusion.no-graph.seed-1`, and reused.
"""

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from newsdata.errors import NewskgError, unknown
from recommend import registry
from recommend.behaviour.protocols import PROTOCOLS
from recommend.behaviour.splits import when
from recommend.dataset import Dataset
from recommend.devices import check_device
from recommend.evaluation.evaluation_set import EvaluationPeriod, EvaluationSet, check_leakage
from recommend.evaluation.measures import FullRanking, ImpressionRanking, Measures
from recommend.evaluation.results import Estimate, Evaluation
from recommend.models import MODELS, UNTRAINED
from recommend.ranking import BatchRanker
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
    protocol: str = "frozen",
    cutoffs: Sequence[int] = (5, 10),
    ablations: bool = False,
    seeds: int = 1,
    lists: int | None = None,
    device: str = "auto",
) -> list[Evaluation]:
    """A result for each protocol and model, all on the same impressions."""
    _check(protocol, cutoffs, seeds, lists)
    check_device(device)
    cards = {name: registry.find_to_evaluate(dataset.models, name) for name in names}
    trained = {name: card for name, card in cards.items() if card}
    period = EvaluationPeriod(dataset, log, list(trained.values()))
    leaked = [name for name, card in trained.items() if check_leakage(card, log, period.start)]
    variants, cutoffs = _variants_of(dataset, cards, ablations, seeds, device), sorted({*cutoffs})
    results: list[Evaluation] = []
    for test_set in map(period.evaluation_set, PROTOCOLS if protocol == BOTH else [protocol]):
        evaluators: list[ImpressionRanking | FullRanking] = [ImpressionRanking(test_set, cutoffs)]
        if test_set.sampled.any() and lists != 0:
            evaluators.append(FullRanking(test_set, cutoffs, lists))
        measured = variants if POPULAR.name in cards else [*variants, POPULAR]
        runs = {variant.name: _run(dataset, variant, evaluators, device) for variant in measured}
        references = [variants[0].name, *(variant.name for variant in measured if variant.baseline)]
        results += _results(test_set, variants, runs, references, leaked, cutoffs)
    return results


def default_models(dataset: Dataset, first: str) -> list[str]:
    """The models to evaluate if none is named: all that are ready, except ablations and seeds."""
    cards = registry.saved_models(dataset.models)
    ablated = {name for card in cards for name in _ablations(card)}
    trained = [c.name for c in cards if c.name not in ablated and not SEED_SUFFIX.search(c.name)]
    untrained = [name for name in UNTRAINED if name != "content" or len(dataset.articles)]
    return sorted(dict.fromkeys([*trained, *untrained]), key=lambda name: name != first)


def _check(protocol: str, cutoffs: Sequence[int], seeds: int, lists: int | None) -> None:
    if protocol not in (*PROTOCOLS, BOTH):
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
    dataset: Dataset,
    variant: ModelVariant,
    evaluators: Sequence[ImpressionRanking | FullRanking],
    device: str,
) -> _Run:
    """Measure a variant with each evaluator, averaging over its seeds."""
    run = _Run()
    means: list[Measures] = [{} for _ in evaluators]
    for saved_name in variant.seeds:
        ranker = BatchRanker(saved_name, registry.load(dataset.models, saved_name, device))
        for evaluator, mean in zip(evaluators, means, strict=True):
            for name, values in evaluator.measure(ranker, complete=variant is not POPULAR).items():
                mean[name] = mean.get(name, 0) + values / len(variant.seeds)
                if name == "auc":
                    run.auc_by_seed.append(round(float(values.mean()), 2))
    for evaluator, mean in zip(evaluators, means, strict=True):
        readers = evaluator.readers
        run.figures |= {name: Estimate.of(values, readers) for name, values in mean.items()}
        run.paired |= {name: (mean[name], readers) for name in evaluator.paired if name in mean}
    return run


def _results(
    test_set: EvaluationSet,
    variants: Sequence[ModelVariant],
    runs: dict[str, _Run],
    references: Sequence[str],
    leaked: Sequence[str],
    cutoffs: list[int],
) -> Iterator[Evaluation]:
    """Each variant's figures, with its paired differences from the `references`."""
    about = test_set.question.impressions.about
    for variant in variants:
        run = runs[variant.name]
        figures = dict(run.figures)
        for reference in dict.fromkeys(references):
            if reference != variant.name:
                figures |= run.minus(runs[reference], f"vs_{reference}")
        if variant.ablation_of:
            figures |= run.minus(runs[variant.ablation_of], "change")
        yield Evaluation(
            model=variant.name,
            log=", ".join(about["log"].unique().sort()),
            protocol=test_set.question.protocol,
            start=when(test_set.start),
            impressions=len(about),
            readers=about["reader"].n_unique(),
            skipped=test_set.skipped,
            sampled=int(test_set.sampled.sum()),
            hindsight=(variant.ablation_of or variant.name) in leaked,
            ablation_of=variant.ablation_of,
            auc_by_seed=run.auc_by_seed,
            cutoffs=cutoffs,
            figures=figures,
        )
