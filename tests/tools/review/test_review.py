"""`review`, against positions whose mistakes are known, and read back by python-chess."""

import io

import chess.pgn
import pytest

from evallearn import InputError, Limit, analyse, get_game, match, review
from evallearn.games.position_text import as_position
from evallearn.models.opening import open_model
from evallearn.tools.review.attribution import Attribution
from evallearn.viewer.frames import move_cells
from tests.support import random_game

SCHOLARS_MATE = '[White "Ann"]\n[Black "Bob"]\n\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0\n'
QUICK = ["--nodes", 3000, "--jobs", 1]


@pytest.fixture
def pgn(tmp_path):
    (tmp_path / "a.pgn").write_text(SCHOLARS_MATE)
    return tmp_path / "a.pgn"


def test_the_move_that_allows_mate_is_the_one_blunder(cli, pgn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [game] = cli("review", pgn, *QUICK, "--json").json["games"]
    [blunder] = [x for x in game["moves"] if x["judgement"] == "blunder"]
    assert (blunder["move"], blunder["side"]) == ("Nf6", 1) and blunder["loss"] > 0.4
    assert blunder["best"] in ("g6", "Qe7", "Qf6") and game["moves"][-1]["loss"] == 0
    assert "move 3, Nf6" in cli("review", pgn, *QUICK).out and (tmp_path / "a-review.html").exists()


def test_an_annotated_game_is_sound_pgn(cli, pgn, tmp_path):
    assert cli("review", pgn, *QUICK, "--out", tmp_path / "b.pgn").status == 0
    game = chess.pgn.read_game(io.StringIO((tmp_path / "b.pgn").read_text()))
    [node] = [x for x in game.mainline() if chess.pgn.NAG_BLUNDER in x.nags]
    assert not game.errors and node.san() == "Nf6" and game.end().board().is_checkmate()
    assert f"{node.parent.variations[1].san()} was best" in str(node)
    assert "is an input" in cli("review", pgn, "--out", pgn, "--force").err


@pytest.mark.parametrize("game", ["checkers", "backgammon", "nim"])
def test_a_random_player_is_found_to_err_and_a_good_one_less(game):
    record = match(game, "default", "random", pairs=1, limit=Limit(depth=1), jobs=1).games[0]
    found = review(record, limit=Limit(depth=1) if game == "backgammon" else Limit(nodes=2000))
    good, bad = (sum(x.loss for x in found.games[0].moves if x.side == side) for side in range(2))
    assert good <= bad and "<iframe" in found._repr_html_() and "<iframe" in record._repr_html_()
    assert game == "nim" or found.games[0].counts(1)["blunder"] > 0


def test_a_file_without_games_and_a_player_without_scores_are_refused(pgn, tmp_path):
    (tmp_path / "a.epd").write_text("4k3/8/8/8/8/8/8/4K3 w - -\n")
    with pytest.raises(InputError, match="no game with moves"):
        review(tmp_path / "a.epd")
    with pytest.raises(InputError, match="gives no scores"):
        review(pgn, player="random")


def test_a_pieces_worth_and_a_features_cells():
    position = get_game("chess").position("4k3/8/8/P7/8/8/7r/R3K3 w - - 0 1")
    assert Attribution.of(open_model("material"), position).worth() == {
        "a5": 100,
        "a1": 500,
        "h2": 500,
    }
    model = open_model("default")
    parts = Attribution.of(model, position)
    assert parts.points.sum() == pytest.approx(model.score(position), abs=1.5)
    passers = [
        x for x in parts.terms(0, 99) if x["feature"].startswith("passe") and x["points"] > 0
    ]
    assert passers and all("a5" in x["cells"] for x in passers)


@pytest.mark.parametrize("game", ["chess", "checkers", "backgammon", "tictactoe"])
def test_every_move_can_be_clicked(game):
    cells = {each.name for each in get_game(game).picture.cells(False)}
    for position in random_game(game, 1, 400)[::5]:
        for move in position.legal_moves()[:20] if not position.is_chance else ():
            paths = move_cells(position, move)
            assert paths or position.move_text(move) == "pass"
            assert all(set(path) <= cells for path in paths)


@pytest.mark.parametrize(
    "text", ["1. e4 e5 2. Nf3", "e2e4 e7e5 g1f3", "1.e4 e5 2.Nf3 *", "startpos moves e2e4 e7e5 Nf3"]
)
def test_a_position_may_be_a_line_of_moves(text):
    wanted = "rnbqkbnr/pppp1ppp/8/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R b KQkq - 1 2"
    assert analyse("chess", text, limit=Limit(depth=1)).position == wanted


def test_a_bad_line_names_its_move(cli):
    with pytest.raises(InputError, match="move 3 of the line: 'Ke3' is illegal"):
        as_position(get_game("chess"), "e4 e5 Ke3")
    assert cli("perft", "checkers", 1, "--position", "11-15 22-18", "--json").json["nodes"] == 1
