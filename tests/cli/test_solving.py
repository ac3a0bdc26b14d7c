import io
import sys

import pytest

from evallearn.cli import main

CLASSIC = ("solve", "tree", "--leaves", "3 12 8 2 4 6 14 5 2", "--branching", 3)


def test_the_classic_tree(cli):
    found = cli(*CLASSIC, "--algorithm", "alphabeta", "--json").json
    assert [found[key] for key in ("value", "move", "nodes", "leaves")] == [3, "1", 11, 7]


def test_tictactoe_is_a_draw_of_549946_nodes(cli):
    found = cli("solve", "tictactoe", "--algorithm", "minimax,parallel-minimax", "--json").json
    counts = [(each["value"], each["nodes"], each["leaves"]) for each in found["algorithms"]]
    assert counts == [(0, 549_946, 255_168)] * 2


def test_the_comparison_table(cli):
    rows = [line.split() for line in cli(*CLASSIC, "--algorithm", "all").out.splitlines()]
    assert rows[0][:7] == ["algorithm", "value", "move", "nodes", "leaves", "depth", "branching"]
    assert rows[1][:7] == ["minimax", "3", "1", "13", "9", "2", "3.00"]
    assert rows[3][:7] == ["alphabeta", "3", "1", "11", "7", "2", "2.70"]


def test_chance_chooses_its_own_algorithms(cli):
    tree = "[(2 4) (1/4: 0, 1/2: 1, 1/4: 4)]"
    found = cli("solve", "tree", "--position", tree, "--algorithm", "all", "--json").json
    summary = [(each["algorithm"], each["value"], each["leaves"]) for each in found["algorithms"]]
    assert summary == [("expectiminimax", 3, 5), ("star1", 3, 3)]


def test_a_whole_game_is_searched_with_a_table_by_default(cli):
    found = cli("solve", "nim", "--position", "1 3 5 7", "--json").json
    assert (found["algorithm"], found["value"]) == ("table", -1)


def test_min_may_move_first(cli):
    assert cli(*CLASSIC, "--min-first", "--json").json["value"] == 6


def test_a_finished_game_has_a_value_and_no_move(cli):
    found = cli("solve", "tictactoe", "--position", "xxx/oo./...", "--algorithm", "all", "--json")
    assert {(x["value"], x["move"], x["nodes"]) for x in found.json["algorithms"]} == {(1, None, 1)}


def test_a_clock_alone_means_iterative_deepening(cli):
    found = cli("solve", "checkers", "--movetime", 0.001, "--json").json
    assert (found["algorithm"], found["unit"]) == ("deepening", "points")
    assert found["move"] is not None


def test_an_svg_is_replaced_only_by_force(cli, tmp_path):
    path = tmp_path / "tree.svg"
    path.write_text("mine")
    assert cli(*CLASSIC, "--svg", path).status == 2
    assert path.read_text() == "mine"
    assert cli(*CLASSIC, "--svg", path, "--force", "--json").json["path"] == str(path)
    assert path.read_text(encoding="utf-8").startswith("<svg")


def test_draws_in_ascii_where_the_terminal_has_nothing_else(monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii")
    monkeypatch.setattr(sys, "stdout", terminal)
    with pytest.raises(SystemExit):
        main([*map(str, CLASSIC), "--draw"])
    terminal.seek(0)
    assert "|-- 2: MIN <=2 [alpha=3, beta=inf]" in terminal.read()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chess"], "give a depth"),
        (["nim", "--position", "101"], "give a depth"),
        (["chess", "--depth", 0], "depth must be"),
        (["nim", "--algorithm", "minmax"], "Did you mean 'minimax'"),
        (["nim", "--algorithm", "minimax", "--movetime", 5], "only deepening"),
        (["nim", "--algorithm", "compiled", "--draw"], "no tree to draw"),
        (["nim", "--algorithm", "all", "--svg", "unwritten.svg"], "one algorithm"),
        (["nim", "--algorithm", "parallel-minimax", "--divide-cutoff", 0], "divide cutoff"),
        (["nim", "--algorithm", "parallel-minimax", "--depth-cutoff", 0], "depth cutoff"),
        (["nim", "--levels", 0], "levels"),
        (["nim", "--leaves", "1 2"], "solve tree"),
        (["tree"], "--leaves"),
        (["tree", "--leaves", "1 2 3 4", "--depth", 1], "only at its leaves"),
        (["tree", "--leaves", "1 2", "--algorithm", "compiled"], "compiled rules"),
        (["tree", "--position", "(1 2)", "--algorithm", "alphabeta"], "chance nodes"),
    ],
)
def test_bad_usage_names_the_cause(cli, arguments, cause):
    finished = cli("solve", *arguments)
    assert (finished.status, finished.out) == (2, "")
    assert cause in finished.err
