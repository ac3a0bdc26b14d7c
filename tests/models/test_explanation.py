import numpy as np
import pytest

from evallearn import Model, explain, feature, get_game
from evallearn.games.chess import PAWN, count
from tests.plugin_support import forgetful  # noqa: F401
from tests.support import random_game, random_model


@pytest.mark.parametrize("game", ["chess", "checkers"])
def test_the_terms_add_up_to_the_searchs_score(game):
    model = random_model(game, "material,piece_square,mobility,tempo", seed=5)
    for position in random_game(game, 1)[::9]:
        found = explain(model, position)
        assert found.score == model.score(position)
        assert sum(term.total for term in found.terms) == pytest.approx(found.score, abs=1.2)


def test_the_command_shows_each_side(cli):
    fen = "4k3/8/8/8/8/8/PP6/4K2r w - - 0 1"
    found = cli("explain", "material", "--position", fen, "--json").json
    assert found["score"] == -300
    assert found["expected"] == pytest.approx(1 / (1 + 10 ** (300 / 400)))
    assert found["terms"][0]["sides"] == pytest.approx([200, 500])
    lines = cli("explain", "material", "--position", fen, "--entries").out.splitlines()
    assert ["pawn", "200.0", "0.0", "+200.0"] in [line.split() for line in lines]
    assert "1  . . . . K . . r" in lines
    assert cli("explain", "material", "--position", "nonsense").status == 2


def test_notebook_displays_keep_names_as_text():
    @feature("chess", ["<b>"])
    def pawns(board, side, terms):
        terms.add(0, count(board.pieces(side, PAWN)))

    model = Model(get_game("chess"), (pawns,), np.array([[3, 4]]))
    assert "&lt;b&gt; 3 / 4" in model._repr_html_()
    shown = explain(model)._repr_html_()
    assert "<svg" in shown and ">pawns<" in shown
