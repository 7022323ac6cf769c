"""Offline evaluation of models on a log, and prediction files for leaderboards."""

from recommend.evaluation.comparison import evaluate
from recommend.evaluation.prediction import predict
from recommend.evaluation.results import Evaluation

__all__ = ["Evaluation", "evaluate", "predict"]
