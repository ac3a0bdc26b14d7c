"""Minimising the loss: L-BFGS, with the Gauss-Newton curvature as its first guess.

The curvature is taken in full among the commonest entries, and pair by pair for the rest. A small
model is thus fitted by a second-order method, in a handful of passes, and a huge one by a sparse
method.
"""

import functools
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.features.form import Floats
from evallearn.training.solver.blocks import Selection
from evallearn.training.solver.objective import Entries, Objective, Sums

FAINT_RIDGE = 1e-3  # on every weight, so that one that always wins stays finite

_DENSE_RANGE = (400, 2048)  # entries
_DENSE_SCALE = 2.0  # times the cube root of the terms: the factoring then costs a few passes
_SAMPLED_ROWS_PER_ENTRY = 30  # enough to estimate the joint curvature
_DAMPING = 1e-4  # of each weight's own curvature: keeps collinear features from drifting apart
_SETTLED = 2e-7  # the gain in loss for each row at which a fit stops
_STALE_GAIN = 0.02  # for each row: the weights have moved so far that the curvature has changed
_STALE_STEPS = 30
_REMEMBERED_STEPS = (3, 20)
_SUFFICIENT_GAIN = 1e-4  # of what the slope promised
_MOST_RETREATS = 20
_PILOT_BLOCKS, _PILOT_EVERY, _PILOT_STEPS = 48, 8, 20


@dataclass(frozen=True)
class Problem:
    """Minimise the loss plus `ridge / 2 × (weight - prior)²`, in logits, over `free` entries."""

    objective: Objective
    start: Floats
    ridge: Floats  # one for each entry
    prior: Floats
    free: NDArray[np.bool_]
    memory: float = math.inf  # bytes for the solver's own arrays

    def active_entries(self, counts: Floats) -> Entries:
        """The free entries that some row has, commonest first."""
        active = np.flatnonzero(self.free & (counts > 0))
        return active[np.argsort(-counts[active], kind="stable")]


@functools.cache
def linear_algebra() -> Any:
    """The libraries' thread pools. Finding them is slow, and so is importing SciPy."""
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def factorise(lower: Floats) -> Floats:
    """The upper Cholesky factor of a matrix given by its lower triangle, which is overwritten."""
    from scipy.linalg import cho_factor

    factor: Floats = cho_factor(lower.T, overwrite_a=True, check_finite=False)[0]
    return factor


class Curvature:
    """An approximation that is quick to invert, over the active entries."""

    def __init__(self, problem: Problem, entries: Entries, weights: Floats, sums: Sums) -> None:
        own = sums.own[entries]
        diagonal = own[:, [0, 2]]
        floor = problem.ridge[entries, None] + FAINT_RIDGE + _DAMPING * diagonal
        side = np.clip(_DENSE_SCALE * sums.terms ** (1 / 3), *_DENSE_RANGE)
        self._side = side = int(min(side, len(entries), math.sqrt(problem.memory / 64)))

        whole, across = (diagonal + floor)[side:], own[side:, 1:2]
        determinant = whole[:, :1] * whole[:, 1:] - across**2
        self._straight, self._crossed = whole[:, ::-1] / determinant, -across / determinant

        every = max(sums.rows // (_SAMPLED_ROWS_PER_ENTRY * max(side, _DENSE_RANGE[0])), 1)
        joint = problem.objective.joint_curvature(weights, entries[:side], every)
        # A rare entry that the sample all but missed must not look free to move.
        missed = np.maximum(0.5 * diagonal[:side].ravel() - np.diag(joint), 0)
        joint[np.diag_indices_from(joint)] += floor[:side].ravel() + missed + 1e-9 * np.diag(joint)
        self._factor = factorise(joint)

    def solve(self, gradient: Floats) -> Floats:
        from scipy.linalg.blas import dtrsv

        dense, pairs = gradient[: 2 * self._side], gradient[2 * self._side :].reshape(-1, 2)
        dense = dtrsv(self._factor, dtrsv(self._factor, dense, trans=1))
        pairs = self._straight * pairs + self._crossed * pairs[:, ::-1]
        return np.concatenate([dense, pairs.ravel()])


@dataclass(frozen=True)
class _Point:
    values: Floats  # of the active weights
    loss: float
    gradient: Floats


class _Descent:
    def __init__(self, problem: Problem, sums: Sums, on_pass: Callable[[], object]) -> None:
        self._problem, self._on_pass, self._sums = problem, on_pass, sums
        self.entries = entries = problem.active_entries(sums.own[:, 3])
        self._slots = (2 * entries[:, None] + np.arange(2)).ravel()
        self._ridge = np.repeat(problem.ridge[entries] + FAINT_RIDGE, 2)
        self._prior = problem.prior.ravel()[self._slots]
        self._weights = problem.start.copy()
        room = problem.memory / 2 / (16 * max(len(self._slots), 1))
        self._history: deque[tuple[Floats, Floats, float]] = deque(
            maxlen=int(np.clip(room, *_REMEMBERED_STEPS))
        )

    def _penalised(self, values: Floats) -> _Point:
        offset = values - self._prior
        pull = self._ridge * offset
        gradient = self._sums.gradient.ravel()[self._slots] + pull
        return _Point(values, self._sums.loss + float(pull @ offset) / 2, gradient)

    def _visit(self, values: Floats, own: bool) -> _Point:
        self._weights.ravel()[self._slots] = values
        self._sums = self._problem.objective.sums(self._weights, gradient=True, own=own)
        self._on_pass()
        return self._penalised(values)

    def _direction(self, curvature: Curvature, gradient: Floats) -> Floats:
        """The two-loop recursion of L-BFGS."""
        direction, shares = -gradient, []
        for step, change, product in reversed(self._history):
            shares.append(step @ direction / product)
            direction -= shares[-1] * change
        direction = curvature.solve(direction)
        if self._history:
            _, change, product = self._history[-1]
            direction *= product / (change @ curvature.solve(change))
        for (step, change, product), share in zip(self._history, reversed(shares), strict=True):
            direction += (share - change @ direction / product) * step
        return direction

    def _advance(self, here: _Point, direction: Floats, own: bool) -> _Point | None:
        """Step along `direction`, retreating until the loss falls. None if it never does."""
        length, promised = 1.0, -float(here.gradient @ direction)
        for _ in range(_MOST_RETREATS):
            there = self._visit(here.values + length * direction, own)
            gain = here.loss - there.loss
            if gain >= _SUFFICIENT_GAIN * length * promised:
                step, change = there.values - here.values, there.gradient - here.gradient
                if (product := float(step @ change)) > 0:
                    self._history.append((step, change, product))
                return there
            length *= max(0.1, length * promised / (2 * (length * promised - gain)))
        return None

    def run(self, max_steps: int) -> Floats:
        rows, curvature = self._sums.rows, None
        here = self._penalised(self._weights.ravel()[self._slots])
        measured_loss, measured_step, last_gain = here.loss, 0, 0.0
        for step in range(max_steps):
            if curvature is None:
                curvature = Curvature(self._problem, self.entries, self._weights, self._sums)
                measured_loss, measured_step = here.loss, step
                self._history.clear()
            direction = self._direction(curvature, here.gradient)
            expected, gained = -float(here.gradient @ direction) / 2, measured_loss - here.loss
            if max(expected, last_gain / 2) <= _SETTLED * rows:
                break
            stale = gained > max(_STALE_GAIN * rows, 4 * expected)
            stale = (stale or step - measured_step >= _STALE_STEPS) and step + 3 < max_steps
            there = self._advance(here, direction, own=stale)
            if there is None:
                break
            here, last_gain, curvature = there, here.loss - there.loss, None if stale else curvature
        self._weights.ravel()[self._slots] = here.values
        return self._weights


def _pilot(problem: Problem) -> Problem:
    """The same problem on a sample of the blocks, whose solution is a cheap place to start."""
    blocks = problem.objective.blocks
    some = Selection(blocks, range(_PILOT_EVERY // 2, len(blocks), _PILOT_EVERY))
    sample = replace(problem.objective, blocks=some)
    return replace(problem, objective=sample, ridge=(problem.ridge + 1) / _PILOT_EVERY)


def descend(problem: Problem, max_steps: int, on_pass: Callable[[], object]) -> Floats:
    """The problem's best weights. An entry that no row has keeps its starting value."""
    if max_steps >= _PILOT_STEPS and len(problem.objective.blocks) >= _PILOT_BLOCKS:
        problem = replace(problem, start=descend(_pilot(problem), _PILOT_STEPS, lambda: None))
    with linear_algebra().limit(limits=1):  # idle BLAS threads would spin against the passes
        descent = _Descent(
            problem, problem.objective.sums(problem.start, gradient=True, own=True), on_pass
        )
        return descent.run(max_steps) if len(descent.entries) else problem.start
