"""Growing shapes, a cell at a time, whose arrangements explain the model's errors.

A table has thousands of weights and would fit any noise. So a shape is scored by fitting it on half
of the games and trying it on the other half, both ways round.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.features.form import Floats
from evallearn.native import Array, Int8, Int32, Pointer, Struct, kernel, sized
from evallearn.native.primitives import elements_from, local
from evallearn.native.threads import map_threads
from evallearn.tools.discovery.cells import CellColumns, States
from evallearn.tools.discovery.columns import Words
from evallearn.tools.discovery.residuals import Residuals, newton_weights, some_of
from evallearn.tools.discovery.terms import PatternTerm

Shape = tuple[int, ...]

_RIDGE = 30.0
_SHAPES_GROWN = 12
_LOOKUPS = 1_000_000  # rows times placements, for scoring one shape while it grows
_FEWEST_CELLS = 3
_TILE = 1024


class _Placement(Struct):
    """The arrangement on one placement of a shape, in some consecutive rows."""

    numbers: Array[Int32] = sized(_TILE)


class _Shape(Struct):
    placements: Pointer[int]  # each one's line of signs, and then its lines of states
    placement_count: int
    length: int
    states: int
    size: int

    def arrange(
        self, cells: Pointer[Int8], rows: int, length: int, index: int, found: _Placement
    ) -> Pointer[Int8]:
        """Number the arrangements of one placement in `length` rows. Returns their signs."""
        lines, states = elements_from(self.placements, index * (self.length + 1)), self.states
        for row in range(length):
            found.numbers[row] = 0
        for digit in range(1, self.length + 1):
            line = elements_from(cells, lines[digit] * rows)
            for row in range(length):
                found.numbers[row] = found.numbers[row] * states + line[row]
        return elements_from(cells, lines[0] * rows)


@kernel
def _sum_arrangements(
    shape: _Shape,
    cells: Pointer[Int8],
    rows: int,
    halves: Pointer[Int8],
    by_phase: Pointer[float],
    sums: Pointer[float],
) -> None:
    """Add each row's five numbers to the sums of its arrangements, in its half of the games."""
    found, size = local(_Placement), shape.size
    for start in range(0, rows, _TILE):
        length = min(rows - start, _TILE)
        for index in range(shape.placement_count):
            signs = shape.arrange(elements_from(cells, start), rows, length, index, found)
            for row in range(length):
                own = elements_from(sums, 5 * (halves[start + row] * size + found.numbers[row]))
                added, sign = elements_from(by_phase, 5 * (start + row)), signs[row]
                own[0], own[1] = own[0] + sign * added[0], own[1] + sign * added[1]
                own[2], own[3], own[4] = own[2] + added[2], own[3] + added[3], own[4] + added[4]


@kernel
def _score_arrangements(
    shape: _Shape,
    cells: Pointer[Int8],
    rows: int,
    tables: Pointer[Int8],
    weights: Pointer[float],
    scores: Pointer[float],
) -> None:
    """Add up each row's pairs of weights, from the table that the row names."""
    found, size = local(_Placement), shape.size
    for start in range(0, rows, _TILE):
        length = min(rows - start, _TILE)
        for index in range(shape.placement_count):
            signs = shape.arrange(elements_from(cells, start), rows, length, index, found)
            for row in range(length):
                pair = elements_from(weights, 2 * (tables[start + row] * size + found.numbers[row]))
                scores[2 * (start + row)] += signs[row] * pair[0]
                scores[2 * (start + row) + 1] += signs[row] * pair[1]


def load_kernels() -> None:
    _sum_arrangements.load()
    _score_arrangements.load()


@dataclass(frozen=True)
class PatternGuess:
    """A shape with rough weights: those fitted on the second half, on the first, and on both."""

    term: PatternTerm
    lookups: int  # cells that are read for one score
    shape: _Shape
    weights: Floats

    def scores(self, rows: Residuals, is_held_out: bool) -> Floats:
        """Each row's score, by weights that its game had no part in."""
        tables = np.full(len(rows), 2, np.int8) if is_held_out else rows.halves
        pairs = np.zeros((len(rows), 2))
        _score_arrangements(self.shape, rows.part.cells, len(rows), tables, self.weights, pairs)
        return np.asarray((pairs.T * rows.shares).sum(axis=0))


@dataclass(frozen=True)
class _Rows:
    cells: States
    halves: NDArray[np.int8]
    by_phase: Floats

    @staticmethod
    def of(parts: Sequence[Residuals]) -> "_Rows":
        cells = np.concatenate([each.part.cells for each in parts], axis=1)
        by_phase = np.concatenate([each.by_phase().T for each in parts])
        halves = np.concatenate([each.halves for each in parts])
        return _Rows(cells, halves, np.ascontiguousarray(by_phase))


class PatternSearch:
    def __init__(self, cells: CellColumns, parts: Sequence[Residuals], jobs: int) -> None:
        self._cells, self._jobs = cells, jobs
        self._first_shapes = cells.first_shapes()
        placements = max(len(cells.placements(shape)) for shape in self._first_shapes)
        self._sample = _Rows.of(some_of(parts, _LOOKUPS / placements))
        self._all = _Rows.of(parts)

    def shortlist(self, seed: int) -> list[PatternGuess]:
        """The best shape grown from each of some pairs of cells, and a smaller one on its way."""
        wanted = min(_SHAPES_GROWN, len(self._first_shapes))
        starts = random.Random(seed).sample(self._first_shapes, wanted)
        grown = [
            shape for shapes in map_threads(self._grow, starts, self._jobs) for shape in shapes
        ]
        distinct = {self._cells.identity(shape): tuple(sorted(shape)) for shape in grown}
        return list(map_threads(self._guess, distinct.values(), self._jobs))

    def _compiled(self, shape: Shape) -> _Shape:
        placements: Words = self._cells.placements(shape)
        states = self._cells.states
        return _Shape(
            placements=placements, placement_count=len(placements), length=len(shape),
            states=states, size=states ** len(shape),
        )  # fmt: skip

    def _sums(self, shape: _Shape, rows: _Rows) -> Floats:
        sums = np.zeros((2, shape.size, 5))
        _sum_arrangements(shape, rows.cells, len(rows.halves), rows.halves, rows.by_phase, sums)
        return sums

    def _gain(self, shape: Shape) -> float:
        sums = self._sums(self._compiled(shape), self._sample)
        opening, endgame = np.moveaxis(newton_weights(sums[::-1], _RIDGE), -1, 0)
        terms = 2 * opening, 2 * endgame, -(opening**2), -2 * opening * endgame, -(endgame**2)
        return float(sum((x * sums[..., index]).sum() for index, x in enumerate(terms)))

    def _grow(self, shape: Shape) -> list[Shape]:
        gains: dict[Shape, float] = {}
        while len(shape) < self._cells.longest:
            larger = [(*shape, cell) for cell in self._cells.neighbours(shape)]
            larger = list(filter(self._cells.can_be_declared, larger))
            if not larger:
                break
            gains_now = {each: self._gain(each) for each in larger}
            shape = max(gains_now, key=gains_now.__getitem__)
            if gains and gains_now[shape] < 0 < max(gains.values()):
                break
            gains[shape] = gains_now[shape]
        best = max(gains, key=gains.__getitem__, default=())
        return [each for each in (best, best[:-2]) if len(each) >= _FEWEST_CELLS]

    def _guess(self, shape: Shape) -> PatternGuess:
        compiled, names = self._compiled(shape), self._cells.game.cell_names
        sums = self._sums(compiled, self._all)
        weights = newton_weights(np.stack([sums[1], sums[0], sums.sum(axis=0)]), _RIDGE)
        term = PatternTerm(tuple(names[cell] for cell in shape), self._cells.slides)
        lookups = sum(len(each) - 1 for each in self._cells.identity(shape))
        return PatternGuess(term, lookups, compiled, np.ascontiguousarray(weights))
