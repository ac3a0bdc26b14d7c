"""Learning a model from nothing."""

from evallearn.runs.run import Run
from evallearn.workflows.learning.experiments import ExperimentResult, experiment
from evallearn.workflows.learning.learn import LearnResult, learn
from evallearn.workflows.learning.recipe import Recipe

__all__ = ["ExperimentResult", "LearnResult", "Recipe", "Run", "experiment", "learn"]
