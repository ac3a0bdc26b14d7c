"""The `linear` method: scikit-learn's least squares or ridge, with no sigmoid."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LinearRegression, Ridge

from evallearn.features.form import Floats
from evallearn.training.solver.lbfgs import Problem

_MOST_WEIGHTS = 3000
_MOST_PRODUCTS = 100_000_000  # of two terms of one row
_BYTES_PER_TERM = 128  # over all the copies that are made
_SPARED = 1e-4  # of the ridge: what a spared weight still feels, since scikit-learn has one alpha


def is_small(problem: Problem) -> bool:
    """Whether scikit-learn, on one core and with every row in memory, would soon be done.

    A larger problem, or a scaled score, goes to the streaming solver, which minimises the same sum
    of squares.
    """
    terms = products = 0
    seen = np.zeros(len(problem.start), bool)
    for block in problem.objective.blocks:
        if block.rows.is_scaled:
            return False
        terms += len(block.rows.indices)
        products += int((np.diff(block.rows.starts) ** 2).sum())
        if products > _MOST_PRODUCTS or terms * _BYTES_PER_TERM > problem.memory:
            return False
        seen[block.rows.indices] = True
    weights = 2 * int((seen & problem.free).sum())
    return terms > 0 and weights <= _MOST_WEIGHTS and 32 * weights**2 <= problem.memory


def solve_linear(problem: Problem) -> Floats:
    """Fit `label = 1/2 + logit / 4`."""
    blocks, solution = problem.objective.blocks, problem.start.copy()
    matrix = sparse.vstack([block.rows.matrix() for block in blocks], format="csr")
    labels = np.concatenate([block.labels for block in blocks]).astype(np.float64)
    weights, prior = map(blocks[0].rows.form.used, (solution, problem.prior))
    seen = np.bincount(matrix.indices, minlength=weights.size).reshape(weights.shape) > 0
    fitted = seen & problem.free[:, None]
    if not fitted.any():
        return solution
    weights[fitted] = prior[fitted]
    target = 4 * (labels - 0.5) - matrix @ weights.ravel()
    ridges = problem.ridge[fitted.nonzero()[0]]
    strongest = float(ridges.max())
    if strongest == 0:
        regression, stretch = LinearRegression(fit_intercept=False, tol=1e-10), np.ones(len(ridges))
    else:
        solver = "cholesky" if len(ridges) <= len(labels) else "lsqr"
        regression = Ridge(alpha=4 * strongest, fit_intercept=False, solver=solver, tol=1e-8)
        stretch = np.maximum(ridges / strongest, _SPARED) ** -0.5
    regression.fit(matrix[:, fitted.ravel()] @ sparse.diags_array(stretch), target)
    weights[fitted] += regression.coef_ * stretch
    return solution
