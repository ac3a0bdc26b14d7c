"""Iterative deepening with aspiration windows: the alpha-beta agent."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evallearn.games.board import Board, MoveList, move_code
from evallearn.models import Model
from evallearn.native import kernel
from evallearn.native.primitives import call
from evallearn.search.agent import UNLIMITED
from evallearn.search.alphabeta import ASPIRATION_DEPTH, search
from evallearn.search.frames import Frame
from evallearn.search.history import History
from evallearn.search.limit import Limit
from evallearn.search.margins import Margins, checked_margins, margin_values
from evallearn.search.scores import DECISIVE, INFINITE, MATE, MAX_PLY
from evallearn.search.state import PLY, REDUCTION_SIDE, UNKNOWN, Searcher
from evallearn.search.table import NO_MOVE, new_table

_ROOT_FRAME = 2
_FRAME_COUNT = _ROOT_FRAME + MAX_PLY + 2
_MATE_CONFIRMATION = 6  # plies searched past a proven result, in case there is a quicker one

_LARGEST_FALL = 60  # points: a score that falls further gets no more time

_LOGS = np.log(np.maximum(np.arange(REDUCTION_SIDE), 1))
_LOG_PRODUCTS = np.outer(_LOGS, _LOGS)  # by depth and move number

_DEFAULT_TABLE_BYTES = 8 << 20
_SMALLEST_TABLE_BYTES = 1 << 16
_TABLE_BYTES_PER_NODE = 128
_NODES_PER_MILLISECOND = 3000


@kernel
def _forget(searcher: Searcher) -> None:
    searcher.table.clear()
    searcher.history.clear()


def reset_frames(searcher: Searcher) -> Frame:
    for index in range(_FRAME_COUNT):
        frame = searcher.frames[index]
        frame.ply, frame.slot, frame.static_score = index - _ROOT_FRAME, 0, UNKNOWN
        frame.killer, frame.excluded, frame.is_probe = NO_MOVE, NO_MOVE, 0
    root = searcher.frames[_ROOT_FRAME]
    root.moves, root.after_null_move = searcher.move_lists, 0
    return root


def _search_in_windows(searcher: Searcher, board: Board, root: Frame, depth: int) -> None:
    """Search around the last score, widening the window on the side where it fails.

    A move that has risen above the window will be played anyway, so it is searched less deep,
    unless this is the depth that was asked for.
    """
    alpha, beta, width = -INFINITE, INFINITE, searcher.margins.aspiration
    if depth >= ASPIRATION_DEPTH and not searcher.exact and abs(searcher.score) < DECISIVE:
        width += abs(searcher.score) // 16
        alpha, beta = searcher.score - width, min(searcher.score + width, INFINITE)
        alpha = max(alpha, -INFINITE)
    shortened = 0
    most_shortened = searcher.margins.aspiration_shortening if depth < searcher.depth_limit else 0
    while True:
        score = search(searcher, board, root, alpha, beta, max(depth - shortened, 1), 0)
        if searcher.stopped or alpha < score < beta:
            return
        width += width // 2 + 1
        if score <= alpha:
            beta = (alpha + beta + 1) // 2
            alpha, shortened = max(score - width, -INFINITE), 0
        else:
            beta = min(score + width, INFINITE)
            shortened = min(shortened + (score < DECISIVE), most_shortened)


def _time_worth(searcher: Searcher, sureness: float, changes: float, fall: int) -> float:
    """With a clock, the time after which no new depth begins. Doubt of any kind adds to it."""
    margins = searcher.margins
    share = margins.time_share / 100 * (1 - margins.time_sureness * sureness / 100)
    share *= 1 + margins.time_changes * changes / 100
    share *= 1 + margins.time_fall * min(max(fall, 0), _LARGEST_FALL) / 1000
    return searcher.soft_time * share


def _has_seen_enough(searcher: Searcher, choices: int, time_worth: float) -> bool:
    if searcher.hard_time == UNLIMITED and searcher.node_limit == UNLIMITED:
        return False
    if MATE - abs(searcher.score) + _MATE_CONFIRMATION <= searcher.depth:
        return True
    return searcher.soft_time != UNLIMITED and (choices == 1 or searcher.elapsed() >= time_worth)


@kernel
def begin_search(searcher: Searcher, board: Board) -> int:
    """Start the clock, and take any move for the best. Returns how many there are."""
    searcher.begin()
    searcher.stopped, searcher.next_poll, searcher.score, searcher.is_lower_bound = 0, 2, 0, 0
    searcher.table.begin_search()
    moves = reset_frames(searcher).moves
    searcher.rules.generate(board, moves)
    choices = searcher.keep_allowed(moves)
    searcher.move = move_code(moves.moves[0])
    return choices


@kernel
def search_depth(searcher: Searcher, board: Board, depth: int) -> None:
    """One iteration, which starts from the move and the score that the searcher holds."""
    searcher.root_depth = depth
    _search_in_windows(searcher, board, searcher.frames[_ROOT_FRAME], depth)
    if not searcher.stopped:
        searcher.depth = depth


@kernel
def search_for_mate(searcher: Searcher, board: Board, plies: int) -> None:
    """Try every move for a win within `plies`. Without one, the searcher's answer stays."""
    was_exact = searcher.exact
    searcher.exact, searcher.root_depth = 1, plies
    search(searcher, board, searcher.frames[_ROOT_FRAME], MATE - plies - 1, INFINITE, plies, 0)
    searcher.exact = was_exact


@kernel
def _choose(searcher: Searcher, board: Board) -> None:
    choices = begin_search(searcher, board)
    changes, usual_score = 0.0, 0  # of the best move and of the score, over the latest depths
    for depth in range(1, searcher.depth_limit + 1):
        nodes_before, move_before = searcher.nodes, searcher.move
        search_depth(searcher, board, depth)
        if searcher.stopped:
            break
        if searcher.report_address:
            call(searcher.report_address, searcher)
        changes = changes / 2 + (searcher.move != move_before)
        usual_score = searcher.score if depth == 1 else (2 * usual_score + searcher.score) // 3
        sureness = searcher.best_move_nodes / (searcher.nodes - nodes_before)
        worth = _time_worth(searcher, sureness, changes, usual_score - searcher.score)
        if _has_seen_enough(searcher, choices, worth):
            break


def table_bytes_for(limit: Limit) -> int:
    """A table no larger than the limit can fill: it stays in cache, and is quick to clear."""
    nodes = min(
        limit.nodes or UNLIMITED,
        4 ** (limit.depth + 1) if limit.depth else UNLIMITED,
        int(limit.movetime * _NODES_PER_MILLISECOND) if limit.movetime else UNLIMITED,
    )
    return min(max(nodes * _TABLE_BYTES_PER_NODE, _SMALLEST_TABLE_BYTES), _DEFAULT_TABLE_BYTES)


def new_searcher(
    model: Model, table_bytes: int, exact: bool, overrides: Mapping[str, int]
) -> Searcher:
    """An alpha-beta agent for one thread. The caller supplies `stop`, `random` and the limit."""
    searcher = Searcher(
        choose_address=_choose.address,
        forget_address=_forget.address,
        rules=model.game.rules,
        evaluator=model.bind(),
        table=new_table(table_bytes),
        history=History.allocate_for_random_access(1),
        margins=Margins(),
        frames=Frame.allocate(_FRAME_COUNT),
        move_lists=MoveList.allocate(MAX_PLY + 1),
        exact=exact,
    )
    set_margins(searcher, margin_values(model.game, overrides))
    return searcher


def set_margins(searcher: Searcher, values: Mapping[str, int]) -> None:
    """Change some margins, between searches."""
    margins = searcher.margins
    for name, value in checked_margins(values).items():
        setattr(margins, name, value)
    searcher.table.shared_depth = margins.shared_table_depth
    amounts: Any = margins.reduction_base + margins.reduction_slope * _LOG_PRODUCTS
    searcher.reductions = np.minimum(amounts, MAX_PLY * PLY).astype(np.int16)
