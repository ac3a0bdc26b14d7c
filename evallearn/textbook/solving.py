"""`solve` and `compare`: the algorithms by name, counted and timed."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any

from evallearn.errors import InputError, require_range, unknown_name
from evallearn.games import Game, Position, get_game
from evallearn.games.position_text import as_position
from evallearn.models import Model
from evallearn.models.opening import open_model
from evallearn.progress import progress_bar
from evallearn.search.limit import MAX_DEPTH, Limit
from evallearn.storage import PathLike
from evallearn.textbook.chance import expectiminimax, star1
from evallearn.textbook.drawing import Drawing
from evallearn.textbook.parallel import DEPTH_CUTOFF, DIVIDE_CUTOFF, Found, ParallelSearch
from evallearn.textbook.plain import alphabeta, fail_hard_alphabeta, minimax, negamax
from evallearn.textbook.problem import Problem, game_problem, tree_problem
from evallearn.textbook.refined import iterative_deepening, ordered_alphabeta, table_alphabeta
from evallearn.textbook.svg import as_svg
from evallearn.textbook.trace import Trace
from evallearn.textbook.tree import Tree

_READABLE: dict[str, Callable[..., float]] = {
    "minimax": minimax,
    "negamax": negamax,
    "alphabeta": alphabeta,
    "fail-hard": fail_hard_alphabeta,
    "ordered": ordered_alphabeta,
    "table": table_alphabeta,
    "deepening": iterative_deepening,
    "expectiminimax": expectiminimax,
    "star1": star1,
}
_COMPILED: dict[str, Callable[[ParallelSearch], Found]] = {
    "compiled": ParallelSearch.undivided_alphabeta,
    "parallel-minimax": ParallelSearch.minimax,
    "parallel-alphabeta": ParallelSearch.alphabeta,
}
_WITH_CHANCE = ("expectiminimax", "star1")
ALGORITHMS = (*_READABLE, *_COMPILED)


@dataclass(frozen=True)
class Solution:
    """What one algorithm found, and what it cost."""

    algorithm: str
    value: float  # for the first player, who is MAX
    unit: str  # "utility", "expected utility" or "points"
    move: str | None  # None at a chance node, or if the game is over
    nodes: int  # the root included
    leaves: int | None  # None from the compiled alpha-beta, which does not count them
    depth: int | None  # plies of the longest line; None from a compiled search with no depth
    seconds: float
    drawing: Drawing | None = field(default=None, repr=False)  # None from a compiled search

    @property
    def branching_factor(self) -> float | None:
        """The effective one: that of a uniform tree with as many nodes and the same depth."""
        if not self.depth:
            return None
        low, high = 0.0, math.pow(self.nodes, 1 / self.depth)
        while high - low > 1e-9 * high:
            middle = (low + high) / 2
            too_few = sum(middle**ply for ply in range(self.depth + 1)) < self.nodes
            low, high = (middle, high) if too_few else (low, middle)
        return round(high, 4)

    def text(self) -> str:
        """The search tree as indented lines."""
        return self._drawn().text()

    def svg(self) -> str:
        """The search tree as an SVG document."""
        return as_svg(self._drawn())

    def _drawn(self) -> Drawing:
        if self.drawing is None:
            raise InputError(f"{self.algorithm} runs compiled, and leaves no tree to draw")
        return self.drawing

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "drawing"}
        return fields | {"branching_factor": self.branching_factor}


def solve(
    game: str | Game | Tree,
    position: Position | str | None = None,
    *,
    algorithm: str | None = None,
    **options: Any,
) -> Solution:
    """Search by one algorithm: by default alphabeta.

    The default is table for a game searched to its end, deepening with a `movetime`, and star1
    where there is chance. The options are those of `compare`.
    """
    return compare(game, position, algorithms=[algorithm or "default"], **options)[0]


def compare(
    game: str | Game | Tree,
    position: Position | str | None = None,
    *,
    algorithms: str | Sequence[str] = "all",
    depth: int | None = None,
    movetime: float | None = None,
    model: Model | PathLike = "material",
    levels: int | None = None,
    jobs: int | None = None,
    depth_cutoff: int = DEPTH_CUTOFF,
    divide_cutoff: int = DIVIDE_CUTOFF,
    progress: bool = False,
) -> list[Solution]:
    """Search a game's position, or a tree, by each of several algorithms.

    Args:
        algorithms: Their names, or "all" for all that apply.
        depth: Decisions to look ahead, after which `model` scores. By default, to the game's end.
        movetime: Milliseconds for "deepening", the one algorithm that has a clock.
        levels: Plies kept for drawing: by default all of a tree, and two of a game.
        jobs: As in `ParallelSearch`. So are `depth_cutoff` and `divide_cutoff`.

    Returns:
        One solution for each algorithm.

    Raises:
        InputError: An algorithm is unknown or does not apply, or the search is too large.
    """
    Limit(depth=depth, movetime=movetime)
    if isinstance(game, Tree):
        if position is not None:
            raise InputError("a tree is searched from its root, and takes no position")
        problem = tree_problem(game, depth or inf)
    else:
        game = get_game(game)
        root, timed = as_position(game, position), movetime is not None
        problem = game_problem(root, depth or inf, open_model(model, game), timed)
    if levels is None:
        levels = MAX_DEPTH if isinstance(game, Tree) else 2
    require_range("levels", levels, 1, MAX_DEPTH)
    division = {"jobs": jobs, "depth_cutoff": depth_cutoff, "divide_cutoff": divide_cutoff}
    solutions = []
    for name in _chosen(problem, algorithms, depth, movetime):
        with progress_bar(progress, None, " nodes", name, unit_scale=True, leave=False) as bar:
            if name in _COMPILED:
                solutions.append(_run_compiled(problem, name, division, bar))
            else:
                solutions.append(_run_readable(problem, name, movetime, levels, bar))
    return solutions


def _chosen(
    problem: Problem, algorithms: str | Sequence[str], depth: int | None, movetime: float | None
) -> list[str]:
    """The algorithms named, each checked before any is run."""
    usable = [name for name in ALGORITHMS if (name in _WITH_CHANCE) == problem.has_chance]
    sets = {
        "all": [x for x in usable if problem.compiled or x in _READABLE],
        "default": [_default(problem, movetime)],
    }
    given = algorithms.split(",") if isinstance(algorithms, str) else algorithms
    names = [name for each in given for name in sets.get(each.strip(), [each.strip()])]
    for name in names:
        if name not in ALGORITHMS:
            raise unknown_name("algorithm", name, [*ALGORITHMS, "all"])
        if problem.has_chance and name not in _WITH_CHANCE:
            raise InputError(f"{name} cannot search chance nodes; use expectiminimax or star1")
        if name in _COMPILED and problem.compiled is None:
            raise InputError(f"{name} runs on a game's compiled rules, which a tree does not have")
        if movetime is not None and name != "deepening" and (depth is None or len(names) == 1):
            raise InputError(f"only deepening searches against a clock; give {name} a depth")
    return list(dict.fromkeys(names))


def _default(problem: Problem, movetime: float | None) -> str:
    if problem.has_chance:
        return "star1"
    if movetime is not None:
        return "deepening"
    is_whole_game = problem.depth == inf and not isinstance(problem.state, Tree)
    return "table" if is_whole_game else "alphabeta"


def _run_readable(
    problem: Problem, name: str, movetime: float | None, levels: int, bar: Any
) -> Solution:
    extras: dict[str, dict[str, Any]] = {
        "ordered": {"guess": problem.guess},
        "deepening": {"seconds": inf if movetime is None else movetime / 1000},
        "star1": {"bounds": problem.bounds},
    }
    depth = min(problem.depth, MAX_DEPTH) if name == "deepening" else problem.depth
    began = time.perf_counter()
    with Trace(levels, lambda nodes: bar.update(nodes - bar.n)) as trace:
        _READABLE[name](problem.state, depth, problem.evaluate, **extras.get(name, {}))
    seconds = time.perf_counter() - began
    assert trace.root is not None
    move = trace.root.best_move()
    return Solution(
        name, trace.root.value, problem.unit, _move_text(problem, move), trace.nodes, trace.leaves,
        trace.height, seconds, Drawing(trace.root, problem.side_names, problem.unit),
    )  # fmt: skip


def _run_compiled(problem: Problem, name: str, division: dict[str, Any], bar: Any) -> Solution:
    assert problem.compiled is not None
    root, model = problem.compiled
    depth = None if problem.depth == inf else int(problem.depth)
    _COMPILED[name](ParallelSearch(root, 1, model, **division))  # compiles, before the timing
    search = ParallelSearch(
        root, depth or MAX_DEPTH, model, on_progress=lambda n: bar.update(n - bar.n), **division
    )
    began = time.perf_counter()
    found = _COMPILED[name](search)
    seconds = time.perf_counter() - began
    value, move = problem.from_compiled(found.value), _move_text(problem, found.move)
    return Solution(name, value, problem.unit, move, found.nodes, found.leaves, depth, seconds)


def _move_text(problem: Problem, move: int | None) -> str | None:
    return None if move is None else problem.state.move_text(move)
