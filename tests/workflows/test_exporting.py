"""The `export` command, for datasets."""

import chess
import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.sparse import load_npz

from evallearn import Limit, export, get_game, import_files, open_source, self_play
from evallearn.datasets import NO_SCORE
from tests.support import random_game, random_model


@pytest.fixture(scope="module", params=["chess", "checkers"])
def dataset(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("games")
    self_play(request.param, 4, out, limit=Limit(depth=1), max_plies=90, jobs=1)
    return open_source(out)


def labelled_positions(source):
    found = []
    for record in source:
        position = source.game.position(record.start)
        for move, score in zip([None, *record.moves], record.scores, strict=True):
            position = position if move is None else position.play(move)
            found.append((str(position), record.result, score))
    return found


def test_games_come_back_with_their_digest_and_scores(cli, dataset, tmp_path):
    out = tmp_path / {"chess": "games.pgn.gz", "checkers": "games.pdn.zst"}[dataset.game_name]
    assert cli("export", dataset.path, "--out", out, "--json").json["path"] == str(out)
    again = import_files(dataset.game, out, tmp_path / "again").dataset
    assert again.summary() == dataset.summary()
    assert list(again) == list(dataset)


@pytest.mark.parametrize("format", ["epd", "bullet", "csv"])
def test_positions_come_back_with_their_labels(dataset, tmp_path, format):
    expected = labelled_positions(dataset)
    result, total = export(dataset, tmp_path / "out", format), len(expected)
    expected = [x for x in expected if format != "bullet" or x[2] != NO_SCORE]
    assert (result.count, result.left_out) == (len(expected), total - len(expected))
    assert labelled_positions(open_source(tmp_path / "out")) == expected


@pytest.mark.parametrize("game", ["tictactoe", "nim", "backgammon"])
def test_games_with_no_notation_travel_as_tables(tmp_path, game):
    self_play(game, 2, tmp_path / "games", player="random", jobs=1)
    export(tmp_path / "games", tmp_path / "rows.csv")
    again = import_files(game, tmp_path / "rows.csv", tmp_path / "again").dataset
    assert labelled_positions(again) == labelled_positions(open_source(tmp_path / "games"))


def test_python_chess_reads_our_epd(tmp_path):
    (tmp_path / "in").write_text("4k3/8/8/8/8/8/3Q4/4K3 b - - 7 31 | 850 | 1.0")
    export(tmp_path / "in", tmp_path / "out.epd")
    board, operations = chess.Board.from_epd((tmp_path / "out.epd").read_text())
    assert board.fen() == "4k3/8/8/8/8/8/3Q4/4K3 b - - 7 31"
    assert (operations["ce"], operations["c9"]) == (-850, "1-0")


def test_compiled_fens_are_the_games_own():
    game = get_game("chess")
    fens = [str(position) for seed in range(3) for position in random_game("chess", seed)]
    fens.append("r3k2r/8/8/3pP3/8/8/8/R3K2R w Kq d6 0 999999")
    assert game.write_many(game.read_many(fens)) == fens


def test_parquet_and_the_matrix_hold_the_same_rows(dataset, tmp_path):
    export(dataset, tmp_path / "rows.parquet", quiet_only=True)
    export(dataset, tmp_path / "rows.npz", quiet_only=True, features="material,piece_square")
    table, arrays = pq.read_table(tmp_path / "rows.parquet"), np.load(tmp_path / "rows.npz")
    assert 0 < len(table) < dataset.summary().positions
    model = random_model(dataset.game, "material,piece_square", 0)
    scores = load_npz(tmp_path / "rows.npz") @ model.weights.ravel()
    assert scores == pytest.approx(model.scores(table["fen"].to_pylist()), abs=1.1)
    assert arrays["y"].tolist() == table["result"].to_pylist()
    assert arrays["groups"].tolist() == table["game"].to_pylist()
    assert len(arrays["names"]) == model.weight_count


def test_refusals_write_nothing(cli, tmp_path):
    games, model, out = tmp_path / "games.pgn", tmp_path / "model.json", tmp_path / "out"
    games.write_text("1. e4 *")
    random_model("chess", "material", 0).save(model)
    for arguments, cause in (
        ([games, "--format", "pdn", "--out", out], "written as pgn"),
        ([games, "--format", "c", "--out", out], "for a model"),
        ([games, "--format", "matrix", "--features", "material", "--out", out], "no position has"),
        ([games, "--out", out], "--format"),
        ([games, "--out", games, "--force"], "the source itself"),
        ([model, "--format", "epd", "--out", out], "a model goes out as"),
        ([model, "--format", "c", "--out", games], "--force"),
        ([model, "--format", "c", "--unit", 0, "--out", out], "unit"),
    ):
        refused = cli("export", *arguments)
        assert (refused.status, cause in refused.err) == (2, True), refused.err
    assert sorted(tmp_path.iterdir()) == [games, model]
    assert games.read_text() == "1. e4 *"
