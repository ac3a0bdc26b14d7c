"""Counting and recording a search from outside, so that the algorithms need no bookkeeping."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from math import inf
from typing import Any, Self, TypeVar, cast

from evallearn.games import CHANCE
from evallearn.textbook.state import MIN, State

F = TypeVar("F", bound=Callable[..., float])

_REPORT_INTERVAL = 1024  # nodes
_active: ContextVar["Trace | None"] = ContextVar("trace", default=None)


@dataclass(slots=True)
class Visit:
    """One call of an algorithm. The value and the window are MAX's."""

    state: State
    depth: float
    window: tuple[float, float] | None  # alpha and beta on entry, if the algorithm has them
    value: float = 0
    children: "list[Visit]" = field(default_factory=list)
    expanded: bool = False  # whether any child was visited, recorded or not

    @property
    def is_leaf(self) -> bool:
        """Whether it was evaluated. A node that a table answered is neither this nor expanded."""
        return not self.expanded and (self.depth == 0 or self.state.is_over())

    def best_move(self) -> int | None:
        """The first move that reached the value. Later ones that match it may be mere bounds."""
        if self.state.side == CHANCE:
            return None
        return next((x.state.last_move for x in self.children if x.value == self.value), None)


class Trace:
    """`with Trace() as trace:` counts the calls of traced algorithms in this thread.

    `root` is the last search that finished, with its visits down to `levels` plies.
    `on_progress` is called now and then with the count of nodes.
    """

    def __init__(self, levels: float = 1, on_progress: Callable[[int], None] | None = None) -> None:
        self.levels = levels
        self.nodes = 0  # the root included
        self.leaves = 0
        self.height = 0  # the plies of the longest line visited
        self.root: Visit | None = None
        self._on_progress = on_progress
        self._line: list[Visit] = []

    def __enter__(self) -> Self:
        self._token = _active.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _active.reset(self._token)

    def _open(self, visit: Visit) -> None:
        ply = len(self._line)
        if ply > 0:
            self._line[-1].expanded = True
        if 0 < ply <= self.levels:
            self._line[-1].children.append(visit)
        self._line.append(visit)
        self.nodes, self.height = self.nodes + 1, max(self.height, ply)
        if self._on_progress and self.nodes % _REPORT_INTERVAL == 0:
            self._on_progress(self.nodes)


def traced(algorithm: F) -> F:
    """Let a `Trace` see a recursive `algorithm(state, ...)` that returns MAX's value.

    Its parameters `depth`, `alpha` and `beta` are recorded, if it has them.
    """
    return _with_tracing(algorithm, for_mover=False)


def traced_for_mover(algorithm: F) -> F:
    """As `traced`, for an algorithm with no window, whose value belongs to the side to move."""
    return _with_tracing(algorithm, for_mover=True)


def _with_tracing(algorithm: F, for_mover: bool) -> F:
    parameters = inspect.signature(algorithm).parameters
    names, has_window = list(parameters), {"alpha", "beta"} <= set(parameters)
    defaults = {"depth": inf} | {name: each.default for name, each in parameters.items()}

    @functools.wraps(algorithm)
    def run(*arguments: Any, **keywords: Any) -> float:
        trace = _active.get()
        if trace is None:
            return algorithm(*arguments, **keywords)
        given = {**defaults, **keywords}
        given.update(zip(names, arguments, strict=False))
        state = given[names[0]]
        flipped = for_mover and state.side == MIN
        window = (given["alpha"], given["beta"]) if has_window else None
        visit = Visit(state, given["depth"], window)
        trace._open(visit)
        try:
            value = algorithm(*arguments, **keywords)
        finally:
            trace._line.pop()
        visit.value = -value if flipped else value
        trace.leaves += visit.is_leaf
        if not trace._line:
            trace.root = visit
        return value

    return cast(F, run)
