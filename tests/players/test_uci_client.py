import os
import select
import shlex
import sys
from pathlib import Path

import chess.engine
import pytest

from evallearn import Dataset, InputError, Limit, UciPlayer, analyse, get_game, match, self_play
from evallearn.players.uci.protocol import PositionWriter, read_report, write_go
from evallearn.search.scores import MATE
from tests.support import program, random_game

MATE_IN_TWO = "r1b2k1r/ppp1bppp/8/1B1Q4/5q2/2P5/PPP2PPP/R3R1K1 w - - 1 1"


@pytest.fixture
def scripted(tmp_path):
    def command(fault):
        script = Path(__file__).with_name("scripted_engine.py")
        return shlex.join([sys.executable, "-S", str(script), fault, str(tmp_path / "the log")])

    command.heard = lambda: (tmp_path / "the log").read_text().splitlines()
    return command


def one_pair(a, b, limit=None):
    start = [get_game("tictactoe").start]
    return match("tictactoe", a, b, pairs=1, limit=limit or Limit(depth=1), openings=start, jobs=1)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("die", "died with status 1, after saying 'out of cheese'"),
        ("hang", "hung"),
        ("babble", "hung"),
        ("illegal", "illegal move 'z9'"),
    ],
)
def test_a_misbehaving_engine_forfeits_each_game_and_is_restarted(scripted, fault, cause):
    timeout = 0.3 if cause == "hung" else 10
    result = one_pair("random", UciPlayer(scripted(fault), timeout=timeout, name="culprit"))
    assert (result.wins, result.losses) == (2, 0)
    assert [cause in each and "culprit" in each for each in result.forfeits] == [True, True]
    assert scripted.heard().count("uci") == 2


def test_overrunning_loses_on_a_clock_but_not_on_a_move_time(scripted):
    engine = f"uci:{scripted('slow')}"
    assert [x.ending for x in one_pair(engine, "random", Limit(clock=0.2)).games] == ["time"] * 2
    assert analyse("tictactoe", player=engine, limit=Limit(movetime=10)).score == 17


def test_threads_pondering_and_books_are_off_unless_asked_for(scripted):
    analyse("tictactoe", player=f"uci:{scripted('none')},ownbook=True,Playing Style=very risky")
    assert scripted.heard() == [
        "uci",
        "setoption name Threads value 1",
        "setoption name Ponder value false",
        "setoption name OwnBook value true",
        "setoption name Playing Style value Very Risky",
        *("isready", "ucinewgame", "isready", "position startpos", "go movetime 1000", "quit"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"Thread": 2}, "Did you mean 'Threads'"),
        ({"Threads": 9}, "from 1 to 8"),
        ({"Threads": "many"}, "whole number"),
        ({"Ponder": "maybe"}, "true, false"),
        ({"Playing Style": "Solid\nquit"}, "cannot take"),
    ],
)
def test_a_bad_option_is_refused(scripted, options, message):
    with pytest.raises(InputError, match=message):
        analyse("tictactoe", player=UciPlayer(scripted("none"), options))


@pytest.mark.parametrize(
    ("player", "message"),
    [
        ("uci:", "name the engine"),
        ("uci:no-such-engine-at-all", "no such program"),
        ("uci:'unclosed", "cannot read"),
        (f"uci:{shlex.quote(sys.executable)} -S -c pass", "as a UCI engine: the engine died"),
    ],
)
def test_a_command_that_is_no_engine_is_bad_input(cli, player, message):
    finished = cli("match", "tictactoe", player, "random")
    assert finished.status == 2
    assert message in finished.err


@pytest.mark.skipif(not hasattr(os, "killpg"), reason="there are no process groups")
def test_a_hung_engine_behind_a_script_does_not_outlive_the_match(scripted, tmp_path):
    os.mkfifo(tmp_path / "held")  # it reads as ended once every process that holds it has gone
    held = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    script = f"{scripted('hang')} 3>{shlex.quote(str(tmp_path / 'held'))}; true"
    one_pair(UciPlayer(shlex.join(["sh", "-c", script]), timeout=0.3), "random")
    assert select.select([held], [], [], 5)[0]
    assert os.read(held, 1) == b""
    os.close(held)


def test_stockfish_says_what_it_says_to_python_chess():
    path, position = program("stockfish"), random_game("chess", 3, 15)[-1]
    board = chess.Board()
    for text in get_game("chess").position().line_text(position.history()[1]):
        board.push_uci(text)
    with chess.engine.SimpleEngine.popen_uci(path) as engine:
        expected = engine.play(board, chess.engine.Limit(depth=7), info=chess.engine.INFO_ALL).info
    found = analyse("chess", position, player=f"uci:{path},depth=7")
    assert found.pv == [move.uci() for move in expected["pv"]]
    assert (found.score, found.nodes) == (expected["score"].relative.score(), expected["nodes"])


def test_glaurung_plays_matches_and_self_play(tmp_path):
    engine = f"uci:{program('glaurung')},depth=3,Hash=4"
    assert analyse("chess", MATE_IN_TWO, player=engine.replace("depth=3", "depth=6")).mate == 3
    result = match("chess", engine, "random", pairs=1, jobs=1)
    assert (result.wins, result.forfeits) == (2, [])
    self_play("chess", 2, tmp_path, player=engine, max_plies=20, jobs=1)
    assert [len(record.moves) for record in Dataset(tmp_path)] == [20, 20]


def test_position_commands_follow_a_game_forward_and_back():
    line, writer = random_game("checkers", 1, 6), PositionWriter()
    texts = line[0].line_text(line[-1].history()[1])
    for ply in (2, 3, 6, 1):
        assert writer.command(line[ply]) == f"position startpos moves {' '.join(texts[:ply])}"
    assert writer.command(line[0].game.position(str(line[3]))) == f"position fen {line[3]}"


def test_limits_are_written_in_whole_milliseconds():
    assert write_go(Limit(movetime=0.2)) == "go movetime 1"
    assert write_go(Limit(clock=1.5, increment=0.02)) == "go wtime 1500 btime 1500 winc 20 binc 20"


def test_the_report_is_the_last_exact_score_of_the_best_line():
    report = read_report(
        [
            "info depth 4 multipv 1 score mate -2 nodes 10 pv e2e4 e7e5",
            "info depth 4 multipv 2 score cp -900 nodes 11 pv a2a3",
            "info depth 5 score cp 30 lowerbound nodes 12 pv d2d4",
            "info string score cp 5 nodes 99",
            "info depth nodes score",
        ]
    )
    assert (report.score, report.depth, report.nodes) == (4 - MATE, 4, 12)
    assert report.line == ["e2e4", "e7e5"]


def test_an_engine_is_found_and_run_in_its_folder(tmp_path):
    script = Path(__file__).with_name("scripted_engine.py")
    command = shlex.join([sys.executable, "-S", str(script), "none", "its log"])
    (tmp_path / "engine").write_text(f"#!/bin/sh\nexec {command}\n")
    (tmp_path / "engine").chmod(0o755)
    assert analyse("tictactoe", player=f"uci:./engine,dir={tmp_path}").score == 17
    assert (tmp_path / "its log").read_text().startswith("uci")
