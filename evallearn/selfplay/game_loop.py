"""The game loop. It runs compiled, and comes back to Python only for a player that is not."""

from evallearn.datasets import NO_SCORE
from evallearn.games import CHANCE
from evallearn.games.board import Board, MoveList, Rules, move_code
from evallearn.native import Array, Int16, Pointer, Struct, UInt8, UInt32, kernel, sized
from evallearn.native.clock import now
from evallearn.native.primitives import local, shifted, view
from evallearn.native.random import Random, combine
from evallearn.native.threads import StopFlag
from evallearn.search.agent import UNLIMITED, Agent
from evallearn.search.scores import for_mover

# What `advance` returns. All but the first two end the game, and are stored by these names.
STATUSES = ("waiting", "stopped", "rules", "adjudicated", "too long", "time", "decided")
WAITING, STOPPED, BY_RULES, ADJUDICATED, TOO_LONG, ON_TIME, DECIDED = range(len(STATUSES))
_GOING_ON = -1
_DEEPEST = 255  # that is recorded

# Both players' scores this far out, and a quick game is decided. A lower bar would end games
# before their endgames, and hide what is known about those.
DECIDED_SCORE = 450
NO_CLOCK = -1  # nobody needs the moves timed; reading a clock costs as much as several nodes
UNSEARCHED = -1


class Side(Struct):
    agent_address: int  # 0 for a player that Python asks
    time_left: int  # nanoseconds, or UNLIMITED
    increment: int
    period_time: int  # added to the clock after every `period_moves`
    period_moves: int  # or UNLIMITED
    moves_to_go: int
    move_time: int  # a longer move loses, as one longer than `time_left` does; or UNLIMITED
    time_spent: int
    moves_chosen: int
    nodes: int
    last_score: int  # the first player's

    def press_clock(self, elapsed: int) -> None:
        if self.time_left != UNLIMITED:
            self.time_left = max(self.time_left - elapsed, 0) + self.increment
            self.moves_to_go -= 1
            if self.moves_to_go == 0:
                self.time_left += self.period_time
                self.moves_to_go = self.period_moves


class Adjudication(Struct):
    """Each rule needs its score for so many plies in a row. 0 plies turns it off."""

    winning_score: int
    winning_plies: int
    level_score: int
    level_plies: int
    dead_plies: int  # a draw also needs so many reversible plies
    first_draw_ply: int


class GameState(Struct):
    rules: Rules
    stop: StopFlag
    random: Random
    dice: Random  # apart from `random`, so that a pair of games gets the same rolls
    clock: int
    sides: Array[Side] = sized(2)
    boards: Board
    ply: int
    moves: Pointer[UInt32]
    scores: Pointer[Int16]
    explored: Pointer[UInt8]
    depths: Pointer[UInt8]  # of each move's search
    times: Pointer[int]  # nanoseconds for each move, or UNSEARCHED
    opening_plies: int  # those of `moves` that are given beforehand
    random_plies: int  # after the opening
    exploration: float  # the chance of a random move
    avoids_repetition: int  # 1: a position that repeats always gets a random move
    adjudication: Adjudication
    time_margin: int  # nanoseconds by which a move may overrun
    max_plies: int
    is_quick: int  # 1 ends the game once it is decided
    winning_plies: int  # negative when the second player is winning
    level_plies: int
    decided_ply: int  # where the game was first decided, or -1
    result: float

    def now(self) -> int:
        return 0 if self.clock == NO_CLOCK else now(self.clock)

    def board(self) -> Board:
        return shifted(self.boards, self.ply * self.rules.board_size)

    def push(self, move: int, score: int, explored: bool) -> None:
        self.moves[self.ply], self.scores[self.ply] = move_code(move), score
        self.explored[self.ply] = explored
        self.rules.play(self.board(), move)
        self.ply += 1
        self.scores[self.ply], self.times[self.ply] = NO_SCORE, UNSEARCHED


def _is_adjudicated(state: GameState, board: Board, score: int) -> bool:
    rule = state.adjudication
    if score == NO_SCORE:
        state.winning_plies, state.level_plies = 0, 0  # one player's word is not enough
        return False
    state.level_plies = state.level_plies + 1 if abs(score) <= rule.level_score else 0
    if abs(score) < rule.winning_score:
        state.winning_plies = 0
    elif score > 0:
        state.winning_plies = max(state.winning_plies, 0) + 1
    else:
        state.winning_plies = min(state.winning_plies, 0) - 1
    if 0 < rule.winning_plies <= abs(state.winning_plies) and state.rules.max_utility == 1:
        state.result = 1.0 if score > 0 else 0.0
        return True
    state.result = 0.5
    is_dead = board.reversible >= rule.dead_plies and state.ply >= rule.first_draw_ply
    return is_dead and 0 < rule.level_plies <= state.level_plies


def _becomes_decided(state: GameState, board: Board, score: int) -> bool:
    """Whether both players now find the same side far ahead, for the first time."""
    own, other = 0 if score == NO_SCORE else score, state.sides[1 - board.side].last_score
    state.sides[board.side].last_score = own
    if state.decided_ply >= 0 or state.rules.max_utility > 1:
        return False  # where wins differ in size, a lead does not tell how the game will count
    return min(own, other) >= DECIDED_SCORE or max(own, other) <= -DECIDED_SCORE


def _accept(
    state: GameState, move: int, mover_score: int, elapsed: int, nodes: int, depth: int
) -> int:
    """Charge the mover's clock, then play its move or an exploring one."""
    board = state.board()
    side = state.sides[board.side]
    side.time_spent += elapsed
    side.moves_chosen += 1
    side.nodes += nodes
    if elapsed - state.time_margin > min(side.time_left, side.move_time):
        state.result = state.rules.share(-for_mover(board, 1))
        return ON_TIME
    side.press_clock(elapsed)
    state.times[state.ply], state.depths[state.ply] = elapsed, min(max(depth, 0), _DEEPEST)
    score = NO_SCORE if mover_score == NO_SCORE else for_mover(board, mover_score)
    state.scores[state.ply] = score
    if _becomes_decided(state, board, score):
        state.decided_ply = state.ply
        if state.is_quick:
            return DECIDED
    if _is_adjudicated(state, board, score):
        return ADJUDICATED
    played = move
    if state.exploration > 0 and (
        state.random.uniform() < state.exploration
        or (state.avoids_repetition and state.rules.repetitions(board) > 0)
    ):
        moves = local(MoveList)
        state.rules.generate(board, moves)
        played = move_code(moves.random_move(state.random))
    state.push(played, score, played != move)
    return _GOING_ON


def _take_turn(state: GameState, moves: MoveList) -> int:
    board = state.board()
    if state.ply < state.opening_plies:
        state.push(state.moves[state.ply], NO_SCORE, True)
        return _GOING_ON
    state.result = state.rules.final_result(board, moves)
    if state.result >= 0:
        return BY_RULES
    if state.ply >= state.max_plies:
        state.result = 0.5
        return TOO_LONG
    if board.side == CHANCE:
        state.push(moves.random_roll(state.dice), NO_SCORE, False)
    elif moves.count == 1:
        state.sides[board.side].press_clock(0)
        state.push(moves.moves[0], NO_SCORE, False)
    elif state.ply < state.opening_plies + state.random_plies:
        state.push(moves.random_move(state.random), NO_SCORE, True)
    elif state.sides[board.side].agent_address == 0:
        return WAITING
    else:
        side = state.sides[board.side]
        agent = view(Agent, side.agent_address)
        agent.time_left, agent.moves_to_go = side.time_left, side.moves_to_go
        began = state.now()
        agent.choose(board)
        elapsed = state.now() - began
        return _accept(state, agent.move, agent.own_score(), elapsed, agent.nodes, agent.depth)
    return _GOING_ON


@kernel
def begin_game(state: GameState, seed: int) -> None:
    """Put the counts back to zero, and seed the game's chances."""
    state.random.state, state.dice.state = combine(seed, 0), combine(seed, 1)
    state.ply, state.winning_plies, state.level_plies, state.decided_ply = 0, 0, 0, -1
    state.scores[0], state.times[0] = NO_SCORE, UNSEARCHED
    for index in range(2):
        side = state.sides[index]
        side.time_spent, side.moves_chosen, side.nodes, side.last_score = 0, 0, 0, 0


@kernel
def advance(
    state: GameState, move: int, mover_score: int, elapsed: int, nodes: int, depth: int
) -> int:
    """Play on until the game ends or Python must move. After WAITING, pass its legal move."""
    moves = local(MoveList)
    status = _GOING_ON if move < 0 else _accept(state, move, mover_score, elapsed, nodes, depth)
    while status == _GOING_ON:
        status = _take_turn(state, moves)
        if state.stop.is_raised():
            return STOPPED
    return status
