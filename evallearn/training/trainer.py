"""`train`: from datasets to a model."""

import time
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from evallearn.display import html_table
from evallearn.errors import DataWarning, InputError, require_range
from evallearn.features.registry import FeatureChoice
from evallearn.fitting.form import Floats
from evallearn.games import Game
from evallearn.models import Model
from evallearn.models.model import as_stored
from evallearn.models.opening import open_model
from evallearn.native.threads import job_count
from evallearn.progress import progress_bar
from evallearn.search.rollouts import RolloutPolicy
from evallearn.storage import PathLike
from evallearn.training.centring import centre_tables, find_ties
from evallearn.training.fit import DEFAULT_RIDGE, fit_model, free_entries, load_solver, model_error
from evallearn.training.health import Health, too_few_rows
from evallearn.training.labels import DEFAULT_LAMBDA, DEFAULT_ROLLOUTS, Labelling
from evallearn.training.memory import DEFAULT_MEMORY, Budget
from evallearn.training.reading import DatasetChoice, open_datasets, read_rows
from evallearn.training.rows import RowMaker
from evallearn.training.uncertainty import Uncertainty, model_uncertainty


class _Weights(Protocol):
    @property
    def weight_count(self) -> int: ...


W = TypeVar("W", bound=_Weights)


@dataclass(frozen=True)
class TrainResult(Generic[W]):
    model: W  # a Model; or TunedWeights, from a file of coefficients
    rows: int  # those fitted
    holdout_rows: int
    train_mse: float
    holdout_mse: float | None
    fit_seconds: float  # of the fit alone, without reading or extraction
    warnings: list[str]
    uncertainty: Uncertainty | None = None  # with `errors=True`

    def to_json(self) -> dict[str, Any]:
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


def frozen_names(freeze: str | Iterable[str], has_values: bool) -> list[str]:
    names = [name.strip() for name in (freeze.split(",") if isinstance(freeze, str) else freeze)]
    if any(names) and not has_values:
        raise InputError("frozen weights need values: name a model to start from, or a prior")
    return [name for name in names if name]


def _default_ridge(labelling: Labelling, health: Health) -> float:
    """Rows that share their noise count for less, so the ridge is raised to match."""
    others_in_game = max(health.rows / health.games - 1, 0)
    sharing = labelling.shared_noise(health.has_scores)
    return round(DEFAULT_RIDGE * (1 + sharing * others_in_game), 0)


def train(
    datasets: DatasetChoice,
    *,
    game: str | Game | None = None,
    features: FeatureChoice | None = None,
    method: str = "logistic",
    label: str = "td",
    ridge: float | None = None,
    holdout: float = 0.1,
    quiet_only: bool = True,
    start: Model | PathLike | None = None,
    freeze: str | Iterable[str] = (),
    prior: Model | PathLike | None = None,
    centre: bool = True,
    errors: bool = False,
    td_lambda: float = DEFAULT_LAMBDA,
    rollouts: int = DEFAULT_ROLLOUTS,
    rollout_model: Model | PathLike | None = None,
    rollout_cutoff: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    memory: str | float = DEFAULT_MEMORY,
    progress: bool = False,
) -> TrainResult[Model]:
    """Fit a model to datasets, or to PGN, PDN or labelled files. Save it with `result.model.save`.

    `label` may be a blend, such as "outcome:0.3,score:0.7". `holdout` is the share of the games
    that is kept out of the fit. The fit begins at `start`, or else at `prior`, whose features are
    then the default. `freeze` names features, or weights such as "material: pawn", that stay as
    they begin; the ridge pulls the others toward `prior`. `errors` fills `result.uncertainty`.
    The default ridge grows with the number of rows that share one game's luck.
    Rows that do not fit in `memory` wait in a temporary file.
    Doubts about the data are raised as `DataWarning`s, and listed in the result.
    """
    threads = job_count(jobs)
    budget, sources = Budget.of(memory, threads), open_datasets(datasets, game)
    rules = sources[0].game
    require_range("ridge", ridge or 0, 0)
    target, begun, guide = (
        None if each is None else open_model(each, rules) for each in (prior, start, rollout_model)
    )
    frozen = frozen_names(freeze, (begun or target) is not None)
    model = begun or target or Model.zeros(rules, features)
    if features is not None or not model.features:
        model = model.with_features("default" if features is None else features)
    free = free_entries(model, frozen)
    policy = RolloutPolicy(guide, cutoff=rollout_cutoff)
    labelling = Labelling(label, td_lambda, rollouts, policy, seed)
    maker = RowMaker(rules, model.features, labelling, quiet_only, holdout, seed)
    load_solver(method)
    resources: dict[str, Any] = {"prior": target, "jobs": threads, "memory": budget.solver}

    with read_rows(sources, maker, budget, progress) as rows:
        ridge = _default_ridge(labelling, rows.health) if ridge is None else ridge
        settings: dict[str, Any] = {"method": method, "ridge": ridge, "frozen": frozen}
        began = time.perf_counter()
        with progress_bar(progress, None, "pass", "fit") as bar:
            model = fit_model(model, rows.fitted, **settings, **resources, on_pass=bar.update)
        fit_seconds = time.perf_counter() - began
        problems = rows.health.problems()
        problems += too_few_rows(rows.fitted.rows, int(np.count_nonzero(model.weights[free])))
        ties = find_ties(model, rows.health.boards(), free) if centre else []
        model = as_stored(centre_tables(as_stored(model), ties))
        train_mse = model_error(model, rows.fitted, threads) or 0.0
        holdout_mse = model_error(model, rows.held_out, threads)
        uncertainty = None
        if errors:
            uncertainty = model_uncertainty(model, rows.fitted, **settings, **resources, ties=ties)

    for problem in problems:
        warnings.warn(problem, DataWarning, stacklevel=2)
    provenance = {
        "made_by": "train",
        "datasets": [source.path.resolve().name for source in sources],
        "digest": str(rows.digest),
        **settings,
        **labelling.describe(),
        "start": begun and begun.fingerprint,
        "prior": target and target.fingerprint,
        "holdout": holdout,
        "quiet_only": quiet_only,
        "seed": seed,
        "rows": rows.fitted.rows,
        "train_mse": train_mse,
        "holdout_mse": holdout_mse,
        "health": rows.health.summary(),
    }
    return TrainResult(
        replace(model, provenance=provenance), rows.fitted.rows, rows.held_out.rows, train_mse,
        holdout_mse, fit_seconds, problems, uncertainty,
    )  # fmt: skip


def weight_errors(
    model: Model,
    datasets: DatasetChoice,
    *,
    contrasts: Floats | None = None,
    jobs: int | None = None,
    memory: str | float = DEFAULT_MEMORY,
    progress: bool = False,
) -> Uncertainty:
    """The model's weights with tables centred, and how well these games determine them.

    The method, the label and the ridge are those in the model's provenance. Each of
    `contrasts` is shaped like the weights; the error of its product with them is given too.
    """
    threads, made = job_count(jobs), model.provenance
    budget, sources = Budget.of(memory, threads), open_datasets(datasets, model.game)
    open_model(model, sources[0].game)
    labelling = Labelling(made.get("label", "td"), made.get("lambda", DEFAULT_LAMBDA))
    maker = RowMaker(model.game, model.features, labelling, made.get("quiet_only", True))
    frozen = made.get("frozen", ())
    with read_rows(sources, maker, budget, progress) as rows:
        ties = find_ties(model, rows.health.boards(), free_entries(model, frozen))
        return model_uncertainty(
            centre_tables(model, ties), rows.fitted, method=made.get("method", model.link),
            ridge=made.get("ridge", DEFAULT_RIDGE), jobs=threads, frozen=frozen,
            memory=budget.solver, ties=ties, contrasts=contrasts,
        )  # fmt: skip
