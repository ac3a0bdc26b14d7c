"""The form of a score: how weighted terms become points, and points an expected result.

Each entry has a pair of weights, for the opening and for the endgame. Terms are summed with each,
and the two sums are blended by the position's `share` of the opening. The terms of features that
scale the score are summed apart, for the side that the other terms put ahead. That sum, the
`scaling`, multiplies the score by 2 ** (scaling / 100).

The search does all that in integers and the fit in reals; both are here, and serve compiled code as
well as NumPy.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evallearn.native.bits import divide

Floats = NDArray[np.float64]

LINKS = ("logistic", "linear")
SCALE = 400 / math.log(10)  # points in a logit: 400 means odds of ten to one, as with Elo
MAX_SCORE = 20_000
MAX_WEIGHT = 100_000
WEIGHT_UNIT = 256  # the search's integer weights count in 1/256 of a point
DOUBLING = 100  # the scaling that doubles a score; its negative halves it
MAX_SCALING = 2 * DOUBLING

_RATE = math.log(2) / DOUBLING
_FACTOR_BITS = 28  # after the point of the search's integer factor
_ONE = 1 << _FACTOR_BITS
# 2 ** x is 1 + x (A + x (B + x (C + x D))) within five millionths, for x from 0 to 1.
_A, _B, _C = round(0.693032 * _ONE), round(0.241380 * _ONE), round(0.052032 * _ONE)
_D = _ONE - _A - _B - _C


@dataclass(frozen=True)
class Form:
    """Untapered, every position counts as the opening, so only a pair's first weight is used."""

    tapered: bool = True
    scale: float = SCALE

    @staticmethod
    def of(used: Floats) -> "Form":
        """The form of weights that have only the columns in use."""
        return Form(used.shape[1] == 2)

    @property
    def columns(self) -> tuple[str, ...]:
        return ("opening", "endgame") if self.tapered else ("weight",)

    def used(self, pairs: Floats) -> Floats:
        """The columns that are in use. `as_pairs` undoes it."""
        return pairs[:, : len(self.columns)]

    def column_names(self, entries: Iterable[str]) -> list[str]:
        """A name for each weight in use, such as "tempo (opening)"."""
        if not self.tapered:
            return list(entries)
        return [f"{entry} ({column})" for entry in entries for column in self.columns]


def as_pairs(weights: ArrayLike, entries: int) -> Floats:
    """A pair for each entry. An entry with one weight has it in both phases."""
    return np.ascontiguousarray(np.reshape(weights, (entries, -1 if entries else 1))[:, [0, -1]])


def expected_result(scores: ArrayLike, link: str = "logistic") -> Floats:
    """Scores as expected results from 0 to 1. Both links have the same slope at 0."""
    logits = np.asarray(scores, np.float64) / SCALE
    if link == "linear":
        return np.clip(0.5 + logits / 4, 0, 1)
    return 0.5 + 0.5 * np.tanh(logits / 2)


def opening_share(phase: int, full_phase: int) -> float:
    return phase / full_phase if full_phase else 1.0


def blend(share: Any, opening: Any, endgame: Any) -> Any:
    return endgame + share * (opening - endgame)


def blend_gradient(share: Any, slope: Any) -> tuple[Any, Any]:
    """A slope by the blended score, as slopes by the opening sum and by the endgame sum."""
    opening = slope * share
    return opening, slope - opening


def blend_curvature(share: float, whole: float) -> tuple[float, float, float]:
    """Likewise a second derivative: by the opening sum twice, by each once, and by the other."""
    return whole * share * share, whole * share * (1 - share), whole * (1 - share) * (1 - share)


def scaling_factor(scaling: float) -> float:
    """What a score is multiplied by."""
    return math.exp(_RATE * min(scaling, MAX_SCALING))


def scaling_slope(score: float, scaling: float) -> float:
    """The derivative of a scaled score by its scaling."""
    return _RATE * score if scaling < MAX_SCALING else 0.0


def scaling_factors(scalings: Floats) -> Floats:
    """`scaling_factor` of each."""
    return np.exp(_RATE * np.minimum(scalings, MAX_SCALING))


def scaling_worth(unscaled: Any, scalings: Any) -> Any:
    """The points that each unit of a scaling adds, when its terms share the change in the score."""
    gain = np.expm1(_RATE * np.minimum(scalings, MAX_SCALING))
    return unscaled * np.divide(gain, scalings, out=np.full_like(gain, _RATE), where=scalings != 0)


def scale_endgame(shares: Floats, endgame_scales: Floats) -> tuple[Floats, Floats]:
    """Other shares, and a factor for each row's terms, whose blend has its endgame part scaled.

    `share * opening + (1 - share) * scale * endgame` is `factor * blend(other, opening, endgame)`,
    so the fit needs no second form.
    """
    factors = shares + (1 - shares) * endgame_scales
    return np.divide(shares, factors, out=np.zeros_like(factors), where=factors > 0), factors


def pack_weights(pairs: Floats) -> NDArray[np.int64]:
    """Each pair as one integer, so that one multiply-add serves both phases."""
    units = np.rint(pairs * WEIGHT_UNIT).astype(np.int64)
    return (units[:, 0] << 32) + units[:, 1]


def _opening_part(packed: int) -> int:
    return (packed + (1 << 31)) >> 32


def _endgame_part(packed: int) -> int:
    return packed - (_opening_part(packed) << 32)


def packed_product(weight: int, value: float) -> int:
    if isinstance(value, float):
        return (round(_opening_part(weight) * value) << 32) + round(_endgame_part(weight) * value)
    return int(weight * value)


def blended_units(total: int, phase: int, full_phase: int) -> int:
    """A sum of packed products, in the unit of the weights."""
    blended = _opening_part(total)
    if full_phase:
        blended = divide(blended * phase + _endgame_part(total) * (full_phase - phase), full_phase)
    return blended


def _whole_points(units: int) -> int:
    return min(max(divide(units, WEIGHT_UNIT), -MAX_SCORE), MAX_SCORE)


def packed_score(total: int, phase: int, full_phase: int) -> int:
    """A sum of packed products as whole points."""
    return _whole_points(blended_units(total, phase, full_phase))


def scaled_score(unscaled: int, scaling: int) -> int:
    """Whole points, from two `blended_units`. Whole doublings and halvings are exact."""
    if scaling == 0:
        return _whole_points(unscaled)
    below_most = max(MAX_SCALING * WEIGHT_UNIT - scaling, 0)
    exponent = -(min(below_most, 40 * DOUBLING * WEIGHT_UNIT) * _ONE // (DOUBLING * WEIGHT_UNIT))
    halvings, x = -(exponent >> _FACTOR_BITS), exponent & (_ONE - 1)
    slope = _C + (x * _D >> _FACTOR_BITS)
    slope = _B + (x * slope >> _FACTOR_BITS)
    slope = _A + (x * slope >> _FACTOR_BITS)
    factor = (_ONE + (x * slope >> _FACTOR_BITS)) << MAX_SCALING // DOUBLING >> halvings
    return _whole_points(divide(unscaled * factor, _ONE))
