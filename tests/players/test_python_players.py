"""Plain functions as evaluators, and files as bots."""

import os
import textwrap
import time

import chess
import psutil
import pytest

from evallearn import (
    FunctionPlayer,
    InputError,
    Limit,
    Model,
    SearchPlayer,
    analyse,
    get_game,
    load_plugin,
    match,
    textbook,
    to_python_chess,
)
from evallearn.models.calibration import calibration_boards
from tests.conftest import ROOT

MOBILITY = ROOT / "examples/bots/mobility.py"
MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/K2R3n w - - 0 1"  # or White could take a knight


@pytest.mark.parametrize(("game", "depth"), [("chess", 3), ("checkers", 6), ("backgammon", 1)])
def test_a_function_is_searched_exactly_as_the_model_that_it_copies(game, depth):
    model, position = Model.material(game), get_game(game).position()
    while position.is_chance:
        position = position.play(position.legal_moves()[0])
    ours, theirs = (
        analyse(game, position, player=player, limit=Limit(depth=depth))
        for player in (FunctionPlayer(model.score), SearchPlayer(model))
    )
    assert (ours.move, ours.score, ours.nodes) == (theirs.move, theirs.score, theirs.nodes)


def test_the_rules_score_a_mate_that_the_function_cannot_see():
    found = analyse(
        "chess", MATE_IN_ONE, player=load_plugin(MOBILITY).evaluate, limit=Limit(depth=1)
    )
    assert (
        found.mate == 1
        and to_python_chess(get_game("chess").position(MATE_IN_ONE).play(found.move)).is_checkmate()
    )


def pieces(position):
    return sum(
        1 if x.color == chess.WHITE else -1 for x in to_python_chess(position).piece_map().values()
    )


@pytest.mark.parametrize(
    "name",
    [
        "minimax",
        "negamax",
        "alphabeta",
        "ordered_alphabeta",
        "table_alphabeta",
        "iterative_deepening",
    ],
)
def test_the_textbook_searches_see_that_mate_too(name):
    search, position = getattr(textbook, name), get_game("chess").position(MATE_IN_ONE)
    assert search(position, 1, pieces) == 31_999
    assert search(position, 1, lambda x: 7 * (x.utility() or 0)) == 7  # it asks, so it is believed


def test_a_function_s_fault_reaches_its_author():
    with pytest.raises(ZeroDivisionError):
        match("checkers", lambda position: 1 / 0, "random", pairs=1, limit=Limit(depth=2))
    for wrong in (None, float("nan"), "1"):
        with pytest.raises(InputError, match="must return a number"):
            analyse("checkers", player=lambda position, wrong=wrong: wrong, limit=Limit(depth=1))


def test_a_slow_function_stops_at_its_time_and_not_a_hundred_calls_later():
    calls = []

    def slow(position):
        calls.append(time.thread_time())
        while time.thread_time() < calls[-1] + 0.004:
            pass
        return 0

    analyse("checkers", player=slow, limit=Limit(movetime=60))
    assert len(calls) <= len(calibration_boards(get_game("checkers"))) + 17


@pytest.mark.slow
def test_a_file_s_evaluator_plays_from_the_command_line(cli):
    command = ["match", "chess", f"py:{MOBILITY}", "random", "--depth", 1, "--pairs", 1]
    found = cli(*command, "--jobs", 1, "--json").json
    assert (found["wins"], found["forfeits"]) == (2, [])


BOTS = {
    "loops": "def choose(position, limit):\n    while True: pass",
    "raises": "def evaluate(position):\n    return {}['men']",
    "exits": "import os\ndef choose(position, limit):\n    os._exit(3)",
    "broken": "def choose(position limit): pass",
    "chatters": """
        import subprocess, sys
        subprocess.Popen(["sleep", "600"])
        def choose(position, limit):
            print("answer", "x" * 100_000, end="")
            print("error", file=sys.stderr)
            return position.move_text(min(position.legal_moves()))
    """,
}


@pytest.mark.slow
def test_a_class_s_faults_cost_only_their_own_games(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALLEARN_TEST_MARK", str(tmp_path))
    for name, source in BOTS.items():
        (tmp_path / f"{name}.py").write_text(textwrap.dedent(source))
    entries = [f"py:{tmp_path / x}.py,name={x},timeout={0.2 if x == 'loops' else 20}" for x in BOTS]
    entries[0] += ",movetime=1"
    options = ["--gauntlet", "--pairs", 1, "--depth", 4, "--jobs", 1, "--json"]
    found = cli("tournament", "checkers", "material", *entries, *options).json
    causes = {x["players"][1]: x["forfeits"] for x in found["matches"]}
    assert causes.pop("chatters") == []
    said = {"loops": "hung", "raises": "raises.py, line 2: KeyError", "exits": "status 3"}
    for name, cause in (said | {"broken": "broken.py, line 1: SyntaxError"}).items():
        assert [cause in each for each in causes[name]] == [True, True], causes[name]
    assert found["ratings"][0]["player"] == "material"

    def is_left(process):
        try:
            return process.environ().get("EVALLEARN_TEST_MARK") == str(tmp_path)
        except psutil.Error:
            return False

    left = [x for x in psutil.process_iter() if x.pid != os.getpid() and is_left(x)]
    assert psutil.wait_procs(left, timeout=5)[1] == []


def test_a_missing_file_is_refused_before_any_game(cli):
    done = cli("match", "checkers", "py:nowhere.py", "random")
    assert done.status == 2 and "nowhere.py" in done.err
