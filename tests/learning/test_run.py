import json
import shutil

import numpy as np
import pytest

from evallearn import Dataset, InputError, Model, Run, learn
from tests.conftest import ROOT

RELEASED = ROOT / "tests" / "stable" / "version_1" / "run"


def test_a_run_of_release_1_opens():
    run = Run(RELEASED)
    assert (run.path, run.settings["game"]) == (RELEASED, "checkers")
    assert [generation["positions"] for generation in run.history] == [338, 712]
    assert run.piece_values["man"] == pytest.approx(151.886, abs=0.001)
    assert run.verdict["players"] == ["the learned model", "material"]
    for number, folder in enumerate(["0000", "0001"]):
        folder = RELEASED / "generations" / folder
        assert np.array_equal(run.model(number).weights, Model.load(folder / "model.json").weights)
        assert moves(run.games(number)) == moves(Dataset(folder))
    assert np.array_equal(run.model().weights, run.model(1).weights)
    assert moves(run.games()) == moves(run.games(0)) + moves(run.games(1))
    assert len(moves(run.games())) == 12


def moves(dataset):
    return [list(record.moves) for record in dataset]


@pytest.mark.filterwarnings("ignore::evallearn.DataWarning")
def test_it_holds_what_learn_returned(tmp_path, quick_verdicts):
    result = learn("checkers", tmp_path / "run", generations=2, jobs=1)
    run = Run(tmp_path / "run")
    assert sum(generation["games"] for generation in run.history) == result.games
    assert (len(run.history), run.verdict["sentence"]) == (2, result.verdict.sentence)
    assert np.array_equal(run.model().weights, result.model.weights)


@pytest.mark.parametrize("read", [Run.model, Run.games])
@pytest.mark.parametrize("generation", [-1, 2])
def test_a_generation_that_is_not_there_is_refused(read, generation):
    with pytest.raises(InputError, match="generation"):
        read(Run(RELEASED), generation)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"generations": [{}]}, "damaged"),
        ({"piece_values": {"man": "a lot"}}, "damaged"),
        ({"verdict": {"elo": 0}}, "damaged"),
        ({"generations": {}}, "damaged"),
        ({"against_default": {}}, "damaged"),
        ({"elo_by_generation": [{"generation": 0}]}, "damaged"),
        ({"version": 99}, "99"),
    ],
)
def test_a_damaged_or_later_run_is_refused(change, cause, tmp_path):
    manifest = shutil.copytree(RELEASED, tmp_path / "run") / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        Run(tmp_path / "run")


def test_a_folder_without_a_run_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"run\.json"):
        Run(tmp_path)
