"""What `try` found, for people and as JSON."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evallearn.display import data_frame, html_table
from evallearn.errors import argument
from evallearn.features import Feature
from evallearn.matches.results import MatchResult
from evallearn.models import Model
from evallearn.storage import PathLike
from evallearn.tools.workbench.judgement import Judgement
from evallearn.tools.workbench.net_gain import NetGain
from evallearn.tools.workbench.trial_fit import FitFigures

_STORED_DECIMALS = 3
_HOPELESS_COST = 4  # times the gain that matters: no weight of a rare feature would pay for it


@dataclass(frozen=True)
class TryResult:
    """The verdict on some new features. Gains are in Elo, with 95% intervals.

    Attributes:
        features: The new features.
        model: The base with them fitted.
        control: What it played: the base, or the base refitted.
        games: How many games gave the rows of the fit.
        rows: How many rows they gave.
        holdout_mse: The control's mean squared error on the holdout.
        holdout_gain: The share of that error which the features remove.
        holdout_gain_error: Its standard error, clustered by game.
        slowdown: The extra time for the same search; 0.02 is 2%.
        verdict: The match. Unless it was timed, it was at equal nodes.
        decision: "keep", "drop" or "undecided".
        elo: The net gain: the match's, less `slowdown_elo`.
        elo_low: The lower end of its interval; it may be infinite.
        elo_high: The upper end.
        elo_at_equal_nodes: The match's own gain; None if it was timed.
        slowdown_elo: The time cost; 0 if the match was timed, and so charged for it.
        stopped_by: What ended the match: "test", "minutes", "pairs" or "openings"; or "rows", if
            the features are too rare to judge.
        minutes_needed: With no decision yet, a guess at how much longer one would take.
        alone: Of several features, the verdict on each by itself.
    """

    features: tuple[Feature, ...]
    model: Model
    control: Model
    games: int
    rows: int
    holdout_mse: float
    holdout_gain: float
    holdout_gain_error: float
    slowdown: float
    verdict: MatchResult
    decision: str
    elo: float
    elo_low: float
    elo_high: float
    elo_at_equal_nodes: float | None
    slowdown_elo: float
    stopped_by: str
    minutes_needed: float | None
    _fit: FitFigures = field(repr=False)
    _judgement: Judgement = field(repr=False)
    _is_kept: bool = field(repr=False)
    alone: dict[str, "TryResult"] = field(default_factory=dict)

    @property
    def _gain(self) -> NetGain:
        return self._judgement.gain

    @property
    def confirmation(self) -> MatchResult | None:
        """The whole games at a deeper search, if any were played."""
        return None if self._judgement.deeper is None else self._judgement.deeper.match

    @property
    def sentence(self) -> str:
        """The decision and its reason, in words."""
        names, sprt = ", ".join(each.name for each in self.features), self.verdict.stats.sprt
        assert sprt is not None
        gain, deeper = f"the net gain is {self._gain.interval} Elo", self._judgement.deeper
        if deeper is not None and deeper is self._gain:
            gain += f" at {deeper.match.limit}, whatever quick games say"
        if self.decision == "keep":
            found = f"Keep {names}: {gain}."
        elif self.decision == "drop":
            unit = "" if sprt.model == "logistic" else f" {sprt.model} Elo"
            found = f"Drop {names}: {gain}, so a gain of {sprt.elo1:g}{unit} is ruled out."
        elif self.stopped_by == "rows":
            found = (
                f"Undecided on {names}: too rare for these {self.rows:,} rows to find a weight. "
                f"Give it more {argument('games')}, or {argument('data')} in which it is common."
            )
        else:
            found = f"Undecided on {names}: {gain}. {self._way_forward()}"
        return f"{found} {self.verdict.irregularities}".rstrip()

    def _way_forward(self) -> str:
        if self.verdict.is_distorted:
            return "Forfeits or the ply cap decide that figure."
        if self.stopped_by == "openings":
            return "The openings ran out, and the games only repeat; give more openings."
        minutes = self.minutes_needed or 0
        needed = f"{minutes:,.0f} more minutes" if minutes >= 1.5 else "a minute more"
        resume = f"{argument('resume', True)} goes on from here"
        hint = resume if self._is_kept else f"with {argument('keep')}, a trial can be resumed"
        return f"It ran out of {self.stopped_by}, and needs about {needed}; {hint}."

    def weights(self) -> dict[str, list[float]]:
        """The largest of the new weights: opening and endgame, or one in a game without phases."""
        return self._fit.weights

    def figures(self) -> list[tuple[str, str]]:
        """What was measured, as rows of a table. A ± is one standard error."""
        fit = self._fit
        rows = [("fitted on", f"{self.rows:,} rows of {self.games:,} games")]
        for name, weights in fit.weights.items():
            shown = map(with_error, weights, fit.weight_errors[name])
            rows.append(("weight", f"{name} = {' / '.join(shown)}"))
        gain = f"{self.holdout_gain:+.3%} ± {self.holdout_gain_error:.3%}"
        rows.append(("holdout gain", f"{gain} of a mean squared error of {self.holdout_mse:.5f}"))
        if len(fit.feature_gains) > 1:
            rows += [
                ("", f"{share:+.3%} ± {error:.3%} by {name} alone")
                for name, (share, error) in fit.feature_gains.items()
            ]
        first, deeper = self._judgement.first, self._judgement.deeper
        played = f"{first.match.stats.pairs:,} {'quick ' if first.match.quick else ''}pairs"
        rows += [
            ("match", f"{first.match.elo:+z.1f} Elo in {played}, at {first.match.limit}"),
            ("slowdown", str(first.cost)),
            ("net gain", f"{first.interval} Elo"),
        ]
        if deeper is not None:
            games = f"{deeper.match.stats.pairs:,} pairs of whole games, at {deeper.match.limit}"
            rows.append(("deeper", f"{deeper.interval} Elo in {games}"))
        return rows + [("alone", each.sentence) for each in self.alone.values()]

    def write_page(self, path: PathLike) -> None:
        """Write a self-contained HTML page, with the interval narrowing as the games went by."""
        from evallearn.tools.reports.trial_page import write_trial_page

        sprt = self.verdict.stats.sprt
        assert sprt is not None
        write_trial_page(
            Path(path), title=", ".join(each.name for each in self.features),
            sentence=self.sentence, figures=self.figures(), bounds=(sprt.elo0, sprt.elo1),
            history=[(pairs, x.elo, x.low, x.high) for pairs, x in self._gain.history],
            model=self.model, features=self.features,
        )  # fmt: skip

    def to_json(self) -> dict[str, Any]:
        """The figures that `try --json` prints."""
        names = ("decision", "stopped_by", "minutes_needed", "sentence")
        return {
            "features": [each.name for each in self.features],
            **vars(self._fit),
            **self._gain.to_json(),
            **{name: getattr(self, name) for name in names},
            "confirmation": self.confirmation and self.confirmation.to_json(),
            "alone": {name: each.to_json() for name, each in self.alone.items()},
        }

    def to_pandas(self) -> Any:
        """The figures as a DataFrame of one row, which joins other trials'. It needs pandas."""
        return data_frame([self.to_json() | {"features": ",".join(x.name for x in self.features)}])

    def _repr_html_(self) -> str:
        return html_table(self.sentence, self.figures())


def try_result(
    features: tuple[Feature, ...], models: tuple[Model, Model], fit: FitFigures, found: Judgement,
    is_kept: bool,
) -> TryResult:  # fmt: skip
    gain, decision = found.gain, found.decision
    verdict, interval, sprt = gain.match, gain.interval, gain.match.stats.sprt
    last = found.unfinished if decision == "undecided" else gain
    stopped_by, minutes = last.stopped_by, last.minutes_needed
    is_too_slow = sprt is not None and found.first.cost.elo > _HOPELESS_COST * sprt.elo1
    if len(fit.too_rare) == len(features) and decision != "keep" and not is_too_slow:
        decision, stopped_by, minutes = "undecided", "rows", None
    return TryResult(
        features, *models, fit.games, fit.rows, fit.holdout_mse, fit.holdout_gain,
        fit.holdout_gain_error, gain.cost.slowdown, verdict, decision,
        interval.elo, interval.low, interval.high, verdict.elo if verdict.quick else None,
        gain.cost.elo, stopped_by, minutes, fit, found, is_kept,
    )  # fmt: skip


def with_error(weight: float, error: float | None) -> str:
    """The weight with its error, to two significant digits of the smaller of them."""
    smaller = min((size for size in (abs(weight), error) if size), default=10)
    digits = min(max(1 - math.floor(math.log10(smaller)), 0), _STORED_DECIMALS)
    return f"{weight:+z.{digits}f}" + ("" if error is None else f" ± {error:.{digits}f}")
