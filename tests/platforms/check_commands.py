"""Real processes, used as the README says. It is slow, so pytest collects it only by name.

`scripts/test_platforms` runs it on each platform, and sets LINUX_DIGEST.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from evallearn import Model, Run
from tests.cli.test_readme import COMMANDS
from tests.conftest import ROOT, missing
from tests.platforms.digest import SELFPLAY, digest
from tests.selfplay.processes import finish, start, wait_until
from tests.selfplay.test_interruptions import SAVE_ALWAYS, has_more_games, stored_games

SHORTENED = {
    "selfplay": {"--games": "30"},
    "match": {"--pairs": "2"},
    "learn": {"--minutes": "0.02"},
    "discover": {"--minutes": "0.02"},
    "try": {"--games": "40", "--pairs": "2"},
}
SMALL_DISCOVERY = (
    "from evallearn.tools.discovery import discover, proposal\n"
    "proposal._MOST_NEW, discover._FEWEST_GAMES = 1, 20"
)
HEARS_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
PRESS_CTRL_C = """
import ctypes, sys
console = ctypes.WinDLL("kernel32")
console.FreeConsole()
assert console.AttachConsole(int(sys.argv[1]))
console.SetConsoleCtrlHandler(None, True)
assert console.GenerateConsoleCtrlEvent(0, 0)
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def linux_digest():
    return os.environ.get("LINUX_DIGEST") or missing("LINUX_DIGEST is not set")


@contextmanager
def in_a_terminal(*arguments, prelude="pass"):
    """Start a command so that `press_ctrl_c` reaches it and its children, and nothing else."""
    if os.name == "nt":
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW}
    else:
        apart = {"start_new_session": True}
    with start(*arguments, prelude=f"{HEARS_CTRL_C}\n{prelude}", **apart) as process:
        try:
            yield process
        finally:
            process.kill()


def press_ctrl_c(process):
    if os.name == "nt":
        subprocess.run([sys.executable, "-c", PRESS_CTRL_C, str(process.pid)], check=True)
    else:
        os.killpg(process.pid, signal.SIGINT)


def scripted_engine(fault):
    script = ROOT / "tests" / "players" / "scripted_engine.py"
    return f'uci:"{sys.executable}" -S "{script}" {fault} "{Path("the lög").absolute()}"'


def test_the_readmes_commands():
    shutil.copytree(ROOT / "examples", "examples")
    for _, name, *words in (each for each in COMMANDS if each[0] == "evallearn"):
        for flag, value in SHORTENED.get(name, {}).items():
            place = words.index(flag) if flag in words else len(words)
            words[place : place + 2] = flag, value
        prelude = SMALL_DISCOVERY if name == "discover" else "pass"
        with start(name, *words, prelude=prelude) as process:
            out, err = process.communicate()
        assert process.returncode == 0 and out, f"{name}: {err}"
    assert Path("found/report.html").is_file()


def test_the_quickstart():
    if Path(sys.prefix) != ROOT / ".venv":
        pytest.skip("it would install another environment than the one being tested")
    script = ROOT / "scripts" / "quickstart"
    subprocess.run([sys.executable, script, "checkers", "--minutes", "0.02"], check=True)
    (run,) = map(Run, Path("runs").iterdir())
    assert run.model().game.name == "checkers" and run.verdict


def test_self_play_repeats_linuxs_games(linux_digest):
    assert digest("games") == linux_digest


def test_a_killed_run_resumes_to_linuxs_games(linux_digest):
    with start(*SELFPLAY, "--out", "games", "--jobs", 1, prelude=SAVE_ALWAYS) as run:
        wait_until(lambda: has_more_games(Path("games"), 0), run)
        run.kill()
    assert 0 < stored_games(Path("games")) < 200
    assert digest("games", "--resume") == linux_digest


def test_a_game_from_a_plugin():
    plugin = ROOT / "examples" / "othello.py"
    assert finish(start("perft", "othello", 6, "--plugin", plugin, "--json"))["nodes"] == 8200


def test_an_outside_engine_with_quoted_arguments_plays_a_bot():
    players = scripted_engine("none"), f"py:{ROOT / 'examples' / 'bots' / 'cramp.py'}"
    Path("openings.txt").write_text(".../.../... x\n")
    options = "--pairs", 1, "--depth", 1, "--openings", "openings.txt", "--jobs", 1, "--json"
    result = finish(start("match", "tictactoe", *players, *options))
    assert result["wins"] + result["draws"] + result["losses"] == 2 and not result["forfeits"]
    assert "go depth 1" in Path("the lög").read_text().splitlines()


def test_help_goes_through_a_pipe():
    with start("learn", "--help") as process:
        assert "λ" in process.communicate()[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_engine_takes_a_path_with_accents_and_answers_while_it_listens(encoding):
    Model.zeros("chess", "material").save("modèle.json")
    command = [sys.executable, "-m", "evallearn", "engine"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as engine:
        engine.stdin.write("setoption name Model value modèle.json\nisready\n".encode(encoding))
        engine.stdin.flush()
        assert engine.stdout.readline().strip() == b"readyok"


@pytest.mark.parametrize(
    "command",
    [
        ["analyse", "chess", "--player", "material", "--depth", 100],
        ["selfplay", "chess", "--games", 2, "--depth", 100, "--out", "games"],
        ["engine", "chess", "--model", "material", "go depth 100"],
    ],
    ids=lambda command: command[0],
)
def test_ctrl_c_stops_an_endless_search(command):
    # Compiled beforehand, so that what Ctrl-C interrupts is the search.
    warm = (
        "import evallearn as e, evallearn.cli, evallearn.players.uci.server\n"
        "e.self_play('chess', 1, 'warm', limit=e.Limit(depth=1)); open('ready', 'w').close()"
    )
    with in_a_terminal(*command, prelude=warm) as process:
        wait_until(Path("ready").exists, process)
        time.sleep(3)
        press_ctrl_c(process)
        _, err = process.communicate(timeout=30)
    assert (process.returncode, "Traceback" in err) == (130, False), err


def test_ctrl_c_does_not_reach_an_engine():
    """The command here only notes Ctrl-C, so the engine must live to finish its games."""
    notes_it = "signal.signal(signal.SIGINT, lambda *_: open('heard', 'w').close())"
    Path("openings.txt").write_text(".../.../... x\n")
    options = "--pairs", 2, "--depth", 1, "--openings", "openings.txt", "--jobs", 1, "--json"
    match = "match", "tictactoe", scripted_engine("slow"), "random", *options
    log = Path("the lög")
    with in_a_terminal(*match, prelude=notes_it) as process:
        wait_until(lambda: log.exists() and "go depth" in log.read_text(), process)
        press_ctrl_c(process)
        result = finish(process)
    assert Path("heard").exists() and not result["forfeits"]
    assert log.read_text().splitlines().count("uci") == 1
