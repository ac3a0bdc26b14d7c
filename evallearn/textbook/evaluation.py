"""A model as the evaluator of a readable algorithm. Each evaluator serves one thread."""

from collections.abc import Callable

import numpy as np

from evallearn.games import Position
from evallearn.models import Model
from evallearn.models.evaluator import score_boards
from evallearn.search.scores import MATE, result_of_score, score_of_result


def _static_score(model: Model) -> Callable[[Position], int]:
    evaluator, scores = model.bind(), np.zeros(1, np.int64)

    def score(position: Position) -> int:
        board = position.board.to_row().copy()  # scoring writes the scratch fields
        score_boards(evaluator, board, len(board), 1, scores)
        return int(scores[0])

    return score


def model_score(model: Model, root: Position) -> Callable[[Position], float]:
    """MAX's score in points, as the compiled search has it: quicker wins from `root` are better."""
    static_score, game = _static_score(model), model.game

    def evaluate(position: Position) -> float:
        utility = position.utility()
        if utility is None:
            return static_score(position)
        if abs(utility) < game.max_utility:
            return score_of_result(game.rules.share(utility))
        win = MATE - (position.ply - root.ply)
        return win if utility > 0 else -win

    return evaluate


def expected_utility(model: Model) -> Callable[[Position], float]:
    """What MAX can expect to win, within ± the game's `max_utility`: a value fit for averaging."""
    static_score = _static_score(model)

    def evaluate(position: Position) -> float:
        utility = position.utility()
        if utility is not None:
            return utility
        return (2 * result_of_score(static_score(position)) - 1) * model.game.max_utility

    return evaluate
