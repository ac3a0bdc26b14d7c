"""The games that judge a model against its control, for `try` and `ablate`."""

import functools
import math
import time
import warnings
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import NormalDist
from typing import Any

from evallearn.errors import DataWarning, InputError, require_range
from evallearn.execution import Execution
from evallearn.matches.job import MatchJob
from evallearn.matches.match import (
    MAX_PAIRS,
    QUICK_LIMIT,
    cause_to_stop,
    is_due_a_look,
    match,
    tallied_pairs,
)
from evallearn.matches.openings import MatchOpenings
from evallearn.matches.results import MatchResult, Tally
from evallearn.matches.sprt import Sprt, decision
from evallearn.matches.stats import Z_95, MatchStats
from evallearn.models import Model
from evallearn.outputs.folder import output_folder
from evallearn.players import SearchPlayer
from evallearn.progress import progress_bar
from evallearn.search.limit import Limit
from evallearn.selfplay.conditions import Conditions
from evallearn.selfplay.openings import OpeningSource
from evallearn.selfplay.series import open_workers, sound_shards
from evallearn.tools.workbench.time_cost import PAIR_DEVIATION, TimeCost, measure_slowdown

_FINEST_COST = 0.4  # Elo: the time cost's standard error need be no smaller
_COST_ERROR_SHARE = 0.25  # nor smaller than this share of the games' own error
_NOISY_COST_SHARE, _TIMING_PAUSE = 0.5, 10.0  # beyond that share, it is timed every so many seconds
_DOUBLING_PAIRS = 200  # at least, to learn what a doubling of the nodes is worth
_MOST_PAIRS_A_SECOND = 100  # of one thread; it bounds how much of a book of openings is read


@dataclass(frozen=True)
class Interval:
    """A gain in Elo, and the ends of its 95% interval. An end may be infinite."""

    elo: float
    low: float
    high: float

    @staticmethod
    def net(stats: MatchStats, cost: TimeCost) -> "Interval":
        elo, doubt = stats.elo - cost.elo, Z_95 * cost.error
        below, above = stats.elo - stats.elo_low, stats.elo_high - stats.elo
        return Interval(elo, elo - math.hypot(below, doubt), elo + math.hypot(above, doubt))

    def at_error_rates(self, sprt: Sprt) -> tuple[float, float]:
        """The ends that the test's `alpha` and `beta` ask for. At 0.05, they are the same."""
        below, above = (NormalDist().inv_cdf(1 - x / 2) / Z_95 for x in (sprt.alpha, sprt.beta))
        return self.elo - below * (self.elo - self.low), self.elo + above * (self.high - self.elo)

    def __str__(self) -> str:
        digits = 1 if self.high - self.low < 20 else 0
        return "{:+z.{n}f} ({:+z.{n}f} to {:+z.{n}f})".format(*vars(self).values(), n=digits)


@dataclass(frozen=True)
class NetGain:
    """What a model gains at equal time. `match` has the games, and the test of the net gain."""

    match: MatchResult
    cost: TimeCost
    stopped_by: str  # "test", "minutes", "pairs" or "openings"
    minutes_needed: float | None  # a guess at how much longer an undecided test would take
    history: list[tuple[int, Interval]] = field(repr=False)  # after so many pairs

    @property
    def interval(self) -> Interval:
        return Interval.net(self.match.stats, self.cost)

    def to_json(self) -> dict[str, Any]:
        """An unbounded end of the interval is null."""
        elo, low, high = (x if math.isfinite(x) else None for x in vars(self.interval).values())
        return {
            "elo": elo,
            "elo_low": low,
            "elo_high": high,
            "elo_at_equal_nodes": self.match.elo if self.match.quick else None,
            "slowdown": self.cost.slowdown,
            "slowdown_elo": self.cost.elo,
            "doubling_elo": self.cost.doubling_elo if self.match.quick else None,
            "verdict": self.match.to_json(),
        }


@dataclass(frozen=True)
class GainTest:
    """How two models are compared: in quick games at equal nodes, or in whole ones on a clock."""

    limit: Limit = QUICK_LIMIT
    sprt: Sprt | None = None  # of the net gain
    pairs: int = MAX_PAIRS
    openings: OpeningSource | None = None
    execution: Execution = field(default_factory=Execution)

    def __post_init__(self) -> None:
        require_range("pairs", self.pairs, 1, MAX_PAIRS)
        if self.limit.depth or bool(self.limit.nodes) == self.limit.is_timed:
            raise InputError("a feature is judged at one of: nodes, a move time or a clock")

    @property
    def _cost_error(self) -> float:
        return max(_COST_ERROR_SHARE * PAIR_DEVIATION / math.sqrt(self.pairs), _FINEST_COST)

    def time_costs(self, contests: list[tuple[Model, Model]], seconds: float) -> list[TimeCost]:
        """What each model pays against its control, measured in at most about `seconds`.

        On a clock the games themselves charge for time, so the time cost is 0.
        """
        share = seconds / 2 / len(contests)
        time_costs = [measure_slowdown(*each, self._cost_error, share) for each in contests]
        if self.limit.nodes is None:
            return time_costs
        doublings = max(abs(each.doublings) for each in time_costs)
        pairs = round((PAIR_DEVIATION * doublings / self._cost_error) ** 2)
        pairs = min(max(pairs, _DOUBLING_PAIRS), self.pairs)
        control = contests[0][1]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # more nodes may change no move
            options = self.execution.for_match() | {"seed": ~self.execution.seed, "progress": False}
            doubled = match(
                control.game, SearchPlayer(control, limit=Limit(nodes=2 * self.limit.nodes)),
                control, pairs=pairs, limit=self.limit, quick=True, seconds=seconds / 2, **options,
            ).stats  # fmt: skip
        elo, error = max(doubled.elo, 0), PAIR_DEVIATION / math.sqrt(doubled.pairs)
        return [replace(each, doubling_elo=elo, doubling_error=error) for each in time_costs]

    def run(
        self,
        players: tuple[SearchPlayer, SearchPlayer],
        cost: TimeCost,
        seconds: float,
        folder: Path | None = None,
    ) -> NetGain:
        """Play for `seconds`, or until the test decides. A `folder` keeps the games to resume."""
        game = players[0].model.game
        stored = sum(len(batch) for _, batch in sound_shards(folder)) // 2
        reach = int(
            min(self.pairs, stored + 1 + _MOST_PAIRS_A_SECOND * self.execution.threads * seconds)
        )
        openings = MatchOpenings.of(
            game, self.openings, self.pairs if self.openings is None else reach, self.execution.seed
        )
        conditions = Conditions(adjudicate=True, quick=not self.limit.is_timed)
        job = MatchJob(game, players, self.limit, conditions, self.execution.seed, openings)
        history, stopped_by, began = [], None, time.monotonic()
        with ExitStack() as stack:
            workers = stack.enter_context(open_workers(job, self.execution))
            deadline = time.monotonic() + seconds  # after any compiling
            if folder is not None:
                stack.enter_context(
                    output_folder(folder, "dataset", job.settings(), Execution(resume=True))
                )
            tallies = stack.enter_context(closing(tallied_pairs(workers, job, self.pairs, folder)))
            bar = stack.enter_context(
                progress_bar(self.execution.progress, None, " pairs", str(self.limit))
            )
            next_timing = time.monotonic() + _TIMING_PAUSE
            for tally in tallies:
                bar.update()
                if is_due_a_look(tally.played):
                    history.append((tally.played, Interval.net(tally.stats(), cost)))
                    bar.set_postfix_str(f"net gain {history[-1][1]}", refresh=False)
                    if next_timing < time.monotonic() < deadline and self._is_noisy(cost, tally):
                        cost = cost.pooled(self._timed_again(players, tally.played))
                        next_timing = time.monotonic() + _TIMING_PAUSE
                if tally.played < stored:
                    began = time.monotonic()
                    continue
                llr = functools.partial(self._llr, tally, cost)
                stopped_by = cause_to_stop(tally, deadline, self.sprt, llr)
                is_last_stored = tally.played == stored
                if is_last_stored and self.sprt and decision(llr(), self.sprt) != "undecided":
                    stopped_by = "test"
                if stopped_by:
                    break
        minutes_a_pair = (time.monotonic() - began) / 60 / max(tally.played - stored, 1)
        if stopped_by is None or (stopped_by == "minutes" and tally.played == self.pairs):
            stopped_by = "pairs"
        return self._conclude(tally, cost, stopped_by, minutes_a_pair, history)

    def _is_noisy(self, cost: TimeCost, tally: Tally) -> bool:
        """Whether the doubt about the time cost has come to rival that of the games."""
        return cost.error > _NOISY_COST_SHARE * PAIR_DEVIATION / math.sqrt(tally.played)

    def _timed_again(self, players: tuple[SearchPlayer, SearchPlayer], seed: int) -> TimeCost:
        fresh = replace(self, execution=replace(self.execution, seed=self.execution.seed + seed))
        return fresh.time_costs([(players[0].model, players[1].model)], _TIMING_PAUSE / 2)[0]

    def _llr(self, tally: Tally, cost: TimeCost) -> float:
        return 0 if self.sprt is None else tally.estimate().llr(self.sprt, cost.elo, cost.error)

    def _conclude(
        self,
        tally: Tally,
        cost: TimeCost,
        stopped_by: str,
        minutes_a_pair: float,
        history: list[tuple[int, Interval]],
    ) -> NetGain:
        result, minutes = tally.result(None), None
        interval = Interval.net(result.stats, cost)
        if self.sprt is not None:
            estimate = tally.estimate()
            llr, (low, high) = self._llr(tally, cost), estimate.logistic_bounds(self.sprt)
            found = decision(llr, self.sprt)
            if found == "undecided":  # the last look may still rule one of the two gains out
                least, most = interval.at_error_rates(self.sprt)
                found = "H0" if most < high else "H1" if least > low else found
            if found == "undecided":
                minutes = minutes_a_pair * estimate.pairs_to_decide(self.sprt, llr)
            stats = replace(result.stats, sprt=self.sprt, llr=llr, decision=found)
            result = replace(result, stats=stats)
        return NetGain(result, cost, stopped_by, minutes, [*history, (tally.played, interval)])
