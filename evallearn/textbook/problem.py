"""A position or a tree made ready for any algorithm: where to stop, and what leaves are worth."""

from dataclasses import dataclass
from math import inf

from evallearn.errors import InputError
from evallearn.games import CHANCE, Position
from evallearn.models import Model
from evallearn.models.opening import open_model
from evallearn.search.scores import MATE, result_of_score
from evallearn.textbook.endings import Remembered, require_short_games
from evallearn.textbook.evaluation import expected_utility, model_score
from evallearn.textbook.state import MAX, Evaluate, State, utility
from evallearn.textbook.tree import Tree


@dataclass(frozen=True)
class Problem:
    state: State
    depth: float
    evaluate: Evaluate
    guess: Evaluate  # orders the moves
    bounds: tuple[float, float]  # of any leaf's value
    has_chance: bool
    side_names: tuple[str, str]
    unit: str  # of the values: "utility", "expected utility" or "points"
    compiled: tuple[Position, Model] | None = None  # the same problem for the compiled search

    def from_compiled(self, score: int) -> float:
        """A score of the compiled search, in this problem's unit."""
        if self.unit == "points" or self.compiled is None:
            return score
        return round((2 * result_of_score(score) - 1) * self.compiled[0].game.max_utility)


def tree_problem(tree: Tree, depth: float) -> Problem:
    """A tree has no evaluator, so it is ordered by its true values: the best case."""
    values = [node.value for node in tree.nodes() if node.value is not None]
    if depth < _decisions(tree):
        raise InputError("a tree has values only at its leaves; leave out the depth")
    has_chance = any(node.side == CHANCE for node in tree.nodes())
    bounds = min(values), max(values)
    return Problem(
        tree, inf, utility, _true_value, bounds, has_chance, ("MAX", "MIN"), _unit(has_chance)
    )


def _decisions(tree: Tree) -> int:
    return max(((tree.side != CHANCE) + _decisions(child) for child in tree.children), default=0)


def _true_value(tree: Tree) -> float:
    """Minimax that no trace counts."""
    best = max if tree.side == MAX else min
    return best(map(_true_value, tree.children), default=utility(tree))


def _unit(has_chance: bool) -> str:
    return "expected utility" if has_chance else "utility"


def game_problem(root: Position, depth: float, model: Model, timed: bool) -> Problem:
    """With a depth or a clock the model scores the leaves; otherwise it only orders the moves."""
    game, score = root.game, model_score(model, root)
    bounds, dice, names = (-game.max_utility, game.max_utility), game.has_dice, game.side_names
    if depth == inf and not timed:
        require_short_games(root)
        blind = open_model("zero", game)
        return Problem(
            Remembered.from_root(root), depth, utility, lambda state: score(state.position),
            bounds, dice, names, _unit(dice), (root, blind),
        )  # fmt: skip
    if dice:
        expected = expected_utility(model)
        return Problem(root, depth, expected, expected, bounds, dice, names, _unit(dice))
    return Problem(root, depth, score, score, (-MATE, MATE), dice, names, "points", (root, model))
