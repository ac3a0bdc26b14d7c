"""The steps that every fit for a user takes, whether its rows came from games or coefficients."""

import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np

from evallearn.display import html_table
from evallearn.errors import DataWarning, InputError, argument
from evallearn.features.form import Floats
from evallearn.formats.tuned import DEFAULT_SCALE, TunedWeights
from evallearn.models import Model
from evallearn.training.ridges import choose_ridges, is_clear
from evallearn.training.solver.blocks import Block, Split, row_count, sample_of
from evallearn.training.solver.fit import (
    SMALL,
    FitSettings,
    Parameters,
    errors_by_game,
    fit_weights,
)
from evallearn.training.uncertainty import Uncertainty

_MEASURED_TERMS = 4e8  # beyond these, an error is measured on a sample
_ROWS_PER_WEIGHT = 5
_NO_GAIN = (
    "these data do not improve on the starting weights, so those are kept unchanged: no fit "
    "clearly predicts unseen games better; add games"
)
_WORSE = (
    "the new weights predict the held-out games worse than the starting ones; "
    "leave out {ridge}, or add games"
)


W = TypeVar("W", bound=Model | TunedWeights)


@dataclass(frozen=True)
class TrainResult(Generic[W]):
    """What `train` and `tune` return.

    Attributes:
        model: A `Model`; `TunedWeights`, from coefficients; or a function of a position, from an
            estimator that is not linear.
        rows: How many rows were fitted.
        holdout_rows: How many were held out.
        train_mse: The mean squared error of the predicted result, on the fitted rows.
        holdout_mse: The same on the rows held out, or None if there are none.
        fit_seconds: The time of the fit alone, without reading or extraction.
        warnings: Doubts about the data.
        uncertainty: The standard errors, with `errors=True`.
        start_mse: The error of the starting weights, on the fitted rows.
        start_holdout_mse: The same on the rows held out, or None if there are none.
        scale: The score in the data that was taken to mean odds of ten to one.
        dropped: How many positions gave no row, by cause.
        clamped_phases: How many rows of coefficients had a phase above the full one.
        ridge: The ridge of the fit; if it was chosen, that of the weights outside tables. None for
            an estimator, or if the starting weights were kept.
        ridges: If they were chosen, the ridge of each table.
        guesses: What was assumed of each file of labelled positions.
    """

    model: W
    rows: int
    holdout_rows: int
    train_mse: float
    holdout_mse: float | None
    fit_seconds: float
    warnings: list[str]
    uncertainty: Uncertainty | None = None
    start_mse: float | None = None
    start_holdout_mse: float | None = None
    scale: float = DEFAULT_SCALE
    dropped: dict[str, int] = field(default_factory=dict)
    clamped_phases: int = 0
    ridge: float | None = None
    ridges: dict[str, float] = field(default_factory=dict)
    guesses: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """The figures, as `train --json` prints them."""
        fields = {name: x for name, x in vars(self).items() if name not in ("model", "uncertainty")}
        errors = {} if self.uncertainty is None else {"uncertainty": self.uncertainty.to_json()}
        return fields | {"weights": self.model.weight_count} | errors

    def _repr_html_(self) -> str:
        figures = [
            (name, f"{value:.5g}" if isinstance(value, float) else f"{value:,}")
            for name, value in self.to_json().items()
            if isinstance(value, int | float)
        ]
        return html_table("Fit", figures) + getattr(self.model, "_repr_html_", str)()


def fit_figures(result: TrainResult[Any]) -> dict[str, Any]:
    """What a provenance says of its fit."""
    names = "rows", "train_mse", "holdout_mse", "start_mse", "start_holdout_mse", "dropped"
    return {name: vars(result)[name] for name in ("ridge", "ridges", *names, "warnings")}


def frozen_names(freeze: str | Iterable[str], has_values: bool) -> list[str]:
    names = [name.strip() for name in (freeze.split(",") if isinstance(freeze, str) else freeze)]
    if any(names) and not has_values:
        raise InputError("frozen weights need values: name a model to start from, or a prior")
    return [name for name in names if name]


def warn_of(problems: list[str]) -> list[str]:
    for problem in problems:
        warnings.warn(problem, DataWarning, stacklevel=4)
    return problems


@dataclass(frozen=True)
class FitTask:
    """A fit, and what to do around it.

    Attributes:
        chooses_ridge: Whether the ridge of the settings is replaced by cross-validation.
        has_start: Whether the starting weights are worth keeping, if no fit beats them.
        rows_per_game: How many rows are assumed to share a game, if the games are not known.
        polish: Post-processes the fitted weights.
        doubts: Returns warnings about the weights, or refuses them.
    """

    start: Parameters
    settings: FitSettings
    chooses_ridge: bool
    has_start: bool
    rows_per_game: float
    polish: Callable[[Floats, FitSettings], Floats]
    doubts: Callable[[Any], list[str]]


def run_fit(task: FitTask, rows: Split, errors: bool) -> tuple[Floats, TrainResult[Any]]:
    """Choose the ridges, fit and polish the weights, measure their errors, and emit warnings.

    The holdout is only measured: it chooses nothing. The caller puts in the result's model.
    """
    start, settings, ridges = task.start, task.settings, {}
    settings.load_solver()
    began, keeps_start = time.perf_counter(), False
    if task.chooses_ridge:
        choice = choose_ridges(start, rows.fitted, settings, task.has_start, task.rows_per_game)
        settings, ridges = replace(settings, ridge=choice.ridges), dict(choice.ridges)
        keeps_start = task.has_start and not choice.beats_start
    fitted = start.weights if keeps_start else fit_weights(start, rows.fitted, settings)
    seconds = time.perf_counter() - began
    weights = fitted if keeps_start else task.polish(fitted, settings)

    def measure(blocks: Sequence[Block]) -> tuple[float | None, float | None, bool]:
        sample = sample_of(blocks, _MEASURED_TERMS)
        new, old = errors_by_game(start, [weights, start.weights], sample, settings.jobs)
        means = (float(x.sum()) / row_count(sample) if len(sample) else None for x in (new, old))
        return next(means), next(means), is_clear(new - old)

    train_mse, start_mse, _ = measure(rows.fitted)
    holdout_mse, start_holdout_mse, is_worse = measure(rows.held_out)
    problems = task.doubts(weights)
    if is_worse and task.has_start:
        problems.append(_WORSE.format(ridge=argument("ridge")))
    if keeps_start:
        problems.append(_NO_GAIN)
    else:
        problems += _size_problems(start, fitted, row_count(rows.fitted))
    found, uncertainty = replace(start, weights=weights), None
    if errors:
        uncertainty = Uncertainty.measure(found, rows.fitted, settings, None, task.rows_per_game)
    ridge = settings.ridge[SMALL] if isinstance(settings.ridge, Mapping) else settings.ridge
    return weights, TrainResult[Any](
        None, row_count(rows.fitted), row_count(rows.held_out), train_mse or 0.0, holdout_mse,
        seconds, warn_of(problems), uncertainty, start_mse, start_holdout_mse,
        ridge=None if keeps_start else ridge, ridges=ridges,
    )  # fmt: skip


def _size_problems(start: Parameters, fitted: Floats, rows: int) -> list[str]:
    count = np.count_nonzero(start.form.used(fitted)[start.free])
    if rows >= _ROWS_PER_WEIGHT * count:
        return []
    return [f"{rows:,} rows are few for {count:,} weights; add games, or choose fewer features"]
