"""marlinformat: a whole position in 32 bytes, with White's score and result."""

from evallearn.games.chess.board import NO_SQUARE, ChessBoard
from evallearn.games.chess.geometry import BLACK, ROOK, relative_rank, relative_square
from evallearn.games.chess.packed.records import (
    BAD_EN_PASSANT,
    BAD_PIECE,
    CHESS960,
    MAX_PIECES,
    RECORD,
    TOO_MANY_PIECES,
    Packer,
    Unpacker,
    place,
    signed_16,
    unpack,
)
from evallearn.games.packed import PackedFormat, Unpacked
from evallearn.native import kernel
from evallearn.native.bits import bit, contains, count, squares

_STATE_AT, _CLOCK_AT, _NUMBER_AT, _SCORE_AT, _RESULT_AT = 24, 25, 26, 28, 30
_CASTLING_ROOK = 6  # a kind of piece, after the king
_A1, _E1, _H1 = 0, 4, 7


def castles_unusually(board: ChessBoard) -> bool:
    """Whether a rook that may castle, or its king, is off its square in ordinary chess."""
    for side in range(2):
        rooks = board.castling & board.all_pieces(side)
        corners = bit(relative_square(side, _A1)) | bit(relative_square(side, _H1))
        if rooks and (rooks & ~corners or board.king(side) != relative_square(side, _E1)):
            return True
    return False


def _read_pieces(state: Unpacker) -> int:
    board, occupied, index = state.board, state.little_64(state.at), 0
    if count(occupied) > MAX_PIECES:
        return TOO_MANY_PIECES
    for square in squares(occupied):
        code = state.piece_code(index)
        side, kind = code >> 3, code & 7
        if kind == _CASTLING_ROOK and relative_rank(side, square) == 0:
            board.castling |= bit(square)
            kind = ROOK
        elif kind >= _CASTLING_ROOK:
            return BAD_PIECE
        place(board, side, kind, square)
        index += 1  # noqa: SIM113
    return 0


def read_board(state: Unpacker) -> int:
    """Begin a game from the record in hand. Returns 0, or what is wrong."""
    board, at = state.board, state.at
    state.clear_board()
    problem = _read_pieces(state)
    if problem:
        return problem
    board.side, board.en_passant = state.data[at + _STATE_AT] >> 7, state.data[at + _STATE_AT] & 127
    if board.en_passant > NO_SQUARE:
        return BAD_EN_PASSANT
    board.halfmove_clock = state.data[at + _CLOCK_AT]
    board.fullmove_number = max(state.little_16(at + _NUMBER_AT), 1)
    if castles_unusually(board):
        return CHESS960
    return state.begin_game(state.data[at + _RESULT_AT])


def board_score(state: Unpacker) -> int:
    return signed_16(state.little_16(state.at + _SCORE_AT))


def write_board(state: Packer, row: int) -> None:
    board, index = state.boards[row], 0
    state.put(board.occupied(), 8)
    for square in squares(board.occupied()):
        kind = _CASTLING_ROOK if contains(board.castling, square) else board.kind_at(square)
        state.put_piece_code(index, contains(board.all_pieces(BLACK), square) << 3 | kind)
        index += 1  # noqa: SIM113
    state.at += MAX_PIECES // 2
    state.put(board.side << 7 | board.en_passant, 1)
    state.put(min(board.halfmove_clock, 0xFF), 1)
    state.put(min(board.fullmove_number, 0xFFFF), 2)
    state.put(state.scores[row], 2)
    state.put(state.results[row], 2)  # and a spare byte


@kernel
def _read_records(state: Unpacker) -> int:
    while state.at + RECORD <= state.size:
        problem = read_board(state)
        if problem == CHESS960:
            state.skip_chess960()
        elif problem:
            return problem
        else:
            state.set_score(board_score(state))
            state.end_game()
        state.at += RECORD
    return 0


class MarlinFormat(PackedFormat):
    suffixes = (".mf", ".marlin", ".marlinformat")

    def unpack(self, data: bytes) -> Unpacked:
        return unpack(self.game, _read_records, data)
