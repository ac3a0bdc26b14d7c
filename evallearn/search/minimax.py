"""Plain minimax, compiled: every node to a fixed depth, with nothing pruned or remembered."""

from evallearn.games.board import PLAYING, Board, MoveList, Rules
from evallearn.models.evaluator import Evaluator
from evallearn.native import Array, Struct, kernel, sized
from evallearn.native.threads import StopFlag
from evallearn.search.scores import INFINITE, final_score, for_mover


class Walker(Struct):
    """One thread's evaluator and counts."""

    rules: Rules
    evaluator: Evaluator
    stop: StopFlag
    nodes: int
    leaves: int
    padding: Array[int] = sized(16)  # keeps another thread's walker off this cache line


def _leaf_score(walker: Walker, board: Board, moves: MoveList, ply: int, depth: int) -> int:
    """The first player's score; or INFINITE, with `moves` filled, if the search goes on."""
    rules = walker.rules
    if board.ending != PLAYING or rules.generate(board, moves) == 0:
        return for_mover(board, final_score(rules, board, ply))
    if rules.repetitions(board) >= 2:
        return 0
    return walker.evaluator.score(board) if depth == 0 else INFINITE


@kernel
def minimax(walker: Walker, board: Board, moves: MoveList, ply: int, depth: int) -> int:
    """The first player's score. It is meaningless once `stop` has been raised."""
    walker.nodes += 1
    best = _leaf_score(walker, board, moves, ply, depth)
    if best != INFINITE:
        walker.leaves += 1
        return best
    if walker.stop.is_raised():
        return 0
    best = -INFINITE if board.side == 0 else INFINITE
    for index in range(moves.count):
        child = walker.rules.play(board, moves.moves[index])
        score = minimax(walker, child, moves.following(), ply + 1, depth - 1)
        best = max(best, score) if board.side == 0 else min(best, score)
    return best
