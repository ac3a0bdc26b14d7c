"""Games that are ordinary classes, with AIMA's methods."""

import json
import os
import pickle
import subprocess
import sys
from collections import namedtuple
from dataclasses import dataclass

import pytest

from evallearn import (
    InputError,
    Limit,
    Model,
    analyse,
    check_game,
    explain,
    get_game,
    learn,
    perft,
)
from tests.conftest import ROOT
from tests.plugin_support import forgetful  # noqa: F401

State = namedtuple("State", "to_move utility board moves")
LINES = [[(r, c) for c in range(3)] for r in range(3)] + [
    [(r, c) for r in range(3)] for c in range(3)
]
LINES += [[(n, n) for n in range(3)], [(n, 2 - n) for n in range(3)]]


class TicTacToe:
    """Its states hold a dict and a list, as the textbook's do."""

    def __init__(self):
        self.initial = State("X", 0, {}, [(r, c) for r in range(3) for c in range(3)])

    def actions(self, state):
        return state.moves

    def result(self, state, move):
        board = {**state.board, move: state.to_move}
        won = any(all(board.get(x) == state.to_move for x in line) for line in LINES)
        sign = 1 if state.to_move == "X" else -1
        return State("XO"[sign > 0], sign * won, board, [x for x in state.moves if x != move])

    def utility(self, state, player):
        return state.utility if player == "X" else -state.utility

    def terminal_test(self, state):
        return state.utility != 0 or not state.moves

    def to_move(self, state):
        return state.to_move


@dataclass(frozen=True)
class Heap:
    left: int
    taken: frozenset
    player: str


class TakeAway:
    """Whoever takes the last of the heap wins. Actions and states hold sets of text."""

    initial = Heap(14, frozenset(), "Ann")

    def actions(self, state):
        return {word for word in ("a", "bb", "ccc") if len(word) <= state.left}

    def result(self, state, word):
        other = "Bob" if state.player == "Ann" else "Ann"
        return Heap(state.left - len(word), state.taken | {word}, other)

    def terminal_test(self, state):
        return state.left == 0

    def utility(self, state, player):
        return 0 if player == state.player else 1

    def to_move(self, state):
        return state.player


def test_a_class_has_the_known_tree_and_values():
    assert perft(TicTacToe(), 6) == 54_720 and check_game(TicTacToe, games=3) > 15
    assert (
        get_game(TicTacToe())
        is get_game("TicTacToe")
        is pickle.loads(pickle.dumps(get_game(TicTacToe)))
    )
    found = analyse(TakeAway, player="zero", limit=Limit(depth=12))
    assert found.move == "bb" and found.mate > 0
    position = get_game(TakeAway).position().play("ccc")
    assert (position.state.left, position.action("bb"), str(position)) == (11, "bb", "start ccc")


@pytest.mark.slow
def test_a_class_learns_with_no_feature_written(tmp_path):
    result = learn(TakeAway(), tmp_path, generations=6, opponent="random,depth=1")
    model = Model.load(tmp_path)
    lost = get_game(TakeAway).position().play_all(["a", "ccc", "a", "a"])  # eight are left
    assert model.score(lost) < -100 < 100 < model.score(lost.parent.play("bb"))
    assert result.to_json()["opponent"].startswith("random") and result.verdict.elo > 100
    assert "left=8" in str(explain(model, lost).to_json())


@pytest.mark.slow
def test_a_plugins_class_needs_no_decorator_and_one_seed_repeats(tmp_path):
    def digest(out, hash_seed):
        command = [sys.executable, "-m", "evallearn", "selfplay", "minihex", "--games", "3"]
        command += ["--nodes", "50", "--plugin", ROOT / "examples/mini_hex.py", "--out", out]
        environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
        done = subprocess.run(
            [*command, "--json"], env=environment, capture_output=True, check=True
        )
        return json.loads(done.stdout)["digest"]

    assert digest(tmp_path / "a", "1") == digest(tmp_path / "b", "2")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"result": lambda _, state, move: state.moves.pop() and state}, "changes the state"),
        ({"to_move": lambda _, state: len(state.moves) % 3}, "needs two players"),
        ({"terminal_test": None}, "must define terminal_test"),
        ({"actions": lambda _, state: 1 / 0}, r"test_uncompiled.py, line \d+: ZeroDivisionError"),
    ],
)
def test_faulty_rules_are_refused_with_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        get_game(type("Faulty", (TicTacToe,), change))


def test_an_error_deep_in_a_search_comes_back_with_its_line():
    class Late(TicTacToe):
        def utility(self, state, player):
            raise KeyError("late")

    with pytest.raises(InputError, match=r"test_uncompiled.py, line \d+: KeyError.*see the state"):
        analyse(Late, player="zero", limit=Limit(depth=7))
    assert analyse(Late, player="zero", limit=Limit(depth=2)).depth == 2
