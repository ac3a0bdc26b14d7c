"""Chess positions to and from python-chess's `chess.Board`."""

import struct
from typing import TYPE_CHECKING

from evallearn.errors import InputError
from evallearn.games.chess.board import NO_SQUARE, ChessBoard
from evallearn.games.chess.moves import move_origin, move_promotion, move_target
from evallearn.games.position import Position
from evallearn.games.position_text import as_position
from evallearn.games.registry import get_game

if TYPE_CHECKING:
    import chess

_PIECES, _STATE = struct.Struct("8Q"), struct.Struct("5Q")
_PIECES_AT, _STATE_AT = (ChessBoard.fields[name].offset for name in ("by_kind", "castling"))


def to_python_chess(position: Position, *, history: bool = True) -> "chess.Board":
    """A chess position as a new `chess.Board`.

    Args:
        position: A position of chess.
        history: Give the board the moves that led here, if the position remembers any. It costs
            a `push` for each; without it, the call takes a few microseconds.

    Returns:
        The board. It has an en passant square only if the capture is legal, or it has history.

    Raises:
        InputError: The position is another game's.
    """
    import chess

    if position.game.board_type is not ChessBoard:
        as_position(get_game("chess"), position)
    moves = []
    while history and position.parent is not None:
        moves.append(position.last_move)
        position = position.parent
    board, memory = chess.Board(None), position._board.to_bytes()
    *kinds, white, black = _PIECES.unpack_from(memory, _PIECES_AT)
    board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings = kinds
    board.occupied_co[chess.WHITE], board.occupied_co[chess.BLACK] = white, black
    board.occupied, board.turn = white | black, position.side == 0
    state = _STATE.unpack_from(memory, _STATE_AT)
    board.castling_rights, passing, _, board.halfmove_clock, board.fullmove_number = state
    board.ep_square = None if passing == NO_SQUARE else passing
    for move in reversed(moves):
        promotion = chess.PIECE_TYPES[move_promotion(move)] if move_promotion(move) else None
        board.push(chess.Move(move_origin(move), move_target(move), promotion))
    return board


def from_python_chess(board: "chess.Board") -> Position:
    """A `chess.Board` as a position, which remembers its moves since the last null move.

    Raises:
        InputError: The board is of Chess960 or another variant, or it or a move is illegal.
    """
    if board.chess960 or board.uci_variant != "chess":
        raise InputError(f"{'Chess960' if board.chess960 else board.uci_variant} is not supported")
    game, start = get_game("chess"), board.copy()
    moves = []
    while start.move_stack and start.peek():
        moves.append(start.pop().uci())
    played = game.position(start.fen()).play_all(reversed(moves))
    alone = game.position(board.fen())
    # A board whose turn or rights were set by hand no longer follows from its moves.
    return played if str(played) == str(alone) else alone
