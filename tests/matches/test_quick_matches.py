"""Matches whose games stop once decided, and matches that must not give a false verdict."""

import numpy as np
import pytest

from evallearn import DataWarning, Limit, Model, Sprt, get_game, match
from evallearn.execution import Execution
from evallearn.matches.expected_results import ExpectedResults
from evallearn.matches.job import MatchJob
from evallearn.matches.match import tallied_pairs
from evallearn.matches.openings import MatchOpenings, OpeningMaker
from evallearn.matches.stats import Estimate, score_of
from evallearn.native.threads import StopFlag
from evallearn.players import SearchPlayer
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.series import open_workers


@pytest.fixture(scope="module")
def quick():
    return match("chess", "default,nodes=240", "default", pairs=40, quick=True)


def test_quick_games_stop_early_but_some_are_played_out(quick):
    games = list(quick.games)
    stopped = [x for x in games if x.ending == "decided"]
    assert 40 < len(stopped) <= 70
    assert all(abs(x.scores[-1]) >= 450 for x in stopped)
    assert 0.4 < np.median([abs(x.result - 0.5) for x in stopped]) < 0.49
    assert not any(x.ending == "decided" for x in games[::16])
    assert quick.stats.conclusion == "stronger"


def test_swapping_the_players_mirrors_a_quick_result_at_any_number_of_jobs(quick):
    swapped = match("chess", "default", "default,nodes=240", pairs=40, quick=True, jobs=1)
    assert swapped.elo == pytest.approx(-quick.elo, abs=1e-6)


def test_a_player_is_exactly_level_with_itself(cli):
    found = cli("match", "checkers", "default", "default", "--quick", "--pairs", 12, "--json").json
    assert found["elo"] == pytest.approx(0, abs=1e-6) and found["limit"] == {"nodes": 120}


def test_a_player_that_python_asks_gives_its_opinion_too():
    assisted = "default,tables=2"
    result = match("checkers", assisted, "default,nodes=20", pairs=8, quick=True)
    scores = [x.tags["decided"] for x in result.games if x.ending == "decided"]
    assert scores and any(first != second for first, second in scores)


def simulated(flattery, scale, seed, pairs=3000):
    """Level players. B scores a decided position truly, and A distorts that score."""
    generator, results = np.random.default_rng(seed), ExpectedResults()
    for game in range(2 * pairs):
        truth = generator.choice([-1, 1]) * generator.uniform(250, 600)
        own, other = truth + generator.normal(0, 30, 2)
        result = float(generator.random() < score_of(truth))
        results.add(result, (scale * own + flattery, other), was_stopped=game // 2 % 8 > 0)
    return results.estimate()


@pytest.mark.parametrize(("flattery", "scale"), [(0, 1), (0, 1.5), (400, 1)])
def test_overrating_gains_nothing(flattery, scale):
    estimate = simulated(flattery, scale, seed=0)
    assert abs(estimate.score - 0.5) < 2.5 * estimate.error < 0.045  # at its word, 400 gives 0.58


def test_the_guess_at_the_pairs_needed_matches_simulated_tests():
    sprt, deviation, elo, done = Sprt(0, 20), 0.3, 14, 300
    estimate = Estimate(score_of(elo), deviation / done**0.5, done)
    gap, middle = score_of(20) - 0.5, (score_of(20) + 0.5) / 2
    scores = np.random.default_rng(0).normal(score_of(elo), deviation, (1000, 8000))
    walks = estimate.llr(sprt) + np.cumsum(gap * (scores - middle) / deviation**2, axis=1)
    ended = np.abs(walks) >= sprt.llr_bounds[1]
    ended[:, -1] = True
    expected = estimate.pairs_to_decide(sprt, estimate.llr(sprt))
    assert expected == pytest.approx(ended.argmax(axis=1).mean(), rel=0.12)


def test_openings_past_the_shipped_ones_are_made_on_demand():
    game = get_game("chess")
    openings = MatchOpenings.of(game, None, 10**6, seed=0)
    assert len(openings.listed) == 4000
    one, other = (OpeningMaker(game, openings, StopFlag()) for _ in range(2))
    made = [one.opening(pair) for pair in range(4000, 4100)]
    assert other.opening(4050) == made[50]
    positions = [each.position(game) for each in made]
    assert len({x.key for x in positions}) == 100 and {x.side for x in positions} == {0, 1}
    assert np.mean(np.abs(Model.material(game).scores(positions))) < 60


def test_repeated_games_count_once(tmp_path):
    (tmp_path / "one.epd").write_text(get_game("chess").start + "\n")
    with pytest.warns(DataWarning, match="only 1 opening, so 1 of"):
        result = match(
            "chess", "material,nodes=300", "material,nodes=200", sprt=Sprt(0, 10),
            openings=tmp_path / "one.epd",
        )  # fmt: skip
    assert (result.stats.pairs, result.wins + result.draws + result.losses) == (1, 2)
    assert result.stats.conclusion == "not yet known" and len(result.games) < 100


class Failing:
    def choose(self, position, limit):
        return -5


def test_a_result_that_forfeits_decide_is_no_verdict():
    result = match("checkers", "material", Failing(), pairs=2, limit=Limit(nodes=50))
    assert result.is_distorted and result.sentence.startswith("No verdict on material against")
    assert "forfeits decide the result. Of 4 games, 4 ended by a forfeit." in result.sentence


def test_games_that_reach_the_ply_cap_are_named():
    game = get_game("checkers")
    players = (SearchPlayer(Model.material(game)),) * 2
    openings = MatchOpenings.of(game, None, 3, 0)
    job = MatchJob(game, players, Limit(nodes=20), Conditions(max_plies=4), 0, openings)
    with open_workers(job, Execution(jobs=1)) as workers:
        *_, tally = tallied_pairs(workers, job, 3, None)
    assert "Of 6 games, 6 reached the ply cap" in tally.result(None).sentence
