"""The generalised sequential probability ratio test, on pairs of games.

Each hypothesis fixes one statistic of a pair's score. The ratio compares the likeliest
distributions that satisfy the two.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError, require_range, unknown_name

Floats = NDArray[np.float64]

ELO_MODELS = ("logistic", "normalized")
PAIR_SCORES = np.linspace(0, 1, 5)
NORMALIZED_ELO_UNIT = 800 / math.log(10)
ERROR_RATE = 0.05
BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)

_EMPTY_BIN = 1e-3  # keeps every outcome possible
_LARGEST_BOUND = {"logistic": 1000, "normalized": 200}
_ITERATIONS = 50


def regularised(pentanomial: Sequence[int]) -> Floats:
    return np.array([count or _EMPTY_BIN for count in pentanomial], np.float64)


def moments(shares: Floats) -> tuple[float, float]:
    """The mean and the standard deviation of a pair's score, from 0 to 1."""
    mean = float(shares @ PAIR_SCORES)
    return mean, math.sqrt(shares @ (PAIR_SCORES - mean) ** 2)


def _likeliest_with_zero_mean(observed: Floats, values: Floats) -> Floats:
    from scipy.optimize import brentq

    def mean_at(multiplier: float) -> float:
        return float(observed @ (values / (1 + multiplier * values)))

    inside = 1 - 1e-14
    multiplier = brentq(mean_at, -inside / values.max(), -inside / values.min(), xtol=1e-15)
    return np.asarray(observed / (1 + multiplier * values))


def _likeliest_at_elo(observed: Floats, elo: float) -> Floats:
    return _likeliest_with_zero_mean(observed, PAIR_SCORES - 1 / (1 + 10 ** (-elo / 400)))


def _likeliest_at_normalized_elo(observed: Floats, elo: float) -> Floats:
    """The constraint (mean - 1/2) / deviation = t is not linear: linearise it until it settles."""
    t_value = elo / NORMALIZED_ELO_UNIT * math.sqrt(2)
    shares = np.full(5, 0.2)
    for _ in range(_ITERATIONS):
        mean, deviation = moments(shares)
        slope = deviation * (1 + ((PAIR_SCORES - mean) / deviation) ** 2) / 2
        previous = shares
        shares = _likeliest_with_zero_mean(observed, PAIR_SCORES - 0.5 - t_value * slope)
        if np.abs(shares - previous).max() < 1e-10:
            break
    return shares


@dataclass(frozen=True)
class Sprt:
    """A sequential test of H0, that the gain is `elo0`, against H1, that it is `elo1`.

    Both error rates are 0.05. `model` is the unit of the bounds: "logistic" or "normalized" Elo.

    Raises:
        InputError: The model is unknown, or the bounds are out of order or out of range.
    """

    elo0: float
    elo1: float
    model: str = "logistic"

    def __post_init__(self) -> None:
        if self.model not in ELO_MODELS:
            raise unknown_name("Elo model", self.model, ELO_MODELS)
        largest = _LARGEST_BOUND[self.model]
        for bound in (self.elo0, self.elo1):
            require_range("a sequential test's bound", bound, -largest, largest)
        if self.elo0 >= self.elo1:
            raise InputError("a sequential test needs ELO0 below ELO1")

    def llr(self, pentanomial: Sequence[int]) -> float:
        """The log-likelihood ratio of H1 to H0."""
        counts = regularised(pentanomial)
        observed = counts / counts.sum()
        likeliest = _likeliest_at_elo if self.model == "logistic" else _likeliest_at_normalized_elo
        ratios = likeliest(observed, self.elo1) / likeliest(observed, self.elo0)
        return float(counts @ np.log(ratios))


def decision(llr: float) -> str:
    """Which hypothesis a ratio accepts: "H1", "H0", or "undecided"."""
    return "H1" if llr >= BOUND else "H0" if llr <= -BOUND else "undecided"
