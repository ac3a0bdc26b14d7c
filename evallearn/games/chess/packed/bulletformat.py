"""bulletformat: a position in 32 bytes, turned so that the side to move plays up the board.

The colours, castling, en passant and the counters are not stored, so each is read as White's move.
"""

from evallearn.games.chess.geometry import BLACK, KING, WHITE, relative_square
from evallearn.games.chess.packed.records import (
    BAD_KINGS,
    BAD_PIECE,
    MAX_PIECES,
    RECORD,
    TOO_MANY_PIECES,
    Packer,
    Unpacker,
    pack,
    place,
    signed_16,
    unpack,
)
from evallearn.games.packed import LabelledBoards, PackedFormat, Unpacked
from evallearn.native import kernel
from evallearn.native.bits import contains, count, reverse_bytes, squares

_SCORE_AT, _RESULT_AT, _OWN_KING_AT, _OTHER_KING_AT = 24, 26, 27, 28
_SPARE_BYTES = 3


def _read_record(state: Unpacker) -> int:
    board, at = state.board, state.at
    occupied = state.little_64(at)
    if count(occupied) > MAX_PIECES:
        return TOO_MANY_PIECES
    state.clear_board()
    index = 0
    for square in squares(occupied):
        code = state.piece_code(index)
        if code & 7 > KING:
            return BAD_PIECE
        place(board, code >> 3, code & 7, square)
        index += 1  # noqa: SIM113
    if state.data[at + _OWN_KING_AT] != board.king(WHITE):
        return BAD_KINGS
    if state.data[at + _OTHER_KING_AT] != relative_square(BLACK, board.king(BLACK)):
        return BAD_KINGS
    state.set_score(signed_16(state.little_16(at + _SCORE_AT)))
    return state.begin_game(state.data[at + _RESULT_AT])


@kernel
def _read_records(state: Unpacker) -> int:
    while state.at + RECORD <= state.size:
        problem = _read_record(state)
        if problem:
            return problem
        state.end_game()
        state.at += RECORD
    return 0


def _write_record(state: Packer, row: int) -> None:
    board = state.boards[row]
    side, index = board.side, 0
    occupied = reverse_bytes(board.occupied()) if side == BLACK else board.occupied()
    state.put(occupied, 8)
    for turned in squares(occupied):
        square = relative_square(side, turned)
        is_theirs = contains(board.all_pieces(1 - side), square)
        state.put_piece_code(index, is_theirs << 3 | board.kind_at(square))
        index += 1  # noqa: SIM113
    state.at += MAX_PIECES // 2
    state.put(-state.scores[row] if side == BLACK else state.scores[row], 2)
    state.put(2 - state.results[row] if side == BLACK else state.results[row], 1)
    state.put(relative_square(side, board.king(side)), 1)
    state.put(relative_square(1 - side, board.king(1 - side)), 1)
    state.at += _SPARE_BYTES


@kernel
def _write_records(state: Packer) -> int:
    for row in range(state.total):
        if count(state.boards[row].occupied()) <= MAX_PIECES:
            _write_record(state, row)
    return state.at // RECORD


class BulletFormat(PackedFormat):
    suffixes = (".bf", ".bulletformat")
    is_for_mover = True
    is_writable = True

    def unpack(self, data: bytes) -> Unpacked:
        return unpack(self.game, _read_records, data)

    def pack(self, positions: LabelledBoards) -> tuple[bytes, int]:
        return pack(_write_records, positions)
