"""Learning a model from nothing."""

from evallearn.runs.run import Run
from evallearn.workflows.learning.learn import LearnResult, learn

__all__ = ["LearnResult", "Run", "learn"]
