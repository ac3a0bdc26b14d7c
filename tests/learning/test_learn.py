import json

import pytest

from evallearn import InputError, Limit, Model, Recipe, Run, get_game, info, learn, match
from evallearn.features.registry import select_features
from evallearn.learning.schedule import Schedule
from evallearn.tools.learn import _verdict_limit
from tests.conftest import ROOT

pytestmark = pytest.mark.usefixtures("quick_verdicts")


@pytest.fixture(scope="module")
def run(tmp_path_factory, quick_verdicts):
    folder = tmp_path_factory.mktemp("learn") / "run"
    return learn("checkers", folder, generations=25, features="material,piece_square,back_rank")


def test_learning_from_zero_beats_material(run):
    played = match("checkers", run.model, "material", pairs=100, limit=Limit(nodes=1000))
    assert played.stats.conclusion == "stronger"
    assert 0 < run.piece_values["man"] < run.piece_values["king"]


def test_the_run_folder_holds_the_model_the_games_and_the_report(run):
    summary = info(run.path.parent)
    assert (summary["kind"], summary["generations"]) == ("run", 25)
    assert (summary["games"], summary["positions"]) == (run.games, run.positions)
    assert Model.load(run.path).fingerprint == run.model.fingerprint
    assert run.verdict.sentence in (run.path.parent / "report.html").read_text().lower()


def test_the_run_keeps_its_match_with_the_shipped_model_and_its_elo_by_generation(run, cli):
    stored = Run(run.path.parent)
    assert run.against_default.stats.conclusion == "weaker"
    assert stored.against_default["elo"] == run.to_json()["against_default"]["elo"]
    first, *_, latest = stored.elo_by_generation
    assert first["generation"] == 0 and first["elo_high"] < min(latest["elo"], 0)
    summary, printed = info(stored.path), cli("info", stored.path).out
    assert summary["against_default"] == stored.against_default
    assert summary["elo_by_generation"] == stored.elo_by_generation
    assert stored.against_default["sentence"] in printed and f"0: {first['elo']:.0f}, " in printed


@pytest.mark.parametrize(("minutes", "movetime"), [(30, 2), (2, 2), (0.25, 0.5), (0.01, 0.25)])
def test_a_short_run_plays_its_verdict_faster_and_still_learns(minutes, movetime, monkeypatch):
    monkeypatch.setattr("evallearn.tools.learn.VERDICT_LIMIT", Limit(movetime=2))
    schedule = Schedule.of(minutes, None, has_default=True)
    assert _verdict_limit({"games": 1, "positions": 100}, schedule.verdict, 2).movetime == movetime
    assert schedule.learning_seconds >= 0.5 * 60 * minutes


@pytest.mark.slow
def test_large_tables_join_and_a_streamed_run_resumes_as_it_would_have_gone_on(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("evallearn.learning.generations.LARGE_ROWS", 6000)
    monkeypatch.setattr("evallearn.learning.generations.EXACT_TERMS", 20_000)
    monkeypatch.setattr("evallearn.learning.recipe._OVERLAPPED_FROM", 2)
    few = select_features(get_game("checkers"), "men,kings,safe_mobility,standoff")
    monkeypatch.setattr("evallearn.learning.generations.select_features", lambda *_: few)
    monkeypatch.setattr("evallearn.tools.learn.select_features", lambda *_: few)
    monkeypatch.setattr("evallearn.tools.learn.write_report", lambda *_, **__: None)
    options = {"recipe": Recipe(games=100, window=1)}
    whole = learn("checkers", tmp_path / "whole", generations=5, jobs=2, **options)
    run = Run(tmp_path / "whole")
    assert run.model(0).features == few[:3] and run.model(3).features == few
    players = [run.games(number).settings["player"]["model"] for number in (1, 2, 3)]
    assert players == [run.model(number).fingerprint for number in (0, 0, 1)]  # play did not wait
    for generations in (1, 3, 5):
        parts = learn(
            "checkers", tmp_path / "parts", generations=generations, resume=True, jobs=1,
            memory="600MB", **options,
        )  # fmt: skip
    assert parts.model.fingerprint == whole.model.fingerprint


def test_a_run_keeps_the_features_that_it_was_given(run):
    assert "grows" not in Run(run.path.parent).settings


@pytest.mark.slow
def test_learning_from_a_model_is_judged_against_it(run, cli, tmp_path):
    arguments = ["learn", "checkers", "--generations", 1, "--from", run.path, "--out", tmp_path]
    result = cli(*arguments, "--method", "texel", "--label", "td:1,outcome:1", "--json").json
    assert result["verdict"]["players"][1] == "the start"
    provenance = json.loads((tmp_path / "model.json").read_text())["provenance"]
    assert (provenance["start"], provenance["method"]) == (run.model.fingerprint, "texel")


@pytest.mark.slow
def test_a_few_games_do_not_undo_what_the_start_learned_from_many(tmp_path, monkeypatch):
    monkeypatch.setattr("evallearn.tools.learn.write_report", lambda *_, **__: None)
    learned = learn("checkers", tmp_path, generations=2, start="default").model
    assert learned.fingerprint != Model.load(ROOT / "models" / "checkers.json").fingerprint
    assert match("checkers", learned, "default", pairs=400, quick=True).stats.elo > -30


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"minutes": 1, "generations": 1}, "not both"),
        ({"minutes": 0}, "minutes"),
        ({"memory": "1MB"}, "memory must be"),
        ({"method": "magic"}, "unknown method"),
        ({"label": "luck"}, "unknown label"),
        ({"features": "mobilty"}, "Did you mean 'mobility'"),
    ],
)
def test_bad_settings_leave_no_folder(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        learn("checkers", tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
