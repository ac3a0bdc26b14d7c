"""Simultaneous perturbation stochastic approximation, with a pair of games as each measurement.

For each pair, every parameter is moved up for one player and down for the other, by the toss of a
coin. The winner pulls all of them its way. Over many pairs, the pulls on one parameter that are
due to the others cancel, and its own slope remains.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evallearn.native.random import combine
from evallearn.tools.spsa.parameters import Parameter

# The gains fall with the pairs played, and not toward a planned end, so that a run can be extended.
_SETTLING_PAIRS = 500
_FIRST_SPREAD, _SPREAD_DECAY = 2.0, 0.101  # a perturbation, in steps
_FIRST_RATE, _RATE_DECAY = 0.06, 0.5  # the pull of one game's lead, in perturbations
_FEW_PARAMETERS = 3  # each one wanders at some cost in Elo, so more of them are moved more gently
_FEWEST_PAIRS_A_STEP, _PAIRS_PER_THREAD = 16, 4
_LARGEST_STEP_SHARE = 1 / 8  # of the pairs so far
_POINTS_KEPT = 400


class Perturbation(NamedTuple):
    """How one pair's two players differ from the values so far."""

    offsets: list[float]  # added for the first player, and taken away for the second
    dithers: list[float]

    @staticmethod
    def of(parameters: Sequence[Parameter], seed: int, pair: int) -> "Perturbation":
        generator = random.Random(combine(~seed, pair))
        offsets = [generator.choice((-1, 1)) * _spread(pair) * each.step for each in parameters]
        return Perturbation(offsets, [generator.random() for _ in parameters])

    def applied(
        self, parameters: Sequence[Parameter], values: Sequence[float], sign: int
    ) -> dict[str, float]:
        """The first player's values for a `sign` of 1, and the second's for -1."""
        rows = zip(parameters, values, self.offsets, self.dithers, strict=True)
        return {
            x.name: x.rounded(value + sign * offset, dither) for x, value, offset, dither in rows
        }


def _spread(pair: int) -> float:
    return _FIRST_SPREAD * math.pow(1 + pair / _SETTLING_PAIRS, -_SPREAD_DECAY)


@dataclass
class Ascent:
    """How far a tuning has come. It is plain data, from which a run resumes exactly.

    Its lists are replaced, never changed, so a shallow copy is a snapshot.
    """

    values: list[float]  # those that the pairs of this step are played around
    pulls: list[float]  # of this step's pairs so far
    path: list[list[float]]  # the pairs played and then the values, after evenly spaced steps
    pairs: int = 0
    step_end: int = _FEWEST_PAIRS_A_STEP  # the first pair of the next step
    steps: int = 0
    stride: int = 1  # steps between the points of the path
    seconds: float = 0.0
    forfeits: int = 0

    @staticmethod
    def begin(parameters: Sequence[Parameter]) -> "Ascent":
        values = [float(min(max(each.start, each.low), each.high)) for each in parameters]
        return Ascent(values, [0.0] * len(values), [[0, *values]])

    @staticmethod
    def from_json(stored: Any, parameters: Sequence[Parameter]) -> "Ascent":
        """Raises TypeError or ValueError unless it is a tuning of so many parameters."""
        ascent = Ascent(**stored)
        table = np.array([[ascent.seconds, *ascent.values], [0, *ascent.pulls], *ascent.path])
        counts = ascent.pairs, ascent.step_end, ascent.steps, ascent.stride, ascent.forfeits
        if table.shape[1] != 1 + len(parameters) or not np.isfinite(table).all():
            raise ValueError("its path does not suit its parameters")
        are_whole = all(isinstance(count, int) and count >= 0 for count in counts)
        if not are_whole or ascent.step_end <= ascent.pairs or not ascent.stride:
            raise ValueError("its counts do not agree")
        return ascent

    def add(self, parameters: Sequence[Parameter], seed: int, lead: float, threads: int) -> None:
        """Count the next pair, in which the first player won `lead` more games than it lost."""
        rate = _FIRST_RATE * math.pow(1 + self.pairs / _SETTLING_PAIRS, -_RATE_DECAY)
        rate *= min(math.sqrt(_FEW_PARAMETERS / len(parameters)), 1)
        offsets = Perturbation.of(parameters, seed, self.pairs).offsets
        self.pulls = [x + rate * lead * y for x, y in zip(self.pulls, offsets, strict=True)]
        self.pairs += 1
        if self.pairs == self.step_end:
            self._step(parameters, threads)

    def _step(self, parameters: Sequence[Parameter], threads: int) -> None:
        self.values, self.pulls = self._pulled(parameters), [0.0] * len(parameters)
        size = min(_PAIRS_PER_THREAD * threads, int(_LARGEST_STEP_SHARE * self.pairs))
        self.step_end += max(size, _FEWEST_PAIRS_A_STEP)
        self.steps += 1
        if self.steps % self.stride == 0:
            self.path = [*self.path, [self.pairs, *self.values]]
        if len(self.path) > _POINTS_KEPT:
            self.path, self.stride = self.path[::2], 2 * self.stride

    def _pulled(self, parameters: Sequence[Parameter]) -> list[float]:
        """No value moves beyond the perturbation, which is as far as the games have looked."""
        values = []
        for each, value, pull in zip(parameters, self.values, self.pulls, strict=True):
            reach = _spread(self.pairs) * each.step
            values.append(min(max(value + min(max(pull, -reach), reach), each.low), each.high))
        return values

    def whole_path(self, parameters: Sequence[Parameter]) -> list[list[float]]:
        """The path up to the last pair, even if its step is unfinished."""
        return [
            *(x for x in self.path if x[0] < self.pairs),
            [self.pairs, *self._pulled(parameters)],
        ]

    def estimate(self, parameters: Sequence[Parameter]) -> dict[str, float]:
        """The mean of the path's last third, which wanders far less than its end does."""
        path = np.array(self.whole_path(parameters))
        means = path[3 * path[:, 0] >= 2 * self.pairs, 1:].mean(axis=0).tolist()
        return {each.name: each.rounded(mean) for each, mean in zip(parameters, means, strict=True)}
