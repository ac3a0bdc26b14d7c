"""Alpha-beta made quicker: move ordering, a transposition table and iterative deepening."""

import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from math import inf

from evallearn.textbook.state import MAX, Evaluate, State, identity, leaf_value, utility
from evallearn.textbook.trace import traced


@traced
def ordered_alphabeta(
    state: State,
    depth: float = inf,
    evaluate: Evaluate = utility,
    guess: Evaluate | None = None,
    alpha: float = -inf,
    beta: float = inf,
) -> float:
    """Try first the children that look best to `guess`, which by default is `evaluate`."""
    if depth == 0 or state.is_over():
        return leaf_value(state, evaluate)
    children = [state.play(move) for move in state.legal_moves()]
    if depth > 1:  # one ply from the end, sorting would cost as much as searching
        children.sort(key=guess or evaluate, reverse=state.side == MAX)
    best = -inf if state.side == MAX else inf
    for child in children:
        value = ordered_alphabeta(child, depth - 1, evaluate, guess, alpha, beta)
        if state.side == MAX:
            best, alpha = max(best, value), max(alpha, value)
        else:
            best, beta = min(best, value), min(beta, value)
        if alpha >= beta:
            break
    return best


@dataclass
class TranspositionTable:
    """What searches from one root, with one evaluator, have found out."""

    bounds: dict[tuple[Hashable, float], tuple[float, float]] = field(default_factory=dict)
    best_moves: dict[Hashable, int] = field(default_factory=dict)


@traced
def table_alphabeta(
    state: State,
    depth: float = inf,
    evaluate: Evaluate = utility,
    table: TranspositionTable | None = None,
    alpha: float = -inf,
    beta: float = inf,
) -> float:
    """Remember each state's bounds at each depth, and try its last best move first."""
    if depth == 0 or state.is_over():
        return leaf_value(state, evaluate)
    table, key = table or TranspositionTable(), identity(state)
    low, high = table.bounds.get((key, depth), (-inf, inf))
    if low >= beta or low == high:
        return low
    if high <= alpha:
        return high
    best, floor, ceiling = -inf if state.side == MAX else inf, alpha, beta
    for move in sorted(state.legal_moves(), key=lambda move: move != table.best_moves.get(key)):
        value = table_alphabeta(state.play(move), depth - 1, evaluate, table, floor, ceiling)
        if state.side == MAX and value > best:
            best, floor, table.best_moves[key] = value, max(floor, value), move
        elif state.side != MAX and value < best:
            best, ceiling, table.best_moves[key] = value, min(ceiling, value), move
        if floor >= ceiling:
            break
    table.bounds[key, depth] = (best if best > alpha else low, best if best < beta else high)
    return best


def iterative_deepening(
    state: State, depth: float = inf, evaluate: Evaluate = utility, seconds: float = inf
) -> float:
    """The value of the deepest search, up to `depth`, that ends in time. Depth 1 always does."""
    deadline, table = time.monotonic() + seconds, TranspositionTable()
    reached, value, guessed = 0, leaf_value(state, evaluate), True

    def evaluate_in_time(leaf: State) -> float:
        nonlocal guessed
        if reached > 0 and time.monotonic() > deadline:
            raise TimeoutError
        guessed = guessed or not leaf.is_over()
        return leaf_value(leaf, evaluate)

    while reached < depth and guessed:  # with no guess at any leaf, the value is proven
        guessed = False
        table.bounds.clear()  # they may rest on guesses; the best moves are what carries over
        try:
            value = table_alphabeta(state, reached + 1, evaluate_in_time, table)
        except TimeoutError:
            break
        reached += 1
    return value
