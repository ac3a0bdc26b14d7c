import pickle

import chess
import numpy as np
import pytest
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from evallearn import (
    EvaluationRegressor,
    InputError,
    Limit,
    Model,
    PositionFeatures,
    get_game,
    match,
    train,
)
from evallearn.features.form import SCALE, expected_result
from tests.support import random_game
from tests.training.planted import engine_data, planted_model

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
    search.fit(texts, expected_result(truth.scores(texts)), groups=np.arange(len(texts)) // 40)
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


@pytest.fixture
def linear_data(positions, tmp_path):
    """Positions whose labels are what a planted model predicts."""
    truth = Model.from_weights("checkers", {"men": (20, 25), "kings": 30, "centre": [4, -3]})
    texts = positions("checkers")[::2]
    labels = expected_result(truth.scores(texts))
    rows = (f'"{text}",{label}\n' for text, label in zip(texts, labels, strict=True))
    (tmp_path / "rows.csv").write_text("position,result\n" + "".join(rows))

    def fit(estimator, **settings):
        settings = {"game": "checkers", "features": truth.features, "quiet_only": False} | settings
        return train(tmp_path / "rows.csv", estimator=estimator, label="outcome", **settings)

    return truth, texts, fit


@pytest.mark.parametrize(
    "estimator",
    [Lasso(alpha=1e-6), make_pipeline(StandardScaler(with_mean=False), Ridge(1e-3))],
    ids=repr,
)
def test_a_linear_regressor_becomes_a_model_in_points(linear_data, estimator, tmp_path):
    truth, texts, fit = linear_data
    result = fit(estimator)
    np.testing.assert_allclose(result.model.scores(texts), truth.scores(texts), atol=3)
    assert result.holdout_mse < result.start_holdout_mse / 100
    result.model.save(tmp_path / "model.json")
    assert Model.load(tmp_path / "model.json").provenance["estimator"] == repr(estimator)


@pytest.mark.parametrize(
    "estimator", [DecisionTreeRegressor(random_state=0), KNeighborsRegressor(2)], ids=repr
)
def test_any_other_regressor_plays_as_a_function(linear_data, estimator):
    truth, texts, fit = linear_data
    result = fit(estimator)
    assert not isinstance(result.model, Model) and result.to_json()["weights"] == 8
    errors = [result.model(text) - truth.score(text) for text in texts[::40]]
    assert np.mean(np.abs(errors)) < 3
    played = match("checkers", result.model, "random", limit=Limit(depth=1), pairs=1, max_plies=30)
    assert played.players[0] == type(estimator).__name__ and not played.forfeits


def test_an_estimator_is_refused_where_it_cannot_serve(linear_data):
    *_, fit = linear_data
    for estimator in (LogisticRegression(), Lasso, "lasso"):
        with pytest.raises(InputError, match="regressor"):
            fit(estimator)
    with pytest.raises(InputError, match="takes no method, ridge"):
        fit(Lasso(), ridge=3)


def test_raw_coefficients_become_points_in_one_call(linear_data):
    truth, texts, _ = linear_data
    features = PositionFeatures("checkers", truth.features)
    matrix, labels = features.transform(texts), expected_result(truth.scores(texts))
    raw = Ridge(1e-3, fit_intercept=False).fit(matrix, labels - 0.5).coef_
    for model in (features.to_model(raw), features.to_model(raw / 7, X=matrix, y=labels)):
        slope = np.polyfit(truth.scores(texts), model.scores(texts), 1)[0]
        assert slope == pytest.approx(1, abs=0.1)
