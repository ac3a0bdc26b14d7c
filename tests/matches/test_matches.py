import math
import time
import warnings
from collections import Counter

import chess.pgn
import pytest
from draughts.PDN import PDNReader

from evallearn import Dataset, DataWarning, Limit, Sprt, get_game, match, open_source
from evallearn.matches.sprt import decision

QUICK = Limit(nodes=60)
STRONGER = "material,nodes=400"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    file = tmp_path_factory.mktemp("match") / "games.pgn"
    return match("chess", STRONGER, "material", pairs=12, limit=QUICK, save_games=file), file


def test_each_opening_is_played_once_with_each_colour(played):
    games = list(played[0].games)
    assert [x.start for x in games[::2]] == [x.start for x in games[1::2]]
    assert len({x.start for x in games}) == 12
    assert [x.tags["players"][0] for x in games] == [STRONGER, "material"] * 12


def test_the_counts_are_those_that_python_chess_reads_in_the_saved_games(played):
    result, file = played
    halves = []
    with file.open() as text:
        while game := chess.pgn.read_game(text):
            assert not game.errors
            white = {"1-0": 2, "1/2-1/2": 1, "0-1": 0}[game.headers["Result"]]
            assert game.end().board().is_checkmate() == (white != 1)
            halves.append(white if game.headers["White"] == STRONGER else 2 - white)
    assert [result.losses, result.draws, result.wins] == [halves.count(n) for n in range(3)]
    pairs = Counter(map(sum, zip(halves[::2], halves[1::2], strict=True)))
    assert list(result.stats.pentanomial) == [pairs[n] for n in range(5)]
    assert result.wins > result.losses


def test_each_players_effort_is_its_own(played):
    assert played[0].nodes_per_move[0] > 3 * played[0].nodes_per_move[1]
    assert played[0].ms_per_move[0] > played[0].ms_per_move[1] > 0


def test_swapping_the_players_mirrors_the_result_at_any_number_of_jobs(played):
    swapped = match("chess", "material", STRONGER, pairs=12, limit=QUICK, jobs=1)
    assert swapped.stats.pentanomial == played[0].stats.pentanomial[::-1]


def test_checkers_games_are_saved_as_pdn(cli, tmp_path):
    file = tmp_path / "games.pdn"
    command = ["match", "checkers", "material", "random", "--pairs", 1, "--depth", 2]
    assert cli(*command, "--save-games", file).out.endswith("is not yet known.\n")
    assert len(PDNReader(filename=str(file)).games) == 2
    again = cli(*command, "--save-games", file)
    assert (again.status, "--force" in again.err) == (2, True)


def test_a_sequential_test_stops_at_the_first_pair_that_decides(tmp_path):
    sprt, options = Sprt(0, 30), {"limit": QUICK, "out": tmp_path}
    result = match("checkers", STRONGER, "material", sprt=sprt, **options)
    assert (result.stats.decision, result.stats.conclusion) == ("H1", "stronger")
    assert Dataset(tmp_path).summary().games == 2 * result.stats.pairs
    before = match("checkers", STRONGER, "material", pairs=result.stats.pairs - 1, limit=QUICK)
    assert decision(sprt.llr(before.stats.pentanomial), sprt) == "undecided"
    again = match("checkers", STRONGER, "material", sprt=sprt, resume=True, **options)
    assert again.to_json() == result.to_json()


def test_repeated_games_are_warned_of():
    with pytest.warns(DataWarning, match="choose the same moves"):
        assert match("checkers", "material", "material", pairs=3, limit=QUICK).elo == 0
    with pytest.warns(DataWarning, match="only 1 opening"):
        start = [get_game("checkers").start]
        match("checkers", STRONGER, "material", pairs=3, limit=QUICK, openings=start)


def test_compiled_players_keep_to_a_clock():
    with warnings.catch_warnings(action="ignore"):
        result = match("checkers", "material", "material", pairs=1, limit=Limit(clock=0.1))
    assert result.forfeits == []
    assert all(0 < x["seconds"] < 0.1 for game in result.games for x in game.tags["usage"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chess", "material", "random", "--pairs", 0], "pairs must be"),
        (["chess", "material", "material,hash=0"], "hash must be"),
        (["chess", "material", "random", "--save-games", "."], "is a folder"),
        (["chess", "material", "random", "--resign", "600"], "as in 600,3"),
        (["chess", "material", "random", "--draw", "10,0"], "the moves of --draw must be"),
        (["chess", "material", "random", "--random-moves", 10], "--random-moves must be"),
        (["chess", "material", "random", "--time-margin", -1], "--time-margin must be"),
        (["chess", "material", "random", "--clock", "0/10"], "moves_to_go must be"),
        (["chess", "material", "random", "--alpha", 0.1], "--alpha needs --sprt"),
        (["chess", "material", "random", "--sprt", "0,5", "--beta", 1], "beta must be"),
        (["chess", "material", "uci:stockfish,dir=nowhere"], "no such folder"),
    ],
)
def test_bad_input_leaves_no_folder(cli, tmp_path, arguments, cause):
    done = cli("match", *arguments, "--out", tmp_path / "games")
    assert (done.status, cause in done.err, list(tmp_path.iterdir())) == (2, True, [])


def test_resume_needs_a_folder(cli):
    done = cli("match", "chess", "material", "random", "--resume")
    assert (done.status, "--resume needs --out" in done.err) == (2, True)


def test_the_error_rates_set_where_the_test_stops(cli):
    command = ["match", "checkers", STRONGER, "material", "--nodes", 60, "--sprt", "0,60", "--json"]
    usual, loose = cli(*command).json, cli(*command, "--alpha", 0.3, "--beta", 0.1).json
    assert (usual["decision"], loose["decision"], loose["sprt"]["alpha"]) == ("H1", "H1", 0.3)
    assert math.log(0.9 / 0.3) <= loose["llr"] < math.log(0.95 / 0.05) <= usual["llr"]
    counts = ["stats", "--pentanomial", "5,40,100,45,5", "--sprt", "0,20", "--beta"]
    said = cli(*counts, 0.1).out
    assert "(undecided, LLR" in said and "of -2.25 to +2.89" in said
    assert cli(*counts, 0.45, "--json").json["decision"] == "H0"


def test_thresholds_end_games_sooner(played, cli, tmp_path):
    rules = ["--resign", "200,2", "--draw", "10,3", "--save-games", tmp_path / "games.pgn"]
    cli("match", "chess", STRONGER, "material", "--nodes", 60, "--pairs", 12, *rules)
    games = list(open_source(tmp_path / "games.pgn"))
    assert {x.result for x in games if x.ending == "adjudicated"} == {0, 0.5, 1}
    for short, whole in zip(games, played[0].games, strict=True):
        assert list(short.moves) == list(whole.moves[: len(short.moves)])
        assert len(short.moves) < len(whole.moves) or short.ending == whole.ending


def test_with_random_moves_every_pair_from_one_opening_counts(recwarn):
    start = [get_game("tictactoe").start]
    options = {"pairs": 100, "limit": Limit(depth=9), "openings": start, "random_moves": 0.1}
    result = match("tictactoe", "zero", "zero", **options)
    assert (result.stats.pairs, len(recwarn)) == (100, 0)
    assert 0 < result.wins < result.draws


def test_a_flag_that_draws_is_still_laid_at_the_right_door():
    class Slow:
        def choose(self, position):
            time.sleep(0.02)
            return position.legal_moves()[0]

    options = {"limit": Limit(clock=0.01), "openings": ["4k3/8/8/8/8/8/P7/4K3 w - - 0 1"]}
    result = match("chess", "random", Slow(), pairs=1, **options)
    assert (result.wins, result.draws) == (1, 1)
    assert result.forfeits[1] == "game 2, Slow: time, drawn as the other could not win"
