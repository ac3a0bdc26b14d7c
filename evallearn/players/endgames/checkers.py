"""The checkers endgame table: generated on first use, and then kept in the cache."""

import functools
import sys
import threading

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError
from evallearn.games import Position
from evallearn.games.checkers.board import CheckersBoard
from evallearn.games.checkers.rules import NO_PROGRESS_PLIES
from evallearn.native import cache, kernel
from evallearn.native.bits import count
from evallearn.native.memory import memory_address
from evallearn.players.endgames import retrograde
from evallearn.players.endgames.retrograde import MAX_PIECES, Solution, index_of
from evallearn.players.endgames.table import EndgameTable, TableSource
from evallearn.search.agent import Agent
from evallearn.search.scores import MATE
from evallearn.search.state import NOT_IN_TABLE, Searcher

_generating = threading.Lock()


@kernel
def probe(solution: Solution, board: CheckersBoard) -> int:
    """0 for a draw, or ±(1 + plies to the end) for the mover.

    A win that the no-progress rule might cut short is NOT_IN_TABLE, and is left to the search.
    """
    if count(board.occupied()) > solution.pieces:
        return NOT_IN_TABLE
    index = index_of(board)
    length = solution.lengths[index]
    if length and board.reversible + solution.shuffles[index] >= NO_PROGRESS_PLIES:
        return NOT_IN_TABLE
    return -length if length & 1 else length


@functools.cache
def _load_or_solve(pieces: int) -> NDArray[np.uint8]:
    name, digest = f"checkers-endgames-{pieces}", cache.source_digest([retrograde.__name__], "")
    stored = cache.load(name, digest)
    if stored is None:
        print(f"Solving checkers with {pieces} pieces, once only...", file=sys.stderr, flush=True)
        stored = retrograde.solve(pieces).tobytes()
        cache.store(name, digest, stored)
    return np.frombuffer(stored, np.uint8).reshape(2, -1)


class CheckersTable(EndgameTable):
    """Every position with up to `source` pieces. A win in n plies scores MATE - n."""

    uci_option = "EndgamePieces"

    def __init__(self, source: TableSource) -> None:
        if str(source) not in map(str, range(2, MAX_PIECES + 1)):
            raise InputError(f"a checkers table has from 2 to {MAX_PIECES} pieces, not {source}")
        pieces = int(str(source))
        with _generating:
            lengths, shuffles = _load_or_solve(pieces)
        self.solution = Solution(pieces=pieces, lengths=lengths, shuffles=shuffles)
        probe.load()

    def has_few_pieces(self, position: Position) -> bool:
        return count(position.board.occupied()) <= self.solution.pieces

    def _look_up(self, position: Position) -> int | None:
        found = probe(self.solution, position.board)
        if found == NOT_IN_TABLE:
            return None
        return (MATE + 1 - abs(found)) * int(np.sign(found))

    def _merit(self, child: Position) -> int:
        score = self.score(child)
        return -1 if score is None else -score  # no better than a sure draw, if it is in doubt

    def attach(self, agent: Agent) -> bool:
        if not isinstance(agent, Searcher):
            return False
        agent.probe_address, agent.probe_data = probe.address, memory_address(self.solution)
        agent.keep_alive(self.solution)
        return True
