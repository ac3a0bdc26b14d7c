"""Runs examples/pipeline.py."""

import runpy

import pytest

from tests.conftest import ROOT


@pytest.mark.slow
def test_the_example_learns_a_model_that_wins_its_match():
    result = runpy.run_path(str(ROOT / "examples" / "pipeline.py"))["result"]
    assert result.stats.elo_low > 100
