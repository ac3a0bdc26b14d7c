"""Minimax, negamax and alpha-beta, for games without chance.

With no depth they search to the end of the game; with one, `evaluate` scores where they stop.
"""

from math import inf

from evallearn.textbook.state import MAX, Evaluate, State, leaf_value, utility
from evallearn.textbook.trace import traced, traced_for_mover


@traced
def minimax(state: State, depth: float = inf, evaluate: Evaluate = utility) -> float:
    """MAX's value, if MAX always takes the largest and MIN the smallest."""
    if depth == 0 or state.is_over():
        return leaf_value(state, evaluate)
    values = [minimax(state.play(move), depth - 1, evaluate) for move in state.legal_moves()]
    return max(values) if state.side == MAX else min(values)


@traced_for_mover
def negamax(state: State, depth: float = inf, evaluate: Evaluate = utility) -> float:
    """Minimax with one case. Alone among these, it returns the value for the side to move."""
    if depth == 0 or state.is_over():
        return leaf_value(state, evaluate) * (1 if state.side == MAX else -1)
    best = -inf
    for move in state.legal_moves():
        child = state.play(move)
        value = negamax(child, depth - 1, evaluate)
        best = max(best, value if child.side == state.side else -value)
    return best


@traced
def alphabeta(
    state: State,
    depth: float = inf,
    evaluate: Evaluate = utility,
    alpha: float = -inf,
    beta: float = inf,
) -> float:
    """Fail-soft: a result up to alpha is an upper bound, and one from beta a lower bound."""
    if depth == 0 or state.is_over():
        return leaf_value(state, evaluate)
    best = -inf if state.side == MAX else inf
    for move in state.legal_moves():
        value = alphabeta(state.play(move), depth - 1, evaluate, alpha, beta)
        if state.side == MAX:
            best, alpha = max(best, value), max(alpha, value)
        else:
            best, beta = min(best, value), min(beta, value)
        if alpha >= beta:
            break
    return best


@traced
def fail_hard_alphabeta(
    state: State,
    depth: float = inf,
    evaluate: Evaluate = utility,
    alpha: float = -inf,
    beta: float = inf,
) -> float:
    """The same cutoffs, but an inner node whose value is outside the window returns the edge."""
    if depth == 0 or state.is_over():
        return leaf_value(state, evaluate)
    for move in state.legal_moves():
        value = fail_hard_alphabeta(state.play(move), depth - 1, evaluate, alpha, beta)
        if state.side == MAX:
            if value >= beta:
                return beta
            alpha = max(alpha, value)
        else:
            if value <= alpha:
                return alpha
            beta = min(beta, value)
    return alpha if state.side == MAX else beta
