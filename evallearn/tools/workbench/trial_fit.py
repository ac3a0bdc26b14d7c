"""Fitting the features of a trial on top of its base."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from evallearn.models import Model
from evallearn.models.calibration import scaled
from evallearn.models.model import as_stored
from evallearn.tools.workbench.evidence import Evidence
from evallearn.training.fit import fit_model, model_parameters
from evallearn.training.solver.blocks import Block
from evallearn.training.solver.errors import StandardErrors
from evallearn.training.solver.fit import FitSettings

_WEIGHTS_SHOWN = 8


@dataclass(frozen=True)
class FitFigures:
    """What the fit of a trial found. Errors are standard errors, clustered by game."""

    games: int
    rows: int
    holdout_mse: float
    holdout_gain: float
    holdout_gain_error: float
    feature_gains: dict[str, list[float]]  # each new feature's own gain, and its error
    weights: dict[str, list[float]]  # the largest of the new ones, by phase
    weight_errors: dict[str, list[float | None]]


def fit_new_features(
    evidence: Evidence, base: Model, widened: Model, refit: bool, ridge: float
) -> tuple[Model, Model, FitFigures]:
    """The new model, its control, and the figures. Both are fitted at the labels' own scale.

    Once the gains are known, the holdout joins the other rows for the weights that will play.
    """
    scale = evidence.best_scale(widened)
    start, settings = scaled(widened, scale), FitSettings(base.link, ridge, evidence.jobs)
    old = [each.name for each in base.features]
    new = [each.name for each in widened.features if each not in base.features]
    refits = refit and bool(old)

    def fitted(blocks: list[Block], chosen: list[str]) -> Model:
        frozen = [name for name in new if name not in chosen] + ([] if refits else old)
        return fit_model(start, blocks, settings, frozen, start) if chosen or refits else start

    gain_of = functools.partial(evidence.gain, control=fitted(evidence.fitted, []))
    gain = gain_of(fitted(evidence.fitted, new))
    own = {x: gain_of(fitted(evidence.fitted, [x])) if len(new) > 1 else gain for x in new}
    blocks = evidence.fitted + evidence.held_out
    best = fitted(blocks, new)
    added_only = replace(model_parameters(best, old, start), owners=())
    units = np.repeat(
        [1 if x.scales else scale for x in best.features], [x.size for x in best.features]
    )
    errors = StandardErrors.measure(added_only, blocks, settings).errors / units[:, None]
    model = as_stored(scaled(best, 1 / scale))
    if refits:
        control = as_stored(scaled(fitted(blocks, []), 1 / scale).with_features(base.features))
    else:
        added = model.weights[len(base.weights) :]
        model, control = replace(model, weights=np.concatenate([base.weights, added])), base

    sizes = np.abs(model.weights[len(base.weights) :]).sum(axis=1)
    largest = len(base.weights) + np.sort(np.argsort(-sizes, kind="stable")[:_WEIGHTS_SHOWN])
    names, used = model.weight_names(), model.form.used(model.weights)
    return model, control, FitFigures(
        evidence.games, sum(map(len, blocks)), gain.control_mse, gain.share, gain.error,
        {name: [each.share, each.error] for name, each in own.items()},
        {names[row]: used[row].tolist() for row in largest},
        {names[row]: [None if np.isnan(x) else x for x in errors[row].tolist()] for row in largest},
    )  # fmt: skip
