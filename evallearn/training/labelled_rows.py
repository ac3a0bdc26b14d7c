"""Turning games into labelled rows, a block at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import GameBatch
from evallearn.datasets.replay import FORCING, OVER, boards_again, replay
from evallearn.errors import require_range
from evallearn.features import Feature
from evallearn.features.matrix import extract_rows
from evallearn.formats.endings import forfeited
from evallearn.formats.excerpts import Layout, join_positions
from evallearn.games import Game
from evallearn.models import Model
from evallearn.native.bits import signed
from evallearn.native.random import combine
from evallearn.native.threads import StopFlag
from evallearn.training.health import Health
from evallearn.training.labels import Labelling
from evallearn.training.ratings import RatingRange
from evallearn.training.solver.blocks import Block, Labels

_SPREAD = signed(0x9E3779B97F4A7C15)
_BYTES_PER_GAME = 200  # of its texts


def _mixed(games: NDArray[np.int64], seed: int) -> NDArray[np.uint64]:
    hashes = ((games ^ combine(seed, 0)) * _SPREAD).view(np.uint64)
    return ((hashes ^ hashes >> np.uint64(32)).view(np.int64) * _SPREAD).view(np.uint64)


def held_out(games: NDArray[np.int64], share: float, seed: int) -> NDArray[np.bool_]:
    """Whether each game, given by its number or its hash, is among the share that is held out."""
    return _mixed(games, seed) / 2.0**64 < share


@dataclass(frozen=True)
class LabelledGames:
    """Games, and the labels of the positions that are rows: some 30 bytes a row, not a thousand."""

    batch: GameBatch
    chosen: NDArray[np.int64]  # the positions
    labels: Labels
    games: NDArray[np.int32]
    keys: NDArray[np.int64]  # of each labelled position; 0 for a position of a game

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def nbytes(self) -> int:
        return 24 * len(self) + 7 * self.batch.positions + _BYTES_PER_GAME * len(self.batch)

    def take(self, rows: NDArray[np.intp]) -> "LabelledGames":
        arrays = self.chosen[rows], self.labels[rows], self.games[rows], self.keys[rows]
        return LabelledGames(self.batch, *arrays)


class BoardBlock(NamedTuple):
    block: Block
    boards: NDArray[np.uint8]  # of a whole batch
    chosen: NDArray[np.int64]  # which of them each row describes


@dataclass(frozen=True)
class RowMaker:
    """Which positions become rows, how they are labelled, and which games are held out.

    Threads may call its methods side by side.
    """

    game: Game
    features: Sequence[Feature]
    labelling: Labelling
    quiet_only: bool = True
    holdout: float = 0.0
    seed: int = 0
    ratings: RatingRange = field(default_factory=RatingRange)
    layout: Layout | None = None  # of any labelled positions; None leaves it to each batch

    def __post_init__(self) -> None:
        require_range("holdout", self.holdout, 0, 0.95)

    def label(
        self, batch: GameBatch, stop: StopFlag, health: Health | None = None
    ) -> tuple[LabelledGames, LabelledGames]:
        """The batch's training rows and its holdout rows, without their features."""
        layout = self.layout or Layout.guess(self.game, batch) or Layout()
        replayed, lengths = replay(self.game, batch), np.diff(batch.position_offsets)
        games = layout.game_keys(batch, replayed)
        is_lone, by_forfeit, rated = (
            np.repeat(fact, lengths)
            for fact in (lengths == 1, forfeited(batch), self.ratings.admits(self.game, batch))
        )
        if is_lone.any():
            batch = join_positions(self.game, batch, replayed)
            replayed = replay(self.game, batch) if len(batch) < len(lengths) else replayed
        if self.quiet_only:
            usable = replayed.quiet(batch, any(each.needs_forcing_rows for each in self.features))
            usable |= is_lone & layout.is_resolved & (replayed.flags & (OVER | FORCING) == 0)
        else:
            usable = (replayed.flags & OVER == 0) | is_lone
        wanted = np.flatnonzero(usable & rated)
        labels = self.labelling.labels(self.game, batch, replayed.boards, wanted, stop)
        known = np.isfinite(labels)
        chosen, labels = wanted[known], labels[known]
        if health is not None:
            material = Model.material(self.game).score_boards(replayed.boards)[chosen]
            health.add(batch, replayed, chosen, labels, material)
            by_forfeit = by_forfeit[wanted[~known]]
            health.drop(
                rating=np.sum(~rated), not_quiet=np.sum(rated & ~usable),
                forfeit=np.sum(by_forfeit), no_label=np.sum(~by_forfeit),
            )  # fmt: skip
        rows = LabelledGames(
            replace(batch, tags=[""] * len(batch)), chosen, labels.astype(np.float32),
            (_mixed(games[chosen], -1) >> np.uint64(33)).astype(np.int32),
            (replayed.header("key") * is_lone)[chosen],
        )  # fmt: skip
        kept_out = held_out(games[chosen], self.holdout, self.seed)
        return rows.take(np.flatnonzero(~kept_out)), rows.take(np.flatnonzero(kept_out))

    def describe(self, rows: LabelledGames) -> Block:
        """The rows with their features."""
        return self.describe_with_boards(rows).block

    def describe_with_boards(self, rows: LabelledGames) -> BoardBlock:
        boards = boards_again(self.game, rows.batch if len(rows) else GameBatch.of([]))
        terms = extract_rows(self.game, self.features, boards, rows.chosen)
        return BoardBlock(Block(terms, rows.labels, rows.games), boards, rows.chosen)
