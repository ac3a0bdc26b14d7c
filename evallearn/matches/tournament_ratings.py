"""Maximum-likelihood Elo ratings, from the pairs of games between each two players."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from evallearn.features.form import SCALE, Floats
from evallearn.matches.sprt import PAIR_SCORES
from evallearn.matches.stats import Z_95

Pentanomials = Mapping[tuple[int, int], Sequence[int]]  # each as the first of its two saw it

_VIRTUAL_PAIRS = 0.5  # one drawn game
_NEWTON_STEPS, _TOLERANCE = 200, 1e-10


def fit_ratings(
    players: int, pentanomials: Pentanomials, anchor: int | None = None
) -> list[tuple[float, float, float]]:
    """Each player's Elo and the ends of its 95% interval. The mean, or else `anchor`, is 0.

    Where a group has won every game against another, the likelihood has no maximum. Those pairings
    get one drawn game, and the intervals are left open on the side that the games cannot bound.
    """
    from scipy.special import expit

    firsts, seconds = np.array(list(pentanomials)).T
    design = np.eye(players)[firsts] - np.eye(players)[seconds]
    counts = np.array(list(pentanomials.values()), float)
    pairs, points = counts.sum(axis=1), counts @ PAIR_SCORES
    scored_on = _scored_on(players, firsts, seconds, points / pairs)
    virtual = _VIRTUAL_PAIRS * ~(scored_on & scored_on.T)[firsts, seconds]
    pairs, points = pairs + virtual, points + virtual / 2

    logits = np.zeros(players)
    for _ in range(_NEWTON_STEPS):
        expected = expit(design @ logits)
        curvature = (design.T * pairs * expected * (1 - expected)) @ design
        inverse = np.linalg.inv(curvature + 1 / players) - 1 / players  # holds the mean at 0
        step = inverse @ design.T @ (points - pairs * expected)
        logits += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < _TOLERANCE:
            break

    # A sandwich estimate, so that draws and shared openings narrow the interval as they should.
    # One pair of independent decisive games is added, or alike results would claim no error at all.
    spread = (counts * (PAIR_SCORES - expected[:, None]) ** 2).sum(axis=1)
    spread += expected * (1 - expected) / 2
    baseline = np.full(players, 1 / players) if anchor is None else np.eye(players)[anchor]
    influence = (inverse - baseline @ inverse) @ design.T
    margins = Z_95 * SCALE * np.sqrt(influence**2 @ spread)
    elos = SCALE * (logits - baseline @ logits)
    if anchor is None:
        has_floor, has_ceiling = scored_on.all(axis=1), scored_on.all(axis=0)
    else:
        has_floor, has_ceiling = scored_on[:, anchor], scored_on[anchor]
    lows = np.where(has_floor, elos - margins, -np.inf)
    highs = np.where(has_ceiling, elos + margins, np.inf)
    return list(zip(elos.tolist(), lows.tolist(), highs.tolist(), strict=True))


def _scored_on(
    players: int, firsts: NDArray[np.int64], seconds: NDArray[np.int64], shares: Floats
) -> NDArray[np.bool_]:
    """Whether each player has taken points from each other one, directly or through a chain."""
    from scipy.sparse.csgraph import shortest_path

    direct = np.zeros((players, players))
    direct[firsts, seconds], direct[seconds, firsts] = shares > 0, shares < 1
    reached: NDArray[np.bool_] = np.isfinite(shortest_path(direct, unweighted=True))
    return reached
