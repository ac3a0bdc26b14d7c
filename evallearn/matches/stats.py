"""Elo and its interval, from how many pairs of games scored 0, 1/2, 1, 3/2 and 2."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from numbers import Integral
from statistics import NormalDist
from typing import Any

from evallearn.errors import InputError
from evallearn.features.form import Floats, expected_result
from evallearn.matches.sprt import (
    NORMALIZED_ELO_UNIT,
    PAIR_SCORES,
    Sprt,
    decision,
    moments,
    regularised,
)

_TAIL = 0.025
Z_95 = NormalDist().inv_cdf(1 - _TAIL)
_SCORE_LIMIT = 1e-3  # an estimate stays this far from 0 and 1: within ±1,200 Elo
_FEW_PAIRS = 8
_MAX_PAIRS = 10**10
_UNSEEN_SPREAD = 0.5  # that of two lopsided pairs: results alike so far need not stay so
_STEEPEST_TILT = 100  # keeps an exponential within range
ELO_PER_SCORE = 1600 / math.log(10)  # near a level score


@dataclass(frozen=True)
class MatchStats:
    """The first-named player's advantage. The interval is 95%; an end may be infinite."""

    pentanomial: tuple[int, ...]
    elo: float
    elo_low: float
    elo_high: float
    nelo: float | None  # None where the results have no spread to normalise by
    los: float
    sprt: Sprt | None = None
    llr: float | None = None
    decision: str | None = None

    @property
    def pairs(self) -> int:
        return sum(self.pentanomial)

    @property
    def conclusion(self) -> str:
        """One of "stronger", "weaker" and "not yet known"."""
        if self.sprt is not None and self.decision == "H1" and self.sprt.elo0 >= 0:
            return "stronger"
        if self.sprt is not None and self.decision == "H0" and self.sprt.elo1 <= 0:
            return "weaker"
        return (
            "stronger" if self.elo_low > 0 else "weaker" if self.elo_high < 0 else "not yet known"
        )

    def sentence(self, first: str = "A", second: str = "B") -> str:
        """Say which of two named players is stronger, if that is known."""
        if self.conclusion == "not yet known":
            return f"Whether {first} is stronger or weaker than {second} is not yet known."
        return f"{first} is {self.conclusion} than {second}."

    def to_json(self) -> dict[str, Any]:
        """The figures as plain data. An unbounded end of the interval is None."""
        fields = {k: v for k, v in asdict(self).items() if v is not None or k == "nelo"}
        unbounded = {k: None for k in ("elo_low", "elo_high") if math.isinf(fields[k])}
        test = {} if self.sprt is None else {"sprt": self.sprt.to_json()}
        return fields | unbounded | test | {"pairs": self.pairs, "conclusion": self.conclusion}


@dataclass(frozen=True)
class Estimate:
    """A mean score from 0 to 1 and its standard error, from pairs that may score any share."""

    score: float
    error: float
    pairs: int

    @staticmethod
    def of(pair_scores: Floats, added_variance: float = 0) -> "Estimate":
        pairs = len(pair_scores)
        if pairs == 0:
            return Estimate(0.5, math.inf, 0)
        spread = float(pair_scores.var()) * pairs + _UNSEEN_SPREAD
        error = math.sqrt(spread / pairs**2 + added_variance)
        return Estimate(float(pair_scores.mean()), error, pairs)

    @property
    def game_deviation(self) -> float:
        """The spread of one game's score, were the games of a pair independent."""
        return self.error * math.sqrt(2 * self.pairs)

    def logistic_bounds(self, sprt: Sprt) -> tuple[float, float]:
        """The test's two gains, in logistic Elo."""
        unit = 1 if sprt.model == "logistic" else 2 * self.game_deviation
        return sprt.elo0 * unit, sprt.elo1 * unit

    def llr(self, sprt: Sprt, handicap: float = 0, handicap_error: float = 0) -> float:
        """The log-likelihood ratio by the normal law, for the gain less `handicap` Elo."""
        low, high = (score_of(elo + handicap) for elo in self.logistic_bounds(sprt))
        variance = self.error**2 + (handicap_error / ELO_PER_SCORE) ** 2
        return (high - low) * (self.score - (low + high) / 2) / variance if self.pairs else 0.0

    def pairs_to_decide(self, sprt: Sprt, llr: float) -> float:
        """How many more pairs the test can expect to need, if its ratio drifts on as it has.

        This is Wald's formula: the ratio is a random walk, which ends at either bound.
        """
        low, high = map(score_of, self.logistic_bounds(sprt))
        variance = ((high - low) / self.error) ** 2 / self.pairs  # of one pair's step
        drift = llr / self.pairs
        tilt = min(max(2 * drift / variance, -_STEEPEST_TILT), _STEEPEST_TILT)
        lower, upper = sprt.llr_bounds
        if abs(tilt) < 1 / _STEEPEST_TILT:
            return (upper - llr) * (llr - lower) / variance
        ahead, behind = (upper - llr, llr - lower) if tilt > 0 else (llr - lower, upper - llr)
        ends_ahead = math.expm1(-abs(tilt) * behind) / math.expm1(-abs(tilt) * (upper - lower))
        return (ends_ahead * ahead - (1 - ends_ahead) * behind) / abs(drift)

    def refine(self, counted: MatchStats) -> MatchStats:
        """The statistics of whole wins and losses, with this estimate's Elo and test instead."""
        tested = counted
        if counted.sprt is not None:
            llr = self.llr(counted.sprt)
            tested = replace(counted, llr=llr, decision=decision(llr, counted.sprt))
        if self.pairs < _FEW_PAIRS:
            return tested
        lead, margin = self.score - 0.5, Z_95 * self.error
        return replace(
            tested,
            elo=_clamped_elo(self.score),
            elo_low=elo_of(self.score - margin),
            elo_high=elo_of(self.score + margin),
            nelo=lead / self.game_deviation * NORMALIZED_ELO_UNIT,
            los=NormalDist().cdf(lead / self.error),
        )


def score_of(elo: float) -> float:
    return float(expected_result(elo))


def elo_of(score: float) -> float:
    if not 0 < score < 1:
        return math.copysign(math.inf, score - 0.5)
    return round(400 * math.log10(score / (1 - score)), 9) + 0.0  # level is 0, not -1e-14


def _clamped_elo(score: float) -> float:
    return elo_of(min(max(score, _SCORE_LIMIT), 1 - _SCORE_LIMIT))


def _honest_interval(counts: Sequence[int]) -> tuple[float, float]:
    """Bounds on the score that assume nothing, for results too few or alike for a normal law."""
    from scipy.optimize import brentq
    from scipy.special import rel_entr

    pairs = sum(counts)
    if pairs == 0:
        return 0.0, 1.0
    mean = float(PAIR_SCORES @ counts) / pairs
    if max(counts) == pairs:
        unseen = 1 - _TAIL ** (1 / pairs)  # how common other results could be, and not have shown
        return mean * (1 - unseen), mean + (1 - mean) * unseen

    def excess(score: float) -> float:  # Hoeffding's bound, for any variable from 0 to 1
        divergence = rel_entr(mean, score) + rel_entr(1 - mean, 1 - score)
        return float(pairs * divergence + math.log(_TAIL))

    return brentq(excess, 1e-15, mean), brentq(excess, mean, 1 - 1e-15)


def _sign_test(counts: Sequence[int]) -> float:
    """The chance that won pairs are commoner than lost ones, from a uniform prior."""
    from scipy.special import betainc

    return float(betainc(sum(counts[:2]) + 1, sum(counts[3:]) + 1, 0.5))


def match_stats(pentanomial: Sequence[int], sprt: Sprt | None = None) -> MatchStats:
    """Work out Elo, its interval, normalized Elo and the likelihood of superiority.

    Args:
        pentanomial: How many pairs of games scored 0, 1/2, 1, 3/2 and 2.
        sprt: A sequential test to apply to those counts.

    Raises:
        InputError: The counts are not five whole numbers, or one is negative.
    """
    counts = tuple(pentanomial)
    if len(counts) != 5 or not all(
        isinstance(x, Integral) and 0 <= x <= _MAX_PAIRS for x in counts
    ):
        raise InputError("a pentanomial is five whole numbers of pairs, none of them negative")
    counts = tuple(map(int, counts))
    filled = regularised(counts)
    mean, deviation = moments(filled / filled.sum())
    error = deviation / math.sqrt(filled.sum())
    elo, is_uniform = _clamped_elo(mean), max(counts) == sum(counts)
    if is_uniform or sum(counts) < _FEW_PAIRS:
        low, high = map(elo_of, _honest_interval(counts))
        elo, los = min(max(elo, low), high), _sign_test(counts)
    else:
        low, high = _clamped_elo(mean - Z_95 * error), _clamped_elo(mean + Z_95 * error)
        los = NormalDist().cdf((mean - 0.5) / error)
    nelo = None if is_uniform else (mean - 0.5) / (deviation * math.sqrt(2)) * NORMALIZED_ELO_UNIT
    if sprt is None:
        return MatchStats(counts, elo, low, high, nelo, los)
    llr = sprt.llr(counts)
    return MatchStats(counts, elo, low, high, nelo, los, sprt, llr, decision(llr, sprt))
