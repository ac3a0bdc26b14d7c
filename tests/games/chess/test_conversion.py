import chess
import chess.variant
import pytest

from evallearn import InputError, from_python_chess, get_game, to_python_chess
from evallearn.games.chess import queen_attacks
from tests.support import random_game


@pytest.mark.parametrize("seed", range(3))
def test_positions_convert_with_and_without_their_moves(seed):
    oracle = chess.Board()
    for position in random_game("chess", seed):
        if position.parent:
            oracle.push_uci(position.parent.move_text(position.last_move))
        bare = to_python_chess(position, history=False)
        assert bare == chess.Board(oracle.fen()) and not bare.move_stack
        assert set(bare.legal_moves) == set(oracle.legal_moves)
        rights = position.board.castling_rooks(1) % 2**64
        assert rights == oracle.clean_castling_rights() & chess.BB_RANK_8
        for square in chess.SquareSet(oracle.queens):
            attacks = queen_attacks(square, position.board.occupied())
            assert attacks % 2**64 == oracle.attacks_mask(square)
    assert to_python_chess(position).move_stack == oracle.move_stack
    assert from_python_chess(oracle).history() == position.history()


def test_en_passant_and_repetitions_survive():
    passing = get_game("chess").position("4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 2")
    assert to_python_chess(passing).has_legal_en_passant()
    repeated = get_game("chess").position().play_all(2 * ["g1f3", "g8f6", "f3g1", "f6g8"])
    assert to_python_chess(repeated).is_repetition()
    assert from_python_chess(to_python_chess(repeated)).is_over()


def test_history_stops_at_a_null_move_or_an_edit():
    board = chess.Board()
    for move in ("e2e4", "0000", "d2d4"):
        board.push_uci(move)
    assert from_python_chess(board).ply == 1
    board.turn = chess.WHITE
    assert (from_python_chess(board).ply, str(from_python_chess(board))) == (0, board.fen())


def test_other_games_are_refused():
    for board in (chess.Board(chess960=True), chess.variant.AtomicBoard(), chess.Board(None)):
        with pytest.raises(InputError):
            from_python_chess(board)
    with pytest.raises(InputError, match="chess is needed"):
        to_python_chess(get_game("checkers").position())
