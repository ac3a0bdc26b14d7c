import io
import json
import random
import shlex
import sys
from pathlib import Path

import pytest

from evallearn import InputError, Limit, Model, analyse, get_game, run_engine, spsa
from evallearn.players import as_player
from evallearn.players.player_file import write_player_file
from evallearn.tools.spsa.ascent import Ascent, Perturbation
from evallearn.tools.spsa.parameters import Parameter, choose_parameters

CHESS = get_game("chess")
# A score that fades within a few moves hides every gain.
FADING = {"player": "material,fade_plies=2", "parameters": "fade_plies=1:41,delta"}
OPTIONS = FADING | {"limit": Limit(nodes=100)}


def engine(log):
    script = Path(__file__).parent.parent / "players" / "scripted_engine.py"
    return f"uci:{shlex.join([sys.executable, '-S', str(script), 'care', str(log)])}"


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spsa") / "tuned"
    return spsa("chess", folder, pairs=120, **OPTIONS), folder


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_optimum_is_found_through_the_noise_of_games(seed):
    parameters = [
        Parameter("near", 20, 0, 200, 10),
        Parameter("real", 0.9, 0, 1, 0.05, is_whole=False),
        Parameter("beyond", 5, 0, 10, 1),
    ]

    def elo(x):
        return -((x["near"] - 120) ** 2) / 100 - 400 * (x["real"] - 0.4) ** 2 + 8 * x["beyond"]

    ascent, luck = Ascent.begin(parameters), random.Random(seed)
    for pair in range(8000):
        perturbation = Perturbation.of(parameters, seed, pair)
        first, second = (elo(perturbation.applied(parameters, ascent.values, x)) for x in (1, -1))
        chance = 1 / (1 + 10 ** ((second - first) / 400))
        ascent.add(parameters, seed, sum(1 if luck.random() < chance else -1 for _ in "ab"), 1)
    best = elo({"near": 120, "real": 0.4, "beyond": 10})
    assert best - elo({x.name: x.start for x in parameters}) == pytest.approx(240)
    assert best - elo(ascent.estimate(parameters)) < 20
    assert len(ascent.path) <= 400


def test_a_bad_margin_is_mended_and_then_played_against_the_untuned(tuned):
    result, _ = tuned
    assert result.parameters["fade_plies"] > 5 > result.start["fade_plies"]
    assert (result.pairs, len(result.verdict.games)) == (120, 60)
    assert result.verdict.players == ("the tuned player", "the untuned one")
    assert result.page.read_text().count('alt="Plot: ') == 2


def test_a_resumed_run_is_an_unbroken_one_at_any_number_of_jobs(tuned, tmp_path):
    def interrupt(ascent, *arguments):
        add(ascent, *arguments)
        if ascent.pairs == 40:
            ascent.pairs = -1
            raise KeyboardInterrupt

    add = Ascent.add
    spsa("chess", tmp_path, pairs=21, jobs=1, **OPTIONS)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Ascent, "add", interrupt)
        spsa("chess", tmp_path, pairs=120, resume=True, **OPTIONS)
    assert 32 <= json.loads((tmp_path / "spsa.json").read_text())["ascent"]["pairs"] < 40
    resumed = spsa("chess", tmp_path, pairs=120, jobs=3, resume=True, **OPTIONS)
    paths = [
        json.loads((x / "spsa.json").read_text())["ascent"]["path"] for x in (tmp_path, tuned[1])
    ]
    assert (paths[0], resumed.verdict.stats) == (paths[1], tuned[0].verdict.stats)
    with pytest.raises(InputError, match="delta high was 400 and is now 50"):
        spsa(
            "chess", tmp_path, resume=True, **OPTIONS | {"parameters": "fade_plies=1:41,delta=0:50"}
        )
    manifest = json.loads((tmp_path / "spsa.json").read_text())
    manifest["ascent"]["values"].pop()
    (tmp_path / "spsa.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="is damaged"):
        spsa("chess", tmp_path, resume=True, **OPTIONS)


def test_the_folder_is_a_player_and_an_engine_but_never_a_bare_model(tuned):
    result, folder = tuned
    for text in (result.player_text, folder / "player.json"):
        assert as_player(CHESS, text).margins == result.parameters
    assert as_player(CHESS, f"{folder},delta=7").margins == result.parameters | {"delta": 7}
    run_engine("chess", folder, commands=["uci", "go depth 6"], output=(output := io.StringIO()))
    assert f"delta type spin default {result.parameters['delta']} " in output.getvalue()
    searched = analyse("chess", player=f"{folder},hash=16", limit=Limit(depth=6))
    assert f" nodes {searched.nodes} " in output.getvalue().splitlines()[-2]
    for path in (folder, folder / "player.json"):
        with pytest.raises(InputError):
            Model.load(path)
    assert json.loads((folder / "evaluation.json").read_text())["version"] == 1
    with pytest.raises(InputError, match="is an input"):
        spsa("chess", folder, player=folder, pairs=1, force=True)


@pytest.mark.parametrize("keys", ["", ",threads=2,hash=4"])
def test_a_player_file_keeps_the_players_settings(tmp_path, keys):
    player = as_player(CHESS, f"material,delta=7{keys}")
    write_player_file(tmp_path, CHESS, player)
    assert ("threads" in (tmp_path / "player.json").read_text()) == bool(keys)
    saved = as_player(CHESS, tmp_path)
    assert (saved.threads, saved.hash, saved.margins) == (player.threads, player.hash, {"delta": 7})
    assert as_player(CHESS, f"{tmp_path},threads=1").threads == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"game": "nim"}, "a player of nim"),
        ({"version": 2}, "upgrade evallearn"),
        ({"parameters": {"delta": "7"}}, "delta must be a whole number"),
        ({"parameters": None}, "'parameters' is missing"),
        ({"margins": {}}, "'margins' is missing, unknown"),
        ({}, r"cannot read .*evaluation\.json"),
    ],
)
def test_a_player_file_that_cannot_be_used_says_why(tuned, tmp_path, change, cause):
    document = json.loads((tuned[1] / "player.json").read_text()) | change
    (tmp_path / "player.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=cause):
        as_player(CHESS, tmp_path)


def test_an_engines_options_move_the_right_way_with_one_process_a_side(cli, tmp_path):
    log, folder = tmp_path / "log", tmp_path / "tuned"
    options = ["--player", f"{engine(log)},care=2", "--parameters", "CARE=0:9:1,Mood=-1:1"]
    found = cli(
        "spsa", "tictactoe", "--out", folder, *options, "--pairs", 64, "--jobs", 1, "--json"
    ).json
    assert found["start"] == {"Care": 2, "Mood": 0.25}
    assert found["parameters"]["Care"] > 3
    assert found["parameters"]["Mood"] % 1 != 0
    assert found["verdict"]["wins"] > found["verdict"]["losses"]
    assert log.read_text().splitlines().count("uci") == 1 + 2 + 2
    assert as_player(get_game("tictactoe"), found["player"]).options == found["parameters"]
    refused = cli("analyse", "tictactoe", "--player", folder)
    assert (refused.status, f"say uci:{folder}" in refused.err) == (2, True)


def test_minutes_end_the_run_and_a_book_stays_with_its_player(tmp_path):
    (tmp_path / "book.pgn").write_text("1. e4 *")
    options = OPTIONS | {"player": f"material,book={tmp_path / 'book.pgn'}"}
    result = spsa("chess", tmp_path / "tuned", minutes=0.002, **options)
    assert result.player.player.margins == result.parameters
    again = spsa("chess", tmp_path / "tuned", minutes=0.002, resume=True, **options)
    assert again.pairs == result.pairs > 0


def test_by_default_the_margins_that_the_search_uses_are_tuned():
    player = as_player(CHESS, "material,razor_depth=0")
    names, timed = (
        {x.name for x in choose_parameters(CHESS, player, None, has_clock)}
        for has_clock in (False, True)
    )
    assert {"futility", "futility_depth", "aspiration"} <= names
    assert not {"razor", "razor_depth", "probable_cut", "forcing_extension"} & names
    assert timed - names == {"time_share", "time_sureness", "time_changes", "time_fall"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("chess --parameters futilty", "Did you mean 'futility'"),
        ("chess --parameters futility=9", "NAME=LOW:HIGH"),
        ("chess --parameters futility=9:3", "cannot be tuned from 9 to 3"),
        ("chess --parameters futility=0:nan", "the range of futility"),
        ("chess --parameters aspiration=0:9", "the range of aspiration"),
        ("chess --parameters futility=0:9:0", "the step of futility"),
        ("chess --parameters delta,delta", "named twice"),
        ("chess --minutes 1 --pairs 1", "not both"),
        ("chess --player random", "nothing to tune"),
        ("backgammon", "no margins"),
        ("tictactoe --player ENGINE", "among: Threads, Care"),
        ("tictactoe --player ENGINE --parameters Ponder", "is not a number"),
        ("tictactoe --player ENGINE --parameters Mood", "no range"),
        ("tictactoe --player ENGINE --parameters Care=0:99", "from 0 to 9"),
    ],
)
def test_bad_input_leaves_no_folder(cli, tmp_path, arguments, cause):
    words = [engine(tmp_path / "log") if x == "ENGINE" else x for x in arguments.split()]
    words += [] if "--player" in words else ["--player", "material"]
    done = cli("spsa", *words, "--out", tmp_path / "tuned")
    assert (done.status, cause in done.err, (tmp_path / "tuned").exists()) == (2, True, False)
