import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evallearn import Sprt, match_stats
from tests.matches.simulation import DRAWISH, SHARP, coverage, pair_chances, sequential_test

pentanomials = st.lists(st.integers(0, 3) | st.integers(0, 10**6), min_size=5, max_size=5)


@pytest.fixture
def vectors(reference):
    return json.loads((reference / "match_stats.json").read_text())["vectors"]


def test_elo_is_fishtests_wherever_its_interval_means_something(vectors):
    sound = [x for x in vectors if max(x["counts"]) < sum(x["counts"]) >= 8]
    assert len(sound) > len(vectors) / 2
    for vector in sound:
        stats = match_stats(vector["counts"])
        found = stats.elo, stats.elo_low, stats.elo_high, stats.nelo, stats.los
        expected = vector["elo"], *vector["elo_ci"], vector["nelo"], vector["los"]
        assert found == pytest.approx(expected, rel=1e-5, abs=1e-5), vector["name"]


def test_every_likelihood_ratio_is_fishtests(vectors):
    for vector in vectors:
        for case in vector["llr"]:
            llr = Sprt(case["elo0"], case["elo1"], case["model"]).llr(vector["counts"])
            assert math.isfinite(llr)
            if case["llr"] is not None:
                assert llr == pytest.approx(case["llr"], rel=1e-4, abs=1e-4), (vector["name"], case)


def test_results_that_are_all_alike_get_an_honest_bound():
    swept, level = match_stats([0, 0, 0, 0, 20]), match_stats([0, 0, 20, 0, 0])
    assert 1 / (1 + 10 ** (-swept.elo_low / 400)) == pytest.approx(0.025 ** (1 / 20))
    assert (swept.elo_high, swept.conclusion) == (math.inf, "stronger")
    assert level.elo_low < -30 < 30 < level.elo_high
    assert match_stats([0, 0, 0, 0, 2]).conclusion == "not yet known"


@given(pentanomials, st.sampled_from(["logistic", "normalized"]))
def test_the_other_players_view_is_the_mirror_image(counts, model):
    ours, theirs = (
        match_stats(counts, Sprt(0, 5, model)),
        match_stats(counts[::-1], Sprt(-5, 0, model)),
    )
    assert ours.elo_low <= ours.elo <= ours.elo_high
    found = ours.elo, ours.elo_low, ours.los, ours.llr
    mirrored = -theirs.elo, -theirs.elo_high, 1 - theirs.los, -theirs.llr
    assert found == pytest.approx(mirrored, rel=1e-3, abs=1e-3)
    json.dumps(ours.to_json(), allow_nan=False)


@pytest.mark.parametrize(("shape", "elo"), [(DRAWISH, 0), (DRAWISH, 40), (SHARP, 350)])
def test_the_interval_covers_the_true_elo(shape, elo):
    assert 0.93 <= coverage(shape, elo, 200, 3000, np.random.default_rng(0)) <= 0.965


@pytest.mark.parametrize(("elo", "wrong"), [(0, "H1"), (60, "H0")])
def test_the_sequential_test_keeps_its_error_rates(elo, wrong):
    generator, chances = np.random.default_rng(0), pair_chances(DRAWISH, elo)
    found = [sequential_test(Sprt(0, 60), chances, generator)[0] for _ in range(200)]
    assert 1 <= found.count(wrong) <= 19  # 10 are expected; 19 is three deviations more


def test_the_command(cli):
    report = cli("stats", "--pentanomial", "5,40,100,70,15", "--sprt", "0,10", "--json").json
    assert report["elo"] == pytest.approx(400 * math.log10(127.5 / 102.5))
    assert report["llr"] == Sprt(0, 10).llr([5, 40, 100, 70, 15])
    assert cli("stats", "--pentanomial", "5,40,100,70,15").out.endswith("A is stronger than B.\n")


@pytest.mark.parametrize(
    "options",
    [
        ["1,2,3"],
        ["1,2,3,4,-5"],
        ["1,2,3,4,5.5"],
        ["1,2,3,4,5", "--sprt", "5,0"],
        ["1,2,3,4,5", "--sprt", "0,nan"],
        ["1,2,3,4,5", "--elo-model", "bayes"],
    ],
)
def test_bad_counts_and_bounds_are_refused(cli, options):
    done = cli("stats", "--pentanomial", *options)
    assert (done.status, done.err[:6]) == (2, "error:")
