"""The `linear` method: scikit-learn's least squares or ridge, with no sigmoid."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LinearRegression, Ridge

from evallearn.training.objective import Floats
from evallearn.training.rows import Block

_DIRECT_WEIGHTS = 3000  # up to here, the normal equations are solved outright
_SPARED = 1e-4  # of the ridge: what a spared weight still feels, since scikit-learn has one alpha


def solve_linear(
    blocks: Sequence[Block], start: Floats, ridge: Floats, prior: Floats, free: NDArray[np.bool_]
) -> Floats:
    """Fit `label = 1/2 + logit / 4`. It holds all the rows in memory at once."""
    matrix = sparse.vstack([block.rows.tapered() for block in blocks], format="csr")
    labels = np.concatenate([block.labels for block in blocks]).astype(np.float64)
    fitted = np.repeat(free, 2) & (np.bincount(matrix.indices, minlength=matrix.shape[1]) > 0)
    weights = np.where(fitted, prior.ravel(), start.ravel())
    if not fitted.any():
        return start
    target = 4 * (labels - 0.5) - matrix @ weights
    ridges = np.repeat(ridge, 2)[fitted]
    strongest = float(ridges.max())
    if strongest == 0:
        regression, stretch = LinearRegression(fit_intercept=False, tol=1e-10), np.ones(len(ridges))
    else:
        solver = "cholesky" if len(ridges) <= min(_DIRECT_WEIGHTS, len(labels)) else "lsqr"
        regression = Ridge(alpha=4 * strongest, fit_intercept=False, solver=solver, tol=1e-8)
        stretch = np.maximum(ridges / strongest, _SPARED) ** -0.5
    regression.fit(matrix[:, fitted] @ sparse.diags_array(stretch), target)
    weights[fitted] += regression.coef_ * stretch
    return weights.reshape(-1, 2)
