"""Bringing an evaluator's scores to the size that the search expects.

The search rounds scores to whole points and compares them with margins, so the same formula would
play differently at another scale. Its size is measured on a fixed sample of positions.
"""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evallearn.features.form import MAX_WEIGHT, Floats
from evallearn.features.matrix import extract_rows
from evallearn.features.samples import sample_boards
from evallearn.games import PLAYING, Board, Game
from evallearn.models.model import Model

_SAMPLE_STEP = 131  # odd, so that both sides are seen to move
_LEEWAY = 1.25  # a size within this ratio of the game's typical score is left alone
_USABLE_SIZES, _PLAIN_SIZE = (5, 5000), 300  # where there are no margins to suit
_POINT_FACTORS = (0.3, 10)  # scores that need a factor outside these are not points at all


class Calibration(NamedTuple):
    factor: float

    @property
    def undone_in_reports(self) -> float:
        """The factor, if the search should report scores in the evaluator's own points; else 0."""
        low, high = _POINT_FACTORS
        return self.factor if low <= self.factor <= high else 0


@functools.lru_cache(maxsize=8)
def calibration_boards(game: Game) -> NDArray[np.uint8]:
    """About a hundred positions from unfinished random games."""
    boards = sample_boards(game)[::_SAMPLE_STEP]
    endings = boards.view(np.int64)[:, Board.fields["ending"].offset // 8]
    return np.compress(endings == PLAYING, boards, axis=0)


def calibrate(game: Game, scores: Floats, exact: bool) -> Calibration:
    """From an evaluator's `scores` of the `calibration_boards`. `exact` means no margins."""
    sizes = np.abs(scores[scores != 0])
    if not len(sizes):
        return Calibration(1)
    size = float(np.minimum(sizes, np.quantile(sizes, 0.9)).sum()) / len(scores)
    if game.typical_score and not exact:
        factor = game.typical_score / size
        return Calibration(1 if 1 / _LEEWAY < factor < _LEEWAY else factor)
    low, high = _USABLE_SIZES
    return Calibration(1 if low <= np.median(sizes) <= high else _PLAIN_SIZE / np.median(sizes))


@functools.lru_cache(maxsize=4)
def calibrated(model: Model, exact: bool) -> tuple[Model, Calibration]:
    """The model as the search uses it."""
    rows = extract_rows(model.game, model.features, calibration_boards(model.game).copy())
    found = calibrate(model.game, rows.scores(model.weights), exact) if model.features else None
    if found is None or found.factor == 1:
        return model, Calibration(1)
    return scaled(model, found.factor), found


def scaled(model: Model, factor: float) -> Model:
    """The model with every score multiplied by `factor`."""
    factors = [1.0 if each.scales else factor for each in model.features]
    sizes = np.array([each.size for each in model.features], int)
    weights = model.weights * np.repeat(factors, sizes)[:, None]
    return replace(model, weights=np.clip(weights, -MAX_WEIGHT, MAX_WEIGHT))
