"""Syzygy tables for chess, read by python-chess."""

import os
import struct
from pathlib import Path
from typing import TYPE_CHECKING

from evallearn.errors import InputError
from evallearn.games.hooks import Tablebase
from evallearn.games.position import Position
from evallearn.native.bits import count

if TYPE_CHECKING:
    import chess

_FIFTY_MOVES = 100  # plies
_SEARCHED = 8  # plies, at most, to settle a win that a rounded distance leaves in doubt


class Syzygy(Tablebase):
    """It counts the plies to the next capture or pawn move."""

    uci_option = "SyzygyPath"
    counts_to_end = False

    def __init__(self, source: str) -> None:
        import chess.syzygy

        self._source = source
        self._tablebase = chess.syzygy.Tablebase()
        files: list[Path] = []
        for folder in map(Path, filter(None, self._source.split(os.pathsep))):
            if not folder.expanduser().is_dir():
                raise InputError(f"{folder} is not a folder of Syzygy tables")
            files += [x for x in folder.expanduser().glob("*.rtb?") if self._tablebase.add_file(x)]
        if {file.suffix for file in files} != {".rtbw", ".rtbz"}:
            raise InputError(f"Syzygy tables are .rtbw and .rtbz files: {source} must have both")
        self._pieces = max(len(file.stem.replace("v", "")) for file in files)

    def has_few_pieces(self, position: Position) -> bool:
        return count(position.board.occupied()) <= self._pieces

    def look_up(self, position: Position) -> int | None:
        import chess

        board = chess.Board(str(position))
        try:
            plies = self._tablebase.get_dtz(board)
            if plies and not self._is_in_time(board, plies):
                return 0
        except (OSError, IndexError, struct.error) as error:
            raise InputError(f"a Syzygy table in {self._source} is damaged: {error}") from None
        if not plies:
            return plies
        return plies + 1 if plies > 0 else plies - 1

    def _is_in_time(self, board: "chess.Board", plies: int) -> bool:
        """Whether the winner beats the fifty-move rule. A table may count one ply too few."""
        spare = _FIFTY_MOVES - abs(plies) - board.halfmove_clock
        if spare != 0 or board.halfmove_clock == 0:
            return spare >= 0
        winner = board.turn == (plies > 0)
        has_one_piece = count(board.occupied_co[winner]) == 2
        if has_one_piece and not board.pawns & board.occupied_co[not winner]:
            # The loser cannot reset the clock and still lose, so the last ply is the winner's.
            return plies % 2 == (plies > 0)
        if abs(plies) > _SEARCHED:
            return False
        wins = (self._wins_after(board, move, winner) for move in list(board.legal_moves))
        return any(wins) if plies > 0 else all(wins)

    def _wins_after(self, board: "chess.Board", move: "chess.Move", winner: bool) -> bool:
        board = board.copy(stack=False)
        board.push(move)
        if board.is_checkmate():
            return board.turn != winner
        plies = self._tablebase.get_dtz(board)
        if not plies or (plies > 0) != (board.turn == winner):
            return False
        return self._is_in_time(board, plies)

    def is_conversion(self, position: Position) -> bool:
        return bool(position.board.halfmove_clock == 0)

    def close(self) -> None:
        self._tablebase.close()
