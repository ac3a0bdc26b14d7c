"""What our engine offers a GUI's analysis, and an engine's author."""

import re
import subprocess

import chess
import pytest

from evallearn import Limit, analyse, explain, get_game
from evallearn.search.margins import MARGINS
from tests.players.test_uci_server import converse, live  # noqa: F401
from tests.support import program

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
THREE_PREY = "6k1/5ppp/1q3r2/3N4/1b6/8/5PPP/6K1 w - - 0 1"
MATES = {
    "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1": 2,
    "r1b2k1r/ppp1bppp/8/1B1Q4/5q2/2P5/PPP2PPP/R3R1K1 w - - 1 1": 2,
    "r5rk/5p1p/5R2/4B3/8/8/7P/7K w - - 0 1": 3,
    "r6k/6pp/8/6N1/2Q5/8/8/7K w - - 0 1": 4,
}


def word_after(line, name):
    return line.split()[line.split().index(name) + 1]


def principal_line(line):
    return line.partition(" pv ")[2].split()


def assert_mating_lines_are_whole(fen, lines):
    mates = [x for x in lines if " score mate " in x and "lowerbound" not in x]
    for line in mates:
        board, moves = chess.Board(fen), int(word_after(line, "mate"))
        for move in principal_line(line):
            board.push_uci(move)
        assert (board.is_checkmate(), len(board.move_stack)) == (True, abs(2 * moves) - (moves > 0))
    return len(mates)


@pytest.mark.parametrize(("fen", "moves"), MATES.items())
def test_go_mate_finds_the_mate_and_no_shorter_one(fen, moves):
    *_, report, _ = converse(f"position fen {fen}", f"go mate {moves}", model="default")
    assert int(word_after(report, "mate")) == moves
    assert assert_mating_lines_are_whole(fen, [report]) == 1
    report = converse(f"position fen {fen}", f"go mate {moves - 1}")[-2]
    assert " mate " not in report or int(word_after(report, "mate")) >= moves


def test_every_mating_line_ends_in_mate_wherever_the_search_stops():
    fens = [*MATES, "8/8/8/8/8/2k5/1r6/4K2R b - - 0 1", "7k/8/5K2/8/8/8/8/Q7 b - - 0 1"]
    limits = [f"go nodes {20 * size**2}" for size in range(1, 20)]
    checked = 0
    for fen in fens:
        commands = [x for limit in limits for x in ("ucinewgame", limit)]
        checked += assert_mating_lines_are_whole(fen, converse(f"position fen {fen}", *commands))
    assert checked > 100


def test_a_line_into_the_checkers_table_goes_on_to_the_end():
    start = "W:WK14,K15:BK1"
    commands = ["setoption name EndgamePieces value 3", f"position fen {start}", "go depth 1"]
    report = converse(*commands, game="checkers")[-2]
    line = principal_line(report)
    assert len(line) == 2 * int(word_after(report, "mate")) - 1 > 3
    assert get_game("checkers").position(start).play_all(line).is_over()


def test_multipv_ranks_distinct_moves_by_the_scores_that_each_gets_alone():
    position = f"position fen {THREE_PREY}"
    *reports, best = converse("setoption name MultiPV value 3", position, "go depth 2")[-4:]
    assert [word_after(x, "multipv") for x in reports] == ["1", "2", "3"]
    moves, scores = ([word_after(x, name) for x in reports] for name in ("pv", "cp"))
    assert (len(set(moves)), moves[0], best.split()[1]) == (3, "d5b6", "d5b6")
    alone = [converse(position, f"go searchmoves {move} depth 2")[-2] for move in moves]
    assert scores == sorted(scores, key=int, reverse=True)
    for score, report in zip(scores, alone, strict=True):  # but for what the other lines taught it
        assert int(score) == pytest.approx(int(word_after(report, "cp")), abs=20)


@pytest.mark.parametrize("limit", ["nodes 3000", "wtime 300 btime 300", "movetime 5"])
def test_multipv_ends_with_one_depth_of_every_line_that_there_is(limit):
    commands = ["setoption name MultiPV value 9", "position fen k7/8/8/8/8/8/P7/K7 w - -"]
    reports = converse(*commands, f"go {limit}")[-5:-1]
    assert [word_after(x, "multipv") for x in reports] == ["1", "2", "3", "4"]
    assert len({word_after(x, "depth") for x in reports}) == 1


def test_searchmoves_holds_for_one_search_and_names_an_illegal_move():
    position = f"position fen {THREE_PREY}"
    lines = converse(position, "go depth 3 searchmoves h2h3 a1a8 h2h3", "go depth 3")
    assert "'a1a8' is not a legal move" in lines[0]
    moves = [x.split()[1] for x in lines if x.startswith("bestmove")]
    assert moves == ["h2h3", converse(position, "go depth 3")[-1].split()[1]]


def test_searchmoves_works_with_dice():
    position = get_game("backgammon").position().play("31")
    for move in map(position.move_text, position.legal_moves()[:2]):
        commands = ["position startpos moves 31", f"go depth 2 searchmoves {move}"]
        assert converse(*commands, game="backgammon")[-1] == f"bestmove {move}"


def test_a_book_move_has_its_own_score(tmp_path):
    (tmp_path / "book.pgn").write_text("1. e4 e5 2. Ba6 *")
    book = f"setoption name BookFile value {tmp_path / 'book.pgn'}"
    report, best = converse(book, "position startpos moves e2e4 e7e5", "go depth 3")
    assert best.startswith("bestmove f1a6")
    assert int(word_after(report, "cp")) < -200


def test_perft_divides_as_stockfish_does_even_before_quit():
    commands = [f"position fen {KIWIPETE}", "go perft 3", "quit"]
    theirs = subprocess.check_output(program("stockfish"), input="\n".join(commands), text=True)
    assert sorted(converse(*commands)) == sorted(theirs.splitlines()[1:])
    assert "Nodes searched: 54720" in converse("go perft 6", game="tictactoe")


def test_stop_ends_a_perft_with_no_total(live):  # noqa: F811
    assert live.until("readyok", "go perft 12", "stop", "isready") == ["readyok"]


def test_eval_gives_the_static_score_by_terms():
    lines = converse(f"position fen {THREE_PREY}", "eval")
    assert lines[1].startswith("material")
    assert f"Score {explain('material', THREE_PREY).score:+} for White" in lines[-1]


def test_bench_is_an_argument_and_its_nodes_depend_on_the_margins_alone(cli):
    def nodes(*arguments):
        last = cli("engine", *arguments, "--model", "material").out.splitlines()[-1]
        return re.fullmatch(r"(\d+) nodes \d+ nps", last)[1]

    assert nodes("bench", 3) == nodes("chess", "go depth 3", "bench 3", "quit")
    assert nodes("bench", 3) != nodes("setoption name reduction_base value 0", "bench 3")
    assert cli("engine", "chess", "bnech").status == 2


@pytest.mark.parametrize("command", ["bench x", "bench 0", "go perft", "go perft 0"])
def test_a_bad_count_is_reported(command):
    (line,) = converse(command)
    assert line.startswith("info string error")


def test_every_margin_is_an_option_that_works_as_the_players_key_does():
    declared = {x.split()[2]: x for x in converse("uci") if x.startswith("option")}
    assert {"Ponder", "MultiPV", *MARGINS} <= set(declared)
    assert declared["futility"].endswith("type spin default 68 min 0 max 250")
    settings = [f"setoption name {name} value 100" for name in ("futility", "reduction_slope")]
    report = converse("isready", *settings, "go depth 7")[-2]
    player = "material,hash=16,futility=100,reduction_slope=100"
    assert (
        int(word_after(report, "nodes"))
        == analyse("chess", None, player=player, limit=Limit(7)).nodes
    )
    assert word_after(report, "nodes") != word_after(converse("go depth 7")[-2], "nodes")
