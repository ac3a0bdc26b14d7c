"""The score of a match whose games may stop once they are decided.

A stopped game counts the result that can be expected where it stopped. Both players have scored
that position, and neither is taken at its word: the games that were played out show how much each
score is worth. So a player gains nothing by overrating the positions that it steers toward.
"""

import math
from array import array

import numpy as np

from evallearn.features.form import SCALE, Floats, expected_result
from evallearn.matches.stats import Estimate

# The log-odds are a sum of the two scores' mean and of half their difference. Until games have been
# played out, scores mean what they say and the players are trusted alike, give or take so much.
_PRIOR, _PRIOR_DEVIATIONS = np.array([1.0, 0.0]), np.array([0.3, 0.7])
_LARGEST_SCORE = 1200  # beyond this, more points say nothing more
_NEWTON_STEPS = 8


class ExpectedResults:
    """Player A's results, two to a pair, with what was thought of each game once it was decided."""

    def __init__(self) -> None:
        self._games = array("d")

    def add(self, result: float, scores: tuple[float, float] | None, was_stopped: bool) -> None:
        """Add a game. `scores` are A's and B's, both from A's side, if it was ever decided."""
        self._games.extend((result, *(scores or (math.nan, math.nan)), was_stopped))

    def estimate(self) -> Estimate:
        """A's mean score. Its error includes the doubt about what the scores are worth."""
        games = np.array(self._games).reshape(-1, 4)
        results, stopped = games[:, 0], games[:, 3] == 1
        own, other = np.clip(games[:, 1:3], -_LARGEST_SCORE, _LARGEST_SCORE).T
        opinions = np.column_stack([own + other, own - other]) / (2 * SCALE)
        played_out = ~stopped & np.isfinite(own)
        worths, covariance = _fit_worths(opinions[played_out], results[played_out])
        results[stopped] = expected = expected_result(opinions[stopped] @ worths * SCALE)
        slopes = (expected * (1 - expected)) @ opinions[stopped] / max(len(games), 1)
        return Estimate.of(results.reshape(-1, 2).mean(axis=1), float(slopes @ covariance @ slopes))


def _fit_worths(opinions: Floats, results: Floats) -> tuple[Floats, Floats]:
    """A logistic regression toward the prior: its coefficients, and their covariance."""
    precision = np.diag(_PRIOR_DEVIATIONS**-2)
    worths = np.zeros(2)  # Newton's steps cannot overshoot from where the curvature is greatest
    for _ in range(_NEWTON_STEPS):
        expected = expected_result(opinions @ worths * SCALE)
        covariance = np.linalg.inv(precision + (opinions.T * expected * (1 - expected)) @ opinions)
        gradient = (results - expected) @ opinions + precision @ (_PRIOR - worths)
        worths = worths + covariance @ gradient
    return worths, covariance
