"""The scale of someone's scores: the score that means odds of ten to one, as their results show."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evallearn.errors import InputError, argument, require_range
from evallearn.features.form import Floats, expected_result
from evallearn.formats.tuned import DEFAULT_SCALE

AUTO = "auto"

_MOST_PAIRS = 1 << 19
_WIDEST_RATIO = 300.0  # between a scale and the typical score
_LEAST_GAMES = 200  # fewer say too little for a warning
_FEWEST_GAMES, _BACKWARD = 30, -0.3  # the latter: right less wrong, as a share of decided rows
_POOR_RATIO = 1.5
_POORLY_EXPLAINED, _UNEXPLAINED = 0.02, 0.002


def stated_scale(scale: float | str) -> float | None:
    """The number, or None for "auto"."""
    if isinstance(scale, str) and scale.strip().lower() == AUTO:
        return None
    try:
        number = float(scale)
    except ValueError:
        raise InputError(f"the scale must be a number or {AUTO}, not {scale!r}") from None
    require_range("scale", number, 1e-6)
    return number


def expected_at(scores: ArrayLike, scale: float) -> Floats:
    """The expected results of scores that are on this scale."""
    return expected_result(np.asarray(scores, np.float64) * (DEFAULT_SCALE / scale))


@dataclass(frozen=True)
class _ScaleFit:
    scale: float
    explained: float  # the share of the results' squared distance from a draw


class ScaleSample:
    """Scores beside results. Beyond half a million pairs, it keeps an even sample of them."""

    def __init__(self) -> None:
        self._parts = [np.zeros((0, 2))]
        self._size, self._share, self._games = 0, 1.0, 0
        self._random = np.random.default_rng(0)

    def add(self, scores: Floats, results: Floats, games: int) -> None:
        """A pair in which either is NaN is left out."""
        known = np.isfinite(scores) & np.isfinite(results)
        self._games += min(games, int(known.sum()))
        self._parts.append(self._thinned(np.column_stack([scores, results])[known], self._share))
        self._size += len(self._parts[-1])
        while self._size > _MOST_PAIRS:
            self._parts = [self._thinned(np.concatenate(self._parts), 0.5)]
            self._size, self._share = len(self._parts[0]), self._share / 2

    def _thinned(self, pairs: Floats, share: float) -> Floats:
        return pairs[self._random.random(len(pairs)) < share]

    def _fit(self) -> _ScaleFit | None:
        """By least squares, as Texel tuners find K. None if the pairs do not determine it."""
        scores, results = np.concatenate(self._parts).T
        if not scores.any() or (results == 0.5).all():
            return None
        from scipy.optimize import minimize_scalar

        def error(log_scale: float) -> float:
            return float(np.mean((expected_at(scores, math.exp(log_scale)) - results) ** 2))

        middle, reach = math.log(np.median(np.abs(scores[scores != 0]))), math.log(_WIDEST_RATIO)
        bounds = middle - reach, middle + reach
        best = minimize_scalar(error, bounds=bounds, method="bounded", options={"xatol": 1e-4})
        explained = 1 - best.fun / float(np.mean((results - 0.5) ** 2))
        return _ScaleFit(float(f"{math.exp(best.x):.4g}"), explained)

    def best_scale(self, scores: str) -> float:
        """The scale that fits best. `scores` names them, for an error."""
        found, refusal = self._fit(), f"{argument('scale', AUTO)} cannot be fitted"
        if found is None:
            raise InputError(f"{refusal}: it needs {scores} beside results that are not all draws")
        if found.explained < _UNEXPLAINED:
            raise InputError(
                f"{refusal}: {scores} do not predict the results; "
                "they may be from the other side's view"
            )
        return found.scale

    def require_forward(self, scores: str) -> None:
        """Refuse results that the scores predict backwards."""
        values, results = np.concatenate(self._parts).T
        agreement = np.sign(values) * (2 * results - 1)
        if self._games >= _FEWEST_GAMES and agreement.sum() < _BACKWARD * np.abs(agreement).sum():
            raise InputError(
                f"{scores} favour the side that went on to lose, so no weights are written; "
                "the scores or the results may be from the other side's view"
            )

    def problems(self, used: float, scores: str) -> list[str]:
        """A warning, if the scores match the results poorly at the scale that was `used`."""
        found = self._fit() if self._games >= _LEAST_GAMES else None
        if found is None:
            return []
        if found.explained < _POORLY_EXPLAINED:
            return [f"{scores} match the results poorly at any scale; check whose view they take"]
        if not 1 / _POOR_RATIO < found.scale / used < _POOR_RATIO:
            return [
                f"{scores} match the results poorly at a scale of {used:g}, and best at "
                f"{found.scale:g}; pass {argument('scale', AUTO)}"
            ]
        return []
