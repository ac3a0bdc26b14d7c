"""The three steps of the README, one command at a time."""

import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.mark.parametrize("game", ["chess", "checkers"])
@pytest.mark.parametrize(
    ("name", "opponent", "least_elo"), [("searched", "material", 50), ("rolled", "material", 50)]
)
@pytest.mark.slow
def test_the_three_steps_give_a_clearly_stronger_model(
    cli, tmp_path, monkeypatch, game, name, opponent, least_elo
):
    lines = (ROOT / "README.md").read_text().splitlines()
    steps = [
        x.replace("chess", game).split()[1:]
        for x in lines
        if x.startswith("evallearn ") and name in x
    ]
    assert [step[0] for step in steps] == ["selfplay", "train", "match"]
    monkeypatch.chdir(tmp_path)
    *_, played = (cli(*step, "--json").json for step in steps)
    assert played["players"][1] == opponent
    assert played["elo_low"] > least_elo


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("perft chess 1 --position 8/8", "bad FEN"),
        ("perft chequers 1", "Did you mean 'checkers'"),
        ("analyse chess --depth 0", "depth must be"),
        ("analyse chess --clock soon", "clock must be a number"),
        ("analyse chess --player material,dept=3", "Did you mean 'depth'"),
        ("analyse chess --player models/checkers.json", "model of checkers"),
        ("info nowhere", "does not exist"),
        ("learn chess", "--out"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(cli, command, cause):
    finished = cli(*command.split())
    assert (finished.status, finished.out) == (2, "")
    assert cause in finished.err


def test_the_inspecting_commands(cli):
    assert cli("perft", "chess", 3, "--json").json["nodes"] == 8902
    mate = cli(
        "analyse", "chess", "--position", "6k1/5ppp/8/8/8/8/8/R3K3 w - -", "--depth", 3, "--json"
    ).json
    assert (mate["move"], mate["pv"], mate["mate"]) == ("a1a8", ["a1a8"], 1)
    listed = cli("features", "checkers", "--json").json["features"]
    assert {"men", "kings", "piece_square"} <= {each["name"] for each in listed}
    assert cli("info", "models/chess.json", "--json").json["provenance"]["made_by"] == "learn"


def test_help_imports_nothing_heavy():
    program = "import sys, evallearn.cli.app; print(list({'numpy', 'chess'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
