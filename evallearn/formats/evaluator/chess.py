"""The chess position that an exported evaluator takes."""

from evallearn.formats.evaluator.gateway import Gateway, UInt64
from evallearn.games.chess.board import NO_SQUARE, ChessBoard
from evallearn.games.chess.fen import VALID, empty_board, read_fen
from evallearn.games.chess.geometry import BLACK, KING, PAWN, WHITE, bishop_attacks, rook_attacks
from evallearn.games.chess.rules import finish_board
from evallearn.native import Array, Int32, Pointer, Struct, UInt8, sized
from evallearn.native.bits import bit, first, squares
from evallearn.native.primitives import local
from evallearn.native.random import combine


class ChessPosition(Struct):
    by_side: Array[UInt64] = sized(2)
    by_kind: Array[UInt64] = sized(6)
    castling: UInt64
    en_passant: UInt64
    side: Int32


def set_up(position: ChessPosition, board: ChessBoard) -> None:
    """Fill a zeroed board from the caller's position."""
    empty_board(board)
    for kind in range(KING + 1):
        board.by_kind[kind] = position.by_kind[kind]
        for square in squares(position.by_kind[kind]):
            board.kind_on[square] = kind
    board.by_side[WHITE] = position.by_side[WHITE]
    board.by_side[BLACK] = position.by_side[BLACK]
    board.castling = position.castling
    board.en_passant = first(position.en_passant)
    board.side = position.side
    finish_board(board)


def read_text(text: Pointer[UInt8], length: int, position: ChessPosition) -> bool:
    """Fill a position from a FEN, and return whether that is valid."""
    board = local(ChessBoard)
    if read_fen(text, 0, length, board) != VALID:
        return False
    for kind in range(KING + 1):
        position.by_kind[kind] = board.by_kind[kind]
    position.by_side[WHITE] = board.by_side[WHITE]
    position.by_side[BLACK] = board.by_side[BLACK]
    position.castling = board.castling
    position.en_passant = 0 if board.en_passant == NO_SQUARE else bit(board.en_passant)
    position.side = board.side
    return True


def pawns_key(board: ChessBoard) -> int:
    return combine(board.pieces(WHITE, PAWN), board.pieces(BLACK, PAWN))


def pawns_and_kings_key(board: ChessBoard) -> int:
    return combine(pawns_key(board), 64 * board.king(WHITE) + board.king(BLACK))


GATEWAY = Gateway(
    ChessPosition,
    {
        "by_side": "White's pieces, and Black's. Each side has one king.",
        "by_kind": "Both sides' pawns, knights, bishops, rooks, queens and kings.",
        "castling": "The squares of the rooks that may still castle.",
        "en_passant": "Where a pawn can legally capture in passing. No built-in feature reads it.",
        "side": "0 if White is to move, and 1 if Black is.",
    },
    "A set has a bit for each square: bit 0 is a1, bit 7 is h1, and bit 63 is h8.",
    set_up,
    read_text,
    {"pawns": pawns_key, "pawns_and_kings": pawns_and_kings_key},
    ("halfmove_clock", "fullmove_number", "pawn_king_key"),
    (bishop_attacks, rook_attacks),
)
