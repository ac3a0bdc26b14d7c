"""The scale that every search reports on."""

import math

from evallearn.features.form import MAX_SCORE, SCALE
from evallearn.games.board import Board, Rules

MAX_PLY = 128
MATE = 32_000  # a win in n plies scores MATE - n
DECISIVE = MATE - 1024  # at or beyond this, the result is proven
INFINITE = MATE + 1


def result_of_score(score: int) -> float:
    """The expected result, from 0 to 1."""
    return 1.0 / (1.0 + math.exp(-score / SCALE))


def score_of_result(result: float) -> int:
    """The inverse of `result_of_score`, within the range of static scores."""
    if result <= 0.0 or result >= 1.0:
        return MAX_SCORE if result > 0.5 else -MAX_SCORE
    return round(SCALE * math.log(result / (1.0 - result)))


def for_mover(board: Board, score: int) -> int:
    """Turn the first player's score into the mover's, or back."""
    return -score if board.side == 1 else score


def final_score(rules: Rules, board: Board, ply: int) -> int:
    """The mover's score in a finished game. Quicker wins score higher."""
    utility = for_mover(board, rules.outcome(board))
    if abs(utility) == rules.max_utility:
        return MATE - ply if utility > 0 else ply - MATE
    return score_of_result(rules.share(utility))


def plies_to_mate(score: int) -> int | None:
    """For a proven result, the plies until it: negative when losing."""
    return None if abs(score) < DECISIVE else (MATE - abs(score)) * (1 if score > 0 else -1)
