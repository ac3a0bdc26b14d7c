"""Fitting a model's weights to blocks of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import unknown_name
from evallearn.features import Feature
from evallearn.features.declaration import feature_offsets
from evallearn.features.form import MAX_WEIGHT, Floats
from evallearn.models import Model
from evallearn.training.solver.blocks import Block, row_count
from evallearn.training.solver.fit import FitSettings, Parameters, errors_by_game, fit_weights

_SMALLEST_TABLE = 32  # entries: a smaller feature has no ridge of its own
_PAIR_PULL = 20  # a row has hundreds of pairs, so each matters that much less


def free_entries(features: Sequence[Feature], frozen: str | Iterable[str]) -> NDArray[np.bool_]:
    """Which entries may move. `frozen` names features, sets, or weights: "material: pawn"."""
    sizes = [each.size for each in features]
    free = np.ones(sum(sizes), bool)
    for name in frozen.split(",") if isinstance(frozen, str) else frozen:
        owner, _, label = (part.strip() for part in name.partition(":"))
        chosen = [each for each in features if owner in (each.name, *each.sets)]
        if not chosen:
            known = [each.name for each in features]
            raise unknown_name("feature to freeze", owner, known)
        held = np.repeat([each in chosen for each in features], sizes)
        if label:
            labels = np.array([text for each in chosen for text in each.labels()])
            if label not in labels:
                raise unknown_name(f"weight of {owner}", label, labels[:100].tolist())
            held[held.copy()] = labels == label
        free &= ~held
    return free


def model_parameters(
    model: Model, frozen: str | Iterable[str] = (), prior: Model | None = None
) -> Parameters:
    """The ridge pulls toward `prior`, or else toward zero; then it spares the material."""
    known, sizes = () if prior is None else prior.features, [each.size for each in model.features]
    pulls = [
        _PAIR_PULL if each.pair else each.textbook is None or each in known
        for each in model.features
    ]
    target = 0 if prior is None else prior.with_features(model.features).weights
    owners = np.repeat(np.array([each.name for each in model.features], object), sizes).tolist()
    tables = {
        each.name: slice(first, first + each.size)
        for each, first in zip(model.features, feature_offsets(model.features), strict=False)
        if each.size >= _SMALLEST_TABLE
    }
    free, pulled = free_entries(model.features, frozen), np.repeat(pulls, sizes) * 1.0
    return Parameters(
        model.form, model.weights, free, pulled, target, model.weight_names, owners, tables=tables
    )


def with_weights(model: Model, weights: Floats) -> Model:
    """The model with other weights, cut to the range that the search can hold."""
    return replace(model, weights=np.clip(weights, -MAX_WEIGHT, MAX_WEIGHT))


def fit_model(
    start: Model, blocks: Sequence[Block], settings: FitSettings,
    frozen: str | Iterable[str] = (), prior: Model | None = None,
) -> Model:  # fmt: skip
    """`start` with its weights fitted to the blocks, but for the `frozen` ones."""
    weights = fit_weights(model_parameters(start, frozen, prior), blocks, settings)
    return replace(with_weights(start, weights), link="logistic")


def model_error(model: Model, blocks: Sequence[Block], jobs: int) -> float | None:
    """The mean squared error of the model's predicted result; None if there are no rows."""
    errors = errors_by_game(Parameters(model.form, model.weights), [model.weights], blocks, jobs)
    return float(errors.sum()) / row_count(blocks) if len(blocks) else None
