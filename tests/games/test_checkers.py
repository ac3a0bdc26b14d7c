import random
from xml.etree import ElementTree

import draughts
import pytest

from evallearn import InputError, get_game, perft

CHECKERS = get_game("checkers")


def pieces_of(fen):
    side, *lists = fen.split(":")
    return side, {field[0]: set(field[1:].split(",")) for field in lists}


@pytest.mark.parametrize(
    "start",
    [
        CHECKERS.start,
        "B:W6,7,8,14,15,16,22,23,24:BK2,K4,1",
        "W:WK13,K20,26,27,30:BK10,K19,5,6,11",
        "B:W9,10,18,19,25,26,27:B1,2,3,5,6,22,23",
    ],
)
def test_random_games_agree_with_pydraughts(start):
    generator, position = random.Random(start), CHECKERS.position(start)
    board = draughts.Board(variant="english", fen=start)
    while not position.is_over() and position.ply < 60:
        theirs = {tuple(move.steps_move): move for move in board.legal_moves()}
        texts = {
            position.move_text(move).replace("x", "-"): move for move in position.legal_moves()
        }
        ours = {tuple(map(int, text.split("-"))): move for text, move in texts.items()}
        assert ours.keys() == theirs.keys()
        path = generator.choice(sorted(ours))
        position = position.play(ours[path])
        board.push(theirs[path])
        assert pieces_of(str(position)) == pieces_of(board.fen)


def test_perft_from_the_start():
    assert [perft("checkers", depth) for depth in range(1, 7)] == [7, 49, 302, 1469, 7361, 36768]


def texts(position):
    return sorted(map(position.move_text, position.legal_moves()))


def test_crowning_ends_the_move():
    position = CHECKERS.position("B:W26,27:B22")
    assert texts(position) == ["22x31"]
    assert str(position.play("22x31")) == "W:W27:BK31"


def test_a_king_may_circle_back_either_way():
    position = CHECKERS.position("B:W6,7,14,15,32:BK2")
    assert texts(position) == ["2x11x18x9x2", "2x9x18x11x2"]
    assert str(position.play("2x9x18x11x2")) == "W:W32:BK2"


def test_a_side_with_no_move_has_lost():
    assert CHECKERS.position("B:W8,11:B4").utility() == -1


def test_the_third_repetition_is_a_draw():
    position, there_and_back = CHECKERS.position("B:WK32:BK1"), ["1-5", "32-28", "5-1", "28-32"]
    assert position.play_all(there_and_back).utility() is None
    assert position.play_all(2 * there_and_back).utility() == 0


def test_eighty_plies_without_progress_are_a_draw():
    position, generator = CHECKERS.position("B:WK29,K30,K31:BK2,K3,K4"), random.Random(0)
    while position.ply < 79:
        children = map(position.play, position.legal_moves())
        position = generator.choice(
            [x for x in children if not x.board.forcing and not x.is_over()]
        )
    assert {position.play(move).utility() for move in position.legal_moves()} == {0}


def test_fens_as_people_write_them():
    assert str(CHECKERS.position("b:b1-12:w21-32.")) == CHECKERS.start
    assert str(CHECKERS.position(" W:W31, K27:BK1-2,5:H0:F1")) == "W:WK27,31:BK1,K2,5"


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("", "side to move"),
        ("B:W21", "one list"),
        ("B:W33:B1", "not a square"),
        ("B:W21:B21", "twice"),
        ("B:W2:B5", "uncrowned"),
        ("B:W:B5", "no pieces"),
    ],
)
def test_a_bad_fen_is_refused_with_its_cause(fen, cause):
    with pytest.raises(InputError, match=cause):
        CHECKERS.position(fen)


def test_the_picture_has_each_piece_on_its_square():
    game = get_game("checkers")
    board, picture = game.position("B:W29,K4:B1").board, game.picture
    placed = ElementTree.fromstring(game.draw_html(board)).findall("{*}g")
    crowned = {x.get("transform"): x.find("{*}path") is not None for x in placed}
    assert crowned == {
        "translate(100 0)": False, "translate(700 0)": True, "translate(0 700)": False
    }  # fmt: skip
    assert {x.cell: x.symbol for x in picture.pieces(board)} == {
        "1": "black man", "4": "white king", "29": "white man"
    }  # fmt: skip
