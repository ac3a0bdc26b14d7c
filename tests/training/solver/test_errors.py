from dataclasses import replace

import numpy as np
import pytest

from evallearn import Model, Uncertainty, tune
from evallearn.features.form import SCALE
from evallearn.training.centring import centre_tables, find_ties
from evallearn.training.fit import fit_model, model_parameters
from evallearn.training.labelled_rows import RowMaker
from evallearn.training.labels import Labelling
from evallearn.training.loading import make_blocks
from evallearn.training.solver.fit import FitSettings
from tests.training.planted import predicted

WEIGHTS = np.array([100, -60, 0])


def sticky_games(seed, games, length=20):
    """The rows of a game are alike, and share one result."""
    generator = np.random.default_rng(seed)
    centres = generator.normal(size=(games, 3))
    results = generator.random(games) < predicted(centres @ WEIGHTS)
    numbers = generator.permutation(np.repeat(np.arange(games), length))
    return centres[numbers] + generator.normal(0, 0.1, (len(numbers), 3)), results[numbers], numbers


def sandwich(matrix, labels, games, weights):
    guess = predicted(matrix @ weights)
    bread = np.linalg.inv(matrix.T @ (matrix * (guess * (1 - guess))[:, None]))
    scores = np.array([(guess - labels)[games == x] @ matrix[games == x] for x in np.unique(games)])
    return SCALE**2 * bread @ scores.T @ scores @ bread * len(scores) / (len(scores) - 1)


def fitted(matrix, labels, games, **options):
    return tune(matrix, labels, games=games, ridge=0, holdout=0, errors=True, jobs=1, **options)


@pytest.mark.parametrize(("count", "tolerance"), [(200, 1e-3), (2500, 0.08)])
def test_errors_are_the_sandwich_estimate(count, tolerance):
    matrix, labels, games = sticky_games(0, count, 5)
    found = fitted(matrix, labels, games).uncertainty
    wanted = np.sqrt(np.diag(sandwich(matrix, labels, games, found.weights[:, 0])))
    np.testing.assert_allclose(found.errors[:, 0], wanted, rtol=tolerance)
    assert (found.games, found.counts.tolist(), found.collinear) == (count, [5 * count] * 3, [])


def test_intervals_cover_the_truth_by_game_and_not_by_row():
    covered = {True: [], False: []}
    for seed in range(40):
        matrix, labels, games = sticky_games(seed, 150)
        for by_game, hits in covered.items():
            found = fitted(matrix, labels, games if by_game else np.arange(len(games))).uncertainty
            hits += list(np.abs(found.weights[:, 0] - WEIGHTS) < 1.96 * found.errors[:, 0])
    assert np.mean(covered[True]) > 0.88
    assert np.mean(covered[False]) < 0.6
    matrix, labels, games = sticky_games(0, 150)
    known, unknown = (fitted(matrix, labels, x).uncertainty.errors for x in (games, None))
    assert (unknown > 0.8 * known).all()  # rows are then assumed to share games


def test_collinear_columns_are_named_and_look_unsure():
    matrix, labels, games = sticky_games(1, 300)
    matrix = np.column_stack([matrix, matrix[:, 0] - 2 * matrix[:, 2], np.zeros(len(matrix))])
    found = fitted(matrix, labels, games, names=list("abcde")).uncertainty
    assert found.collinear == [("a", "c", "d")]
    assert found.errors[[0, 2, 3], 0].min() > 20 * found.errors[1, 0]
    assert np.isnan(found.errors[4, 0])
    assert found.counts[4] == 0


def test_a_models_errors_are_those_of_its_centred_weights(played, positions):
    dataset = played("checkers")
    model = Model.zeros("checkers", "men,kings,tempo")
    maker = RowMaker(dataset.game, model.features, Labelling("outcome"))
    (block,) = (x for x, _ in make_blocks(maker, [next(dataset.batches()).section(0, 100)], 1))
    block = replace(block, games=np.unique(block.games, return_inverse=True)[1].astype(np.int32))
    settings = FitSettings(ridge=0)
    model = fit_model(model, [block], settings)
    contrast = np.array([[[1, 1], [-1, 0], [0, 2]]], float)
    found = Uncertainty.measure(model_parameters(model), [block], settings, contrast)
    matrix = block.rows.matrix().toarray()
    covariance = sandwich(matrix, block.labels, block.games, model.weights.ravel())
    np.testing.assert_allclose(found.errors.ravel(), np.sqrt(np.diag(covariance)), rtol=0.02)
    spread = np.sqrt(contrast.ravel() @ covariance @ contrast.ravel())
    assert found.contrast_errors == pytest.approx([spread], rel=0.02)

    model = Model.zeros("checkers", "men,kings,piece_square")
    maker = RowMaker(dataset.game, model.features, Labelling("outcome"))
    blocks = [x for x, _ in make_blocks(maker, dataset.batches(), 1)]
    model = fit_model(model, blocks, settings)
    ties = find_ties(model, dataset.game.read_many(positions("checkers")))
    raw = Uncertainty.measure(model_parameters(model), blocks, settings)
    tied = replace(model_parameters(centre_tables(model, ties)), ties=ties)
    centred = Uncertainty.measure(tied, blocks, settings)
    assert (centred.errors[0] < raw.errors[0] / 3).all()
