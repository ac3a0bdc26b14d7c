"""Exact compiled searches of positions below a root, for a search that is divided in Python."""

import functools
from concurrent.futures import CancelledError

from evallearn.games import Board, MoveList, Position
from evallearn.models import Model
from evallearn.native import kernel
from evallearn.native.threads import StopFlag
from evallearn.search.agent import set_limit
from evallearn.search.alphabeta import search
from evallearn.search.deepening import new_searcher, reset_frames, table_bytes_for
from evallearn.search.limit import Limit
from evallearn.search.minimax import Walker, minimax
from evallearn.search.scores import INFINITE, for_mover
from evallearn.search.state import Searcher


@kernel
def _search_window(
    searcher: Searcher, board: Board, ply: int, depth: int, alpha: int, beta: int
) -> int:
    searcher.begin()
    searcher.stopped, searcher.next_poll, searcher.root_depth = 0, 0, ply + depth
    frame = reset_frames(searcher).earlier(-ply)
    frame.moves, frame.after_null_move = searcher.move_lists, 0
    return search(searcher, board, frame, alpha, beta, depth, 0)


class Subtrees:
    """One thread's searches below `root`, to at most `depth` plies from it.

    Scores and windows are the first player's, and wins count their plies from the root.
    A search raises `CancelledError` once `stop` has been raised.
    """

    def __init__(self, model: Model, root: Position, depth: int, stop: StopFlag) -> None:
        self._model, self._root, self._depth, self._stop = model, root, depth, stop
        self.nodes = 0
        self.leaves = 0  # counted by minimax alone

    @functools.cached_property
    def _walker(self) -> tuple[Walker, MoveList]:
        walker = Walker(rules=self._model.game.rules, evaluator=self._model.bind(), stop=self._stop)
        return walker, MoveList.in_row(MoveList.allocate(self._depth + 1), 0)

    @functools.cached_property
    def _searcher(self) -> Searcher:
        table_bytes = table_bytes_for(Limit(depth=self._depth))
        searcher = new_searcher(self._model, table_bytes, True, {})
        searcher.stop = self._stop
        set_limit(searcher, Limit())
        return searcher

    def minimax(self, position: Position, depth: int) -> int:
        (walker, moves), (_, board) = self._walker, position.stack(depth)
        walker.nodes = walker.leaves = 0
        score = minimax(walker, board, moves, position.ply - self._root.ply, depth)
        self._count(walker.nodes, walker.leaves)
        return score

    def alphabeta(
        self, position: Position, depth: int, alpha: int = -INFINITE, beta: int = INFINITE
    ) -> int:
        """Fail-soft. Shallower searches come first, where a model can order the moves by them."""
        searcher, (_, board) = self._searcher, position.stack(depth)
        ply = position.ply - self._root.ply
        window = sorted(for_mover(board, edge) for edge in (alpha, beta))
        shallower = range(2 - depth % 2, depth, 2) if self._model.features else ()
        for each in (*shallower, depth):
            score = _search_window(searcher, board, ply, each, *window)
            self._count(searcher.nodes, 0)
        return for_mover(board, score)

    def best_root_move(self) -> int:
        """After `alphabeta` on the root itself, with the whole window."""
        return self._searcher.move

    def _count(self, nodes: int, leaves: int) -> None:
        if self._stop.raised:
            raise CancelledError
        self.nodes, self.leaves = self.nodes + nodes, self.leaves + leaves
