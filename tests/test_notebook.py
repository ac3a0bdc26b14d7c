"""Runs the lesson in a real Jupyter kernel."""

import nbclient
import nbformat
import pytest

from tests.conftest import ROOT


@pytest.mark.slow
def test_the_lesson_runs_and_finds_the_mate(tmp_path):
    notebook = nbformat.read(ROOT / "examples/lesson.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, startup_timeout=300)
    outputs = [x["data"] for cell in notebook.cells for x in cell.get("outputs", ()) if "data" in x]
    assert "('d1d8', 1)" in [each["text/plain"] for each in outputs]
    assert any(" 0 lost; depth 1" in x.get("text/html", "") for x in outputs)
    printed = "".join(x.get("text", "") for cell in notebook.cells for x in cell.get("outputs", ()))
    assert printed.count(": model is stronger than material") == 4, printed
    assert printed.count("model is stronger than material") == 5, printed
