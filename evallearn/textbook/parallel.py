"""Searching one position on several cores: Python divides the top, and compiled code the rest."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from evallearn.errors import InputError, require_range
from evallearn.games import Position
from evallearn.models import Model
from evallearn.models.opening import open_model
from evallearn.native.threads import StopFlag, job_count
from evallearn.search.limit import Limit
from evallearn.search.scores import INFINITE
from evallearn.search.subtrees import Subtrees
from evallearn.textbook.forkjoin import ForkJoinPool
from evallearn.textbook.state import MAX

DEPTH_CUTOFF, DIVIDE_CUTOFF = 2, 2
_MAX_DEPTH_CUTOFF = 8
_ORDERING_SHORTFALL = 2  # plies by which the search that orders a node's moves is shallower

_Best = tuple[int, int | None]  # MAX's value, and the move that reaches it


@dataclass(frozen=True)
class Found:
    """The value and best move that a compiled search found, and how many nodes it took."""

    value: int  # MAX's, on the scale of `model_score`
    move: int | None
    nodes: int
    leaves: int | None  # the compiled alpha-beta does not count them


class ParallelSearch:
    """One exact search of `root`, to `depth` plies, on `jobs` threads.

    depth_cutoff: positions this many plies below the root go whole to the compiled search.
    divide_cutoff: a list of this many moves or fewer is not halved again, but left to one task.
    on_progress: called from any thread with the count of nodes so far.
    """

    def __init__(
        self,
        root: Position,
        depth: int,
        model: Model,
        *,
        jobs: int | None = None,
        depth_cutoff: int = DEPTH_CUTOFF,
        divide_cutoff: int = DIVIDE_CUTOFF,
        on_progress: Callable[[int], None] = lambda nodes: None,
    ) -> None:
        Limit(depth=depth)
        require_range("the depth cutoff", depth_cutoff, 1, _MAX_DEPTH_CUTOFF)
        require_range("the divide cutoff", divide_cutoff, 1)
        if root.game.has_dice:
            raise InputError(f"{root.game.name} has dice; search it by expectiminimax or star1")
        self._root, self._depth, self._model = root, int(depth), open_model(model, root.game)
        self._jobs, self._on_progress = job_count(jobs), on_progress
        self._depth_cutoff, self._divide_cutoff = depth_cutoff, divide_cutoff

    def minimax(self) -> Found:
        """Fork-join minimax. It visits the same nodes as plain minimax, and picks the same move."""
        value, move = self._run(lambda: self._minimax(self._root, self._depth))
        return Found(value, move, self._nodes(), sum(each.leaves for each in self._all_subtrees()))

    def alphabeta(self) -> Found:
        """The first move alone, then the rest together. Nodes, and ties, depend on timing."""
        best = self._run(lambda: self._alphabeta(self._root, self._depth, -INFINITE, INFINITE))
        return Found(*best, self._nodes(), None)

    def undivided_alphabeta(self) -> Found:
        """The compiled alpha-beta on one thread, for comparison."""

        def search_whole() -> _Best:
            subtrees = self._subtrees()
            if self._root.is_over():
                return subtrees.minimax(self._root, 0), None
            return subtrees.alphabeta(self._root, self._depth), subtrees.best_root_move()

        return Found(*self._run(search_whole), self._nodes(), None)

    def _minimax(self, position: Position, depth: int) -> _Best:
        if self._goes_whole(position, depth):
            return self._subtrees().minimax(position, depth), None
        self._count_node()
        moves = position.legal_moves()
        values = self._pool.map(
            lambda move: self._minimax(position.play(move), depth - 1)[0],
            moves,
            self._divide_cutoff,
        )
        best = max(values) if position.side == MAX else min(values)
        return best, moves[values.index(best)]

    def _alphabeta(self, position: Position, depth: int, alpha: int, beta: int) -> _Best:
        if position.is_over():
            return self._subtrees().minimax(position, 0), None
        if self._goes_whole(position, depth):
            return self._subtrees().alphabeta(position, depth, alpha, beta), None
        self._count_node()
        best: _Best = (-INFINITE if position.side == MAX else INFINITE, None)
        lock = threading.Lock()

        def search_child(child: Position) -> None:
            nonlocal alpha, beta, best
            with lock:
                low, high = alpha, beta
            if low >= high:
                return
            value = None if child is eldest else self._scout(position, child, depth - 1, low, high)
            if value is None:
                value, _ = self._alphabeta(child, depth - 1, low, high)
            with lock:
                if position.side == MAX and value > best[0]:
                    best, alpha = (value, child.last_move), max(alpha, value)
                elif position.side != MAX and value < best[0]:
                    best, beta = (value, child.last_move), min(beta, value)

        eldest, *younger = self._ordered_children(position, depth)
        search_child(eldest)  # its value narrows the window for the rest, or cuts them all
        if alpha < beta:
            self._pool.map(search_child, younger, self._divide_cutoff)
        return best

    def _scout(
        self, parent: Position, child: Position, depth: int, alpha: int, beta: int
    ) -> int | None:
        """A bound outside the window, if a cheap null-window search finds one."""
        if child.is_over() or depth == 0:
            return None
        edge = alpha if parent.side == MAX else beta - 1
        value = self._subtrees().alphabeta(child, depth, edge, edge + 1)
        return None if alpha < value < beta else value

    def _ordered_children(self, position: Position, depth: int) -> list[Position]:
        children = [position.play(move) for move in position.legal_moves()]
        shallow = max(depth - 1 - _ORDERING_SHORTFALL, 0)
        guesses = self._pool.map(
            lambda child: self._subtrees().alphabeta(child, shallow), children, self._divide_cutoff
        )
        order = sorted(range(len(children)), key=guesses.__getitem__, reverse=position.side == MAX)
        return [children[index] for index in order]

    def _goes_whole(self, position: Position, depth: int) -> bool:
        return depth == 0 or self._depth - depth >= self._depth_cutoff or position.is_over()

    def _run(self, work: Callable[[], _Best]) -> _Best:
        self._stop = StopFlag()
        self._pool = ForkJoinPool(self._jobs, self._stop)
        self._by_thread: dict[int, Subtrees] = {}
        return self._pool.run(work)

    def _subtrees(self) -> Subtrees:
        thread = threading.get_ident()
        if thread not in self._by_thread:
            self._by_thread[thread] = Subtrees(self._model, self._root, self._depth, self._stop)
        return self._by_thread[thread]

    def _all_subtrees(self) -> list[Subtrees]:
        return list(self._by_thread.values())

    def _count_node(self) -> None:
        self._subtrees().nodes += 1
        self._on_progress(self._nodes())

    def _nodes(self) -> int:
        return sum(each.nodes for each in self._all_subtrees())
