"""`ablate`: what each of a model's features is worth."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evallearn.datasets import Dataset
from evallearn.display import data_frame, html_table
from evallearn.errors import InputError, require_range, unknown_name
from evallearn.execution import Execution
from evallearn.features import Feature
from evallearn.features.registry import FeatureChoice, select_features
from evallearn.games import Game
from evallearn.matches.match import MAX_PAIRS, QUICK_LIMIT
from evallearn.matches.results import MatchResult
from evallearn.models import Model
from evallearn.models.calibration import scaled
from evallearn.models.cost import feature_nanoseconds
from evallearn.models.opening import open_model
from evallearn.players import SearchPlayer
from evallearn.progress import progress_bar
from evallearn.search.limit import Limit
from evallearn.storage import PathLike
from evallearn.tools.workbench.evidence import (
    DEFAULT_MINUTES,
    LEAST_MATCH_SHARE,
    SELF_PLAY_SHARE,
    TIMING_SHARE,
    RowSource,
    rehearse,
)
from evallearn.tools.workbench.net_gain import GainTest, NetGain
from evallearn.training.fit import fit_model
from evallearn.training.ridges import FIRST_RIDGE
from evallearn.training.solver.fit import FitSettings

_REFIT_STEPS = 8  # each refit starts close to its answer
_HEADER = (
    "feature",
    "entries",
    "holdout loss without",
    "ns a position",
    "net Elo with it",
    "pairs",
)


@dataclass(frozen=True)
class FeatureWorth:
    """What a model loses without one feature, and what the feature costs."""

    name: str
    size: int
    holdout_loss: float  # 0.02 means that the holdout's squared error is 2% higher without it
    holdout_loss_error: float  # its standard error, clustered by game
    nanoseconds: float  # for one position
    _gain: NetGain = field(repr=False)  # of the model with it against the model without

    @property
    def verdict(self) -> MatchResult:
        return self._gain.match

    @property
    def elo(self) -> float:
        """The net gain of the model with the feature, against the model without it."""
        return self._gain.interval.elo

    @property
    def elo_low(self) -> float:
        """The lower end of the net gain's 95% interval."""
        return self._gain.interval.low

    @property
    def elo_high(self) -> float:
        """Its upper end."""
        return self._gain.interval.high

    def to_json(self) -> dict[str, Any]:
        plain = {name: x for name, x in vars(self).items() if name != "_gain"}
        return plain | self._gain.to_json()

    def cells(self) -> tuple[str, ...]:
        return (
            self.name,
            f"{self.size:,}",
            f"{self.holdout_loss:+.2%} ± {self.holdout_loss_error:.2%}",
            f"{self.nanoseconds:.0f}",
            str(self._gain.interval),
            f"{self.verdict.stats.pairs:,}",
        )


@dataclass(frozen=True)
class AblateResult:
    """What each feature is worth, and the rows on which that was measured."""

    features: list[FeatureWorth]  # the one that the holdout misses most comes first
    games: int
    rows: int
    refit: bool

    @property
    def caption(self) -> str:
        others = "refitted" if self.refit else "left as they were"
        return (
            f"Each feature was taken out, and the others {others}, on {self.rows:,} rows of "
            f"{self.games:,} games. Elo is net of each feature's time, with its 95% interval. "
            + " ".join(
                f"{x.name}: {x.verdict.irregularities}"
                for x in self.features
                if x.verdict.irregularities
            )
        ).rstrip()

    def table(self) -> list[tuple[str, ...]]:
        return [_HEADER, *(each.cells() for each in self.features)]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"features": [each.to_json() for each in self.features]}

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each feature. It needs pandas."""
        return data_frame(each.to_json() for each in self.features)

    def _repr_html_(self) -> str:
        return html_table(self.caption, self.table()[1:], _HEADER)


def ablate(
    model: Model | PathLike,
    *,
    game: str | Game | None = None,
    features: FeatureChoice | None = None,
    data: Dataset | PathLike | None = None,
    games: int | None = None,
    minutes: float = DEFAULT_MINUTES,
    refit: bool = True,
    label: str = "td",
    limit: Limit | None = None,
    pairs: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> AblateResult:
    """Take out each feature (or each of `features`) in turn, and measure what is lost.

    With `refit`, the other weights may make up for it, and the control is the whole model refitted
    on the same rows. The matches share what is left of `minutes`, unless `pairs` is given.
    """
    whole, execution = open_model(model, game), Execution(seed, jobs, scheduler, progress=progress)
    require_range("minutes", minutes, 0.01)
    most_pairs, silent = MAX_PAIRS if pairs is None else pairs, replace(execution, progress=False)
    test = GainTest(limit or QUICK_LIMIT, None, most_pairs, None, silent)
    chosen, seconds = _chosen(whole, features), 60 * minutes
    source = RowSource(data, games, SELF_PLAY_SHARE * seconds, label, execution)
    rehearse(whole)
    costs = feature_nanoseconds(whole)
    deadline = time.monotonic() + seconds
    evidence = source.gather(whole, whole)
    scale = evidence.best_scale(whole)

    def lacking(*removed: Feature) -> Model:
        kept = np.repeat(
            [x not in removed for x in whole.features], [x.size for x in whole.features]
        )
        start = scaled(replace(whole, weights=whole.weights * kept[:, None]), scale)
        if not refit or not kept.any():
            return start
        settings = FitSettings("logistic", FIRST_RIDGE, evidence.jobs, max_steps=_REFIT_STEPS)
        return fit_model(start, evidence.fitted, settings, [x.name for x in removed], prior=start)

    control, reduced = lacking(), {}
    with progress_bar(progress, len(chosen), "feature", "fit") as bar:
        for each in chosen:
            reduced[each] = lacking(each)
            bar.update()
    gains = {each: evidence.gain(reduced[each], control) for each in chosen}
    contests = [
        (scaled(control, 1 / scale), _without(scaled(reduced[each], 1 / scale), each))
        for each in chosen
    ]
    time_costs = test.time_costs(contests, TIMING_SHARE * seconds)
    share = max(deadline - time.monotonic(), LEAST_MATCH_SHARE * seconds) / len(chosen)
    worths = []
    with progress_bar(progress, len(chosen), "feature", "matches") as bar:
        for each, (having, without), cost in zip(chosen, contests, time_costs, strict=True):
            players = (
                SearchPlayer(having, name=f"with {each.name}"),
                SearchPlayer(without, name="without"),
            )
            gain = test.run(players, cost, math.inf if pairs else share)
            loss, error = -gains[each].share, gains[each].error
            worths.append(FeatureWorth(each.name, each.size, loss, error, costs[each], gain))
            bar.update()
    worths.sort(key=lambda worth: -worth.holdout_loss)
    return AblateResult(worths, evidence.games, evidence.rows, refit)


def _chosen(model: Model, features: FeatureChoice | None) -> list[Feature]:
    if not model.features:
        raise InputError("this model has no features to take out")
    wanted = model.features if features is None else select_features(model.game, features)
    chosen = [each for each in wanted if each in model.features]
    if not chosen:
        raise unknown_name(
            "feature of this model", wanted[0].name, [x.name for x in model.features]
        )
    return chosen


def _without(model: Model, feature: Feature) -> Model:
    others = [each for each in model.features if each is not feature]
    return model.with_features(others) if others else open_model("zero", model.game)
