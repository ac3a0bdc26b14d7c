"""The loss over many blocks of rows, computed on every core."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from evallearn.native.threads import StopFlag, map_threads
from evallearn.training import passes
from evallearn.training.rows import Block

T = TypeVar("T")
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Objective:
    """Weights are in logits, with a row for each entry. Blocks are fetched one at a time."""

    blocks: Sequence[Block]
    method: int
    jobs: int

    def _in_lanes(self, work: Callable[[Iterator[Block]], T]) -> list[T]:
        """Give each thread a fixed share of the blocks, so that sums are repeatable."""
        lanes, stop = max(min(self.jobs, len(self.blocks)), 1), StopFlag()

        def share(lane: int) -> Iterator[Block]:
            for index in range(lane, len(self.blocks), lanes):
                if not stop.raised:
                    yield self.blocks[index]

        return map_threads(lambda lane: work(share(lane)), range(lanes), lanes, stop)

    def _losses(
        self, weights: Floats, with_gradient: bool
    ) -> list[tuple[passes.Totals, Floats, int]]:
        def work(blocks: Iterator[Block]) -> tuple[passes.Totals, Floats, int]:
            totals, gradient, rows = passes.Totals(), np.zeros(weights.shape), 0
            wanted = gradient if with_gradient else None
            for block in blocks:
                passes.add_loss(
                    block.rows.compiled(), block.labels, self.method, weights, totals, wanted
                )
                rows += len(block)
            return totals, gradient, rows

        return self._in_lanes(work)

    def loss_and_gradient(self, weights: Floats) -> tuple[float, Floats]:
        parts = self._losses(weights, with_gradient=True)
        return sum(part[0].loss for part in parts), np.sum([part[1] for part in parts], axis=0)

    def mean_squared_error(self, weights: Floats) -> float | None:
        """Of the predicted result against the label; None if there are no rows."""
        parts = self._losses(weights, with_gradient=False)
        rows = sum(part[2] for part in parts)
        return sum(part[0].squared_error for part in parts) / rows if rows else None

    def own_curvature(self, weights: Floats) -> tuple[Floats, NDArray[np.int64], int]:
        """Each entry's 2 × 2 curvature, how many rows have it, and how many rows there are."""

        def work(blocks: Iterator[Block]) -> tuple[Floats, int]:
            sums, rows = np.zeros((len(weights), 4)), 0
            for block in blocks:
                passes.add_own_curvature(block.rows.compiled(), self.method, weights, sums)
                rows += len(block)
            return sums, rows

        parts = self._in_lanes(work)
        sums = np.sum([part[0] for part in parts], axis=0)
        curvature = sums[:, [0, 1, 1, 2]].reshape(-1, 2, 2)
        return curvature, sums[:, 3].astype(np.int64), sum(part[1] for part in parts)

    def joint_curvature(
        self, weights: Floats, entries: NDArray[np.int64], every: int = 1
    ) -> Floats:
        """The curvature among these entries' weights, estimated from every so many rows."""
        side = len(entries)
        places = np.full(len(weights), -1, np.int32)
        places[entries] = np.arange(side)

        def work(blocks: Iterator[Block]) -> Floats:
            sums = np.zeros((side, side, 3))
            for block in blocks:
                rows = block.rows.compiled()
                passes.add_joint_curvature(rows, self.method, weights, every, places, side, sums)
            return sums

        half, *others = self._in_lanes(work)
        for other in others:
            half += other
        half[np.arange(side), np.arange(side)] /= 2
        matrix = np.empty((side, 2, side, 2))
        for row, column in np.ndindex(2, 2):
            np.add(
                half[:, :, row + column], half[:, :, row + column].T, out=matrix[:, row, :, column]
            )
        matrix *= every
        return matrix.reshape(2 * side, 2 * side)
