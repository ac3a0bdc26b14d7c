import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evallearn import InputError, Limit, Model, SearchPlayer, analyse, get_game
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.search.scores import MATE
from tests.support import random_game, random_model

CHESS = get_game("chess")


def minimax(model, position, depth, ply=0):
    """The first player's score, by the definition."""
    utility = position.utility()
    if utility is not None:
        return utility * (MATE - ply)
    if depth == 0:
        return model.score(position)
    scores = [minimax(model, position.play(x), depth - 1, ply + 1) for x in position.legal_moves()]
    return min(scores) if position.side else max(scores)


@settings(max_examples=12)
@given(st.sampled_from([("chess", 2), ("checkers", 4)]), st.integers(), st.integers(2, 12))
def test_exact_mode_returns_the_minimax_value(case, seed, from_the_end):
    (game, depth), line = case, random_game(case[0], seed, 150)
    position, model = line[-from_the_end], random_model(game, "material,piece_square", seed=1)
    found = analyse(
        game, position, player=SearchPlayer(model, exact=True), limit=Limit(depth=depth)
    )
    assert found.score * (1 - 2 * position.side) == minimax(model, position, depth)


@pytest.mark.parametrize(
    ("game", "fen", "plies"),
    [
        ("chess", "6k1/5ppp/8/8/8/8/8/R3K3 w - -", 1),
        ("chess", "k7/8/2K5/8/8/8/8/7R w - -", 3),
        ("chess", "k7/8/1K6/8/8/8/8/7R b - -", -2),
        ("checkers", "B:W29:BK26,K17", 3),
    ],
)
def test_it_finds_the_quickest_win(game, fen, plies):
    position, model = get_game(game).position(fen), Model.material(game)
    found = analyse(game, position, player=model, limit=Limit(depth=9))
    assert found.mate == plies
    assert position.play_all(found.pv).utility() == 1
    assert minimax(model, position, abs(plies)) == MATE - abs(plies)


def test_quiescence_sees_the_recapture():
    fen, model = "4k3/8/4p3/3p4/8/8/8/3QK3 w - -", Model.material("chess")
    blind = analyse("chess", fen, player=SearchPlayer(model, exact=True), limit=Limit(depth=1))
    assert blind.move == "d1d5"
    assert analyse("chess", fen, player=model, limit=Limit(depth=1)).move != "d1d5"


def test_the_losing_side_takes_a_repetition():
    position = CHESS.position("4k3/8/8/8/8/8/8/Q3K3 w - -").play_all(
        ["a1a2", "e8d8", "a2a1", "d8e8"] * 2
    )
    found = analyse("chess", position.parent, player="material", limit=Limit(depth=4))
    assert (found.move, found.score) == ("d8e8", 0)


@pytest.mark.parametrize("game", ["chess", "checkers"])
def test_limits(game):
    assert analyse(game, player="material", limit=Limit(depth=5)).depth == 5
    assert analyse(game, player="material", limit=Limit(nodes=12_345)).nodes == 12_345
    for tiny in (Limit(nodes=1), Limit(movetime=0.001), Limit(clock=0.001)):
        assert analyse(game, player="material", limit=tiny).depth >= 1


def test_an_endless_search_obeys_the_stop_flag():
    stop = StopFlag()
    seat = SearchPlayer(Model.material("chess")).seat(CHESS, Limit(), stop, Random())
    threading.Timer(0.05, setattr, (stop, "raised", 1)).start()
    assert seat.choose(CHESS.position(), Limit()).move in CHESS.position().legal_moves()


@pytest.mark.parametrize(
    "fen",
    [
        "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1",
        "k7/ppqqqqqq/qqqqqqqq/8/8/QQQQQQQQ/QQQQQQPP/7K w - - 0 1",
    ],
)
def test_a_node_limit_holds_in_crowded_positions(fen):
    assert analyse("chess", fen, player="material", limit=Limit(nodes=5000)).nodes <= 20_000


@pytest.mark.parametrize(
    "limit", [{"depth": 0}, {"depth": 101}, {"nodes": -1}, {"movetime": float("nan")}]
)
def test_a_senseless_limit_is_refused(limit):
    with pytest.raises(InputError, match=next(iter(limit))):
        Limit(**limit)


def test_a_shallow_search_knows_that_a_threat_can_be_answered():
    """Each attack on the queen is met by one of Black's many quiet moves."""
    fen = "rnb1kbnr/ppp1pppp/8/3q4/8/8/PPPP1PPP/RNBQKBNR w KQkq - 0 3"
    for depth in range(1, 6):
        assert abs(analyse("chess", fen, player="material", limit=Limit(depth=depth)).score) < 200


def test_a_new_game_forgets_all_that_short_and_long_searches_learned():
    limit, position = Limit(nodes=3000), CHESS.position()
    seat = SearchPlayer(Model.material("chess")).seat(CHESS, limit, StopFlag(), Random())
    first = seat.choose(position, Limit(depth=6))
    for nodes in (3000, 300_000):
        seat.choose(position.play("e2e4"), Limit(nodes=nodes))
        seat.new_game()
        assert seat.choose(position, Limit(depth=6)) == first


@pytest.mark.parametrize("shared_depth", [0, 2, 4])
def test_either_level_of_the_table_saves_nodes_and_is_forgotten(shared_depth):
    game, limit = get_game("checkers"), Limit(depth=3)
    player = SearchPlayer(Model.material(game), margins={"shared_table_depth": shared_depth})
    seat, position = player.seat(game, limit, StopFlag(), Random()), game.position("B:W29:BK26,K17")
    first, again = seat.choose(position, limit), seat.choose(position, limit)
    assert first.score == again.score == MATE - 3 and again.nodes < first.nodes
    seat.new_game()
    assert seat.choose(position, limit) == first
