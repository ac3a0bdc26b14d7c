"""The searches that are deepened from Python: for several best lines, and for a mate."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from evallearn.games import Board, Position
from evallearn.native.clock import python_now
from evallearn.players.built_in import SearchSeat
from evallearn.players.player import Choice
from evallearn.search.agent import STACK_ROOM, UNLIMITED, allow_moves, set_limit
from evallearn.search.deepening import begin_search, search_depth, search_for_mate
from evallearn.search.limit import Limit
from evallearn.search.scores import MATE
from evallearn.search.table import new_table

Reporter = Callable[[Sequence[Choice]], None]

_PROOF_TABLE_BYTES = 1 << 22
_NODES_PER_PROOF_NODE = 5  # the selective search gets the rest


def best_lines(
    seat: SearchSeat, position: Position, limit: Limit, moves: list[int], count: int,
    report: Reporter,
) -> list[Choice]:  # fmt: skip
    """The `count` best of `moves`, best first, by the last depth that was finished for them all."""
    _, board = position.stack(STACK_ROOM)
    set_limit(seat.agent, limit)
    with seat.helped(board):
        return _deepen_lines(seat, board, moves, count, report)


def _deepen_lines(
    seat: SearchSeat, board: Board, moves: list[int], count: int, report: Reporter
) -> list[Choice]:
    searcher = seat.agent
    begin_search(searcher, board)
    lines: list[Choice] = []
    for depth in range(1, searcher.depth_limit + 1):
        found, left = list[Choice](), list(moves)
        while left and len(found) < count:
            earlier = next((line for line in lines if line.move in left), Choice(left[0]))
            searcher.move, searcher.score = earlier.move, earlier.score or 0
            allow_moves(searcher, left)
            search_depth(searcher, board, depth)
            if searcher.stopped:
                return [replace(line, nodes=seat.answer().nodes) for line in lines]
            found.append(seat.answer())
            left.remove(searcher.move)
        found.sort(key=lambda line: -(line.score or 0))
        nodes = seat.answer().nodes
        lines = [replace(line, nodes=nodes) for line in found]
        report(lines)
        has_clock = searcher.soft_time != UNLIMITED
        if has_clock and python_now(searcher.clock) - searcher.started >= searcher.soft_time // 2:
            break
    return lines


def find_mate(
    seat: SearchSeat, position: Position, limit: Limit, plies: int, report: Reporter
) -> Choice:
    """Search until a win within `plies` is found or ruled out, or the limit is reached.

    The selective search finds most mates far sooner, but prunes some, such as those by zugzwang.
    So it takes turns with one that tries every move.
    """
    searcher, (_, board) = seat.agent, position.stack(STACK_ROOM)
    set_limit(searcher, limit)
    begin_search(searcher, board)
    table, proof_table = searcher.table, new_table(_PROOF_TABLE_BYTES)
    plies = min(plies, searcher.depth_limit)
    depth = ruled_out = proof_nodes = 0
    while ruled_out < plies and searcher.score < MATE - plies and not searcher.stopped:
        nodes = searcher.nodes
        is_behind = depth <= ruled_out + 1 or nodes <= _NODES_PER_PROOF_NODE * proof_nodes
        if is_behind and depth < searcher.depth_limit:
            depth += 1
            search_depth(searcher, board, depth)
            if not searcher.stopped:
                report([seat.answer()])
        else:
            ruled_out = min(ruled_out + 2 if ruled_out else 1, plies)
            searcher.table = proof_table  # its scores lack quiescence, and would mislead the other
            search_for_mate(searcher, board, ruled_out)
            searcher.table = table
            proof_nodes += searcher.nodes - nodes
    return seat.answer()
