"""Plain Python functions as features, beside compiled ones."""

import chess
import pytest

from evallearn import InputError, Limit, Model, analyse, explain, feature, match, train
from tests.plugin_support import forgetful  # noqa: F401

ITALIAN = "r1bqk2r/pppp1ppp/2n2n2/4p3/2B1P3/5N2/PPPP1PPP/RNBQK2R b KQkq - 0 4"


def mobility(board):
    return board.legal_moves.count()


def white_bishops(board: chess.Board):
    return len(board.pieces(chess.BISHOP, chess.WHITE))


def bishop_lead(board):
    return white_bishops(board) - len(board.pieces(chess.BISHOP, chess.BLACK))


def centre_attacks(board, colour):
    return sum(len(board.attackers(colour, x)) for x in (chess.D4, chess.E4, chess.D5, chess.E5))


def pieces(board, colour):
    return [len(board.pieces(kind, colour)) for kind in range(chess.PAWN, chess.KING)]


def moves(position):
    return len(position.legal_moves())


def test_each_kind_of_function_gives_the_first_players_lead():
    board = chess.Board(ITALIAN)
    expected = {
        mobility: -board.legal_moves.count(),
        moves: -board.legal_moves.count(),
        white_bishops: 1,
        bishop_lead: 1,
        centre_attacks: centre_attacks(board, chess.WHITE) - centre_attacks(board, chess.BLACK),
    }
    for function, value in expected.items():
        name = Model.zeros("chess", function).features[0].name
        assert Model.from_weights("chess", {name: 10}).score(ITALIAN) == 10 * value
    assert Model.zeros("chess", mobility).features[0].name == "own_mobility"


@pytest.mark.slow
def test_functions_are_trained_stored_explained_and_played(played, tmp_path):
    chosen = [pieces, mobility, centre_attacks, "tempo"]
    train(played("chess"), features=chosen, jobs=1).model.save(tmp_path / "m.json")
    model = Model.load(tmp_path / "m.json")
    pawn, knight, _, rook, queen = model.weights_of("pieces").mean(axis=1)
    assert 0 < pawn < knight < rook < queen
    assert "centre_attacks" in str(explain(model, ITALIAN).to_json())
    assert match("chess", model, "random", pairs=2, limit=Limit(depth=1)).losses == 0


def test_faults_name_the_line_and_the_position():
    @feature("chess")
    def fragile(board):
        return 1 / (board.fullmove_number != 999)

    def wordy(board):
        return "none"

    late = "4k3/8/8/8/8/8/8/R3K3 w - - 0 998"
    with pytest.raises(InputError, match=r"line \d+: fragile failed: ZeroDivisionError.* 999"):
        analyse(
            "chess", late, player=Model.from_weights("chess", {"fragile": 1}), limit=Limit(depth=3)
        )
    with pytest.raises(InputError, match="wordy must return a number"):
        Model.zeros("chess", wordy).score(ITALIAN)
    with pytest.raises(InputError, match="written with `def`"):
        Model.zeros("chess", [lambda board: 1])
