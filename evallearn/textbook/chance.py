"""Search with chance nodes. Decisions use up depth; a roll does only if another follows at once.

Values are averaged, so `evaluate` must give expected utility, never a score or a mate distance.
"""

from math import inf

from evallearn.games import CHANCE
from evallearn.textbook.state import MAX, Evaluate, State, utility
from evallearn.textbook.trace import traced


def _roll(state: State, roll: int, depth: float) -> tuple[State, float]:
    """The state after a roll, and the depth left. A run of free rolls might never end."""
    rolled = state.play(roll)
    return rolled, depth - (rolled.side == CHANCE)


@traced
def expectiminimax(state: State, depth: float = inf, evaluate: Evaluate = utility) -> float:
    """Minimax in which a chance node is worth the mean of its children."""
    if depth == 0 or state.is_over():
        return evaluate(state)
    if state.side == CHANCE:
        return sum(
            probability * expectiminimax(*_roll(state, roll, depth), evaluate)
            for roll, probability in state.chances()
        )
    values = [expectiminimax(state.play(move), depth - 1, evaluate) for move in state.legal_moves()]
    return max(values) if state.side == MAX else min(values)


@traced
def star1(
    state: State,
    depth: float = inf,
    evaluate: Evaluate = utility,
    bounds: tuple[float, float] = (-inf, inf),
    alpha: float = -inf,
    beta: float = inf,
) -> float:
    """Fail-soft alpha-beta that also prunes rolls, given `bounds` that hold every leaf's value."""
    if depth == 0 or state.is_over():
        return evaluate(state)
    if state.side == CHANCE:
        return _star1_rolls(state, depth, evaluate, bounds, alpha, beta)
    low, high = bounds
    best = -inf if state.side == MAX else inf
    for move in state.legal_moves():
        value = star1(state.play(move), depth - 1, evaluate, bounds, alpha, beta)
        if state.side == MAX:
            best, alpha = max(best, value), max(alpha, value)
        else:
            best, beta = min(best, value), min(beta, value)
        if alpha >= beta or best == (high if state.side == MAX else low):
            break
    return best


def _star1_rolls(
    state: State,
    depth: float,
    evaluate: Evaluate,
    bounds: tuple[float, float],
    alpha: float,
    beta: float,
) -> float:
    """Stop once the rolls not yet searched could not bring the mean back inside the window."""
    chances, known = state.chances(), 0.0
    for index, (roll, probability) in enumerate(chances):
        least, most = (sum(p * bound for _, p in chances[index + 1 :]) for bound in bounds)
        floor = (alpha - known - most) / probability
        ceiling = (beta - known - least) / probability
        value = star1(*_roll(state, roll, depth), evaluate, bounds, floor, ceiling)
        known += probability * value
        if value <= floor:
            return min(known + most, alpha)  # rounding must not lift a bound into the window
        if value >= ceiling:
            return max(known + least, beta)
    return known
