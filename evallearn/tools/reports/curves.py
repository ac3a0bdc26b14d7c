"""A table along an ordered axis, such as mobility or a rank, as small line charts.

A model has dozens of them, which matplotlib would take seconds to draw. So they are laid out here,
and parts.html writes them as SVG.
"""

import itertools
import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.features import Feature
from evallearn.features.declaration import Axis
from evallearn.features.form import Floats
from evallearn.matches.stats import Z_95

_WIDTH, _HEIGHT = 180, 90  # as parts.html expects
_SHORTEST_AXIS, _LONGEST_AXIS = 3, 64
_MOST_CURVES = 16  # of one feature
_MOST_X_TICKS = 8
_NUMBERED = re.compile(r"(\D*?)(-?\d+)(\D*)")


@dataclass(frozen=True)
class Tick:
    place: float
    text: str


@dataclass(frozen=True)
class Point:
    x: float
    y: float  # downward, as in SVG
    text: str


@dataclass(frozen=True)
class Curve:
    title: str
    lines: list[list[Point]]  # one for each phase
    bands: list[str]  # for each line, the corners of its 95% band
    x_ticks: list[Tick]
    y_ticks: list[Tick]


def curves(
    feature: Feature, weights: Floats, seen: NDArray[np.bool_], errors: Floats | None = None
) -> list[Curve]:
    """A chart for each row of the table, all on one scale; none without an ordered axis.

    `weights` and `errors` have a column for each phase. Entries that are not `seen` are left out.
    """
    ordered = [place for place, axis in enumerate(feature.axes) if _is_ordered(axis)]
    if not ordered or not seen.any():
        return []
    along = max(reversed(ordered), key=lambda place: feature.shape[place])
    if feature.size > _MOST_CURVES * feature.shape[along]:
        return []
    others = [_names(axis) for axis in feature.axes]
    steps = others.pop(along)
    rows = np.moveaxis(np.arange(feature.size).reshape(feature.shape), along, -1)
    rows = rows.reshape(-1, len(steps))
    levels = _levels(weights[seen])

    def height(weight: float) -> float:
        return round(_HEIGHT * (levels[-1] - weight) / (levels[-1] - levels[0]), 1)

    def curve(title: str, row: NDArray[np.intp]) -> Curve:
        shown = np.flatnonzero(seen[row]).tolist()
        span = range(shown[0], shown[-1] + 1)
        across = {x: round(_WIDTH * (x - span[0] + 0.5) / len(span), 1) for x in span}
        lines = [
            [Point(across[x], height(phase[x]), f"{steps[x]}: {phase[x]:+.1f}") for x in shown]
            for phase in weights[row].T.tolist()
        ]
        bands = []
        for phase, error in zip(
            weights[row].T, () if errors is None else errors[row].T, strict=False
        ):
            known = [x for x in shown if np.isfinite(error[x])]
            edges = [(x, sign) for sign in (1, -1) for x in known[::sign]]
            ends = ((x, height(phase[x] + sign * Z_95 * error[x])) for x, sign in edges)
            bands.append(" ".join(f"{across[x]},{min(max(y, 0), _HEIGHT)}" for x, y in ends))
        labelled = span[:: math.ceil(len(span) / _MOST_X_TICKS)]
        x_ticks = [Tick(across[x], _tick_text(steps[x])) for x in labelled]
        return Curve(title, lines, bands, x_ticks, [Tick(height(y), f"{y:zg}") for y in levels])

    unit = _unit(steps)
    titles = (", ".join(filter(None, [*parts, unit])) for parts in itertools.product(*others))
    return [curve(title, row) for title, row in zip(titles, rows, strict=True) if seen[row].any()]


def _names(axis: Axis) -> tuple[str, ...]:
    return tuple(map(str, range(axis))) if isinstance(axis, int) else axis


def _is_ordered(axis: Axis) -> bool:
    """Whether its names count up or down, as "rank 2", "rank 3" do. One may have no number."""
    names = _names(axis)
    numbered = [found for name in names if (found := _NUMBERED.fullmatch(name))]
    rises = np.diff([int(found[2]) for found in numbered])
    return (
        max(_SHORTEST_AXIS, len(names) - 1) <= len(numbered) <= _LONGEST_AXIS
        and len({(found[1], found[3]) for found in numbered}) == 1
        and bool((rises > 0).all() or (rises < 0).all())
    )


def _tick_text(name: str) -> str:
    found = _NUMBERED.fullmatch(name)
    return found[2] if found else name[:5]


def _unit(names: tuple[str, ...]) -> str:
    """Such as "rank n": the words that the names of an ordered axis share."""
    found = next(filter(None, map(_NUMBERED.fullmatch, names)))
    return f"{found[1]}n{found[3]}" if found[1] or found[3] else ""


def _levels(weights: Floats) -> list[float]:
    """Round numbers for the grid lines, which take in zero and every weight."""
    from matplotlib.ticker import MaxNLocator

    low, high = min(weights.min(), 0), max(weights.max(), 0)
    locator = MaxNLocator(5, steps=[1, 2, 5, 10])
    return [round(float(y), 9) for y in locator.tick_values(low, high if high > low else 1)]
