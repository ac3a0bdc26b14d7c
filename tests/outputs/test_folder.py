import json
from pathlib import Path

import pytest

from evallearn import DataWarning, InputError
from evallearn.execution import Execution
from evallearn.outputs.folder import output_folder

SETTINGS = {"game": "chess", "limit": {"nodes": 5}}


def claim(path, kind="dataset", settings=SETTINGS, force=False, resume=False):
    with output_folder(path, kind, settings, Execution(force=force, resume=resume)) as claimed:
        return claimed.manifest


def names(folder):
    return {entry.name for entry in folder.iterdir()} - {".lock"}


def test_resuming_names_each_changed_setting(tmp_path):
    claim(tmp_path)
    assert claim(tmp_path, resume=True)["settings"] == SETTINGS
    with pytest.raises(InputError, match="limit nodes was 5 and is now 6; seed was null and is"):
        claim(tmp_path, settings={"game": "chess", "limit": {"nodes": 6}, "seed": 1}, resume=True)


def test_output_is_not_replaced_unasked(tmp_path):
    claim(tmp_path)
    with pytest.raises(InputError, match="resume=True to continue it, or force=True"):
        claim(tmp_path)
    with pytest.raises(InputError, match="holds a dataset, not a run"):
        claim(tmp_path, "run", resume=True)
    with pytest.raises(InputError, match="one of force and resume"):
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
        output_folder(folder, "dataset", SETTINGS, Execution()),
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


def fill(folder, *files):
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text('{"format": "mine", "version": 1}')


def snapshot(folder):
    return {x: x.is_file() and x.read_bytes() for x in folder.rglob("*")}


@pytest.mark.parametrize(
    ("made", "kind", "files"),
    [
        (None, "dataset", ["games-2024.parquet"]),
        (None, "dataset", ["games-0000000000.parquet"]),
        (None, "dataset", ["dataset.json", "games-0000000000.parquet"]),
        (None, "dataset", ["run.json", "model.json", "generations/0000/model.json"]),
        (None, "run", ["run.json", "model.json"]),
        (None, "run", ["report.html"]),
        ("dataset", "dataset", ["games-2024.parquet", "games-0000000000.parquet"]),
        ("dataset", "run", ["model.json"]),
        ("run", "run", ["generations/0000/notes.txt", "generations/0000/model.json"]),
        ("trial", "trial", ["games/mine.pgn"]),
    ],
)
def test_force_changes_nothing_where_a_users_file_is_in_the_way(tmp_path, made, kind, files):
    if made:
        claim(tmp_path, made)
    fill(tmp_path, *files)
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match="is in the way"):
        claim(tmp_path, kind, force=True)
    assert snapshot(tmp_path) == before


def test_force_leaves_a_users_files_at_any_depth_of_a_run(tmp_path):
    claim(tmp_path, "run")
    for number in range(2):
        claim(tmp_path / "generations" / f"000{number}")
    fill(tmp_path, "model.json", "generations/0001/games-0000000000.parquet")
    mine = {"generations/0000/notes.txt", "generations/best/model.json", ".draft.partial"}
    fill(tmp_path, *mine)
    claim(tmp_path, force=True)
    left = {x.relative_to(tmp_path).as_posix() for x in tmp_path.rglob("*") if x.is_file()}
    assert left - {".lock"} == {"dataset.json", *mine}
    assert not (tmp_path / "generations" / "0001").exists()


def test_force_does_not_reach_through_a_link(tmp_path):
    claim(tmp_path / "run", "run")
    fill(tmp_path, "elsewhere/0000/model.json")
    (tmp_path / "run" / "generations").symlink_to(tmp_path / "elsewhere")
    claim(tmp_path / "run", force=True)
    assert (tmp_path / "elsewhere" / "0000" / "model.json").exists()


def test_a_foreign_manifest_is_not_resumed_or_locked(tmp_path):
    fill(tmp_path, "dataset.json")
    with pytest.raises(InputError, match="is not an evallearn dataset file"):
        claim(tmp_path, resume=True)
    assert [entry.name for entry in tmp_path.iterdir()] == ["dataset.json"]


SHARD, FORCE = "games-0000000000.parquet", Execution(force=True)


def old_run(folder):
    claim(folder, "run")
    claim(folder / "generations" / "0000")
    fill(folder, "model.json", f"generations/0000/{SHARD}", "notes.txt")


def test_an_interrupted_replacement_keeps_the_old_output_and_can_be_resumed(tmp_path):
    old_run(tmp_path)
    before = snapshot(tmp_path)
    with (
        pytest.warns(DataWarning, match="still has its old contents"),
        pytest.raises(KeyboardInterrupt),
        output_folder(tmp_path, "dataset", SETTINGS, FORCE) as claimed,
    ):
        (claimed.path / SHARD).write_text("new")
        raise KeyboardInterrupt
    assert before.items() <= snapshot(tmp_path).items()
    claim(tmp_path, resume=True)
    assert names(tmp_path) == {"dataset.json", SHARD, "notes.txt"}
    assert (tmp_path / SHARD).read_text() == "new"


@pytest.mark.parametrize("method", ["unlink", "replace"])
@pytest.mark.parametrize("calls", range(3))
def test_a_crash_in_the_swap_is_mended_by_resuming(tmp_path, monkeypatch, method, calls):
    old_run(tmp_path)
    real, allowed = getattr(Path, method), iter(range(calls))

    def failing(path, *arguments, **keywords):
        if path.name != ".unfinished" and next(allowed, None) is None:
            raise KeyboardInterrupt
        return real(path, *arguments, **keywords)

    with (
        monkeypatch.context() as patch,
        pytest.raises(KeyboardInterrupt),
        output_folder(tmp_path, "run", SETTINGS | {"seed": 1}, FORCE) as claimed,
    ):
        (claimed.path / "model.json").write_text("new")
        (claimed.path / "report.html").write_text("new")
        patch.setattr(Path, method, failing)
    claim(tmp_path, "run", SETTINGS | {"seed": 1}, resume=True)
    assert names(tmp_path) == {"run.json", "model.json", "report.html", "notes.txt"}
    assert (tmp_path / "model.json").read_text() == "new"
