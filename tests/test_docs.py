"""Runs every python and console block of the README and the docs, page by page."""

import importlib.util
import re
import shutil

import pytest

from tests.conftest import ROOT, missing
from tests.pages import run_page

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# One process runs a whole page, so that its Python blocks share names, in the order written.
RUN_COMMAND = "run_command({!r})\n"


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
@pytest.mark.slow
def test_the_examples_run(page, tmp_path):
    if "import pyspiel" in page.read_text() and not importlib.util.find_spec("pyspiel"):
        missing("OpenSpiel is not installed")
    for folder in ("examples", "data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    status, output = run_page(page_as_program(page.read_text()), tmp_path)
    assert status == 0, output[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda x: x.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    ("block", "cause"),
    [("python\n1 / 0", "ZeroDivisionError"), ("console\n$ evallearn perft chequers 1", "Did you")],
)
def test_a_broken_example_is_noticed(block, cause, tmp_path):
    status, output = run_page(page_as_program(f"```{block}\n```\n"), tmp_path)
    assert (status, cause in output) == (1, True)
