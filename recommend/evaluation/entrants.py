"""The rows of a table: the models named, with their ablations and further seeds.

Those are saved models like any other, such as `fusion.no-graph.seed-1`, so each is trained once.
"""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recommend import saved
from recommend.models import MODELS, UNTRAINED
from recommend.newsroom import Newsroom
from recommend.saved import Card
from recommend.training import train

logger = logging.getLogger(__name__)

BASELINES = ("popular", "content", "nrms", "naml", "dkn")


@dataclass(frozen=True)
class Entrant:
    name: str
    seeds: Sequence[str]
    """The saved models whose figures are averaged."""
    baseline: bool = False
    ablation_of: str | None = None


def every_model(newsroom: Newsroom, first: str) -> list[str]:
    """Those that are trained, but for ablations and seeds, and those that need no training."""
    trained = [card.name for card in saved.saved_models(newsroom.models)]
    whole = [name for name in trained if not any(name.startswith(f"{n}.") for n in trained)]
    untrained = [name for name in UNTRAINED if name != "content" or len(newsroom.articles)]
    return sorted(dict.fromkeys([*whole, *untrained]), key=lambda name: name != first)


def entrants_of(
    newsroom: Newsroom, cards: Mapping[str, Card | None], ablations: bool, seeds: int, device: str
) -> list[Entrant]:
    """Trains whichever of them is not there yet."""

    def variants(card: Card, name: str, changes: Mapping[str, Any]) -> list[str]:
        config = json.loads(json.dumps(card.config | dict(changes)))
        return [
            _variant(newsroom, card, f"{name}.seed-{seed}" if step else name, config, seed, device)
            for step, seed in enumerate(range(card.seed, card.seed + seeds))
        ]

    entrants = {}
    for name, card in cards.items():
        if card is None:
            entrants[name] = Entrant(name, [name], name in BASELINES)
            continue
        entrants.setdefault(name, Entrant(name, variants(card, name, {}), card.model in BASELINES))
        for part, changes in MODELS[card.model]().ablations.items() if ablations else ():
            if json.loads(json.dumps(card.config | dict(changes))) != card.config:
                label = f"{name}.{part}"
                entrants[label] = Entrant(label, variants(card, label, changes), ablation_of=name)
    if ablations and not any(entrant.ablation_of for entrant in entrants.values()):
        logger.warning("None of these models has a part that can be left out.")
    return list(entrants.values())


def _variant(
    newsroom: Newsroom, whole: Card, name: str, config: dict[str, Any], seed: int, device: str
) -> str:
    card = saved.find(newsroom.models, name) if saved.is_ready(newsroom.models, name) else None
    if (
        card is None
        or card.trained_at < whole.trained_at
        or (card.model, card.logs, card.until) != (whole.model, whole.logs, whole.until)
        or (card.config, card.seed, card.format) != (config, seed, whole.format)
    ):
        logger.info("Training '%s', which is kept for the next time.", name)
        log = whole.logs[0] if len(whole.logs) == 1 else None
        options: dict[str, Any] = {"log": log, "until": whole.until, "device": device}
        card = train(newsroom, whole.model, config=config, seed=seed, name=name, **options)
    if card.impressions != whole.impressions:
        logger.warning(
            "'%s' was trained on %d impressions and '%s' on %d, so the logs have changed. For a "
            "fair comparison, train '%s' again.",
            *(name, card.impressions, whole.name, whole.impressions, whole.name),
        )
    return name
