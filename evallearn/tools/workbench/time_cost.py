"""The time cost of an evaluation: its extra search time, at the Elo that time is worth."""

import itertools
import math
import time
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from evallearn.execution import Execution
from evallearn.features.form import WEIGHT_UNIT, Floats
from evallearn.games import Position
from evallearn.matches.stats import ELO_PER_SCORE
from evallearn.models import Model
from evallearn.native.clock import THREAD_CPU, python_now
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players import SearchPlayer
from evallearn.players.player import CompiledSeat
from evallearn.search.limit import Limit
from evallearn.selfplay.job import SelfPlayJob, self_play_conditions
from evallearn.selfplay.series import play_series
from evallearn.tools.reports.survey import some_positions

PAIR_DEVIATION = 0.3 * ELO_PER_SCORE  # in Elo; about the same in any close match
_USUAL_DOUBLING = 150  # Elo; it only sets how long the timing goes on
_POSITIONS, _GAME_LIMIT, _SEARCH_LIMIT = 24, Limit(nodes=100), Limit(nodes=400)
_PACE_LIMIT = Limit(nodes=3000)
_FEWEST_ROUNDS = 4
_TRIMMED = 4  # ratios at each end: those that an interruption may have spoiled


@dataclass(frozen=True)
class TimeCost:
    """What a model pays for being slower than its control. Errors are standard errors."""

    slowdown: float  # 0.02 means that the same search takes 2% longer
    slowdown_error: float
    doubling_elo: float = 0  # what twice the time is worth; 0 where the games are timed
    doubling_error: float = 0

    @property
    def doublings(self) -> float:
        return math.log2(1 + self.slowdown)

    @property
    def elo(self) -> float:
        return self.doubling_elo * self.doublings

    @property
    def error(self) -> float:
        doublings_error = self.slowdown_error / (1 + self.slowdown) / math.log(2)
        return math.hypot(self.doubling_elo * doublings_error, self.doubling_error * self.doublings)

    def pooled(self, other: "TimeCost") -> "TimeCost":
        """Two measurements as one, each weighted by its precision."""

        def pool(a: float, a_error: float, b: float, b_error: float) -> tuple[float, float]:
            share = (a_error**2 + 1e-12) / (a_error**2 + b_error**2 + 2e-12)
            return a + share * (b - a), math.sqrt(share) * b_error

        first, second = astuple(self), astuple(other)
        return TimeCost(*pool(*first[:2], *second[:2]), *pool(*first[2:], *second[2:]))

    def __str__(self) -> str:
        slower = f"{self.slowdown:+.1%} ± {self.slowdown_error:.1%} search time"
        if not self.doubling_elo:
            return slower
        return f"{slower}, worth {-self.elo:+.1f} Elo at {self.doubling_elo:.0f} for each doubling"


def measure_slowdown(model: Model, control: Model, elo_error: float, seconds: float) -> TimeCost:
    """Time the two over the same searches, until the cost is known to `elo_error` or time is up.

    Each keeps its features, but both get the weights that they share and 0 for the rest. Equal
    scores give equal trees, so only the cost of evaluating differs.
    """
    deadline, positions = time.monotonic() + seconds, _typical_positions(control)
    models = [_with_shared_weights(each, model, control) for each in (model, control)]
    wanted = elo_error * math.log(2) / _USUAL_DOUBLING
    seat = SearchPlayer(control).seat(control.game, _SEARCH_LIMIT, StopFlag(), Random())
    rounds: list[float] = []
    while True:
        rounds.append(_log_time_ratio(seat, models, positions))
        if len(rounds) >= _FEWEST_ROUNDS:
            error = float(np.std(rounds, ddof=1)) / math.sqrt(len(rounds) - 3)  # few may agree
            if error <= wanted or time.monotonic() >= deadline:
                ratio = math.exp(np.mean(rounds))
                return TimeCost(ratio - 1, ratio * error)


def node_nanoseconds(model: Model) -> float:
    """The time that a search with this model spends on one node."""
    seat = SearchPlayer(model).seat(model.game, _PACE_LIMIT, StopFlag(), Random())
    positions = _typical_positions(model)

    def pace() -> float:
        seat.new_game()
        began = python_now(THREAD_CPU)
        nodes = sum(seat.choose(position, _PACE_LIMIT).nodes for position in positions)
        return max(python_now(THREAD_CPU) - began, 1) / max(nodes, 1)

    return min(pace() for _ in range(_FEWEST_ROUNDS))


def _with_shared_weights(timed: Model, model: Model, control: Model) -> Model:
    shared = set(model.features) & set(control.features)
    parts = [
        control.weights_of(each.name) if each in shared else 0 * timed.weights_of(each.name)
        for each in timed.features
    ]
    for each, part in zip(timed.features, parts, strict=True):
        if each.pair and each not in shared:  # the search would skip a table of zeros
            part[0] = 1 / WEIGHT_UNIT
    return Model(timed.game, timed.features, np.concatenate([timed.weights[:0], *parts]))


def _typical_positions(model: Model) -> list[Position]:
    game = model.game
    job = SelfPlayJob(game, SearchPlayer(model), _GAME_LIMIT, self_play_conditions(game), 0)
    games = itertools.chain(*play_series(job, 2 * _POSITIONS, 1, None, Execution(jobs=1)))
    playable = [x for x in some_positions(game, games) if not x.is_chance and not x.is_over()]
    return list(itertools.islice(itertools.cycle(playable), _POSITIONS))


def _log_time_ratio(seat: CompiledSeat, models: list[Model], positions: list[Position]) -> float:
    """One round, in which each model goes first once: the first warms the caches for the other."""
    times = _timed(seat, models, positions) * _timed(seat, models[::-1], positions)[:, ::-1]
    ratios = np.sort(np.log(times[:, 0] / times[:, 1]) / 2)
    return float(ratios[_TRIMMED:-_TRIMMED].mean())


def _timed(seat: CompiledSeat, models: list[Model], positions: list[Position]) -> Floats:
    """Nanoseconds, by position and model.

    Where data lie in memory can change the time by several percent. So the models share one set of
    search tables, and are copied anew each time.
    """
    search: Any = seat.agent
    evaluators = [replace(each).bind() for each in models]
    times = np.ones((len(positions), len(models)))
    for row, column in np.ndindex(times.shape):
        search.evaluator = evaluators[column]
        seat.new_game()
        began = python_now(THREAD_CPU)
        seat.choose(positions[row], _SEARCH_LIMIT)
        times[row, column] += python_now(THREAD_CPU) - began
    return times
