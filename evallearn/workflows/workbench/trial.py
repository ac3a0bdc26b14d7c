"""`try_features`: does adding these features win games at equal time?"""

import functools
import math
import time
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from evallearn.arena import MatchResult, MatchStats, Sprt, match
from evallearn.arena.matches import MAX_PAIRS
from evallearn.arena.sprt import ERROR_RATE
from evallearn.datasets import Dataset
from evallearn.display import html_table
from evallearn.errors import InputError, require_range
from evallearn.features import Feature
from evallearn.features.registry import FeatureChoice, select_features
from evallearn.fitting.blocks import Block
from evallearn.fitting.fit import FitSettings
from evallearn.games import Game, get_game
from evallearn.models import Model
from evallearn.models.model import as_stored
from evallearn.models.opening import open_model, shipped_model_file
from evallearn.native.threads import job_count
from evallearn.players import SearchPlayer
from evallearn.search.limit import Limit
from evallearn.storage import PathLike
from evallearn.training.fit import DEFAULT_RIDGE, fit_model
from evallearn.workflows.workbench.evidence import (
    SELF_PLAY_SHARE,
    Evidence,
    Gain,
    Supply,
    require_equal_time,
    scaled,
)
from evallearn.workflows.workbench.timing import search_seconds

DEFAULT_MINUTES = 5.0
DEFAULT_SPRT = Sprt(0, 15)

# Shares of the time given
_LEAST_MATCH_SHARE = 0.15  # all that features get if the holdout rules out a useful gain
_CLOSING_SHARE = 0.02

_USEFUL_GAIN = 0.002  # of the holdout's squared error
_DECISIONS = {"H1": "keep", "H0": "drop"}
_WEIGHTS_SHOWN = 8


@dataclass(frozen=True)
class TryResult:
    """The verdict on some new features, and the model that has them."""

    features: tuple[Feature, ...]
    model: Model  # the base with the new features fitted
    control: Model  # what it played: the base, or the base refitted
    games: int
    rows: int
    holdout_mse: float  # the control's
    holdout_gain: float  # the share of that error which the features remove
    holdout_gain_error: float  # its standard error, clustered by game
    slowdown: float  # 0.02 means that the same search takes 2% longer
    verdict: MatchResult
    decision: str  # "keep", "drop" or "undecided"
    detectable_elo: float  # the least gain that the games played would seldom have missed
    cut_short: bool  # the match was, since the holdout ruled out a useful gain

    @property
    def sentence(self) -> str:
        names = ", ".join(each.name for each in self.features)
        reach = "These games were too few to see any gain."
        if math.isfinite(self.detectable_elo):
            reach = f"These games could have seen a gain of {self.detectable_elo:.0f} Elo or more."
        found = {
            "keep": f"Keep {names}: the model with it passed the test at equal time.",
            "drop": f"Drop {names}: the model with it failed the test at equal time.",
            "undecided": f"Undecided on {names}: the test needs more minutes.",
        }[self.decision]
        if self.cut_short:
            found = f"Undecided on {names}: it barely helps to predict, so the match was short."
        return f"{found} {reach}"

    def weights(self) -> dict[str, list[float]]:
        """The largest of the new weights: opening and endgame, or one in a game without phases."""
        new = self.model.with_features(self.features)
        names, used = new.weight_names(), new.form.used(new.weights)
        largest = np.argsort(-np.abs(new.weights).sum(axis=1), kind="stable")[:_WEIGHTS_SHOWN]
        return {names[row]: used[row].tolist() for row in sorted(largest)}

    def figures(self) -> list[tuple[str, str]]:
        """What was measured before the match, for people."""
        gain = f"{self.holdout_gain:+.3%} ± {self.holdout_gain_error:.3%}"
        weights = [
            ("weight", f"{name} = {' / '.join(f'{weight:+.0f}' for weight in pair)}")
            for name, pair in self.weights().items()
        ]
        return [
            ("fitted on", f"{self.rows:,} rows of {self.games:,} games"),
            *weights,
            ("holdout gain", f"{gain} of a mean squared error of {self.holdout_mse:.5f}"),
            ("slowdown", f"{self.slowdown:+.1%} search time"),
        ]

    def to_json(self) -> dict[str, Any]:
        plain = {k: v for k, v in vars(self).items() if k not in ("model", "control")}
        return plain | {
            "features": [each.name for each in self.features],
            "weights": self.weights(),
            "verdict": self.verdict.to_json(),
            "detectable_elo": self.detectable_elo if math.isfinite(self.detectable_elo) else None,
            "sentence": self.sentence,
        }

    def _repr_html_(self) -> str:
        return html_table(self.sentence, self.figures()) + self.verdict._repr_html_()


def try_features(
    game: str | Game,
    features: FeatureChoice,
    *,
    base: Model | PathLike | None = None,
    data: Dataset | PathLike | None = None,
    games: int | None = None,
    minutes: float = DEFAULT_MINUTES,
    refit: bool = False,
    label: str = "td",
    ridge: float = DEFAULT_RIDGE,
    sprt: Sprt = DEFAULT_SPRT,
    limit: Limit | None = None,
    pairs: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> TryResult:
    """Fit new features on top of a frozen base, and test the result against it at equal time.

    The base is by default the shipped model, or `material` in a game that has none. Rows come from
    `data`, or from fresh self-play of the base. `refit` frees the base's weights too; the control
    is then the base, refitted on the same rows. It ends early once the test has decided.
    """
    game, threads, limit = get_game(game), job_count(jobs), require_equal_time(limit)
    require_range("minutes", minutes, 0.01)
    require_range("ridge", ridge, 0)
    require_range("pairs", 1 if pairs is None else pairs, 1, MAX_PAIRS)
    seconds = 60 * minutes
    supply = Supply(
        data, games, SELF_PLAY_SHARE * seconds, label, seed, threads, scheduler, progress
    )
    start = _base_model(game, base)
    new = _new_features(start, select_features(game, features))
    widened = start.with_features([*start.features, *new])
    without, with_new = search_seconds([start, widened])  # vets and compiles, off the clock

    deadline = time.monotonic() + (1 - _CLOSING_SHARE) * seconds
    evidence = supply.gather(start, widened)
    model, control, gain = _fit(evidence, start, widened, refit, ridge)
    is_promising = gain.share + 2 * gain.error > _USEFUL_GAIN
    remaining = deadline - time.monotonic() if is_promising else 0
    verdict = match(
        game, SearchPlayer(model, name="the new model"), SearchPlayer(control, name="the base"),
        pairs=pairs, limit=limit, sprt=sprt, adjudicate=True,
        seconds=max(remaining, _LEAST_MATCH_SHARE * seconds), seed=seed, jobs=threads,
        scheduler=scheduler, progress=progress,
    )  # fmt: skip
    decision = _DECISIONS.get(verdict.stats.decision or "", "undecided")
    rows = evidence.rows + sum(map(len, evidence.held_out))
    provenance = {
        "made_by": "try",
        "base": start.fingerprint,
        "new_features": [each.name for each in new],
        **{"refit": refit, "label": label, "ridge": ridge, "seed": seed, "rows": rows},
    }
    return TryResult(
        new, replace(model, provenance=provenance), control, evidence.games, rows,
        gain.control_mse, gain.share, gain.error, with_new / without - 1, verdict, decision,
        detectable_elo(verdict.stats), cut_short=decision == "undecided" and not is_promising,
    )  # fmt: skip


def _base_model(game: Game, base: Model | PathLike | None) -> Model:
    if base is None:
        base = "default" if shipped_model_file(game) else "material"
    return open_model(base, game)


def _new_features(base: Model, chosen: tuple[Feature, ...]) -> tuple[Feature, ...]:
    known = {each.name: each for each in base.features}
    for each in chosen:
        if known.get(each.name, each) is not each:
            raise InputError(f"the base has another feature named {each.name}; rename the new one")
    new = tuple(each for each in chosen if each.name not in known)
    if not new:
        names = ", ".join(each.name for each in chosen)
        raise InputError(f"the base already has {names}; `ablate` measures what that is worth")
    return new


def _fit(
    evidence: Evidence, base: Model, widened: Model, refit: bool, ridge: float
) -> tuple[Model, Model, Gain]:
    """The new model, its control, and its gain. Both are fitted at the labels' own scale.

    Once the gain is known, the holdout joins the other rows for the weights that will play.
    """
    scale = evidence.best_scale(widened)
    start = scaled(widened, scale)
    old = [each.name for each in base.features]
    new = [each.name for each in widened.features if each not in base.features]

    refits = refit and bool(old)

    def fitted(blocks: list[Block]) -> tuple[Model, Model]:
        settings = FitSettings(base.link, ridge, evidence.jobs)
        fit = functools.partial(fit_model, start, blocks, settings, prior=start)
        return (fit(), fit(frozen=new)) if refits else (fit(frozen=old), start)

    gain = evidence.gain(*fitted(evidence.fitted))
    model, control = fitted(evidence.fitted + evidence.held_out)
    model, control = (scaled(each, 1 / scale) for each in (model, control))
    if refits:
        return as_stored(model), as_stored(control.with_features(base.features)), gain
    added = as_stored(model).weights[len(base.weights) :]
    return replace(model, weights=np.concatenate([base.weights, added])), base, gain


def detectable_elo(stats: MatchStats) -> float:
    """The gain that so many games would show, with the sequential test's error rates."""
    assert stats.sprt is not None
    normal = NormalDist()
    error = (stats.elo_high - stats.elo_low) / (2 * normal.inv_cdf(0.975))
    fixed_length = 2 * normal.inv_cdf(1 - ERROR_RATE) * error
    if stats.decision == "undecided" or stats.sprt.model != "logistic":
        return fixed_length
    return min(fixed_length, stats.sprt.elo1) if stats.sprt.elo1 > 0 else fixed_length
