"""The figures behind a model's page, for a model whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from evallearn import Model, explain
from evallearn.datasets import GameBatch, GameRecord
from evallearn.tools.reports.misses import worst_misses
from evallearn.tools.reports.sample import Sample, own_games
from evallearn.tools.reports.shares import feature_shares
from evallearn.tools.reports.square_worth import worth_maps

CENTRE = {"10", "11", "14", "15", "18", "19", "22", "23"}


@pytest.fixture(scope="module")
def sample():
    model = Model.zeros("checkers", "men,kings,centre")
    model = replace(model, weights=np.array([[100, 100], [150, 150], [30, 30], [0, 0]]))
    return Sample.of(model, own_games(model, seed=0, jobs=1))


def test_a_squares_worth_counts_features_that_are_not_tables_of_squares(sample):
    maps = {each.title: each.rows for each in worth_maps(sample)}
    for title, plain, central in ("man, early", 100, 130), ("king, late", 150, 150):
        cells = {x.square: int(x.text) for row in maps[title] for x in row if x.text}
        assert len(cells) > 20 and ("32" in cells) == title.startswith("king")  # a man is crowned
        expected = {square: central if square in CENTRE else plain for square in cells}
        assert cells == pytest.approx(expected, abs=4)


def test_shares_agree_with_explanations(sample):
    few = Sample.of(sample.model, sample.games.section(0, 2))
    explained = [explain(few.model, few.position(row)[0]) for row in range(len(few))]
    points = np.array([[term.total for term in each.terms] for each in explained])
    shares = {each.feature: each for each in feature_shares(few)}
    for feature, own in zip(few.model.features, points.T, strict=True):
        (_, covariance), (_, variance) = np.cov(own, points.sum(axis=1))
        assert shares[feature].variation == pytest.approx(covariance / variance)
        assert shares[feature].deviation == pytest.approx(own.std())


def test_the_worst_predictions_come_first_and_once(sample):
    ahead, level = "B:W32:B1,2,3,4", "B:W32:B1"
    labelled = [(level, 0.5), (ahead, 1), (level, 0.75), (ahead, 0), (ahead, 0), (level, None)]
    games = GameBatch.of([GameRecord(text, result=result) for text, result in labelled])
    worst, next_worst = worst_misses(Sample.of(sample.model, games))
    assert (worst.text, worst.label, worst.causes) == (ahead, 0, [("men", 300)])
    assert worst.predicted == pytest.approx(1 / (1 + 10 ** (-300 / 400)))
    assert (next_worst.text, next_worst.label) == (level, 0.75)
