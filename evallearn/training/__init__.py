"""From stored games to weights: rows, labels and fits."""

from evallearn.training.trainer import TrainResult, train

__all__ = ["TrainResult", "train"]
