"""The checkers endgame table: generated on first use, and then kept in the cache."""

import functools
import sys
import threading

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError
from evallearn.games.checkers.board import CheckersBoard
from evallearn.games.checkers.retrograde import MAX_PIECES, Solution, index_of, solve
from evallearn.games.checkers.rules import NO_PROGRESS_PLIES
from evallearn.games.hooks import Tablebase
from evallearn.games.position import Position
from evallearn.native import Kernel, cache, kernel
from evallearn.native.bits import count

_NO_LENGTH = 256  # beyond a byte

_generating = threading.Lock()


@kernel
def probe(solution: Solution, board: CheckersBoard) -> int:
    """0 for a draw, or ±(1 + plies to the end) for the mover.

    A win that the no-progress rule might cut short is unknown, and is left to the search.
    """
    if count(board.occupied()) > solution.pieces:
        return solution.unknown
    index = index_of(board)
    length = solution.lengths[index]
    if length and board.reversible + solution.shuffles[index] >= NO_PROGRESS_PLIES:
        return solution.unknown
    return -length if length & 1 else length


@functools.cache
def _load_or_solve(pieces: int) -> NDArray[np.uint8]:
    name, digest = f"checkers-endgames-{pieces}", cache.source_digest([solve.__module__], "")
    stored = cache.load(name, digest)
    if stored is None:
        print(f"Solving checkers with {pieces} pieces, once only...", file=sys.stderr, flush=True)
        stored = solve(pieces).tobytes()
        cache.store(name, digest, stored)
    return np.frombuffer(stored, np.uint8).reshape(2, -1)


class CheckersEndgames(Tablebase):
    """Every position with up to `source` pieces."""

    uci_option = "EndgamePieces"

    def __init__(self, source: str) -> None:
        if source not in map(str, range(2, MAX_PIECES + 1)):
            raise InputError(f"a checkers table has from 2 to {MAX_PIECES} pieces, not {source}")
        pieces = int(source)
        with _generating:
            lengths, shuffles = _load_or_solve(pieces)
        self.solution = Solution(
            pieces=pieces, unknown=_NO_LENGTH, lengths=lengths, shuffles=shuffles
        )
        probe.load()

    def has_few_pieces(self, position: Position) -> bool:
        return count(position.board.occupied()) <= self.solution.pieces

    def look_up(self, position: Position) -> int | None:
        found = probe(self.solution, position.board)
        return None if found == self.solution.unknown else found

    def compiled_probe(self, unknown: int) -> tuple[Kernel[int], Solution]:
        self.solution.unknown = unknown
        return probe, self.solution
