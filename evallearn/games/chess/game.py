"""Chess as a `Game`: its rules, with FEN for positions and UCI notation for moves."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError
from evallearn.games.chess import exchange, fen, moves, rules, sampling
from evallearn.games.chess.board import FULL_PHASE, NO_SQUARE, ChessBoard, map_attacks
from evallearn.games.chess.geometry import (
    KING,
    NO_PIECE,
    PIECE_LETTERS,
    PIECE_NAMES,
    SQUARE_NAMES,
    WHITE,
)
from evallearn.games.game import Game
from evallearn.games.registry import register_game
from evallearn.native.bits import contains, squares


@register_game
class Chess(Game):
    name = "chess"
    board_type = ChessBoard
    start = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
    side_names = ("White", "Black")
    grid = tuple(SQUARE_NAMES[start : start + 8] for start in range(56, -1, -8))
    full_phase = FULL_PHASE
    opening_plies = 8
    first_scratch_field = "attacked_by_kind"
    cache_keys: ClassVar[Mapping[str, str]] = {
        "pawns": "structure_key",
        "pawns_and_kings": "pawn_king_key",
    }
    search_margins: ClassVar[Mapping[str, int]] = {
        "aspiration": 13,
        "reverse_futility_depth": 8,
        "reverse_futility": 32,
        "razor_depth": 3,
        "razor": 130,
        "futility_depth": 7,
        "futility_base": 40,
        "futility": 36,
        "delta": 20,
        "late_move_depth": 8,
        "forcing_extension": 1,
    }

    generate = staticmethod(moves.generate)
    generate_noisy = staticmethod(moves.generate_noisy)
    play = staticmethod(rules.play)
    pass_turn = staticmethod(rules.pass_turn)
    outcome = staticmethod(rules.outcome)
    exchange = staticmethod(exchange.exchange)
    prepare = staticmethod(map_attacks)
    move_sampler = sampling.sample_move

    def read(self, text: str, board: Any) -> None:
        _read_into([text], board)

    def read_many(self, texts: Sequence[str]) -> NDArray[np.uint8]:
        boards = ChessBoard.allocate(len(texts))
        _read_into(texts, boards)
        return boards

    def write(self, board: ChessBoard) -> str:
        return _fen(board, _letters(board))

    def move_text(self, board: ChessBoard, move: int) -> str:
        promotion = moves.move_promotion(move)
        return (
            SQUARE_NAMES[moves.move_origin(move)]
            + SQUARE_NAMES[moves.move_target(move)]
            + (PIECE_LETTERS[promotion] if promotion else "")
        )

    def draw(self, board: ChessBoard) -> str:
        letters = _letters(board)
        ranks = [f"{rank + 1}  {' '.join(letters[8 * rank : 8 * rank + 8])}" for rank in range(8)]
        return "\n".join([*reversed(ranks), "   a b c d e f g h"])

    def draw_html(self, board: ChessBoard) -> str:
        import chess.svg

        return chess.svg.board(chess.Board(self.write(board)), size=320)

    def mirror(self, board: ChessBoard) -> str:
        placement, side, castling, passing, *counters = self.write(board).split()
        return " ".join(
            [
                "/".join(reversed(placement.swapcase().split("/"))),
                "b" if side == "w" else "w",
                castling.swapcase(),
                passing.translate(str.maketrans("36", "63")),
                *counters,
            ]
        )

    def without_each_piece(self, board: ChessBoard) -> Iterator[tuple[int, str, str]]:
        letters = _letters(board)
        for kind, side in itertools.product(range(KING), range(2)):
            for square in squares(board.pieces(side, kind)):
                emptied = letters[:square] + "." + letters[square + 1 :]
                yield side, PIECE_NAMES[kind], _fen(board, emptied)


def _read_into(texts: Sequence[str], boards: ChessBoard | NDArray[np.uint8]) -> None:
    data = np.frombuffer("".join(texts).encode("ascii", errors="replace"), np.uint8)
    offsets = np.array([0, *itertools.accumulate(map(len, texts))], np.int64)
    problems = np.zeros(len(texts), np.uint8)
    fen.read_fens(data, offsets, len(texts), boards, problems)
    for index in problems.nonzero()[0][:1]:
        raise InputError(f"bad FEN {texts[index][:120]!r}: {fen.PROBLEMS[problems[index]]}")


def _letters(board: ChessBoard) -> str:
    """One character for each square, from a1 to h8."""
    white = board.all_pieces(WHITE)
    kinds = map(board.kind_at, range(64))
    letters = ("." if kind == NO_PIECE else PIECE_LETTERS[kind] for kind in kinds)
    return "".join(x.upper() if contains(white, square) else x for square, x in enumerate(letters))


def _fen(board: ChessBoard, letters: str) -> str:
    ranks = "/".join(letters[start : start + 8] for start in range(56, -1, -8))
    placement = re.sub(r"\.+", lambda run: str(len(run[0])), ranks)
    rights = "".join(x for x, rook in fen.CASTLING_ROOKS.items() if contains(board.castling, rook))
    passing = "-" if board.en_passant == NO_SQUARE else SQUARE_NAMES[board.en_passant]
    counters = f"{board.halfmove_clock} {board.fullmove_number}"
    return f"{placement} {'wb'[board.side]} {rights or '-'} {passing} {counters}"
