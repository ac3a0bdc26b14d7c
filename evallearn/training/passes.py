"""Compiled passes over a block of rows: loss, gradient and curvature.

Weights are in logits here, an (opening, endgame) pair for each entry. The losses are scaled to
have the same curvature at a level position, so that one ridge means the same for each method.
"""

import math

from evallearn.features.matrix import SparseRows
from evallearn.features.terms import MAX_TERMS
from evallearn.native import Array, Float32, Int32, Pointer, Struct, inline, kernel, sized
from evallearn.native.primitives import address_of, elements_from, local

METHODS = ("logistic", "linear", "texel")
LOGISTIC, LINEAR, TEXEL = range(3)

_LARGEST_LOGIT = 30.0


class Totals(Struct):
    loss: float
    squared_error: float


@inline
def _logit(rows: SparseRows, row: int, weights: Pointer[float]) -> float:
    opening, endgame = 0.0, 0.0
    for term in range(rows.starts[row], rows.starts[row + 1]):
        opening += rows.values[term] * weights[2 * rows.indices[term]]
        endgame += rows.values[term] * weights[2 * rows.indices[term] + 1]
    return endgame + rows.phases[row] * (opening - endgame)


def _prediction(method: int, logit: float) -> float:
    if method == LINEAR:
        return 0.5 + logit / 4
    return 1 / (1 + math.exp(-min(max(logit, -_LARGEST_LOGIT), _LARGEST_LOGIT)))


def _loss_and_slope(
    method: int, logit: float, predicted: float, label: float
) -> tuple[float, float]:
    error = predicted - label
    if method == LOGISTIC:
        likelier = predicted if logit > 0 else 1 - predicted
        return max(logit, 0.0) - label * logit - math.log(likelier), error
    return 2 * error * error, 4 * error * _steepness(method, predicted)


def _steepness(method: int, predicted: float) -> float:
    return 0.25 if method == LINEAR else predicted * (1 - predicted)


def _curvature(method: int, logit: float) -> float:
    """The loss's second derivative in the logit, in the Gauss-Newton form: never negative."""
    steepness = _steepness(method, _prediction(method, logit))
    return steepness if method == LOGISTIC else 4 * steepness * steepness


@kernel
def add_loss(
    rows: SparseRows,
    labels: Pointer[Float32],
    method: int,
    weights: Pointer[float],
    totals: Totals,
    gradient: Pointer[float],
) -> None:
    """Add the block's loss to `totals`, and its gradient to `gradient` unless that is null."""
    for row in range(rows.count):
        logit = _logit(rows, row, weights)
        predicted = _prediction(method, logit)
        loss, slope = _loss_and_slope(method, logit, predicted, labels[row])
        totals.loss += loss
        totals.squared_error += (min(max(predicted, 0.0), 1.0) - labels[row]) ** 2
        if address_of(gradient) != 0:
            opening = slope * rows.phases[row]
            endgame = slope - opening
            for term in range(rows.starts[row], rows.starts[row + 1]):
                pair, value = elements_from(gradient, 2 * rows.indices[term]), rows.values[term]
                pair[0], pair[1] = pair[0] + opening * value, pair[1] + endgame * value


def _phase_products(rows: SparseRows, row: int, curvature: float) -> tuple[float, float, float]:
    """Two entries meet in three ways: opening with opening, across, and endgame with endgame."""
    opening = rows.phases[row]
    endgame = 1 - opening
    return (
        curvature * opening * opening,
        curvature * opening * endgame,
        curvature * endgame * endgame,
    )


@kernel
def add_own_curvature(
    rows: SparseRows, method: int, weights: Pointer[float], sums: Pointer[float]
) -> None:
    """Four sums for each entry: its three curvatures with itself, and the rows that have it."""
    for row in range(rows.count):
        products = _phase_products(rows, row, _curvature(method, _logit(rows, row, weights)))
        for term in range(rows.starts[row], rows.starts[row + 1]):
            cell, square = elements_from(sums, 4 * rows.indices[term]), rows.values[term] ** 2
            for part in range(3):
                cell[part] += products[part] * square
            cell[3] += 1.0


class _DenseTerms(Struct):
    places: Array[Int32] = sized(MAX_TERMS)
    values: Array[float] = sized(MAX_TERMS)


@kernel
def add_joint_curvature(
    rows: SparseRows,
    method: int,
    weights: Pointer[float],
    every: int,
    places: Pointer[Int32],
    side: int,
    sums: Pointer[float],
) -> None:
    """From every so many rows, add to a `side` × `side` × 3 array.

    `places` maps an entry to its row there, or to -1. Two entries add to one of their two cells.
    """
    dense = local(_DenseTerms)
    for row in range(0, rows.count, every):
        products = _phase_products(rows, row, _curvature(method, _logit(rows, row, weights)))
        count = 0
        for term in range(
            rows.starts[row], min(rows.starts[row + 1], rows.starts[row] + MAX_TERMS)
        ):
            dense.places[count], dense.values[count] = places[rows.indices[term]], rows.values[term]
            count += dense.places[count] >= 0
        for first in range(count):
            line, value = elements_from(sums, 3 * side * dense.places[first]), dense.values[first]
            a, b, c = products[0] * value, products[1] * value, products[2] * value
            for second in range(first + 1):
                cell, other = elements_from(line, 3 * dense.places[second]), dense.values[second]
                cell[0], cell[1], cell[2] = (
                    cell[0] + a * other,
                    cell[1] + b * other,
                    cell[2] + c * other,
                )
