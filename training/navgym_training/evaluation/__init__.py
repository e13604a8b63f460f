"""Scoring controllers on the same cases, and showing what came of it."""

from navgym_training.evaluation.results import Evaluation, read_result
from navgym_training.evaluation.scoring import evaluate

__all__ = ["Evaluation", "evaluate", "read_result"]
