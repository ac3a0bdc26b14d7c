"""Which features, and which pieces, a score comes from."""

from dataclasses import dataclass

import numpy as np

from evallearn.features.form import Floats
from evallearn.features.matrix import extract_rows
from evallearn.games import Position
from evallearn.models import Model
from evallearn.tools.reports.sample import sums_by_feature
from evallearn.viewer.frames import Json

_LEAST_POINTS = 3  # that are worth a mention
_MOST_CELLS, _CELL_SHARE = 3, 0.3  # that are marked; and their least share of a feature's change


def feature_points(model: Model, texts: list[str]) -> Floats:
    """For each position, what each feature adds for the first player, after any scaling."""
    rows = extract_rows(model.game, model.features, model.game.read_many(texts))
    points = sums_by_feature(model, rows)
    if rows.is_scaled:
        points *= rows.factors(model.weights, points.sum(axis=1))[:, None]
    return points


@dataclass(frozen=True)
class Attribution:
    """A position's points by feature, and the part of them that goes when a piece is lifted off."""

    model: Model
    points: Floats  # the first player's
    by_cell: dict[str, Floats]
    owners: dict[str, int]

    @staticmethod
    def of(model: Model, position: Position) -> "Attribution":
        picture = position.game.picture
        lifted = list(picture.without_each_piece(position.board)) if picture else []
        illegal = position.game.position_problems([text for *_, text in lifted])
        lifted = [each for index, each in enumerate(lifted) if index not in illegal]
        whole, *others = feature_points(model, [str(position), *(text for *_, text in lifted)])
        by_cell = {cell: whole - x for (cell, *_), x in zip(lifted, others, strict=True)}
        return Attribution(model, whole, by_cell, {cell: side for cell, side, _ in lifted})

    def worth(self) -> dict[str, int]:
        """What each piece is worth to its owner, where it stands."""
        return {x: round(y.sum() * (1 - 2 * self.owners[x])) for x, y in self.by_cell.items()}

    def terms(self, side: int, count: int) -> list[Json]:
        """The largest features, in points for `side`, each with the cells that it comes from."""
        return described(self.model, self.points, self.by_cell, side, count)

    def changes_since(self, before: "Attribution", side: int, count: int) -> list[Json]:
        """Likewise for what has changed."""
        cells, nothing = sorted({*self.by_cell, *before.by_cell}), np.zeros(len(self.points))
        by_cell = {x: self.by_cell.get(x, nothing) - before.by_cell.get(x, nothing) for x in cells}
        changes = without_the_turn(self.model, self.points - before.points)
        return described(self.model, changes, by_cell, side, count)


def without_the_turn(model: Model, points: Floats) -> Floats:
    """Every move gives the turn away, so that explains none."""
    return np.where([each.name in ("tempo", "to_move") for each in model.features], 0, points)


def described(
    model: Model, points: Floats, by_cell: dict[str, Floats], side: int, count: int
) -> list[Json]:
    found = []
    for index in np.argsort(-np.abs(points), kind="stable")[:count].tolist():
        if abs(points[index]) >= _LEAST_POINTS:
            shares = {cell: each[index] / points[index] for cell, each in by_cell.items()}
            cells = [x for x in sorted(shares, key=lambda x: -shares[x]) if shares[x] > _CELL_SHARE]
            feature, own = model.features[index], round(points[index] * (1 - 2 * side))
            about = {"feature": feature.name, "words": feature.description}
            found.append(about | {"points": own, "cells": cells[:_MOST_CELLS]})
    return found
