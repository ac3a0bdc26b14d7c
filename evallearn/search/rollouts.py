"""Monte Carlo rollouts: playing a position out, as a player and as a label."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError, require_range
from evallearn.features.form import MAX_SCORE
from evallearn.games import CHANCE, Game
from evallearn.games.board import (
    MAX_GAME_PLIES,
    PLAYING,
    Board,
    MoveList,
    Rules,
)
from evallearn.models import Model
from evallearn.models.evaluator import Evaluator
from evallearn.models.opening import MODEL_NAMES, open_model
from evallearn.native import Pointer, Struct, kernel
from evallearn.native.primitives import address_of, call, copy_bytes, local, shifted
from evallearn.native.random import Random, combine
from evallearn.native.threads import StopFlag
from evallearn.search.agent import STACK_ROOM
from evallearn.search.ordering import pick_best
from evallearn.search.scores import (
    INFINITE,
    final_score,
    for_mover,
    result_of_score,
)

ROLLOUTS_PER_DEPTH = 8  # for each move, when the limit is a depth

# A rollout goes back to the foot of its stack once this high, as soon as nothing can repeat.
# One that reaches the greatest height has made no progress in all that time, and is cut off.
_USUAL_HEIGHT, _GREATEST_HEIGHT = 16, STACK_ROOM // 2


_USUAL_CUTOFF = 16  # plies
_USUAL_GREEDY = 0.9  # for a model other than the material
_WELL_AHEAD = 200  # points, from which a side takes care not to stalemate the other
_EXCHANGE_PLIES, _BLIND_EXCHANGE_PLIES = 8, 2  # the latter where no move is marked as noisy


@dataclass(frozen=True)
class RolloutPolicy:
    """How rollouts are played.

    By default each move is a random one among those that win the most material once the exchanges
    are over, and the material ends a rollout after 16 plies. In a game with no material, or with
    the model "zero", the moves are uniformly random to the end of the game.

    Attributes:
        model: Guides the moves, and scores a rollout that is cut off.
        greedy: The share of moves that are the model's favourite; others are random. By default 1
            for the material, and else 0.9.
        cutoff: Plies after which the model's score ends the rollout.
    """

    model: Model | None = None
    greedy: float | None = None
    cutoff: int | None = None

    def __post_init__(self) -> None:
        require_range("greedy", self.greedy or 0, 0, 1)
        require_range("cutoff", self.cutoff or 0, 0, MAX_GAME_PLIES)

    def describe(self) -> dict[str, Any]:
        model = "default" if self.model is None else self.model.fingerprint
        return {"model": model, "greedy": self.greedy, "cutoff": self.cutoff}

    @staticmethod
    def described(fields: Mapping[str, Any], game: Game) -> "RolloutPolicy":
        """What `describe` gave. With no model, it is of a release whose default was uniform."""
        options, wanted = (fields.get("greedy"), fields.get("cutoff")), fields.get("model")
        if wanted == "default":
            return RolloutPolicy(None, *options)
        for name in MODEL_NAMES[::-1]:
            model = open_model(name, game)
            if wanted in (None, model.fingerprint):
                return RolloutPolicy(model, *options)
        raise InputError("the model that guided these rollouts is not at hand")

    def bind(self, game: Game, random: Random) -> "Roller":
        """The policy for compiled code, in one thread."""
        material = Model.material(game)
        model = material if self.model is None else open_model(self.model, game)
        is_material, cutoff = model.fingerprint == material.fingerprint, self.cutoff
        greedy = (1.0 if is_material else _USUAL_GREEDY) if self.greedy is None else self.greedy
        if not model.features or (self.model is None and (game.has_dice or not greedy)):
            if cutoff is not None:
                raise InputError("a rollout cutoff needs a model to score the position reached")
            sampler = vars(type(game)).get("move_sampler")
            return Roller(
                sampler_address=0 if sampler is None else sampler.address, rules=game.rules,
                random=random, cutoff=MAX_GAME_PLIES,
            )  # fmt: skip
        if cutoff is None:
            cutoff = _USUAL_CUTOFF if self.model is None else MAX_GAME_PLIES
        has_noisy = "generate_noisy" in game.kernels
        return Roller(
            rules=game.rules, random=random, evaluator=model.bind(), greedy=greedy, cutoff=cutoff,
            is_material=is_material and not game.has_dice,
            exchange_plies=_EXCHANGE_PLIES if has_noisy else _BLIND_EXCHANGE_PLIES,
            move_lists=MoveList.allocate(_EXCHANGE_PLIES + 1),
        )  # fmt: skip


class Roller(Struct):
    rules: Rules
    random: Random
    evaluator: Evaluator  # or null
    sampler_address: int  # or 0
    greedy: float
    cutoff: int
    is_material: int  # 1 if no quiet move changes the evaluator's score
    exchange_plies: int
    move_lists: MoveList
    plies: int  # played so far, over all rollouts

    def static_result(self, board: Board) -> float:
        if board.ending != PLAYING:
            return self.rules.share(self.rules.outcome(board))
        if address_of(self.evaluator) == 0:
            return 0.5
        plies = self.exchange_plies if self.cutoff else 0
        score = _settled_score(self, board, self.move_lists, -INFINITE, INFINITE, plies)
        return result_of_score(min(max(score, -MAX_SCORE), MAX_SCORE))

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
            return _favourite(self, board, moves)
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


@kernel
def _settled_score(
    roller: Roller, board: Board, moves: MoveList, low: int, high: int, plies: int
) -> int:
    """The first player's score once the exchanges are over: a bare quiescence search."""
    rules, sign = roller.rules, for_mover(board, 1)
    is_blind = rules.generate_noisy_address == 0 and plies > 0
    lists_all = board.forcing or is_blind
    if board.ending != PLAYING or (lists_all and rules.generate(board, moves) == 0):
        return sign * final_score(rules, board, 0)
    static = roller.evaluator.score(board)
    if plies == 0 or board.side == CHANCE:
        return static
    best = -sign * INFINITE if board.forcing else static
    if not lists_all:
        rules.generate_noisy(board, moves)
    for index in range(moves.count):
        low, high = (max(low, best), high) if sign > 0 else (low, min(high, best))
        if low >= high:
            break
        move = pick_best(moves, index, moves.count)
        if board.forcing or is_blind or rules.exchange_at_least(board, move, 0):
            child = rules.play(board, move)
            if board.forcing or not is_blind or sign * (roller.evaluator.score(child) - static) > 0:
                score = _settled_score(roller, child, moves.following(), low, high, plies - 1)
                best = sign * max(sign * best, sign * score)
    return best


def _favourite(roller: Roller, board: Board, moves: MoveList) -> int:
    """A random one of the moves with the best score once the exchanges are over."""
    sign, lists, plies = for_mover(board, 1), roller.move_lists, roller.exchange_plies
    enough = INFINITE
    if roller.is_material:  # then the first move that loses nothing will do
        enough = sign * _settled_score(roller, board, lists, -INFINITE, INFINITE, plies)
    best, best_move = -INFINITE, moves.moves[0]
    for index in range(moves.count):
        other = index + roller.random.below(moves.count - index)
        move, moves.moves[other] = moves.moves[other], moves.moves[index]
        low, high = (best, enough) if sign > 0 else (-enough, -best)
        child = roller.rules.play(board, move)
        score = sign * _settled_score(roller, child, lists, low, high, plies)
        if score > max(best, _WELL_AHEAD) and roller.rules.generate(child, lists) == 0:
            score = sign * for_mover(child, final_score(roller.rules, child, 0))
        if score > best:
            best, best_move = score, move
        if best >= enough:
            break
    return best_move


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
