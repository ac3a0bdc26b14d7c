"""The `linear` method: least squares on the labels' logits, by scikit-learn.

A straight line through probabilities bends the weights, so the target is the logit, and each row
is weighted by p(1 - p). A result of 0 or 1 has no logit, so the regression is repeated, each time
linearised at its last prediction. This is iteratively reweighted least squares.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit, logit
from sklearn.linear_model import Ridge

from evallearn.features.form import Floats
from evallearn.training.solver.lbfgs import FAINT_RIDGE, Problem

_MOST_WEIGHTS = 3000
_MOST_PRODUCTS = 100_000_000  # of two terms of one row
_BYTES_PER_TERM = 128  # over all the copies that are made
_MOST_ROUNDS, _SETTLED = 12, 1e-3  # the latter is the typical change of a row's logit
_FIRST_CLIP, _LEAST_WEIGHT = 0.1, 1e-3


def linearised(logits: Floats, labels: Floats) -> tuple[Floats, Floats]:
    """The target and the weight of each row, for a regression near these logits."""
    predicted = expit(logits)
    weights = np.maximum(predicted * (1 - predicted), _LEAST_WEIGHT)
    return logits + (labels - predicted) / weights, weights


def is_small(problem: Problem) -> bool:
    """Whether scikit-learn, on one core and with every row in memory, would soon be done.

    A larger problem, or a scaled score, goes to our own solver, which reaches the same weights.
    """
    terms = products = 0
    seen = np.zeros(len(problem.start), bool)
    for block in problem.objective.blocks:
        terms += len(block.rows.indices)
        products += int((np.diff(block.rows.starts) ** 2).sum())
        is_large = products > _MOST_PRODUCTS or terms * _BYTES_PER_TERM > problem.memory
        if is_large or block.rows.is_scaled:
            return False
        seen[block.rows.indices] = True
    weights = 2 * int((seen & problem.free).sum())
    return 0 < weights <= _MOST_WEIGHTS and 32 * weights**2 <= problem.memory


def solve_linear(problem: Problem) -> Floats:
    blocks, solution = problem.objective.blocks, problem.start.copy()
    matrix = sparse.vstack([block.rows.matrix() for block in blocks], format="csr")
    labels = np.concatenate([block.labels for block in blocks]).astype(np.float64)
    weights, prior = map(blocks[0].rows.form.used, (solution, problem.prior))
    seen = np.bincount(matrix.indices, minlength=weights.size).reshape(weights.shape) > 0
    fitted = seen & problem.free[:, None]
    weights[fitted] = prior[fitted]
    # scikit-learn has one penalty for all weights, so the columns are stretched to suit it.
    stretch = (problem.ridge[fitted.nonzero()[0]] + FAINT_RIDGE) ** -0.5
    columns = matrix[:, fitted.ravel()] @ sparse.diags_array(stretch)
    regression = Ridge(alpha=1, fit_intercept=False, solver="cholesky")
    fixed = matrix @ weights.ravel()
    logits = logit(np.clip(labels, _FIRST_CLIP, 1 - _FIRST_CLIP))
    for _ in range(_MOST_ROUNDS):
        target, row_weights = linearised(logits, labels)
        regression.fit(columns, target - fixed, row_weights)
        last, logits = logits, fixed + columns @ regression.coef_
        if np.abs(logits - last).mean() < _SETTLED:
            break
    weights[fitted] += regression.coef_ * stretch
    return solution
