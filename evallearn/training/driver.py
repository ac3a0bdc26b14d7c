"""The steps that every fit for a user takes, whether its rows came from games or coefficients."""

import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np

from evallearn.display import html_table
from evallearn.errors import DataWarning, InputError, argument
from evallearn.features.form import Floats
from evallearn.formats.tuned import DEFAULT_SCALE, TunedWeights
from evallearn.models import Model
from evallearn.training.regularisation import helpful_ridges
from evallearn.training.solver.blocks import BlockStore, Split
from evallearn.training.solver.fit import FitSettings, Parameters, fit_weights
from evallearn.training.uncertainty import Uncertainty

_ROWS_PER_WEIGHT = 5
_NO_GAIN = (
    "these data do not improve on the starting weights, so those are kept unchanged: no fit "
    "clearly predicts unseen games better; add games"
)
_WORSE = (
    "the new weights predict the held-out games worse than the starting ones; "
    "leave out {ridge}, so that it is chosen from unseen games"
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
        ridge: The ridge of the fit. None for an estimator, or if the starting weights were kept.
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
    return {name: vars(result)[name] for name in names}


def frozen_names(freeze: str | Iterable[str], has_values: bool) -> list[str]:
    names = [name.strip() for name in (freeze.split(",") if isinstance(freeze, str) else freeze)]
    if any(names) and not has_values:
        raise InputError("frozen weights need values: name a model to start from, or a prior")
    return [name for name in names if name]


def warn_of(problems: list[str], stacklevel: int = 3) -> list[str]:
    for problem in problems:
        warnings.warn(problem, DataWarning, stacklevel=stacklevel)
    return problems


def run_fit(
    start: Parameters, rows: Split, settings: FitSettings, errors: bool,
    doubts: Callable[[Floats], list[str]], tidy: Callable[[Floats, FitSettings], Floats],
    *, has_start: bool, choose_ridge: bool,
) -> tuple[Floats, TrainResult[Any]]:  # fmt: skip
    """Fit, `tidy` the weights, measure them, and warn of the `doubts` that they leave.

    With `choose_ridge`, the ridge of the settings is only the weakest, and the start comes back
    unless a fit beats it on unseen games. The caller puts in the result's model.
    """

    def error(weights: Floats, blocks: BlockStore) -> float | None:
        return settings.objective(blocks).mean_squared_error(weights / start.form.scale)

    settings.load_solver()
    start_holdout_mse, began = error(start.weights, rows.held_out), time.perf_counter()
    ridge: float | None
    for ridge in helpful_ridges(start, rows, settings) if choose_ridge else [settings.ridge]:
        chosen = replace(settings, ridge=ridge)
        fitted = fit_weights(start, rows.fitted, chosen)
        seconds = time.perf_counter() - began
        weights = tidy(fitted, chosen)
        holdout_mse = error(weights, rows.held_out)
        is_worse = (holdout_mse or 0) > (start_holdout_mse or 0)
        if not (choose_ridge and is_worse):
            problems = doubts(weights) + _size_problems(start, fitted, rows)
            if is_worse and has_start:
                problems.append(_WORSE.format(ridge=argument("ridge")))
            break
    else:
        ridge, chosen, weights, holdout_mse = None, settings, start.weights, start_holdout_mse
        seconds, problems = time.perf_counter() - began, [*doubts(weights), _NO_GAIN]
    found, uncertainty = replace(start, weights=weights), None
    if errors:
        uncertainty = Uncertainty.measure(found, rows.fitted, chosen, None, rows.shared_numbers)
    return weights, TrainResult[Any](
        None, rows.fitted.rows, rows.held_out.rows, error(weights, rows.fitted) or 0.0,
        holdout_mse, seconds, warn_of(problems, 4), uncertainty,
        error(start.weights, rows.fitted), start_holdout_mse, ridge=ridge,
    )  # fmt: skip


def _size_problems(start: Parameters, fitted: Floats, rows: Split) -> list[str]:
    count = np.count_nonzero(start.form.used(fitted)[start.free])
    if rows.fitted.rows >= _ROWS_PER_WEIGHT * count:
        return []
    advice = "add games, or choose fewer features"
    return [f"{rows.fitted.rows:,} rows are few for {count:,} weights; {advice}"]
