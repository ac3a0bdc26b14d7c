"""How a page shows a feature's weights: on the board, as curves, or as a list."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evallearn.features import Feature
from evallearn.features.form import DOUBLING
from evallearn.models import Model
from evallearn.tools.reports.curves import Curve, curves
from evallearn.tools.reports.heat_maps import HeatMap, table_maps

_LISTED_WHOLE = 24  # entries
_LARGEST_LISTED = 9  # of a longer table
_SCALES = (
    f"It scales the score of the side ahead: -{DOUBLING} halves it, and +{DOUBLING} doubles it."
)


@dataclass(frozen=True)
class FeatureView:
    feature: Feature
    note: str = ""
    maps: Sequence[HeatMap] = ()
    curves: Sequence[Curve] = ()
    listed: Sequence[tuple[str, list[str]]] = ()  # an entry's name, and its weight in each phase


def feature_views(
    model: Model, features: Sequence[Feature], common: NDArray[np.bool_] | None = None
) -> list[FeatureView]:
    """A view of each of `features`, for the `weights` macro of parts.html.

    `common` marks the rows of the model's weights that occur often enough to be worth drawing.
    """
    drawn = model.weights.any(axis=1) & (True if common is None else common)
    parts = np.split(drawn, np.cumsum([each.size for each in model.features]))
    by_feature = dict(zip(model.features, parts, strict=False))
    views = [_view(model, each, by_feature[each]) for each in features]
    return [replace(x, note=f"{_SCALES} {x.note}") if x.feature.scales else x for x in views]


def _view(model: Model, feature: Feature, drawn: NDArray[np.bool_]) -> FeatureView:
    weights = model.form.used(model.weights_of(feature.name))
    if maps := table_maps(model, feature):
        note = f"Points above each table's mean, as {model.game.side_names[0]} sees the board."
        return FeatureView(feature, note, maps=maps)
    if charts := curves(feature, weights, drawn):
        return FeatureView(feature, curves=charts)
    entries, note = np.arange(feature.size), ""
    if feature.size > _LISTED_WHOLE:
        sizes = np.abs(weights).sum(axis=1) * drawn
        entries, note = np.argsort(-sizes, kind="stable")[:_LARGEST_LISTED], "Its largest weights:"
    largest = np.abs(weights[entries]).max()
    digits = min(max(1 - math.floor(math.log10(largest)), 0), 3) if largest else 0
    listed = [
        (feature.label(entry), [f"{weight:+z.{digits}f}" for weight in weights[entry]])
        for entry in entries.tolist()
    ]
    return FeatureView(feature, note, listed=listed)
