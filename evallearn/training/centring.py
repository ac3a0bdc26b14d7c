"""Moving each table's mean into the material, so that piece values read true.

A knight is always on some square, so adding 1 to its value and taking 1 from each of its squares
changes no score. Such ties are found by trial on real and random positions, so they are found in
any game and in users' tables too.
"""

import itertools
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evallearn.features.declaration import feature_offsets
from evallearn.features.form import MAX_WEIGHT, Floats, blend_gradient, opening_share
from evallearn.features.matrix import FeatureCalls, call_fields
from evallearn.features.samples import sample_boards
from evallearn.features.terms import MAX_TERMS, Record
from evallearn.games.board import Board
from evallearn.models import Model
from evallearn.native import Pointer, kernel
from evallearn.native.primitives import local, shifted
from evallearn.training.solver.fit import Tie

_RANDOM_BOARDS = 4000
_MOST_PARTS = 32  # a table with a longer first axis is centred only as a whole
_LEAST_SIGHTINGS = 20  # fewer could satisfy a tie by chance
_BUFFER_TERMS = 1 << 18


@kernel
def _list_terms(
    features: FeatureCalls,
    boards: Board,
    size: int,
    first: int,
    total: int,
    terms: Pointer[float],
) -> int:
    """Write (view, entry, value, phase) for each term while there is room. Returns the boards done.

    A view is twice the board's number, plus the side.
    """
    record, place = local(Record), 0
    for index in range(first, total):
        if place + 4 * MAX_TERMS > 4 * _BUFFER_TERMS:
            return index
        board = shifted(boards, index * size)
        features.record_terms(board, record)
        for term in range(record.count):
            side = record.sides[term]
            terms[place], terms[place + 1] = 2.0 * index + side, 1.0 * record.indices[term]
            terms[place + 2] = record.values[term] * (1 - 2 * side)
            terms[place + 3] = opening_share(board.phase, features.full_phase)
            place += 4
    return total


def _tally(
    model: Model, boards: NDArray[np.uint8], real: int, columns: NDArray[np.intp], width: int
) -> tuple[Floats, Floats]:
    """Each view's values summed by column; and each entry's use in the first `real` boards."""
    calls = FeatureCalls(**call_fields(model.game, model.features))
    sums, usage = np.zeros((2 * len(boards), width + 1)), np.zeros(model.weights.shape)
    done = 0
    while done < len(boards):
        terms = np.zeros((_BUFFER_TERMS, 4))
        done = _list_terms(calls, boards, boards.shape[1], done, len(boards), terms)
        views, entries = terms[:, :2].T.astype(np.intp)
        values, phases = terms[:, 2:].T
        np.add.at(sums.ravel(), views * (width + 1) + columns[entries], values)
        for half, share in enumerate(blend_gradient(phases, 1.0)):
            np.add.at(usage[:, half], entries, np.abs(values) * share * (views < 2 * real))
    return sums[:, :width], usage


def _table_parts(model: Model, free: NDArray[np.bool_]) -> list[list[slice]]:
    """Each free table, cut along its first axis if it has several."""
    tables = []
    for each, first in zip(model.features, feature_offsets(model.features), strict=False):
        if each.textbook is None and each.size > 1 and free[first : first + each.size].all():
            parts = each.shape[0] if len(each.shape) > 1 and each.shape[0] <= _MOST_PARTS else 1
            cuts = range(first, first + each.size + 1, each.size // parts)
            tables.append(list(itertools.starmap(slice, itertools.pairwise(cuts))))
    return tables


def find_ties(
    model: Model, boards: NDArray[np.uint8], free: NDArray[np.bool_] | bool = True
) -> list[Tie]:
    """The ties among `free` entries. `boards` are a few thousand typical positions."""
    free = np.full(len(model.weights), free)
    tables = _table_parts(model, free)
    if not tables:
        return []
    is_material = [each.textbook is not None for each in model.features]
    material = np.flatnonzero(np.repeat(is_material, [each.size for each in model.features]) & free)
    groups = [*(slice(entry, entry + 1) for entry in material), *itertools.chain(*tables)]
    columns = np.full(len(free), len(groups))
    for column, group in enumerate(groups):
        columns[group] = column
    trial = np.concatenate([boards, sample_boards(model.game)[:_RANDOM_BOARDS]])
    sums, usage = _tally(model, trial, len(boards), columns, len(groups))
    counts = np.column_stack([sums[:, : len(material)], np.ones(len(sums))])
    regression = np.linalg.pinv(np.einsum("vi,vj->ij", counts, counts))  # einsum wakes no threads

    def tie(entries: slice) -> list[Tie]:
        total = sums[:, columns[entries.start] : columns[entries.stop - 1] + 1].sum(axis=1)
        multiples = np.rint(regression @ np.einsum("vi,v->i", counts, total))
        implied = np.einsum("vi,i->v", counts, multiples)
        if np.count_nonzero(total) < _LEAST_SIGHTINGS or (implied != total).any():
            return []
        shares = usage[entries] / np.maximum(usage[entries].sum(axis=0), 1e-9)
        return [Tie(entries, shares, material, multiples[:-1])]

    ties = []
    for parts in tables:
        found = [each for part in parts for each in tie(part)]
        ties += found or tie(slice(parts[0].start, parts[-1].stop))
    return ties


def centre_tables(model: Model, ties: list[Tie]) -> Model:
    """The same scores, from tables that average zero. Whole points move, so nothing is rounded."""
    weights = model.weights.copy()
    for tie in ties:
        tie.shift(weights, np.rint(tie.mean(weights)))
    return replace(model, weights=weights) if (np.abs(weights) <= MAX_WEIGHT).all() else model
