import math

import numpy as np
import pytest

from evallearn import (
    Dataset,
    Limit,
    Model,
    SearchPlayer,
    Sprt,
    ablate,
    match_stats,
    self_play,
    train,
    try_features,
)
from evallearn.execution import Execution
from evallearn.models.calibration import scaled
from evallearn.tools.workbench.evidence import RowSource
from evallearn.tools.workbench.judgement import judge
from evallearn.tools.workbench.net_gain import GainTest, Interval
from evallearn.tools.workbench.time_cost import TimeCost
from evallearn.tools.workbench.trial_result import with_error
from tests.plugin_support import EXAMPLES, declare, forgetful  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::evallearn.DataWarning")

QUICK = Limit(movetime=0.1)
NOISE = """
    from evallearn.games.checkers import relative_squares
    from evallearn.native.random import combine
    @feature("checkers")
    def noise(board, side):
        own = relative_squares(side, board.all_pieces(side))
        return combine(own, relative_squares(side, board.all_pieces(1 - side))) & 1
"""
RARE = """
    from evallearn.games.checkers import relative_squares
    from evallearn.native.random import combine
    @feature("checkers")
    def rare_noise(board, side):
        own = relative_squares(side, board.all_pieces(side))
        return combine(own, relative_squares(side, board.all_pieces(1 - side))) & 8191 == 1
"""
SLOW = """
    from evallearn.games.checkers import relative_squares
    from evallearn.native.random import combine
    @feature("checkers")
    def slow_noise(board, side):
        state = relative_squares(side, board.all_pieces(side))
        for step in range(400):
            state = combine(state, step)
        return state & 1
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    return self_play("checkers", 600, folder, limit=Limit(nodes=100), jobs=1).path


@pytest.fixture(scope="module")
def trained(data):
    return train(data, features="material,back_rank,tempo", jobs=1).model


@pytest.mark.slow
def test_material_is_kept_over_nothing(data):
    result = try_features(
        "checkers", "material", base="zero", data=data, sprt=Sprt(0, 100), limit=QUICK, jobs=1
    )
    assert result.decision == "keep" and result.sentence.startswith("Keep men, kings")
    assert result.holdout_gain > 0.5 and result.model.weights.min() > 20
    assert (result.elo, result.slowdown_elo) == (result.verdict.elo, 0)
    assert "holdout gain" in result._repr_html_()


@pytest.mark.slow
def test_noise_gains_nothing_and_the_base_stays_frozen(data, trained, tmp_path):
    noise = declare(tmp_path, NOISE).noise
    result = try_features(
        "checkers", noise, base=trained, data=data, sprt=Sprt(50, 100), limit=QUICK, jobs=1
    )
    assert abs(result.holdout_gain) < 0.002
    assert result.decision == "drop" and result.sentence.startswith("Drop noise")
    assert np.array_equal(result.model.weights[:-1], trained.weights)
    assert result.control is trained


def test_with_refit_the_control_gains_from_the_data_too(data, trained, tmp_path):
    noise = declare(tmp_path, NOISE).noise
    poor = Model.material("checkers").with_features(trained.features)
    result = try_features(
        "checkers", noise, base=poor, data=data, refit=True, pairs=1, limit=QUICK, jobs=1
    )
    assert result.control.features == poor.features
    assert np.abs(result.control.weights_of("back_rank")).max() > 5
    assert abs(result.holdout_gain) < 0.002


def test_an_overconfident_base_is_rescaled_before_features_get_credit(data, trained):
    evidence = RowSource(data, None, 0, "td", Execution(jobs=1)).gather(trained, trained)
    assert evidence.best_scale(scaled(trained, 2)) == pytest.approx(
        evidence.best_scale(trained) / 2, abs=0.01
    )


def test_the_gains_error_matches_a_bootstrap_over_games(data, trained):
    evidence = RowSource(data, None, 0, "td", Execution(jobs=1)).gather(trained, trained)
    control = scaled(trained, 0.8)
    rows = evidence.held_out
    games = np.unique(np.concatenate([x.games for x in rows]), return_inverse=True)[1]
    before, after = (
        np.bincount(games, np.concatenate([(x.predict_rows(b.rows) - b.labels) ** 2 for b in rows]))
        for x in (control, trained)
    )
    draws = np.random.default_rng(0).integers(len(before), size=(2000, len(before)))
    spread = np.std(1 - after[draws].sum(axis=1) / before[draws].sum(axis=1))
    assert evidence.gain(trained, control).error == pytest.approx(spread, rel=0.15)


def test_the_slowdown_is_charged_at_the_worth_of_a_doubling():
    cost = TimeCost(slowdown=1, slowdown_error=0.02, doubling_elo=100, doubling_error=4)
    stats = match_stats([100, 200, 400, 200, 100])
    net = Interval.net(stats, cost)
    doubt = 1.96 * math.hypot(4, 100 * 0.01 / math.log(2))
    assert net.elo == pytest.approx(-100)
    assert net.high - net.elo == pytest.approx(math.hypot(stats.elo_high, doubt), rel=1e-3)


@pytest.mark.slow
def test_a_slow_useless_feature_is_dropped_for_its_time(data, trained, tmp_path):
    slow = declare(tmp_path, SLOW).slow_noise
    result = try_features("checkers", slow, base=trained, data=data, pairs=60, jobs=1)
    assert result.slowdown > 0.5 and result.slowdown_elo > 30
    assert result.elo == pytest.approx(result.elo_at_equal_nodes - result.slowdown_elo)
    assert result.decision == "drop" and "a gain of 5 is ruled out" in result.sentence


def test_an_undecided_trial_says_why_and_resumes(cli, data, trained, tmp_path):
    trained.save(tmp_path / "base.json")
    command = ["try", "checkers", "centre", "mobility", "--base", tmp_path / "base.json"]
    command += ["--data", data, "--elo", 0.01, "--jobs", 1, "--keep", tmp_path / "kept"]
    first = cli(*command, "--pairs", 2, "--json").json
    assert (first["decision"], first["stopped_by"]) == ("undecided", "pairs")
    assert "ran out of pairs" in first["sentence"] and "--resume" in first["sentence"]
    assert first["minutes_needed"] > 0 and set(first["feature_gains"]) == {"centre", "mobility"}
    assert all(error > 0 for errors in first["weight_errors"].values() for error in errors)
    assert "--resume" in cli(*command, "--pairs", 4).err
    later = cli(*command, "--pairs", 4, "--resume", "--json").json
    assert (later["weights"], later["slowdown"]) == (first["weights"], first["slowdown"])
    games = list(Dataset(tmp_path / "kept" / "games"))
    assert len(games) == 8 == 2 * later["verdict"]["pairs"]
    assert later["sentence"][:30] in (tmp_path / "kept" / "report.html").read_text()
    assert "ridge was" in cli(*command, "--resume", "--ridge", 1).err
    assert [x["verdict"]["pairs"] for x in later["alone"].values()] == [4, 4]
    other = self_play("checkers", 20, tmp_path / "other", limit=Limit(depth=1), jobs=1).path
    changed = [other if word == data else word for word in command]
    assert "data_digest was" in cli(*changed, "--resume").err


@pytest.mark.slow
def test_each_feature_of_a_batch_gets_its_own_answer(data, tmp_path):
    noise = declare(tmp_path, NOISE).noise
    result = try_features(
        "checkers", ["men", noise], base="zero", data=data, sprt=Sprt(50, 150), limit=QUICK, jobs=1
    )
    assert {name: x.decision for name, x in result.alone.items()} == {
        "men": "keep",
        "noise": "drop",
    }
    assert result.decision == "keep" and [x.name for x in result.alone["men"].model.features] == [
        "men"
    ]


def test_a_feature_that_the_rows_never_measured_is_not_dropped(data, trained, tmp_path):
    rare = declare(tmp_path, RARE).rare_noise
    result = try_features(
        "checkers", rare, base=trained, data=data, sprt=Sprt(50, 100), limit=QUICK, jobs=1
    )
    assert (result.decision, result.stopped_by) == ("undecided", "rows")
    assert "too rare" in result.sentence


def test_the_error_rates_set_where_a_trial_stops(data, trained):
    def pairs(rate):
        players = SearchPlayer(trained, limit=Limit(nodes=400)), SearchPlayer(trained)
        test = GainTest(sprt=Sprt(0, 60, alpha=rate, beta=rate), execution=Execution(jobs=1))
        return test.run(players, TimeCost(0, 0), 60).match.stats

    loose, strict = pairs(0.2), pairs(0.001)
    assert loose.decision == strict.decision == "H1" and strict.llr > 6.9
    assert loose.pairs < strict.pairs


def test_deeper_games_overrule_the_quick_ones(trained, monkeypatch):
    players = SearchPlayer(trained), SearchPlayer(Model.zeros("checkers", "tempo"))
    run = GainTest.run

    def swapped_when_timed(test, players, *more):
        return run(test, players[::-1] if test.limit.is_timed else players, *more)

    monkeypatch.setattr("evallearn.tools.workbench.judgement.DEEPER_LIMIT", QUICK)
    test = GainTest(sprt=Sprt(0, 60), execution=Execution(jobs=1))
    confirmed = judge(test, players, TimeCost(0, 0), 60, None, confirms=True)
    monkeypatch.setattr(GainTest, "run", swapped_when_timed)
    overruled = judge(test, players, TimeCost(0, 0), 60, None, confirms=True)
    assert (confirmed.decision, confirmed.is_overruled) == ("keep", False) and confirmed.deeper
    assert (overruled.decision, overruled.gain) == ("drop", overruled.deeper)


def test_a_noisy_timing_is_measured_again_until_the_test_decides(trained, monkeypatch):
    monkeypatch.setattr("evallearn.tools.workbench.net_gain._TIMING_PAUSE", 0.2)
    players = SearchPlayer(trained), SearchPlayer(Model.zeros("checkers", "tempo"))
    noisy = TimeCost(slowdown=0, slowdown_error=50, doubling_elo=100, doubling_error=10)
    found = GainTest(sprt=Sprt(0, 30), pairs=2000, execution=Execution(jobs=1)).run(
        players, noisy, 60
    )
    assert found.stopped_by == "test" and found.cost.slowdown_error < 1


@pytest.mark.parametrize(
    ("weight", "error", "shown"),
    [(0.03, 0.2, "+0.030 ± 0.200"), (-12.34, 1.26, "-12.3 ± 1.3"), (250.4, None, "+250")],
)
def test_weights_keep_their_significant_digits(weight, error, shown):
    assert with_error(weight, error) == shown


def test_ablation_ranks_material_first(data, trained):
    result = ablate(trained, data=data, pairs=1, limit=QUICK, jobs=1)
    worths = {each.name: each for each in result.features}
    assert set(list(worths)[:2]) == {"men", "kings"} and len(worths) == len(trained.features)
    assert worths["men"].holdout_loss > 3 * worths["men"].holdout_loss_error
    assert worths["men"].holdout_loss > 10 * abs(worths["tempo"].holdout_loss)
    assert worths["men"].elo_low <= worths["men"].elo <= worths["men"].elo_high
    assert ">back_rank<" in result._repr_html_()


def test_the_command_plays_its_own_games_and_saves_the_model(cli, tmp_path):
    plugin, out = EXAMPLES / "rook_on_seventh.py", tmp_path / "new.json"
    command = ("try", "chess", "rook_on_seventh", "--plugin", plugin, "--base", "material")
    found = cli(*command, "--games", 30, "--pairs", 2, "--movetime", 0.1, "--out", out, "--json")
    assert {"holdout_gain", "slowdown", "verdict", "decision"} <= set(found.json)
    assert (found.json["games"], found.json["verdict"]["pairs"]) == (30, 2)
    assert [each.name for each in Model.load(out).features] == ["material", "rook_on_seventh"]
    assert "--force" in cli(*command, "--out", out).err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("try checkers men", "already has men"),
        ("try checkers centr", "Did you mean 'centre'"),
        ("try checkers centre --minutes 0", "minutes"),
        ("try checkers centre --pairs 0", "pairs"),
        ("try checkers centre --sprt 5", "--sprt"),
        ("try checkers centre --sprt 0,5 --elo 3", "--elo or --sprt"),
        ("try checkers centre --resume", "needs --keep"),
        ("try checkers centre --nodes 9 --movetime 1", "one of"),
        ("try checkers centre --openings missing.pdn", "no such file"),
        ("try checkers centre --label x", "unknown label"),
        ("try checkers centre --games 1", "too few rows"),
        ("try checkers centre --games 5 --data DATA", "not both"),
        ("try chess tempo --data DATA", "holds checkers"),
        ("ablate zero", "no features"),
        ("ablate material --features tempo", "feature of this model"),
    ],
)
def test_bad_input(cli, data, arguments, said):
    words = [data if word == "DATA" else word for word in arguments.split()]
    done = cli(*words, *(["--base", "material"] if words[0] == "try" else []))
    assert done.status == 2 and said in done.err
