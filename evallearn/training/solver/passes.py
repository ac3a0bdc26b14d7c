"""Compiled passes over a block of rows: loss, gradient and curvature.

Weights are in logits here, an (opening, endgame) pair for each entry. The losses are scaled to
have the same curvature at a level position, so that one ridge means the same for each method.
"""

import math

import numpy as np

from evallearn.features.form import (
    SCALE,
    Floats,
    blend,
    blend_curvature,
    blend_gradient,
    scaling_factor,
    scaling_slope,
)
from evallearn.features.rows import FeatureRows, SparseRows
from evallearn.native import Array, Float32, Int32, Pointer, Struct, inline, kernel, sized
from evallearn.native.bits import bit, squares
from evallearn.native.primitives import address_of, clear_bytes, elements_from, local

LOGISTIC, TEXEL = range(2)  # the losses

MOST_DENSE_ENTRIES = 3072

_LARGEST_LOGIT = 30.0


def _add_term(
    rows: SparseRows, term: int, weights: Pointer[float], sums: tuple[float, float]
) -> tuple[float, float]:
    pair, value = elements_from(weights, 2 * rows.indices[term]), rows.values[term]
    return sums[0] + value * pair[0], sums[1] + value * pair[1]


@inline
def _sum(rows: SparseRows, row: int, weights: Pointer[float], phase: float) -> float:
    term, end = rows.starts[row], rows.starts[row + 1]
    even, odd = (0.0, 0.0), (0.0, 0.0)  # two sums, so that each addition need not wait for the last
    while term + 1 < end:
        even, odd = _add_term(rows, term, weights, even), _add_term(rows, term + 1, weights, odd)
        term += 2
    if term < end:
        even = _add_term(rows, term, weights, even)
    return float(blend(phase, even[0] + odd[0], even[1] + odd[1]))


def _logit(rows: SparseRows, row: int, weights: Pointer[float]) -> float:
    if address_of(rows.logits) != 0:
        return rows.logits[row]
    return _sum(rows, row, weights, rows.phases[row])


@inline
def _copy_terms(rows: SparseRows, row: int, times: float, copy: SparseRows, start: int) -> int:
    first, count = rows.starts[row], rows.starts[row + 1] - rows.starts[row]
    indices, values = elements_from(rows.indices, first), elements_from(rows.values, first)
    new_indices, new_values = elements_from(copy.indices, start), elements_from(copy.values, start)
    for term in range(count):
        new_indices[term], new_values[term] = indices[term], times * values[term]
    return start + count


def _scaling_terms(rows: SparseRows, sides: SparseRows) -> SparseRows:
    sides.starts, sides.indices = rows.scaling_starts, rows.scaling_indices
    sides.values = rows.scaling_values
    return sides


@kernel
def fill_derivatives(rows: SparseRows, weights: Pointer[float], found: SparseRows) -> None:
    """Write each scaled row's logit, and as its terms the logit's derivative by each entry."""
    sides = _scaling_terms(rows, local(SparseRows))
    for row in range(rows.count):
        unscaled = _sum(rows, row, weights, rows.phases[row])
        leader = 2 * row + (unscaled < 0)
        scaling = SCALE * _sum(sides, leader, weights, rows.phases[row])
        factor = scaling_factor(scaling)
        found.logits[row] = factor * unscaled
        end = _copy_terms(rows, row, factor, found, found.starts[row])
        slope = SCALE * scaling_slope(factor * unscaled, scaling)
        found.starts[row + 1] = _copy_terms(sides, leader, slope, found, end) if slope else end


def rows_at(rows: FeatureRows, weights: Floats) -> SparseRows:
    """The rows for a pass at these weights.

    The passes need only a score and its derivatives. A sum's derivatives are its terms; those of a
    scaled score depend on the weights, and are worked out here.
    """
    if rows.scaling_indices is None:
        return rows.compiled()
    room = len(rows.indices) + len(rows.scaling_indices)
    found = SparseRows(
        count=len(rows), starts=np.zeros(len(rows) + 1, np.int64), indices=np.empty(room, np.int32),
        values=np.empty(room, np.float32), phases=rows.phases, logits=np.empty(len(rows)),
    )  # fmt: skip
    fill_derivatives(rows.compiled(), weights, found)
    return found


def _prediction(logit: float) -> float:
    return 1 / (1 + math.exp(-min(max(logit, -_LARGEST_LOGIT), _LARGEST_LOGIT)))


def _loss_and_slope(
    method: int, logit: float, predicted: float, label: float
) -> tuple[float, float]:
    error = predicted - label
    if method == LOGISTIC:
        likelier = predicted if logit > 0 else 1 - predicted
        return max(logit, 0.0) - label * logit - math.log(likelier), error
    return 2 * error * error, 4 * error * predicted * (1 - predicted)


def _curvatures(method: int, predicted: float, phase: float) -> tuple[float, float, float]:
    """The loss's second derivative, in the Gauss-Newton form that is never negative."""
    steepness = predicted * (1 - predicted)
    return blend_curvature(phase, steepness if method == LOGISTIC else 4 * steepness * steepness)


def _add_pair(pair: Pointer[float], first: float, second: float) -> None:
    pair[0], pair[1] = pair[0] + first, pair[1] + second


@kernel
def add_loss(
    rows: SparseRows,
    labels: Pointer[Float32],
    method: int,
    weights: Pointer[float],
    total: float,
    gradient: Pointer[float],
    own: Pointer[float],
    errors: Pointer[float],
) -> float:
    """Return `total` plus the block's loss, and fill each of the last three unless it is null.

    `own` has four sums for each entry: its three curvatures with itself, and the rows that have it.
    `errors` has each row's squared error.
    """
    indices, values = rows.indices, rows.values
    for row in range(rows.count):
        logit = _logit(rows, row, weights)
        predicted = _prediction(logit)
        loss, slope = _loss_and_slope(method, logit, predicted, labels[row])
        total += loss
        if address_of(errors) != 0:
            errors[row] = (predicted - labels[row]) ** 2
        if address_of(gradient) != 0:
            opening, endgame = blend_gradient(rows.phases[row], slope)
            for term in range(rows.starts[row], rows.starts[row + 1]):
                pair, value = elements_from(gradient, 2 * indices[term]), values[term]
                _add_pair(pair, opening * value, endgame * value)
        if address_of(own) != 0:
            early, across, late = _curvatures(method, predicted, rows.phases[row])
            for term in range(rows.starts[row], rows.starts[row + 1]):
                cell, square = elements_from(own, 4 * indices[term]), values[term] * values[term]
                _add_pair(cell, early * square, across * square)
                _add_pair(elements_from(cell, 2), late * square, 1.0)
    return total


@inline
def _reach(rows: SparseRows, row: int, rates: Pointer[float]) -> float:
    """How far a step of slope 1 would move the row's own sum, at most."""
    total = 0.0
    for term in range(rows.starts[row], rows.starts[row + 1]):
        total += rates[rows.indices[term]] * (rows.values[term] * rows.values[term])
    return total


@inline
def _step(
    rows: SparseRows, row: int, phase: float, slope: float, weights: Pointer[float],
    rates: Pointer[float],
) -> None:  # fmt: skip
    opening, endgame = blend_gradient(phase, -slope)
    indices, values = rows.indices, rows.values
    for term in range(rows.starts[row], rows.starts[row + 1]):
        change = rates[indices[term]] * values[term]
        _add_pair(elements_from(weights, 2 * indices[term]), opening * change, endgame * change)


@kernel
def step_through(
    rows: SparseRows, labels: Pointer[Float32], order: Pointer[int], method: int,
    weights: Pointer[float], rates: Pointer[float],
) -> None:  # fmt: skip
    """Take a gradient step for each row in turn, damped so that it cannot overshoot."""
    sides, is_scaled = _scaling_terms(rows, local(SparseRows)), address_of(rows.scaling_starts) != 0
    for index in range(rows.count):
        row = order[index]
        phase, factor, by_scaling = rows.phases[row], 1.0, 0.0
        unscaled, reach = _sum(rows, row, weights, phase), _reach(rows, row, rates)
        leader = 2 * row + (unscaled < 0)
        if is_scaled:
            scaling = SCALE * _sum(sides, leader, weights, phase)
            factor = scaling_factor(scaling)
            by_scaling = SCALE * scaling_slope(factor * unscaled, scaling)
            reach = factor * factor * reach + by_scaling * by_scaling * _reach(sides, leader, rates)
        predicted = _prediction(factor * unscaled)
        slope = _loss_and_slope(method, factor * unscaled, predicted, labels[row])[1]
        slope /= 1 + reach / 4
        _step(rows, row, phase, slope * factor, weights, rates)
        if is_scaled:
            _step(sides, leader, phase, slope * by_scaling, weights, rates)


@kernel
def sweep(
    weights: Pointer[float], entries: int, rates: Pointer[float], ridges: Pointer[float],
    prior: Pointer[float], share: float, mean: Pointer[float],
) -> None:  # fmt: skip
    """Apply this `share` of a pass's ridge, and add that share of the weights to any `mean`."""
    for slot in range(2 * entries):
        pull = share * rates[slot >> 1] * ridges[slot >> 1]
        weights[slot] -= (weights[slot] - prior[slot]) * pull / (1 + pull)
        if address_of(mean) != 0:
            mean[slot] += share * weights[slot]


class DenseSums(Struct):
    """A matrix with two columns for each of `side` chosen entries."""

    places: Pointer[Int32]  # each entry's place among the chosen, or -1
    side: int
    sums: Pointer[float]


class _SortedTerms(Struct):
    present: Array[int] = sized(MOST_DENSE_ENTRIES // 64)
    by_place: Array[float] = sized(MOST_DENSE_ENTRIES)
    places: Array[int] = sized(MOST_DENSE_ENTRIES)
    values: Array[float] = sized(MOST_DENSE_ENTRIES)

    def gather(self, rows: SparseRows, row: int, dense: DenseSums) -> int:
        """Take a row's chosen entries in the order of their places, and count them."""
        words, count = (dense.side + 63) // 64, 0
        clear_bytes(self.present, 8 * words)
        for term in range(rows.starts[row], rows.starts[row + 1]):
            place = dense.places[rows.indices[term]]
            if place >= 0:
                self.present[place >> 6] |= bit(place & 63)
                self.by_place[place] = rows.values[term]
        for word in range(words):
            for offset in squares(self.present[word]):
                place = 64 * word + offset
                self.places[count], self.values[count] = place, self.by_place[place]
                count += 1
        return count


@kernel
def add_joint_curvature(
    rows: SparseRows, method: int, weights: Pointer[float], dense: DenseSums, lane: int, lanes: int
) -> None:
    """Add to the lower triangle of a square matrix.

    Threads may run side by side: each writes only the lines whose place is `lane` modulo `lanes`.
    """
    terms = local(_SortedTerms)
    for row in range(rows.count):
        predicted = _prediction(_logit(rows, row, weights))
        early, across, late = _curvatures(method, predicted, rows.phases[row])
        for first in range(terms.gather(rows, row, dense)):
            place, value = terms.places[first], terms.values[first]
            if place % lanes == lane:
                opening = elements_from(dense.sums, 4 * dense.side * place)
                endgame = elements_from(opening, 2 * dense.side)
                a, b, c = early * value, across * value, late * value
                for second in range(first + 1):
                    column, other = 2 * terms.places[second], terms.values[second]
                    _add_pair(elements_from(opening, column), a * other, b * other)
                    _add_pair(elements_from(endgame, column), b * other, c * other)


@kernel
def add_cluster_gradients(
    rows: SparseRows,
    labels: Pointer[Float32],
    method: int,
    weights: Pointer[float],
    clusters: Pointer[int],
    dense: DenseSums,
) -> None:
    """Add each row's gradient to the line of its cluster."""
    for row in range(rows.count):
        logit = _logit(rows, row, weights)
        slope = _loss_and_slope(method, logit, _prediction(logit), labels[row])[1]
        opening, endgame = blend_gradient(rows.phases[row], slope)
        line = elements_from(dense.sums, 2 * dense.side * clusters[row])
        for term in range(rows.starts[row], rows.starts[row + 1]):
            place, value = dense.places[rows.indices[term]], rows.values[term]
            if place >= 0:
                pair = elements_from(line, 2 * place)
                _add_pair(pair, opening * value, endgame * value)
