"""Expectiminimax for games with dice: alpha-beta at moves, and Star1 and Star2 at rolls.

A value is the first player's expected result, from 0 to 1. Depth counts the players' moves, and the
rolls that lead straight to another roll. A search in the window (alpha, beta) returns v, where the
true value is at most v if v <= alpha, at least v if v >= beta, and otherwise v.
"""

import numpy as np

from evallearn.games.board import (
    CHANCE,
    MAX_MOVES,
    MAX_PRIORITY,
    PLAYING,
    Board,
    MoveList,
    move_code,
    move_priority,
    with_priority,
)
from evallearn.models import Model
from evallearn.models.evaluator import Evaluator
from evallearn.native import Array, Pointer, Struct, UInt32, kernel, sized
from evallearn.native.primitives import call, clear_bytes, elements_from, local
from evallearn.search.agent import UNLIMITED, Agent
from evallearn.search.scores import MAX_PLY, for_mover, result_of_score, score_of_result

_WORST, _BEST = 0.0, 1.0
_NO_ALPHA, _NO_BETA = -1.0, 2.0

# Unless the search is exact, only so many of the moves that look best are searched deeper.
_ROOT_WIDTH, _INNER_WIDTH = 8, 2
_GROWTH = 32  # about how many times the nodes of one depth the next needs, to be of any use
_POLL_INTERVAL = 32
_REPLY_SLOTS = 256


class Frame(Struct):
    """One ply of the line being searched. Its lists start where those of the ply before end."""

    ply: int
    moves: MoveList
    bounds: Pointer[float]  # at a chance node, the least and the most that each roll may be worth
    reply_slot: int  # of the roll that led here


class DiceSearcher(Agent):
    evaluator: Evaluator
    move_lists: MoveList
    bounds: Pointer[float]
    exact: int  # 1: search every move, for the depth-limited expectiminimax value
    report_address: int  # `report(searcher)` is called after each finished depth
    value: float  # of the chosen move
    estimates: int  # leaves scored by the model at this depth; with none, deeper is no better
    next_poll: int
    stopped: int
    # By side and roll, the move that was last best. It is often best in a neighbouring position.
    replies: Array[UInt32] = sized(2 * _REPLY_SLOTS)

    def visit(self) -> None:
        """Count a node. Depth 1 always finishes."""
        self.nodes += 1
        if self.nodes >= self.next_poll:
            interval = 1 if self.evaluator.calls_python else _POLL_INTERVAL
            self.next_poll = min(self.nodes + interval, self.node_limit)
            self.stopped = self.depth > 0 and self.must_stop()

    def static_value(self, board: Board) -> float:
        if board.ending != PLAYING:
            return self.rules.share(self.rules.outcome(board))
        self.estimates += 1
        return result_of_score(self.evaluator.score(board))


def _after(
    agent: DiceSearcher, board: Board, frame: Frame, move: int, alpha: float, beta: float,
    depth: int, probing: int,
) -> float:  # fmt: skip
    """The value after a move or a roll. A probe tries just one reply, so it gives a bound."""
    if agent.stopped:
        return 0.5
    agent.visit()
    child = agent.rules.play(board, move)
    if board.side == CHANCE and child.side == CHANCE:
        depth -= 1  # or else a run of rolls would never end
    is_leaf = depth == 0 or frame.ply + 1 >= MAX_PLY
    if is_leaf and not agent.exact:
        return agent.static_value(child)
    following = local(Frame)
    following.ply, following.moves = frame.ply + 1, frame.moves.following()
    following.bounds = elements_from(frame.bounds, 2 * frame.moves.count)
    following.reply_slot = 2 * (move & (_REPLY_SLOTS - 1)) + (child.side & 1)
    final = agent.rules.final_result(child, following.moves)
    if final >= 0:
        return final
    if is_leaf:
        return agent.static_value(child)
    if child.side == CHANCE:
        return _average(agent, child, following, alpha, beta, depth)
    return _decide(agent, child, following, alpha, beta, depth, probing)


def _ranked(board: Board, move: int, value: float) -> int:
    """The move, with a priority that grows with its value to the mover."""
    return with_priority(move, int(MAX_PRIORITY * (1.0 - value if board.side == 1 else value)))


def _bring_forward(moves: MoveList, start: int, index: int) -> None:
    move = moves.moves[index]
    for later in range(index, start, -1):
        moves.moves[later] = moves.moves[later - 1]
    moves.moves[start] = move


def _sort_best(moves: MoveList, width: int) -> None:
    """Put the `width` moves of highest priority first, in order. Equals keep their order."""
    for start in range(width):
        best = start
        for index in range(start + 1, moves.count):
            if move_priority(moves.moves[index]) > move_priority(moves.moves[best]):
                best = index
        _bring_forward(moves, start, best)


def _order(agent: DiceSearcher, board: Board, frame: Frame, depth: int, probing: int) -> int:
    """Put the likeliest moves first. Returns how many to search."""
    moves = frame.moves
    width = 1 if probing else moves.count
    if depth == 1:
        for index in range(moves.count):
            if move_code(moves.moves[index]) == agent.replies[frame.reply_slot]:
                _bring_forward(moves, 0, index)
                break
    elif moves.count > 1:
        estimates = agent.estimates
        for index in range(moves.count):
            value = _after(agent, board, frame, moves.moves[index], _NO_ALPHA, _NO_BETA, 0, 0)
            moves.moves[index] = _ranked(board, moves.moves[index], value)
        agent.estimates = estimates
        width = width if agent.exact else min(width, _INNER_WIDTH)
        _sort_best(moves, width)
    return width


@kernel
def _decide(
    agent: DiceSearcher, board: Board, frame: Frame, alpha: float, beta: float, depth: int,
    probing: int,
) -> float:  # fmt: skip
    best, best_move = _NO_ALPHA if board.side == 0 else _NO_BETA, 0
    for index in range(_order(agent, board, frame, depth, probing)):
        move = frame.moves.moves[index]
        value = _after(agent, board, frame, move, alpha, beta, depth - 1, 0)
        if board.side == 0 and value > best:
            best, best_move, alpha = value, move, max(alpha, value)
        elif board.side == 1 and value < best:
            best, best_move, beta = value, move, min(beta, value)
        if alpha >= beta or agent.stopped:
            break
    if not probing:
        agent.replies[frame.reply_slot] = move_code(best_move)
    return best


@kernel
def _average(
    agent: DiceSearcher, board: Board, frame: Frame, alpha: float, beta: float, depth: int
) -> float:
    """The mean lies from `least` to `most`, which close in until it is known or of no interest."""
    rolls, bounds, ways = frame.moves, frame.bounds, 0
    for index in range(rolls.count):
        ways += move_priority(rolls.moves[index])
        bounds[2 * index], bounds[2 * index + 1] = _WORST, _BEST
    least, most = _WORST, _BEST

    # Star2: a player can do at least as well as any one reply to each roll.
    for index in range(rolls.count if alpha >= _WORST or beta <= _BEST else 0):
        roll = rolls.moves[index]
        chance, mover = move_priority(roll) / ways, agent.rules.play(board, roll).side
        if mover == 0 and beta <= _BEST:
            enough = _WORST + (beta - least) / chance
            bounds[2 * index] = _after(agent, board, frame, roll, _NO_ALPHA, enough, depth, 1)
            least += chance * (bounds[2 * index] - _WORST)
        elif mover == 1 and alpha >= _WORST:
            enough = _BEST + (alpha - most) / chance
            bounds[2 * index + 1] = _after(agent, board, frame, roll, enough, _NO_BETA, depth, 1)
            most += chance * (bounds[2 * index + 1] - _BEST)
        if least >= beta or most <= alpha:
            return least if least >= beta else most

    # Star1: search each roll in the window within which it could still matter.
    for index in range(rolls.count):
        chance = move_priority(rolls.moves[index]) / ways
        least -= chance * bounds[2 * index]
        most -= chance * bounds[2 * index + 1]
        low, high = (alpha - most) / chance, (beta - least) / chance
        value = _after(agent, board, frame, rolls.moves[index], low, high, depth, 0)
        least, most = least + chance * value, most + chance * value
        if value <= low:
            return min(most, alpha)
        if value >= high:
            return max(least, beta)
    return min(max(least, _WORST), _BEST)


def _search_root(agent: DiceSearcher, board: Board, root: Frame, depth: int, width: int) -> None:
    """Search the first `width` moves. The last choice is first, so any better one counts."""
    alpha, beta, moves, chosen = _NO_ALPHA, _NO_BETA, root.moves, 0
    for index in range(width):
        value = _after(agent, board, root, moves.moves[index], alpha, beta, depth - 1, 0)
        if agent.stopped:
            return
        if depth == 1:
            moves.moves[index] = _ranked(board, moves.moves[index], value)
        if alpha < value < beta:
            alpha, beta = (value, beta) if board.side == 0 else (alpha, value)
            chosen, agent.value, agent.move = index, value, move_code(moves.moves[index])
            agent.score = for_mover(board, score_of_result(value))
            agent.line[0], agent.line_length = agent.move, 1
    _bring_forward(moves, 0, chosen)


def _has_seen_enough(agent: DiceSearcher, choices: int) -> bool:
    if agent.estimates == 0 or agent.must_stop():
        return True
    if agent.node_limit < _GROWTH * max(agent.nodes, _GROWTH):
        return True
    return agent.soft_time != UNLIMITED and (
        choices == 1 or agent.elapsed() * _GROWTH >= 2 * agent.hard_time
    )


@kernel
def _choose(agent: DiceSearcher, board: Board) -> None:
    agent.begin()
    agent.stopped, agent.next_poll = 0, 0
    clear_bytes(agent.replies, 4 * 2 * _REPLY_SLOTS)
    root = local(Frame)
    root.ply, root.moves, root.bounds = 0, agent.move_lists, agent.bounds
    agent.rules.generate(board, root.moves)
    width = agent.keep_allowed(root.moves)
    for depth in range(1, agent.depth_limit + 1):
        if depth == 2:
            width = width if agent.exact else min(width, _ROOT_WIDTH)
            _sort_best(root.moves, width)
        agent.estimates = 0
        _search_root(agent, board, root, depth, width)
        if agent.stopped:
            break
        agent.depth = depth
        if agent.report_address:
            call(agent.report_address, agent)
        if _has_seen_enough(agent, width):
            break


def new_dice_searcher(model: Model, exact: bool) -> DiceSearcher:
    """An expectiminimax agent for one thread. The caller supplies `stop` and the limit."""
    return DiceSearcher(
        choose_address=_choose.address,
        rules=model.game.rules,
        evaluator=model.bind(),
        move_lists=MoveList.allocate(MAX_PLY + 1),
        bounds=np.zeros(2 * MAX_MOVES * (MAX_PLY + 1)),
        exact=exact,
    )
