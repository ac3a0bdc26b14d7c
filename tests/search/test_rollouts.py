import functools

import numpy as np
import pytest

from evallearn import (
    InputError,
    Limit,
    Model,
    RolloutPlayer,
    RolloutPolicy,
    analyse,
    get_game,
    match,
)
from evallearn.features.form import expected_result
from evallearn.native.threads import StopFlag
from evallearn.search.rollouts import ROLLOUTS_PER_DEPTH, mean_results
from tests.backgammon_support import set_up

HANGING_QUEEN = "4k3/8/8/3q4/4P3/8/8/4K3 w - - 0 1"


def means(positions, rollouts, policy=None, seed=0):
    game = positions[0].game
    boards = game.read_many([str(each) for each in positions])
    return mean_results(game, boards, policy or RolloutPolicy(), rollouts, seed, StopFlag())


def true_mean(start):
    """The first player's expected result under random play, by enumeration."""
    game = start.game

    @functools.cache
    def mean(text):
        position = game.position(text)
        if position.is_over():
            return 0.5 + 0.5 * position.utility() / game.max_utility
        if position.is_chance:
            return sum(p * mean(str(position.play(roll))) for roll, p in position.chances())
        return np.mean([mean(str(position.play(move))) for move in position.legal_moves()])

    return mean(str(start))


def test_random_tic_tac_toe_has_its_known_mean():
    # The first player wins 737 in 1,260 random games, and draws 160.
    (found,) = means([get_game("tictactoe").position()], 100_000, RolloutPolicy(greedy=0))
    assert found == pytest.approx((737 + 80) / 1260, abs=0.005)


def test_dice_fall_with_their_probabilities():
    position = set_up({5: 1, 2: 2}, {4: 1, 3: 1})
    assert means([position], 100_000)[0] == pytest.approx(true_mean(position), abs=0.002)


def test_a_result_depends_on_the_seed_and_the_position_alone():
    one, other = get_game("checkers").position(), get_game("checkers").position().play("11-15")
    assert means([one, other], 200)[1] == means([other], 200)[0] != means([other], 200, seed=1)[0]


def test_a_finished_game_is_worth_its_result():
    assert means([set_up({}, {6: 15})], 3)[0] == pytest.approx(0.5 + 2 / 6)


def test_a_cutoff_hands_over_to_the_model():
    model, position = Model.material("chess"), get_game("chess").position(HANGING_QUEEN)
    for start in (position, position.mirror()):
        at_once = means([start], 2, RolloutPolicy(model, cutoff=0))[0]
        assert at_once == pytest.approx(expected_result(model.score(start)))
    taken = expected_result(model.score(position.play("e4d5")))
    greedy = means([position, position.mirror()], 2, RolloutPolicy(model, greedy=1, cutoff=1))
    assert greedy == pytest.approx([taken, 1 - taken])


def test_a_bad_policy_is_refused():
    with pytest.raises(InputError, match="needs a model"):
        means([get_game("chess").position()], 1, RolloutPolicy(greedy=0, cutoff=3))
    with pytest.raises(InputError, match="greedy"):
        RolloutPolicy(greedy=2)
    with pytest.raises(InputError, match="model of chess"):
        means([get_game("nim").position()], 1, RolloutPolicy(Model.material("chess")))


def test_depth_counts_rounds_and_nodes_count_plies():
    # Either move leaves one object, so that every rollout is two plies long.
    found = analyse("nim", "1 1", player="rollout", limit=Limit(depth=3))
    assert (found.depth, found.nodes) == (3, 3 * ROLLOUTS_PER_DEPTH * 2 * 2)
    assert analyse("nim", "1 1", player="rollout", limit=Limit(nodes=100)).nodes == 100


def test_it_takes_a_mate_for_either_side():
    position = get_game("chess").position("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1")
    for start, mate in ((position, "a1a8"), (position.mirror(), "a8a1")):
        assert analyse("chess", start, player="rollout", limit=Limit(depth=4)).move == mate


@pytest.mark.parametrize("game", ["checkers", "backgammon"])
def test_it_beats_random_play(game):
    result = match(game, RolloutPlayer(), "random", limit=Limit(depth=1), pairs=8, jobs=1)
    assert result.wins >= 13


@pytest.mark.parametrize(
    ("game", "text", "points"),
    [
        ("chess", "4k3/8/4p3/3p4/8/8/8/3QK3 w - - 0 1", 700),  # the pawn is defended
        ("chess", "4k3/8/8/3r4/8/8/8/3QK3 w - - 0 1", 900),
        ("checkers", "B:W22,30:B14,1", 0),  # 14-17 and 14-18 give a man away
    ],
)
def test_the_default_policy_sees_exchanges(game, text, points):
    (found,) = means([get_game(game).position(text)], 50, RolloutPolicy(cutoff=1))
    assert found == pytest.approx(1 / (1 + 10 ** (-points / 400)))
