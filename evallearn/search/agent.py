"""`Agent`: what the game loop knows of any compiled player."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evallearn.features.form import MAX_SCORE
from evallearn.games.board import Board, MoveList, Rules, move_code
from evallearn.native import Array, Pointer, Struct, UInt32, kernel, sized
from evallearn.native.clock import SECOND, now
from evallearn.native.primitives import call
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.search.limit import MAX_DEPTH, Limit
from evallearn.search.scores import DECISIVE, MAX_PLY

UNLIMITED = 1 << 62
STACK_ROOM = 1024  # boards that an agent may use above the one it is asked about

_CLOCK_RESERVE = SECOND // 50  # kept back for passing the move on, on a busy machine
_EXPECTED_MOVES_LEFT = 22
_HARD_OVER_SOFT = 4


class Agent(Struct):
    """A kind of player extends this, and supplies two kernels:

    `choose(agent, board)` fills in the answer; the board has a legal move.
    `forget(agent)` drops all that it remembers, so that no game depends on an earlier one.
    """

    choose_address: int
    forget_address: int
    rules: Rules
    random: Random
    stop: StopFlag
    # The limit. Times are nanoseconds on `clock`.
    depth_limit: int
    node_limit: int
    move_time: int
    time_left: int
    increment: int
    moves_to_go: int
    clock: int
    allowed: Pointer[UInt32]  # a search chooses among these moves, if there are any
    allowed_count: int
    breaks_ties: int  # 1: at random. The order of generation may favour one side
    calibration: float  # if not 0, its evaluator's scores have been multiplied by this
    # If it has other threads: what they share, and a kernel of the agent that adds to `must_stop`.
    team_address: int
    team_must_stop_address: int
    # Set by `begin`.
    started: int
    soft_time: int  # worth spending on this move; UNLIMITED unless there is a game clock
    hard_time: int  # never to be exceeded
    # The answer, with the score for the mover.
    move: int
    score: int
    depth: int
    nodes: int
    line_length: int
    line: Array[UInt32] = sized(MAX_PLY + 1)

    def choose(self, board: Board) -> None:
        call(self.choose_address, self, board)

    def own_score(self) -> int:
        """The answer's score, in the points of its evaluator."""
        if self.calibration == 0 or abs(self.score) >= DECISIVE:
            return self.score
        return min(max(round(self.score / self.calibration), -MAX_SCORE), MAX_SCORE)

    def forget(self) -> None:
        if self.forget_address:
            call(self.forget_address, self)

    def begin(self) -> None:
        """Start the clock, and share out the time."""
        self.nodes, self.depth, self.line_length = 0, 0, 0
        self.soft_time, self.hard_time = UNLIMITED, self.move_time
        if self.time_left != UNLIMITED:
            usable = max(self.time_left - _CLOCK_RESERVE, self.time_left // 4)
            share = usable // min(self.moves_to_go, _EXPECTED_MOVES_LEFT) + self.increment * 3 // 4
            self.hard_time = min(self.move_time, share * _HARD_OVER_SOFT, usable * 2 // 3)
            self.soft_time = min(share, self.hard_time)
        self.started = 0 if self.hard_time == UNLIMITED else now(self.clock)

    def keep_allowed(self, moves: MoveList) -> int:
        """Drop the root's moves that may not be chosen. Returns how many are left."""
        if self.allowed_count:
            kept = 0
            for index in range(moves.count):
                move = moves.moves[index]
                for other in range(self.allowed_count):
                    if self.allowed[other] == move_code(move):
                        moves.moves[kept] = move
                        kept += 1
            moves.count = kept
        return moves.count

    def elapsed(self) -> int:
        return now(self.clock) - self.started

    def must_stop(self) -> bool:
        """Whether a hard limit is reached. It may read the clock, so ask only now and then."""
        if self.nodes >= self.node_limit or self.stop.is_raised():
            return True
        if self.team_address and call(self.team_must_stop_address, self):
            return True
        return self.hard_time != UNLIMITED and self.elapsed() >= self.hard_time


@kernel
def choose_move(agent: Agent, board: Board) -> None:
    agent.choose(board)


@kernel
def forget_games(agent: Agent) -> None:
    agent.forget()


def allow_moves(agent: Agent, moves: Sequence[int]) -> None:
    """Have a search choose among these distinct legal moves; given none, among all."""
    codes: Any = np.array(moves, np.uint32)
    agent.allowed, agent.allowed_count = codes, len(moves)


def set_limit(agent: Agent, limit: Limit) -> None:
    agent.depth_limit = int(limit.depth or MAX_DEPTH)
    agent.node_limit = int(limit.nodes or UNLIMITED)
    agent.move_time = UNLIMITED if limit.movetime is None else int(limit.movetime * SECOND / 1000)
    agent.time_left = UNLIMITED if limit.clock is None else int(limit.clock * SECOND)
    agent.increment = int(limit.increment * SECOND)
    agent.moves_to_go = int(limit.moves_to_go or UNLIMITED)
