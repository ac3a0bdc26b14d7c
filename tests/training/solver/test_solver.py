from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, sparse, special

from evallearn import InputError, Model
from evallearn.features.form import SCALE
from evallearn.features.matrix import extract_rows
from evallearn.training.fit import fit_model, model_error
from evallearn.training.memory import Memory
from evallearn.training.solver import linear
from evallearn.training.solver.blocks import Block, BlockStore
from evallearn.training.solver.fit import FitSettings
from tests.training.planted import planted_blocks, planted_model

METHODS = ["logistic", "linear", "texel"]
FEATURES = {"chess": "material,mobility,tempo", "checkers": "men,kings,centre,tempo"}


def noisy(blocks):
    generator = np.random.default_rng(0)
    return [
        replace(block, labels=(generator.random(len(block)) < block.labels).astype(np.float32))
        for block in blocks
    ]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("game", FEATURES)
def test_a_fit_recovers_planted_weights(positions, game, method):
    truth = planted_model(game, FEATURES[game], 1, 8)
    blocks = planted_blocks(truth, positions(game))
    found = fit_model(
        Model.zeros(game, FEATURES[game]), blocks, FitSettings(method, ridge=0, jobs=2)
    )
    np.testing.assert_allclose(found.weights, truth.weights, atol=0.5)


@pytest.mark.parametrize("method", METHODS)
def test_a_fit_reaches_the_minimum_that_scipy_finds(positions, method):
    """With more entries than the solver treats jointly, and collinear ones among them."""
    truth = planted_model("chess", "material,piece_square,mobility,passed_pawns", 2, 10)
    blocks = noisy(planted_blocks(truth, positions("chess")))
    matrix = sparse.vstack([block.rows.matrix() for block in blocks], format="csr")
    labels = np.concatenate([block.labels for block in blocks])
    ridge = np.where(np.arange(matrix.shape[1]) < 10, 0, 5)

    def penalised(weights):
        logits = matrix @ weights
        guess = special.expit(logits)
        if method != "texel":
            loss, slope = np.logaddexp(0, logits) - labels * logits, guess - labels
        else:
            steepness = guess * (1 - guess)
            loss, slope = 2 * (guess - labels) ** 2, 4 * (guess - labels) * steepness
        return loss.sum() + ridge @ weights**2 / 2, slope @ matrix + ridge * weights

    best = optimize.minimize(penalised, np.zeros(len(ridge)), jac=True, method="L-BFGS-B").fun
    zeros = Model.zeros("chess", truth.features)
    for memory in (np.inf, 200_000):
        found = fit_model(zeros, blocks, FitSettings(method, ridge=5, jobs=1, memory=memory))
        assert penalised(found.weights.ravel() / SCALE)[0] < best + 1e-5 * len(labels)


def test_our_own_solver_agrees_with_scikit_learn(positions, monkeypatch):
    truth = planted_model("checkers", "men,kings,piece_square", 3, 10)
    blocks = noisy(planted_blocks(truth, positions("checkers")))
    calls, solve = [], linear.solve_linear
    monkeypatch.setattr(linear, "solve_linear", lambda problem: calls.append(1) or solve(problem))
    small, large = (
        fit_model(truth, blocks, FitSettings("linear", ridge=10, jobs=1, memory=memory))
        for memory in (np.inf, 1e6)
    )
    assert calls == [1]
    np.testing.assert_allclose(large.weights, small.weights, atol=0.5)


def test_the_weights_do_not_depend_on_jobs_or_on_spilling(positions):
    truth = planted_model("chess", "material,piece_square", 4, 10)
    blocks = noisy(planted_blocks(truth, positions("chess"), size=60))  # enough for a pilot fit
    spilled = BlockStore(sum(block.nbytes for block in blocks) / 3)
    for block in blocks:
        spilled.append(block)
    assert spilled[-1] is not blocks[-1]
    zeros = Model.zeros("chess", truth.features)
    first, *others = (
        fit_model(zeros, rows, FitSettings("logistic", ridge=3, jobs=jobs)).weights
        for rows, jobs in [(blocks, 1), (blocks, 3), (spilled, 2)]
    )
    spilled.close()
    for other in others:
        np.testing.assert_array_equal(other, first)


@pytest.mark.parametrize("features", ["material,piece_square,mobility", "material,scale_by_pawns"])
def test_a_streamed_fit_comes_close_to_the_exact_one_on_any_number_of_threads(positions, features):
    truth = planted_model("chess", features, 8, 20)
    texts, random = positions("chess"), np.random.default_rng(0)
    blocks = []
    for _ in range(100):
        rows = extract_rows(
            truth.game, truth.features, truth.game.read_many(random.choice(texts, 400).tolist())
        )
        labels = truth.predict_rows(rows) + random.normal(0, 0.05, len(rows))
        blocks.append(Block(rows, labels.astype(np.float32), np.arange(400, dtype=np.int32)))
    rough = replace(truth, weights=truth.weights / 2)
    exact = fit_model(rough, blocks, FitSettings(ridge=10))
    streamed, other = (
        fit_model(rough, blocks, FitSettings(ridge=10, jobs=jobs, max_steps=1, exact_terms=0))
        for jobs in (1, 3)
    )
    before, best, found = (model_error(x, blocks, 1) for x in (rough, exact, streamed))
    assert found - best < 0.05 * (before - best)
    np.testing.assert_array_equal(streamed.weights, other.weights)


def test_spilling_keeps_fractions_and_large_indices(positions):
    (block,) = planted_blocks(Model.material("checkers"), positions("checkers")[:400])
    rows = replace(block.rows, values=block.rows.values / 3, indices=block.rows.indices + 70_000)
    spilled = BlockStore(0)
    spilled.append(replace(block, rows=rows))
    np.testing.assert_array_equal(spilled[0].rows.values, rows.values)
    np.testing.assert_array_equal(spilled[0].rows.indices, rows.indices)
    spilled.close()


@pytest.mark.parametrize("method", METHODS)
def test_frozen_weights_stay_and_the_rest_fit_around_them(positions, method):
    truth = planted_model("chess", FEATURES["chess"], 5, 8)
    blocks = planted_blocks(truth, positions("chess"))
    held = np.array([x == "material: pawn" or "mobility" in x for x in truth.weight_names()])
    start = replace(truth, weights=truth.weights * held[:, None])
    found = fit_model(
        start, blocks, FitSettings(method, ridge=0, jobs=1), frozen=["mobility", "material: pawn"]
    )
    np.testing.assert_array_equal(found.weights[held], truth.weights[held])
    np.testing.assert_allclose(found.weights, truth.weights, atol=0.5)


@pytest.mark.parametrize("method", METHODS)
def test_a_strong_ridge_pulls_toward_the_prior(positions, method):
    truth, prior = (planted_model("checkers", FEATURES["checkers"], seed, 20) for seed in (6, 7))
    blocks = planted_blocks(truth, positions("checkers"))
    found = fit_model(truth, blocks, FitSettings(method, ridge=1e8, jobs=1), prior=prior)
    np.testing.assert_allclose(found.weights, prior.weights, atol=0.1)


def test_a_side_that_always_wins_leaves_finite_weights(positions):
    blocks = planted_blocks(Model.material("checkers"), positions("checkers"))
    blocks = [replace(block, labels=np.sign(block.labels - 0.5) / 2 + 0.5) for block in blocks]
    zeros = Model.zeros("checkers", "men,kings")
    found = fit_model(zeros, blocks, FitSettings("logistic", ridge=0, jobs=1))
    assert model_error(found, blocks, 1) < 1e-3
    assert np.abs(found.weights).max() < 20_000


def test_rows_of_other_features_never_reach_compiled_code(positions):
    blocks = planted_blocks(Model.zeros("chess", "piece_square"), positions("chess")[:10])
    with pytest.raises(ValueError, match="384 entries"):
        model_error(Model.material("chess"), blocks, 1)


def test_memory_is_read_as_people_write_it():
    assert Memory.of("1.5 GB", 2) == Memory.of("1500m", 2) == Memory.of(1.5e9, 2)
    assert Memory.of("2GiB", 2) == Memory.of(2**31, 2)
    assert Memory.of("1GB", 64).threads < 64
    for bad in ("lots", "4", "100MB", "-1GB", float("nan")):
        with pytest.raises(InputError, match="memory"):
            Memory.of(bad, 2)
