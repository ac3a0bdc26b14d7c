"""A fit from starting weights must not hand back worse ones."""

import numpy as np
import pytest
from scipy import sparse

from evallearn import DataWarning, Model, TunedWeights, train, tune, weight_errors
from evallearn.features.form import SCALE
from evallearn.training.labelled_rows import held_out
from tests.training.planted import predicted

NAMES = [f"weight_{number}" for number in range(60)]


def lucky_games(seed, error):
    """The true weights, and `tune`'s arguments for a start that is so far from them.

    The rows of a game are alike and share its result, and no column names the games.
    """
    generator, games = np.random.default_rng(seed), np.repeat(np.arange(400), 20)
    truth, usual = generator.normal(0, 40, len(NAMES)), generator.normal(size=(400, len(NAMES)))
    won = generator.random(400) < predicted(usual @ truth)
    matrix = usual[games] + generator.normal(0, 0.1, (len(games), len(NAMES)))
    start = TunedWeights(NAMES, generator.normal(truth, error)[:, None])
    return truth, {"coefficients": matrix, "labels": won[games], "names": NAMES, "start": start}


@pytest.mark.parametrize("seed", range(2))
def test_weights_that_the_data_cannot_improve_come_back(seed):
    truth, arguments = lucky_games(seed, 0)
    with pytest.warns(DataWarning, match="do not improve on the starting weights"):
        found = tune(**arguments, jobs=1, errors=True)
    assert found.model.weights[:, 0].tolist() == truth.tolist()
    assert found.ridge is None and found.holdout_mse == found.start_holdout_mse


@pytest.mark.filterwarnings("ignore:.*match the results poorly")
@pytest.mark.parametrize("holdout", [0, 0.3])
def test_a_rough_start_is_improved_more_than_by_a_light_pull(holdout):
    truth, arguments = lucky_games(0, 50)
    chosen, light = (tune(**arguments, holdout=holdout, ridge=x, jobs=1) for x in (None, 1))
    distances = [
        np.linalg.norm(each.weights[:, 0] - truth)
        for each in (chosen.model, light.model, arguments["start"])
    ]
    assert distances[0] < min(distances[1:])
    assert chosen.model.provenance["ridge"] == chosen.ridge > 1


def test_a_gain_that_rounding_takes_away_is_warned_of():
    counts = np.random.default_rng(0).integers(-9, 10, (2000, 1))
    start = TunedWeights(["mobility"], np.array([[20.0]]))
    with pytest.warns(DataWarning, match="in whole numbers, the new ones are the same"):
        tune(counts, predicted(20.4 * counts[:, 0]), names=start.names, start=start, jobs=1)


@pytest.mark.filterwarnings("ignore::evallearn.DataWarning")
def test_the_holdout_chooses_nothing():
    _, arguments = lucky_games(0, 50)
    games = np.repeat(np.arange(400), 20)
    is_held = held_out(games, 0.2, 0)
    noise = np.random.default_rng(0).random(len(games)).round()
    spoiled = arguments | {"labels": np.where(is_held, noise, arguments["labels"])}
    first, second = (tune(**x, games=games, holdout=0.2, jobs=1) for x in (arguments, spoiled))
    assert first.holdout_mse < second.holdout_mse
    assert first.model.weights.tolist() == second.model.weights.tolist()


@pytest.mark.filterwarnings("ignore::evallearn.DataWarning")
def test_shuffled_coefficients_are_assumed_to_share_games():
    truth, arguments = lucky_games(0, 0)
    order = np.random.default_rng(0).permutation(8000)
    shuffled = arguments | {name: arguments[name][order] for name in ("coefficients", "labels")}
    assumed, trusting = (tune(**shuffled, games=x, jobs=1) for x in (None, np.arange(8000)))
    harms = [np.sum((x.model.weights[:, 0] - truth) ** 2) for x in (assumed, trusting)]
    assert harms[0] < harms[1] / 20


@pytest.mark.parametrize(("spread", "least", "most"), [(0.5, 1, 14), (0, 1000, np.inf)])
def test_each_tables_ridge_suits_the_true_spread_of_its_weights(spread, least, most):
    """With weights drawn from a normal law, the best ridge is 1 / spread², in logits."""
    random, size = np.random.default_rng(0), 1000
    truth = np.r_[random.normal(0, spread, size), random.normal(0, 0.1, size)]
    columns = random.integers(0, 2 * size, (60_000, 20))
    matrix = sparse.csr_array((np.ones(columns.size), columns.ravel(), np.arange(60_001) * 20))
    matrix.sum_duplicates()
    labels = (random.random(60_000) < predicted(SCALE * (matrix @ truth))) * 0.98 + 0.01
    names = [f"{table}[{index}]" for table in ("tested", "other") for index in range(size)]
    ridges = tune(matrix, labels, names=names, holdout=0, jobs=1).ridges
    assert least <= ridges["tested"] <= most and 20 <= ridges["other"] <= 500


def test_a_given_ridge_is_obeyed_and_its_harm_is_warned_of():
    with pytest.warns(DataWarning, match="worse than the starting ones"):
        found = tune(**lucky_games(0, 0)[1], holdout=0.5, ridge=1, jobs=1)
    assert found.ridge == 1 and found.holdout_mse > found.start_holdout_mse


@pytest.mark.filterwarnings("ignore::evallearn.DataWarning")
def test_a_model_is_not_spoiled_by_a_few_games(played):
    games, options = played("checkers"), {"label": "outcome", "holdout": 0.5, "jobs": 1}
    good = train(games, features="men,kings,piece_square", label="outcome", holdout=0, jobs=1).model
    refitted, kept = (train(games, start=good, ridge=x, **options) for x in (30, None))
    assert refitted.holdout_mse > refitted.start_holdout_mse
    assert kept.ridge is None and np.array_equal(kept.model.weights, good.weights)
    assert weight_errors(kept.model, games, jobs=1).games > 0
    improved = train(games, start=Model.zeros("checkers", "men,kings"), **options)
    assert improved.holdout_mse < improved.start_holdout_mse
