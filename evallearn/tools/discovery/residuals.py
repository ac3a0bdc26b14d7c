"""Positions as the searches see them: their sets and cells, and what the model got wrong."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import GameBatch
from evallearn.datasets.replay import REPLAY_POSITIONS
from evallearn.features.form import Floats
from evallearn.models import Model
from evallearn.native.threads import StopFlag, map_threads
from evallearn.tools.discovery.cells import CellColumns, States
from evallearn.tools.discovery.columns import SetColumns, Words
from evallearn.training.labelled_rows import BoardBlock, RowMaker
from evallearn.training.solver.blocks import Block


@dataclass(frozen=True)
class Part:
    """The rows of some whole games, with the same positions' sets and cells."""

    block: Block
    sets: Words
    cells: States

    def __len__(self) -> int:
        return len(self.block)


@dataclass(frozen=True)
class Residuals:
    """The slope and the curvature of each row's loss, by its score in logits."""

    part: Part
    slopes: Floats  # the label, less the prediction
    curvatures: Floats

    @staticmethod
    def of(part: Part, model: Model) -> "Residuals":
        predicted = model.predict_rows(part.block.rows)
        is_linear = model.link == "linear"
        curvatures = np.full(len(part), 0.25) if is_linear else predicted * (1 - predicted)
        return Residuals(part, part.block.labels - predicted, curvatures)

    def __len__(self) -> int:
        return len(self.part)

    @property
    def shares(self) -> Floats:
        """For each of an entry's two weights, its share in each row's score."""
        phases = self.part.block.rows.phases.astype(np.float64)
        return np.stack([phases, 1 - phases])

    def by_phase(self) -> Floats:
        """Five lines: the slope by each weight, and the curvature by each pair of them."""
        first, second = self.shares
        pairs = np.stack([first * first, first * second, second * second])
        return np.concatenate([self.shares * self.slopes, pairs * self.curvatures])

    @property
    def halves(self) -> NDArray[np.int8]:
        """Which of two halves each row's game is in."""
        return (self.part.block.games & 1).astype(np.int8)


def read_parts(
    maker: RowMaker,
    games: Iterable[GameBatch],
    sets: SetColumns,
    cells: CellColumns | None,
    jobs: int,
) -> tuple[list[Part], list[Part]]:
    """The parts to search in, and those that are held out to check what is found."""
    stop = StopFlag()

    def described(rows: BoardBlock) -> Part:
        states = cells.read(rows.boards, rows.chosen) if cells else np.zeros((0, 0), np.int8)
        return Part(rows.block, sets.read(rows.boards, rows.chosen), states)

    def read(batch: GameBatch) -> list[Part]:
        return [described(maker.describe_with_boards(each)) for each in maker.label(batch, stop)]

    batches = (piece for batch in games for piece in batch.split(REPLAY_POSITIONS))
    pairs = list(map_threads(read, batches, jobs, stop))
    searched, held_out = ([x[side] for x in pairs if len(x[side])] for side in range(2))
    return searched, held_out


def some_of(parts: Sequence[Residuals], rows: float) -> Sequence[Residuals]:
    """Evenly spaced parts with about so many rows, or all of them."""
    return parts[:: max(round(sum(map(len, parts)) / rows), 1)]


def newton_gains(sums: Floats, ridge: float) -> Floats:
    """Twice the loss that each entry's best weights would save. The last axis is as `by_phase`."""
    return np.asarray((newton_weights(sums, ridge) * sums[..., :2]).sum(axis=-1))


def newton_weights(sums: Floats, ridge: float) -> Floats:
    opening, endgame, first, both, second = np.moveaxis(sums, -1, 0)
    first, second = first + ridge, second + ridge
    solved = np.stack([second * opening - both * endgame, first * endgame - both * opening], -1)
    return np.asarray(solved / (first * second - both * both)[..., None])
