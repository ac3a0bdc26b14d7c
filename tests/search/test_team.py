"""Several threads on one position."""

import gc
import signal
import threading
import time
from contextlib import closing

import pytest

from evallearn import InputError, Limit, Model, SearchPlayer, analyse, get_game, match
from evallearn.native.clock import THREAD_CPU, WALL
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players.specs import parse_player
from evallearn.search.agent import STACK_ROOM, allow_moves, set_limit
from evallearn.search.state import POLL_INTERVAL
from evallearn.selfplay import workers
from evallearn.selfplay.runner import GameRunner
from tests.features.test_faults import SIX_KNIGHTS, rare, weighted  # noqa: F401
from tests.players.test_uci_analysis import MATES, word_after
from tests.players.test_uci_server import converse
from tests.support import random_game

CHESS = get_game("chess")
OVERRUN = POLL_INTERVAL + 2  # the most nodes that a thread visits before it next looks at the limit


def seated(model=None, threads=3, **settings):
    player = SearchPlayer(model or Model.material("chess"), threads=threads, **settings)
    return closing(player.seat(player.model.game, Limit(), StopFlag(), Random()))


def helper_threads():
    return [each for each in threading.enumerate() if each.name == "evallearn-search"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def assert_asleep(seat):
    time.sleep(0.02)  # a helper that was still searching would count nodes meanwhile
    assert seat._team.helpers_nodes() == 0


@pytest.mark.parametrize(("game", "depth"), [("chess", 4), ("checkers", 7)])
def test_exact_scores_are_those_of_one_thread(game, depth):
    model, limit = Model.material(game), Limit(depth=depth)
    with seated(model, exact=True) as team, seated(model, 1, exact=True) as alone:
        for position in random_game(game, 0, 40)[:-1:4]:
            assert team.choose(position, limit).score == alone.choose(position, limit).score


def test_mates_are_found_with_legal_lines():
    with seated() as seat:
        for fen, moves in list(MATES.items())[1:]:
            found = seat.choose(CHESS.position(fen), Limit(depth=16, nodes=2_000_000))
            assert found.score == 32_000 - (2 * moves - 1)
            assert CHESS.position(fen).play_all(found.line).utility() == 1


def test_helpers_fill_the_leaders_table_and_know_the_games_history():
    position = CHESS.position("6k1/8/8/8/8/8/q7/6KN w - - 0 1")
    position = position.play_all((["h1g3", "g8h8", "g3h1", "h8g8"] * 2)[:-1])
    with seated(threads=2) as seat:
        (helper,), (_, board) = seat._team.helpers, position.stack(STACK_ROOM)
        set_limit(seat.agent, Limit(depth=4))
        allow_moves(seat.agent, [position.parse_move("h8g8")])
        with seat.helped(board):
            wait_until(lambda: helper.depth == 4)
        assert helper.score == 0  # a queen ahead, but this is the third repetition
        allow_moves(seat.agent, [])
        with seat.helped(board):
            wait_until(lambda: helper.depth == 4)
        assert helper.score > 500 and seat.agent.nodes > 0
        assert seat.agent.table.shared.buckets.any()
        seat.new_game()
        assert not seat.agent.table.shared.buckets.any()


def test_the_node_limit_is_for_all_threads_together():
    with seated() as seat:
        for nodes in 500, 5000, 100_000:
            assert (
                nodes
                <= seat.choose(CHESS.position(), Limit(nodes=nodes)).nodes
                <= nodes + 3 * OVERRUN
            )
        assert_asleep(seat)


def test_thousands_of_tiny_searches_lose_no_signal():
    with seated(Model.material("checkers"), threads=4) as seat:
        positions = random_game("checkers", 1, 40)[:-1]
        for number in range(3000):
            position = positions[number % len(positions)]
            assert (
                seat.choose(position, Limit(nodes=1 + number % 300)).move in position.legal_moves()
            )


def test_threads_end_with_their_seat_closed_or_not():
    before = helper_threads()
    with seated() as seat:
        assert len(helper_threads()) == len(before) + 2
    assert helper_threads() == before
    assert seat.choose(CHESS.position(), Limit(depth=3)).depth == 3
    seated()
    gc.collect()
    wait_until(lambda: helper_threads() == before)


@pytest.mark.parametrize("faulty", [[0], [2], [0, 1, 2]], ids=["leader", "helper", "all"])
def test_a_fault_on_any_thread_stops_all_and_is_raised_as_on_one(rare, faulty):  # noqa: F811
    position = CHESS.position("qqqqkq2/pppppppp/8/8/8/8/PPPPPPPP/QQQQKQ2 w - - 0 1")
    with seated(exact=True) as seat:  # with no limit and no mate, nothing else ends such a search
        for number in faulty:
            [seat.agent, *seat._team.helpers][number].evaluator = weighted(rare.rarely_nan).bind()
        with pytest.raises(InputError, match=r"mine.py, line 5: rarely_nan .*see the position"):
            seat.choose(position, Limit())
        assert_asleep(seat)
        assert seat.choose(CHESS.position(), Limit(depth=3)).depth == 3


@pytest.mark.parametrize("start", [None, SIX_KNIGHTS])  # the second loops for ever in a feature
def test_ctrl_c_stops_every_thread(rare, start):  # noqa: F811
    player, before = SearchPlayer(weighted(rare.endless), threads=2), helper_threads()
    analyse("chess", player=player, limit=Limit(depth=1))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            analyse("chess", start, player=player, limit=Limit(depth=100))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert helper_threads() == before


@pytest.mark.parametrize(
    ("text", "jobs"), [("material", 8), ("material,threads=3", 2), ("material,threads=9", 1)]
)
def test_a_match_leaves_room_for_the_threads(monkeypatch, text, jobs):
    local, counts = workers.Workers.local, []
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    monkeypatch.setattr(workers.Workers, "local", lambda x, n: counts.append(n) or local(x, 1))
    result = match("checkers", "random", text, pairs=1, limit=Limit(nodes=300))
    assert counts == [jobs] and len(result.games) == 2 and not result.forfeits
    assert not helper_threads()


def test_threads_are_timed_by_the_wall_and_counted_through_books_and_engines():
    for text, clock in ("material", THREAD_CPU), ("material,threads=2", WALL):
        players = parse_player(CHESS, "material"), parse_player(CHESS, text)
        with closing(GameRunner(CHESS, players, Limit(movetime=1), StopFlag())) as runner:
            assert [seat.agent.clock for seat in runner._seats] == [clock, clock]
        assert ("threads" in players[1].describe()) == (clock == WALL)
    for text in "material,threads=4,book=unread.bin", "uci:unstarted,threads=4":
        assert parse_player(CHESS, text).cores == 4


@pytest.mark.parametrize(
    ("game", "player", "said"),
    [
        ("chess", "material,threads=0", "threads must be from 1 to 256"),
        ("chess", "material,threads=two", "not a valid value for the player's threads"),
        ("chess", "mcts,threads=2", "unknown player option"),
        ("backgammon", "material,threads=2", "has dice, and runs on one thread"),
    ],
)
def test_bad_threads_are_refused(game, player, said):
    with pytest.raises(InputError, match=said):
        analyse(game, player=player, limit=Limit(depth=1))


def test_a_thread_that_cannot_start_leaves_none_behind(monkeypatch):
    start, before = threading.Thread.start, helper_threads()

    def start_one(thread):
        if helper_threads() != before:
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_one)
    with pytest.raises(OSError, match="search with fewer threads"):
        seated()
    assert helper_threads() == before


@pytest.mark.parametrize("lines", [1, 3])
def test_the_engine_takes_threads(lines):
    said = converse(
        "uci", "setoption name Threads value 2", f"setoption name MultiPV value {lines}",
        "position startpos", "go nodes 50000", "go depth 4 searchmoves a2a3",
    )  # fmt: skip
    assert "option name Threads type spin default 1 min 1 max 256" in said
    assert not [line for line in said if "error" in line]
    first = next(number for number, line in enumerate(said) if line.startswith("bestmove"))
    nodes = [int(word_after(x, "nodes")) for x in said[:first] if x.startswith("info depth")]
    assert nodes == sorted(nodes) and 50_000 <= nodes[-1] <= 50_000 + 2 * OVERRUN
    assert said[-1].startswith("bestmove a2a3") and not helper_threads()
