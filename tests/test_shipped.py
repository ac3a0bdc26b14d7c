"""The shipped models, openings and sample dataset."""

import shutil

import pytest

from evallearn import Dataset, Limit, Model, get_game, match, piece_values
from tests.conftest import ROOT


def openings(game):
    return (ROOT / f"data/openings/{game}.txt").read_text().splitlines()


@pytest.mark.parametrize("game", ["chess", "checkers"])
def test_the_openings_are_thousands_of_distinct_positions(game):
    boards = get_game(game).read_many(openings(game))
    assert len({board[:8].tobytes() for board in boards}) == len(boards) >= 4000


@pytest.mark.parametrize("game", ["chess", "checkers"])
def test_the_shipped_model_beats_material(game):
    assert match(game, "default", "material", pairs=20, limit=Limit(nodes=1000)).stats.elo_low > 200


def test_the_shipped_chess_model_values_pieces_in_the_known_order():
    positions = map(get_game("chess").position, openings("chess")[:20])
    names = list(piece_values(Model.load(ROOT / "models/chess.json"), positions))
    assert (names[0], set(names[1:3]), names[3:]) == (
        "pawn",
        {"knight", "bishop"},
        ["rook", "queen"],
    )


@pytest.mark.parametrize(
    ("game", "position"),
    [
        ("chess", "8/8/8/4k3/8/8/8/1Q2K3 w - -"),
        ("chess", "8/8/8/4k3/8/8/8/R3K3 w - -"),
        ("checkers", "B:WK32:BK1,K2"),
    ],
)
def test_the_shipped_model_wins_an_elementary_ending(game, position):
    played = match(
        game,
        "default",
        "default,nodes=5000",
        pairs=1,
        openings=[position],
        limit=Limit(nodes=30_000),
    )
    assert next(iter(played.games)).result == 1


def test_the_sample_dataset_opens():
    assert Dataset(ROOT / "data/sample").summary().games == 500


@pytest.mark.slow
def test_a_shipped_model_is_exported_described_and_reported_by_name(cli, tmp_path):
    named, by_file, page = tmp_path / "named.h", tmp_path / "by_file.h", tmp_path / "page.html"
    assert cli("export", "default", "--out", named).status == 0
    assert cli("export", ROOT / "models/chess.json", "--out", by_file).status == 0
    assert named.read_text().replace("NAMED", "BY_FILE") == by_file.read_text()
    described = cli("info", "default", "--game", "checkers", "--json").json
    assert described["fingerprint"] == Model.load(ROOT / "models/checkers.json").fingerprint
    assert cli("report", "default", "--game", "checkers", "--out", page).status == 0
    assert "checkers" in page.read_text()


def test_a_folder_named_default_comes_before_the_shipped_model(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "data/sample", "default")
    assert cli("info", "default", "--json").json["kind"] == "dataset"
