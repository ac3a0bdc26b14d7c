import io
import os
import queue
import shlex
import subprocess
import sys
import threading

import chess
import chess.engine
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evallearn import Limit, analyse, get_game, match, run_engine
from evallearn.players.uci.protocol import read_go
from tests.support import random_model

ENGINE = [sys.executable, "-c", "from evallearn.cli.engines import uci_main; uci_main()"]


def converse(*commands, game="chess", model="material"):
    output = io.StringIO()
    run_engine(game, model, commands=commands, output=output)
    return output.getvalue().splitlines()


class Live:
    """An engine on a thread, for tests in which order and waiting matter."""

    def __init__(self):
        self.commands, self.lines = queue.Queue(), queue.Queue()
        streams = {"commands": iter(self.commands.get, None), "output": self}
        self.thread = threading.Thread(
            target=run_engine, args=("chess", "material"), kwargs=streams
        )
        self.thread.start()

    def write(self, text):
        for line in text.splitlines():
            self.lines.put(line)

    def flush(self):
        pass

    def until(self, start, *commands):
        for command in commands:
            self.commands.put(command)
        heard = [self.lines.get(timeout=120)]
        while not heard[-1].startswith(start):
            heard.append(self.lines.get(timeout=120))
        return heard


@pytest.fixture
def live():
    engine = Live()
    yield engine
    engine.commands.put("quit")
    engine.thread.join()


def test_python_chess_can_use_it():
    with chess.engine.SimpleEngine.popen_uci(
        [*ENGINE, "--model", "material"], timeout=120
    ) as engine:
        assert {"Hash", "Model", "BookFile", "SyzygyPath"} <= set(engine.options)
        engine.configure({"Hash": 2})
        board = chess.Board("7k/8/8/8/8/8/R7/1R2K3 w - - 0 1")
        found = engine.analyse(board, chess.engine.Limit(depth=8))
        assert found["score"].relative == chess.engine.Mate(2)
        board.push(found["pv"][0])
        losing = engine.analyse(board, chess.engine.Limit(depth=8))
        assert losing["score"].relative == chess.engine.Mate(-1)
        assert engine.analyse(chess.Board(), chess.engine.Limit(nodes=500))["nodes"] <= 500
        board, clocks = chess.Board(), chess.engine.Limit(white_clock=0.1, black_clock=0.1)
        for limit in [clocks, chess.engine.Limit(time=0.002)] * 10:
            board.push(engine.play(board, limit).move)
        assert board.is_valid()


def test_it_answers_uci_without_compiling(tmp_path):
    environment = os.environ | {"EVALLEARN_CACHE": str(tmp_path)}
    finished = subprocess.run(
        ENGINE, input=b"\xff\xfe\r\nuci\r\n", capture_output=True, env=environment, check=True
    )
    assert finished.stdout.split()[-1] == b"uciok"
    assert list(tmp_path.iterdir()) == []


def test_it_is_ready_during_a_search_and_moves_only_when_stopped(live):
    live.until("info depth 2", "go infinite")
    assert not any("bestmove" in line for line in live.until("readyok", "isready"))
    move = live.until("bestmove", "stop")[-1].split()[1]
    assert chess.Move.from_uci(move) in chess.Board().legal_moves


def test_a_finished_ponder_search_waits_for_the_hit(live):
    live.until("info depth 2", "go ponder depth 2")
    assert not any("bestmove" in line for line in live.until("readyok", "isready"))
    assert live.until("bestmove", "ponderhit")


def test_an_instant_stop_still_gives_a_searched_move_and_spares_the_next_search():
    hanging_queen = "position fen 4k3/8/8/3q4/8/8/8/3RK3 w - - 0 1"
    lines = converse(hanging_queen, "go infinite", "stop", "go depth 5")
    assert [x.split()[1] for x in lines if x.startswith("bestmove")] == ["d1d5", "d1d5"]
    assert lines[-2].startswith("info depth 5 ")


def test_it_searches_as_the_library_does_with_the_model_that_is_set(tmp_path):
    path = tmp_path / "my model.json"
    random_model("chess", "material,piece_square", 1).save(path)
    lines = converse(
        f"setoption name model value {path}", "position startpos moves e2e4", "go depth 4"
    )
    position = get_game("chess").position().play("e2e4")
    expected = analyse("chess", position, player=f"{path},hash=16", limit=Limit(depth=4))
    assert [line.split()[2] for line in lines[:-1]] == ["1", "2", "3", "4"]
    assert f" score cp {expected.score} nodes {expected.nodes} " in lines[-2]
    assert lines[-2].endswith(f" pv {' '.join(expected.pv)}")


@pytest.mark.parametrize(
    ("game", "position", "move"),
    [
        ("checkers", "fen B:W21-32:B1-12 moves 11-15 22-18", "15x22"),
        ("tictactoe", "startpos moves a1 b1 a2 b2", "a3"),
        ("chess", "startpos moves f2f3 e7e5 g2g4 d8h4", "(none)"),
        ("backgammon", "startpos", "(none)"),
    ],
)
def test_each_game_speaks_its_own_notation(game, position, move):
    assert converse(f"position {position}", "go depth 2", game=game)[-1].split()[1] == move


@pytest.mark.filterwarnings("ignore:.*games repeat")
@pytest.mark.slow
def test_a_game_with_dice_is_played_through_uci():
    engine = f"uci:{shlex.join([*ENGINE, 'backgammon', '--model', 'material'])}"
    result = match("backgammon", engine, "material", pairs=1, limit=Limit(depth=1), jobs=1)
    first, second = result.games
    assert (result.forfeits, first.moves) == ([], second.moves)


@pytest.mark.parametrize("bad", ["fen 8/8/8/8/8/8/8/8 w - -", "startpos moves e2e5", ""])
def test_a_bad_position_gets_an_error_and_no_stale_move(bad):
    lines = converse(
        "position startpos", f"position {bad}", "go depth 1", "position startpos", "go depth 1"
    )
    assert lines[0].startswith("info string error")
    assert [x == "bestmove (none)" for x in lines if x.startswith("bestmove")] == [True, False]


@pytest.mark.parametrize(
    "setting",
    ["Hash value 0", "Model value nowhere", "BookFile value no.bin", "SyzygyPath value no", "X"],
)
def test_a_bad_setting_is_reported_and_the_old_one_stays(setting):
    lines = converse(f"setoption name {setting}", "go depth 1")
    assert lines[0].startswith("info string error")
    assert lines[-1] == converse("go depth 1")[-1]


def test_books_and_tables_are_used(tmp_path, reference):
    (tmp_path / "book.pgn").write_text("1. h4 h5 *")
    lines = converse(
        f"setoption name BookFile value {tmp_path / 'book.pgn'}",
        f"setoption name SyzygyPath value {reference / 'chess' / 'syzygy'}",
        "go depth 1",
        "position fen 8/k1P5/2K5/8/8/8/8/8 w - - 0 1",
        "go depth 1",
        "setoption name SyzygyPath value <empty>",
        "go depth 1",
    )
    moves = [x.split()[1] for x in lines if x.startswith("bestmove")]
    assert moves[0] == "h2h4"
    assert [int(x.split()[5]) > 19_000 for x in lines if " score cp " in x] == [False, True, False]


def test_a_missing_model_is_bad_input(cli):
    assert cli("engine", "--model", "nowhere.json").status == 2


def test_the_mover_gets_its_own_clock():
    words = ["wtime", "900", "btime", "510", "winc", "7", "binc", "20", "movestogo", "3"]
    assert read_go(words, 1, 10) == Limit(clock=0.5, increment=0.02, moves_to_go=3)
    assert read_go(["wtime", "80"], 0, 150) == Limit(clock=0.01)


WORDS = st.sampled_from(["depth", "nodes", "movetime", "wtime", "winc", "movestogo", "mate", "x"])


@given(st.lists(WORDS | st.integers(-(10**30), 10**30).map(str), max_size=10))
def test_any_go_command_gives_a_limit(words):
    assert isinstance(read_go(words, 0, 10), Limit)
