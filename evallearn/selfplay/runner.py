"""Two players at one board: sets the game loop up, and asks the players that it cannot."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evallearn.datasets import NO_SCORE, GameRecord
from evallearn.errors import InputError
from evallearn.games import Game, Position
from evallearn.games.board import MAX_GAME_PLIES
from evallearn.native.clock import SECOND, THREAD_CPU, WALL, python_now
from evallearn.native.memory import memory_address
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players import Player
from evallearn.players.player import ForfeitError, most_cores
from evallearn.search.agent import STACK_ROOM, UNLIMITED, choose_move, set_limit
from evallearn.search.limit import Limit
from evallearn.search.scores import MATE, for_mover
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.game_loop import (
    NO_CLOCK,
    ON_TIME,
    STATUSES,
    STOPPED,
    UNSEARCHED,
    WAITING,
    GameState,
    advance,
    begin_game,
)

_MILLISECOND = SECOND // 1000
_MOST_FORFEITS = 5  # in a row, in one thread


class StoppedError(Exception):
    """The stop flag was raised, so the game is unfinished and must be dropped."""


@dataclass(frozen=True)
class Opening:
    """Where a game begins: a position, and the moves that are played from it unasked."""

    start: str
    moves: tuple[int, ...] = ()

    def position(self, game: Game) -> Position:
        return game.position(self.start).play_all(self.moves)


class GameRunner:
    """Plays games in one thread. Given one player, it plays both sides from one seat."""

    def __init__(
        self, game: Game, players: tuple[Player, ...], limit: Limit, stop: StopFlag
    ) -> None:
        self._game, self._stop, self._random = game, stop, Random()
        self._names, self._forfeits_in_a_row = [each.name for each in players], [0] * len(players)
        self._limits = [player.limit or limit for player in players]
        if Limit() in self._limits:
            raise InputError("give a limit: a depth, nodes, a move time or a clock")
        with ExitStack() as opened:
            self._seats = []
            for player, own_limit in zip(players, self._limits, strict=True):
                self._seats.append(player.seat(game, own_limit, stop, self._random))
                opened.callback(self._seats[-1].close)
            self._closing = opened.pop_all()
        self._boards = game.board_type.allocate(MAX_GAME_PLIES + STACK_ROOM)
        self._moves = np.zeros(MAX_GAME_PLIES + 1, np.uint32)
        self._scores = np.zeros(MAX_GAME_PLIES + 1, np.int16)
        self._explored = np.zeros(MAX_GAME_PLIES + 1, np.uint8)
        self._depths = np.zeros(MAX_GAME_PLIES + 1, np.uint8)
        self._times = np.zeros(MAX_GAME_PLIES + 1, np.int64)
        # CPU time is immune to other load, but cannot see the work of another process or thread.
        is_alone = all(seat.agent for seat in self._seats) and most_cores(players) == 1
        clock = THREAD_CPU if is_alone else WALL
        is_timed = len(players) > 1 or self._limits[0].clock is not None
        self._state = GameState(
            rules=game.rules,
            stop=stop,
            random=self._random,
            dice=Random(),
            avoids_repetition=len(players) == 1,
            clock=clock if is_timed else NO_CLOCK,
            boards=self._boards,
            moves=self._moves,
            scores=self._scores,
            explored=self._explored,
            depths=self._depths,
            times=self._times,
        )
        self._sides = [self._state.sides[side] for side in range(2)]
        self._opened: tuple[Opening, Position] | None = None
        self._conditions: Conditions | None = None
        for seat, own_limit in zip(self._seats, self._limits, strict=True):
            if seat.agent is not None:
                set_limit(seat.agent, own_limit)
                seat.agent.clock, seat.agent.breaks_ties = clock, len(players) == 1
        advance.load()
        begin_game.load()

    def close(self) -> None:
        self._closing.close()

    def set_parameters(self, player: int, values: Mapping[str, Any]) -> None:
        """Change some of one player's margins or options, for the games to come."""
        self._seats[player].set_parameters(values)

    def play(
        self, opening: Opening, conditions: Conditions, seed: int, swapped: bool = False
    ) -> tuple[GameRecord, list[dict[str, float]]]:
        """One game, and what each side spent on the moves where it had a choice.

        The game depends on nothing but the arguments and timing. A compiled player that plays
        itself with no game clock is not timed.
        """
        state, order = self._state, [(side + swapped) % len(self._seats) for side in range(2)]
        position = self._set_up(opening)
        self._set_conditions(conditions, order)
        begin_game(state, seed)
        index, culprit = 0, None  # of the seat that is being asked, and of one that forfeits
        try:
            for index in range(len(self._seats)):
                self._seats[index].new_game()
            status = advance(state, -1, 0, 0, 0, 0)
            while status == WAITING:
                position = position.play_all(self._moves[position.ply : state.ply].tolist())
                index = order[position.side]
                status = self._ask(position, index)
            ending = STATUSES[status]
            if status == ON_TIME:
                position = position.play_all(self._moves[position.ply : state.ply].tolist())
                culprit = order[position.side]
                if _is_bare(position, 1 - position.side):
                    state.result = 0.5
        except ForfeitError as cause:
            loser = position.side if len(self._seats) == 1 else order.index(index)
            status, ending, culprit = None, f"forfeit: {cause}", index
            state.result = 0.5 + (0.5 if loser == 1 else -0.5) / self._game.max_utility
        if status == STOPPED or self._stop.raised:
            raise StoppedError
        self._count_forfeits(culprit, ending)
        plies = state.ply
        record = GameRecord(
            start=opening.start,
            moves=self._moves[:plies].tolist(),
            result=state.result,
            scores=self._scores[: plies + 1].tolist(),
            explored=self._explored[:plies].tolist(),
            ending=ending,
        )
        return record, [
            {"seconds": x.time_spent / SECOND, "moves": x.moves_chosen, "nodes": x.nodes}
            for x in self._sides
        ]

    def _count_forfeits(self, culprit: int | None, ending: str) -> None:
        counts = self._forfeits_in_a_row
        counts[:] = [count + 1 if seat == culprit else 0 for seat, count in enumerate(counts)]
        if culprit is not None and counts[culprit] >= _MOST_FORFEITS:
            cause = "it overran its time" if ending == "time" else ending.removeprefix("forfeit: ")
            raise InputError(
                f"{self._names[culprit]} has forfeited {counts[culprit]} games in a row, so play "
                f"has stopped. In the last: {cause}"
            )

    def searches(self) -> list[tuple[int, int] | None]:
        """The depth and the microseconds of each move of the last game; None if none was chosen."""
        plies = self._state.ply
        moves = zip(self._depths[:plies].tolist(), self._times[:plies].tolist(), strict=True)
        return [None if time == UNSEARCHED else (depth, time // 1000) for depth, time in moves]

    def decided_scores(self) -> list[int] | None:
        """What each side thinks of the position in which the last game was first decided.

        Both scores are the first player's. The side that was not to move is asked now, afresh,
        so that neither score depends on whose position it is. None if it was never decided.
        """
        ply = self._state.decided_ply
        if ply < 0 or self._opened is None:
            return None
        board = self._game.board_type.in_row(self._boards, ply)
        index, scores = self._order[1 - board.side], [int(self._scores[ply])] * 2
        seat, opened, score = self._seats[index], self._opened[1], None
        with suppress(ForfeitError):
            seat.new_game()
            if seat.agent is None:
                position = opened.play_all(self._moves[opened.ply : ply].tolist())
                score = seat.choose(position, self._limits[index]).score
            else:
                choose_move(seat.agent, board)
                score = seat.agent.own_score()
        if self._stop.raised:
            raise StoppedError
        if score not in (None, NO_SCORE):
            scores[1 - board.side] = for_mover(board, int(score or 0))
        return scores

    def _set_up(self, opening: Opening) -> Position:
        """Check the opening and lay it out, unless the last game had the same."""
        if self._opened is None or self._opened[0] != opening:
            start = self._game.position(opening.start)
            self._opened = opening, start.play_all(opening.moves)
            self._first_board = start.board.to_row()
        self._boards[0] = self._first_board
        self._moves[: len(opening.moves)] = opening.moves
        self._state.opening_plies = len(opening.moves)
        return self._opened[1]

    def _set_conditions(self, conditions: Conditions, order: list[int]) -> None:
        state, self._order = self._state, order
        if conditions is not self._conditions:
            self._conditions = conditions
            state.random_plies, state.is_quick = conditions.random_plies, conditions.quick
            state.exploration = conditions.exploration
            state.max_plies = min(conditions.max_plies * (1 + self._game.has_dice), MAX_GAME_PLIES)
            state.adjudication = conditions.adjudication(self._game)
            state.time_margin = int((conditions.time_margin or 0) * _MILLISECOND)
        for side, index in zip(self._sides, order, strict=True):
            agent, limit = self._seats[index].agent, self._limits[index]
            side.agent_address = 0 if agent is None else memory_address(agent)
            side.time_left = UNLIMITED if limit.clock is None else int(limit.clock * SECOND)
            side.increment, side.period_time = int(limit.increment * SECOND), side.time_left
            side.period_moves = side.moves_to_go = int(limit.moves_to_go or UNLIMITED)
            move_time = None if conditions.time_margin is None else limit.movetime
            side.move_time = UNLIMITED if move_time is None else int(move_time * _MILLISECOND)

    def _ask(self, position: Position, index: int) -> int:
        limit, side = self._limits[index], self._sides[position.side]
        if limit.clock is not None:
            seconds = max(side.time_left / SECOND, 0.001)
            limit = replace(
                limit, clock=seconds, moves_to_go=limit.moves_to_go and side.moves_to_go
            )
        began = python_now(WALL)
        choice = self._seats[index].choose(position, limit)
        elapsed = python_now(WALL) - began
        if choice.move not in position.legal_moves():
            raise ForfeitError(f"illegal move {choice.move!r}")
        score = NO_SCORE if choice.score is None else min(max(int(choice.score), -MATE), MATE)
        return advance(self._state, choice.move, score, elapsed, choice.nodes, choice.depth)


def _is_bare(position: Position, side: int) -> bool:
    """Whether a side has lost every piece that can be taken, as a bare king has, so cannot win."""

    def has_pieces(where: Position) -> bool:
        return any(owner == side for owner, *_ in where.game.without_each_piece(where.board))

    return not has_pieces(position) and has_pieces(position.game.position())
