import math

import chess.pgn
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from evallearn import Dataset, InputError, Limit, match, match_stats, tournament
from evallearn.matches.tournament_ratings import fit_ratings

PLAYERS = ["random", "material,depth=1", "material,depth=4"]


def test_two_players_get_the_elo_and_interval_of_a_match():
    counts = [40, 180, 400, 270, 110]
    expected = match_stats(counts)
    rating, anchor = fit_ratings(2, {(0, 1): counts}, anchor=1)
    assert rating == pytest.approx((expected.elo, expected.elo_low, expected.elo_high), abs=0.2)
    assert anchor == pytest.approx((0, 0, 0))


def test_ratings_are_those_of_a_logistic_regression():
    played = {
        (0, 1): [1, 2, 5, 9, 4],
        (0, 2): [0, 0, 0, 0, 6],
        (1, 2): [3, 1, 9, 2, 7],
        (2, 3): [5, 1, 1, 0, 1],
    }
    rows = np.array([np.eye(4)[a] - np.eye(4)[b] for a, b in played])
    won, lost = (np.array(list(played.values())) @ x for x in (range(5), range(4, -1, -1)))
    fit = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-10)
    logits = fit.fit([*rows, *rows], [1] * 4 + [0] * 4, [*won, *lost]).coef_[0]
    expected = (logits - logits.mean()) * 400 / math.log(10)
    assert [elo for elo, _, _ in fit_ratings(4, played)] == pytest.approx(expected, abs=0.01)


def test_intervals_cover_the_truth_95_times_in_100():
    generator, truth, hits = np.random.default_rng(0), np.array([-120, 20, 100]), []
    for _ in range(300):
        played = {}
        for a, b in ((0, 1), (0, 2), (1, 2)):
            share = 1 / (1 + 10 ** ((truth[b] - truth[a]) / 400))
            played[a, b] = np.bincount(generator.binomial(4, share, 50), minlength=5)
        hits += [
            low < x < high for x, (_, low, high) in zip(truth, fit_ratings(3, played), strict=True)
        ]
    assert 0.93 < np.mean(hits) < 0.98


def test_a_perfect_score_has_a_finite_rating_and_an_open_interval():
    played = {(0, 1): [0, 0, 0, 0, 9], (0, 2): [0, 0, 0, 0, 9], (1, 2): [1, 2, 3, 2, 1]}
    best, level, _ = fit_ratings(3, played, anchor=2)
    assert 0 < best[1] < best[0] < 1200
    assert best[2] == math.inf
    assert -200 < level[1] < 0 < level[2] < 200


def test_a_round_robin_is_a_match_between_every_two():
    result = tournament("checkers", PLAYERS, pairs=6, seed=3, jobs=2)
    assert [rating.player for rating in result.ratings] == PLAYERS[::-1]
    assert [rating.games for rating in result.ratings] == [24] * 3
    assert sum(rating.elo for rating in result.ratings) == pytest.approx(0, abs=1e-6)
    alone = match("checkers", *PLAYERS[1:], pairs=6, seed=3, jobs=1)
    assert result.matches[2].games.moves.tolist() == alone.games.moves.tolist()


def test_a_gauntlet_is_printed_and_saved(cli, tmp_path):
    command = ["tournament", "chess", "material", "random", "random", "--gauntlet", "--pairs", 1]
    command += ["--depth", 2, "--anchor", "random", "--save-games", tmp_path / "games.pgn"]
    ratings = {x["player"]: x for x in cli(*command, "--json").json["ratings"]}
    assert {name: x["games"] for name, x in ratings.items()} == {
        "material": 4,
        "random": 2,
        "random #2": 2,
    }
    assert ratings["random"]["elo"] == 0
    with (tmp_path / "games.pgn").open() as file:
        whites = [game.headers["White"] for game in iter(lambda: chess.pgn.read_game(file), None)]
    assert whites == ["material", "random", "material", "random #2"]
    assert "already exists" in cli(*command).err
    assert "random #2" in cli(*command, "--force").out


class Interrupter:
    def __init__(self, games):
        self.games_left = games

    def new_game(self):
        self.games_left -= 1
        if self.games_left < 0:
            raise OSError("the disk is full")

    def choose(self, position):
        return min(position.legal_moves())


def test_an_interrupted_tournament_resumes_to_the_same_result(tmp_path):
    def run(games, out, pairs=3, **more):
        players = ["random", "material", Interrupter(games)]
        return tournament(
            "checkers", players, pairs=pairs, limit=Limit(depth=2), out=out, jobs=1, **more
        )

    whole = run(12, tmp_path / "whole")
    with pytest.raises(OSError, match="full"):
        run(4, tmp_path / "broken")
    assert 6 <= Dataset(tmp_path / "broken").summary().games <= 10
    with pytest.raises(InputError, match="pairs was 3 and is now 4"):
        run(12, tmp_path / "broken", pairs=4, resume=True)
    assert run(12, tmp_path / "broken", resume=True).ratings == whole.ratings
    assert Dataset(tmp_path / "broken").summary() == Dataset(tmp_path / "whole").summary()
    assert run(0, tmp_path / "broken", resume=True).ratings == whole.ratings


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["random"], "2 to 256"),
        (["random", "material", "--anchor", "materail"], "Did you mean"),
        (["random", "material", "uci:no-such-engine-at-all"], "no such program"),
    ],
)
def test_bad_input_is_refused_before_any_game(cli, tmp_path, arguments, message):
    finished = cli("tournament", "checkers", *arguments, "--out", tmp_path / "out")
    assert (finished.status, (tmp_path / "out").exists()) == (2, False)
    assert message in finished.err
