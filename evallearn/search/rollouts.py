"""Monte Carlo rollouts: playing a position out, as a player and as a label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets.batch import NO_SCORE
from evallearn.errors import InputError, require_range
from evallearn.games import CHANCE, Game
from evallearn.games.board import (
    MAX_GAME_PLIES,
    MAX_MOVES,
    PLAYING,
    Board,
    MoveList,
    Rules,
    move_code,
)
from evallearn.models import Model
from evallearn.models.evaluator import Evaluator
from evallearn.native import Array, Pointer, Struct, kernel, sized
from evallearn.native.primitives import address_of, call, copy_bytes, local, shifted
from evallearn.native.random import Random, combine
from evallearn.native.threads import StopFlag
from evallearn.search.agent import STACK_ROOM, UNLIMITED, Agent
from evallearn.search.limit import MAX_DEPTH
from evallearn.search.scores import for_mover, result_of_score, score_of_result

ROLLOUTS_PER_DEPTH = 8  # for each move, when the limit is a depth

# A rollout goes back to the foot of its stack once this high, as soon as nothing can repeat.
# One that reaches the greatest height has made no progress in all that time, and is cut off.
_USUAL_HEIGHT, _GREATEST_HEIGHT = 16, STACK_ROOM // 2


@dataclass(frozen=True)
class RolloutPolicy:
    """How rollouts are played. By default: uniformly at random, to the end of the game.

    model: guides the moves, and scores a rollout that is cut off.
    greedy: with a model, the share of moves that are its favourite one ply deep; others are random.
    cutoff: plies after which the model's score ends the rollout.
    """

    model: Model | None = None
    greedy: float = 0.9
    cutoff: int | None = None

    def __post_init__(self) -> None:
        require_range("greedy", self.greedy, 0, 1)
        if self.cutoff is not None:
            require_range("cutoff", self.cutoff, 0, MAX_GAME_PLIES)
            if self.model is None:
                raise InputError("a rollout cutoff needs a model to score the position reached")

    def describe(self) -> dict[str, Any]:
        if self.model is None:
            return {}
        return {"model": self.model.fingerprint, "greedy": self.greedy, "cutoff": self.cutoff}

    def bind(self, game: Game, random: Random) -> "Roller":
        """The policy for compiled code, in one thread."""
        if self.model is not None and self.model.game is not game:
            raise InputError(f"this is a model of {self.model.game.name}, not of {game.name}")
        sampler = vars(type(game)).get("move_sampler") if self.model is None else None
        return Roller(
            sampler_address=0 if sampler is None else sampler.address,
            rules=game.rules,
            random=random,
            evaluator=None if self.model is None else self.model.bind(),
            greedy=0.0 if self.model is None else self.greedy,
            cutoff=MAX_GAME_PLIES if self.cutoff is None else self.cutoff,
        )


class Roller(Struct):
    rules: Rules
    random: Random
    evaluator: Evaluator  # or null
    sampler_address: int  # or 0
    greedy: float
    cutoff: int
    plies: int  # played so far, over all rollouts

    def static_result(self, board: Board) -> float:
        if board.ending != PLAYING:
            return self.rules.share(self.rules.outcome(board))
        if address_of(self.evaluator) == 0:
            return 0.5
        return result_of_score(self.evaluator.score(board))

    def favourite(self, board: Board, moves: MoveList) -> int:
        """The move to the best static result. Ties go to a random one."""
        best, best_move, ties = -2.0, 0, 0
        for index in range(moves.count):
            result = self.static_result(self.rules.play(board, moves.moves[index]))
            result = -result if board.side == 1 else result
            ties = 1 if result > best else ties + (result == best)
            if result >= best and (ties == 1 or self.random.below(ties) == 0):
                best, best_move = result, moves.moves[index]
        return best_move

    def sampled_move(self, board: Board) -> int:
        """A random move by the game's shortcut, or -1 if it has none or the game may be over."""
        if self.sampler_address == 0 or board.ending != PLAYING:
            return -1
        if board.reversible >= 4 and self.rules.repetitions(board) >= 2:
            return -1
        return call(self.sampler_address, board, self.random)

    def chosen_move(self, board: Board, moves: MoveList) -> int:
        if board.side == CHANCE:
            return moves.random_roll(self.random)
        if self.greedy > 0 and self.random.uniform() < self.greedy:
            return self.favourite(board, moves)
        return moves.random_move(self.random)

    def roll(self, board: Board) -> float:
        """Play one rollout on the stack above `board`. Returns the first player's result."""
        moves, foot, played, height = local(MoveList), self.rules.next_board(board), 0, 0
        while True:
            is_cut_off = played >= self.cutoff or height == _GREATEST_HEIGHT
            move = -1 if is_cut_off else self.sampled_move(board)
            if move < 0:
                result = self.rules.final_result(board, moves)
                if result >= 0 or is_cut_off:
                    self.plies += played
                    return result if result >= 0 else self.static_result(board)
                move = self.chosen_move(board, moves)
            board = self.rules.play(board, move)
            played, height = played + 1, height + 1
            if height >= _USUAL_HEIGHT and board.reversible == 0:
                copy_bytes(foot, board, self.rules.board_size)
                board, height = foot, 1


class RolloutAgent(Agent):
    """Flat Monte Carlo: rounds of one rollout for each move, then the best mean."""

    roller: Roller
    totals: Array[float] = sized(MAX_MOVES)
    visits: Array[int] = sized(MAX_MOVES)


def _roll_round(agent: RolloutAgent, board: Board, moves: MoveList) -> bool:
    """Returns whether there is time for another. The first round always finishes."""
    for index in range(moves.count):
        if (agent.depth > 0 or agent.stop.is_raised()) and agent.must_stop():
            return False
        agent.roller.plies = 1
        agent.totals[index] += agent.roller.roll(agent.rules.play(board, moves.moves[index]))
        agent.visits[index] += 1
        agent.nodes += agent.roller.plies
    return agent.soft_time == UNLIMITED or agent.elapsed() < agent.soft_time


@kernel
def _choose(agent: RolloutAgent, board: Board) -> None:
    agent.begin()
    moves = local(MoveList)
    count = agent.rules.generate(board, moves)
    for index in range(count):
        agent.totals[index], agent.visits[index] = 0.0, 0
    rounds = UNLIMITED if agent.depth_limit == MAX_DEPTH else ROLLOUTS_PER_DEPTH * agent.depth_limit
    while agent.depth < rounds and _roll_round(agent, board, moves):
        agent.depth += 1
    agent.depth //= ROLLOUTS_PER_DEPTH
    agent.score = -UNLIMITED
    start = agent.random.below(count)  # so that ties do not favour the generator's first move
    for offset in range(count):
        index = (start + offset) % count
        # Half a drawn rollout keeps an unbroken run of wins from reading as a proof.
        mean = (agent.totals[index] + 0.25) / (agent.visits[index] + 0.5)
        score = for_mover(board, score_of_result(mean))
        if score > agent.score:
            agent.move, agent.score = move_code(moves.moves[index]), score


def new_rollout_agent(game: Game, policy: RolloutPolicy, random: Random) -> RolloutAgent:
    return RolloutAgent(
        choose_address=_choose.address, rules=game.rules, roller=policy.bind(game, random)
    )


@kernel
def _choose_at_random(agent: Agent, board: Board) -> None:
    moves = local(MoveList)
    agent.rules.generate(board, moves)
    agent.move, agent.score = move_code(moves.random_move(agent.random)), NO_SCORE


def new_random_agent(game: Game) -> Agent:
    return Agent(choose_address=_choose_at_random.address, rules=game.rules)


@kernel
def _mean_results(
    roller: Roller,
    boards: Board,
    total: int,
    stack: Board,
    rollouts: int,
    seed: int,
    means: Pointer[float],
    stop: StopFlag,
) -> None:
    size = roller.rules.board_size
    for index in range(total):
        copy_bytes(stack, shifted(boards, index * size), size)
        stack.reversible = 0
        roller.random.state = combine(seed, stack.key)
        for _ in range(rollouts):
            if stop.is_raised():
                return
            means[index] += roller.roll(stack) / rollouts


def mean_results(
    game: Game,
    boards: NDArray[np.uint8],
    policy: RolloutPolicy,
    rollouts: int,
    seed: int,
    stop: StopFlag,
) -> NDArray[np.float64]:
    """The first player's mean result from each board, taken without its history."""
    means, stack = np.zeros(len(boards)), game.board_type.allocate(STACK_ROOM)
    roller = policy.bind(game, Random())
    _mean_results(roller, boards, len(boards), stack, rollouts, seed, means, stop)
    return means
