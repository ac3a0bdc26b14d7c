"""Checkers as a `Game`: its rules, with PDN notation for positions and moves."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import ClassVar

from evallearn.errors import InputError
from evallearn.games.checkers.board import FULL_PHASE, CheckersBoard
from evallearn.games.checkers.geometry import (
    BLACK,
    WHITE,
    column_of,
    numbered,
    relative_row_mask,
    relative_square,
    relative_squares,
    row_of,
)
from evallearn.games.checkers.items import ITEMS
from evallearn.games.checkers.rules import (
    finish_board,
    generate,
    move_path,
    move_route,
    outcome,
    play,
)
from evallearn.games.game import Game
from evallearn.games.vetting import register_game
from evallearn.native import kernel
from evallearn.native.bits import bit, contains, first, squares

_SIDE_LETTERS = "BW"
_ENTRY = re.compile(r"K?([0-9]{1,2})(?:-K?([0-9]{1,2}))?")
_COUNTER = re.compile(r"[HF][0-9]+")  # some programs append the move counters


def _square_state(board: CheckersBoard, side: int, square: int) -> int:
    square = relative_square(side, square)
    owner = contains(board.all_pieces(side), square) + 3 * contains(
        board.all_pieces(1 - side), square
    )
    return owner + contains(board.kings(0) | board.kings(1), square)


@register_game
class Checkers(Game):
    name = "checkers"
    board_type = CheckersBoard
    start = "B:W21,22,23,24,25,26,27,28,29,30,31,32:B1,2,3,4,5,6,7,8,9,10,11,12"
    side_names = ("Black", "White")
    grid = tuple(
        tuple(str(4 * row + column // 2 + 1) if (row + column) % 2 else "" for column in range(8))
        for row in range(8)
    )
    full_phase = FULL_PHASE
    opening_plies = 7
    cache_keys: ClassVar[Mapping[str, str]] = {"men": "structure_key"}
    has_dead_draws = True
    typical_score = 770
    search_margins: ClassVar[Mapping[str, int]] = {
        "shared_table_depth": 2,
        "aspiration_shortening": 3,
        "history_bonus": 400,
        "history_bonus_limit": 2800,
        "unanswered_history": 8,
        "move_history": 26,
        "tempered_cutoffs": 1,
        "reverse_futility_improving": 10,
        "reverse_futility_depth": 5,
        "probable_cut": 60,
        "probable_cut_depth": 3,
        "futility": 100,
        "futility_base": 130,
        "futility_depth": 3,
        "singular": 36,
        "singular_depth": 6,
        "double_extension": 22,
        "only_move_extension": 0,
        "reduction_base": 45,
        "reduction_slope": 50,
        "reduction_worsening": 200,
        "reduction_history": 11000,
    }
    items = ITEMS
    cell_names = tuple(str(number) for number in range(1, 33))
    cell_states = tuple(".MKmk")
    cell_state = staticmethod(_square_state)
    picture_type = "evallearn.games.checkers.picture:CheckersPicture"
    notation_type = "evallearn.games.checkers.notation:Pdn"
    tablebase_type = "evallearn.games.checkers.endgames:CheckersEndgames"

    generate = staticmethod(generate)
    play = staticmethod(play)
    outcome = staticmethod(outcome)

    def read(self, text: str, board: CheckersBoard) -> None:
        try:
            _read_fields("".join(text.upper().split()).rstrip(".").split(":"), board)
        except InputError as problem:
            raise InputError(f"bad FEN {text[:120]!r}: {problem}") from None
        _finish_board(board)

    def write(self, board: CheckersBoard) -> str:
        return _fen(board.side, board.all_pieces(BLACK), board.all_pieces(WHITE), board.crowned)

    def move_text(self, board: CheckersBoard, move: int) -> str:
        separator = "x" if move_route(move) else "-"
        return separator.join(str(square + 1) for square in move_path(move))

    def draw(self, board: CheckersBoard) -> str:
        """Men in lower case and kings in upper, with the square numbers alongside."""
        pieces, numbers = [[" "] * 8 for _ in range(8)], [["  "] * 8 for _ in range(8)]
        for square in range(32):
            letter = "w" if contains(board.all_pieces(WHITE), square) else "."
            letter = "b" if contains(board.all_pieces(BLACK), square) else letter
            letter = letter.upper() if contains(board.crowned, square) else letter
            pieces[row_of(square)][column_of(square)] = letter
            numbers[row_of(square)][column_of(square)] = f"{square + 1:2}"
        rows = zip(pieces, numbers, strict=True)
        return "\n".join(f"{' '.join(left)}     {''.join(right)}".rstrip() for left, right in rows)

    def mirror(self, board: CheckersBoard) -> str:
        sets = (board.all_pieces(WHITE), board.all_pieces(BLACK), board.crowned)
        return _fen(1 - board.side, *(relative_squares(WHITE, each) for each in sets))

    def without_each_piece(self, board: CheckersBoard) -> Iterator[tuple[int, str, str]]:
        black, white = board.all_pieces(BLACK), board.all_pieces(WHITE)
        for name, pieces in (("man", ~board.crowned), ("king", board.crowned)):
            for square in squares(pieces & board.occupied()):
                left = _fen(board.side, black & ~bit(square), white & ~bit(square), board.crowned)
                yield contains(white, square), name, left


def _fen(side: int, black: int, white: int, crowned: int) -> str:
    def listed(pieces: int) -> str:
        return ",".join(
            f"K{x + 1}" if contains(crowned, x) else str(x + 1) for x in squares(pieces)
        )

    return f"{_SIDE_LETTERS[side]}:W{listed(white)}:B{listed(black)}"


def _read_fields(fields: list[str], board: CheckersBoard) -> None:
    turn, *lists = fields
    lists = [field for field in lists if not _COUNTER.fullmatch(field)]
    if turn not in ("B", "W"):
        raise InputError("it must begin with the side to move, as in B:W21-32:B1-12")
    if sorted(field[:1] for field in lists) != ["B", "W"]:
        raise InputError("it needs one list of squares after :W and one after :B")
    board.side = _SIDE_LETTERS.index(turn)
    occupied = crowned = 0
    for field in lists:
        side, before = _SIDE_LETTERS.index(field[0]), occupied
        for entry in filter(None, field[1:].split(",")):
            pieces = _entry_squares(entry)
            if pieces & occupied:
                raise InputError(f"square {first(pieces & occupied) + 1} is listed twice")
            occupied |= pieces
            crowned |= pieces if entry[0] == "K" else 0
        board.by_side[side] = occupied & ~before
        if stranded := occupied & ~before & ~crowned & relative_row_mask(side, 7):
            raise InputError(f"the man on {first(stranded) + 1} is on its last row, yet uncrowned")
    board.crowned = crowned
    if not board.all_pieces(1 - board.side):
        raise InputError("the side that has just moved has no pieces")


@functools.lru_cache(maxsize=256)
def _entry_squares(entry: str) -> int:
    found = _ENTRY.fullmatch(entry)
    if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= 32:
        raise InputError(f"{entry[:20]!r} is not a square from 1 to 32, or a range of them")
    return numbered(*range(int(found[1]), int(found[2] or found[1]) + 1))


@kernel
def _finish_board(board: CheckersBoard) -> None:
    finish_board(board)
