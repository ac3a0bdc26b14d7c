import pytest

from evallearn import InputError, Tree
from evallearn.games import CHANCE
from evallearn.textbook import MAX, MIN


@pytest.mark.parametrize(
    "nested", ["[[3 -2] 0.5]", "[[3, −2], 1/2]", "[ [+3;-2.0]\n5e-1, ]", [[3, -2], 0.5]]
)
def test_spellings_of_one_tree(nested):
    assert str(Tree.parse(nested)) == "[[3 -2] 0.5]"


def test_chance_takes_no_turn():
    tree = Tree.parse("[(1/4: [1 2], 0.75: (3 4))]")
    roll = tree.play(0)
    assert [tree.side, roll.side, roll.play(0).side, roll.play(1).side] == [
        MAX,
        CHANCE,
        MIN,
        CHANCE,
    ]
    assert roll.chances() == [(0, 0.25), (1, 0.75)]
    assert roll.play(1).chances() == [(0, 0.5), (1, 0.5)]
    assert str(Tree.parse(str(tree))) == str(tree)


def test_leaves_are_grouped_from_the_left():
    assert str(Tree.from_leaves("1, 2, 3, 4")) == "[[1 2] [3 4]]"
    assert str(Tree.from_leaves("[1, 2, 3]", 3)) == str(Tree.from_leaves([1, 2, 3], 3)) == "[1 2 3]"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "ends where"),
        ("[1 2", "ends where"),
        ("[1 2)", "where a number"),
        ("1 2", "ends before"),
        ("[]", "no children"),
        ("[a]", "'a' where a number"),
        ("[1/0]", "where a number"),
        ("[nan]", "must be from"),
        ("[1e999]", "must be from"),
        ("[0.5: 1, 0.5: 2]", "where a number"),
        ("(0.5: 1, 2)", "every branch"),
        ("(0.5: 1, 0.6: 2)", "add up to 1"),
        ("(0: 1, 1: 2)", "above 0"),
        ("[" * 5000, "plies deep"),
    ],
)
def test_refuses_a_malformed_tree(text, cause):
    with pytest.raises(InputError, match=cause):
        Tree.parse(text)


@pytest.mark.parametrize(("leaves", "branching"), [("1 2 3", 2), ("1 " * 6, 3), ("", 2), ("1", 1)])
def test_refuses_leaves_that_fill_no_uniform_tree(leaves, branching):
    with pytest.raises(InputError, match="branching"):
        Tree.from_leaves(leaves, branching)
