"""Several models on the same impressions, and the differences between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from newsdata.errors import NewskgError, unknown
from recommend import saved
from recommend.behaviour.protocols import PROTOCOLS
from recommend.behaviour.splits import when
from recommend.devices import check_device
from recommend.evaluation.entrants import Entrant, entrants_of
from recommend.evaluation.full_ranking import FullRanking
from recommend.evaluation.in_view import InView
from recommend.evaluation.results import Estimate, Evaluation, Measures
from recommend.evaluation.trial import Period, Trial, has_hindsight
from recommend.newsroom import Newsroom
from recommend.ranking import Ranker

BOTH = "both"
MOST_CUTOFFS, LONGEST_CUTOFF, MOST_SEEDS = 20, 1_000_000, 100
# It costs next to nothing, so every model is compared with it, named or not.
FLOOR = Entrant("popular", ["popular"], baseline=True)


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
    newsroom: Newsroom,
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
    cards = {name: saved.find_to_evaluate(newsroom.models, name) for name in names}
    period = Period(newsroom, log, [card for card in cards.values() if card])
    told = [name for name, card in cards.items() if card and has_hindsight(card, log, period.start)]
    entrants, cutoffs = entrants_of(newsroom, cards, ablations, seeds, device), sorted({*cutoffs})
    results: list[Evaluation] = []
    for trial in map(period.trial, PROTOCOLS if protocol == BOTH else [protocol]):
        judges: list[InView | FullRanking] = [InView(trial, cutoffs)]
        if trial.sampled.any() and lists != 0:
            judges.append(FullRanking(trial, cutoffs, lists))
        everyone = entrants if FLOOR.name in cards else [*entrants, FLOOR]
        runs = {entrant.name: _run(newsroom, entrant, judges, device) for entrant in everyone}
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
    newsroom: Newsroom, entrant: Entrant, judges: Sequence[InView | FullRanking], device: str
) -> _Run:
    run = _Run()
    means: list[Measures] = [{} for _ in judges]
    for seed in entrant.seeds:
        ranker = Ranker(seed, saved.load(newsroom.models, seed, device))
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
    trial: Trial,
    entrants: Sequence[Entrant],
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
