import pickle

import pytest

from evallearn import InputError, get_game
from evallearn.games.conformance import check_game
from evallearn.games.registry import BUILT_IN_GAMES
from tests.support import random_game


@pytest.mark.parametrize("game", BUILT_IN_GAMES)
def test_conformance(game):
    assert check_game(game, games=4) > 4


@pytest.mark.parametrize("game", BUILT_IN_GAMES)
def test_an_illegal_move_is_refused(game):
    position = get_game(game).position()
    for move in (max(position.legal_moves()) + 1, -1, "nonsense"):
        with pytest.raises(InputError, match="legal"):
            position.play(move)


@pytest.mark.parametrize("game", BUILT_IN_GAMES)
def test_a_position_travels_with_its_history(game):
    position = random_game(game, seed=1, plies=9)[-1]
    assert pickle.loads(pickle.dumps(position)).history() == position.history()
