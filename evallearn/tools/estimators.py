"""scikit-learn's view: positions as a sparse matrix, and the fit as an estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from evallearn.datasets.replay import REPLAY_POSITIONS
from evallearn.errors import InputError
from evallearn.features.form import Floats, Form, as_pairs, expected_result
from evallearn.features.matrix import extract_rows
from evallearn.features.registry import FeatureChoice, matrix_features
from evallearn.games import Game, Position, get_game
from evallearn.games.position_text import as_position
from evallearn.models import Model
from evallearn.native.threads import job_count, map_threads
from evallearn.tools.coefficients.matrix import Coefficients
from evallearn.training.regressors import POINTS_PER_RESULT, narrowed
from evallearn.training.solver.fit import FitSettings, Parameters, fit_weights

_FEWEST_POINTS = 10  # in the largest weight; below it, they are likelier results or logits


def _threads(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one, -1 is every core, and -2 all but one."""
    if n_jobs is not None and n_jobs < 0:
        return max(job_count(None) + 1 + n_jobs, 1)
    return 1 if n_jobs is None else job_count(n_jobs)


def _text(game: Game, position: Any) -> str:
    if isinstance(position, str):
        return str(position)
    if isinstance(position, Position):
        return str(as_position(game, position))
    if callable(getattr(position, "fen", None)):
        return str(position.fen())
    raise InputError(f"a position is text or a board, not {type(position).__name__}")


class PositionFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Positions (text, `Position` or `chess.Board`) as a sparse matrix, in the first player's view.

    In a game with phases each entry has two columns, its value split between opening and endgame.
    It learns nothing, so `fit` only checks the parameters.

    Args:
        game: The game, or its name.
        features: Those to compute; by default the game's default ones. A feature that scales the
            score has no column: it is left out of a set, and refused by name.
        n_jobs: Threads, counted as in scikit-learn.
    """

    def __init__(
        self,
        game: str | Game = "chess",
        features: FeatureChoice | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.game = game
        self.features = features
        self.n_jobs = n_jobs

    def _zeros(self) -> Model:
        return Model.zeros(self.game, matrix_features(get_game(self.game), self.features))

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803
        """Check the game and the features, and return the transformer."""
        self._zeros()
        return self

    def transform(self, X: Any) -> Any:  # noqa: N803
        """A SciPy matrix with a row for each position of a sequence, or of a one-column table.

        Raises:
            InputError: A position cannot be read.
        """
        model, positions = self._zeros(), X
        if isinstance(X, str):
            raise InputError("give a list of positions, not one text")
        if getattr(X, "ndim", 1) == 2:
            if X.shape[1] != 1:
                raise InputError(f"give one column of positions, not {X.shape[1]}")
            positions = np.asarray(X, object)[:, 0]
        texts = [_text(model.game, position) for position in positions]

        def part(first: int) -> Any:
            boards = model.game.read_many(texts[first : first + REPLAY_POSITIONS])
            return extract_rows(model.game, model.features, boards).matrix()

        firsts = range(0, len(texts), REPLAY_POSITIONS)
        parts = map_threads(part, firsts, _threads(self.n_jobs))
        no_rows = sparse.csr_array((0, model.weight_count))
        return narrowed(sparse.vstack([no_rows, *parts], format="csr"))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The name of each column, such as "material: pawn (opening)"."""
        return np.array(self._zeros().column_names(), object)

    def to_model(
        self,
        weights: ArrayLike,
        link: str = "logistic",
        *,
        X: Any = None,  # noqa: N803
        y: Any = None,
    ) -> Model:
        """A model that can play, from one weight for each column, such as a regressor's `coef_`.

        Given the matrix `X` and its labels `y`, the weights are scaled to predict those. Otherwise
        they are taken for points; or, if all are below 10, for a regression on results from 0 to 1.

        Raises:
            InputError: There is not one weight for each column.
        """
        model, flat = self._zeros(), np.asarray(weights, np.float64).ravel()
        if len(flat) != model.weight_count:
            raise InputError(f"these features need {model.weight_count} weights, not {len(flat)}")
        if X is not None and (spread := np.std(X @ flat)):
            scores = (X @ flat / spread)[:, None]
            flat = flat * EvaluationRegressor().fit(scores, y).coef_[0] / spread
        elif np.abs(flat).max() < _FEWEST_POINTS:
            flat = flat * POINTS_PER_RESULT
        return replace(model, weights=as_pairs(flat, len(model.weights)), link=link)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags


class EvaluationRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The fit of `train`, on any matrix: it predicts expected results from soft labels.

    Labels from 0 to 1 are taken as they are. Otherwise the lowest is a loss and the highest a win,
    as with -1, 0 and 1. There is no intercept. `coef_` is in points.

    Args:
        method: "logistic", "texel" or "linear".
        ridge: The pull of every weight toward zero.
        n_jobs: Threads, counted as in scikit-learn.
    """

    def __init__(
        self, method: str = "logistic", ridge: float = 1.0, n_jobs: int | None = None
    ) -> None:
        self.method = method
        self.ridge = ridge
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike) -> Self:  # noqa: N803
        """Fit a weight to each column of the matrix `X`, and return the estimator."""
        settings = FitSettings(self.method, self.ridge, _threads(self.n_jobs))
        matrix, checked = validate_data(self, X, y, accept_sparse="csr", y_numeric=True)
        labels = np.asarray(checked, np.float64)
        low, high = float(labels.min()), float(labels.max())
        if low >= 0 and high <= 1:
            low, high = 0.0, 1.0
        shares = (labels - low) / (high - low) if high > low else np.full(len(labels), 0.5)
        blocks = [x.block() for x in Coefficients.checked(matrix, {"label": shares}).sections()]
        zeros = Parameters(Form(tapered=False), np.zeros((matrix.shape[1], 2)))
        self.coef_ = zeros.form.used(fit_weights(zeros, blocks, settings)).ravel()
        self.label_range_, self.link_ = (low, high), "logistic"
        return self

    def evaluate(self, X: Any) -> Floats:  # noqa: N803
        """The score of each row, in points."""
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, accept_sparse="csr", reset=False) @ self.coef_)

    def predict(self, X: Any) -> Floats:  # noqa: N803
        """Expected results, on the scale of the labels."""
        shares = expected_result(self.evaluate(X), self.link_)
        low, high = self.label_range_
        return low + (high - low) * shares

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
