"""What `train` takes from other people's data, and what it leaves out."""

from dataclasses import replace

import numpy as np
import pytest

from evallearn import (
    DataWarning,
    GameRecord,
    InputError,
    Limit,
    Model,
    export,
    get_game,
    self_play,
    train,
)
from evallearn.datasets import NO_SCORE, GameBatch
from evallearn.datasets.replay import replay
from evallearn.formats.excerpts import join_positions
from evallearn.training import duplicates
from evallearn.training.labelled_rows import LabelledGames
from evallearn.training.labels import td_returns
from evallearn.training.solver.blocks import BlockStore
from tests.training.planted import predicted, store

pytestmark = pytest.mark.filterwarnings("ignore::evallearn.DataWarning")

NOT_QUIET = """\
rnbQkbnr/ppp2ppp/8/4p3/4P3/8/PPP2PPP/RNB1KBNR b KQkq - 0 4 [0.5]
rnb1kbnr/pppp1ppp/8/4p3/4P2q/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3 [1.0]
rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1 [0.5]
"""
TIME_FORFEIT = """\
[Event "Test"]
[White "A"]
[Black "B"]
[Result "1-0"]
[Termination "time forfeit"]

1. e4 e5 2. Qh5 Nc6 3. Qxe5+ Nxe5 4. d3 d6 1-0
"""
SMALL = {"features": "material", "holdout": 0, "jobs": 1}


def causes(dropped):
    return {cause: count for cause, count in dropped.items() if count}


def test_labelled_positions_pass_the_quiet_rule(tmp_path, cli):
    path = tmp_path / "not-quiet.txt"
    path.write_text(NOT_QUIET)
    command = ["train", path, "--features", "material", "--holdout", 0, "--force"]
    command += ["--out", tmp_path / "m.json"]
    found = cli(*command, "--json").json
    assert (found["rows"], causes(found["dropped"])) == (1, {"not_quiet": 2})
    assert "2 not quiet" in cli(*command).out
    assert cli(*command, "--all-positions", "--json").json["rows"] == 3
    cli("export", path, "--quiet-only", "--out", tmp_path / "quiet.epd")
    [line] = (tmp_path / "quiet.epd").read_text().splitlines()
    assert line.startswith("rnbqkbnr/pppppppp/8/8/8/8/")


def test_a_lone_position_is_shuffling_by_its_clock(tmp_path):
    path = tmp_path / "clocks.txt"
    path.write_text(
        "4k3/8/8/8/8/8/3P4/R3K3 w - - 23 60 [1.0]\n4k3/8/8/8/8/8/4P3/R3K3 w - - 24 60 [0.5]\n"
    )
    found = train(path, **SMALL)
    assert (found.rows, causes(found.dropped)) == (1, {"not_quiet": 1})


def test_a_loss_on_time_is_no_label(tmp_path, cli):
    (tmp_path / "lost.pgn").write_text(TIME_FORFEIT)
    finished = cli("train", tmp_path / "lost.pgn", "--out", tmp_path / "m.json")
    assert (finished.status, "only a forfeit's result" in finished.err) == (2, True)
    fair = TIME_FORFEIT.replace("time forfeit", "normal").replace("1-0", "0-1")
    (tmp_path / "fair.pgn").write_text(fair)
    alone = train(tmp_path / "fair.pgn", **SMALL)
    both = train([tmp_path / "fair.pgn", tmp_path / "lost.pgn"], **SMALL)
    assert both.rows == alone.rows == both.dropped["forfeit"]
    np.testing.assert_array_equal(both.model.weights, alone.model.weights)


@pytest.mark.parametrize(
    "ending",
    ["time", "forfeit: it crashed", "abandoned", "Rules infraction", "illegal move",
     "stalled connection", "Someone won on time"],
)  # fmt: skip
def test_the_scores_before_a_forfeit_still_count(ending):
    record = GameRecord("", [1, 2], 1.0, [-400, -400, NO_SCORE], ending=ending)
    returns = td_returns(GameBatch.of([record, replace(record, ending="adjudicated")]), 0.5)
    np.testing.assert_allclose(returns, [1 / 11, 1 / 11, np.nan, 7 / 22, 6 / 11, 1])


@pytest.mark.parametrize("ending", ["Crystall won by resignation", "Timeout won by checkmate"])
def test_a_players_name_makes_no_forfeit(ending):
    record = GameRecord("", [1], 1.0, [-400, NO_SCORE], ending=ending)
    assert td_returns(GameBatch.of([record]), 0.5)[-1] == 1


def test_copies_of_a_position_become_one_row_with_the_mean_label(tmp_path, positions):
    texts = sorted(set(positions("checkers")))
    labels = np.random.default_rng(0).random((2, len(texts)))
    copies = [GameRecord(x, result=y) for row in labels for x, y in zip(texts, row, strict=True)]
    means = [GameRecord(x, result=y) for x, y in zip(texts, labels.mean(axis=0), strict=True)]
    options = {"features": "men,kings,centre", "jobs": 1}
    merged = train(store(tmp_path / "copies", "checkers", copies), **options)
    once = train(store(tmp_path / "means", "checkers", means), **options)
    assert (merged.rows, merged.holdout_rows) == (once.rows, once.holdout_rows)
    assert merged.dropped["duplicate"] == once.rows + once.holdout_rows
    np.testing.assert_allclose(merged.model.weights, once.model.weights, atol=0.02)
    assert train(tmp_path / "copies", quiet_only=False, holdout=0, **options).rows == len(copies)


@pytest.mark.parametrize("memory", [0, 1e9])
def test_a_merge_in_many_passes_is_exact(monkeypatch, memory):
    monkeypatch.setattr(duplicates, "_RECORDS_AT_A_TIME", 50)
    generator, no_games = np.random.default_rng(0), GameBatch.of([])
    keys, labels = generator.integers(1, 150, (9, 100)), generator.random((9, 100), np.float32)
    keys[:8, 90:] = 0  # rows of games
    keys[8] = keys[0, 0]
    blocks, merger = BlockStore(memory), duplicates.DuplicateMerger()
    for own_keys, own_labels in zip(keys, labels, strict=True):
        part = LabelledGames(
            no_games, np.arange(100), own_labels, own_keys.astype(np.int32), own_keys
        )
        blocks.append(part)
        merger.add(part)
    distinct = np.unique(keys[keys > 0])
    assert merger.merge(blocks) == (keys > 0).sum() - len(distinct)
    found = [pair for x in blocks for pair in zip(x.games, x.labels, strict=True)]
    assert [label for key, label in found if key == 0] == labels[keys == 0].tolist()
    wanted = {key: labels[keys == key].mean() for key in distinct}
    assert {key: label for key, label in found if key > 0} == pytest.approx(wanted)
    blocks.close()


def test_games_are_chosen_by_both_ratings(tmp_path):
    game = TIME_FORFEIT.replace('[Termination "time forfeit"]', "{}")
    tags = [f'[WhiteElo "{x}"]\n[BlackElo "{y}"]' for x, y in [(2400, 2500), (2400, 900), ("?", 0)]]
    (tmp_path / "g.pgn").write_text("\n".join(map(game.format, tags)))
    rows = train(tmp_path / "g.pgn", **SMALL).rows // 3
    strong = train(tmp_path / "g.pgn", min_rating=2400, **SMALL)
    assert (strong.rows, strong.dropped["rating"]) == (rows, 18)
    assert train(tmp_path / "g.pgn", max_rating=2500, **SMALL).rows == 2 * rows
    with pytest.raises(InputError, match="27 outside the ratings"):
        train(tmp_path / "g.pgn", min_rating=2450, **SMALL)


def test_the_scale_of_scores_is_fitted_and_a_poor_one_warned_of(tmp_path, positions, cli):
    texts = positions("chess")
    points = Model.material("chess").scores(texts)
    lines = [
        f"{x},{y * 7 // 4},{z}" for x, y, z in zip(texts, points, predicted(points), strict=True)
    ]
    path, out = tmp_path / "p.csv", tmp_path / "m.json"
    path.write_text("\n".join(["board,teacher,share", *lines]))
    command = ["train", path, "--features", "material", "--label", "score", "--out", out, "--force"]
    command += ["--columns", "position=board,score=teacher,result=share", "--json"]
    [warning] = cli(*command).json["warnings"]
    assert "poorly at a scale of 400, and best at 700; pass --scale auto" in warning
    found = cli(*command, "--scale", "auto").json
    assert (found["scale"], found["warnings"]) == (700, [])
    assert found["train_mse"] < 1e-6 < found["start_mse"]
    np.testing.assert_allclose(Model.load(out).weights, Model.material("chess").weights, rtol=0.02)


def test_a_scale_needs_scores_and_results(tmp_path):
    dataset = store(tmp_path / "d", "chess", [GameRecord(get_game("chess").start, result=1.0)])
    with pytest.raises(InputError, match="needs scores beside results"):
        train(dataset, scale="auto")


def test_piece_values_out_of_order_are_warned_of(tmp_path, positions):
    texts, textbook = positions("chess"), Model.material("chess")
    odd = replace(textbook, weights=textbook.weights[[0, 1, 2, 3, 0]])
    labels = predicted(odd.scores(texts))
    records = [GameRecord(x, result=y) for x, y in zip(texts, labels, strict=True)]
    with pytest.warns(DataWarning, match="out of order .*rook 500, queen 100"):
        train(store(tmp_path / "d", "chess", records), **SMALL)


def test_a_file_of_whole_games_is_joined_into_those_games(tmp_path):
    self_play("checkers", 40, tmp_path / "games", limit=Limit(depth=3), exploration=0, jobs=1)
    export(tmp_path / "games", tmp_path / "positions.epd")
    games, text = (
        train(tmp_path / name, features="men,kings,centre", holdout=0, errors=True, ridge=30)
        for name in ("games", "positions.epd")
    )
    assert text.dropped["not_quiet"] == games.dropped["not_quiet"]  # moves and shuffles included
    assert text.uncertainty.games == games.uncertainty.games == 40


def test_an_excerpt_is_cut_at_a_blunder_and_where_no_move_leads_on():
    game = get_game("chess")
    line = [game.position()]
    for move in ("e2e4", "e7e5", "d1h5", "a7a6", "h5f7", "e8f7"):
        line.append(line[-1].play(move))
    scores = {0: 20, 1: 30, 3: 0, 4: 100, 5: -800, 6: -800}
    batch = GameBatch.of([GameRecord(str(line[x]), (), 0.0, [y]) for x, y in scores.items()])
    joined = join_positions(game, batch, replay(game, batch))
    assert [x.explored for x in joined] == [[False], [False, True, False]]
    labels, own = td_returns(joined, 0.5), predicted(list(scores.values()))
    wanted = [(own[0] + own[1]) / 2, own[1], (own[2] + own[3]) / 2, *own[3:]]
    np.testing.assert_allclose(labels, wanted, atol=1e-5)


def test_a_file_that_a_search_made_quiet_keeps_its_seeming_captures(reference, tmp_path):
    book = reference / "chess" / "labelled" / "lichess-big3-64k.book"
    lines, path = book.read_text().splitlines(keepends=True)[:3000], tmp_path / "part.txt"
    path.write_text("".join(lines))
    assert train(path, **SMALL).dropped["not_quiet"] < 10
    in_check = NOT_QUIET.splitlines(keepends=True)[0]
    path.write_text("".join([*lines, *[in_check] * 100]))
    assert train(path, **SMALL).dropped["not_quiet"] > 300
