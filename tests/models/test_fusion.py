"""Features that are compiled together score as they do apart, and fail under their own names."""

import numpy as np
import pytest

from evallearn import InputError, Limit, match
from evallearn.features.samples import sample_boards
from evallearn.models.evaluator import score_boards
from evallearn.models.opening import open_model
from tests.plugin_support import declare, forgetful  # noqa: F401
from tests.support import random_model

THREE = """
@feature("checkers")
def first_one(board, side):
    return count(board.men(side)) / 3

@feature("checkers", 3)
def second_one(board, side, terms):
    terms.add(count(board.kings(side)) % 3)

@feature("checkers")
def third_one(board, side):
    is_unusual = count(board.men(side)) == 1 and count(board.kings(1 - side)) == 9
    return count(board.kings(side)) // (not is_unusual)
"""


def scores_in_search(model, boards):
    scores = np.zeros(len(boards), np.int64)
    score_boards(model.bind(), boards, boards.shape[1], len(boards), scores)
    return scores.tolist()


@pytest.mark.parametrize("game", ["chess", "checkers"])
def test_the_shipped_features_take_one_call(game):
    model = open_model("default", game)
    boards = sample_boards(model.game)
    assert model.bind().uncached_count == 1
    assert scores_in_search(model, boards) == model.score_boards(boards).tolist()


def test_users_features_take_one_call_and_keep_their_checks(tmp_path):
    declare(tmp_path, THREE)
    model = random_model("checkers", "first_one,men,second_one,back_rank,third_one", 0)
    boards = sample_boards(model.game)
    assert model.bind().uncached_count == 3
    assert scores_in_search(model, boards) == model.score_boards(boards).tolist()
    with pytest.raises(InputError, match="line 13: third_one failed: ZeroDivisionError"):
        match(
            "checkers",
            model,
            model,
            openings=["W:WK22,K23,K24,K25,K26,K27,K28,K29,K30:B1"],
            pairs=1,
            limit=Limit(depth=2),
        )
