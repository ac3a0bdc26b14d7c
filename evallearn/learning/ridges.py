"""Choosing the ridge for each size of table, from games that the fit has not seen.

A few dense features need a strong ridge and huge sparse tables often a weak one, by amounts that
differ between games. So now and then, before a new generation joins the window, the last fit is
repeated with one size's ridge changed. It stays so if the new games are clearly better predicted.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evallearn.features import Feature
from evallearn.features.form import Floats
from evallearn.models import Model
from evallearn.training.fit import model_parameters, with_weights
from evallearn.training.solver.blocks import Block
from evallearn.training.solver.fit import FitSettings, fit_weights

Ridges = dict[str, float]  # by size of table

PRIOR = "prior"  # in place of a size, for the features of a model that the fit is pulled toward

_MEDIUM, _LARGE = 32, 1024  # the fewest entries of each
_FIRST_RIDGE, _WEAKEST, _STRONGEST = 120.0, 0.4, 1080.0
_STRONGEST_PRIOR = 90_000.0  # it may know far more than the rows do
_FACTOR = 3.0
_CLEAR = 2.0  # standard errors
_TRIAL_STEPS = 3
_TRIAL_EVERY = 5  # generations: a trial costs a fit, which a short run can ill afford


def size_of(feature: Feature) -> str:
    return "small" if feature.size < _MEDIUM else "medium" if feature.size < _LARGE else "large"


def group_of(feature: Feature, prior: Model | None) -> str:
    """Which ridge a feature has. Dense features outweigh any prior, so theirs is never tuned."""
    is_known = prior is not None and feature in prior.features
    return PRIOR if is_known and feature.size >= _MEDIUM else size_of(feature)


def first_ridges(model: Model, fixed: float | None) -> Ridges:
    """A ridge for each size of table that the model has, the largest first. Material has none."""
    pulled = sorted((x for x in model.features if x.textbook is None), key=lambda x: -x.size)
    return dict.fromkeys(map(size_of, pulled), _FIRST_RIDGE if fixed is None else fixed)


def fit_with(
    ridges: Ridges, start: Model, blocks: Sequence[Block], settings: FitSettings,
    prior: Model | None = None,
) -> Model:  # fmt: skip
    """`start` with its weights fitted to the blocks, under these ridges."""
    parameters, sizes = model_parameters(start, (), prior), [x.size for x in start.features]
    by_entry = np.repeat([ridges.get(group_of(x, prior), 0) for x in start.features], sizes)
    pulled: Any = parameters.pulled * by_entry  # it multiplies the ridge of the settings
    weights = fit_weights(replace(parameters, pulled=pulled), blocks, replace(settings, ridge=1))
    return replace(with_weights(start, weights), link=settings.link)


def size_on_trial(ridges: Ridges, history: Sequence[Mapping[str, Any]]) -> str | None:
    """The sizes take turns. Trials are rare, but one that moved a ridge is followed by another."""
    has_moved = len(history) > 1 and history[-2].get("ridges", ridges) != ridges
    is_due = bool(history) and len(history) % _TRIAL_EVERY == 0
    if not ridges or not (is_due or has_moved):
        return None
    return list(ridges)[(len(history) + 1) % len(ridges)]  # the largest is first


def try_other_ridges(
    ridges: Ridges, size: str, model: Model, window: Sequence[Block], unseen: Sequence[Block],
    settings: FitSettings, prior: Model | None = None,
) -> Ridges:  # fmt: skip
    """The ridges, with one moved for as long as that helps. `model` was fitted to `window`."""
    settings, errors = replace(settings, max_steps=_TRIAL_STEPS), _errors_by_game(model, unseen)
    strongest = _STRONGEST_PRIOR if size == PRIOR else _STRONGEST
    for factor in 1 / _FACTOR, _FACTOR:
        before, evidence = ridges, 0.0
        while _WEAKEST <= (ridge := ridges[size] * factor) <= strongest:
            refitted = fit_with(ridges | {size: ridge}, model, window, settings, prior)
            new_errors = _errors_by_game(refitted, unseen)
            evidence = _standard_errors(errors - new_errors)
            if evidence < _CLEAR:
                break
            ridges, model, errors = ridges | {size: ridge}, refitted, new_errors
        if ridges != before or evidence > -_CLEAR:  # a stronger one is tried only if this harmed
            break
    return ridges


def _errors_by_game(model: Model, blocks: Sequence[Block]) -> Floats:
    """Each game's summed squared error. Games are independent, and their positions are not."""
    return np.concatenate(
        [np.bincount(x.games, (model.predict_rows(x.rows) - x.labels) ** 2) for x in blocks]
    )


def _standard_errors(gains: Floats) -> float:
    """By how many of them the gains' sum is above zero."""
    return float(gains.sum() / (np.linalg.norm(gains) or 1))
