"""The game loop: endings, clocks, forfeits and adjudication."""

import random
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import chess
import pytest

from evallearn import InputError, Limit, get_game
from evallearn.native.threads import StopFlag
from evallearn.players import Choice, Player, as_player
from evallearn.players.player import ForfeitError, Seat
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.runner import GameRunner, Opening, StoppedError

CHESS = get_game("chess")
START, QUICK = Opening(CHESS.start), Limit(nodes=50)
BLOCKED = Opening("4k3/8/8/p1p1p1p1/P1P1P1P1/8/8/4K3 w - - 0 1")


@dataclass(frozen=True)
class Scripted(Player):
    choose: Callable
    new_game: Callable = lambda: None

    def seat(self, game, limit, stop, random):
        seat = Seat()
        seat.choose, seat.new_game = self.choose, self.new_game
        return seat


def claiming(score):
    """A player that moves at random, avoids repeating, and reports this score."""
    generator = random.Random(0)
    seen = set()

    def choose(position, limit):
        moves = sorted(position.legal_moves())
        move = generator.choice([x for x in moves if position.play(x).key not in seen] or moves)
        seen.add(position.play(move).key)
        return Choice(move, score)

    return Scripted(choose)


def play(*players, limit=QUICK, opening=START, swapped=False, seed=0, stop=None, **conditions):
    seated = tuple(as_player(CHESS, player) for player in players)
    with closing(GameRunner(CHESS, seated, limit, stop or StopFlag())) as table:
        return table.play(opening, Conditions(**conditions), seed, swapped)


@pytest.mark.parametrize("seed", range(8))
def test_games_end_when_and_as_python_chess_says(seed):
    record, _ = play("material" if seed % 2 else "random", "random", seed=seed)
    board = chess.Board()
    for text in CHESS.position().line_text(record.moves):
        assert not (board.is_game_over() or board.is_repetition(3) or board.is_fifty_moves())
        board.push_uci(text)
    assert board.is_game_over() or board.is_repetition(3) or board.is_fifty_moves()
    assert record.result == (float(board.turn == chess.BLACK) if board.is_checkmate() else 0.5)
    assert record.ending == "rules"


def test_a_game_does_not_depend_on_the_tables_earlier_games():
    conditions = Conditions(4, 0.05, True, 200)
    with closing(GameRunner(CHESS, (as_player(CHESS, "material"),), QUICK, StopFlag())) as table:
        first = table.play(START, conditions, 1)
        assert table.play(BLOCKED, conditions, 2) != first
        assert table.play(START, conditions, 1) == first


@pytest.mark.parametrize("swapped", [False, True])
def test_an_illegal_move_forfeits(swapped):
    record, _ = play(Scripted(lambda *_: Choice(0)), "random", swapped=swapped)
    assert (record.result, len(record.moves)) == (float(swapped), int(swapped))
    assert record.ending.startswith("forfeit: illegal move")


@pytest.mark.parametrize("swapped", [False, True])
def test_a_player_that_cannot_begin_forfeits_with_either_colour(swapped):
    def fail():
        raise ForfeitError("it died")

    record, _ = play("random", Scripted(None, fail), swapped=swapped)
    assert (record.result, record.ending) == (float(not swapped), "forfeit: it died")


def test_a_clock_runs_down_gains_its_increment_and_loses_the_game(monkeypatch):
    now, shown = [0], []
    monkeypatch.setattr("evallearn.selfplay.runner.python_now", lambda _: now[0])
    mover = claiming(None)

    def think_three_seconds(position, limit):
        shown.append(limit.clock)
        now[0] += 3 * 10**9
        return mover.choose(position, limit)

    limit = Limit(clock=8, increment=1)
    record, usage = play(claiming(None), Scripted(think_three_seconds), limit=limit)
    assert shown == [8, 6, 4, 2]
    assert (record.result, record.ending, len(record.moves)) == (1, "time", 7)
    assert (usage[0]["seconds"], usage[1]["seconds"], usage[1]["moves"]) == (0, 12, 4)


@pytest.mark.parametrize(
    ("scores", "result"),
    [
        ((1500, -1500), 1),
        ((-1500, 1500), 0),
        ((0, 10), 0.5),
        ((1500, 1500), None),
        ((1500, -500), None),
        ((1500, None), None),
        ((0, 300), None),
        ((0, None), None),
    ],
)
def test_adjudication_needs_both_players_to_agree(scores, result):
    record, _ = play(*map(claiming, scores), opening=BLOCKED, adjudicate=True, max_plies=40)
    expected = ("too long", 0.5) if result is None else ("adjudicated", result)
    assert (record.ending, record.result) == expected


def test_scores_are_the_first_players_and_random_moves_are_marked():
    record, _ = play(claiming(70), claiming(-30), random_plies=2, max_plies=4)
    assert (record.explored, record.scores[2:4]) == ([True, True, False, False], [70, 30])


def test_an_illegal_opening_never_reaches_compiled_code():
    with pytest.raises(InputError, match="not legal"):
        play("random", opening=Opening(CHESS.start, (0,)))


def test_a_stopped_game_is_dropped():
    with pytest.raises(StoppedError):
        play("material", limit=Limit(depth=100), stop=StopFlag(raised=1))


@pytest.fixture
def slow(monkeypatch):
    """A player whose every move takes three seconds. `shown` has the limits that it was given."""
    now, shown, mover = [0], [], claiming(None)
    monkeypatch.setattr("evallearn.selfplay.runner.python_now", lambda _: now[0])

    def think(position, limit):
        shown.append(limit)
        now[0] += 3 * 10**9
        return mover.choose(position, limit)

    return Scripted(think), shown


def test_a_clock_is_refilled_after_each_period(slow):
    limit = Limit.parse(clock="2/7+0.5")
    record, _ = play(slow[0], claiming(None), limit=limit, opening=BLOCKED, max_plies=10)
    shown = [(x.clock, x.moves_to_go) for x in slow[1]]
    assert shown == [(7, 2), (4.5, 1), (9, 2), (6.5, 1), (11, 2)]
    assert record.ending == "too long"


@pytest.mark.parametrize(
    ("limit", "margin", "plies"),
    [
        (Limit(clock=5), 999, 2),
        (Limit(clock=5), 1000, 4),  # and then the clock is at 0, and not below
        (Limit(clock=5), 3000, 10),
        (Limit(movetime=2000), 999, 0),
        (Limit(movetime=2000), 1000, 10),
        (Limit(movetime=2000), None, 10),
    ],
)
def test_a_move_may_overrun_by_the_time_margin(slow, limit, margin, plies):
    record, _ = play(slow[0], claiming(None), limit=limit, time_margin=margin, max_plies=10)
    assert (len(record.moves), record.ending) == (plies, "too long" if plies == 10 else "time")


@pytest.mark.parametrize(("black", "result"), [("4k3/8", 0.5), ("4k3/7p", 0)])
def test_a_flag_against_a_bare_king_is_a_draw(slow, black, result):
    opening = Opening(f"{black}/8/8/8/8/8/Q3K3 w - - 0 1")
    record, _ = play(slow[0], claiming(None), limit=Limit(clock=1), opening=opening)
    assert (record.ending, record.result) == ("time", result)


@pytest.mark.parametrize(
    ("scores", "rule", "plies", "result"),
    [
        ((300, -300), {"resign": (300, 2)}, 3, 1),
        ((300, -299), {"resign": (300, 2)}, 40, 0.5),
        ((0, 0), {"resign": (300, 2)}, 40, 0.5),
        ((40, 40), {"draw": (40, 4, 0)}, 7, 0.5),
        ((40, 40), {"draw": (40, 4, 10)}, 20, 0.5),
        ((40, 41), {"draw": (40, 4, 0)}, 40, 0.5),
        ((1500, -1500), {"draw": (40, 4, 0)}, 40, 0.5),
        ((1500, -1500), {"draw": (40, 4, 0), "adjudicate": True}, 5, 1),
    ],
)
def test_each_threshold_adjudicates_as_it_is_set(scores, rule, plies, result):
    record, _ = play(*map(claiming, scores), opening=BLOCKED, max_plies=40, **rule)
    assert (len(record.moves), record.result) == (plies, result)


def test_random_moves_are_only_their_share_even_where_a_position_repeats():
    def shuffle(position, limit):
        wanted = ["g1f3", "g8f6", "f3g1", "f6g8"][position.ply % 4]
        texts = {position.move_text(move): move for move in position.legal_moves()}
        return Choice(texts.get(wanted, min(texts.values())))

    assert any(play(Scripted(shuffle), exploration=1e-9, max_plies=20)[0].explored)
    record, _ = play(Scripted(shuffle), Scripted(shuffle), exploration=1e-9)
    assert (len(record.moves), any(record.explored)) == (8, False)
    games = [
        play("material", "material", exploration=0.1, max_plies=40, seed=n)[0] for n in range(40)
    ]
    assert 0.07 < sum(sum(x.explored) for x in games) / sum(len(x.moves) for x in games) < 0.13
