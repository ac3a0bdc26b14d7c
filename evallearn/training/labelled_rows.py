"""Turning games into labelled rows, a block at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evallearn.datasets import GameBatch
from evallearn.datasets.digest import game_hashes
from evallearn.datasets.replay import FORCING, OVER, TACTICAL, replay
from evallearn.errors import require_range
from evallearn.features import Feature
from evallearn.features.matrix import extract_rows
from evallearn.games import Game
from evallearn.models import Model
from evallearn.native.bits import signed
from evallearn.native.random import combine
from evallearn.native.threads import StopFlag
from evallearn.training.duplicates import KeyedBlock
from evallearn.training.excerpts import join_positions
from evallearn.training.health import Health
from evallearn.training.labels import Labelling, forfeited
from evallearn.training.ratings import RatingRange
from evallearn.training.solver.blocks import Block

_SPREAD = signed(0x9E3779B97F4A7C15)
# Positions from games have some 5% of checks, and 20% or more with a capture that seems to win.
_FEWEST_TO_JUDGE, _MOST_FORCING, _MOST_TACTICAL = 2000, 0.002, 0.15


def held_out(games: NDArray[np.int64], share: float, seed: int) -> NDArray[np.bool_]:
    """Whether each game, given by its number or its hash, is among the share that is held out."""
    hashes = ((games ^ combine(seed, 0)) * _SPREAD).view(np.uint64)
    mixed = (hashes ^ hashes >> np.uint64(32)).view(np.int64) * _SPREAD
    return mixed.view(np.uint64) / 2.0**64 < share


def _seem_resolved(flags: NDArray[np.uint8]) -> bool:
    """Whether a search has already made these positions quiet. It judges captures better."""
    forcing, tactical = (np.mean(flags & kind != 0) for kind in (FORCING, TACTICAL))
    return bool(forcing < _MOST_FORCING and tactical < _MOST_TACTICAL)


class BoardBlock(NamedTuple):
    block: Block
    boards: NDArray[np.uint8]  # of a whole batch
    chosen: NDArray[np.int64]  # which of them each row describes


@dataclass(frozen=True)
class RowMaker:
    """Which positions become rows, how they are labelled, and which games are held out."""

    game: Game
    features: Sequence[Feature]
    labelling: Labelling
    quiet_only: bool = True
    holdout: float = 0.0
    seed: int = 0
    ratings: RatingRange = field(default_factory=RatingRange)

    def __post_init__(self) -> None:
        require_range("holdout", self.holdout, 0, 0.95)

    def blocks(
        self, batch: GameBatch, stop: StopFlag, health: Health | None = None
    ) -> tuple[Block, Block]:
        """The batch's training rows and its holdout rows. Threads may call this side by side."""
        fitted, kept_out = self.blocks_with_boards(batch, stop, health)
        return fitted.block, kept_out.block

    def blocks_with_boards(
        self, batch: GameBatch, stop: StopFlag, health: Health | None = None
    ) -> tuple[BoardBlock, BoardBlock]:
        """The same as `blocks`, each with the boards that its rows describe."""
        replayed, lengths = replay(self.game, batch), np.diff(batch.position_offsets)
        is_lone, by_forfeit, rated = (
            np.repeat(fact, lengths)
            for fact in (lengths == 1, forfeited(batch), self.ratings.admits(self.game, batch))
        )
        if is_lone.any():
            batch = join_positions(self.game, batch, replayed)
            replayed = replay(self.game, batch) if len(batch) < len(lengths) else replayed
        games = np.repeat(np.arange(len(batch), dtype=np.int32), np.diff(batch.position_offsets))
        if self.quiet_only:
            usable = replayed.quiet(batch, any(each.needs_forcing_rows for each in self.features))
            if is_lone.sum() >= _FEWEST_TO_JUDGE and _seem_resolved(replayed.flags[is_lone]):
                usable |= is_lone & (replayed.flags & (OVER | FORCING) == 0)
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
        owners, keys = games[chosen], replayed.header("key")[chosen]
        is_lone = is_lone[chosen]

        def block(part: NDArray[np.bool_]) -> BoardBlock:
            rows = extract_rows(self.game, self.features, replayed.boards, chosen[part])
            fields = rows, labels[part].astype(np.float32), owners[part]
            lone = np.flatnonzero(is_lone[part])
            made = KeyedBlock(*fields, lone, keys[part][lone]) if len(lone) else Block(*fields)
            return BoardBlock(made, replayed.boards, chosen[part])

        if not self.holdout:
            kept_out = np.zeros(len(chosen), bool)
        else:  # by content, so that copies of a game or of a position fall on the same side
            contents = np.where(is_lone, keys, game_hashes(batch)[owners])
            kept_out = held_out(contents, self.holdout, self.seed)
        return block(~kept_out), block(kept_out)
