"""Judging models on a log: figures with intervals, a report that draws them, prediction files."""

from recommend.evaluation.comparison import evaluate
from recommend.evaluation.prediction import predict
from recommend.evaluation.results import Evaluation

__all__ = ["Evaluation", "evaluate", "predict"]
