"""The algorithms of a course on game playing, each about as long as its pseudocode.

All take `(state, depth, evaluate)`, where the state is a `Position` or a `Tree`. The first player
is MAX, and values are MAX's. Run one inside a `Trace` to count or draw what it visits.
"""

from evallearn.textbook.chance import expectiminimax, star1
from evallearn.textbook.drawing import Drawing
from evallearn.textbook.evaluation import expected_utility, model_score
from evallearn.textbook.parallel import Found, ParallelSearch
from evallearn.textbook.plain import alphabeta, fail_hard_alphabeta, minimax, negamax
from evallearn.textbook.refined import (
    TranspositionTable,
    iterative_deepening,
    ordered_alphabeta,
    table_alphabeta,
)
from evallearn.textbook.state import MAX, MIN, State, utility
from evallearn.textbook.trace import Trace, traced
from evallearn.textbook.tree import Tree

__all__ = [
    "MAX", "MIN", "Drawing", "Found", "ParallelSearch", "State", "Trace", "TranspositionTable",
    "Tree", "alphabeta", "expected_utility", "expectiminimax", "fail_hard_alphabeta",
    "iterative_deepening", "minimax", "model_score", "negamax", "ordered_alphabeta", "star1",
    "table_alphabeta", "traced", "utility",
]  # fmt: skip
