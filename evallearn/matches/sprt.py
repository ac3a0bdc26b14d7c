"""The generalised sequential probability ratio test, on pairs of games.

Each hypothesis fixes one statistic of a pair's score. The ratio compares the likeliest
distributions that satisfy the two.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from evallearn.errors import InputError, require_range, unknown_name
from evallearn.features.form import Floats

ELO_MODELS = ("logistic", "normalized")
PAIR_SCORES = np.linspace(0, 1, 5)
NORMALIZED_ELO_UNIT = 800 / math.log(10)
ERROR_RATE = 0.05

_EMPTY_BIN = 1e-3  # keeps every outcome possible
_LARGEST_BOUND = {"logistic": 1000, "normalized": 200}
_ITERATIONS = 50
_ERROR_RATES = (1e-9, 0.49)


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

    Attributes:
        model: The unit of the two gains: "logistic" or "normalized" Elo.
        alpha: The chance of accepting H1 when H0 is true.
        beta: The chance of accepting H0 when H1 is true.

    Raises:
        InputError: The model is unknown, the gains are out of order, or a number is out of range.
    """

    elo0: float
    elo1: float
    model: str = "logistic"
    alpha: float = ERROR_RATE
    beta: float = ERROR_RATE

    def __post_init__(self) -> None:
        if self.model not in ELO_MODELS:
            raise unknown_name("Elo model", self.model, ELO_MODELS)
        largest = _LARGEST_BOUND[self.model]
        for bound in (self.elo0, self.elo1):
            require_range("a sequential test's bound", bound, -largest, largest)
        if self.elo0 >= self.elo1:
            raise InputError("a sequential test needs ELO0 below ELO1")
        require_range("alpha", self.alpha, *_ERROR_RATES)
        require_range("beta", self.beta, *_ERROR_RATES)

    @property
    def llr_bounds(self) -> tuple[float, float]:
        """The ratios at which H0 and H1 are accepted."""
        alpha, beta = self.alpha, self.beta
        return -math.log((1 - alpha) / beta), math.log((1 - beta) / alpha)

    def to_json(self) -> dict[str, Any]:
        """The test as plain data. An error rate of 0.05 is left out."""
        usual = {("alpha", ERROR_RATE), ("beta", ERROR_RATE)}
        return dict(item for item in asdict(self).items() if item not in usual)

    def llr(self, pentanomial: Sequence[int]) -> float:
        """The log-likelihood ratio of H1 to H0."""
        counts = regularised(pentanomial)
        observed = counts / counts.sum()
        likeliest = _likeliest_at_elo if self.model == "logistic" else _likeliest_at_normalized_elo
        ratios = likeliest(observed, self.elo1) / likeliest(observed, self.elo0)
        return float(counts @ np.log(ratios))


def decision(llr: float, sprt: Sprt) -> str:
    """Which hypothesis a ratio accepts at the test's error rates: "H1", "H0", or "undecided"."""
    lower, upper = sprt.llr_bounds
    return "H1" if llr >= upper else "H0" if llr <= lower else "undecided"
