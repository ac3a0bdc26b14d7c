"""The loss over many blocks of rows, computed on every core."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from evallearn.features.form import Floats
from evallearn.native.threads import StopFlag, map_threads
from evallearn.training.solver import passes
from evallearn.training.solver.blocks import Block

T = TypeVar("T")
Entries = NDArray[np.intp]

_MOST_LANES = 256
_CLUSTERS = 1 << 14
_ENTRIES_PER_BLOCK = 25_000  # a lane's own sums must cost little beside reading its blocks
_MOST_CURVATURE_LANES = 16  # each reads every row, so more would gain little


@dataclass
class Sums:
    """What one pass over the rows finds. Arrays that were not asked for are empty."""

    loss: float
    rows: int
    terms: int
    gradient: Floats
    own: Floats  # for each entry: its three curvatures, and the rows that have it

    def merge(self, other: "Sums") -> "Sums":
        for name, value in vars(other).items():
            vars(self)[name] += value
        return self


def dense_sums(entries: Entries, width: int, matrix: Floats) -> passes.DenseSums:
    if len(entries) > passes.MOST_DENSE_ENTRIES:
        raise ValueError(f"a dense matrix has at most {passes.MOST_DENSE_ENTRIES} entries")
    places = np.full(width, -1, np.int32)
    places[entries] = np.arange(len(entries))
    return passes.DenseSums(places=places, side=len(entries), sums=matrix)


@dataclass(frozen=True)
class Objective:
    """Weights are in logits, with a row for each entry. Blocks are fetched one at a time."""

    blocks: Sequence[Block]
    method: int
    jobs: int

    def _share(self, lane: int, lanes: int, width: int, stop: StopFlag) -> Iterator[Block]:
        for index in range(lane, len(self.blocks), lanes):
            if not stop.raised:
                block = self.blocks[index]
                if block.rows.width != width:
                    raise ValueError(f"rows of {block.rows.width} entries met {width} weights")
                yield block

    def _in_lanes(self, work: Callable[[Iterator[Block]], T], width: int) -> Iterator[T]:
        """The blocks are shared out by the data alone, so sums are the same for any `jobs`."""
        affordable = max(len(self.blocks) * _ENTRIES_PER_BLOCK // max(width, 1), 2)
        lanes = max(min(len(self.blocks), 1 << affordable.bit_length() - 1, _MOST_LANES), 1)
        stop = StopFlag()
        shares = (self._share(lane, lanes, width, stop) for lane in range(lanes))
        return map_threads(work, shares, self.jobs, stop, ahead=1)

    def sums(self, weights: Floats, *, gradient: bool = False, own: bool = False) -> Sums:
        def work(blocks: Iterator[Block]) -> Sums:
            loss, rows, terms = 0.0, 0, 0
            slopes = np.zeros(weights.shape if gradient else 0)
            curvatures = np.zeros((len(weights) if own else 0, 4))
            filled = slopes if gradient else None, curvatures if own else None, None
            for block in blocks:
                compiled = passes.rows_at(block.rows, weights)
                loss = passes.add_loss(compiled, block.labels, self.method, weights, loss, *filled)
                rows, terms = rows + len(block), terms + len(block.rows.indices)
            return Sums(loss, rows, terms, slopes, curvatures)

        return functools.reduce(Sums.merge, self._in_lanes(work, len(weights)))

    def errors_by_game(self, candidates: Sequence[Floats]) -> Floats:
        """For each set of weights, each game's summed squared error. Many games share a column."""

        def work(blocks: Iterator[Block]) -> Floats:
            sums = np.zeros((len(candidates), _CLUSTERS))
            for block in blocks:
                errors = np.zeros(len(block))
                for line, weights in zip(sums, candidates, strict=True):
                    rows = passes.rows_at(block.rows, weights)
                    passes.add_loss(rows, block.labels, self.method, weights, 0, None, None, errors)
                    line += np.bincount(block.games % _CLUSTERS, errors, _CLUSTERS)
            return sums

        return functools.reduce(np.add, self._in_lanes(work, len(candidates[0])))

    def joint_curvature(self, weights: Floats, entries: Entries, every: int = 1) -> Floats:
        """The lower triangle of the curvature among these entries' weights.

        It is estimated from every so many rows.
        """
        matrix = np.zeros((2 * len(entries), 2 * len(entries)))
        dense, stop = dense_sums(entries, len(weights), matrix), StopFlag()
        lanes = min(self.jobs, _MOST_CURVATURE_LANES)
        sample = self._sample(every, len(weights)) if every > 1 else self

        def work(lane: int) -> None:
            for block in sample._share(0, 1, len(weights), stop):
                rows = passes.rows_at(block.rows, weights)
                passes.add_joint_curvature(rows, self.method, weights, dense, lane, lanes)

        list(map_threads(work, range(lanes), lanes, stop))
        if every > 1:
            matrix *= every
        return matrix

    def _sample(self, every: int, width: int) -> "Objective":
        def work(blocks: Iterator[Block]) -> list[Block]:
            taken, first = [], 0
            for block in blocks:
                taken.append(block.take(np.arange(first, len(block), every)))
                first = (first - len(block)) % every
            return taken

        blocks = [block for lane in self._in_lanes(work, width) for block in lane]
        return Objective(blocks, self.method, self.jobs)
