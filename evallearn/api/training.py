"""Models, and fitting their weights."""

from evallearn.formats.tuned import TunedWeights
from evallearn.formats.weights import WeightTable
from evallearn.models import Model
from evallearn.models.piece_values import piece_values
from evallearn.training import TrainResult, train
from evallearn.training.estimators import EvaluationRegressor, PositionFeatures
from evallearn.training.trainer import weight_errors
from evallearn.training.tuning import tune
from evallearn.training.uncertainty import Uncertainty

__all__ = [
    "EvaluationRegressor", "Model", "PositionFeatures", "TrainResult", "TunedWeights",
    "Uncertainty", "WeightTable", "piece_values", "train", "tune", "weight_errors",
]  # fmt: skip
