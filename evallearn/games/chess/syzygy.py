"""Syzygy tables for chess, read by python-chess."""

import os
import struct
from pathlib import Path

from evallearn.errors import InputError
from evallearn.games.game import Position
from evallearn.games.hooks import Tablebase
from evallearn.native.bits import count

_FIFTY_MOVES = 100  # plies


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
        except (OSError, IndexError, struct.error) as error:
            raise InputError(f"a Syzygy table in {self._source} is damaged: {error}") from None
        if plies is None:
            return None
        if plies == 0 or abs(plies) + board.halfmove_clock > _FIFTY_MOVES:
            return 0
        return plies + 1 if plies > 0 else plies - 1

    def is_conversion(self, position: Position) -> bool:
        return bool(position.board.halfmove_clock == 0)

    def close(self) -> None:
        self._tablebase.close()
