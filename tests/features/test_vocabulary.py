"""The built-in sets of squares, against python-chess and against plain loops over cells."""

import itertools

import chess
import pytest

from evallearn import get_game, load_plugin, vocabulary
from evallearn.features.vocabulary import list_sets
from evallearn.native.bits import squares
from tests.plugin_support import EXAMPLES, forgetful  # noqa: F401
from tests.support import random_game


def described(board, us):
    """Each of these sets, as a test of one square."""
    forward, king = 1 if us else -1, board.king(us)
    pawns, enemy_pawns = (board.pieces(chess.PAWN, colour) for colour in (us, not us))

    def ahead(square, others, files=(0,), sign=1):
        return any(
            chess.square_file(square) - chess.square_file(other) in files
            and sign * forward * (chess.square_rank(square) - chess.square_rank(other)) > 0
            for other in others
        )

    def attacks(square, *kinds):
        return any(board.piece_type_at(x) in kinds for x in board.attackers(us, square))

    passers = [
        x
        for x in pawns
        if not ahead(x, enemy_pawns, (-1, 0, 1), -1) and not ahead(x, pawns, (0,), -1)
    ]
    files = {chess.square_file(x) for x in pawns}
    return {
        "passed_pawns": lambda x: x in passers,
        "isolated_pawns": lambda x: x in pawns and not {x % 8 - 1, x % 8 + 1} & files,
        "attacked_by_rooks": lambda x: attacks(x, chess.ROOK),
        "attacked_by_minor_pieces": lambda x: attacks(x, chess.KNIGHT, chess.BISHOP),
        "attacked_twice": lambda x: len(board.attackers(us, x)) > 1,
        "usable": lambda x: (
            board.color_at(x) != us and not board.attackers(not us, x) & enemy_pawns
        ),
        "ahead_of_pawns": lambda x: ahead(x, pawns),
        "behind_passers": lambda x: ahead(x, passers, sign=-1),
        "pawn_reach": lambda x: ahead(x, pawns, (-1, 1)),
        "ahead_of_king": lambda x: ahead(x, [king], (-1, 0, 1)),
        "near_king": lambda x: 1 <= chess.square_distance(x, king) <= 2,
        "king_distance_6": lambda x: chess.square_distance(x, king) >= 6,
        "rank_7": lambda x: chess.square_rank(x) == (6 if us else 1),
        "own_half": lambda x: (chess.square_rank(x) < 4) == us,
        "files_bg": lambda x: chess.square_file(x) in (1, 6),
    }


def test_chess_sets_are_what_their_words_say():
    sets = vocabulary("chess")
    for position, side in itertools.product(random_game("chess", 3, 240)[::12], range(2)):
        for name, holds in described(chess.Board(str(position)), side == 0).items():
            found = list(squares(getattr(sets, name)(position.board, side)))
            assert found == list(filter(holds, range(64))), (name, side, str(position))


@pytest.mark.parametrize("game", ["chess", "checkers"])
def test_every_set_describes_both_sides_alike(game):
    turn = (lambda x: x ^ 56) if game == "chess" else (lambda x: 31 - x)
    for position in random_game(game, 1, 150)[::15]:
        board, mirrored = position.board, position.mirror().board
        for each in list_sets(get_game(game)):
            own, other = each.function(board, 0), each.function(mirrored, 1)
            if not each.is_condition:
                own, other = set(squares(own)), set(map(turn, squares(other)))
            assert own == other, (each.name, str(position))


def test_a_grid_game_has_sets_of_its_cells():
    load_plugin(EXAMPLES / "othello.py")
    sets, position = vocabulary("othello"), random_game("othello", 0, 45)[-1]
    letters = str(position).split()[0].replace("/", "")

    def touches(cell, letter):
        steps = (max(abs(cell // 8 - x // 8), abs(cell % 8 - x % 8)) for x in range(64))
        return any(step == 1 and x == letter for step, x in zip(steps, letters, strict=True))

    for name, holds in {
        "pieces": lambda x: letters[x] == "o",
        "next_to_pieces": lambda x: touches(x, "o"),
        "next_to_empty": lambda x: touches(x, "."),
        "corners": lambda x: x in (0, 7, 56, 63),
        "ring_3": lambda x: x in (27, 28, 35, 36),
    }.items():
        assert list(squares(getattr(sets, name)(position.board, 1))) == list(
            filter(holds, range(64))
        )
