import functools
import operator
import threading

import pytest

from evallearn import (
    InputError,
    Limit,
    MctsPlayer,
    Model,
    RolloutPolicy,
    analyse,
    get_game,
    match,
)
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.search.scores import score_of_result
from tests.backgammon_support import set_up


def think(position, limit, player=None, seed=0):
    return analyse(position.game, position, player=player or MctsPlayer(), limit=limit, seed=seed)


@pytest.mark.parametrize("game", ["chess", "checkers", "backgammon", "tictactoe", "nim"])
def test_it_beats_random_play(game):
    nodes = 60 if game == "chess" else 200
    result = match(game, MctsPlayer(), "random", limit=Limit(nodes=nodes), pairs=5, jobs=1)
    assert result.wins >= 7 and result.losses <= 2


def test_it_never_loses_tic_tac_toe_to_perfect_play():
    start = [get_game("tictactoe").position()]
    with pytest.warns(UserWarning):  # one opening, so games repeat
        result = match(
            "tictactoe", MctsPlayer(limit=Limit(nodes=3000)), "zero,depth=9,exact=true",
            pairs=10, openings=start, jobs=1,
        )  # fmt: skip
    assert [game.result for game in result.games] == [0.5] * 20


@pytest.mark.parametrize("heaps", ["1 2 4", "2 2 3 second", "1 2 3", "3 3 second"])
def test_it_proves_small_nim_positions_and_stops(heaps):
    def nim_sum(position):
        return functools.reduce(
            operator.xor, (int(x) for x in str(position).split() if x.isdigit())
        )

    position = get_game("nim").position(heaps)
    found = think(position, Limit(nodes=10**7))
    assert found.nodes < 10**6
    assert found.score == score_of_result(1.0 if nim_sum(position) else 0.0)
    assert nim_sum(position) == 0 or nim_sum(position.play(found.move)) == 0


def test_it_finds_a_mate_in_two():
    position = get_game("chess").position("7k/8/8/8/8/8/R7/1R2K3 w - - 0 1")
    found = think(
        position, Limit(nodes=50_000), MctsPlayer(RolloutPolicy(Model.material("chess"), cutoff=0))
    )
    assert found.score == score_of_result(1.0)
    assert position.play_all(found.pv).utility() == 1


def test_rolls_are_weighed_by_their_probabilities():
    # Black then needs a roll that bears off from the 5 and 2 points: 19 of the 36 do.
    position, value = set_up({1: 3}, {5: 1, 2: 1}, "21"), score_of_result(0.5 + (17 - 19) / 36 / 6)
    assert think(position, Limit(nodes=10**6)).score == value
    unproven = set_up({1: 3}, {6: 15}, "21")
    assert think(unproven, Limit(nodes=50)).score == pytest.approx(score_of_result(5 / 6), abs=100)


def test_a_model_can_stand_in_for_rollouts():
    player = MctsPlayer(RolloutPolicy(Model.material("chess"), cutoff=0))
    position = get_game("chess").position("4k3/8/8/3q4/4P3/8/8/4K3 w - - 0 1")
    assert think(position, Limit(nodes=500), player).move == "e4d5"
    assert think(position.mirror(), Limit(nodes=500), player).move == "e5d4"


def test_limits_count_simulations_and_a_seed_repeats_them():
    start = get_game("checkers").position()
    first, again, other = (think(start, Limit(nodes=300), seed=seed) for seed in (1, 1, 2))
    assert (first.pv, first.score) == (again.pv, again.score) != (other.pv, other.score)
    assert first.nodes == 300
    assert think(start, Limit(depth=2)).nodes == 2 * 8 * 7
    for limit in (Limit(nodes=1), Limit(movetime=0.001), Limit(clock=0.1)):
        assert think(start, limit).nodes >= 1


def test_a_full_tree_goes_on_simulating():
    game, limit = get_game("checkers"), Limit(nodes=40_000)
    player = MctsPlayer(RolloutPolicy(Model.material(game), cutoff=0), hash=1)
    seat = player.seat(game, limit, StopFlag(), Random())
    assert seat.choose(game.position(), limit).nodes == 40_000
    assert seat.agent.capacity - 20 < seat.agent.used <= seat.agent.capacity


def test_the_stop_flag_ends_an_unlimited_search():
    game, stop = get_game("checkers"), StopFlag()
    seat = MctsPlayer().seat(game, Limit(), stop, Random())
    threading.Timer(0.05, setattr, (stop, "raised", 1)).start()
    assert seat.choose(game.position(), Limit()).move in game.position().legal_moves()


@pytest.mark.parametrize(
    "options", [{"exploration": -1}, {"exploration": float("nan")}, {"hash": 0}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        MctsPlayer(**options)
