"""The store of games. Games are stored, not features, so any feature can be tried on old data."""

from evallearn.datasets.batch import NO_SCORE, GameBatch, GameRecord
from evallearn.datasets.dataset import Dataset

__all__ = ["NO_SCORE", "Dataset", "GameBatch", "GameRecord"]
