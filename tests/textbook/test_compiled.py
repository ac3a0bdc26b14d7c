"""Every pruned, parallel and compiled search against plain minimax, on real positions."""

import random
from concurrent.futures import CancelledError

import pytest

from evallearn import InputError, Limit, Model, SearchPlayer, analyse, compare, get_game, perft
from evallearn.native.threads import StopFlag
from evallearn.search.scores import INFINITE, MATE
from evallearn.search.subtrees import Subtrees
from evallearn.textbook import ParallelSearch, Trace, minimax, model_score, table_alphabeta
from evallearn.textbook.refined import TranspositionTable
from tests.support import random_game, random_model

FEATURES = {
    "chess": "material,piece_square,mobility,pawn_structure,tempo",
    "checkers": "men,kings,piece_square,tempo",
    "tictactoe": "all",
    "nim": "heaps_left,parity",
}
SHUFFLE = ["g1f3", "g8f6", "f3g1", "f6g8"]


def model_for(game, seed=0):
    return random_model(game, FEATURES[game], seed)


def sampled_positions(game, count):
    """From every stage of random games, half of them just before the end, with their history."""
    for seed in range(count):
        line = random_game(game, seed, plies=300)[:-1]
        yield random.Random(seed).choice(line[-3:] if seed % 2 else line)


def exact_analysis(position, depth, model):
    """The value for the first player, and the move, of the player that users get."""
    player = SearchPlayer(model, exact=True)
    found = analyse(position.game, position, player=player, limit=Limit(depth=depth))
    return -found.score if position.side else found.score, found.move


def check_all(position, depth, model):
    """Returns the value that all agree on."""
    evaluate = model_score(model, position)
    with Trace() as plain:
        value = minimax(position, depth, evaluate)
    best = {position.move_text(x.state.last_move) for x in plain.root.children if x.value == value}
    names = "alphabeta,fail-hard,ordered,table,deepening,star1,compiled,parallel-alphabeta"
    *pruned, forked = compare(
        position.game, position, algorithms=f"{names},parallel-minimax", depth=depth, model=model
    )
    for found in [*pruned, forked]:
        assert found.value == value, (found.algorithm, position.history())
        assert found.move in best, (found.algorithm, position.history())
    assert (forked.nodes, forked.leaves) == (plain.nodes, plain.leaves)
    exact_value, move = exact_analysis(position, depth, model)
    assert exact_value == value, position.history()
    assert move in best
    return value


@pytest.mark.parametrize(
    ("game", "depth", "count"),
    [("chess", 2, 8), ("checkers", 3, 8), ("tictactoe", 3, 6), ("nim", 3, 6)],
)
def test_every_variant_returns_the_value_of_plain_minimax(game, depth, count):
    for seed, position in enumerate(sampled_positions(game, count)):
        check_all(position, depth, model_for(game, seed))


@pytest.mark.parametrize(
    ("game", "depth", "count"),
    [("chess", 4, 16), ("checkers", 7, 30), ("tictactoe", 9, 10), ("nim", 7, 10)],
)
def test_deeper_compiled_searches_return_the_value_of_compiled_minimax(game, depth, count):
    for seed, position in enumerate(sampled_positions(game, count)):
        model = model_for(game, seed)
        search = ParallelSearch(
            position, depth, model, jobs=1 + seed % 4, depth_cutoff=1 + seed % 2,
            divide_cutoff=1 + seed % 3,
        )  # fmt: skip
        value = search.minimax().value
        assert search.alphabeta().value == value, position.history()
        assert exact_analysis(position, depth, model)[0] == value, position.history()


@pytest.mark.parametrize(
    ("game", "text", "depth", "value"),
    [
        ("chess", "k7/8/2K5/8/8/8/8/7R w - - 0 1", 3, MATE - 3),
        ("chess", "7r/8/8/8/8/2k5/8/K7 b - - 0 1", 3, 3 - MATE),
        ("chess", "k7/8/1K6/8/8/8/8/7R b - - 0 1", 2, MATE - 2),
        ("chess", "k7/8/1K6/8/8/8/8/7R w - - 99 80", 2, MATE - 1),  # mate outranks the fifty moves
        ("chess", "k7/8/2K5/8/8/8/8/7R w - - 98 80", 3, 0),
        ("checkers", "B:W18:B14", 2, MATE - 1),
        ("tictactoe", "xo./.../... x", 5, MATE - 5),
    ],
)
def test_wins_count_their_plies(game, text, depth, value):
    assert check_all(get_game(game).position(text), depth, model_for(game)) == value


def test_the_losing_side_takes_a_third_repetition_and_not_a_second():
    start = get_game("chess").position("4k1n1/8/8/8/8/8/P7/R3K1N1 w - - 0 1")
    model = Model.material("chess")
    assert check_all(start.play_all(SHUFFLE[:3]), 2, model) > 0
    assert check_all(start.play_all(SHUFFLE + SHUFFLE[:3]), 2, model) == 0


def test_repetition_in_checkers():
    moves = ["1-5", "32-28", "5-1", "28-32"]
    start, model = get_game("checkers").position("B:WK32:BK1,K2"), Model.material("checkers")
    assert check_all(start.play_all(moves[:3]), 4, model) > 0
    assert check_all(start.play_all(moves + moves[:3]), 4, model) == 0


@pytest.mark.parametrize(
    ("game", "text", "depth"),
    [("checkers", "B:WK32:BK1", 9), ("chess", "k7/p7/P7/8/8/7p/7P/7K w - - 0 1", 9)],
)
@pytest.mark.slow
def test_repetitions_that_arise_inside_the_search(game, text, depth):
    for seed in range(6):
        position, generator = get_game(game).position(text), random.Random(seed)
        for _ in range(seed):
            position = position.play(generator.choice(position.legal_moves()[:2]))
        model = model_for(game, seed)
        value = ParallelSearch(position, depth, model).minimax().value
        assert exact_analysis(position, depth, model)[0] == value
        assert ParallelSearch(position, depth, model).alphabeta().value == value
        assert table_alphabeta(position, depth, model_score(model, position)) == value


def test_the_table_keeps_apart_histories_that_allow_different_draws():
    start, model = get_game("checkers").position("B:WK32:BK1,K2"), Model.material("checkers")
    there, back = ["1-5", "32-28"], ["5-1", "28-32"]
    repeated = start.play_all(there + back + there + back[:1])
    fresh = start.play_all(["1-6", "32-27", "6-9", "27-32", "9-5", "32-28", "5-1"])
    assert (repeated.key, repeated.ply) == (fresh.key, fresh.ply)
    table, evaluate = TranspositionTable(), model_score(model, start)
    assert table_alphabeta(fresh, 1, evaluate, table) > 0
    assert table_alphabeta(repeated, 1, evaluate, table) == 0


def test_star1_returns_the_value_of_expectiminimax_in_backgammon():
    saved = 0
    for seed in range(2):
        line = [each for each in random_game("backgammon", seed, 2000)[:-1] if not each.is_chance]
        for position in (line[len(line) // 3], line[len(line) // 2], *line[-3:]):
            plain, pruned = compare("backgammon", position, depth=2)
            assert pruned.value == pytest.approx(plain.value)
            saved += plain.nodes - pruned.nodes
    assert saved > 0


@pytest.mark.parametrize(("depth_cutoff", "divide_cutoff"), [(1, 1), (2, 3), (3, 1), (8, 50)])
def test_the_cutoffs_change_neither_the_nodes_nor_the_move(depth_cutoff, divide_cutoff):
    start, model = get_game("checkers").position(), model_for("checkers")
    divided = ParallelSearch(
        start, 4, model, jobs=3, depth_cutoff=depth_cutoff, divide_cutoff=divide_cutoff
    )
    found = divided.minimax()
    assert found == ParallelSearch(start, 4, model, jobs=1).minimax()
    assert found.nodes == sum(perft("checkers", depth) for depth in range(5))
    assert divided.alphabeta().value == found.value


def test_a_subtree_gives_a_true_bound_outside_its_window():
    root, model = get_game("checkers").position(), model_for("checkers")
    subtrees = Subtrees(model, root, 5, StopFlag())
    for child in map(root.play, root.legal_moves()):
        true = subtrees.minimax(child, 4)
        assert true <= subtrees.alphabeta(child, 4, true + 5, INFINITE) <= true + 5
        assert true >= subtrees.alphabeta(child, 4, -INFINITE, true - 5) >= true - 5


@pytest.mark.parametrize("method", [Subtrees.minimax, Subtrees.alphabeta])
def test_a_stopped_subtree_gives_no_value(method):
    root = get_game("chess").position()
    with pytest.raises(CancelledError):
        method(Subtrees(Model.material("chess"), root, 30, StopFlag(raised=1)), root, 30)


def test_a_model_of_another_game_never_reaches_compiled_code():
    with pytest.raises(InputError, match="model of nim"):
        ParallelSearch(get_game("chess").position(), 2, Model.zeros("nim"))
