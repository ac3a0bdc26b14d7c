"""Parallel minimax and alpha-beta on two threads against one compiled search, by both cutoffs."""

import time
from collections.abc import Callable
from typing import Any

from evallearn import Model, get_game
from evallearn.cli.output import table
from evallearn.models.opening import open_model
from evallearn.native.threads import StopFlag
from evallearn.search.subtrees import Subtrees
from evallearn.storage import shipped_path
from evallearn.textbook import ParallelSearch

JOBS, ROUNDS = 2, 3
MINIMAX_DEPTH, ALPHABETA_DEPTH, ALPHABETA_POSITIONS = 5, 7, 8
DEPTH_CUTOFFS, DIVIDE_CUTOFFS = (1, 2, 3), (1, 2, 8, 32)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def speed_up(name: str, alone: Callable[[], int], divided: Callable[[], int]) -> tuple[float, int]:
    """The two take turns, and each is judged by its median. Returns the time and value alone."""
    rounds = [(timed(alone), timed(divided)) for _ in range(ROUNDS)]
    (one, value), (two, same) = (sorted(runs)[ROUNDS // 2] for runs in zip(*rounds, strict=True))
    assert value == same, (value, same)
    print(f"{name}: {one:.2f} s undivided, {two:.2f} s on {JOBS} threads: {one / two:.2f}×")
    return one, value


def minimax(model: Model) -> None:
    root = model.game.position()

    def alone() -> int:
        return Subtrees(model, root, MINIMAX_DEPTH, StopFlag()).minimax(root, MINIMAX_DEPTH)

    def divided(**cutoffs: int) -> int:
        return ParallelSearch(root, MINIMAX_DEPTH, model, jobs=JOBS, **cutoffs).minimax().value

    def cell(depth_cutoff: int, divide_cutoff: int) -> str:
        seconds, same = timed(
            lambda: divided(depth_cutoff=depth_cutoff, divide_cutoff=divide_cutoff)
        )
        assert same == value, (same, value)
        return f"{one / seconds:.2f}×"

    ParallelSearch(root, 1, model).minimax()  # compiles
    one, value = speed_up(f"minimax, depth {MINIMAX_DEPTH}", alone, divided)
    rows = [[depth, *(cell(depth, each) for each in DIVIDE_CUTOFFS)] for depth in DEPTH_CUTOFFS]
    print("\n".join(table([["depth cutoff \\ divide cutoff", *DIVIDE_CUTOFFS], *rows])))


def alphabeta(model: Model) -> None:
    """Several positions, since one tree's size turns on luck in ordering its moves."""
    fens = shipped_path("data/openings/chess.txt").read_text().splitlines()[:ALPHABETA_POSITIONS]
    roots = [model.game.position(fen) for fen in fens]
    ParallelSearch(roots[0], 1, model).alphabeta()  # compiles
    searches = [ParallelSearch(root, ALPHABETA_DEPTH, model, jobs=JOBS) for root in roots]
    speed_up(
        f"alpha-beta, depth {ALPHABETA_DEPTH}, {len(roots)} positions",
        lambda: sum(each.undivided_alphabeta().value for each in searches),
        lambda: sum(each.alphabeta().value for each in searches),
    )


if __name__ == "__main__":
    shipped = open_model("default", get_game("chess"))
    minimax(shipped)
    alphabeta(shipped)
