import pickle

import chess
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator

from evallearn import EvaluationRegressor, InputError, PositionFeatures, get_game
from evallearn.fitting.form import SCALE
from tests.support import random_game
from tests.training.planted import engine_data, planted_model, predicted

FEATURES = "material,mobility,tempo"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [EvaluationRegressor(), PositionFeatures()], ids=repr)
def test_scikit_learns_own_checks_pass(estimator):
    results = check_estimator(estimator)
    assert "passed" in {each["status"] for each in results}


def test_every_kind_of_position_gives_the_row_that_the_search_scores(positions):
    texts, model = positions("chess")[::20], planted_model("chess", FEATURES, 0, 20)
    features = PositionFeatures("chess", FEATURES)
    matrix = features.transform(texts)
    np.testing.assert_allclose(matrix @ model.weights.ravel(), model.scores(texts), atol=1.5)
    boards, own = map(chess.Board, texts), map(get_game("chess").position, texts)
    for given in (boards, own, np.array(texts)[:, None]):
        assert (features.transform(given) != matrix).nnz == 0
    names = features.get_feature_names_out()
    assert (len(names), names[3]) == (matrix.shape[1], "material: knight (endgame)")
    assert features.transform([]).shape == (0, len(names))
    for bad in (texts[0], [3], ["8/8 w"]):
        with pytest.raises(InputError):
            features.transform(bad)


def test_a_game_without_phases_has_one_column_for_each_entry():
    model, texts = (
        planted_model("tictactoe", None, 1, 20),
        list(map(str, random_game("tictactoe", 0))),
    )
    features = PositionFeatures("tictactoe")
    again = features.to_model(model.weights[:, 0])
    np.testing.assert_array_equal(again.scores(texts), model.scores(texts))
    found = features.transform(texts) @ model.weights[:, 0]
    np.testing.assert_allclose(found, model.scores(texts), atol=1.5)


def test_a_grid_search_over_a_pipeline_finds_the_planted_model(positions):
    texts, truth = positions("chess")[::3], planted_model("chess", FEATURES, 2, 15)
    pipeline = Pipeline([("rows", PositionFeatures()), ("fit", EvaluationRegressor())])
    grid = {"rows__features": ["material", FEATURES], "fit__ridge": [0, 1000]}
    search = GridSearchCV(pipeline, grid, cv=GroupKFold(2))
    search.fit(texts, predicted(truth.scores(texts)), groups=np.arange(len(texts)) // 40)
    assert search.best_params_ == {"rows__features": FEATURES, "fit__ridge": 0}
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    model = best["rows"].to_model(best["fit"].coef_)
    np.testing.assert_allclose(model.scores(texts), truth.scores(texts), atol=4)


def test_hard_labels_give_logistic_regression():
    matrix, _, _, chances = engine_data(3)
    wins = np.random.default_rng(3).random(len(chances)) < chances
    ours = EvaluationRegressor(ridge=10).fit(matrix, 2 * wins - 1)
    theirs = LogisticRegression(C=0.1, fit_intercept=False, tol=1e-8).fit(matrix, wins)
    np.testing.assert_allclose(ours.coef_ / SCALE, theirs.coef_[0], atol=1e-3)
    wanted = 2 * theirs.predict_proba(matrix)[:, 1] - 1
    np.testing.assert_allclose(ours.predict(matrix), wanted, atol=2e-3)
