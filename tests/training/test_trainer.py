import csv
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from evallearn import DataWarning, GameRecord, InputError, Model, get_game, train, weight_errors
from evallearn.datasets import GameBatch
from evallearn.formats.game_writing import write_games
from evallearn.training.labelled_rows import RowMaker
from evallearn.training.labels import Labelling
from evallearn.training.loading import make_blocks
from tests.training.planted import predicted, store

pytestmark = pytest.mark.filterwarnings("ignore:.*rows are few")


def labelled(texts, results):
    return [GameRecord(text, result=float(x)) for text, x in zip(texts, results, strict=True)]


def test_the_holdout_takes_whole_games_and_their_copies(played):
    dataset = played("checkers")
    maker = RowMaker(dataset.game, Model.material("checkers").features, Labelling(), holdout=0.3)
    batch = GameBatch.of([*dataset][:50] * 2)
    assert batch.positions < 1 << 14
    ((fitted, held_out),) = make_blocks(maker, [batch], 1)
    assert set(fitted.games).isdisjoint(held_out.games)
    assert 6 <= len(set(held_out.games)) <= 24


def test_only_quiet_positions_become_rows(tmp_path):
    game = get_game("chess")
    line = [game.position()]
    moves = []
    for text in ["e2e4", "d7d5", "f1b5", "c7c6", "g1f3"]:  # a check, then a bishop left to be taken
        moves += [x for x in line[-1].legal_moves() if game.move_text(line[-1].board, x) == text]
        line.append(line[-1].play(moves[-1]))
    dataset = store(tmp_path / "d", "chess", [GameRecord(game.start, moves, 1.0)])

    def rows(**options):
        return train(dataset, holdout=0, **{"features": "material"} | options).rows

    assert rows(quiet_only=False) == 6
    assert rows(features="material,in_check") == rows() + 1 < 6


def test_the_errors_reported_are_those_of_the_saved_model(tmp_path, positions, cli):
    texts = positions("chess")
    results = np.random.default_rng(0).random(len(texts)) < predicted(
        Model.material("chess").scores(texts)
    )
    path = tmp_path / "positions.epd"
    path.write_text("".join(f"{x} [{y:.1f}]\n" for x, y in zip(texts, results, strict=True)))
    out = tmp_path / "m.json"
    found = cli(
        "train",
        path,
        "--features",
        "material",
        "--holdout",
        0,
        "--all-positions",
        "--out",
        out,
        "--json",
    ).json
    errors = predicted(Model.load(out).scores(texts)) - results
    assert (found["rows"], found["weights"], found["holdout_mse"]) == (len(texts), 10, None)
    assert found["train_mse"] == pytest.approx(np.mean(errors**2), abs=2e-4)


@pytest.mark.parametrize(("game", "name"), [("chess", "games.pgn"), ("checkers", "games.pdn")])
def test_a_file_of_games_trains_like_its_dataset(tmp_path, played, game, name):
    records = [x for x in played(game) if x.result is not None][:25]
    write_games(get_game(game), records, tmp_path / name)
    direct, stored = (
        train(source, features="material", label="outcome", holdout=0)
        for source in (tmp_path / name, store(tmp_path / "d", game, records))
    )
    assert direct.rows == stored.rows
    np.testing.assert_allclose(direct.model.weights, stored.model.weights, atol=0.01)


def test_texel_tuning_reaches_the_published_error(reference):
    book = reference / "chess" / "labelled" / "lichess-big3-64k.book"
    result = train(
        book,
        features="material,piece_square",
        method="texel",
        label="outcome",
        ridge=0,
        holdout=0,
        quiet_only=False,
    )
    assert result.rows == 64_000
    assert result.train_mse <= 0.08296


@pytest.mark.parametrize(
    ("complaint", "records"),
    [
        ("are draws", lambda texts, fair: labelled(texts, np.full(len(texts), 0.5))),
        ("duplicates", lambda texts, fair: labelled(texts, fair) * 3),
        ("rows are few", lambda texts, fair: labelled(texts[40:48], fair[40:48] / 2 + 0.1)),
    ],
)
def test_poor_data_is_warned_of(tmp_path, positions, complaint, records):
    texts = positions("checkers")
    fair = predicted(Model.material("checkers").scores(texts)) + 1e-3 * np.sin(range(len(texts)))
    fair = fair.clip(0, 1)
    sound = train(
        store(tmp_path / "sound", "checkers", labelled(texts, fair)), features="men,tempo"
    )
    assert sound.warnings == []
    dataset = store(tmp_path / "poor", "checkers", records(texts, fair))
    with pytest.warns(DataWarning, match=complaint):
        assert complaint in " ".join(train(dataset, features="men,tempo", holdout=0).warnings)


@pytest.mark.parametrize(
    ("game", "features"),
    [
        ("chess", "material,piece_square,passed_pawns"),
        ("checkers", "men,kings,piece_square,back_rank,centre"),
    ],
)
def test_centring_changes_no_score(played, positions, game, features):
    options = {"features": features, "ridge": 100}  # a chosen ridge may leave no table to centre
    plain, centred = (train(played(game), centre=x, **options).model for x in (False, True))
    assert np.abs(plain.weights - centred.weights).max() >= 1
    np.testing.assert_array_equal(centred.scores(positions(game)), plain.scores(positions(game)))


def test_a_centred_piece_value_includes_its_table(played):
    zeros = Model.zeros("chess", "material,piece_square")
    weights = np.zeros(zeros.weights.shape)
    weights[1], weights[5 + 64 : 5 + 128] = 100, 220  # the knight, and each of its squares
    found = weight_errors(replace(zeros, weights=weights), played("chess"))
    np.testing.assert_allclose(found.weights[1], 320)
    np.testing.assert_allclose(found.weights[5:], 0, atol=1e-9)
    assert found.collinear == [("material", "piece_square")]


def test_the_command_freezes_and_writes_errors(tmp_path, played, cli):
    out, errors = tmp_path / "m.json", tmp_path / "errors.csv"
    arguments = ["train", played("checkers").path, "--out", out, "--errors", errors]
    arguments += ["--features", "men,kings,piece_square,centre", "--from", "material"]
    finished = cli(*arguments, "--freeze", "men")
    assert finished.status == 0
    assert "collinear: men, piece_square" in finished.out
    assert Model.load(out).weights_of("men").tolist() == [[100, 100]]
    men, kings, *_ = csv.DictReader(errors.read_text().splitlines())
    assert (men["name"], men["opening_error"]) == ("men", "")
    assert float(kings["endgame_error"]) > 0 < int(kings["rows"])
    assert "already exists" in cli(*arguments).err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--method", "logit"], "unknown method"),
        (["--ridge", "-1"], "ridge"),
        (["--holdout", "1"], "holdout"),
        (["--memory", "5"], "at least 600MB"),
        (["--freeze", "men"], "need values"),
        (["--from", "material", "--freeze", "mn"], "unknown feature to freeze"),
        (["--game", "chess"], "holds checkers"),
        (["--full-phase", "24"], "--full-phase does not apply"),
        (["--scale", "wide"], "a number or auto"),
    ],
)
def test_bad_options_are_named(tmp_path, played, cli, options, cause):
    finished = cli("train", played("checkers").path, "--out", tmp_path / "m.json", *options)
    assert (finished.status, cause in finished.err) == (2, True)
    assert not (tmp_path / "m.json").exists()


def test_data_with_nothing_to_fit_is_refused(tmp_path, played):
    with pytest.raises(InputError, match="is empty"):
        train(store(tmp_path / "empty", "checkers", []))
    unscored = store(tmp_path / "d", "checkers", labelled([get_game("checkers").start], [1]))
    with pytest.raises(InputError, match="has the label 'score'"):
        train(unscored, label="score")
    with pytest.raises(InputError, match="holds chess"):
        train([unscored, played("chess")])


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_ends_a_fit_that_would_take_hours(tmp_path, played):
    script = (
        "import signal, sys; from evallearn import train; from evallearn.training import labels\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "real = labels.mean_results\n"
        "labels.mean_results = lambda *x: print('begun', flush=True) or real(*x)\n"
        "train(sys.argv[1], features='men', label='rollout', rollouts=1_000_000)"
    )
    command = [sys.executable, "-c", script, played("checkers").path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline().startswith(b"begun")
            time.sleep(0.2)
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=120)[1]
        finally:
            child.kill()
