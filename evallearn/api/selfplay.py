"""Playing games into a dataset, and reading them."""

from evallearn.datasets import Dataset, GameBatch, GameRecord
from evallearn.datasets.dataset import DatasetSummary
from evallearn.runs.runner import Opening
from evallearn.selfplay import SelfPlayResult, self_play

__all__ = [
    "Dataset", "DatasetSummary", "GameBatch", "GameRecord", "Opening", "SelfPlayResult",
    "self_play",
]  # fmt: skip
