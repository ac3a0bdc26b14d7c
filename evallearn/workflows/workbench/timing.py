"""What features cost. Each time is the least of several, in this thread's CPU time."""

from collections.abc import Sequence
from contextlib import ExitStack, closing

import numpy as np

from evallearn.features import Feature
from evallearn.features.samples import SAMPLE_SIZE, position_in, sample_boards
from evallearn.models import Model
from evallearn.models.evaluator import score_boards
from evallearn.native.clock import SECOND, THREAD_CPU, python_now
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players import SearchPlayer
from evallearn.search.limit import Limit

_SEARCHES, _SEARCH_LIMIT = 24, Limit(nodes=2000)
_TIMED_BOARDS = 2048  # few enough to stay in the cache, as the boards of a search do


def search_seconds(models: Sequence[Model], rounds: int = 3) -> list[float]:
    """How long each model takes over the same searches. Equal scores give equal trees."""
    game = models[0].game
    boards = sample_boards(game)
    spaced = (position_in(game, boards, index) for index in range(7, SAMPLE_SIZE, 97))
    positions = [x for x in spaced if not x.is_chance and not x.is_over()][:_SEARCHES]
    least = np.full((len(positions), len(models)), np.inf)
    with ExitStack() as stack:
        seats = [SearchPlayer(x).seat(game, _SEARCH_LIMIT, StopFlag(), Random()) for x in models]
        for seat in seats:
            stack.enter_context(closing(seat))
        for turn, row, column in np.ndindex(rounds, *least.shape):
            column = (column + turn) % len(models)  # whoever goes first warms the caches
            seats[column].new_game()
            began = python_now(THREAD_CPU) / SECOND
            seats[column].choose(positions[row], _SEARCH_LIMIT)
            least[row, column] = min(least[row, column], python_now(THREAD_CPU) / SECOND - began)
    return [max(seconds, 1e-9) for seconds in least.sum(axis=0).tolist()]


def feature_nanoseconds(model: Model, rounds: int = 5) -> dict[Feature, float]:
    """Each feature's time for one position, less the preparation that all of them share."""
    game = model.game
    boards = sample_boards(game)[:_TIMED_BOARDS]
    model.score_boards(boards)  # fills the scratch fields
    scores = np.zeros(len(boards), np.int64)

    def seconds(alone: Model) -> float:
        least = np.inf
        for _ in range(rounds):
            evaluator = alone.bind()  # with empty caches
            evaluator.prepare_address = 0
            began = python_now(THREAD_CPU) / SECOND
            score_boards(evaluator, boards, game.board_type.itemsize, len(boards), scores)
            least = min(least, python_now(THREAD_CPU) / SECOND - began)
        return least

    overhead = seconds(Model(game, (), np.zeros((0, 2))))
    return {
        each: max(seconds(model.with_features(each)) - overhead, 0) * 1e9 / len(boards)
        for each in model.features
    }
