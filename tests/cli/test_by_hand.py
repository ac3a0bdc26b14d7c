"""The three steps of the README, one command at a time."""

import subprocess
import sys

import pytest

GAMES = ["chess", "checkers"]


def elo_low(cli, game, data, label, opponent):
    model = data.parent / "model.json"
    training = ["--method", "linear", "--label", label, "--out", model, "--json"]
    assert cli("train", data, *training).json["train_mse"] < 0.25
    played = cli("match", game, model, opponent, "--depth", 3, "--pairs", 100, "--json").json
    return played["elo_low"]


@pytest.mark.parametrize("game", GAMES)
def test_a_model_from_depth_limited_games_beats_material(cli, tmp_path, game):
    data = tmp_path / "games"
    assert (
        cli("selfplay", game, "--games", 3000, "--depth", 2, "--out", data, "--json").json["games"]
        == 3000
    )
    assert elo_low(cli, game, data, "outcome", "material") > 50


@pytest.mark.parametrize("game", GAMES)
def test_a_model_from_rollouts_beats_zero_weights(cli, tmp_path, game):
    data = tmp_path / "games"
    playing = ["--player", "rollout", "--nodes", 500, "--games", 30, "--out", data, "--json"]
    assert cli("selfplay", game, *playing).json["games"] == 30
    assert elo_low(cli, game, data, "rollout", "zero") > 100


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
