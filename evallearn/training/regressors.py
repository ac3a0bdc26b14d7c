"""Any scikit-learn regressor in place of our own fit.

It is fitted to results from 0 to 1. If it proves linear, it is fitted again as the `linear` method
is: to the logits, by reweighted least squares.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evallearn.errors import InputError
from evallearn.features import Feature
from evallearn.features.form import SCALE, Floats, as_pairs, expected_result
from evallearn.features.matrix import extract_rows
from evallearn.games import Position
from evallearn.games.position_text import as_position
from evallearn.models import Model
from evallearn.training.driver import FitTask, TrainResult, run_fit, warn_of
from evallearn.training.fit import with_weights
from evallearn.training.solver.blocks import Block, Split, row_count

POINTS_PER_RESULT = 4 * SCALE  # the slope of the linear link
_PROBED_ROWS = 200
_REWEIGHTINGS = 3
_ROWS_PER_ENTRY = 100
_PROBED_CELLS = 1 << 24  # at once, for a regressor that needs them dense


def check_regressor(estimator: Any) -> None:
    from sklearn.base import BaseEstimator, is_regressor

    if not isinstance(estimator, BaseEstimator) or not is_regressor(estimator):
        raise InputError(f"give a scikit-learn regressor, such as Lasso(), not {estimator!r:.60}")


def supported_features(features: Sequence[Feature], rows: int) -> tuple[Feature, ...]:
    """The tables that so many rows determine, even for a regressor that has no penalty."""
    largest = max(rows / _ROWS_PER_ENTRY, min(each.size for each in features))
    return tuple(each for each in features if each.size <= largest or each.textbook is not None)


def _takes_sparse(estimator: Any) -> bool:
    from sklearn.utils import get_tags

    return bool(get_tags(estimator).input_tags.sparse)


def narrowed(matrix: Any) -> Any:
    """With 32-bit indices if they fit, since many of scikit-learn's estimators take no others."""
    from scipy import sparse

    parts = matrix.data, matrix.indices, matrix.indptr
    return sparse.csr_array(sparse.csr_matrix(parts, matrix.shape))


def _as_input(estimator: Any, matrix: Any) -> Any:
    return narrowed(matrix) if _takes_sparse(estimator) else matrix.toarray()


def _points(estimator: Any, matrix: Any) -> Floats:
    results = np.asarray(estimator.predict(_as_input(estimator, matrix)), np.float64)
    return POINTS_PER_RESULT * (results.ravel() - 0.5)


@dataclass(frozen=True, eq=False)
class RegressorEvaluator:
    """A fitted regressor as a function from a position to the first player's points."""

    estimator: Any
    zeros: Model  # has the game and the features

    def __call__(self, position: Position | str) -> float:
        game = self.zeros.game
        boards = game.read_many([str(as_position(game, position))])
        rows = extract_rows(game, self.zeros.features, boards)
        return float(_points(self.estimator, rows.matrix())[0])

    @property
    def __name__(self) -> str:
        return type(self.estimator).__name__

    @property
    def weight_count(self) -> int:
        """How many columns the regressor sees."""
        return self.zeros.weight_count


def linear_weights(estimator: Any, sample: Any) -> Floats | None:
    """Each column's weight in points, if the regressor is linear on these rows. No intercept.

    They are read from its predictions, so that a pipeline or a grid search serves too.
    """
    from scipy import sparse

    width = sample.shape[1]
    origin = _points(estimator, sparse.csr_array((1, width)))
    whole, part = (_points(estimator, share * sample) - origin for share in (1.0, -0.3))
    if not np.allclose(part, -0.3 * whole, atol=0.01):
        return None
    units, step = sparse.eye_array(width, format="csr"), max(_PROBED_CELLS // width, 1)
    step = width if _takes_sparse(estimator) else step
    parts = [_points(estimator, units[first : first + step]) for first in range(0, width, step)]
    weights = np.concatenate(parts) - origin
    return weights if np.allclose(sample @ weights, whole, atol=0.1) else None


def _error(found: Model | RegressorEvaluator, blocks: Sequence[Block]) -> float | None:
    def predicted(block: Block) -> Floats:
        if isinstance(found, Model):
            return found.predict_rows(block.rows)
        return expected_result(_points(found.estimator, block.rows.matrix()), "linear")

    errors = [(predicted(block) - block.labels) ** 2 for block in blocks]
    return float(np.concatenate(errors).mean()) if errors else None


def _plain_ridge(estimator: Any) -> float | None:
    """Our ridge for plain least squares, which scikit-learn's sparse solvers take minutes over."""
    from sklearn.linear_model import LinearRegression, Ridge

    if type(estimator) not in (LinearRegression, Ridge) or estimator.positive:
        return None
    alpha = getattr(estimator, "alpha", 0)
    return float(alpha) / 4 if np.ndim(alpha) == 0 else None


def _reweighted(estimator: Any, matrix: Any, labels: Floats, weights: Floats) -> Floats:
    """Rows are scaled by the roots of their weights, since not every regressor takes weights.

    Near a level position the target is still the result, so a penalty keeps its meaning.
    """
    from scipy import sparse
    from sklearn.base import clone

    from evallearn.training.solver.linear import linearised

    for _ in range(_REWEIGHTINGS):
        target, row_weights = linearised(matrix @ weights / SCALE, labels)
        roots = 2 * np.sqrt(row_weights)
        scaled = _as_input(estimator, sparse.diags_array(roots) @ matrix)
        found = linear_weights(clone(estimator).fit(scaled, 0.5 + roots * target / 4), matrix[:2])
        weights = weights if found is None else found
    return weights


def fit_regressor(estimator: Any, zeros: Model, task: FitTask, rows: Split) -> TrainResult[Any]:
    """Fit a copy of the regressor. A linear one becomes a `Model`, and any other an evaluator."""
    from scipy import sparse
    from sklearn.base import clone

    if (ridge := _plain_ridge(estimator)) is not None:
        settings, start = replace(task.settings, method="linear", ridge=ridge), task.start
        task = replace(task, start=replace(start, pulled=1), settings=settings, chooses_ridge=False)
        pairs, result = run_fit(task, rows, errors=False)
        return replace(result, model=with_weights(zeros, pairs), ridge=None)
    count, width = row_count(rows.fitted), zeros.weight_count
    if not _takes_sparse(estimator) and 8 * count * width > task.settings.memory:
        raise InputError(
            f"{type(estimator).__name__} needs a dense table, and {count:,} rows of {width:,} "
            "columns do not fit: choose fewer features, or allow more memory"
        )
    matrix = sparse.vstack([block.rows.matrix() for block in rows.fitted], format="csr")
    labels = np.concatenate([block.labels for block in rows.fitted]).astype(np.float64)
    began = time.perf_counter()
    fitted = clone(estimator).fit(_as_input(estimator, matrix), labels)
    weights = linear_weights(fitted, matrix[:: max(count // _PROBED_ROWS, 1)])
    found: Model | RegressorEvaluator = RegressorEvaluator(fitted, zeros)
    if weights is not None:
        weights = _reweighted(estimator, matrix, labels, weights)
        found = with_weights(zeros, as_pairs(weights, len(zeros.weights)))
    seconds = time.perf_counter() - began
    problems = task.doubts(found.weights if isinstance(found, Model) else None)
    return TrainResult[Any](
        found, count, row_count(rows.held_out), _error(found, rows.fitted) or 0.0,
        _error(found, rows.held_out), seconds, warn_of(problems), None,
        _error(zeros, rows.fitted), _error(zeros, rows.held_out),
    )  # fmt: skip
