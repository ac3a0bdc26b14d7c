"""A model's tables of squares, laid out on the game's board."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evallearn.features import Feature
from evallearn.models import Model

_MOST_TABLES = 12  # of one feature, for one phase
_SHADES = 32  # of each colour
_LEAST_RANGE = 10  # points: a flatter table stays pale


@dataclass(frozen=True)
class Cell:
    square: str  # empty for a gap in the grid
    text: str = ""
    colour: str = "transparent"
    is_dark: bool = False


@dataclass(frozen=True)
class HeatMap:
    title: str
    rows: list[list[Cell]]


def table_maps(model: Model, feature: Feature) -> list[HeatMap]:
    """A feature's maps, if its last axis names squares of `Game.grid`."""
    squares = {name for row in model.game.grid for name in row if name}
    is_on_board = (
        feature.axes
        and not isinstance(feature.axes[-1], int)
        and set(feature.axes[-1]) <= squares
        and 2 * feature.shape[-1] >= len(squares)
        and feature.size <= _MOST_TABLES * feature.shape[-1]
    )
    return list(_maps(model, feature)) if is_on_board else []


def _maps(model: Model, feature: Feature) -> Iterator[HeatMap]:
    names = feature.axes[-1]
    assert not isinstance(names, int)
    phases = model.form.columns if model.form.tapered else ("",)
    tables = model.weights_of(feature.name).reshape(-1, len(names), 2)
    for number, (phase, title) in itertools.product(range(len(tables)), enumerate(phases)):
        seen = tables[number].any(axis=1)  # a pawn never stands on its back rank
        centred = tables[number] - (tables[number, seen].mean(axis=0) if seen.any() else 0)
        reach = max(np.abs(centred[seen]).max(initial=0), _LEAST_RANGE)
        values = {x: float(centred[place, phase]) for place, x in enumerate(names) if seen[place]}
        owner = feature.label(number * len(names)).removesuffix(names[0]).strip()
        rows = [[_cell(x, values, reach) for x in row] for row in model.game.grid]
        yield HeatMap(", ".join(filter(None, [owner, title])), rows)


@functools.cache
def _palette() -> list[str]:
    from matplotlib import colormaps, colors

    return list(map(colors.to_hex, colormaps["RdBu"](np.linspace(0.1, 0.9, 2 * _SHADES + 1))))


def _cell(square: str, values: dict[str, float], reach: float) -> Cell:
    if square not in values:
        return Cell(square)
    share = values[square] / reach
    colour = _palette()[round((1 + share) * _SHADES)]
    return Cell(square, str(round(values[square])), colour, abs(share) > 0.7)
