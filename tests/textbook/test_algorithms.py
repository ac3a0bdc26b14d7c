import itertools
import random
from fractions import Fraction
from math import ceil, floor, inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evallearn import Model, get_game
from evallearn.textbook import (
    MAX,
    MIN,
    Trace,
    Tree,
    alphabeta,
    expectiminimax,
    fail_hard_alphabeta,
    iterative_deepening,
    minimax,
    model_score,
    negamax,
    ordered_alphabeta,
    refined,
    star1,
    table_alphabeta,
    traced,
    utility,
)

PRUNING = [alphabeta, fail_hard_alphabeta, ordered_alphabeta, table_alphabeta, star1]
EVERY = [minimax, negamax, *PRUNING, iterative_deepening, expectiminimax]

values = st.integers(-4, 4)  # few, so that ties are common
sides = st.sampled_from([MAX, MIN])
nested_lists = st.recursive(values, lambda x: st.lists(x, min_size=1, max_size=4), max_leaves=60)


def exact_value(nested, side):
    """An oracle in exact arithmetic. A dict is a chance node: (index, ways) to child."""
    if isinstance(nested, dict):
        total = sum(ways for _, ways in nested)
        return sum(Fraction(w, total) * exact_value(x, side) for (_, w), x in nested.items())
    if isinstance(nested, list):
        return (max if side == MAX else min)(exact_value(x, 1 - side) for x in nested)
    return nested


def as_text(nested):
    if isinstance(nested, dict):
        total = sum(ways for _, ways in nested)
        return f"({', '.join(f'{w}/{total}: {as_text(x)}' for (_, w), x in nested.items())})"
    return f"[{' '.join(map(as_text, nested))}]" if isinstance(nested, list) else str(nested)


def random_nested(generator, depth, chance):
    if depth == 0 or generator.random() < 0.1:
        return generator.randint(-4, 4)
    children = [random_nested(generator, depth - 1, chance) for _ in range(generator.randint(1, 4))]
    if generator.random() < chance:
        return {(index, generator.randint(1, 6)): x for index, x in enumerate(children)}
    return children


def run(algorithm, *arguments, **keywords):
    with Trace() as trace:
        algorithm(*arguments, **keywords)
    return trace


def test_alphabeta_reads_seven_leaves_of_the_classic_tree():
    tree = Tree.from_leaves("3 12 8 2 4 6 14 5 2", 3)
    read = []
    assert alphabeta(tree, inf, lambda leaf: read.append(leaf.value) or leaf.value) == 3
    assert read == [3, 12, 8, 2, 14, 5, 2]
    assert (run(alphabeta, tree).leaves, run(alphabeta, tree).nodes) == (7, 11)
    assert (run(minimax, tree).leaves, run(minimax, tree).nodes) == (9, 13)


@pytest.mark.parametrize("algorithm", EVERY)
@pytest.mark.parametrize(
    ("leaves", "value"),
    [("1 0 3 15 8 13 5 11 10 7 4 9 6 2 14 12", 7), ("3 7 4 8 1 10 13 15 12 6 0 5 2 14 9 11", 6)],
)
def test_binary_trees(algorithm, leaves, value):
    assert algorithm(Tree.from_leaves(leaves)) == value


@pytest.mark.parametrize("algorithm", EVERY)
def test_value_and_move_on_random_trees(algorithm):
    generator = random.Random(1)
    for _ in range(150):
        side = generator.choice([MAX, MIN])
        nested = [random_nested(generator, 4, 0) for _ in range(3)]
        root = run(algorithm, Tree.parse(nested, side)).root
        assert root.value == exact_value(nested, side)
        assert exact_value(nested[root.best_move()], 1 - side) == root.value


@settings(max_examples=150)
@given(nested_lists, sides, values, st.integers(1, 5))
def test_any_window_gives_the_value_or_a_true_bound(nested, side, alpha, width):
    tree, true, beta = Tree.parse([nested], side), exact_value([nested], side), alpha + width
    for algorithm in PRUNING:
        found = algorithm(tree, alpha=alpha, beta=beta)
        assert (
            true <= found if found <= alpha else true >= found if found >= beta else true == found
        )
    assert fail_hard_alphabeta(tree, alpha=alpha, beta=beta) == min(max(true, alpha), beta)


def test_fail_soft_gives_the_tighter_bound():
    tree = Tree.parse([9, 1])
    assert (alphabeta(tree, beta=5), fail_hard_alphabeta(tree, beta=5)) == (9, 5)


@pytest.mark.parametrize(("branching", "depth"), [*itertools.product((2, 3, 4), range(1, 6))])
def test_perfect_ordering_reads_the_minimal_tree(branching, depth):
    def best_first(tree):
        ordered = sorted(tree.children, key=minimax, reverse=tree.side == MAX)
        return [best_first(child) for child in ordered] or tree.value

    generator = random.Random(branching * depth)
    tree = Tree.from_leaves([generator.randrange(50) for _ in range(branching**depth)], branching)
    fewest = branching ** ceil(depth / 2) + branching ** floor(depth / 2) - 1
    truth = {node: minimax(node) for node in tree.nodes()}
    assert run(ordered_alphabeta, tree, guess=truth.get).leaves == fewest
    for algorithm in (alphabeta, fail_hard_alphabeta):
        assert run(algorithm, Tree.parse(best_first(tree))).leaves == fewest


def test_star1_equals_expectiminimax_and_prunes_more_with_tighter_bounds():
    generator, leaves = random.Random(2), [0, 0, 0, 0]
    for _ in range(300):
        side = generator.choice([MAX, MIN])
        nested = [random_nested(generator, 4, 0.4) for _ in range(3)]
        tree, true = Tree.parse(as_text(nested), side), exact_value(nested, side)
        traces = [run(expectiminimax, tree)]
        traces += [run(star1, tree, bounds=(-limit, limit)) for limit in (inf, 10, 4)]
        for index, trace in enumerate(traces):
            assert trace.root.value == pytest.approx(true)
            assert exact_value(nested[trace.root.best_move()], 1 - side) == pytest.approx(true)
            leaves[index] += trace.leaves
    assert leaves[0] > leaves[1] > leaves[2] > leaves[3]


def test_a_roll_uses_no_depth():
    tree = Tree.parse("(1/4: [8 0], 3/4: [[-9] 4])")
    assert expectiminimax(tree, 1) == star1(tree, 1) == 8 / 4 + 4 * 3 / 4


def test_negamax_answers_for_the_mover_and_allows_two_moves_in_a_row():
    assert negamax(Tree.parse([1, 2], MIN)) == -1
    again = Tree(MAX, 0, None, (Tree(MIN, 0, 1), Tree(MIN, 1, 5)))
    assert negamax(Tree(MAX, -1, None, (again, Tree(MIN, 1, 3)))) == 5


def test_each_refinement_visits_fewer_nodes():
    start = get_game("tictactoe").position("x../.../...")
    guess = model_score(Model.material("tictactoe"), start)
    plain = run(alphabeta, start).nodes
    assert run(table_alphabeta, start).nodes < plain / 2
    assert run(ordered_alphabeta, start, guess=guess).nodes < plain / 2


def test_deepening_keeps_the_last_depth_that_finished(monkeypatch):
    monkeypatch.setattr(refined.time, "monotonic", itertools.count().__next__)  # a tick a leaf
    start = get_game("tictactoe").position()
    evaluate = model_score(Model.material("tictactoe"), start)
    for seconds, depth in ((0, 1), (40, 2)):
        with Trace() as trace:
            value = iterative_deepening(start, inf, evaluate, seconds)
        assert trace.root.depth == depth
        assert value == trace.root.value == minimax(start, depth, evaluate)


def test_deepening_stops_once_no_leaf_is_a_guess():
    assert run(iterative_deepening, Tree.parse([[1, 2], [3, [4]]])).root.depth == 3


def test_a_students_algorithm_can_be_traced():
    @traced
    def leftmost(state):
        return utility(state) if state.is_over() else leftmost(state.play(0))

    trace = run(leftmost, Tree.parse([[5, 1], 9]))
    assert (trace.nodes, trace.leaves, trace.height, trace.root.value) == (3, 1, 2, 5)
