"""Finding the weights.

`logistic` and `texel` use L-BFGS in coordinates that the Gauss-Newton curvature has whitened: in
full among the commonest entries, and pair by pair for the rest. A small model is thus fitted by a
second-order method, in a handful of passes, and a huge one by a sparse method.
"""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import require_range, unknown_name
from evallearn.features import Model
from evallearn.features.evaluator import SCALE
from evallearn.features.terms import MAX_WEIGHT
from evallearn.training import passes
from evallearn.training.objective import Floats, Objective
from evallearn.training.passes import LINEAR, METHODS
from evallearn.training.rows import Block

DEFAULT_RIDGE = 30.0

_DENSE_ENTRIES = 1024
_SAMPLED_ROWS_PER_ENTRY = 50  # enough to estimate the joint curvature
_DAMPING = 1e-4  # of each weight's own curvature: keeps collinear features from drifting apart
_FAINT_RIDGE = 1e-3  # on every weight, so that one that always wins stays finite
_SETTLED = 2e-7  # the gain in loss for each row at which a fit stops
_CURVATURE_LIFE = 8  # steps before the curvature is first measured again; it doubles each time


@dataclass(frozen=True)
class Problem:
    """Minimise the loss plus `ridge / 2 × (weight - prior)²`, in logits, over `free` entries."""

    objective: Objective
    start: Floats
    ridge: Floats  # one for each entry
    prior: Floats
    free: NDArray[np.bool_]


class _Whitening:
    """A change of variables in which the curvature is close to the identity."""

    def __init__(self, problem: Problem, weights: Floats) -> None:
        from scipy.linalg import cholesky

        own, counts, self.rows = problem.objective.own_curvature(weights)
        ridge = problem.ridge + _FAINT_RIDGE
        active = np.flatnonzero(problem.free & (counts > 0))
        self.entries = active[np.argsort(-counts[active], kind="stable")]
        dense, sparse = np.split(self.entries, [_DENSE_ENTRIES])
        own_diagonal = own[:, [0, 1], [0, 1]]
        floor = ridge[:, None] + _DAMPING * own_diagonal
        pairs = own[sparse] + floor[sparse, :, None] * np.eye(2)
        self._pair_factors = np.linalg.inv(np.linalg.cholesky(pairs))

        every = max(
            self.rows // (_SAMPLED_ROWS_PER_ENTRY * max(len(dense), _DENSE_ENTRIES // 4)), 1
        )
        joint = problem.objective.joint_curvature(weights, dense, every)
        # A rare entry that the sample all but missed must not look free to move.
        missed = np.maximum(0.5 * own_diagonal[dense].ravel() - np.diag(joint), 0)
        joint[np.diag_indices_from(joint)] += floor[dense].ravel() + missed
        self._factor = cholesky(joint.T, lower=True, overwrite_a=True, check_finite=False)

    def apply(self, vector: Floats, transposed: bool) -> Floats:
        """Whiten a gradient; or, transposed, turn a whitened step into one of the weights."""
        from scipy.linalg import solve_triangular

        dense, sparse = np.split(vector, [len(self._factor)])
        solved = solve_triangular(
            self._factor, dense, trans=int(transposed), lower=True, check_finite=False
        )
        paired = np.einsum(
            "nji,nj->ni" if transposed else "nij,nj->ni", self._pair_factors, sparse.reshape(-1, 2)
        )
        return np.concatenate([solved, paired.ravel()])


def _descend(
    problem: Problem, start: Floats, steps: int, on_pass: Callable[[], object]
) -> tuple[Floats, bool]:
    """Up to `steps` of L-BFGS under one measure of the curvature. Also says whether it settled."""
    from scipy.optimize import minimize

    whitening = _Whitening(problem, start)
    entries = whitening.entries
    ridge, prior = problem.ridge[entries, None] + _FAINT_RIDGE, problem.prior[entries]

    def weights_at(step: Floats) -> Floats:
        weights = start.copy()
        weights[entries] += whitening.apply(step, transposed=True).reshape(-1, 2)
        return weights

    def penalised(weights: Floats) -> tuple[float, Floats]:
        loss, gradient = problem.objective.loss_and_gradient(weights)
        offset = weights[entries] - prior
        on_pass()
        slope = whitening.apply((gradient[entries] + ridge * offset).ravel(), transposed=False)
        return loss + float((ridge * offset**2).sum()) / 2, slope

    first = penalised(start)
    size = float(np.linalg.norm(first[1]))
    if size**2 / 2 < _SETTLED * whitening.rows:
        return start, True

    def scaled(point: Floats) -> tuple[float, Floats]:
        """SciPy's first step has length 1; at this scale, that is the Gauss-Newton step."""
        loss, slope = penalised(weights_at(point * size)) if point.any() else first
        return (loss - first[0]) / size**2, slope / size

    options = {"maxiter": steps, "ftol": _SETTLED * whitening.rows / size**2, "gtol": 0}
    found: Any = minimize(
        scaled, np.zeros(2 * len(entries)), jac=True, method="L-BFGS-B", options=options
    )
    return weights_at(found.x * size), found.nit < steps


def solve(problem: Problem, max_steps: int, on_pass: Callable[[], object]) -> Floats:
    """The problem's best weights. An entry that no row has keeps its starting value."""
    from threadpoolctl import threadpool_limits

    if problem.objective.method == LINEAR:
        from evallearn.training.linear import solve_linear

        return solve_linear(
            problem.objective.blocks, problem.start, problem.ridge, problem.prior, problem.free
        )
    weights, steps, settled = problem.start, _CURVATURE_LIFE, False
    with threadpool_limits(1):  # idle BLAS threads would spin against the passes
        while max_steps > 0 and not settled:
            steps = max_steps if max_steps < 2 * steps else steps
            weights, settled = _descend(problem, weights, steps, on_pass)
            max_steps, steps = max_steps - steps, 2 * steps
    return weights


def method_number(method: str) -> int:
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    return METHODS.index(method)


def load_solver(method: str) -> None:
    """Import and compile all that a fit needs, so that timing one measures the fit alone."""
    importlib.import_module(
        "evallearn.training.linear" if method_number(method) == LINEAR else "scipy.optimize"
    )
    for each in (passes.add_loss, passes.add_own_curvature, passes.add_joint_curvature):
        each.load()


def fit_model(
    start: Model,
    blocks: Sequence[Block],
    *,
    method: str,
    ridge: float,
    jobs: int,
    max_steps: int = 300,
    on_pass: Callable[[], object] = lambda: None,
) -> Model:
    """`start` with its weights fitted to the blocks. The ridge spares the material."""
    require_range("ridge", ridge, 0)
    sizes = [each.size for each in start.features]
    ridges = np.repeat([ridge * (each.textbook is None) for each in start.features], sizes)
    problem = Problem(
        Objective(blocks, method_number(method), jobs),
        start=start.weights / SCALE,
        ridge=ridges.astype(np.float64),
        prior=np.zeros(start.weights.shape),
        free=np.ones(len(ridges), bool),
    )
    weights = np.clip(solve(problem, max_steps, on_pass) * SCALE, -MAX_WEIGHT, MAX_WEIGHT)
    return replace(start, weights=weights, link="linear" if method == "linear" else "logistic")


def model_error(model: Model, blocks: Sequence[Block], jobs: int) -> float | None:
    """The mean squared error of the model's predicted result; None if there are no rows."""
    return Objective(blocks, method_number(model.link), jobs).mean_squared_error(
        model.weights / SCALE
    )
