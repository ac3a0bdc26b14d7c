"""Users' code that goes wrong only in positions that vetting never reaches."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import chess
import numpy as np
import pytest

from evallearn import InputError, Limit, Model, analyse, explain, get_game, list_features
from evallearn.features.matrix import extract_rows
from evallearn.features.samples import sample_boards
from evallearn.models.headroom import built_in_magnitude, lay_out
from evallearn.models.opening import open_model
from tests.plugin_support import declare, forget_user_code

FIVE_QUEENS = "7k/6pp/8/8/8/8/QQ6/KQQQR3 w - - 0 1"
SIX_KNIGHTS = "7k/6pp/8/8/8/8/NNN5/KNNNR3 w - - 0 1"
CROWDED = "7k/6pp/8/8/3Q4/1Q3Q2/8/K3R1R1 w - - 0 1"
RARE = """
    import math
    @feature("chess")
    def rarely_nan(board, side):
        return count(board.pieces(side, ROOK)) * math.sqrt(4.5 - count(board.pieces(side, QUEEN)))
    @feature("chess")
    def rarely_huge(board, side):
        if count(board.pieces(side, KNIGHT)) == 6:
            return 90_000
        return 10**6 if count(board.pieces(side, QUEEN)) >= 5 else count(board.pieces(side, ROOK))
    def spin(turns):
        while turns > 0:
            turns = turns // 2 if turns % 2 == 0 else 3 * turns + 1
        return turns
    @feature("chess")
    def endless(board, side):
        return count(board.pieces(side, ROOK)) + spin(count(board.pieces(side, KNIGHT)) - 5)
"""


@pytest.fixture(scope="module")
def rare(tmp_path_factory):
    yield declare(tmp_path_factory.mktemp("plugin"), RARE)
    forget_user_code()


def weighted(feature, weight=1):
    return Model(feature.game, (feature,), np.full((feature.size, 2), weight))


@pytest.mark.parametrize(("name", "line"), [("rarely_nan", 5), ("rarely_huge", 6)])
def test_a_wild_value_names_its_feature_and_position(rare, cli, tmp_path, name, line):
    rows = ["4k3/r7/8/8/8/8/PP6/4K3 w - -", "4k3/p7/8/8/8/8/R7/4K3 b - -", FIVE_QUEENS[:-4]]
    (tmp_path / "rows.epd").write_text("".join(f'{row} c9 "1-0";\n' for row in rows))
    (tmp_path / "start.epd").write_text(FIVE_QUEENS)
    weighted(getattr(rare, name)).save(tmp_path / "model.json")
    out, model = tmp_path / "new.json", tmp_path / "model.json"
    openings = "--openings", tmp_path / "start.epd"
    for command in (
        ("train", tmp_path / "rows.epd", "--features", f"material,{name}", "--out", out),
        ("try", "chess", name, "--base", "material", "--data", tmp_path / "rows.epd"),
        ("analyse", "chess", "--player", model, "--position", FIVE_QUEENS, "--depth", 100),
        ("match", "chess", model, "random", *openings, "--depth", 2, "--pairs", 1),
    ):
        done = cli(*command)
        assert done.status == 2 and f"mine.py, line {line}: {name} " in done.err
        assert done.err.split("see the position ")[1].count("Q") == 5
    assert not out.exists()


@pytest.mark.slow
def test_an_endless_loop_ends_with_its_feature_and_line(rare):
    with pytest.raises(InputError, match=r"line 1[23]: endless failed: .*still running.*NNN"):
        analyse("chess", SIX_KNIGHTS, player=weighted(rare.endless), limit=Limit(depth=100))


@pytest.mark.parametrize("on_main_thread", [True, False])
def test_ctrl_c_stops_an_endless_loop(rare, on_main_thread):
    model = weighted(rare.endless)
    analyse("chess", player=model, limit=Limit(depth=1))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
    began = time.process_time()
    try:
        with pytest.raises(KeyboardInterrupt):
            if on_main_thread:
                model.score(SIX_KNIGHTS)
            else:
                analyse("chess", SIX_KNIGHTS, player=model, limit=Limit(depth=5))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert time.process_time() - began < 2  # the loop was not left to run out its time


def test_one_threads_fault_stays_in_that_thread(rare):
    sound, faulty = Model.material("chess"), weighted(rare.rarely_nan)
    faults = 0
    with ThreadPoolExecutor(1) as pool:
        search = pool.submit(analyse, "chess", player=sound, limit=Limit(nodes=200_000))
        while not search.done() or faults == 0:
            with pytest.raises(InputError, match="rarely_nan"):
                faulty.score(FIVE_QUEENS)
            faults += 1
        assert search.result().nodes >= 200_000


def test_large_totals_are_clipped_with_the_right_sign():
    model = Model.zeros("chess", "material,mobility")
    model = Model(model.game, model.features, model.weights + 100_000)
    mirrored = get_game("chess").position(CROWDED).mirror()
    assert model.scores([CROWDED, mirrored]).tolist() == [20_000, -20_000]
    assert explain(model, CROWDED).score == 20_000


def test_large_weights_give_the_scores_that_small_ones_do():
    small = open_model("default", get_game("chess"))
    weights = small.weights.copy()
    weights[5] = 100_000  # a pawn on a1
    large = Model(small.game, small.features, weights)
    assert small.weight_names()[5] == "piece_square: pawn a1"
    assert lay_out(large.features, large._packed_weights) is None
    boards = sample_boards(small.game)[:2000]
    assert np.abs(large.score_boards(boards) - small.score_boards(boards)).max() <= 1


def test_a_users_rare_large_value_is_counted_clipped_or_refused(rare):
    assert weighted(rare.rarely_huge, 0.125).score(SIX_KNIGHTS) == 11_250
    assert weighted(rare.rarely_huge, -100_000).score(SIX_KNIGHTS) == -20_000
    with pytest.raises(InputError, match=r"rarely_huge has values too large.*NNN"):
        weighted(rare.rarely_huge, 100).score(SIX_KNIGHTS)


EXTREMES = {
    "chess": ["knn5/nnn5/nnnQQQQQ/QQQQQQQQ/QQQQQQQQ/PPPPPPPP/PPPPPPPP/KQQQQQQQ b - - 0 1"],
    "checkers": ["B:WK1,K2,K3,K4,K5,K6,K7,K8,K9,K10,K11,K12,K13,K14,K15,K16,K17,K18,K19,K20:BK32"],
}  # fmt: skip


@pytest.mark.parametrize("name", ["chess", "checkers", "backgammon", "nim", "tictactoe"])
def test_shipped_models_are_summed_packed_and_within_bounds(name):
    game = get_game(name)
    model = open_model("default", game)
    assert lay_out(model.features, model._packed_weights) is not None
    boards = np.concatenate([sample_boards(game)[:2000], game.read_many(EXTREMES.get(name, []))])
    for each in (x for x in list_features(game) if x.is_built_in):
        rows = extract_rows(game, [each], boards)
        rows = rows.scaling_rows() if each.scales else rows
        sums = np.concatenate([[0], np.cumsum(np.abs(rows.values), dtype=float)])
        assert np.diff(sums[rows.starts]).max() <= built_in_magnitude(each)


def test_attack_maps_are_filled_for_plain_python():

    position = get_game("chess").position().play_all(["e2e4", "e7e5", "d1h5"])
    oracle = chess.Board(str(position))
    attacked = {x for x in chess.SQUARES if oracle.is_attacked_by(chess.WHITE, x)}
    assert set(chess.SquareSet(position.board.all_attacks(0) % 2**64)) == attacked
    assert position.board.attacks_from(chess.H5) % 2**64 == oracle.attacks_mask(chess.H5)


@pytest.mark.slow
def test_a_plugin_compiles_with_numbas_jit_disabled(rare, tmp_path):
    weighted(rare.rarely_huge, 7).save(tmp_path / "model.json")
    command = ["explain", tmp_path / "model.json", "--position", CROWDED, "--plugin", rare.__file__]
    done = subprocess.run(
        [sys.executable, "-m", "evallearn", *command],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0 and "Score +14" in done.stdout, done.stderr


@pytest.mark.parametrize("allowed", [0, 1])
def test_threads_that_cannot_start_give_a_message(cli, monkeypatch, allowed):
    start, started = threading.Thread.start, []

    def start_few(thread):
        if "tqdm" in type(thread).__module__:
            return start(thread)
        if len(started) >= allowed:
            raise RuntimeError("can't start new thread")
        started.append(thread)
        return start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_few)
    for command in (
        ("match", "nim", "random", "random", "--depth", 1, "--pairs", 2, "--jobs", 2),
        ("perft", "nim", 2),
    ):
        done = cli(*command)
        assert done.status == 1 and "cannot start a thread" in done.err
