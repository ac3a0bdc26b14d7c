"""Boards as a sparse matrix of feature values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.features.evaluator import Evaluator, bind_evaluator, feature_offsets
from evallearn.features.feature import Feature
from evallearn.features.terms import MAX_TERMS, Record
from evallearn.games import Board, Game
from evallearn.native import Float32, Int32, Pointer, Struct, kernel
from evallearn.native.primitives import local, shifted

_EXPECTED_TERMS = 256  # in a row. Untouched pages cost nothing, and the buffers can double.


class SparseRows(Struct):
    """`FeatureRows`, for compiled code."""

    count: int
    starts: Pointer[int]
    indices: Pointer[Int32]
    values: Pointer[Float32]
    phases: Pointer[Float32]


@dataclass(frozen=True)
class FeatureRows:
    """One row for each position, in CSR form: the first player's values minus the second's.

    A row's score is `sum(value * (phase * opening weight + (1 - phase) * endgame weight))`.
    """

    starts: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: NDArray[np.float32]
    phases: NDArray[np.float32]
    width: int

    def __len__(self) -> int:
        return len(self.phases)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.starts, self.indices, self.values, self.phases))

    def compiled(self) -> SparseRows:
        return SparseRows(
            count=len(self),
            starts=self.starts,
            indices=self.indices,
            values=self.values,
            phases=self.phases,
        )

    def tapered(self) -> Any:
        """A SciPy matrix whose product with `model.weights.ravel()` is the scores."""
        from scipy.sparse import csr_array

        phases = np.repeat(self.phases.astype(np.float64), np.diff(self.starts))
        values = np.column_stack([self.values * phases, self.values * (1 - phases)]).ravel()
        indices = (2 * self.indices[:, None] + np.arange(2, dtype=np.int32)).ravel()
        matrix = csr_array((values, indices, 2 * self.starts), (len(self), 2 * self.width))
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return matrix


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
    evaluator: Evaluator,
    boards: Board,
    offsets: Pointer[int],
    rows: SparseRows,
    done: int,
    capacity: int,
    places: Pointer[Int32],
) -> int:
    """Fill rows from `done` on, while there is room. Returns how many are then done."""
    record = local(Record)
    while done < rows.count and rows.starts[done] + MAX_TERMS <= capacity:
        board = shifted(boards, offsets[done])
        evaluator.record_terms(board, record)
        rows.phases[done] = evaluator.opening_share(board)
        rows.starts[done + 1] = _merge(record, rows, rows.starts[done], places)
        done += 1
    return done


def extract_rows(
    game: Game,
    features: Sequence[Feature],
    boards: NDArray[np.uint8],
    chosen: NDArray[np.int64] | None = None,
) -> FeatureRows:
    """The rows of the `chosen` boards (by default, all). It releases the GIL."""
    evaluator = bind_evaluator(game, features, None)
    offsets = np.arange(len(boards), dtype=np.int64) * boards.shape[1]
    offsets = offsets if chosen is None else offsets[chosen]
    width, total = feature_offsets(features)[-1], len(offsets)
    starts, phases = np.zeros(total + 1, np.int64), np.zeros(total, np.float32)
    indices = np.empty(total * _EXPECTED_TERMS + MAX_TERMS, np.int32)
    values = np.empty(len(indices), np.float32)
    places, done = np.zeros(width, np.int32), 0
    while True:
        rows = FeatureRows(starts, indices, values, phases, width).compiled()
        done = _fill_rows(evaluator, boards, offsets, rows, done, len(indices), places)
        if done == total:
            break
        for buffer in (indices, values):
            buffer.resize(2 * len(buffer), refcheck=False)
    for buffer in (indices, values):
        buffer.resize(starts[-1], refcheck=False)
    return FeatureRows(starts, indices, values, phases, width)
