"""How a page shows a feature's weights: on the board, as curves, or as a list."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evallearn.features import Feature
from evallearn.features.declaration import feature_offsets
from evallearn.features.form import DOUBLING, SCALE, Floats
from evallearn.models import Model
from evallearn.tools.reports.curves import Curve, curves
from evallearn.tools.reports.heat_maps import HeatMap, table_maps
from evallearn.training.solver.blocks import Block

_LISTED_WHOLE = 24  # entries
_LARGEST_LISTED = 9  # of a longer table
_BANDS = "Bands are 95% intervals from the games looked at, with every other weight held fixed."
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
    model: Model,
    features: Sequence[Feature],
    common: NDArray[np.bool_] | None = None,
    rows: Block | None = None,
) -> list[FeatureView]:
    """A view of each of `features`, for the `weights` macro of parts.html.

    `common` marks the rows of the model's weights that occur often enough to be worth drawing.
    With labelled `rows`, each curve gets a band: how well those rows alone determine it.
    """
    drawn = model.weights.any(axis=1) & (True if common is None else common)
    parts = np.split(drawn, np.cumsum([each.size for each in model.features]))
    by_feature = dict(zip(model.features, parts, strict=False))
    views = [_view(model, each, by_feature[each], rows) for each in features]
    return [replace(x, note=f"{_SCALES} {x.note}") if x.feature.scales else x for x in views]


def _errors(model: Model, feature: Feature, rows: Block) -> Floats:
    """Each weight's standard error by itself, clustered by game."""
    first = feature_offsets(model.features)[model.features.index(feature)]
    predicted, known = model.predict_rows(rows.rows), np.isfinite(rows.labels)
    values, shares = rows.rows.entries()[:, first : first + feature.size], rows.rows.phases
    errors = np.full((feature.size, 2), np.nan)
    for phase, share in enumerate((shares * known, (1 - shares) * known)):
        slopes = share * np.nan_to_num(predicted - rows.labels)
        by_game = csr_array((slopes, (rows.games, np.arange(len(rows))))) @ values
        curvature = (share**2 * predicted * (1 - predicted)) @ values.power(2)
        spread = SCALE * np.sqrt(by_game.power(2).sum(axis=0))
        np.divide(spread, curvature, out=errors[:, phase], where=curvature > 0)
    return model.form.used(errors)


def _view(
    model: Model, feature: Feature, drawn: NDArray[np.bool_], rows: Block | None
) -> FeatureView:
    weights = model.form.used(model.weights_of(feature.name))
    if maps := table_maps(model, feature):
        note = f"Points above each table's mean, as {model.game.side_names[0]} sees the board."
        return FeatureView(feature, note, maps=maps)
    if charts := curves(feature, weights, drawn):
        if rows is None or feature.scales:
            return FeatureView(feature, curves=charts)
        banded = curves(feature, weights, drawn, _errors(model, feature, rows))
        return FeatureView(feature, _BANDS, curves=banded)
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
