"""The `export` command, for datasets."""

import os

import chess
import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.sparse import load_npz

from evallearn import (
    DataWarning,
    GameRecord,
    InputError,
    Limit,
    export,
    get_game,
    import_files,
    open_source,
    self_play,
    write_games,
)
from evallearn.datasets import NO_SCORE
from tests.plugin_support import forgetful, write_plugin  # noqa: F401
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


@pytest.mark.parametrize("ce", [32766, 32764, -32765, 31000])
def test_epd_mates_count_down_from_32767(tmp_path, ce):
    line = f"4k3/8/8/8/8/8/3Q4/4K3 b - - ce {ce};\n"
    (tmp_path / "in").write_text(line)
    assert export(tmp_path / "in", tmp_path / "out.epd").path.read_text() == line


def test_bullet_text_has_three_fields_and_a_whole_result(tmp_path):
    fen = "4k3/8/8/8/8/8/3Q4/4K3 b - - 0 1"
    (tmp_path / "in").write_text(f"{fen} [1.0]\n{fen} [0.75]\n{fen} [0.5]\n")
    with pytest.warns(DataWarning, match="are given 0"):
        result = export(tmp_path / "in", tmp_path / "out", "bullet")
    assert (result.path.read_text(), result.left_out) == (f"{fen} | 0 | 1.0\n{fen} | 0 | 0.5\n", 1)


def test_a_forfeits_result_travels_only_with_its_ending(tmp_path):
    games = tmp_path / "in.pgn"
    games.write_text("1. e4 {+0.31/9, Black loses on time} 1-0")
    assert "c9" not in export(games, tmp_path / "out.epd").path.read_text()
    assert export(games, tmp_path / "out", "bullet").count == 0
    table = pq.read_table(export(games, tmp_path / "out.parquet").path)
    assert table["ending"].to_pylist() == ["time"] * 2
    again = open_source(export(games, tmp_path / "out.csv").path)
    assert [(record.result, record.ending) for record in again] == [(1, "time")] * 2


def test_move_text_follows_each_standard(tmp_path):
    def written(game, words, scores):
        moves = get_game(game).position().play_all(words).history()[1]
        write_games(game, [GameRecord(get_game(game).start, moves, 1.0, scores)], tmp_path / "out")
        return (tmp_path / "out").read_text().split("\n\n")[1]

    scores = [NO_SCORE, 31, NO_SCORE, NO_SCORE, NO_SCORE]
    pgn = written("chess", ["e2e4", "e7e5", "g1f3", "b8c6"], scores)
    assert pgn == "1. e4 {[%eval 0.31]} 1... e5 2. Nf3 Nc6 1-0"
    assert written("checkers", ["11-15", "22-18"], []) == "1. 11-15 22-18 *"


def test_force_replaces_no_pipe_link_or_input(dataset, tmp_path):
    before, link = dataset.summary(), tmp_path / "link"
    link.symlink_to(dataset.shards[0])
    os.mkfifo(tmp_path / "pipe")
    for out in (tmp_path / "pipe", link, dataset.shards[0], dataset.path / "dataset.json"):
        with pytest.raises(InputError, match=r"is a pipe|part of the source"):
            export(dataset, out, "csv", force=True)
    assert (tmp_path / "pipe").is_fifo()
    assert dataset.summary() == before
    (tmp_path / "latest").symlink_to(tmp_path / "rows")
    export(dataset, tmp_path / "latest", "csv", force=True)
    assert (tmp_path / "latest").is_symlink()
    assert (tmp_path / "rows").read_text().startswith('"fen"')


def test_force_replaces_no_plugin(cli, tmp_path):
    plugin = write_plugin(tmp_path, "")
    text = plugin.read_text()
    arguments = ["default", "--format", "c", "--plugin", plugin, "--force"]
    for outputs in (["--out", plugin], ["--out", tmp_path / "w.h", "--tests", plugin]):
        refused = cli("export", *arguments, *outputs)
        assert (refused.status, "is an input" in refused.err, plugin.read_text()) == (2, True, text)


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
        ([games, "--out", games, "--force"], "is an input of this command"),
        ([model, "--format", "epd", "--out", out], "a model goes out as"),
        ([model, "--format", "c", "--out", games], "--force"),
        ([model, "--format", "c", "--unit", 0, "--out", out], "unit"),
    ):
        refused = cli("export", *arguments)
        assert (refused.status, cause in refused.err) == (2, True), refused.err
    assert sorted(tmp_path.iterdir()) == [games, model]
    assert games.read_text() == "1. e4 *"
