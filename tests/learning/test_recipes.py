"""Recipes, the ridge that a run chooses, and experiments."""

import html
import json
import shutil

import numpy as np
import pytest
from scipy import stats

from evallearn import ExperimentResult, InputError, Model, Recipe, Run, experiment, learn
from evallearn.learning.recipe import plan
from tests.conftest import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::evallearn.DataWarning")


@pytest.mark.parametrize("text", ["default", "lambda=0.7,nodes=200", "window=1,games=5,ridge=0"])
def test_a_recipe_is_written_as_it_is_read(text):
    assert str(Recipe.parse(text)) == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lamda=0.7", "Did you mean 'lambda'"),
        ("lambda=2", "from 0 to 1"),
        ("ridge=nan", "ridge must be"),
        ("games=1.5", "whole number"),
        ("nodes", "whole number"),
        ("nodes=1,nodes=2", "twice"),
    ],
)
def test_a_bad_recipe_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Recipe.parse(text)


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr("evallearn.tools.learn.write_report", lambda *_, **__: None)


def test_a_run_follows_its_recipe_and_keeps_it_when_resumed(cli, tmp_path, no_report):
    command = ["learn", "nim", "--out", tmp_path, "--jobs", 1, "--generations"]
    assert cli(*command, 1, "--games", 100, "--nodes", 50, "--ridge", 7).status == 0
    assert "games was 100 and is now 9" in cli(*command, 2, "--games", 9, "--resume").err
    assert cli(*command, 2, "--resume").status == 0
    frame = Run(tmp_path).to_pandas()
    assert frame[["generation", "games", "nodes", "ridges_small"]].to_numpy().tolist() == [
        [0, 100, 50, 7],
        [1, 107, 51, 7],
    ]
    assert frame["elo"].notna().tolist() == [True, False]


def test_the_games_grow_first_and_then_the_search():
    plans = [plan(Recipe(), Model.material("chess"), number) for number in (0, 55, 70, 90)]
    assert [each.games for each in plans] == pytest.approx([30, 1240, 35_200, 100_000], rel=0.01)
    assert [each.limit.nodes for each in plans] == pytest.approx([80, 238, 238, 670], rel=0.01)


def test_lambda_falls_further_as_the_search_grows_unless_it_is_1():
    chess = Model.material("chess")
    assert plan(Recipe(), chess, 45).td_lambda == pytest.approx(0.88, abs=0.001)
    assert plan(Recipe(), chess, 88).td_lambda == pytest.approx(0.75, abs=0.02)
    assert plan(Recipe(td_lambda=1), chess, 100).td_lambda == 1


@pytest.mark.slow
def test_a_run_of_release_1_resumes_with_its_own_ridge_and_features(
    tmp_path, no_report, quick_verdicts
):
    folder = shutil.copytree(ROOT / "tests" / "stable" / "version_1" / "run", tmp_path / "run")
    before = Run(folder)
    learn("checkers", folder, generations=3, resume=True, jobs=1)
    after = Run(folder)
    assert after.settings == before.settings and after.settings["ridge"] == 30
    assert after.history[:2] == before.history and len(after.history) == 3


@pytest.mark.slow
def test_an_experiment_rates_each_recipe_and_seed_as_its_time_grows(cli, tmp_path):
    command = ["experiment", "tictactoe", "--recipe", "default", "--recipe", "games=9"]
    command += ["--seeds", 2, "--cpu-seconds", 0.15, "--pairs", 4, "--out", tmp_path, "--jobs", 1]
    found = cli(*command, "--json").json
    assert [(x["recipe"], x["seeds"]) for x in found["summary"]] == [
        *[("default", 2)] * 4,
        *[("games=9", 2)] * 4,
    ]
    run, last = Run(tmp_path / "recipe-1-seed-1"), found["matches"][-1]
    spent = sum(x["cpu_seconds"] for x in run.history[: last["generation"] + 1])
    assert (run.settings["recipe"], run.settings["seed"]) == ({"games": 9}, 1)
    assert last["cpu_seconds"] == pytest.approx(spent)
    assert "games=9" in (tmp_path / "experiment.html").read_text(encoding="utf-8")
    assert "--force" in cli(*command).err
    with pytest.raises(InputError, match="the same"):
        experiment("tictactoe", ["default", Recipe()])


def test_an_experiments_interval_is_students_unless_its_matches_are_less_sure():
    name = "_<b>$x^$"

    def result(elos, margin):
        common = {"recipe": name, "checkpoint": 0, "cpu_seconds": 1}
        ends = [{"elo": x, "elo_low": x - margin, "elo_high": x + margin} for x in elos]
        return ExperimentResult("chess", name, [common | each for each in ends])

    elos = [10, 50, 20, 100]
    (row,) = result(elos, 5).to_pandas().to_dict("records")
    expected = stats.ttest_1samp(elos, 0).confidence_interval()
    assert (row["elo_low"], row["elo_high"]) == pytest.approx(tuple(expected))
    assert result([7] * 4, 40).table()[1][2:] == ("+7", "-13 to +27")
    unbounded = result([7], np.inf)
    assert json.loads(json.dumps(unbounded.to_json()))["summary"][0]["elo_low"] is None
    assert html.escape(name) in unbounded._repr_html_() and "<b>" not in unbounded._repr_html_()
