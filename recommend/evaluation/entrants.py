"""The rows of a table: the models named, with their ablations and further seeds.

Those are saved models like any other, such as `fusion.no-graph.seed-1`, so each is trained once.
"""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from newsdata.errors import NewskgError
from recommend import saved
from recommend.models import MODELS, UNTRAINED
from recommend.newsroom import Newsroom
from recommend.training import train
from recommend.versions import Card

logger = logging.getLogger(__name__)

BASELINES = ("popular", "content", "nrms", "naml", "dkn")
SEEDED = re.compile(r"\.seed-\d+$")


@dataclass(frozen=True)
class Entrant:
    name: str
    seeds: Sequence[str]
    """The saved models whose figures are averaged."""
    baseline: bool = False
    ablation_of: str | None = None


def every_model(newsroom: Newsroom, first: str) -> list[str]:
    """Those that are trained, but for ablations and seeds, and those that need no training."""
    cards = saved.saved_models(newsroom.models)
    ablated = {name for card in cards for name in _ablations(card)}
    whole = [c.name for c in cards if c.name not in ablated and not SEEDED.search(c.name)]
    untrained = [name for name in UNTRAINED if name != "content" or len(newsroom.articles)]
    return sorted(dict.fromkeys([*whole, *untrained]), key=lambda name: name != first)


def entrants_of(
    newsroom: Newsroom, cards: Mapping[str, Card | None], ablations: bool, seeds: int, device: str
) -> list[Entrant]:
    """Trains whichever of them is not there yet."""

    def seeded(card: Card, name: str, config: dict[str, Any]) -> list[str]:
        first = card.reference
        if name != card.name:
            first = _variant(newsroom, card, name, config, card.seed, device)
        return [first] + [
            _variant(newsroom, card, f"{name}.seed-{seed}", config, seed, device)
            for seed in range(card.seed + 1, card.seed + seeds)
        ]

    entrants = {}
    for name, card in cards.items():
        if card is None:
            entrants[name] = Entrant(name, [name], name in BASELINES)
        elif name not in entrants:
            own = seeded(card, card.name, card.config)
            entrants[name] = Entrant(name, own, card.model in BASELINES)
            for label, config in _ablations(card).items() if ablations else ():
                entrants[label] = Entrant(label, seeded(card, label, config), ablation_of=name)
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
    newsroom: Newsroom, whole: Card, name: str, config: dict[str, Any], seed: int, device: str
) -> str:
    card = saved.find(newsroom.models, name) if saved.is_ready(newsroom.models, name) else None
    recipe = whole.model, whole.logs, whole.until, config, seed
    if card and (card.model, card.logs, card.until, card.config, card.seed) != recipe:
        if card.variant_of is None and card.trained_at > whole.trained_at:
            raise NewskgError(
                f"The name '{name}' is needed for a variant of '{whole.name}', but a model with "
                f"other settings or data has it. Rename or delete {newsroom.models / name}."
            )
        card = None
    if card is None or card.trained_at < whole.trained_at:
        logger.info("Training '%s', which is kept for the next time.", name)
        log = whole.logs[0] if len(whole.logs) == 1 else None
        options: dict[str, Any] = {"log": log, "until": whole.until, "device": device}
        options["variant_of"] = whole.reference
        card = train(newsroom, whole.model, config=config, seed=seed, name=name, **options)
    if card.impressions != whole.impressions:
        logger.warning(
            "'%s' was trained on %d impressions and '%s' on %d, so the logs have changed. For a "
            "fair comparison, train '%s' again.",
            *(name, card.impressions, whole.name, whole.impressions, whole.name),
        )
    return card.reference
