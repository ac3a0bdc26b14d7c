import json

import pytest

from evallearn import InputError
from evallearn.runs.folder import output_folder

SETTINGS = {"game": "chess", "limit": {"nodes": 5}}


def claim(path, kind="dataset", settings=SETTINGS, force=False, resume=False):
    with output_folder(path, kind, settings, force=force, resume=resume) as manifest:
        return manifest


def names(folder):
    return {entry.name for entry in folder.iterdir()} - {".lock"}


def test_resuming_names_each_changed_setting(tmp_path):
    claim(tmp_path)
    assert claim(tmp_path, resume=True)["settings"] == SETTINGS
    with pytest.raises(InputError, match="limit nodes was 5 and is now 6; seed was null and is"):
        claim(tmp_path, settings={"game": "chess", "limit": {"nodes": 6}, "seed": 1}, resume=True)


def test_output_is_not_replaced_unasked(tmp_path):
    claim(tmp_path)
    with pytest.raises(InputError, match="--resume to continue it, or --force"):
        claim(tmp_path)
    with pytest.raises(InputError, match="holds a dataset, not a run"):
        claim(tmp_path, "run", resume=True)
    with pytest.raises(InputError, match="one of --force and --resume"):
        claim(tmp_path, force=True, resume=True)


@pytest.mark.parametrize("resume", [False, True])
def test_somebodys_own_folder_is_refused_untouched(tmp_path, resume):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="is not empty"):
        claim(tmp_path, resume=resume)
    assert [entry.name for entry in tmp_path.iterdir()] == ["notes.txt"]
    with pytest.raises(InputError, match="it is a file"):
        claim(tmp_path / "notes.txt", resume=resume)


def test_force_deletes_only_what_that_kind_of_folder_holds(tmp_path):
    claim(tmp_path)
    for name in ("games-0000000000.parquet", "games-0000000007.damaged", "model.json", "notes.txt"):
        (tmp_path / name).touch()
    claim(tmp_path, force=True)
    assert names(tmp_path) == {"dataset.json", "model.json", "notes.txt"}


def test_a_kill_during_the_first_write_leaves_a_folder_that_counts_as_empty(tmp_path):
    (tmp_path / ".dataset.json.0123abcd.partial").touch()
    claim(tmp_path)
    assert names(tmp_path) == {"dataset.json"}


@pytest.mark.parametrize("has_games", [False, True])
def test_bad_input_takes_a_new_folder_away_unless_it_has_games(tmp_path, has_games):
    folder = tmp_path / "deep" / "games"
    with (
        pytest.raises(InputError, match="bad"),
        output_folder(folder, "dataset", SETTINGS, force=False, resume=False),
    ):
        if has_games:
            (folder / "games-0000000000.parquet").touch()
        raise InputError("bad")
    assert names(tmp_path) == ({"deep"} if has_games else set())


def test_a_newer_folder_is_refused_by_its_version(tmp_path):
    manifest = claim(tmp_path) | {"version": 2}
    (tmp_path / "dataset.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="format version 2"):
        claim(tmp_path, resume=True)
