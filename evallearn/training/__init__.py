"""From stored games to weights: rows, labels and fits."""

from evallearn.training.driver import TrainResult
from evallearn.training.trainer import train

__all__ = ["TrainResult", "train"]
