"""MERGED: write one docstring.

The rows of a table: the models named, with their ablations and further seeds.

Those are saved models like any other, such as `fusion.no-graph.seed-1`, so each is trained once.

Several models on the same impressions, and the differences between them.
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
SEEDED = re.compile(r"\.seed-\d+$")


@dataclass(frozen=True)
class ModelVariant:
    name: str
    seeds: Sequence[str]
    """The saved models whose figures are averaged."""
    baseline: bool = False
    ablation_of: str | None = None


def default_models(dataset: Dataset, first: str) -> list[str]:
    """Those that are trained, but for ablations and seeds, and those that need no training."""
    cards = registry.saved_models(dataset.models)
    ablated = {name for card in cards for name in _ablations(card)}
    whole = [c.name for c in cards if c.name not in ablated and not SEEDED.search(c.name)]
    untrained = [name for name in UNTRAINED if name != "content" or len(dataset.articles)]
    return sorted(dict.fromkeys([*whole, *untrained]), key=lambda name: name != first)


def entrants_of(
    dataset: Dataset, cards: Mapping[str, Card | None], ablations: bool, seeds: int, device: str
) -> list[ModelVariant]:
    """Trains whichever of them is not there yet."""

    def seeded(card: Card, name: str, config: dict[str, Any]) -> list[str]:
        first = card.reference
        if name != card.name:
            first = _variant(dataset, card, name, config, card.seed, device)
        return [first] + [
            _variant(dataset, card, f"{name}.seed-{seed}", config, seed, device)
            for seed in range(card.seed + 1, card.seed + seeds)
        ]

    entrants = {}
    for name, card in cards.items():
        if card is None:
            entrants[name] = ModelVariant(name, [name], name in BASELINES)
        elif name not in entrants:
            own = seeded(card, card.name, card.config)
            entrants[name] = ModelVariant(name, own, card.model in BASELINES)
            for label, config in _ablations(card).items() if ablations else ():
                entrants[label] = ModelVariant(label, seeded(card, label, config), ablation_of=name)
    if ablations and not any(entrant.ablation_of for entrant in entrants.values()):
        logger.warning("None of these models has a part that can be left out.")
    return list(entrants.values())


def _ablations(card: Card) -> dict[str, dict[str, Any]]:
    """The name and the settings of the model without each part that it has."""
    parts = MODELS[card.model]().ablations if card.model in MODELS else {}
    # Through JSON, as a card's own settings have come.
    configs = {
        f"{card.name}.{part}": card.config | json.loads(json.dumps(dict(changes)))
        for part, changes in parts.items()
    }
    return {name: config for name, config in configs.items() if config != card.config}


def _variant(
    dataset: Dataset, whole: Card, name: str, config: dict[str, Any], seed: int, device: str
) -> str:
    card = registry.find(dataset.models, name) if registry.is_ready(dataset.models, name) else None
    recipe = whole.model, whole.logs, whole.until, config, seed
    if card and (card.model, card.logs, card.until, card.config, card.seed) != recipe:
        if card.variant_of is None and card.trained_at > whole.trained_at:
            raise NewskgError(
                f"The name '{name}' is needed for a variant of '{whole.name}', but a model with "
                f"other settings or data has it. Rename or delete {dataset.models / name}."
            )
        card = None
    if card is None or card.trained_at < whole.trained_at:
        logger.info("Training '%s', which is kept for the next time.", name)
        log = whole.logs[0] if len(whole.logs) == 1 else None
        options: dict[str, Any] = {"log": log, "until": whole.until, "device": device}
        options["variant_of"] = whole.reference
        card = train(dataset, whole.model, config=config, seed=seed, name=name, **options)
    if card.impressions != whole.impressions:
        logger.warning(
            "'%s' was trained on %d impressions and '%s' on %d, so the logs have changed. For a "
            "fair comparison, train '%s' again.",
            *(name, card.impressions, whole.name, whole.impressions, whole.name),
        )
    return card.reference


BOTH = "both"
MOST_CUTOFFS, LONGEST_CUTOFF, MOST_SEEDS = 20, 1_000_000, 100
# It costs next to nothing, so every model is compared with it, named or not.
FLOOR = ModelVariant("popular", ["popular"], baseline=True)


@dataclass
class _Run:
    """One entrant's figures, and the values that differences are taken from."""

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
    period = EvaluationPeriod(dataset, log, [card for card in cards.values() if card])
    told = [name for name, card in cards.items() if card and check_leakage(card, log, period.start)]
    entrants, cutoffs = entrants_of(dataset, cards, ablations, seeds, device), sorted({*cutoffs})
    results: list[Evaluation] = []
    for trial in map(period.trial, PROTOCOLS if protocol == BOTH else [protocol]):
        judges: list[ImpressionRanking | FullRanking] = [ImpressionRanking(trial, cutoffs)]
        if trial.sampled.any() and lists != 0:
            judges.append(FullRanking(trial, cutoffs, lists))
        everyone = entrants if FLOOR.name in cards else [*entrants, FLOOR]
        runs = {entrant.name: _run(dataset, entrant, judges, device) for entrant in everyone}
        rivals = [entrants[0].name, *(entrant.name for entrant in everyone if entrant.baseline)]
        results += _results(trial, entrants, runs, rivals, told, cutoffs)
    return results


def _check(protocol: str, cutoffs: Sequence[int], seeds: int, lists: int | None) -> None:
    if protocol not in (*PROTOCOLS, BOTH):
        raise unknown("protocol", protocol, [*PROTOCOLS, BOTH])
    if not 1 <= len(cutoffs) <= MOST_CUTOFFS or not all(1 <= n <= LONGEST_CUTOFF for n in cutoffs):
        raise NewskgError(f"Give 1 to {MOST_CUTOFFS} cut-offs, each from 1 to {LONGEST_CUTOFF:,}.")
    if not 1 <= seeds <= MOST_SEEDS:
        raise NewskgError(f"The number of seeds must be from 1 to {MOST_SEEDS}, not {seeds}.")
    if lists is not None and lists < 0:
        raise NewskgError(f"The number of lists must be 0 or more, not {lists}.")


def _run(
    dataset: Dataset,
    entrant: ModelVariant,
    judges: Sequence[ImpressionRanking | FullRanking],
    device: str,
) -> _Run:
    run = _Run()
    means: list[Measures] = [{} for _ in judges]
    for seed in entrant.seeds:
        ranker = BatchRanker(seed, registry.load(dataset.models, seed, device))
        for judge, mean in zip(judges, means, strict=True):
            for name, values in judge.measure(ranker, whole=entrant is not FLOOR).items():
                mean[name] = mean.get(name, 0) + values / len(entrant.seeds)
                if name == "auc":
                    run.auc_by_seed.append(round(float(values.mean()), 2))
    for judge, mean in zip(judges, means, strict=True):
        run.figures |= {name: Estimate.of(values, judge.readers) for name, values in mean.items()}
        run.paired |= {name: (mean[name], judge.readers) for name in judge.paired if name in mean}
    return run


def _results(
    trial: EvaluationSet,
    entrants: Sequence[ModelVariant],
    runs: dict[str, _Run],
    rivals: Sequence[str],
    with_hindsight: Sequence[str],
    cutoffs: list[int],
) -> Iterator[Evaluation]:
    about = trial.question.impressions.about
    for entrant in entrants:
        run = runs[entrant.name]
        figures = dict(run.figures)
        for rival in dict.fromkeys(rivals):
            if rival != entrant.name:
                figures |= run.minus(runs[rival], f"vs_{rival}")
        if entrant.ablation_of:
            figures |= run.minus(runs[entrant.ablation_of], "change")
        yield Evaluation(
            model=entrant.name,
            log=", ".join(about["log"].unique().sort()),
            protocol=trial.question.protocol,
            start=when(trial.start),
            impressions=len(about),
            readers=about["reader"].n_unique(),
            skipped=trial.skipped,
            sampled=int(trial.sampled.sum()),
            hindsight=(entrant.ablation_of or entrant.name) in with_hindsight,
            ablation_of=entrant.ablation_of,
            auc_by_seed=run.auc_by_seed,
            cutoffs=cutoffs,
            figures=figures,
        )
