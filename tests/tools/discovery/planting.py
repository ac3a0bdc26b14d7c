"""Checkers games whose scores are a known function of the board, with noise."""

import functools
from dataclasses import replace

import numpy as np

from evallearn import Limit, Model, get_game
from evallearn.datasets import GameBatch
from evallearn.datasets.replay import replay
from evallearn.execution import Execution
from evallearn.games.checkers import CheckersBoard
from evallearn.players import SearchPlayer
from evallearn.selfplay.job import SelfPlayJob, self_play_conditions
from evallearn.selfplay.series import play_series

CHECKERS = get_game("checkers")
BASE = Model.material(CHECKERS)


@functools.cache
def _played():
    conditions = replace(self_play_conditions(CHECKERS, 0.2), max_plies=70)
    job = SelfPlayJob(CHECKERS, SearchPlayer(BASE), Limit(depth=1), conditions, 0)
    games = GameBatch.concatenate(list(play_series(job, 700, 50, None, Execution(jobs=1))))
    return games, replay(CHECKERS, games).boards


def pieces():
    """Each position's pieces of each side, and its kings, as bits."""
    words, fields = _played()[1].view(np.int64), CheckersBoard.fields
    start = fields["by_side"].offset // 8
    return words[:, start], words[:, start + 1], words[:, fields["crowned"].offset // 8]


def scored(extra=0, seed=0, base=BASE):
    """Each game has an error of its own too, as real labels have."""
    (games, boards), generator = _played(), np.random.default_rng(seed)
    shared = np.repeat(generator.normal(0, 40, len(games)), np.diff(games.position_offsets))
    scores = base.score_boards(boards) + extra + shared + generator.normal(0, 25, len(boards))
    return replace(games, scores=np.rint(scores).astype(games.scores.dtype))


def supported_edge_men():
    """Men on a side of the board with one of their own men a step behind: Black's less White's."""
    black, white, kings = pieces()
    behind = {5: 1, 13: 9, 21: 17, 29: 25, 12: 8, 20: 16, 28: 24}  # as Black moves

    def total(men, number):
        def has(square):
            return men >> number(square) - 1 & 1

        return sum(has(square) & has(other) for square, other in behind.items())

    return total(black & ~kings, lambda x: x) - total(white & ~kings, lambda x: 33 - x)
