import random

import chess
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evallearn import InputError, get_game, perft
from tests.games.perft_tables import CHESS960_ONLY, published_counts
from tests.support import random_game

CHESS = get_game("chess")
BUSY_STARTS = [
    CHESS.start,
    "r3k2r/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQkq - 0 1",
    "1n2k1n1/PP1p1pPP/8/2P1P3/2p1p3/8/pp1P1Ppp/1N2K1N1 w - - 0 1",
    "8/2p1p3/8/K2P3r/R2p3k/8/2P1P3/8 w - - 0 1",
    "4k3/8/8/2b5/8/8/3N4/4K2R w K - 90 1",
]


def oracle_utility(board):
    if board.is_checkmate():
        return -1 if board.turn == chess.WHITE else 1
    drawn = board.is_stalemate() or board.is_insufficient_material() or board.halfmove_clock >= 100
    return 0 if drawn or board.is_repetition(3) else None


@given(st.sampled_from(BUSY_STARTS), st.integers())
def test_random_games_agree_with_python_chess(start, seed):
    generator, position, board = random.Random(seed), CHESS.position(start), chess.Board(start)
    for _ in range(120):
        moves = sorted(map(position.move_text, position.legal_moves()))
        assert moves == sorted(move.uci() for move in board.legal_moves)
        assert str(position) == board.fen()
        assert position.utility() == oracle_utility(board)
        if position.is_over():
            break
        move = generator.choice(moves)
        position = position.play(move)
        board.push_uci(move)


def test_the_third_repetition_is_a_draw():
    there_and_back = ["g1f3", "g8f6", "f3g1", "f6g8"]
    assert CHESS.position().play_all(there_and_back).utility() is None
    assert CHESS.position().play_all(2 * there_and_back).utility() == 0


def test_mate_outranks_the_fifty_move_rule():
    position = CHESS.position("7k/8/6K1/8/8/8/8/R7 w - - 99 80")
    assert position.play("a1a8").utility() == 1
    assert position.play("a1a7").utility() == 0


def test_perft_matches_the_published_tables(reference):
    cases = [case for case in published_counts(reference) if case[-1] <= 2_000_000]
    assert len(cases) > 600
    assert [perft(game, depth, fen) for game, fen, depth, _ in cases] == [x[-1] for x in cases]


def test_a_king_off_its_square_cannot_castle_whatever_the_fen_says():
    def leaves(board, depth):
        total = int(depth == 0)
        for move in board.legal_moves if depth else ():
            board.push(move)
            total += leaves(board, depth - 1)
            board.pop()
        return total

    assert perft("chess", 3, CHESS960_ONLY) == leaves(chess.Board(CHESS960_ONLY), 3)


def test_perft_from_the_start():
    assert [perft("chess", depth) for depth in range(5)] == [1, 20, 400, 8902, 197281]


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("", "8 ranks"),
        ("rnbqkbnr/pppppppp/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1", "8 ranks"),
        ("4k4/8/8/8/8/8/8/4K3 w - -", "8 ranks"),
        ("4k3/8/8/8/8/8/8/4K2X w - -", "no piece"),
        ("4k3/8/8/8/8/8/8/4K2é w - -", "no piece"),
        ("4k3/8/8/8/8/8/8/4K3 x - -", "side to move"),
        ("4k3/8/8/8/8/8/8/4K3 w Z -", "castling"),
        ("4k3/8/8/8/8/8/8/4K3 w - e9", "en passant"),
        ("4k3/8/8/8/8/8/8/4K3 w - - -1 1", "counters"),
        ("4k3/8/8/8/8/8/8/4K3 w - - 0 1 extra", "counters"),
        ("4k3/8/8/8/8/8/8/4K3", "four fields"),
        ("4k3/8/8/8/8/8/8/4K3 w", "four fields"),
        ("4k3/8/8/8/8/8/8/4K3 w - ", "four fields"),
        ("8/8/8/8/8/8/8/4K3 w - -", "one king"),
        ("4k3/8/8/8/8/8/8/K3K3 w - -", "one king"),
        ("P3k3/8/8/8/8/8/8/4K3 w - -", "back rank"),
        ("4k3/8/8/8/8/8/8/K3R3 w - -", "not to move is in check"),
    ],
)
def test_a_bad_fen_is_refused_with_its_cause(fen, cause):
    with pytest.raises(InputError, match=cause):
        CHESS.position(fen)


@pytest.mark.parametrize(
    ("given_fen", "kept"),
    [
        ("4k3/8/8/8/8/8/8/4K2R w KQkq e6", "4k3/8/8/8/8/8/8/4K2R w K - 0 1"),
        ("r3k2r/8/8/8/8/8/8/R2K3R b KQq - 3 9", "r3k2r/8/8/8/8/8/8/R2K3R b q - 3 9"),
        ("8/8/8/K2pP2r/8/8/8/7k w - d6", "8/8/8/K2pP2r/8/8/8/7k w - - 0 1"),
        ("k7/8/8/NNNNNNNN/PPPPPPPP/PPPPPPPP/8/K7 w - -", None),
    ],
)
def test_composed_positions_are_kept_and_unusable_rights_dropped(given_fen, kept):
    assert str(CHESS.position(given_fen)) == (kept or f"{given_fen} 0 1")


@given(
    st.integers(),
    st.lists(st.tuples(st.integers(0, 70), st.sampled_from("pPkKqQnR18/ -wé")), max_size=3),
)
def test_a_mutated_fen_is_refused_or_played_correctly(seed, edits):
    text = list(str(random_game("chess", seed, 30)[-1]))
    for place, character in edits:
        text[place % len(text)] = character
    try:
        position = CHESS.position("".join(text))
    except InputError as error:
        assert "bad FEN" in str(error)
    else:
        assert perft("chess", 1, position) == chess.Board(str(position)).legal_moves.count()


@pytest.mark.parametrize(
    ("fen", "move", "gain"),
    [
        ("4k3/8/8/3p4/8/8/8/3RK3 w - -", "d1d5", 100),
        ("4k3/8/4p3/3p4/8/8/8/3RK3 w - -", "d1d5", -400),
        ("3rk3/8/8/3p4/8/8/3R4/3RK3 w - -", "d2d5", 100),
        ("3rk3/3r4/8/3p4/8/8/3R4/3RK3 w - -", "d2d5", -400),
        ("8/8/4k3/3p4/8/8/B7/3RK3 w - -", "d1d5", 100),
        ("4k3/8/8/3pP3/8/8/8/4K3 w - d6", "e5d6", 100),
    ],
)
def test_exchanges(fen, move, gain):
    position = CHESS.position(fen)
    at_least = CHESS.kernels["exchange"]
    assert at_least(position.board, position.parse_move(move), gain)
    assert not at_least(position.board, position.parse_move(move), gain + 1)
