"""The steps that every fit for a user takes, whether its rows came from games or coefficients."""

import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np

from evallearn.display import html_table
from evallearn.errors import DataWarning, InputError
from evallearn.fitting.blocks import Split
from evallearn.fitting.fit import FitSettings, Parameters, fit_weights
from evallearn.fitting.form import Floats
from evallearn.formats.tuned import DEFAULT_SCALE, TunedWeights
from evallearn.models import Model
from evallearn.training.uncertainty import Uncertainty

_ROWS_PER_WEIGHT = 5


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
    doubts: Callable[[Floats], list[str]], tidy: Callable[[Floats], Floats] = np.asarray,
) -> tuple[Floats, TrainResult[Any]]:  # fmt: skip
    """Fit, `tidy` the weights, measure them, and warn of the `doubts` that they leave.

    The caller puts in the result's model.
    """
    settings.load_solver()
    began = time.perf_counter()
    weights = fit_weights(start, rows.fitted, settings)
    seconds = time.perf_counter() - began
    found, uncertainty = replace(start, weights=tidy(weights)), None
    problems = doubts(found.weights)
    count = np.count_nonzero(start.form.used(weights)[start.free])
    if rows.fitted.rows < _ROWS_PER_WEIGHT * count:
        advice = "add games, or choose fewer features"
        problems.append(f"{rows.fitted.rows:,} rows are few for {count:,} weights; {advice}")
    start_mse, start_holdout_mse, train_mse, holdout_mse = (
        settings.objective(blocks).mean_squared_error(each.weights / each.form.scale)
        for each in (start, found)
        for blocks in (rows.fitted, rows.held_out)
    )
    if errors:
        uncertainty = Uncertainty.measure(found, rows.fitted, settings, None, rows.shared_numbers)
    return found.weights, TrainResult[Any](
        None, rows.fitted.rows, rows.held_out.rows, train_mse or 0.0, holdout_mse, seconds,
        warn_of(problems, 4), uncertainty, start_mse, start_holdout_mse,
    )  # fmt: skip
