"""Numbers laid out on the game's board."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evallearn.features import Feature
from evallearn.games import Game
from evallearn.models import Model

_MOST_TABLES = 12  # of one feature, for one phase
_SHADES = 32  # of each colour
_LEAST_RANGE = 10  # points: a flatter table stays pale
_FULL_COLOUR = 0.95  # the quantile at which it is reached, so that one outlier pales no others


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


def heat_map(game: Game, title: str, values: Mapping[str, float]) -> HeatMap:
    """The value of each named square, coloured by its distance from their mean."""
    numbers = np.array(list(values.values()) or [0])
    mean = float(numbers.mean())
    reach = max(float(np.quantile(np.abs(numbers - mean), _FULL_COLOUR)), _LEAST_RANGE)

    def cell(square: str) -> Cell:
        if square not in values:
            return Cell(square)
        share = min(max((values[square] - mean) / reach, -1), 1)
        colour = _palette()[round((1 + share) * _SHADES)]
        return Cell(square, str(round(values[square])), colour, abs(share) > 0.75)

    return HeatMap(title, [list(map(cell, row)) for row in game.grid])


def is_on_board(feature: Feature) -> bool:
    """Whether it is a few tables whose last axis names squares of `Game.grid`."""
    squares = {name for row in feature.game.grid for name in row if name}
    return (
        bool(feature.axes)
        and not isinstance(feature.axes[-1], int)
        and set(feature.axes[-1]) <= squares
        and 2 * feature.shape[-1] >= len(squares)
        and feature.size <= _MOST_TABLES * feature.shape[-1]
    )


def table_names(feature: Feature) -> tuple[list[str], tuple[str, ...]]:
    """For a feature on the board: the name of each of its tables, and those of the squares."""
    squares = feature.axes[-1]
    assert not isinstance(squares, int)
    firsts = map(feature.label, range(0, feature.size, len(squares)))
    return [label.removesuffix(squares[0]).strip() for label in firsts], squares


def table_maps(model: Model, feature: Feature) -> list[HeatMap]:
    """A feature's own weights, less each table's mean; no maps unless it is on the board."""
    if not is_on_board(feature):
        return []
    owners, squares = table_names(feature)
    phases = model.form.columns if model.form.tapered else ("",)
    tables = zip(owners, model.weights_of(feature.name).reshape(-1, len(squares), 2), strict=True)
    maps = []
    for (owner, table), (phase, when) in itertools.product(tables, enumerate(phases)):
        seen = np.flatnonzero(table.any(axis=1))  # a pawn never stands on its back rank
        mean = table[seen, phase].sum() / max(len(seen), 1)
        values = {squares[x]: float(table[x, phase] - mean) for x in seen}
        maps.append(heat_map(model.game, ", ".join(filter(None, [owner, when])), values))
    return maps


@functools.cache
def _palette() -> list[str]:
    from matplotlib import colormaps, colors

    return list(map(colors.to_hex, colormaps["RdBu"](np.linspace(0.14, 0.86, 2 * _SHADES + 1))))
