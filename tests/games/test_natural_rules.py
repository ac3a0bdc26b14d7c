"""Compiled games that leave out what can be derived: the key, an ending that is read, features."""

import pytest

from evallearn import Model, check_game, get_game, learn, list_features, load_plugin
from tests.conftest import ROOT
from tests.plugin_support import forgetful  # noqa: F401
from tests.support import random_game

INPUTS = ROOT / "tests/inputs"
KALAH = (INPUTS / "games/kalah.py").read_text()


@pytest.mark.parametrize("has_key", [True, False])
def test_kalah_loads_as_written_and_without_its_key(tmp_path, has_key):
    lines = [x for x in KALAH.splitlines() if has_key or "board.key" not in x]
    (tmp_path / "kalah.py").write_text("\n".join(lines))
    load_plugin(tmp_path / "kalah.py")
    assert check_game("kalah", games=3) > 50
    positions = [x for seed in range(10) for x in random_game("kalah", seed)]
    assert len({x.key for x in positions}) == len(set(map(str, positions)))
    assert get_game("kalah").position(str(positions[-1])).utility() == positions[-1].utility()


@pytest.mark.slow
def test_kalah_learns_that_the_stores_count_and_meets_a_real_opponent(tmp_path):
    load_plugin(INPUTS / "games/kalah.py")
    result = learn("kalah", tmp_path, generations=3, features="amounts", jobs=1)
    weights = dict(zip(result.model.features[0].labels(), result.model.weights[:, 0], strict=True))
    assert weights["First to move pits[6]"] > 0 > weights["First to move pits[13]"]
    assert result.opponent == "mcts"
    assert "first player&#39;s share" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert [x.name for x in Model.zeros("kalah", None).features][:3] == [
        "to_move",
        "amounts",
        "items",
    ]


def test_a_grid_game_counts_its_pieces_by_rank():
    load_plugin(INPUTS / "games/breakthrough.py")
    assert "item_pairs" in [each.name for each in list_features("breakthrough")]
    model = Model.from_weights(
        "breakthrough", {"counts": [100, -100], "ranks": {"mover row 2": 7, "opponent row 7": -7}}
    )
    text = "b......./w......./......../......../......../......../......../ww......"
    assert model.score(f"{text} w") == model.score(f"{text} b") == 207
