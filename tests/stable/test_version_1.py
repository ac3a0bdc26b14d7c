"""Files of format version 1, which every release must read and score the same.

Never rewrite them. A new format version gets a folder and a test file of its own.
"""

import json
import shutil
from pathlib import Path

import pytest

from evallearn import Dataset, GameRecord, Model, TunedWeights, feature, get_game, info
from evallearn.datasets import NO_SCORE
from evallearn.games.checkers.geometry import relative_square
from evallearn.native.bits import squares
from tests.plugin_support import forgetful  # noqa: F401

FILES = Path(__file__).parent / "version_1"

# The start, the moves and their codes, as docs/formats.md gives them: every special kind of move.
GAMES = {
    "chess": (
        "r3k3/7P/8/8/3p4/8/4P1p1/R3K3 w Q - 0 1",
        "e2e4 d4e3 e1c1 g2g1n h7h8q",
        [12 + 64 * 28, 27 + 64 * 20, 4 + 64 * 2, 14 + 64 * 6 + 4096, 55 + 64 * 63 + 4096 * 4],
    ),
    "checkers": (
        "B:W14,23,K32:B1,5,9",
        "9x18x27 32x23 1-6",
        [8 + 32 * 26 + 1024 * int("111", 4), 31 + 32 * 22 + 1024 * int("12", 4), 0 + 32 * 5],
    ),
}


def declare_large_table():
    @feature("checkers", 8192)
    def large_table_of_version_1(board, side, terms):
        for square in squares(board.all_pieces(side)):
            terms.add(37 * relative_square(side, square), 1)


@pytest.fixture(scope="module")
def expected():
    return json.loads((FILES / "expected.json").read_text())


@pytest.mark.parametrize("name", ["chess.json", "checkers.json", "packed.json", "run"])
def test_models_score_the_same(name, expected):
    declare_large_table()
    scores = expected["scores"][name]
    assert len(set(scores.values())) > 2
    assert Model.load(FILES / name).scores(list(scores)).tolist() == list(scores.values())


@pytest.mark.parametrize("game", GAMES)
def test_datasets_hold_the_same_games(game):
    start, line, codes = GAMES[game]
    played, labelled, scored = Dataset(FILES / game)
    assert played == GameRecord(
        start,
        codes,
        result=1,
        scores=[NO_SCORE, -10, 0, 10, 20, 30][: len(codes) + 1],
        explored=[True, False, False, False, False][: len(codes)],
        ending="adjudicated",
        tags={"players": ["Ä", "B"]},
    )
    assert get_game(game).position(start).line_text(codes) == line.split()
    assert (labelled.result, labelled.scores) == (0.25, [NO_SCORE])
    assert (scored.result, scored.scores) == (None, [35])


@pytest.mark.parametrize("name", ["chess", "checkers", "run"])
def test_digests_are_the_same(name, expected):
    assert info(FILES / name)["digest"] == expected["digests"][name]


def test_a_run_opens():
    found = info(FILES / "run")
    assert (found["kind"], found["generations"], found["games"]) == ("run", 2, 12)


@pytest.mark.parametrize(
    ("name", "file", "kind"),
    [
        ("chess", "chess/dataset.json", "dataset"),
        ("chess.json", "chess.json", "model"),
        ("run", "run/run.json", "run"),
    ],
)
def test_a_newer_version_is_refused_by_name(cli, tmp_path, name, file, kind):
    shutil.copytree(FILES, tmp_path, dirs_exist_ok=True)
    document = json.loads((tmp_path / file).read_text())
    (tmp_path / file).write_text(json.dumps(document | {"version": 99}))
    done = cli("info", tmp_path / name)
    assert (done.status, f"{kind} format version 99" in done.err) == (2, True)


def test_tuned_weights_read_the_same():
    tuned = TunedWeights.load(FILES / "weights.json")
    assert list(tuned.names) == ["pawn", "passer[0]"]
    assert tuned.weights.tolist() == [[80.5, 119.2], [4.1, 21.7]]
