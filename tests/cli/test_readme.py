"""The README's commands, shortened. `test_by_hand.py` runs its three steps in full."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evallearn import Run
from tests.conftest import ROOT
from tests.plugin_support import forgetful  # noqa: F401

BLOCKS = re.findall(r"^```sh\n(.*?)^```$", (ROOT / "README.md").read_text(), re.M | re.S)
LINES = [line.removeprefix("python ") for block in BLOCKS for line in block.splitlines()]
COMMANDS = [line.partition("#")[0].split() for line in LINES]


def test_no_command_is_left_untested():
    names = {words[1] if words[0] == "evallearn" else words[0] for words in COMMANDS}
    commands = {"learn", "discover", "try", "selfplay", "train", "match"}
    assert names == {"scripts/quickstart", "scripts/test", *commands}


@pytest.mark.slow
def test_finding_features(cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("evallearn.tools.discovery.proposal._MOST_NEW", 1)  # each is compiled
    monkeypatch.setattr("evallearn.tools.discovery.discover._FEWEST_GAMES", 20)
    for words in (x[1:] for x in COMMANDS if x[1:2] in (["learn"], ["discover"])):
        done = cli(*words, "--minutes", 0.01)
        assert done.status == 0, done.err
    assert "See found/features.py and found/report.html." in done.out


def test_trying_a_feature(cli, monkeypatch):
    (words,) = (x[1:] for x in COMMANDS if x[:2] == ["evallearn", "try"])
    monkeypatch.chdir(ROOT)
    found = cli(*words, "--games", 40, "--pairs", 2, "--json").json
    assert found["features"] == list(found["weights"]) == ["rook_on_seventh"]
    assert (found["games"], found["verdict"]["pairs"]) == (40, 2)


@pytest.fixture
def clone(tmp_path):
    """A clone whose environment is this one, so that nothing is installed."""
    if os.name != "posix":
        pytest.skip("it makes a symbolic link")
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    with (tmp_path / "scripts" / "virtual_environment.py").open("a") as module:
        module.write("prepare = lambda: None\n")
    (tmp_path / ".venv").symlink_to(Path(sys.executable).parent.parent)
    return tmp_path


@pytest.mark.parametrize("words", [x for x in COMMANDS if x[0] == "scripts/quickstart"], ids=str)
@pytest.mark.slow
def test_the_quickstart(words, clone):
    subprocess.run([*words, "--minutes", "0.01"], cwd=clone, check=True)
    (run,) = map(Run, (clone / "runs").iterdir())
    assert run.model().game.name == (words[1:] or ["chess"])[0] and run.verdict


def test_the_quickstart_takes_a_folder_and_passes_on_the_status(clone):
    command = [sys.executable, "scripts/quickstart", "no-such-game", "--out", "mine"]
    done = subprocess.run(command, cwd=clone, capture_output=True, text=True)
    assert done.returncode == 2 and "no-such-game" in done.stderr
