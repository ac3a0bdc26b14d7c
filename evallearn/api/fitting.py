"""Fitting in depth, and the scikit-learn interface."""

from evallearn.formats.tuned import TunedWeights
from evallearn.training.estimators import EvaluationRegressor, PositionFeatures
from evallearn.training.trainer import weight_errors
from evallearn.training.tuning import tune
from evallearn.training.uncertainty import Uncertainty

__all__ = [
    "EvaluationRegressor",
    "PositionFeatures",
    "TunedWeights",
    "Uncertainty",
    "tune",
    "weight_errors",
]
