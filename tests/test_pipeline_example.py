"""Runs examples/pipeline.py."""

import runpy

from tests.conftest import ROOT


def test_the_example_learns_a_model_that_wins_its_match():
    result = runpy.run_path(str(ROOT / "examples" / "pipeline.py"))["result"]
    assert result.stats.elo_low > 100
