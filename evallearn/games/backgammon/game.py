"""Backgammon as a `Game`: its rules, with GNU Backgammon's IDs for positions."""

import re
from collections.abc import Sequence

from evallearn.errors import InputError
from evallearn.games.backgammon.board import (
    ALL_POINTS,
    BAR,
    BLACK,
    NOBODY,
    WHITE,
    BackgammonBoard,
    opposite_points,
)
from evallearn.games.backgammon.identifiers import (
    Counts,
    position_id,
    read_match_id,
    read_position_id,
    read_xgid,
)
from evallearn.games.backgammon.items import ITEMS
from evallearn.games.backgammon.moves import encode_roll, generate, roll_dice
from evallearn.games.backgammon.notation import SIDE_NAMES, draw_board, moves_meant, write_move
from evallearn.games.backgammon.rules import BACKGAMMON, add_checkers, outcome, play, set_turn
from evallearn.games.board import CHANCE, FINISHED
from evallearn.games.game import Game
from evallearn.games.vetting import register_game
from evallearn.native.bits import first

_TURN_LETTERS = "wb-"
_DICE = r"([1-6])[- ]?([1-6])"
_TURN_AND_DICE = re.compile(rf"([wb]?) ?(?:{_DICE})?")
_MATCH_ID_LENGTH = 12


@register_game
class Backgammon(Game):
    name = "backgammon"
    board_type = BackgammonBoard
    start = "4HPwATDgc/ABMA -"
    side_names = SIDE_NAMES
    max_utility = BACKGAMMON
    has_dice = True
    opening_plies = 0
    items = ITEMS
    picture_type = "evallearn.games.backgammon.picture:BackgammonPicture"

    generate = staticmethod(generate)
    play = staticmethod(play)
    outcome = staticmethod(outcome)

    def read(self, text: str, board: BackgammonBoard) -> None:
        identifier, _, rest = " ".join(text.replace(":", " ").split()).partition(" ")
        try:
            _set_up(board, *(read_xgid(text) or (*read_position_id(identifier), *_read_turn(rest))))
        except InputError as problem:
            raise InputError(f"bad backgammon position {text[:120]!r}: {problem}") from None

    def write(self, board: BackgammonBoard) -> str:
        return _text(board, board.turn, BLACK if board.turn == BLACK else WHITE)

    def move_text(self, board: BackgammonBoard, move: int) -> str:
        if board.side == CHANCE:
            return "{}{}".format(*roll_dice(move))
        return write_move(board, move)

    def moves_meant(self, board: BackgammonBoard, text: str, legal: Sequence[int]) -> list[int]:
        if board.side != CHANCE:
            return moves_meant(board, text, legal)
        found = re.fullmatch(_DICE, text.strip())
        dice = [int(die) for die in found.groups()] if found else [0, 0]
        if board.turn != NOBODY:
            dice.sort(reverse=True)
        return [roll for roll in legal if roll == encode_roll(*dice)]

    def draw(self, board: BackgammonBoard) -> str:
        return draw_board(board)

    def mirror(self, board: BackgammonBoard) -> str:
        if board.turn == NOBODY:
            return _text(board, NOBODY, BLACK)
        return _text(board, 1 - board.turn, board.turn)


def side_counts(board: BackgammonBoard, side: int) -> Counts:
    """A side's checkers on each of its points, from OFF to BAR."""
    return [board.checkers(side, point) for point in range(BAR + 1)]


def _text(board: BackgammonBoard, turn: int, viewer: int) -> str:
    identifier = position_id(side_counts(board, viewer), side_counts(board, 1 - viewer))
    dice = f" {board.high_die}{board.low_die}" if board.high_die else ""
    return f"{identifier} {_TURN_LETTERS[turn]}{dice}"


def _read_turn(text: str) -> tuple[int, int, int]:
    if text == _TURN_LETTERS[NOBODY]:
        return NOBODY, 0, 0
    if len(text) == _MATCH_ID_LENGTH:
        return read_match_id(text)
    found = _TURN_AND_DICE.fullmatch(text.lower())
    if not found:
        raise InputError(
            "after the position ID comes a match ID, or who is on roll and any dice, "
            "as in '4HPwATDgc/ABMA w 31'"
        )
    return _TURN_LETTERS.index(found[1] or "w"), int(found[2] or 0), int(found[3] or 0)


def _set_up(
    board: BackgammonBoard,
    on_roll: Counts,
    waiting: Counts,
    turn: int,
    first_die: int,
    second_die: int,
) -> None:
    viewer = BLACK if turn == BLACK else WHITE
    for side, counts in ((viewer, on_roll), (1 - viewer, waiting)):
        for point, number in enumerate(counts):
            if number:
                add_checkers(board, side, point, number)
    set_turn(board, turn, first_die, second_die)
    if shared := board.held(viewer) & opposite_points(board.held(1 - viewer)) & ALL_POINTS:
        raise InputError(f"both sides have checkers on point {first(shared)}")
    if not board.held(WHITE) and not board.held(BLACK):
        raise InputError("neither side has a checker left")
    if board.ending == FINISHED and first_die:
        raise InputError("the game is over, so there are no dice to play")
