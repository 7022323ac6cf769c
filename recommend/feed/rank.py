"""Scores for a reader's candidates, in parts that say what raised them."""

from pathlib import Path

import numpy as np

from recommend import registry
from recommend.feed.edition import Edition
from recommend.feed.readers import Reader
from recommend.feed.recall import Candidates
from recommend.models import MODELS
from recommend.models.base import Model, Scored

# What ranks until a model is trained.
UNTRAINED_WEIGHTS = {
    "text": 2.0,
    "graph": 1.5,
    "trend": 1.0,
    "category": 1.0,
    "readers": 0.7,
    "fresh": 0.5,
    "appeal": 0.3,
}
# In standard deviations of the candidates' scores, whatever the model's own scale. The second
# is added for a reader who has read nothing, and wears off: a front page should be today's.
FRESHNESS, FRONT_PAGE = 1.0, 3.0


def default_model(models: Path, name: str, device: str) -> Model | None:
    """None until it has been trained."""
    if name in MODELS and not registry.is_ready(models, name):
        return None
    return registry.load(models, name, device)


def rank(edition: Edition, reader: Reader, candidates: Candidates) -> Scored:
    """Scores and signals have a mean of 0 over the candidates."""
    merits = candidates.merits
    if edition.asking is None:
        signals = {
            name: w * merits[name] for name, w in UNTRAINED_WEIGHTS.items() if name in merits
        }
        scored = Scored(np.sum(list(signals.values()), axis=0), signals)
    else:
        scored = edition.asking.ask(reader, candidates.articles)
    # A few candidates that are all but tied must not have their difference blown up.
    spread = max(float(scored.scores.std()), 1e-9 if edition.model else 0.1)
    signals = {name: (part - part.mean()) / spread for name, part in scored.signals.items()}
    weight = FRESHNESS + FRONT_PAGE / (1 + len(reader.read))
    fresh = weight * (merits["fresh"] - merits["fresh"].mean())
    signals["fresh"] = signals.get("fresh", 0) + fresh
    return Scored((scored.scores - scored.scores.mean()) / spread + fresh, signals)
