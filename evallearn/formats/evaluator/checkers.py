"""The checkers position that an exported evaluator takes."""

from evallearn.formats.evaluator.gateway import Gateway
from evallearn.games.checkers.board import CheckersBoard
from evallearn.games.checkers.geometry import BLACK, WHITE, relative_row_mask
from evallearn.games.checkers.rules import finish_board
from evallearn.native import Array, Int32, Pointer, Struct, UInt8, UInt32, sized
from evallearn.native.bits import bit

_SPACE, _COLON, _COMMA, _DASH, _DOT, _ZERO, _NINE = b" :,-.09"
_LETTER_B, _LETTER_F, _LETTER_H, _LETTER_K, _LETTER_W = b"bfhkw"
_LOWER_CASE = 32  # the bit that makes a letter so


class CheckersPosition(Struct):
    by_side: Array[UInt32] = sized(2)
    kings: UInt32
    side: Int32


def set_up(position: CheckersPosition, board: CheckersBoard) -> None:
    """Fill a zeroed board from the caller's position."""
    board.by_side[BLACK] = position.by_side[BLACK]
    board.by_side[WHITE] = position.by_side[WHITE]
    board.crowned = position.kings
    board.side = position.side
    finish_board(board)


def _skip_spaces(text: Pointer[UInt8], at: int) -> int:
    while 0 < text[at] <= _SPACE:
        at += 1
    return at


def _take(text: Pointer[UInt8], at: int, wanted: int) -> tuple[bool, int]:
    """Whether a mark, or a letter in either case, comes next; and where to go on reading."""
    if text[at] == wanted or (wanted >= _LETTER_B and text[at] | _LOWER_CASE == wanted):
        return True, _skip_spaces(text, at + 1)
    return False, at


def _take_number(text: Pointer[UInt8], at: int) -> tuple[int, int]:
    """The next number, or 0; and where to go on reading."""
    number = 0
    while _ZERO <= text[at] <= _NINE:
        number, at = min(10 * number + text[at] - _ZERO, 99), at + 1
    return number, _skip_spaces(text, at)


def _read_pieces(text: Pointer[UInt8], at: int, side: int, position: CheckersPosition) -> int:
    """Read a list such as `1-4,K9`. Return where it ends, or -1 if it is bad."""
    while text[at] not in (0, _COLON, _DOT):
        is_empty, at = _take(text, at, _COMMA)
        if is_empty:
            continue
        is_king, at = _take(text, at, _LETTER_K)
        low, at = _take_number(text, at)
        is_range, at = _take(text, at, _DASH)
        high = low
        if is_range:
            high, at = _take_number(text, _take(text, at, _LETTER_K)[1])
        pieces = bit(high) - bit(low - 1)
        if not 1 <= low <= high <= 32 or text[at] not in (0, _COLON, _DOT, _COMMA):
            return -1
        if pieces & (position.by_side[BLACK] | position.by_side[WHITE]):
            return -1
        if not is_king and pieces & relative_row_mask(side, 7):
            return -1
        position.by_side[side] |= pieces
        position.kings |= pieces if is_king else 0
    return at


def read_text(text: Pointer[UInt8], length: int, position: CheckersPosition) -> bool:
    """Fill a position from a FEN such as `B:W21-32:B1-12`, and return whether that is valid."""
    at, sides_read = _skip_spaces(text, 0), 0
    if text[at] | _LOWER_CASE not in (_LETTER_B, _LETTER_W):
        return False
    position.side = text[at] | _LOWER_CASE == _LETTER_W
    at = _skip_spaces(text, at + 1)
    while text[at] == _COLON:
        at = _skip_spaces(text, at + 1)
        letter = text[at] | _LOWER_CASE
        side = int(letter == _LETTER_W)
        if letter in (_LETTER_H, _LETTER_F):  # some programs append the move counters
            at = _take_number(text, at + 1)[1]
        elif letter not in (_LETTER_B, _LETTER_W) or sides_read & bit(side):
            return False
        else:
            at = _read_pieces(text, _skip_spaces(text, at + 1), side, position)
            sides_read |= bit(side)
        if at < 0:
            return False
    is_whole = _take(text, at, _DOT)[1] == length
    return is_whole and sides_read == 3 and position.by_side[1 - position.side] != 0


def men_key(board: CheckersBoard) -> int:
    return board.structure_key


GATEWAY = Gateway(
    CheckersPosition,
    {
        "by_side": "Black's men and kings, and White's. Black starts on the squares 1 to 12.",
        "kings": "Both sides' kings.",
        "side": "0 if Black is to move, and 1 if White is.",
    },
    "A set has a bit for each square: bit 0 is the square numbered 1, and bit 31 is 32.",
    set_up,
    read_text,
    {"men": men_key},
)
