"""Ranking: a score for each candidate, and the signals that raised it.

A score is a log-odds of being the reader's next click, so a gain of 1 makes an article e times as
likely. Reranking adds its bonuses and penalties in that unit.
"""

from pathlib import Path

import numpy as np
import polars as pl

from newsdata.tables import LONGEST_HISTORY
from recommend import registry
from recommend.behaviour.impressions import UNLABELLED, Impressions
from recommend.behaviour.protocols import Question
from recommend.behaviour.stream import HOUR
from recommend.features.next_click import UNTRAINED_WEIGHTS, signal_of
from recommend.feed.candidates import Candidates
from recommend.models import MODELS
from recommend.models.base import Model, Scored
from recommend.ragged import Ragged

# A model that was trained on impressions knows nothing of the last minutes. So its scores take the
# place of these signals alone, and are scaled to this standard deviation.
INTEREST_SIGNALS, MODEL_SPREAD = ("text", "graph", "ties", "story", "event", "category"), 0.6
CLICK_SIGNALS = ("trend", "readers")


def default_model(models: Path, name: str, device: str) -> Model | None:
    """None until it has been trained, and while its live version loses to most read."""
    if (name in MODELS and not registry.is_ready(models, name)) or registry.refusal(models, name):
        return None
    return registry.load(models, name, device)


def rank(model: Model | None, candidates: Candidates, explain: bool = True) -> Scored:
    """Without `explain`, a model may leave out the signals."""
    if model and (scored := model.score_next_click(candidates, explain)):
        return scored
    signals: dict[str, np.ndarray] = {}
    for name, weight in UNTRAINED_WEIGHTS.items():
        if _is_kept(signal := signal_of(name), model):
            part = weight * np.asarray(candidates.features[name])
            signals[signal] = signals.get(signal, 0) + part
    if model:
        scored = model.explain(_as_impression(candidates))
        scale = MODEL_SPREAD / max(float(scored.scores.std()), 1e-9)
        uncounted = np.isin(candidates.articles, candidates.context.uncounted)
        for signal, part in scored.signals.items():
            # Such a model counts clicks by itself, so what they added is taken back.
            part = np.where(uncounted, part.min(), part) if signal in CLICK_SIGNALS else part
            signals[signal] = signals.get(signal, 0) + scale * part
    signals = {name: part - part.mean() for name, part in signals.items()}
    return Scored(np.sum(list(signals.values()), axis=0), signals)


def _is_kept(signal: str, model: Model | None) -> bool:
    """Whether a signal of the untrained ranking counts beside this model."""
    if model is None:
        return True
    return signal not in INTEREST_SIGNALS if model.personal else signal in ("trend", "fresh")


def _as_impression(candidates: Candidates) -> Question:
    """The candidates as an impression under the `live` protocol, as such a model was trained."""
    context, reader = candidates.context, candidates.reader
    about = pl.DataFrame({"log": "", "id": "", "reader": reader.id, "time": [context.as_of]})
    rows = reader.read[-LONGEST_HISTORY:], candidates.articles
    history, shown = (Ragged(row, np.array([len(row)])) for row in rows)
    labels = shown.with_values(np.full(len(shown.values), UNLABELLED))
    trends = context.snapshot.hourly_trends(int(context.as_of // HOUR))
    return Question.live(trends, Impressions(about, history, shown, labels))
