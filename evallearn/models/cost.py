"""What each of a model's features costs."""

import numpy as np

from evallearn.features import Feature
from evallearn.features.samples import sample_boards
from evallearn.models.evaluator import score_boards
from evallearn.models.model import Model
from evallearn.native.clock import THREAD_CPU, python_now

_TIMED_BOARDS = 2048  # few enough to stay in the cache, as the boards of a search do


def feature_nanoseconds(model: Model, rounds: int = 5) -> dict[Feature, float]:
    """Each feature's time for one position, less the preparation that all of them share."""
    game = model.game
    boards = sample_boards(game)[:_TIMED_BOARDS]
    model.score_boards(boards)  # fills the scratch fields
    scores = np.zeros(len(boards), np.int64)

    def nanoseconds(alone: Model) -> float:
        least = np.inf
        for _ in range(rounds):
            evaluator = alone.bind()  # with empty caches
            evaluator.prepare_address = 0
            began = python_now(THREAD_CPU)
            score_boards(evaluator, boards, game.board_type.itemsize, len(boards), scores)
            least = min(least, python_now(THREAD_CPU) - began)
        return least

    overhead = nanoseconds(Model(game, (), np.zeros((0, 2))))
    return {
        each: max(nanoseconds(model.with_features(each)) - overhead, 0) / len(boards)
        for each in model.features
    }
