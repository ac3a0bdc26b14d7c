"""Recording features' terms: for one board, or for many as the rows of a sparse matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.features.declaration import Declaration, feature_offsets
from evallearn.features.form import Form, opening_share
from evallearn.features.rows import FeatureRows, SparseRows
from evallearn.features.terms import MAX_TERMS, Record
from evallearn.games import Board, Game
from evallearn.native import Int32, Pointer, Struct, kernel
from evallearn.native.primitives import call, local, shifted

_EXPECTED_TERMS = 256  # in a row. Untouched pages cost nothing, and the buffers can double.


class FeatureCall(Struct):
    address: int
    offset: int


class FeatureCalls(Struct):
    """Features bound for compiled code: their addresses, and where their entries start."""

    prepare_address: int
    full_phase: int
    recorders: Pointer[FeatureCall]
    recorder_count: int
    scaling_recorders: Pointer[FeatureCall]
    scaling_recorder_count: int

    def record_terms(self, board: Board, record: Record) -> None:
        """Both sides' terms, of the features that add to the score."""
        if self.prepare_address:
            call(self.prepare_address, board)
        record.count = 0
        for index in range(self.recorder_count):
            record.offset = self.recorders[index].offset
            call(self.recorders[index].address, board, 0, record)

    def record_scaling(self, board: Board, side: int, record: Record) -> None:
        """One side's terms, never negated, of those that scale it. The board must be prepared."""
        record.count = 0
        for index in range(self.scaling_recorder_count):
            record.offset = self.scaling_recorders[index].offset
            call(self.scaling_recorders[index].address, board, 0, record, side)
        for term in range(record.count):
            record.values[term] *= 1 - 2 * side


def calling_order(features: Sequence[Declaration]) -> list[Declaration]:
    """The features that add to the score: the uncached first, then each cache's together."""
    return sorted(
        (each for each in features if not each.scales), key=lambda each: each.depends_on or ""
    )


def calls_of(features: Sequence[Declaration], offsets: Sequence[int]) -> NDArray[np.int64]:
    """A `FeatureCall` for each feature, in calling order. The first use may compile them."""
    offset_of = dict(zip(features, offsets, strict=False))
    return np.array([(x.kernel.address, offset_of[x]) for x in calling_order(features)], np.int64)


def scaling_calls_of(features: Sequence[Declaration], offsets: Sequence[int]) -> NDArray[np.int64]:
    """A `FeatureCall` for each feature that scales the score."""
    placed = zip(features, offsets, strict=False)
    return np.array([(each.kernel.address, at) for each, at in placed if each.scales], np.int64)


def call_fields(game: Game, features: Sequence[Declaration]) -> dict[str, Any]:
    """The fields of `FeatureCalls`. The first use may compile the features."""
    prepares = "prepare" in game.kernels and any(each.uses_scratch for each in features)
    offsets = feature_offsets(features)
    recorders, scaling = calls_of(features, offsets), scaling_calls_of(features, offsets)
    return {
        "prepare_address": game.kernels["prepare"].address if prepares else 0,
        "full_phase": game.full_phase,
        "recorders": recorders,
        "recorder_count": len(recorders),
        "scaling_recorders": scaling,
        "scaling_recorder_count": len(scaling),
    }


@kernel
def record_terms(features: FeatureCalls, board: Board, record: Record) -> None:
    features.record_terms(board, record)


@kernel
def record_scaling(features: FeatureCalls, board: Board, side: int, record: Record) -> None:
    features.record_scaling(board, side, record)


def _merge(record: Record, rows: SparseRows, start: int, places: Pointer[Int32]) -> int:
    """Append the record's terms, summed by entry and without zeros. Returns the row's end."""
    end = start
    for term in range(record.count):
        entry = record.indices[term]
        place = start + places[entry]  # left by an earlier row, unless it holds this entry
        if place < end and rows.indices[place] == entry:
            rows.values[place] += record.values[term]
        else:
            places[entry] = end - start
            rows.indices[end], rows.values[end] = entry, record.values[term]
            end += 1
    kept = start
    for place in range(start, end):
        rows.indices[kept], rows.values[kept] = rows.indices[place], rows.values[place]
        kept += rows.values[place] != 0
    return kept


@kernel
def _fill_rows(
    features: FeatureCalls,
    boards: Board,
    offsets: Pointer[int],
    rows: SparseRows,
    done: int,
    capacity: int,
    places: Pointer[Int32],
    scaling: int,
) -> int:
    """Fill rows from `done` on, while there is room. Returns how many are then done.

    With `scaling`, they are those of `FeatureRows.scaling_rows`.
    """
    record = local(Record)
    while done < rows.count and rows.starts[done] + MAX_TERMS <= capacity:
        board = shifted(boards, offsets[done])
        if scaling:
            features.record_scaling(board, done & 1, record)
        else:
            features.record_terms(board, record)
        rows.phases[done] = opening_share(board.phase, features.full_phase)
        rows.starts[done + 1] = _merge(record, rows, rows.starts[done], places)
        done += 1
    return done


def extract_rows(
    game: Game,
    features: Sequence[Declaration],
    boards: NDArray[np.uint8],
    chosen: NDArray[np.int64] | None = None,
) -> FeatureRows:
    """The rows of the `chosen` boards (by default, all). It releases the GIL."""
    calls = FeatureCalls(**call_fields(game, features))
    offsets = np.arange(len(boards), dtype=np.int64) * boards.shape[1]
    offsets = offsets if chosen is None else offsets[chosen]
    width = feature_offsets(features)[-1]
    rows = _extract(calls, boards, offsets, width, scaling=False)  # this prepares the boards
    if calls.scaling_recorder_count:
        return rows.with_scaling(_extract(calls, boards, offsets.repeat(2), width, scaling=True))
    return rows


def _extract(
    calls: FeatureCalls, boards: NDArray[np.uint8], offsets: NDArray[np.int64], width: int,
    scaling: bool,
) -> FeatureRows:  # fmt: skip
    total, expected = len(offsets), calls.scaling_recorder_count if scaling else _EXPECTED_TERMS
    starts, phases = np.zeros(total + 1, np.int64), np.zeros(total, np.float32)
    indices = np.empty(total * expected + MAX_TERMS, np.int32)
    values = np.empty(len(indices), np.float32)
    places, done = np.zeros(width, np.int32), 0
    while True:
        rows = FeatureRows(starts, indices, values, phases, width).compiled()
        done = _fill_rows(calls, boards, offsets, rows, done, len(indices), places, scaling)
        if done == total:
            break
        for buffer in (indices, values):
            buffer.resize(2 * len(buffer), refcheck=False)
    for buffer in (indices, values):
        buffer.resize(starts[-1], refcheck=False)
    return FeatureRows(starts, indices, values, phases, width, Form(calls.full_phase > 0))
