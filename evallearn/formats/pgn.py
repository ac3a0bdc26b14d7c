"""The notation of chess: FEN, and standard algebraic moves through python-chess."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from evallearn.formats.fen_writer import write_fens
from evallearn.formats.movetext import GameText, token_pattern
from evallearn.formats.notation import MoveError, Notation
from evallearn.games import Game, Position
from evallearn.games.chess import ChessBoard, fen
from evallearn.games.chess.moves import encode_move, move_origin, move_promotion, move_target

if TYPE_CHECKING:
    import chess

_STANDARD = ("", "?", "standard", "chess", "normal", "classical", "from position")
_RESPELLED = str.maketrans("♔♕♖♗♘♚♛♜♝♞×:–", "KQRBNKQRBNxx-", "()")
_FENS_AT_ONCE = 2048  # their boards stay in the processor's cache


def code_of(move: "chess.Move") -> int:
    return encode_move(move.from_square, move.to_square, (move.promotion or 1) - 1)


class _Pgn(Notation):
    name = "pgn"
    tokens = token_pattern(
        move=r"[NBRQK♔-♞]?[a-h]?[1-8]?[-x×:]?[a-h][1-8](?:=?[NBRQ]|=?[nbrq]\b|\([NBRQ]\))?"
        r"|[O0o][-–][O0o](?:[-–][O0o])?|(?<![-+])--(?![-+])",
        result="1[-–]0|0[-–]1|1/2[-–]1/2|½[-–]½|1/2",
    )
    position = (
        r"[0-9A-Za-z]*+/[0-9A-Za-z/]++ ++[a-zA-Z] ++[-A-Za-z]++ ++(?:-|[a-z][0-9])"
        r"(?: ++[0-9]++ ++[0-9]++(?![-./]))?"
    )
    telltale = re.compile(r"[0-9]\.\s*[NBRQK]?x?[a-h][1-8]|(?:[1-8pnbrqkPNBRQK]{1,8}/){7}")
    board_notes = (
        "White is the first player.",
        "Squares are numbered 8 * rank + file: a1 = 0, b1 = 1, h1 = 7, a2 = 8, h8 = 63.",
        "So a table's first row is rank 1, which is upside down from a diagram.",
        "Tables are from White's view. For a black piece, flip the rank: use square ^ 56.",
        "phase = min(24, knights + bishops + 2 * rooks + 4 * queens), counting both sides.",
    )

    def other_variant(self, text: GameText) -> str | None:
        variant = text.tag("Variant")
        return None if variant.lower() in _STANDARD else variant

    def read_moves(self, start: Position, words: Sequence[str]) -> list[int]:
        import chess

        board, codes = chess.Board(str(start)), []
        for ply, word in enumerate(words):
            san = word.upper() if word[0] == "o" else word
            try:
                move = board.parse_san(san if san.isalnum() and san.isascii() else _plain(san))
            except chess.AmbiguousMoveError:
                raise MoveError(ply, f"is ambiguous in {board.fen()}") from None
            except chess.InvalidMoveError:
                raise MoveError(ply, "is not a move") from None
            except ValueError:
                raise MoveError(ply, f"is illegal in {board.fen()}") from None
            if not move:
                raise MoveError(ply, "is a null move, which the rules do not have")
            codes.append(code_of(move))
            board.push(move)
        return codes

    def write_moves(self, start: Position, moves: Sequence[int]) -> list[str]:
        import chess

        board, words = chess.Board(str(start)), list[str]()
        for code in moves:
            number = f"{board.fullmove_number}. " if board.turn else ""
            number = number or ("" if words else f"{board.fullmove_number}... ")
            promotion = move_promotion(code) + 1 if move_promotion(code) else None
            move = chess.Move(move_origin(code), move_target(code), promotion)
            words.append(number + board.san_and_push(move))
        return words

    def position_problems(self, game: Game, texts: Sequence[str]) -> dict[int, str]:
        data = np.frombuffer("".join(texts).encode("ascii", errors="replace"), np.uint8)
        offsets = np.zeros(len(texts) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)), out=offsets[1:])
        codes = np.zeros(len(texts), np.uint8)
        for first in range(0, len(texts), _FENS_AT_ONCE):
            boards = ChessBoard.allocate(min(_FENS_AT_ONCE, len(texts) - first))
            fen.read_fens(data, offsets[first:], len(boards), boards, codes[first:])
        return {
            index: f"bad FEN {texts[index][:120]!r}: {fen.PROBLEMS[codes[index]]}"
            for index in np.flatnonzero(codes).tolist()
        }

    def position_texts(self, game: Game, boards: NDArray[np.uint8]) -> list[str]:
        return write_fens(boards)


def _plain(san: str) -> str:
    return san.translate(_RESPELLED)


NOTATION = _Pgn()
