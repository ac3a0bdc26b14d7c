"""Deciding on a model against its control: quick games first, and then a deeper look.

Quick games are precise but shallow. They overrate tactical terms, and underrate endgame terms and
the cost of time. So their decision stands only once whole games at equal time have ruled out a
much different gain. If those games disagree, they decide.
"""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from evallearn.matches.sprt import Sprt
from evallearn.outputs.contents import DEEPER_GAMES, QUICK_GAMES
from evallearn.players import SearchPlayer
from evallearn.search.limit import Limit
from evallearn.tools.workbench.net_gain import GainTest, NetGain
from evallearn.tools.workbench.time_cost import TimeCost

DEEPER_LIMIT = Limit(movetime=1)  # ten times the nodes of a quick game, or more

_QUICK_SHARE = 0.55  # of the time, at most
_RULED_OUT = 25  # Elo between the bounds of the test that confirms a quick decision
_DECISIONS = {"H1": "keep", "H0": "drop"}


@dataclass(frozen=True)
class Judgement:
    decision: str  # "keep", "drop" or "undecided"
    first: NetGain
    deeper: NetGain | None = None
    is_overruled: bool = False  # whether the figures to report are the deeper games'

    @property
    def gain(self) -> NetGain:
        return self.deeper if self.deeper and self.is_overruled else self.first

    @property
    def unfinished(self) -> NetGain:
        """With no decision, the games of which more are needed."""
        is_confirming = _decision(self.first) != "undecided"
        return self.deeper if self.deeper and (is_confirming or self.is_overruled) else self.first


def _decision(gain: NetGain) -> str:
    found = None if gain.match.is_distorted else _DECISIONS.get(gain.match.stats.decision or "")
    return found or "undecided"


def judge(
    test: GainTest, players: tuple[SearchPlayer, SearchPlayer], cost: TimeCost, seconds: float,
    folder: Path | None, confirms: bool,
) -> Judgement:  # fmt: skip
    """Run `test`; and if it `confirms`, the deeper games after it. A `folder` keeps the games."""
    deadline, sprt = time.monotonic() + seconds, test.sprt
    assert sprt is not None
    first = test.run(
        players, cost, seconds * (_QUICK_SHARE if confirms else 1), folder and folder / QUICK_GAMES
    )
    quick = _decision(first)
    if not confirms or (quick == "undecided" and first.stopped_by != "minutes"):
        return Judgement(quick, first)

    def deeper(bounds: Sprt, number: int) -> NetGain:
        execution = replace(test.execution, seed=test.execution.seed + number)
        timed = replace(test, limit=DEEPER_LIMIT, sprt=bounds, execution=execution)
        kept = folder and folder / f"{DEEPER_GAMES}-{number}"
        uncharged = replace(cost, doubling_elo=0, doubling_error=0)
        return timed.run(players, uncharged, deadline - time.monotonic(), kept)

    if quick != "undecided":
        width = max(_RULED_OUT, sprt.elo1 - sprt.elo0)
        low = sprt.elo1 - width if quick == "keep" else sprt.elo0
        check = deeper(replace(sprt, elo0=low, elo1=low + width), 1)
        if _decision(check) in (quick, "undecided"):
            return Judgement(_decision(check), first, check)
    last = deeper(sprt, 2)
    return Judgement(_decision(last), first, last, quick != "undecided" or _decision(last) != quick)
