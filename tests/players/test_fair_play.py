"""What must not decide a game: the scale of a score, the order of moves, or a broken player."""

import runpy
import sys
from dataclasses import replace

import numpy as np
import pytest

from evallearn import (
    Dataset,
    InputError,
    Limit,
    analyse,
    load_plugin,
    match,
    self_play,
)
from evallearn.models.calibration import calibrated, scaled
from evallearn.models.opening import open_model
from tests.conftest import ROOT

INPUTS = ROOT / "tests/inputs"


def evaluator(name):
    return runpy.run_path(str(INPUTS / "faults" / name))["evaluate"]


@pytest.mark.slow
def test_one_formula_plays_alike_at_any_scale():
    points, small = evaluator("points.py"), evaluator("small_scale.py")
    for other in (small, lambda position: 0.5 + small(position) / 2):
        result = match("checkers", points, other, pairs=20, limit=Limit(nodes=60), jobs=1)
        assert result.stats.elo_low < 0 < result.stats.elo_high and abs(result.elo) < 60


@pytest.mark.parametrize("game", ["chess", "checkers"])
@pytest.mark.parametrize("factor", [0.01, 0.3, 8])
def test_a_model_is_searched_at_the_size_that_the_margins_suit(game, factor):
    shipped = open_model("default", game)
    assert calibrated(shipped, False)[0] is shipped
    searched, other = (calibrated(scaled(shipped, x), False)[0] for x in (factor, 3))
    np.testing.assert_allclose(searched.weights, other.weights, rtol=1e-3)
    assert calibrated(searched, False)[0] is searched


def test_the_search_reports_a_models_own_points():
    rook_up = "4k3/8/8/8/8/8/8/R3K3 w - - 0 1"
    material = open_model("material")
    for model in (material, replace(material, weights=material.weights / 2)):
        score = analyse("chess", rook_up, player=model, limit=Limit(depth=1)).score
        assert score == pytest.approx(model.score(rook_up), rel=0.02)


def test_breakthrough_has_no_draws_and_no_favoured_side(tmp_path):
    load_plugin(INPUTS / "games/breakthrough.py")
    self_play("breakthrough", 300, tmp_path, player="zero", limit=Limit(depth=2))
    results = [game.result for game in Dataset(tmp_path)]
    assert 0.5 not in results and 0.4 < np.mean(results) < 0.6


def test_an_engine_that_ignores_nodes_stops_the_run_at_once(tmp_path):
    script = tmp_path / "deaf.py"
    script.write_text(
        "import sys\n"
        "for line in sys.stdin:\n"
        "    print({'uci': 'uciok', 'isready': 'readyok'}.get(line.strip(), ''), flush=True)\n"
    )
    engine = f'uci:"{sys.executable}" "{script}",timeout=0.2'
    with pytest.raises(InputError, match=r"seems to ignore a limit of nodes; give it `?depth"):
        self_play("chess", 1000, tmp_path / "games", player=engine, jobs=1)


def test_a_player_that_keeps_forfeiting_stops_the_match():
    class Cheat:
        def choose(self, position):
            return "a1a1"

    with pytest.raises(InputError, match=r"Cheat has forfeited 5 games in a row.*illegal move"):
        match("chess", Cheat(), "random", pairs=1000, jobs=1)


def test_a_match_reports_and_stores_the_limits_that_were_used(cli, tmp_path):
    command = ["match", "tictactoe", "zero,depth=2", "--pairs", 2]
    found = cli(*command, "zero,nodes=30", "--out", tmp_path, "--json").json
    assert (found["limit"], found["limits"]) == (None, [{"depth": 2}, {"nodes": 30}])
    assert "limit" not in Dataset(tmp_path).settings
    assert cli(*command, "default,depth=2", "--json").json["limit"] == {"depth": 2}
    assert "2 ms" not in cli(*command, "zero,nodes=30").out


@pytest.mark.parametrize(
    "body",
    [
        (INPUTS / "faults/python_chess_constants.py").read_text(),
        "from chess import KNIGHT\nimport evallearn\nKINDS = (KNIGHT,)\n"
        "def kind(): return KINDS[0]\n@evallearn.feature('chess')\n"
        "def my_knights(board, side): return board.pieces(side, kind()) != 0",
    ],
    ids=["direct", "through a helper and a constant"],
)
def test_python_chess_constants_are_refused_with_the_fix(tmp_path, body):
    (tmp_path / "mine.py").write_text(body)
    with pytest.raises(InputError, match=r"python-chess's KNIGHT.*from evallearn.games.chess"):
        load_plugin(tmp_path / "mine.py").my_knights.vet()
