"""Chess as a `Game`: its rules, with FEN for positions and UCI notation for moves."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError
from evallearn.games.chess.board import FULL_PHASE, ChessBoard, map_attacks, square_state
from evallearn.games.chess.exchange import exchange
from evallearn.games.chess.fen import PROBLEMS, read_fens
from evallearn.games.chess.fen_writer import write_fens
from evallearn.games.chess.geometry import KING, NO_PIECE, PIECE_LETTERS, PIECE_NAMES, SQUARE_NAMES
from evallearn.games.chess.items import ITEMS
from evallearn.games.chess.moves import (
    generate,
    generate_noisy,
    move_origin,
    move_promotion,
    move_target,
)
from evallearn.games.chess.rules import next_key, outcome, pass_turn, play
from evallearn.games.chess.sampling import sample_move
from evallearn.games.game import Game
from evallearn.games.position import Position
from evallearn.games.vetting import register_game
from evallearn.native.bits import squares

_FENS_AT_ONCE = 2048  # their boards stay in the processor's cache


@register_game
class Chess(Game):
    name = "chess"
    board_type = ChessBoard
    start = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
    side_names = ("White", "Black")
    grid = tuple(SQUARE_NAMES[start : start + 8] for start in range(56, -1, -8))
    players = (True, False)  # python-chess's colours
    full_phase = FULL_PHASE
    opening_plies = 8
    first_scratch_field = "attacked_by_kind"
    cache_keys: ClassVar[Mapping[str, str]] = {
        "pawns": "structure_key",
        "pawns_and_kings": "pawn_king_key",
    }
    has_dead_draws = True
    typical_score = 780
    search_margins: ClassVar[Mapping[str, int]] = {
        "aspiration": 14,
        "aspiration_shortening": 3,
        "root_ranking": 1,
        "time_share": 102,
        "time_changes": 110,
        "time_fall": 20,
        "history_bonus": 600,
        "history_bonus_limit": 3400,
        "unanswered_history": 12,
        "static_history": 9,
        "static_history_base": 25,
        "move_history": 12,
        "structure_history": 12,
        "attack_history": 2200,
        "forcing_history": 6000,
        "structure_correction": 25,
        "part_correction": 16,
        "move_correction": 22,
        "correction_rate": 36,
        "correction_limit": 40,
        "tempered_cutoffs": 1,
        "reverse_futility": 50,
        "reverse_futility_improving": 8,
        "reverse_futility_correction": 12,
        "reverse_futility_gain": 15,
        "reverse_futility_depth": 8,
        "razor": 380,
        "razor_depth": 3,
        "null_move_ply": 190,
        "null_move_lead": 14,
        "futility": 68,
        "futility_base": 60,
        "futility_depth": 7,
        "late_move_base": 6,
        "late_move_threat": 55,
        "late_move_depth": 8,
        "history_pruning": 4500,
        "pruning_history": 180,
        "quiet_exchange": 48,
        "noisy_exchange": 140,
        "singular": 18,
        "singular_depth": 4,
        "double_extension": 15,
        "singular_shortening": 1,
        "forcing_extension": 1,
        "reduction_base": 90,
        "reduction_slope": 45,
        "reduction_cut": 160,
        "reduction_worsening": 120,
        "reduction_noisy_best": 90,
        "reduction_correction": 24,
        "reduction_history": 15000,
        "deeper_gain": 28,
        "lazy_evaluation": 180,
        "quiescence_moves": 2,
        "delta": 140,
        "even_exchange": 69,
    }
    items = ITEMS
    cell_names = SQUARE_NAMES
    cell_states = tuple(f".{PIECE_LETTERS.upper()}{PIECE_LETTERS}")
    cell_state = staticmethod(square_state)
    picture_type = "evallearn.games.chess.picture:ChessPicture"
    notation_type = "evallearn.games.chess.notation:Pgn"
    book_type = "evallearn.games.chess.polyglot:PolyglotBook"
    tablebase_type = "evallearn.games.chess.syzygy:Syzygy"

    generate = staticmethod(generate)
    generate_noisy = staticmethod(generate_noisy)
    play = staticmethod(play)
    pass_turn = staticmethod(pass_turn)
    next_key = staticmethod(next_key)
    outcome = staticmethod(outcome)
    exchange = staticmethod(exchange)
    prepare = staticmethod(map_attacks)
    move_sampler = sample_move

    def read(self, text: str, board: Any) -> None:
        if problems := _read_fens([text], board):
            raise InputError(problems[0])

    def read_many(self, texts: Sequence[str]) -> NDArray[np.uint8]:
        boards = ChessBoard.allocate(len(texts))
        if problems := _read_fens(texts, boards):
            raise InputError(problems[min(problems)])
        return boards

    def position_problems(self, texts: Sequence[str]) -> dict[int, str]:
        problems: dict[int, str] = {}
        for first in range(0, len(texts), _FENS_AT_ONCE):
            some = texts[first : first + _FENS_AT_ONCE]
            found = _read_fens(some, ChessBoard.allocate(len(some)))
            problems |= {first + index: cause for index, cause in found.items()}
        return problems

    def write(self, board: ChessBoard) -> str:
        return write_fens(board.to_row()[None])[0]

    def write_many(self, boards: NDArray[np.uint8]) -> list[str]:
        return write_fens(boards)

    def move_text(self, board: ChessBoard, move: int) -> str:
        promotion = move_promotion(move)
        return (
            SQUARE_NAMES[move_origin(move)]
            + SQUARE_NAMES[move_target(move)]
            + (PIECE_LETTERS[promotion] if promotion else "")
        )

    def state_of(self, board: Any) -> Any:
        from evallearn.games.chess.conversion import to_python_chess

        return to_python_chess(Position(self, board), history=False)

    def draw(self, board: ChessBoard) -> str:
        placement = re.sub("[1-8]", lambda run: "." * int(run[0]), self.write(board).split()[0])
        ranks = [f"{8 - row}  {' '.join(rank)}" for row, rank in enumerate(placement.split("/"))]
        return "\n".join([*ranks, "   a b c d e f g h"])

    def mirror(self, board: ChessBoard) -> str:
        placement, side, castling, passing, *counters = self.write(board).split()
        placement = "/".join(reversed(placement.swapcase().split("/")))
        side, passing = "b" if side == "w" else "w", passing.translate(str.maketrans("36", "63"))
        return " ".join([placement, side, castling.swapcase(), passing, *counters])

    def without_each_piece(self, board: ChessBoard) -> Iterator[tuple[int, str, str]]:
        for kind, side in itertools.product(range(KING), range(2)):
            for square in squares(board.pieces(side, kind)):
                emptied = ChessBoard.in_row(board.to_row()[None].copy(), 0)
                emptied.kind_on[square] = NO_PIECE  # enough for `write`
                yield side, PIECE_NAMES[kind], self.write(emptied)


def _read_fens(texts: Sequence[str], boards: ChessBoard | NDArray[np.uint8]) -> dict[int, str]:
    """Fill a board from each text. Returns why each bad one is bad, by its index."""
    data = np.frombuffer("".join(texts).encode("ascii", errors="replace"), np.uint8)
    offsets = np.array([0, *itertools.accumulate(map(len, texts))], np.int64)
    codes = np.zeros(len(texts), np.uint8)
    read_fens(data, offsets, len(texts), boards, codes)
    bad = codes.nonzero()[0].tolist()
    return {index: f"bad FEN {texts[index][:120]!r}: {PROBLEMS[codes[index]]}" for index in bad}
