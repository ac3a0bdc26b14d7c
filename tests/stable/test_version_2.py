"""What release 2 stored, which every later release must open whole.

Never rewrite those files.
"""

import shutil
from pathlib import Path

import pytest

from evallearn import Dataset, Model, Run, export, get_game, info, load_plugin
from evallearn.errors import DataWarning
from evallearn.players import as_player
from tests.evaluator_support import CPP, C, build, real_positions, scores_of
from tests.plugin_support import forgetful  # noqa: F401

STORED = Path(__file__).parent / "version_2"

SCORES = {
    "r7/5k2/8/8/5P2/8/8/1R4K1 w - - 0 1": -7,
    "8/3b1k2/5p2/8/5PP1/4B3/8/6K1 w - - 0 1": -10,
    "n7/5k2/8/8/8/8/8/1R4K1 w - - 0 1": 66,
    "8/8/2k5/8/8/1bn5/8/6K1 w - - 0 1": -60,
}


def test_a_model_that_scales_scores_the_same():
    model = Model.load(STORED / "chess.json")
    assert model.scores(list(SCORES)).tolist() == list(SCORES.values())


@pytest.mark.parametrize(
    ("name", "games"),
    [("games", 12), ("labelled", 12), ("imported", 12), ("match", 6), ("tournament", 12)],
)
def test_a_dataset_opens(name, games):
    summary = Dataset(STORED / name).summary()
    assert summary.games == games
    assert games != 12 or name == "tournament" or summary.positions == 2206


def test_self_play_keeps_its_digest():
    assert info(STORED / "games")["digest"] == "f62a42397bec5114618d10d7ef8f94d2"


def test_a_player_opens_without_the_margins_that_are_gone(tmp_path):
    folder = shutil.copytree(STORED / "spsa", tmp_path / "spsa")
    stored = (folder / "player.json").read_text()
    (folder / "player.json").write_text(stored.replace('"fut', '"good_exchange": 3, "fut'))
    with pytest.warns(DataWarning, match="no longer has: good_exchange"):
        assert as_player(get_game("checkers"), folder).margins == {"futility": 100}


def test_the_other_folders_open():
    assert len(Run(STORED / "run").history) == 2 and Run(STORED / "run").verdict
    assert "futility" in as_player(get_game("checkers"), STORED / "spsa").margins
    assert Model.load(STORED / "trial" / "model.json").features[-1].name == "back_rank"
    load_plugin(STORED / "discovery" / "features.py")
    assert Model.load(STORED / "discovery").provenance["made_by"] == "discover"


@pytest.mark.slow
def test_the_discovered_model_is_exported_exactly(tmp_path, reference):
    """It is here because the test above has compiled these features."""
    load_plugin(STORED / "discovery" / "features.py")
    model, texts = Model.load(STORED / "discovery"), real_positions(reference, "checkers", 10_000)
    export(model, tmp_path / "e.c", "evaluator")
    expected = model.scores(texts).tolist()
    for compiler in (C, CPP):
        build(tmp_path, compiler)
        assert scores_of(tmp_path, texts) == expected


@pytest.mark.filterwarnings("ignore::evallearn.DataWarning")
@pytest.mark.usefixtures("quick_verdicts")
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("games", "selfplay checkers --games 12 --player material --depth 2 --out"),
        ("match", "match checkers material,depth=1 random,depth=1 --pairs 3 --out"),
        ("tournament", "tournament checkers material zero random --pairs 2 --depth 1 --out"),
        (
            "spsa",
            "spsa checkers --player material --parameters futility --pairs 8 --nodes 100 --out",
        ),
        ("trial", "try checkers back_rank --base material --games 100 --pairs 12 --keep"),
        ("run", "learn checkers --generations 3 --out"),
        ("discovery", "discover checkers --base material --minutes 0.02 --out"),
    ],
)
@pytest.mark.slow
def test_a_folder_resumes(cli, tmp_path, name, command):
    folder = shutil.copytree(STORED / name, tmp_path / name)
    shards = {x: x.read_bytes() for x in folder.rglob("games-0000000000.parquet")}
    done = cli(*command.split(), folder, "--resume")
    assert done.status == 0, done.err
    assert name == "trial" or all(x.read_bytes() == data for x, data in shards.items())
