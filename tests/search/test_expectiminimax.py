import threading
from dataclasses import dataclass

import pytest

from evallearn import InputError, Limit, Model, SearchPlayer, analyse, get_game, load_plugin, perft
from evallearn.features import Feature
from evallearn.games import CHANCE, FINISHED, Board, Game
from evallearn.games.board import with_priority
from evallearn.native.random import Random, combine
from evallearn.native.threads import StopFlag
from evallearn.search.scores import score_of_result
from evallearn.textbook import expected_utility, expectiminimax
from tests.backgammon_support import START_ID, set_up
from tests.plugin_support import EXAMPLES, forgetful  # noqa: F401
from tests.support import random_game, random_model

BACKGAMMON = get_game("backgammon")


class RandomTree(Game):
    """Anyone may move next, chance included; rolls are uneven; the game may end anywhere."""

    name, board_type, start, max_utility, has_dice = "random tree", Board, "0", 2, True

    @staticmethod
    def generate(board, moves):
        for move in range(board.key >> 8 & 3 or board.key >> 10 & 3):
            moves.add(with_priority(move, 1 + (board.key >> 12 + 2 * move & 3)))

    @staticmethod
    def play(board, move):
        board.key = combine(board.key, move)
        board.side = (board.key & 255) % 3
        board.ending = FINISHED if board.key >> 20 & 15 == 0 else 0

    @staticmethod
    def outcome(board):
        return (board.key >> 24 & 255) % 5 - 2

    def read(self, text, board):
        board.key, board.side = combine(int(text), 0) | 3 << 8, int(text) % 2

    def write(self, board):
        return str(board.key)


def noise(board, side):
    return (board.key >> 32 + 10 * side) & 1023


@dataclass
class Searched:
    choice: object
    utility: float


def search(model, position, limit, exact=True, stop=None):
    seat = SearchPlayer(model, exact=exact).seat(model.game, limit, stop or StopFlag(), Random())
    choice = seat.choose(position, limit)
    return Searched(choice, (2 * seat.agent.value - 1) * model.game.max_utility)


def assert_agrees_with_the_textbook(model, position, depth):
    evaluate, found = expected_utility(model), search(model, position, Limit(depth=depth))
    values = {
        move: expectiminimax(position.play(move), depth - 1, evaluate)
        for move in position.legal_moves()
    }
    best = (max, min)[position.side](values.values())
    assert found.utility == pytest.approx(best, abs=1e-9)
    assert values[found.choice.move] == pytest.approx(best, abs=1e-9)
    score = score_of_result(0.5 + 0.5 * best / model.game.max_utility) * (1 - 2 * position.side)
    assert abs(found.choice.score - score) <= 1 or abs(best) == pytest.approx(2)


@pytest.fixture(scope="module")
def model():
    return random_model(BACKGAMMON, "pips,points,bar", 0, spread=8)


def test_it_equals_plain_expectiminimax_on_random_trees():
    game = RandomTree()
    model = Model(game, (Feature("noise", game, noise),), [[1, 1]])
    for seed in range(150):
        assert_agrees_with_the_textbook(model, game.position(str(seed)), 1 + seed % 4)


def test_it_equals_plain_expectiminimax_in_backgammon(model):
    line = [each for each in random_game(BACKGAMMON, 1, 600) if each.side != CHANCE]
    narrow = [each for each in line if 2 <= len(each.legal_moves()) <= 6]
    for position in narrow[:: len(narrow) // 6]:
        assert_agrees_with_the_textbook(model, position, 2)
    late = set_up({6: 2, 3: 1}, {23: 1, 2: 1}, "21")
    assert_agrees_with_the_textbook(model, late.mirror(), 3)


def test_a_last_roll_position_has_its_known_value(model):
    # Black then needs a roll that bears off from the 5 and 2 points: 19 of the 36 do.
    position = set_up({1: 3}, {5: 1, 2: 1}, "21")
    found = search(model, position, Limit(), exact=False)
    assert found.utility == pytest.approx((17 - 19) / 36)
    assert found.choice.depth == 3  # with no limit, it stops once the tree is used up


def test_rolls_are_pruned(model):
    position = BACKGAMMON.position(f"{START_ID} 31")
    whole = sum(perft(BACKGAMMON, plies, position) for plies in (1, 2, 3))
    exact = search(model, position, Limit(depth=2)).choice.nodes
    assert search(model, position, Limit(depth=2), exact=False).choice.nodes < exact < whole / 2


@pytest.mark.parametrize("nodes", [1, 1500, 4000, 200_000])
def test_a_node_limit_holds_once_depth_1_is_done(model, nodes):
    position = BACKGAMMON.position(f"{START_ID} 21")
    choice = search(model, position, Limit(nodes=nodes)).choice
    assert choice.nodes <= max(nodes, len(position.legal_moves()))
    assert choice.depth >= 1 + (nodes > 100_000) and choice.move in position.legal_moves()


@pytest.mark.parametrize("limit", [Limit(movetime=0.001), Limit(movetime=5), Limit(clock=0.2)])
def test_a_time_limit_ends_the_search(model, limit):
    position = BACKGAMMON.position(f"{START_ID} 21")
    assert search(model, position, limit).choice.move in position.legal_moves()


def test_the_stop_flag_ends_an_unlimited_search(model):
    position, stop = BACKGAMMON.position(f"{START_ID} 21"), StopFlag()
    threading.Timer(0.05, setattr, (stop, "raised", 1)).start()
    assert search(model, position, Limit(), stop=stop).choice.move in position.legal_moves()


def test_options_of_alpha_beta_are_refused():
    with pytest.raises(InputError, match="no hash"):
        analyse(BACKGAMMON, f"{START_ID} 21", player="material,hash=4")


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_a_game_whose_rolls_can_follow_each_other_for_ever_is_searched_to_a_depth(depth):
    load_plugin(EXAMPLES / "pig.py")
    model = Model(get_game("pig"), Model.zeros("pig").features, [[12, 12], [9, 9], [50, 50]])
    position = model.game.position("12 20 8 0 0")
    assert_agrees_with_the_textbook(model, position, depth)
    assert search(model, position, Limit(depth=depth)).choice.nodes < 14**depth
