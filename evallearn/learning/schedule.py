"""How a run's time is shared between learning and its closing matches."""

import math
from dataclasses import dataclass

from evallearn.errors import InputError, require_range

DEFAULT_MINUTES = 2.0

_VERDICT_PAIRS, _DEFAULT_MODEL_PAIRS, _LADDER_PAIRS = 200, 1000, 1600  # at most
_PAIRS_PER_GENERATION = (4, 8, 12)  # for each of those, when the run is counted in generations
_MOST_OF_A_SHORT_RUN = 0.2  # the share of the time that one closing step may take


@dataclass(frozen=True)
class Allowance:
    """The most that a match may play."""

    pairs: int
    seconds: float | None = None


@dataclass(frozen=True)
class Schedule:
    """Of `generations` and `learning_seconds`, the one that does not bind is infinite."""

    generations: float
    learning_seconds: float
    verdict: Allowance
    against_default: Allowance
    ladder: Allowance  # for all the matches between generations

    @staticmethod
    def of(minutes: float | None, generations: int | None, has_default: bool) -> "Schedule":
        if generations is not None:
            if minutes is not None:
                raise InputError("give either minutes or generations, not both")
            require_range("generations", generations, 1, 9999)
            limits = (_VERDICT_PAIRS, _DEFAULT_MODEL_PAIRS, _LADDER_PAIRS)
            pairs = map(min, limits, (each * generations for each in _PAIRS_PER_GENERATION))
            return Schedule(generations, math.inf, *map(Allowance, pairs))
        minutes = DEFAULT_MINUTES if minutes is None else minutes
        require_range("minutes", minutes, 0.01)
        total = 60 * minutes

        def seconds(share: float, least: float, most: float) -> float:
            return min(max(share * total, least), most, _MOST_OF_A_SHORT_RUN * total)

        verdict = seconds(0.07, least=4, most=40)
        against_default = seconds(0.015, least=0, most=10) if has_default else 0
        ladder = seconds(0.025, least=0, most=20)
        report = seconds(0, least=4, most=4)
        return Schedule(
            math.inf, total - verdict - against_default - ladder - report,
            Allowance(_VERDICT_PAIRS, verdict), Allowance(_DEFAULT_MODEL_PAIRS, against_default),
            Allowance(_LADDER_PAIRS, ladder),
        )  # fmt: skip
