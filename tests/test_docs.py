"""Runs every python and console block of the README and the docs, page by page."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# One process runs a whole page, so that its Python blocks share names, in the order written.
RUN_COMMAND = "__import__('subprocess').run({!r}, shell=True, check=True)\n"


def page_as_program(text):
    program = ""
    for language, body in BLOCK.findall(text):
        if language == "python":
            program += body
        else:
            commands = re.findall(r"^\$ ((?:.*\\\n)*.*)", body, re.MULTILINE)
            program += "".join(map(RUN_COMMAND.format, commands))
    return program


@pytest.mark.parametrize(
    "page", [x for x in PAGES if BLOCK.search(x.read_text())], ids=lambda x: x.name
)
def test_the_examples_run(page, tmp_path):
    for folder in ("examples", "data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "page.py").write_text(page_as_program(page.read_text()))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/games"])
    done = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False,
    )  # fmt: skip
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda x: x.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
