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
COMMANDS = [line.partition("#")[0].split() for block in BLOCKS for line in block.splitlines()]


def test_no_command_is_left_untested():
    names = {words[1] if words[0] == "evallearn" else words[0] for words in COMMANDS}
    commands = {"learn", "discover", "try", "selfplay", "train", "match"}
    assert names == {"scripts/quickstart", "scripts/test", *commands}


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


@pytest.mark.skipif(os.name != "posix", reason="it is a shell script")
@pytest.mark.parametrize("words", [x for x in COMMANDS if x[0] == "scripts/quickstart"], ids=str)
def test_the_quickstart(words, tmp_path):
    """In a clone whose environment is this one, so that nothing is installed."""
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "scripts" / "environment").write_text("#!/bin/sh\n")
    (tmp_path / ".venv").symlink_to(Path(sys.executable).parent.parent)
    subprocess.run([*words, "--minutes", "0.01"], cwd=tmp_path, check=True)
    (run,) = map(Run, (tmp_path / "runs").iterdir())
    assert run.model().game.name == (words[1:] or ["chess"])[0] and run.verdict
