"""A fit from starting weights must not hand back worse ones."""

import numpy as np
import pytest

from evallearn import DataWarning, Model, TunedWeights, train, tune, weight_errors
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
@pytest.mark.parametrize("many_rows", [1000, 200_000])
@pytest.mark.parametrize("holdout", [0, 0.3])
def test_a_rough_start_is_improved_more_than_by_a_light_pull(holdout, many_rows, monkeypatch):
    monkeypatch.setattr("evallearn.training.regularisation._MANY_ROWS", many_rows)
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


def test_the_holdout_has_the_last_word(monkeypatch):
    monkeypatch.setattr("evallearn.training.driver.helpful_ridges", lambda *_: [1.0])
    truth, arguments = lucky_games(0, 0)
    with pytest.warns(DataWarning, match="do not improve on the starting weights"):
        assert tune(**arguments, holdout=0.5, jobs=1).model.weights[:, 0].tolist() == truth.tolist()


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
